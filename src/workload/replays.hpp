// The draws that stand for one draw, when its fragment shader has an emulated coverage mask.
#pragma once

#include "coverage/plan.hpp"
#include "workload/workload.hpp"

namespace whittle::workload {

coverage::Pipeline coverage_state(const RasterState& state);

struct Replays {
    std::vector<std::vector<Stage>> draws;  ///< the stages of each
    std::optional<Graphics> graphics;
    bool restores_depth = false;  ///< see coverage::Plan
};

/// Any other pipeline comes back as one draw or dispatch. Throws Unsupported, with the reason.
Replays replays_of(const Pipeline& pipeline);

}  // namespace whittle::workload
