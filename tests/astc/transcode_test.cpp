// The BC targets: the shader against the CPU, and their blocks against the texels and a driver's decoder.
#include "astc/transcode.hpp"
#include "common/device.hpp"
#include "media/bc_error.hpp"
#include "runners.hpp"

#include <cmath>

namespace whittle::astc {
namespace {

constexpr whittle_astc_target kTargets[] = {WHITTLE_ASTC_BC1, WHITTLE_ASTC_BC3, WHITTLE_ASTC_BC6H,
                                            WHITTLE_ASTC_BC7};

std::array<Texel, 16> round_trip(const BcSource& source, whittle_astc_target target) {
    return media::decode_bc(reinterpret_cast<const std::uint8_t*>(encode(source, target).data()), target);
}

TEST(Transcode, Bc7AndBc6hKeepOneColourExactly) {
    for (std::uint16_t level = 0; level < 256; ++level) {
        BcSource source;
        source.texels.fill({level, static_cast<std::uint16_t>(255 - level),
                            static_cast<std::uint16_t>(level * 7 % 256), level});
        EXPECT_EQ(round_trip(source, WHITTLE_ASTC_BC7), source.texels);
        source.texels.fill({static_cast<std::uint16_t>(level * 124), 0x7BFF, level, 0});
        EXPECT_EQ(round_trip(source, WHITTLE_ASTC_BC6H), source.texels);
    }
}

TEST(Transcode, Bc7FollowsALineOfAnyBrightnessAndStaysOpaque) {
    for (int i = 0; i < 20000; ++i) {
        const int low[] = {i * 7 % 196, 195 - i % 13, 195 - i * 3 % 17},
                  span[] = {i % 61, i / 61 % 61, i * 11 % 61};
        BcSource source;
        for (std::size_t t = 0; t < 16 * 4; ++t)
            source.texels[t / 4][t % 4] = static_cast<std::uint16_t>(
                t % 4 == 3 ? 255 : low[t % 4] + span[t % 4] * static_cast<int>(t / 4 * 7 % 16) / 15);
        const std::array made = round_trip(source, WHITTLE_ASTC_BC7);
        for (std::size_t t = 0; t < 16 * 4; ++t)
            ASSERT_NEAR(made[t / 4][t % 4], source.texels[t / 4][t % 4], t % 4 == 3 ? 0 : 5) << i;
    }
}

TEST(Transcode, Bc1MakesHolesBelowHalfAlpha) {
    BcSource source;
    for (std::uint16_t i = 0; i < 16; ++i)
        source.texels[i] = {static_cast<std::uint16_t>(i % 2 * 255), 255, 0,
                            static_cast<std::uint16_t>(120 + i)};
    const std::array made = round_trip(source, WHITTLE_ASTC_BC1);
    for (std::size_t i = 0; i < 16; ++i)
        EXPECT_EQ(made[i], (i < 8 ? Texel{} : Texel{source.texels[i][0], 255, 0, 255}));
}

TEST(Transcode, StaysNearTheDecodedTexels) {
    for (const whittle_astc_target target : kTargets) {
        const Case job = smooth_case({6, 6, WHITTLE_ASTC_LDR, target}, 512, 1);
        const Case exact = smooth_case(
            {6, 6, WHITTLE_ASTC_LDR, has_halves(target) ? WHITTLE_ASTC_FLOAT16 : WHITTLE_ASTC_NATIVE}, 512,
            1);
        media::BcError error;
        error.add(packed_texels(job, cpu_texels(job), 0), packed_texels(exact, reference_texels(exact), 0),
                  job.levels[0].width, job.levels[0].height, target);
        RecordProperty(job.name(), error.report(target));
        EXPECT_GT(error.psnr(target), target == WHITTLE_ASTC_BC6H ? 30 : 20) << job.name();
    }
}

TEST(Transcode, TheShaderGivesTheCpusBytes) {
    for (std::size_t i = 0; i < 8; ++i) {
        const whittle_astc_target target = kTargets[i % 4];
        const Footprint block = kFootprints[i * 5 % 14];
        const whittle_astc_format format{block.width, block.height,
                                         i == 2   ? WHITTLE_ASTC_HDR
                                         : i == 7 ? WHITTLE_ASTC_SRGB
                                                  : WHITTLE_ASTC_LDR,
                                         target};
        const whittle_astc_output output = i < 4 ? WHITTLE_ASTC_TO_BUFFER : WHITTLE_ASTC_TO_IMAGE;
        const Case job = i < 4 ? random_case(format, 128, 1) : smooth_case(format, 128, 1);
        EXPECT_EQ(
            first_difference(job, cpu_texels(job), run_on_executor(job, output, shader_for(target, output))),
            "");
    }
}

/// The device's own decoder gives each texel as four floats.
std::vector<float> sampled(kernels::Gpu& gpu, VkFormat format, VkExtent3D size, const std::string& blocks) {
    const kernels::Buffer from = gpu.upload(blocks);
    const kernels::Image packed = gpu.image(format, size, 1, false),
                         plain = gpu.image(VK_FORMAT_R32G32B32A32_SFLOAT, size);
    std::vector<float> texels(std::size_t{size.width} * size.height * 4);
    const kernels::Buffer to = gpu.device_buffer(texels.size() * 4);
    const VkBufferImageCopy region = packed.region(0, 0);
    const VkOffset3D end{static_cast<std::int32_t>(size.width), static_cast<std::int32_t>(size.height), 1};
    const VkImageBlit all{region.imageSubresource, {{}, end}, region.imageSubresource, {{}, end}};
    vkCmdCopyBufferToImage(gpu.commands(), from.handle, packed.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    gpu.barrier();
    vkCmdBlitImage(gpu.commands(), packed.handle, VK_IMAGE_LAYOUT_GENERAL, plain.handle,
                   VK_IMAGE_LAYOUT_GENERAL, 1, &all, VK_FILTER_NEAREST);
    gpu.barrier();
    vkCmdCopyImageToBuffer(gpu.commands(), plain.handle, VK_IMAGE_LAYOUT_GENERAL, to.handle, 1, &region);
    gpu.download(to, {reinterpret_cast<char*>(texels.data()), texels.size() * 4});
    return texels;
}

using TranscodeOnDevice = testing::OnDevice;

TEST_F(TranscodeOnDevice, TheDriverReadsTheBlocksAsWeDo) {
    constexpr VkFormat kFormats[] = {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, VK_FORMAT_BC3_UNORM_BLOCK,
                                     VK_FORMAT_BC6H_UFLOAT_BLOCK, VK_FORMAT_BC7_UNORM_BLOCK};
    kernels::Gpu gpu;
    for (std::size_t i = 0; i < 8; ++i) {
        const whittle_astc_target target = kTargets[i / 2];
        VkFormatProperties properties;
        vkGetPhysicalDeviceFormatProperties(gpu.context().physical, kFormats[i / 2], &properties);
        if ((properties.optimalTilingFeatures & VK_FORMAT_FEATURE_BLIT_SRC_BIT) == 0)
            GTEST_SKIP() << "the device has no BC formats";
        const whittle_astc_format format{8, 6, i == 5 ? WHITTLE_ASTC_HDR : WHITTLE_ASTC_LDR, target};
        const Case job = i % 2 == 0 ? smooth_case(format, 1024, 1) : random_case(format, 1024, 1);
        const std::uint32_t columns = elements_in(job.levels[0].width, target),
                            rows = elements_in(job.levels[0].height, target);
        const std::string blocks = packed_texels(job, cpu_texels(job), 0);
        const std::vector<float> theirs = sampled(gpu, kFormats[i / 2], {columns * 4, rows * 4, 1}, blocks);
        for (std::size_t b = 0; b < std::size_t{columns} * rows; ++b) {
            const std::array ours = media::decode_bc(
                reinterpret_cast<const std::uint8_t*>(&blocks[b * element_size(target)]), target);
            for (std::size_t t = 0; t < 16 * 4; ++t) {
                const float their =
                    theirs[((b / columns * 4 + t / 16) * columns * 4 + b % columns * 4) * 4 + t % 16];
                const int our = ours[t / 4][t % 4];
                if (target != WHITTLE_ASTC_BC6H) {
                    // Only BC7 has exact interpolation.
                    ASSERT_NEAR(their * 255, our, target == WHITTLE_ASTC_BC7 ? 0.1 : 8)
                        << job.name() << ", block " << b;
                } else if (t % 4 != 3) {
                    ASSERT_EQ(their, std::ldexp(static_cast<float>(our < 1024 ? our : our % 1024 + 1024),
                                                std::max(our >> 10, 1) - 25))
                        << job.name() << ", block " << b;
                }
            }
        }
    }
}

}  // namespace
}  // namespace whittle::astc
