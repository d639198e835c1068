// The parts of a generated header that the host calls before each job. docs/hoisting.md describes them.
#pragma once

#include "driver/build.hpp"
#include "driver/c_header.hpp"

namespace whittle::driver {

/// Both parts are empty for a shader with neither a derived block nor an ASSUME. `built` is what `options`
/// made of `input`. Throws Error.
HostCode host_code(const std::string& name, const Input& input, const BuildOptions& options,
                   spirv::WordSpan built);

}  // namespace whittle::driver
