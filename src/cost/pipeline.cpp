#include "cost/pipeline.hpp"

#include "cost/report.hpp"
#include "cost/tally.hpp"

#include <fmt/core.h>

namespace whittle::cost {

PipelineProfile measure(const check::Pipelines& pipelines, const check::CheckOptions& options,
                        const vulkan::Device* device) {
    const std::vector<check::CountedStage> counted = check::count(pipelines, options);
    const std::size_t stages = pipelines.a.size();
    PipelineProfile result{decltype(result.stages)(stages)};
    for (std::size_t i = 0; i < counted.size(); ++i) {
        const check::Shader& shader = (i < stages ? pipelines.a : pipelines.b)[i % stages];
        Profile& profile = result.stages[i % stages][i / stages];
        profile = tally(shader, counted[i].program, counted[i].outcome);
        profile.runs = counted[i].draws;
        if (device != nullptr) ask_driver(*device, shader, options.job, profile);
    }
    return result;
}

std::string to_text(const PipelineProfile& profile) {
    std::string text;
    for (const auto& pair : profile.stages) text += to_text(pair) + '\n';
    return text +
           fmt::format("locations of varyings: {} -> {}\n", profile.locations[0], profile.locations[1]);
}

std::string to_json(const PipelineProfile& profile) {
    std::string stages;
    for (const auto& pair : profile.stages) stages += (stages.empty() ? "" : ",") + to_json(pair);
    return fmt::format(
        "{{\"version\": 1, \"locations\": {{\"apart\": {}, \"linked\": {}}}, \"stages\": [\n{}]}}\n",
        profile.locations[0], profile.locations[1], stages);
}

}  // namespace whittle::cost
