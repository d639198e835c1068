// How the kernels' libraries fail. They throw nothing.
#pragma once

#include <whittle/kernel.h>

namespace whittle::kernels {

inline constexpr whittle_result kDone{WHITTLE_OK, ""};
inline constexpr whittle_result kOutOfMemory{WHITTLE_FAILED, "out of memory"};

constexpr whittle_result invalid(const char* cause) { return {WHITTLE_INVALID, cause}; }
constexpr whittle_result unsupported(const char* cause) { return {WHITTLE_UNSUPPORTED, cause}; }
constexpr whittle_result unimplemented(const char* cause) { return {WHITTLE_UNIMPLEMENTED, cause}; }
constexpr bool failed(const whittle_result& result) { return result.status != WHITTLE_OK; }

}  // namespace whittle::kernels
