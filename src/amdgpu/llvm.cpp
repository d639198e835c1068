#include "amdgpu/llvm.hpp"

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cstdlib>

namespace whittle::amdgpu {
namespace {

constexpr double kMostSeconds = 600;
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

/// What comes before a register's value in .AMDGPU.config.
std::string label_of(std::uint32_t address) { return "\t.long\t" + std::to_string(address) + "\n\t.long\t"; }

void set_register(std::string& assembly, std::uint32_t address, std::uint32_t value) {
    const std::size_t at = assembly.find(label_of(address)) + label_of(address).size();
    assembly.replace(at, assembly.find_first_of("\r\n", at) - at, std::to_string(value));
}

/// LLVM leaves a fragment shader's FLOAT_MODE out. It also turns off the inputs that nothing reads, but with
/// no interpolation on, the hardware hangs.
void complete_fragment_registers(std::string& assembly) {
    constexpr std::uint32_t kResources = 0xB028;         // SPI_SHADER_PGM_RSRC1_PS
    constexpr std::uint32_t kInputsEnabled = 0x286CC;    // SPI_PS_INPUT_ENA
    constexpr std::uint32_t kInputsAddressed = 0x286D0;  // SPI_PS_INPUT_ADDR
    if (assembly.find(label_of(kInputsEnabled)) == std::string::npos) return;
    set_register(assembly, kInputsEnabled, figure(assembly, label_of(kInputsAddressed)));
    set_register(assembly, kResources,
                 figure(assembly, label_of(kResources)) | figure(assembly, "; FloatMode: ") << 12);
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
    if (*result.status == 126 || *result.status == 127) {  // the shell found no program that it can run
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
    Compiled compiled{selector, run("llc", flags, clean_up(ir))};
    complete_fragment_registers(compiled.assembly);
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
