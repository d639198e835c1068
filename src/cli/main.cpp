#include "cli/pipeline_input.hpp"
#include "cli/stand_in.hpp"
#include "glsl/compile.hpp"
#include "spirv/validate.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/terminal.hpp"

#include <fmt/core.h>

namespace whittle::cli {

std::unique_ptr<Command> make_build();
std::unique_ptr<Command> make_link();
std::unique_ptr<Command> make_passes();
std::unique_ptr<Command> make_as();
std::unique_ptr<Command> make_dis();
std::unique_ptr<Command> make_val();
std::unique_ptr<Command> make_reflect();
std::unique_ptr<Command> make_cost();
std::unique_ptr<Command> make_check();
std::unique_ptr<Command> make_prove();
std::unique_ptr<Command> make_mutate();
std::unique_ptr<Command> make_bench();
std::unique_ptr<Command> make_tune();
std::unique_ptr<Command> make_run();
std::unique_ptr<Command> make_isa();
std::unique_ptr<Command> make_astc();
std::unique_ptr<Command> make_vic();

namespace {

constexpr CommandInfo kCommands[] = {
    {"build", "Compile and optimize GLSL, SPIR-V or SPIR-V text", make_build},
    {"link", "Check and optimize the stages of a graphics pipeline together", make_link},
    {"passes", "List the optimizer's passes, or count how often each fires", make_passes},
    {"as", "Assemble SPIR-V text", make_as},
    {"dis", "Disassemble a module", make_dis},
    {"val", "Validate modules", make_val},
    {"reflect", "Print a module's interface as JSON", make_reflect},
    {"cost", "Count what an invocation pays, in a shader or a --pipeline", make_cost},
    {"check", "Test whether two shaders, or a --pipeline once linked, write the same bytes", make_check},
    {"prove", "Prove that two shaders write the same bytes, or find where they differ", make_prove},
    {"mutate", "List the deliberate breaks of a shader that a test misses", make_mutate},
    {"bench", "Time two shaders, a shader and its build, or a --pipeline once linked, on a Vulkan device",
     make_bench},
    {"tune", "Find the build that a Vulkan device runs fastest, and save its recipe", make_tune},
    {"run", "Run an AmberScript test", make_run},
    {"isa", "Make AMD machine code, with 16-bit image addresses where they are exact", make_isa},
    {"astc", "Decode ASTC textures", make_astc},
    {"vic", "Compose video as Tegra's VIC does", make_vic},
};

std::string version() {
    return fmt::format("whittle {}.{}.{}\nglslang {}\nSPIRV-Tools {}\n", WHITTLE_VERSION_MAJOR,
                       WHITTLE_VERSION_MINOR, WHITTLE_VERSION_PATCH, glsl::glslang_version(),
                       spirv::spirv_tools_version());
}

Exit stand_in(Dialect dialect, std::vector<std::string> arguments) {
    if (dialect != Dialect::Glslang && arguments == std::vector<std::string>{"--version"}) {
        write_file(std::string(kStandardStream), version());
        return Exit::Done;
    }
    BuildLine line;
    const std::optional<driver::Batch> batch = read_line(dialect, line, std::move(arguments));
    return batch ? run_batches({&*batch, 1}, line.threads) : Exit::Done;
}

Exit run(Dialect dialect, std::vector<std::string> arguments) {
    std::unique_ptr<Command> command;
    const auto finish = [&](Exit status, const std::optional<Diagnostic>& error) {
        if (command) {
            for (const Diagnostic& diagnostic : command->diagnostics) report(diagnostic);
        }
        if (error) report(*error);
        return status;
    };
    const auto fail = [&](Exit status, Diagnostic error) {
        if (error.file.empty()) error.file = "whittle";
        return finish(status, error);
    };
    if (const auto crash = become_worker()) return fail(Exit::NoVerdict, {Severity::Error, *crash, {}});
    try {
        if (dialect != Dialect::Whittle) return stand_in(dialect, std::move(arguments));
        const CommandInfo* own = find_pipeline_command(arguments);
        command =
            parse_command_line(own != nullptr ? std::span(own, 1) : std::span<const CommandInfo>(kCommands),
                               std::move(arguments), version());
        return finish(command ? command->run() : Exit::Done, std::nullopt);
    } catch (const UsageError& error) {
        return fail(Exit::Usage, error.diagnostic());
    } catch (const Unsupported& error) {
        return fail(Exit::NoVerdict, error.diagnostic());
    } catch (const Error& error) {
        return fail(is_internal(error.diagnostic()) ? Exit::NoVerdict : Exit::Failed, error.diagnostic());
    } catch (const std::bad_alloc&) {
        return fail(Exit::Failed, {Severity::Error, "out of memory", {}});
    } catch (const std::exception& error) {
        return fail(Exit::NoVerdict, {Severity::Error, std::string("internal error: ") + error.what(), {}});
    }
}

}  // namespace
}  // namespace whittle::cli

int main(int argc, char** argv) {
    whittle::prepare_process();
    using namespace whittle::cli;
    const Dialect dialect = dialect_of(argc > 0 ? argv[0] : "").value_or(Dialect::Whittle);
    return static_cast<int>(run(dialect, {argv + (argc > 0 ? 1 : 0), argv + argc}));
}
