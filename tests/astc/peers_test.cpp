// 3D footprints against Arm's decoder. Debian's is too old to round 8-bit output, so halves are compared.
#include "astc/reference.hpp"
#include "cases.hpp"

#define ASTCENC_DYNAMIC_LIBRARY  // gives its functions C linkage
#include <astcenc.h>
#include <gtest/gtest.h>

namespace whittle::astc {
namespace {

TEST(Peers, AstcencDecodes3dFootprintsAlike) {
    constexpr std::uint32_t kBlocks = 512;
    for (const Footprint block : kVolumeFootprints) {
        std::string blocks = random_blocks(block, kBlocks * 2, 1);
        for (std::size_t i = 0; i < kBlocks; ++i)
            blocks.replace(i * kBlockSize, kBlockSize, blocks.substr(i * 2 * kBlockSize, kBlockSize));
        Case job;
        job.format = {block.width, block.height, WHITTLE_ASTC_HDR, WHITTLE_ASTC_NATIVE, block.depth};
        job.add(block.width * kBlocks, block.height, block.depth, blocks);

        astcenc_config config;
        astcenc_context* context = nullptr;
        ASSERT_EQ(astcenc_config_init(ASTCENC_PRF_HDR, block.width, block.height, block.depth,
                                      ASTCENC_PRE_FASTEST, ASTCENC_FLG_DECOMPRESS_ONLY, &config),
                  ASTCENC_SUCCESS);
        ASSERT_EQ(astcenc_context_alloc(&config, 1, &context), ASTCENC_SUCCESS);
        std::string texels(std::size_t{kBlocks} * block.size() * 8, '\0');
        std::array<void*, 6> slices{};
        for (std::size_t z = 0; z < block.depth; ++z) slices[z] = &texels[texels.size() / block.depth * z];
        astcenc_image image{block.width * kBlocks, block.height, block.depth, ASTCENC_TYPE_F16,
                            slices.data()};
        const astcenc_swizzle rgba{ASTCENC_SWZ_R, ASTCENC_SWZ_G, ASTCENC_SWZ_B, ASTCENC_SWZ_A};
        EXPECT_EQ(astcenc_decompress_image(context, reinterpret_cast<const std::uint8_t*>(blocks.data()),
                                           kBlocks * kBlockSize, &image, &rgba, 0),
                  ASTCENC_SUCCESS);
        astcenc_context_free(context);
        EXPECT_TRUE(packed_texels(job, reference_texels(job), 0) == texels) << job.name();
    }
}

}  // namespace
}  // namespace whittle::astc
