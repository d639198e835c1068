#pragma once

#include "spirv/binary.hpp"

#include <string>
#include <string_view>

namespace whittle::driver {

/// Whether an array can have this name in both C and C++.
bool is_c_name(std::string_view name);

/// The words in hexadecimal, four to a line with commas between, as glslc's `-mfmt=num` writes them.
std::string number_list(spirv::WordSpan words);

/// What a header has beside the module, for the host to call before each job.
struct HostCode {
    std::string shared;  ///< GLSL, C and C++
    std::string host;    ///< C and C++
};

/// A header that defines `static const uint32_t NAME[]`. Throws Error unless `is_c_name(name)`.
std::string c_header(std::string_view name, spirv::WordSpan words, const HostCode& code = {});

}  // namespace whittle::driver
