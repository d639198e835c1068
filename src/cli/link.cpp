#include "cli/pipeline_input.hpp"
#include "cli/shared_options.hpp"

#include <algorithm>

namespace whittle::cli {
namespace {

constexpr std::uint32_t kMostAttachments = 64;

void add_attachment(const std::string& text, std::vector<std::uint32_t>& masks) {
    constexpr std::string_view kChannels = "rgba";
    const std::size_t equals = text.find('=');
    const std::optional<std::uint32_t> location = parse_number<std::uint32_t>(text.substr(0, equals));
    const std::string channels =
        equals == std::string::npos ? std::string(kChannels) : text.substr(equals + 1);
    if (!location || *location >= kMostAttachments || channels.empty() ||
        channels.find_first_not_of(kChannels) != std::string::npos)
        throw UsageError("'" + text +
                         "' is not none, a location below 64, or a location and its channels, such as 1=rg");
    masks.resize(std::max<std::size_t>(masks.size(), *location + 1));
    for (const char channel : channels) masks[*location] |= 1U << kChannels.find(channel);
}

class Link : public Command {
public:
    void declare(Options& options) override {
        options.option("--out-dir", "DIR",
                       "Write NAME.STAGE.spv for each stage here (default: the current folder)",
                       outputs_.folder);
        options.option("--header", "NAME",
                       "Write NAME.h instead, with the arrays NAME_vert, NAME_frag and so on",
                       [this](const std::string& text) {
                           if (!is_identifier(text)) throw UsageError("'" + text + "' is not a C identifier");
                           outputs_.header = text;
                       });
        options.option("-MF", "FILE", "Write a depfile", outputs_.depfile);
        options.flag("-w", "Hide warnings", hides_warnings_);
        options.flag("-Werror", "Treat warnings as errors", warnings_are_errors_);
        input_.declare(options);
    }

    Exit run() override {
        const driver::Pipeline pipeline = input_.load(diagnostics);
        const LinkResult linked = driver::link_pipeline(pipeline, input_.link, diagnostics);
        const auto is_warning = [](const Diagnostic& each) { return each.severity == Severity::Warning; };
        if (hides_warnings_) std::erase_if(diagnostics, is_warning);
        if (warnings_are_errors_ && std::ranges::any_of(diagnostics, is_warning))
            throw Error("there are warnings, and -Werror makes them errors");
        driver::write_pipeline(pipeline, linked, outputs_);
        if (input_.link.optimize.explain && linked.outcome == Outcome::Optimized) {
            diagnostics.push_back({Severity::Note,
                                   "locations of varyings: " + std::to_string(linked.locations_before) +
                                       " -> " + std::to_string(linked.locations_after),
                                   "whittle"});
        }
        return Exit::Done;
    }

private:
    PipelineInput input_;
    driver::PipelineOutputs outputs_;
    bool hides_warnings_ = false;
    bool warnings_are_errors_ = false;
};

}  // namespace

void PipelineInput::declare(Options& options) {
    options.arguments("STAGES", "The stages of one pipeline, in any order: GLSL, SPIR-V or SPIR-V text",
                      [this](const std::string& path) { paths.push_back(path); });
    options.group("The pipeline's state");
    options.option("--attachment", "N[=CHANNELS]",
                   "A colour attachment and what it is written: 0, 1=rg, or none; others have none",
                   [this](const std::string& text) {
                       std::vector<std::uint32_t>& masks =
                           link.color_masks ? *link.color_masks : link.color_masks.emplace();
                       if (text != "none") add_attachment(text, masks);
                   });
    options.flag("--no-blending", "Promise that neither blending nor alpha to coverage reads alpha",
                 link.no_blending);
    options.option("--absent-attribute", "LOCATION",
                   "A vertex input with no attribute; it reads (0, 0, 0, 1)",
                   [this](const std::string& text) {
                       const std::optional<std::uint32_t> location = parse_number<std::uint32_t>(text);
                       if (!location) throw UsageError("'" + text + "' is not a location");
                       link.absent_attributes.push_back(*location);
                   });
    options.flag("--shared-uniforms", "Promise that each stage may read all uniforms that it declares",
                 link.shared_uniforms);
    declare_optimize_options(options, link.optimize);
    declare_input_options(options, input);
}

driver::Pipeline PipelineInput::load(driver::Diagnostics& diagnostics) const {
    if (link.optimize.hoist || link.optimize.uniform_buffers)
        throw UsageError("--hoist and --uniform-buffers are for one shader, not a pipeline");
    if (input.glsl.stage || !input.previous_stages.empty() || !input.glsl.linked.empty())
        throw UsageError("-fshader-stage, --previous-stage and --link are for one shader, not a pipeline");
    if (link.no_blending && !link.color_masks) throw UsageError("--no-blending needs --attachment");
    return driver::load_pipeline(paths, input, diagnostics);
}

std::unique_ptr<Command> make_link() { return std::make_unique<Link>(); }

}  // namespace whittle::cli
