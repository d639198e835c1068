// The parts of turning a shader that runs for each sample into one that runs for each pixel, and stands for
// one sample.
#pragma once

#include "coverage/refuse.hpp"
#include "spirv/coverage.hpp"
#include "spirv/editor.hpp"

namespace whittle::coverage {

using spirv::BuiltIn;
using spirv::Decoration;
using spirv::Editor;
using spirv::Id;
using spirv::Instruction;
using spirv::Op;
using spirv::StorageClass;
using spirv::Words;

/// The entry point's variable that is this built-in, or 0. It refuses one that is a struct's member.
Id find_built_in(const Editor& editor, const Instruction& entry_point, BuiltIn which,
                 StorageClass storage = StorageClass::Input);

/// Whether the entry point's interface turns sample shading on.
bool asks_for_samples(const Editor& editor, const Instruction& entry_point);

/// Refuses what would give another result in such a shader.
void require_replayable(const Editor& editor, const Instruction& entry_point);

/// Refuses a shader that may read the z or w of `coordinate`, its FragCoord.
void require_only_xy(const Editor& editor, Id coordinate);

/// Whether it can show that an invocation is a helper.
bool tells_helpers_apart(const spirv::Binary& module);

/// Has every input that is interpolated be so at `sample`, and drops the decorations Sample. A centroid is at
/// the sample that the variable `covered` holds, if there is such a variable.
void interpolate_at(Editor& editor, const Instruction& entry_point, Id sample, Id covered);

}  // namespace whittle::coverage
