// Image files as inputs of a shader.
#pragma once

#include "workload/workload.hpp"

namespace whittle::media {

/// Reads a PNG, as 8-bit RGBA, or a KTX2 file whose format is not a compressed one. Throws Error.
workload::Texels read_texels(std::string_view bytes, const std::string& name);

}  // namespace whittle::media
