#include "cli/counted_input.hpp"
#include "cli/shared_options.hpp"
#include "cost/report.hpp"
#include "driver/build.hpp"
#include "support/files.hpp"

#include <algorithm>

namespace whittle::cli {
namespace {

class Cost : public Command {
public:
    void declare(Options& options) override {
        options.argument("IN", "A compute, vertex or fragment shader: GLSL, SPIR-V or SPIR-V text", path_);
        options.option("--against", "OTHER", "Put another shader beside it, on the same inputs", other_);
        options.flag("-O", "Count its optimized build", counts_build_);
        declare_pass_options(options, optimize_);
        options.flag("--json", "Print the result as JSON", json_);
        options.option("--html", "FILE", "Also write a page that shows the source as a heat map", html_);
        options.option("--baseline", "FILE", "Fail if the total is above that of this JSON report",
                       baseline_);
        options.option("--slack", "PERCENT", "How far above the baseline it may be (default 0)", slack_);
        options.flag("--update-baseline", "Write the baseline, and do not compare", updates_);
        options.flag("--driver", "Add the Vulkan driver's own figures", asks_driver_);
        options.option("--device", "DEVICE", "The Vulkan device's index, or a part of its name", device_);
        inputs_.check.runs = cost::CostOptions{}.runs;
        inputs_.declare(options);
    }

    Exit run() override {
        if (inputs_.has_script() && inputs_.check.seed != 0)
            throw UsageError("--seed is for generated inputs, so it cannot go with --script");
        if (baseline_.empty() && (updates_ || slack_ != 0))
            throw UsageError("--slack and --update-baseline need --baseline");
        if (!asks_driver_ && !device_.empty()) throw UsageError("--device needs --driver");
        if (html_ == kStandardStream && json_) throw UsageError("--html - and --json would both print");
        if (counts_build_ && !other_.empty())
            throw UsageError("-O counts one shader: build both, and give the modules to --against");
        if (!counts_build_ && has_build_flags(optimize_)) throw UsageError("the options of a build need -O");
        std::vector<CountedInput::Loaded> loaded{inputs_.load(path_, diagnostics)};
        if (!other_.empty()) loaded.push_back(inputs_.load(other_, diagnostics));
        refuse_to_replace(loaded);
        std::vector<cost::Profile> profiles = measure(loaded);
        for (std::size_t i = 0; i < loaded.size(); ++i) take_in_build(loaded[i], profiles[i]);
        for (std::size_t i = 0; i < loaded.size(); ++i)
            diagnostics.insert(diagnostics.end(), profiles[i].warnings.begin(), profiles[i].warnings.end());
        if (!baseline_.empty() && profiles[0].is_partial)
            throw Unsupported({Severity::Error, "a baseline needs runs that all end: give --data or --script",
                               profiles[0].name});
        const std::string dearer =
            baseline_.empty() || updates_
                ? ""
                : cost::compare_with_baseline(profiles[0], read_file(baseline_), baseline_, slack_ / 100);

        if (updates_) write_file(baseline_, cost::to_json(std::span(profiles).first(1)));
        if (!html_.empty()) write_file(html_, cost::to_html(profiles));
        if (html_ != kStandardStream)
            write_file(std::string(kStandardStream),
                       json_ ? cost::to_json(profiles) : cost::to_text(profiles));
        if (!dearer.empty()) throw Error({Severity::Error, dearer, profiles[0].name});
        return Exit::Done;
    }

private:
    void refuse_to_replace(std::span<const CountedInput::Loaded> loaded) const {
        std::vector<std::string> read =
            inputs_.script() != nullptr ? inputs_.script()->files : std::vector<std::string>{};
        for (const CountedInput::Loaded& each : loaded) {
            read.push_back(each.input.name);
            read.insert(read.end(), each.input.includes.begin(), each.input.includes.end());
        }
        if (updates_) refuse_to_replace_any(read, baseline_);
        if (!baseline_.empty()) read.push_back(baseline_);
        if (!html_.empty()) refuse_to_replace_any(read, html_);
    }

    std::vector<cost::Profile> measure(std::span<const CountedInput::Loaded> loaded) {
        const cost::CostOptions options{inputs_.check.job, inputs_.check.runs, inputs_.check.seed,
                                        inputs_.check.subgroup_size};
        std::vector<check::Shader> shaders;
        std::vector<cost::Profile> profiles;
        for (const CountedInput::Loaded& each : loaded) {
            shaders.push_back(each.shader);
            if (inputs_.has_script())
                profiles.push_back(
                    cost::measure(each.shader, *inputs_.script(), inputs_.replaced(loaded[0]), options));
        }
        if (!inputs_.has_script()) profiles = cost::measure(shaders, options);
        std::optional<vulkan::Device> device;
        if (asks_driver_) device.emplace(device_);
        for (std::size_t i = 0; i < profiles.size(); ++i) {
            profiles[i].sources = loaded[i].sources;
            if (device) cost::ask_driver(*device, shaders[i], options.job, profiles[i]);
        }
        return profiles;
    }

    /// Advice on work is only about what the build keeps. With -O, the counts are the build's too.
    void take_in_build(const CountedInput::Loaded& source, cost::Profile& profile) {
        const auto is_on_work = [](const cost::Advice& advice) {
            return advice.kind == "shared_read_once" || advice.kind == "own_a_block";
        };
        if (!counts_build_ && std::ranges::none_of(profile.advice, is_on_work)) return;
        driver::BuildOptions options{{}, optimize_};
        options.validate = false;
        std::vector<CountedInput::Loaded> both{source, source};
        driver::Diagnostics unwanted;
        both[1].shader.words = driver::build(source.input, options, counts_build_ ? diagnostics : unwanted);
        // The source comes along for its ASSUMEs, which the inputs must meet.
        cost::Profile built = measure(both).back();
        std::erase_if(built.advice, std::not_fn(is_on_work));
        std::ranges::remove_copy_if(profile.advice, std::back_inserter(built.advice), is_on_work);
        std::ranges::stable_sort(built.advice, std::greater(), &cost::Advice::saving);
        if (counts_build_) {
            profile = std::move(built);
        } else {
            profile.advice = std::move(built.advice);
        }
    }

    bool counts_build_ = false;
    OptimizeOptions optimize_;
    std::string path_;
    std::string other_;
    bool json_ = false;
    std::string html_;
    std::string baseline_;
    double slack_ = 0;
    bool updates_ = false;
    bool asks_driver_ = false;
    std::string device_;
    CountedInput inputs_;
};

}  // namespace

std::unique_ptr<Command> make_cost() { return std::make_unique<Cost>(); }

}  // namespace whittle::cli
