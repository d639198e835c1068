#include "cli/shared_options.hpp"
#include "passes/rules/rule.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"

#include <fmt/core.h>

namespace whittle::cli {
namespace {

std::string list_counts(const passes::Tally& tally) {
    const std::vector<passes::Rule>& rules = passes::all_rules();
    std::string text;
    for (std::size_t i = 0; i < passes::kPasses.size(); ++i)
        text += fmt::format("{:9}  {}\n", tally.passes[i].changes, passes::kPasses[i].name);
    for (std::size_t i = 0; i < rules.size(); ++i) {
        text += fmt::format("{:9}  {}: {}\n", tally.rules[i], name_of(pass_of(rules[i].set)), rules[i].text);
    }
    return text;
}

class Passes : public Command {
public:
    void declare(Options& options) override {
        options.optional_arguments("FILES", "With --counts: GLSL, SPIR-V or SPIR-V text",
                                   [this](const std::string& path) { paths_.push_back(path); });
        options.flag("--counts", "Optimize the files, and print how often each pass and rule changed them",
                     build_.watch.measures);
        options.option("-j", "N", "Threads (default: all cores)", threads_, 1U);
        declare_optimize_options(options, build_.optimize);
        declare_input_options(options, build_.input);
    }

    Exit run() override {
        if (build_.watch.measures) return count();
        if (!paths_.empty()) throw UsageError("files need --counts");
        std::string text;
        for (const PassInfo& pass : list_passes()) text += fmt::format("{:22} {}\n", pass.name, pass.purpose);
        write_file(std::string(kStandardStream), text);
        return Exit::Done;
    }

private:
    Exit count() {
        if (paths_.empty()) throw UsageError("--counts needs files");
        std::vector<driver::Diagnostics> messages(paths_.size());
        std::vector<std::optional<passes::Tally>> tallies(paths_.size());
        parallel_for(paths_.size(), threads_, [&](std::size_t i) {
            try {
                passes::Trace trace;
                driver::build(driver::load_input(paths_[i], build_.input, messages[i]), build_, messages[i],
                              &trace);
                tallies[i] = std::move(trace.tally);
            } catch (const Error& error) {
                messages[i].push_back(error.diagnostic());
                if (messages[i].back().file.empty()) messages[i].back().file = input_name(paths_[i]);
            }
        });
        passes::Tally total;
        Exit status = Exit::Done;
        for (std::size_t i = 0; i < paths_.size(); ++i) {
            diagnostics.insert(diagnostics.end(), messages[i].begin(), messages[i].end());
            tallies[i] ? void(total += *tallies[i]) : void(status = Exit::Failed);
        }
        if (!total.rules.empty()) write_file(std::string(kStandardStream), list_counts(total));
        return status;
    }

    std::vector<std::string> paths_;
    driver::BuildOptions build_;
    unsigned threads_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_passes() { return std::make_unique<Passes>(); }

}  // namespace whittle::cli
