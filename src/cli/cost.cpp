#include "cli/counted_input.hpp"
#include "cli/shared_options.hpp"
#include "cost/report.hpp"
#include "support/files.hpp"

namespace whittle::cli {
namespace {

class Cost : public Command {
public:
    void declare(Options& options) override {
        options.argument("IN", "A compute, vertex or fragment shader: GLSL, SPIR-V or SPIR-V text", path_);
        options.option("--against", "OTHER", "Put another shader beside it, on the same inputs", other_);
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
        std::vector<CountedInput::Loaded> loaded{inputs_.load(path_, diagnostics)};
        if (!other_.empty()) loaded.push_back(inputs_.load(other_, diagnostics));
        refuse_to_replace(loaded);
        const std::vector<cost::Profile> profiles = measure(loaded);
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
            diagnostics.insert(diagnostics.end(), profiles[i].warnings.begin(), profiles[i].warnings.end());
            if (device) cost::ask_driver(*device, shaders[i], options.job, profiles[i]);
        }
        return profiles;
    }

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
