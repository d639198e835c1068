#include "prove/prove.hpp"

#include "check/repro.hpp"
#include "cli/comparison.hpp"
#include "cli/shared_options.hpp"
#include "support/files.hpp"

namespace whittle::cli {
namespace {

class Prove : public Command {
public:
    void declare(Options& options) override {
        options.argument("A", "A shader of any stage: GLSL, SPIR-V or SPIR-V text", a_);
        options.optional_argument("B", "Another; without it, A's own optimized build", b_);
        options.option("--entry", "NAME", "Only this entry point (default: each)", options_.entry);
        options.flag("--strict", "Give no verdict where a proof needs a condition", options_.is_strict);
        options.option("--timeout", "SECONDS", "Give up after this long (default 60)", timeout_, 0.001);
        options.option("--work", "N",
                       "Give up after N million steps instead, which is the same on every machine", work_,
                       1U);
        options.flag("--json", "Print the result as JSON", json_);
        options.option("--save", "FILE",
                       "Where a script that repeats a difference goes (default A.repro.amber, here)", save_);
        declare_spec_option(options, constants_);
        declare_fix_option(options, fixes_);
        options.group("With no B");
        options.flag("-O", "Build for the least time (the default)", [this] { level_ = Level::Speed; });
        options.flag("-Os", "Build for fewest instructions", [this] { level_ = Level::Size; });
        declare_pass_options(options, optimize_);
        declare_input_options(options, input_);
    }

    Exit run() override {
        if (!b_.empty()) refuse_build_flags(level_.has_value(), optimize_);
        if (optimize_.fast_math)
            throw UsageError(
                "--fast-math changes bits, so there is nothing to prove; `check` compares within a "
                "tolerance");
        refuse_to_save_over(save_, a_, b_);
        constexpr double kDefaultSeconds = 60;
        if (timeout_ != 0 || work_ == 0) options_.most_seconds = timeout_ != 0 ? timeout_ : kDefaultSeconds;
        if (work_ != 0) options_.most_work = work_ * std::uint64_t{1'000'000};
        options_.assumes_in_bounds = optimize_.assume_in_bounds;
        optimize_.level = level_.value_or(Level::Speed);
        input_.glsl.debug_info = true;  // so that what stands in the way has its line

        driver::Input source = load_valid(a_, input_, constants_, diagnostics, true);
        source.words =
            driver::edited(source, {.input = input_, .optimize = optimize_, .fixes = fixes_}, diagnostics);
        const check::Shader a{source.name, source.words};
        const check::Shader b = second(source);
        const prove::Proof proof = prove::prove(a, b, options_);
        check::Setting setting{a.name, b.name, check::kExecutorDevice, check::kExecutorDriver};
        if (proof.verdict == prove::Verdict::Different)
            setting.saved = save_repro(save_, a_, diagnostics, [&] {
                return check::write_repro(a, b, proof.run, proof.report, false);
            });
        const bool is_proved = proof.verdict == prove::Verdict::Proved;
        if (!is_proved) diagnostics.push_back({Severity::Error, prove::summary(setting, proof), a.name});
        if (is_proved || json_)
            write_file(std::string(kStandardStream),
                       json_ ? prove::to_json(setting, proof) : prove::summary(setting, proof) + '\n');
        return is_proved                                    ? Exit::Done
               : proof.verdict == prove::Verdict::Different ? Exit::Failed
                                                            : Exit::NoVerdict;
    }

private:
    check::Shader second(const driver::Input& source) {
        if (b_.empty()) return own_build(source, {input_, optimize_}, diagnostics);
        driver::Input other = load_second(b_, input_, constants_, diagnostics);
        return {other.name, std::move(other.words)};
    }

    std::string a_;
    std::string b_;
    std::string save_;
    double timeout_ = 0;
    std::uint32_t work_ = 0;
    bool json_ = false;
    std::optional<Level> level_;
    OptimizeOptions optimize_;
    std::vector<std::string> fixes_;
    driver::InputOptions input_;
    std::vector<Specialization> constants_;
    prove::ProveOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_prove() { return std::make_unique<Prove>(); }

}  // namespace whittle::cli
