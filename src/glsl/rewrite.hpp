// Compiles what glslang does not take as it is: subroutines, OpenGL's GLSL, several files for one stage, and
// calls whose arguments it would read out of order.
//
//   preprocessed text -> tokens -> declarations and uses -> plain GLSL -> glslang -> the finished module
#pragma once

#include "glsl/compile.hpp"
#include "glsl/sources.hpp"

#include <functional>

namespace whittle::glsl {

/// The text of one source file, and its name for glslang.
struct Text {
    std::string name;
    std::string text;
};

/// Compiles and links plain GLSL. With `keep_uncalled`, the module has every function.
using Translate = std::function<Result(const std::vector<Text>& texts, bool keep_uncalled)>;

/// Whether preprocessed text has the keyword or names the extension.
bool uses_subroutines(std::string_view preprocessed);

Result compile_rewritten(const std::vector<Text>& preprocessed, const Sources& sources,
                         const Options& options, Stage stage, const Translate& translate);

}  // namespace whittle::glsl
