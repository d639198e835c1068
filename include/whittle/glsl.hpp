// Lets the body of a shader compile as C++20, for a debugger or a unit test. docs/testing-shaders.md has the
// rules.
//
//     namespace shader {
//     using namespace whittle::glsl;
//     Buffer<uint> dst;
//     #include "body.glsl"
//     }
//     whittle::glsl::dispatch({16, 1, 1}, {64, 1, 1}, shader::main);
#pragma once

#include <whittle/glsl/dispatch.hpp>
#include <whittle/glsl/functions.hpp>
#include <whittle/glsl/matrices.hpp>
