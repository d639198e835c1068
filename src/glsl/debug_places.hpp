// glslang's debug information can name a place that its copy of the source lacks, which is invalid: it gives
// the members of an included struct the wrong file, and follows #line.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::glsl {

/// Such a line or column of a declaration becomes 0. A file whose code lies outside it loses its text.
spirv::Words mend_debug_places(spirv::WordSpan words);

}  // namespace whittle::glsl
