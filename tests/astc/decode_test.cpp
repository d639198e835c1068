// The reference against Arm's decoder and the specification, and the shaders against the reference.
#include "astc/reference.hpp"
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "runners.hpp"
#include "support/files.hpp"

#include <cstdlib>
#include <filesystem>

namespace whittle::astc {
namespace {

constexpr whittle_astc_output kOutputs[] = {WHITTLE_ASTC_TO_BUFFER, WHITTLE_ASTC_TO_IMAGE};

/// The public test vectors: one for each footprint, or none if they are absent.
std::string vector_folder() {
    const char* data = std::getenv("WHITTLE_TEST_DATA");
    return (data ? std::string(data) : WHITTLE_SOURCE_DIR "/../shared/data") + "/astc";
}

std::vector<media::AstcTexture> vectors() {
    std::vector<media::AstcTexture> all;
    if (!std::filesystem::exists(vector_folder())) return all;
    for (const Footprint& footprint : kFootprints) {
        const std::string path = vector_folder() + '/' + std::to_string(footprint.width) + 'x' +
                                 std::to_string(footprint.height) + ".astc";
        all.push_back(media::read_astc(read_file(path), path));
    }
    return all;
}

/// Random blocks, and the test vector if it is there.
Case mixed_case(std::size_t footprint, whittle_astc_profile profile) {
    static const std::vector<media::AstcTexture> all = vectors();
    Case job =
        random_case({kFootprints[footprint].width, kFootprints[footprint].height, profile}, 512, profile);
    if (!all.empty())
        job.add(all[footprint].shape.width, all[footprint].shape.height, 1, all[footprint].levels[0]);
    return job;
}

Texels decode(std::uint64_t low, std::uint64_t high, whittle_astc_profile profile) {
    std::array<std::uint8_t, kBlockSize> bytes;
    for (std::size_t i = 0; i < bytes.size(); ++i)
        bytes[i] = static_cast<std::uint8_t>((i < 8 ? low : high) >> i % 8 * 8);
    Texels texels;
    decode_block(Bits(bytes.data()), {4, 4}, profile, texels);
    return texels;
}

TEST(Reference, GivesTheDigestsOfArmsDecoder) {
    const std::vector<media::AstcTexture> all = vectors();
    if (all.empty()) GTEST_SKIP() << vector_folder() << " is absent; WHITTLE_TEST_DATA can name its parent";
    const testing::Scratch scratch;
    for (const media::AstcTexture& texture : all) {
        for (const whittle_astc_profile profile : kProfiles) {
            const Case job = file_case(texture, profile);
            std::string name = job.name() + ".raw";
            name[name.find(' ')] = '.';
            scratch.write(name, packed_texels(job, reference_texels(job), 0));
        }
    }
    const testing::Ran ran = scratch.shell(
        "sha256sum -c '" + std::filesystem::absolute(vector_folder()).string() + "/SHA256SUMS'");
    EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
    EXPECT_EQ(std::ranges::count(ran.out, '\n'), 42);
}

TEST(Reference, RoundsEachProfileAsTheSpecificationDoes) {
    // A 4x4 grid of 2-bit weights, and luminance from 1 to 255. The first two weights are 21 and 43.
    const std::uint64_t low = 0x42 | 1 << 17 | std::uint64_t{255} << 25;
    const std::uint64_t high = 0x9000'0000'0000'0000;
    // Linear: (257 * 43 + 65535 * 21 + 32) / 64 = 0x54AC. sRGB: (0x180 * 43 + 0xFF80 * 21 + 32) / 64 =
    // 0x54D8.
    EXPECT_EQ(decode(low, high, WHITTLE_ASTC_LDR)[0], (Texel{0x54, 0x54, 0x54, 0xFF}));
    EXPECT_EQ(decode(low, high, WHITTLE_ASTC_HDR)[0], (Texel{0x354A, 0x354A, 0x354A, 0x3C00}));
    EXPECT_EQ(decode(low, high, WHITTLE_ASTC_HDR)[2], (Texel{0x1C04, 0x1C04, 0x1C04, 0x3C00}));
    // From 1 to 3 at 21: linear is 0x1AA, and sRGB 0x228.
    const std::uint64_t dark = 0x42 | 1 << 17 | 3 << 25;
    EXPECT_EQ(decode(dark, high, WHITTLE_ASTC_LDR)[0][0], 1);
    EXPECT_EQ(decode(dark, high, WHITTLE_ASTC_SRGB)[0][0], 2);
}

TEST(Reference, KeepsTheHalvesOfAVoidExtentAndRefusesIllegalOnes) {
    const std::uint64_t halves = 0x7C01'0001'BC00'3C00;  // 1, -1, a subnormal and a signalling NaN
    const Texel magenta{255, 0, 255, 255};
    EXPECT_EQ(decode(0xFFFF'FFFF'FFFF'FFFC, halves, WHITTLE_ASTC_HDR)[15],
              (Texel{0x3C00, 0xBC00, 1, 0x7C01}));
    EXPECT_EQ(decode(0xFFFF'FFFF'FFFF'FFFC, halves, WHITTLE_ASTC_LDR)[15], magenta);
    EXPECT_EQ(decode(0xFFFF'FFFF'FFFF'FDFC, halves, WHITTLE_ASTC_LDR)[15], (Texel{0x3C, 0xBC, 0, 0x7C}));
    EXPECT_EQ(decode(0xFFFF'FFFF'FFFF'F9FC, halves, WHITTLE_ASTC_LDR)[15], magenta);  // a reserved bit
    EXPECT_EQ(decode(0xDFC, halves, WHITTLE_ASTC_SRGB)[15], magenta);                 // an empty extent
    EXPECT_EQ(decode(0, 0, WHITTLE_ASTC_HDR)[15], (Texel{0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF}));
}

TEST(Reference, DecodesLdrToHalvesWithMagentaForErrors) {
    Texels texels;
    const std::uint8_t illegal[kBlockSize] = {};
    decode_block(Bits(illegal), {4, 4}, {WHITTLE_ASTC_LDR, true}, texels);
    EXPECT_EQ(texels[0], (Texel{0x3C00, 0, 0x3C00, 0x3C00}));
}

TEST(Identities, HalvesGiveTheSharedExponentOfLdrValues) {
    std::size_t wrong = 0;
    for (std::uint32_t red = 0; red < 0x10000; ++red) {
        const std::uint32_t values[] = {red, red * 7919 % (red + 1), red / 37};
        std::array<std::uint8_t, kBlockSize> block{0xFC, 0xFD, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};
        // The specification's procedure for 16-bit values.
        const auto zeros = static_cast<std::uint32_t>(red == 0xFFFF ? 0 : std::countl_zero(red | 1) - 15);
        std::uint32_t expected = (16 - zeros) << 27;
        for (std::size_t c = 0; c < 3; ++c) {
            std::memcpy(&block[8 + c * 2], &values[c], 2);
            expected |= ((values[c] == 0xFFFF ? 0x10000 : values[c]) << zeros >> 8 & 0x1FF) << 9 * c;
        }
        wrong +=
            shared_exponent(one_colour(Bits(block.data()), {4, 4}, {WHITTLE_ASTC_LDR, true})) != expected;
    }
    EXPECT_EQ(wrong, 0U);
    EXPECT_EQ(shared_exponent({0x7C00, 0xBC00, 0x7C01, 0}), 31U << 27 | 511);  // infinity, -1 and a NaN
}

/// Every footprint, with a profile and a target in turn.
std::vector<whittle_astc_format> formats_in_turn() {
    constexpr std::pair<whittle_astc_profile, whittle_astc_target> kKinds[] = {
        {WHITTLE_ASTC_LDR, WHITTLE_ASTC_NATIVE},
        {WHITTLE_ASTC_HDR, WHITTLE_ASTC_NATIVE},
        {WHITTLE_ASTC_SRGB, WHITTLE_ASTC_NATIVE},
        {WHITTLE_ASTC_LDR, WHITTLE_ASTC_FLOAT16},
        {WHITTLE_ASTC_HDR, WHITTLE_ASTC_RGB9E5}};
    std::vector<whittle_astc_format> formats;
    for (std::size_t i = 0; i < kFootprints.size() + kVolumeFootprints.size(); ++i) {
        const Footprint block =
            i < kFootprints.size() ? kFootprints[i] : kVolumeFootprints[i - kFootprints.size()];
        formats.push_back(
            {block.width, block.height, kKinds[i % 5].first, kKinds[i % 5].second, block.depth});
    }
    return formats;
}

TEST(Cpu, GivesTheReferencesBytes) {
    for (const whittle_astc_format format : formats_in_turn()) {
        for (const Case& job : {random_case(format, 512, 1), grid_case(format)})
            EXPECT_EQ(first_difference(job, reference_texels(job), cpu_texels(job)), "");
    }
}

TEST(Executor, TheTunedShaderDecodesVolumesAndEveryMode) {
    for (const whittle_astc_format format : formats_in_turn()) {
        if (format.block_depth == 1 && format.target == WHITTLE_ASTC_NATIVE) continue;
        const Case job = format.block_depth == 4 && format.block_width == 4 ? layout_case(format)
                                                                            : random_case(format, 64, 1);
        const whittle_astc_output output = kOutputs[format.block_width % 2];
        EXPECT_EQ(first_difference(job, reference_texels(job),
                                   run_on_executor(job, output, shader_for(target_of(format), output))),
                  "");
    }
}

TEST(Identities, OneProductInterpolatesEveryChannel) {
    std::size_t wrong = 0;
    for (std::uint32_t i = 0; i < 256 * 256 * 65; ++i) {
        const std::uint32_t low = i & 255, high = i >> 8 & 255, weight = i >> 16;
        const std::uint32_t product = (low * 0xFFFFFF + high) * (weight * 0x40000 + 1);
        const std::uint32_t linear = product + 0x8180;
        wrong +=
            (linear + (linear >> 8)) >> 24 != (low * 257 * (64 - weight) + high * 257 * weight + 32) >> 14;
        wrong += (product + 0x800100) >> 24 !=
                 ((low * 256 + 128) * (64 - weight) + (high * 256 + 128) * weight + 32) >> 14;
    }
    EXPECT_EQ(wrong, 0U);
}

TEST(Identities, OnlyTheLastTexelIsOnTheLastPointOfAGrid) {
    for (const std::uint32_t side : {4U, 5U, 6U, 8U, 10U, 12U}) {
        for (std::uint32_t grid = 2; grid <= side; ++grid) {
            const std::uint32_t step = (1024 + side / 2) / (side - 1) * (grid - 1);
            EXPECT_EQ((step * (side - 1) + 32) >> 6, 16 * (grid - 1));
            EXPECT_LT((step * (side - 2) + 32) >> 6, 16 * (grid - 1));
        }
    }
}

TEST(Executor, TheTunedShaderGivesTheReferencesBytes) {
    for (std::size_t i = 0; i < kFootprints.size() * 3; ++i) {
        const Case job = mixed_case(i / 3, kProfiles[i % 3]);
        const whittle_astc_output output = kOutputs[i % 2];
        const std::string texels = run_on_executor(job, output, shader_for(target_of(job.format), output),
                                                   4U << i % 5, {.tiles = i % 4 < 2 ? 1U : 2U});
        EXPECT_EQ(first_difference(job, reference_texels(job), texels), "");
    }
}

TEST(Executor, TheTunedShaderDecodesRareBlocks) {
    for (std::size_t i = 0; i < kFootprints.size(); ++i) {
        const whittle_astc_format format{kFootprints[i].width, kFootprints[i].height, kProfiles[i % 3]};
        std::vector<Case> jobs{grid_case(format)};
        if (i < 3) jobs.push_back(extreme_case(format));
        for (const Case& job : jobs) {
            const std::string texels =
                run_on_executor(job, kOutputs[0], shader_for(target_of(format), kOutputs[0]));
            EXPECT_EQ(first_difference(job, reference_texels(job), texels), "");
        }
    }
}

TEST(Executor, ThePlainShaderGivesTheReferencesBytes) {
    for (std::size_t i = 0; i < 6; ++i) {
        const Case job =
            random_case({kFootprints[i * 2].width, kFootprints[i * 2].height, kProfiles[i % 3]}, 192, 0);
        const std::string texels =
            run_on_executor(job, kOutputs[i % 2], plain_shader_for(target_of(job.format), kOutputs[i % 2]));
        EXPECT_EQ(first_difference(job, reference_texels(job), texels), "");
    }
}

TEST(Executor, EveryLayoutKeepsItsGuardBytes) {
    for (const whittle_astc_format format : {whittle_astc_format{5, 4, WHITTLE_ASTC_LDR},
                                             {10, 8, WHITTLE_ASTC_SRGB},
                                             {6, 5, WHITTLE_ASTC_HDR}}) {
        const Case job = layout_case(format);
        for (const whittle_astc_output output : kOutputs)
            EXPECT_EQ(first_difference(job, reference_texels(job),
                                       run_on_executor(job, output, shader_for(target_of(format), output))),
                      "");
    }
}

class Device : public testing::OnDevice {
protected:
    static void expect_the_reference(const ShaderSource& shaders, std::size_t stride, Tuning tuning) {
        kernels::Gpu gpu;
        DeviceDecoder decoder(gpu, shaders, tuning);
        // Lavapipe takes a second or two to compile each pipeline, so a footprint gets one.
        for (std::size_t i = 0; i < kFootprints.size(); i += stride) {
            const whittle_astc_output output = kOutputs[(i / stride + 1) % 2];
            const Case blocks = mixed_case(i, kProfiles[i % 3]);
            EXPECT_EQ(first_difference(blocks, reference_texels(blocks),
                                       run_on_device(blocks, output, gpu, decoder)),
                      "");
            if (i % 5 != 0) continue;
            const Case layouts = layout_case(blocks.format, tuning.tiles != 1);
            EXPECT_EQ(first_difference(layouts, reference_texels(layouts),
                                       run_on_device(layouts, output, gpu, decoder)),
                      "");
        }
    }
};

TEST_F(Device, TheTunedShaderGivesTheReferencesBytes) { expect_the_reference(shader_for, 2, {.tiles = 2}); }

TEST_F(Device, WritesToUnormViewsAndDecodesVolumes) {
    kernels::Gpu gpu;
    DeviceDecoder decoder(gpu);
    const Case job = random_case({5, 4, WHITTLE_ASTC_SRGB, WHITTLE_ASTC_NATIVE, 4}, 256, 1);
    EXPECT_EQ(first_difference(job, reference_texels(job),
                               run_on_device(job, WHITTLE_ASTC_TO_UNORM_IMAGE, gpu, decoder)),
              "");
}

TEST_F(Device, ThePlainShaderGivesTheReferencesBytes) {
    expect_the_reference(plain_shader_for, 11, kPlainTuning);
}

}  // namespace
}  // namespace whittle::astc
