#include "workload/replays.hpp"

#include "coverage/emulate.hpp"
#include "spirv/coverage.hpp"

#include <algorithm>

namespace whittle::workload {

coverage::Pipeline coverage_state(const RasterState& state) {
    const auto can_change = [](const StencilFace& face) {
        return face.write_mask != 0 && std::max({face.fail, face.pass, face.depth_fail}) != StencilOp::Keep;
    };
    return {state.samples, state.sample_mask, state.min_sample_shading,
            state.depth.tests || state.tests_stencil,
            (state.depth.tests && state.depth.writes) ||
                (state.tests_stencil && std::ranges::any_of(state.stencil, can_change))};
}

Replays replays_of(const Pipeline& pipeline) {
    Replays result{{pipeline.stages}, pipeline.graphics};
    const auto fragment = std::ranges::find(pipeline.stages, spirv::ExecutionModel::Fragment, &Stage::model);
    if (!result.graphics || fragment == pipeline.stages.end()) return result;
    const spirv::Binary module(fragment->words);
    if (spirv::read_emulation(module) == spirv::Emulation::None) return result;

    coverage::Pipeline state = coverage_state(result.graphics->state);
    state.earlier_stages_write = std::ranges::any_of(pipeline.stages, [](const Stage& stage) {
        return stage.model != spirv::ExecutionModel::Fragment &&
               coverage::writes_memory(spirv::Binary(stage.words));
    });
    const coverage::Plan plan = coverage::plan(module, state);
    result.graphics->state.min_sample_shading = plan.min_sample_shading;
    if (plan.replays.empty()) return result;
    result.restores_depth = plan.restores_depth && result.graphics->depth;
    result.draws.assign(plan.replays.size(), pipeline.stages);
    for (std::size_t i = 0; i < plan.replays.size(); ++i) {
        auto& constants =
            result.draws[i][static_cast<std::size_t>(fragment - pipeline.stages.begin())].constants;
        for (std::uint32_t k = 0; k < plan.replays[i].size(); ++k) {
            std::erase_if(constants,
                          [&](const Constant& given) { return given.id == spirv::kFirstReplayId + k; });
            constants.push_back({spirv::kFirstReplayId + k, plan.replays[i][k]});
        }
    }
    return result;
}

}  // namespace whittle::workload
