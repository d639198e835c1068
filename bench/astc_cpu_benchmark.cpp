// Times the ASTC decoder on one thread, against Arm's astcenc. docs/internals/astc.md describes it.
#include "astc/level.hpp"
#include "cpu_timer.hpp"
#include "kernel_run/gpu.hpp"
#include "media/texture.hpp"
#include "support/files.hpp"

#define ASTCENC_DYNAMIC_LIBRARY  // gives its functions C linkage
#include <astcenc.h>
#include <fmt/core.h>

namespace {

using namespace whittle;

void compare(const std::string& path, whittle_astc_profile profile) {
    media::AstcTexture texture = media::read_astc(read_file(path), path);
    texture.profile = profile;
    const bool is_hdr = profile == WHITTLE_ASTC_HDR;
    const std::string& blocks = texture.levels[0];
    const whittle_astc_level level{texture.shape.width,      texture.shape.height, 1, {}, {},
                                   texture.shape.depth_at(0)};
    const std::size_t count = std::size_t{level.width} * level.height * level.depth;
    std::string ours(count * (is_hdr ? 8 : 4), '\0'), theirs = ours;

    astcenc_config config;
    astcenc_context* context = nullptr;
    if (astcenc_config_init(is_hdr ? ASTCENC_PRF_HDR : ASTCENC_PRF_LDR, texture.block_width,
                            texture.block_height, texture.block_depth, ASTCENC_PRE_FASTEST,
                            ASTCENC_FLG_DECOMPRESS_ONLY, &config) != ASTCENC_SUCCESS ||
        astcenc_context_alloc(&config, 1, &context) != ASTCENC_SUCCESS)
        throw Error("astcenc refuses the format");
    std::vector<void*> slices;
    for (std::size_t z = 0; z < level.depth; ++z) slices.push_back(&theirs[theirs.size() / level.depth * z]);
    astcenc_image image{level.width, level.height, level.depth, is_hdr ? ASTCENC_TYPE_F16 : ASTCENC_TYPE_U8,
                        slices.data()};
    const astcenc_swizzle rgba{ASTCENC_SWZ_R, ASTCENC_SWZ_G, ASTCENC_SWZ_B, ASTCENC_SWZ_A};
    const auto own = [&] {
        kernels::require(whittle_astc_decode(texture.format(), &level, 1, blocks.data(), blocks.size(),
                                             ours.data(), ours.size()));
    };
    const auto peer = [&] {
        astcenc_decompress_image(context, reinterpret_cast<const std::uint8_t*>(blocks.data()), blocks.size(),
                                 &image, &rgba, 0);
        astcenc_decompress_reset(context);
    };
    const std::vector<double> times = bench::time_each({own, peer}, 7);
    astcenc_context_free(context);
    const double scale = 1e6 / static_cast<double>(count);
    fmt::print("{:8.2f} {:8.2f} {:6.2f} x  {} as {}, {}\n", times[0] * scale, times[1] * scale,
               times[0] / times[1], path, is_hdr ? "HDR" : "LDR",
               ours == theirs ? "the same bytes" : "other bytes");
}

}  // namespace

int main(int argc, char** argv) {
    try {
        fmt::print("ns for a texel, astcenc's, and the ratio\n");
        for (const char* path : std::span(argv + 1, argv + argc)) {
            for (const whittle_astc_profile profile : {WHITTLE_ASTC_LDR, WHITTLE_ASTC_HDR})
                compare(path, profile);
        }
        return 0;
    } catch (const std::exception& error) {
        fmt::print(stderr, "whittle-bench-astc-cpu: {}\n", error.what());
        return 1;
    }
}
