// The parts of turning a shader that runs for each sample into one that runs for each pixel, and stands for
// one sample.
#pragma once

#include "coverage/patch.hpp"

namespace whittle::coverage {

/// A variable, and each member of the structs in it, at any depth.
std::vector<spirv::Subject> subjects_of(const Patch& patch, Id variable);

/// Whether the entry point's interface turns sample shading on.
bool asks_for_samples(const Patch& patch, const Instruction& entry_point);

/// Refuses what would give another result in such a shader.
void require_replayable(const Patch& patch, const Instruction& entry_point);

/// Refuses a shader that may read the z or w of `coordinate`, its FragCoord.
void require_only_xy(const Patch& patch, Id coordinate);

/// Whether it can show that an invocation is a helper.
bool tells_helpers_apart(const spirv::Binary& module);

/// Has every input that is interpolated be so at `sample`, and drops the decorations Sample. A centroid is at
/// the sample that the variable `covered` holds, if there is such a variable.
void interpolate_at(Patch& patch, const Instruction& entry_point, Id sample, Id covered);

}  // namespace whittle::coverage
