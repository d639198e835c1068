#include "check/report.hpp"
#include "cli/command.hpp"
#include "cli/shared_options.hpp"
#include "driver/batch.hpp"
#include "spirv/edit.hpp"
#include "support/files.hpp"
#include "support/terminal.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace whittle::cli {
namespace {

std::string counts_line(const std::string& name, std::size_t before, std::size_t after) {
    return name + ": " + std::to_string(before) + " -> " + std::to_string(after) + " instructions\n";
}

void check_build(const OptimizeOptions& optimize, const driver::Input& input, const spirv::Words& built,
                 driver::Diagnostics& diagnostics) {
    driver::Diagnostics said_before;
    const check::Shader source{
        input.name, spirv::specialize(spirv::Binary(input.words), optimize.specializations, said_before)};
    const check::Setting setting{input.name, "its build", check::kExecutorDevice, check::kExecutorDriver, 0};
    check::CheckOptions options;
    if (optimize.fast_math) options.tolerance = check::kDefaultTolerance;
    const check::Report report = check::check_on_cpu(source, {setting.b, built}, options);
    if (report.verdict == check::Verdict::None) throw Unsupported(report.reason);
    if (report.difference) throw Error(check::summary(setting, report));
    for (const std::string& warning : report.warnings)
        diagnostics.push_back({Severity::Note, warning, input.name});
}

class Build : public Command {
public:
    void declare(Options& options) override {
        options.arguments("IN", "GLSL, SPIR-V or SPIR-V text; - is standard input",
                          [this](const std::string& path) {
                              if (path.empty()) throw UsageError("the path is empty");
                              batch_.inputs.push_back({path, batch_.build.input.glsl.stage});
                          });
        options.option("-j", "N", "Threads (default: all cores)", batch_.threads, 1U);
        options.flag("--no-validate", "Validate neither inputs nor outputs",
                     [this] { batch_.build.validate = false; });
        options.flag("--stats", "Print the instructions in function bodies, before and after",
                     batch_.count_instructions);
        options.flag("--check", "Run `whittle check` on each output, and write only those that do not differ",
                     [this] {
                         batch_.check = [this](const driver::Input& input, const spirv::Words& built,
                                               driver::Diagnostics& messages) {
                             check_build(batch_.build.optimize, input, built, messages);
                         };
                     });
        options.flag("-w", "Hide warnings", hide_warnings_);
        options.flag("-Werror", "Treat warnings as errors",
                     [this] { batch_.warnings = driver::Warnings::AreErrors; });
        options.flag("-c", "No effect; glslc takes it", [] {});

        options.group("Output");
        options.option("-o", "OUT", "The output of a single input; - is standard output", batch_.output);
        options.option("--out-dir", "DIR", "Write a.comp to DIR/a.comp.spv, and a.spv to DIR/a.spv",
                       batch_.output_dir);
        options.option("--header", "NAME", "Write a C header that defines the array NAME", batch_.header);
        options.flag("-MD", "Also write a depfile, OUT.d", batch_.write_depfile);
        options.option("-MF", "FILE", "Write the depfile here", batch_.depfile);
        options.option("-MT", "TARGET", "The target that the depfile names", batch_.depfile_target);

        declare_optimize_options(options, batch_.build.optimize);
        declare_input_options(options, batch_.build.input);
    }

    Exit run() override {
        if (hide_warnings_) batch_.warnings = driver::Warnings::Hide;
        // The lines that --explain needs would stay in the output, so it builds a second time.
        batch_.explains = std::exchange(batch_.build.optimize.explain, false);
        batch_.write_depfile |= !batch_.depfile.empty();
        // -fshader-stage is for the inputs after it, as in glslc. After the last input, it is for all of
        // them.
        std::optional<glsl::Stage>& stage = batch_.build.input.glsl.stage;
        if (batch_.inputs.back().stage) stage.reset();

        const std::vector<driver::Job> jobs = driver::plan_jobs(batch_);
        const std::vector<driver::JobResult> results = [&] {
            ProgressBar bar(jobs.size());
            return driver::run_jobs(batch_, jobs, [&] { bar.advance(); });
        }();

        std::size_t failed = 0;
        for (const driver::JobResult& result : results) {
            for (const Diagnostic& diagnostic : result.diagnostics) report(diagnostic);
            failed += result.built ? 0 : 1;
        }
        if (batch_.count_instructions) print_counts(jobs, results);
        if (failed != 0 && jobs.size() > 1) {
            report({Severity::Note,
                    std::to_string(failed) + " of " + std::to_string(jobs.size()) + " inputs failed",
                    "whittle"});
        }
        if (failed != 0) return Exit::Failed;
        return std::ranges::any_of(results, &driver::JobResult::has_no_verdict) ? Exit::NoVerdict
                                                                                : Exit::Done;
    }

private:
    void print_counts(const std::vector<driver::Job>& jobs,
                      const std::vector<driver::JobResult>& results) const {
        std::string text;
        std::size_t before = 0;
        std::size_t after = 0;
        for (std::size_t i = 0; i < jobs.size(); ++i) {
            if (!results[i].built) continue;
            text += counts_line(input_name(jobs[i].input.path), results[i].instructions_before,
                                results[i].instructions_after);
            before += results[i].instructions_before;
            after += results[i].instructions_after;
        }
        if (jobs.size() > 1) text += counts_line("total", before, after);
        if (batch_.output == kStandardStream || batch_.depfile == kStandardStream) {
            std::fputs(text.c_str(), stderr);
        } else {
            write_file(std::string(kStandardStream), text);
        }
    }

    driver::Batch batch_;
    bool hide_warnings_ = false;
};

}  // namespace

std::unique_ptr<Command> make_build() { return std::make_unique<Build>(); }

}  // namespace whittle::cli
