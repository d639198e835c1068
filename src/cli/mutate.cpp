#include "cli/counted_input.hpp"
#include "mutate/campaign.hpp"
#include "support/files.hpp"
#include "support/terminal.hpp"

namespace whittle::cli {
namespace {

class Mutate : public Command {
public:
    void declare(Options& options) override {
        options.argument("IN", "The shader to break: GLSL, SPIR-V or SPIR-V text", path_);
        options.option("--test", "CMD",
                       "A shell command that fails for a wrong shader; {} is the SPIR-V file", command_);
        options.option("--timeout", "SECONDS",
                       "For --test (default: ten times what the original takes, and 2)", timeout_, 0.001);
        options.flag("--expect-only",
                     "With --script: judge by its EXPECTs, and not by the original's outputs too",
                     expects_only_);
        options.option("--limit", "N", "Try only so many mutants, chosen by --seed", options_.limit, 1U);
        options.option("-j", "N", "Threads (default: all cores; 1 with --test)", options_.threads, 1U);
        options.option("--work", "N",
                       "Millions of steps to prove that a survivor changes nothing (default 1; 0 for none)",
                       work_);
        options.flag("--json", "Print the result as JSON", json_);
        inputs_.declare(options);
    }

    Exit run() override {
        if (!command_.empty() && inputs_.has_script()) throw UsageError("give --script or --test, not both");
        if (command_.empty() && timeout_ != 0) throw UsageError("--timeout needs --test");
        if (expects_only_ && !inputs_.has_script()) throw UsageError("--expect-only needs --script");
        if (!command_.empty()) inputs_.refuse_generated("--test");
        if (!command_.empty() || inputs_.has_script()) {
            if (!inputs_.check.job.entry.empty())
                throw UsageError("--entry is for generated inputs, so it cannot go with --script or --test");
            if (inputs_.check.seed != 0 && options_.limit == 0)
                throw UsageError("with --script or --test, --seed needs --limit");
        }
        if (!command_.empty() && options_.threads == 0) options_.threads = 1;
        options_.proof_work = work_ * std::uint64_t{1'000'000};
        options_.seed = inputs_.check.seed;
        const CountedInput::Loaded loaded = inputs_.load(path_, diagnostics);
        const mutate::Test test = test_for(loaded);
        std::optional<ProgressBar> bar;
        std::once_flag is_started;
        const mutate::Campaign campaign =
            mutate::run_campaign(loaded.shader, loaded.sources, test, options_, [&](std::size_t total) {
                std::call_once(is_started, [&] { bar.emplace(total); });
                if (bar) bar->advance();
            });
        bar.reset();
        if (campaign.mutants.empty())
            throw Unsupported({Severity::Error, "there is nothing to break", loaded.shader.name});
        write_file(std::string(kStandardStream),
                   json_ ? mutate::to_json(campaign) : mutate::to_text(campaign));
        return campaign.has_holes() ? Exit::Failed : Exit::Done;
    }

private:
    mutate::Test test_for(const CountedInput::Loaded& loaded) const {
        if (!command_.empty())
            return mutate::command_test(command_, timeout_ != 0 ? std::optional(timeout_) : std::nullopt);
        if (!inputs_.has_script()) return mutate::check_test(loaded.shader, inputs_.check);
        const std::string replaced = inputs_.replaced(loaded);
        return expects_only_
                   ? mutate::script_test(*inputs_.script(), replaced, inputs_.check.subgroup_size)
                   : mutate::comparing_script_test(*inputs_.script(), replaced, loaded.shader, inputs_.check);
    }

    std::string path_;
    std::string command_;
    double timeout_ = 0;
    std::uint32_t work_ = 1;
    bool expects_only_ = false;
    bool json_ = false;
    mutate::CampaignOptions options_;
    CountedInput inputs_;
};

}  // namespace

std::unique_ptr<Command> make_mutate() { return std::make_unique<Mutate>(); }

}  // namespace whittle::cli
