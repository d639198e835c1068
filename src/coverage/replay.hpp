// The parts of turning a shader that runs for each sample into one that runs for each pixel, and stands for
// one sample.
#pragma once

#include "coverage/patch.hpp"

namespace whittle::coverage {

/// Whether the entry point's interface turns sample shading on.
bool asks_for_samples(const Patch& patch, const Instruction& entry_point);

/// Refuses what would give another result in such a shader.
void require_replayable(const Patch& patch, const Instruction& entry_point);

/// Whether it can show that an invocation is a helper.
bool tells_helpers_apart(const spirv::Binary& module);

/// Has every input that is interpolated be so at `sample`, and drops the decorations Sample.
void interpolate_at(Patch& patch, const Instruction& entry_point, Id sample);

}  // namespace whittle::coverage
