// Other projects' ASTC shaders, run through their own bindings.
#pragma once

#include "cases.hpp"
#include "kernel_run/gpu.hpp"

namespace whittle::bench {

/// What every decoder is given: one LDR level, and the RGBA8 image to fill.
struct AstcInput {
    const astc::Case& job;  ///< block-linear
    std::string_view packed;
    const kernels::Buffer& blocks;
    const kernels::Image& image;
};

/// These return what records one decode.
std::function<void()> eden_decoder(kernels::Gpu& gpu, const AstcInput& input, const std::string& spirv_path);
/// The folder has astc.spv, and the bytes of its tables: 0.bin to 4.bin by binding, and WxH.bin of
/// partitions.
std::function<void()> granite_decoder(kernels::Gpu& gpu, const AstcInput& input, const std::string& folder);

std::vector<std::uint32_t> read_words(const std::string& path);

}  // namespace whittle::bench
