#include "amdgpu/llvm.hpp"

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cstdlib>

namespace whittle::amdgpu {
namespace {

constexpr double kMostSeconds = 600;
/// What a shell gives for a program that is not there.
constexpr int kMissing[] = {126, 127, 9009};
/// Enough to bring private memory into registers. InstCombine would choose A16 for itself, and undo the
/// packing.
constexpr const char* kCleanUp = "-S -passes=sroa,early-cse,simplifycfg,sroa,instsimplify,adce";

/// WHITTLE_LLVM names a folder of programs. Without it, they have Debian's names.
std::string program(const std::string& tool) {
    const char* folder = std::getenv("WHITTLE_LLVM");  // NOLINT(concurrency-mt-unsafe): nothing sets it
    return folder != nullptr && *folder != 0 ? quote_for_shell(std::string(folder) + '/' + tool)
                                             : tool + "-19";
}

std::uint32_t figure(std::string_view assembly, std::string_view label) {
    const std::size_t at = assembly.find(label);
    const std::string_view rest = at == std::string_view::npos ? "" : assembly.substr(at + label.size());
    const std::optional<std::uint32_t> number =
        parse_number<std::uint32_t>(rest.substr(0, rest.find_first_of("\r\n")));
    if (!number) throw Unsupported("llc did not report '" + std::string(label) + "'; is it that of LLVM 19?");
    return *number;
}

/// LLVM turns off the inputs of a fragment shader that nothing reads. But with no interpolation on, the
/// hardware hangs, so SPI_PS_INPUT_ENA gets the value of SPI_PS_INPUT_ADDR.
std::string with_inputs_enabled(std::string assembly) {
    constexpr std::string_view kEnabled = "\t.long\t165580\n";
    constexpr std::string_view kAddressed = "\t.long\t165584\n\t.long\t";
    const std::size_t at = assembly.find(kEnabled);
    if (at == std::string::npos) return assembly;
    const std::size_t value = at + kEnabled.size();
    return assembly.replace(value, assembly.find('\n', value) - value,
                            "\t.long\t" + std::to_string(figure(assembly, kAddressed)));
}

}  // namespace

std::string Llvm::run(const std::string& tool, const std::string& flags, std::string_view input) const {
    const std::string log = folder_.path("log");
    write_file(folder_.path("in"), input);
    const ShellResult result =
        run_shell(program(tool) + ' ' + flags + " -o " + quote_for_shell(folder_.path("out")) + " < " +
                      quote_for_shell(folder_.path("in")),
                  {"LLVM_DISABLE_SYMBOLIZATION", "1"}, kMostSeconds, log);
    if (result.status == 0) return read_file(folder_.path("out"));
    if (!result.status) throw Unsupported("LLVM's " + tool + " did not end within ten minutes");
    if (std::ranges::count(kMissing, *result.status) != 0) {
        throw Unsupported("cannot run " + program(tool) +
                          ": install LLVM 19 (on Debian, `apt install llvm-19`), or set WHITTLE_LLVM to the "
                          "folder of its programs");
    }
    const std::string said = read_file(log);
    throw Unsupported("LLVM's " + tool +
                      " failed: " + said.substr(0, std::min<std::size_t>(said.find("\nPLEASE"), 400)));
}

std::string Llvm::clean_up(const std::string& ir) const { return run("opt", kCleanUp, ir); }

Compiled Llvm::compile(const std::string& ir, const std::string& gpu, Selector selector) const {
    const std::string flags =
        "-mcpu=" + gpu + (selector == Selector::Global ? " -global-isel -global-isel-abort=1" : "");
    Compiled compiled{selector, with_inputs_enabled(run("llc", flags, clean_up(ir)))};
    compiled.sgprs = figure(compiled.assembly, "; NumSgprs: ");
    compiled.vgprs = figure(compiled.assembly, "; NumVgprs: ");
    compiled.scratch_bytes = figure(compiled.assembly, "; ScratchSize: ");
    compiled.occupancy = figure(compiled.assembly, "; Occupancy: ");
    compiled.code_bytes = figure(compiled.assembly, "; codeLenInByte = ");
    return compiled;
}

std::string Llvm::assemble(const std::string& assembly, const std::string& gpu) const {
    return run("llvm-mc", "-triple=amdgcn-unknown-unknown -filetype=obj -mcpu=" + gpu, assembly);
}

}  // namespace whittle::amdgpu
