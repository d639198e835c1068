// What the C interface refuses, and where it finds blocks.
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "runners.hpp"

namespace whittle::astc {
namespace {

using testing::contains;

constexpr whittle_astc_format kFormat{4, 4, WHITTLE_ASTC_LDR};

/// A void extent whose red and green spell a number.
std::string numbered_block(std::size_t number) {
    std::string block("\xFC\xFD\xFF\xFF\xFF\xFF\xFF\xFF\0\0\0\0\0\0\0\0", kBlockSize);
    block[9] = static_cast<char>(number);
    block[11] = static_cast<char>(number >> 8);
    return block;
}

TEST(Library, FindsBlocksWhereTheTegraManualPutsThem) {
    std::string blocks;
    for (std::size_t i = 0; i < 256; ++i) blocks += numbered_block(i);
    const whittle_astc_level level{32, 128, 1, {0, 0, 0, 2}, {}};
    std::vector<std::uint8_t> texels(std::size_t{32} * 128 * 4);
    ASSERT_EQ(
        whittle_astc_decode(kFormat, &level, 1, blocks.data(), blocks.size(), texels.data(), texels.size())
            .status,
        WHITTLE_OK);
    const auto place = [&](std::size_t x, std::size_t y) { return texels[(y * 4 * 32 + x * 4) * 4] * 16; };
    // A GOB's sectors are 16 bytes by 2 rows, and its left half comes first.
    EXPECT_EQ(place(0, 1), 16);
    EXPECT_EQ(place(1, 0), 32);
    EXPECT_EQ(place(0, 2), 64);
    EXPECT_EQ(place(2, 0), 256);
    EXPECT_EQ(place(3, 7), 496);
    EXPECT_EQ(place(0, 8), 512);    // the next GOB of the block
    EXPECT_EQ(place(4, 0), 1024);   // the next block
    EXPECT_EQ(place(0, 16), 2048);  // the next row of blocks
}

TEST(Library, FindsSlicesWithinDeepBlocks) {
    std::string blocks;
    for (std::size_t i = 0; i < 256; ++i) blocks += numbered_block(i);
    const whittle_astc_level level{32, 4, 1, {0, 0, 0, 1, 2}, {}, 3};
    std::vector<std::uint8_t> texels(std::size_t{32} * 4 * 3 * 4);
    ASSERT_EQ(
        whittle_astc_decode(kFormat, &level, 1, blocks.data(), blocks.size(), texels.data(), texels.size())
            .status,
        WHITTLE_OK);
    const auto place = [&](std::size_t x, std::size_t z) { return texels[(z * 4 * 32 + x * 4) * 4] * 16; };
    EXPECT_EQ(place(0, 1), 512);   // the next GOB of the block
    EXPECT_EQ(place(4, 0), 1024);  // the next block
    EXPECT_EQ(place(0, 2), 2048);  // the next slab
}

// The sizes are those that Eden asserts, for formats whose blocks have 16 bytes.
TEST(Library, LaysOutATextureAsAGuestDoes) {
    std::array<whittle_astc_level, 12> levels{};
    std::uint64_t texels = 0;
    const auto size_of = [&](std::uint32_t side, const whittle_astc_texture& texture) {
        std::uint64_t size = 0;
        kernels::require(whittle_astc_lay_out({side, side, WHITTLE_ASTC_LDR, WHITTLE_ASTC_BC7}, &texture,
                                              levels.data(), &size, &texels));
        return size;
    };
    EXPECT_EQ(size_of(12, {8192, 4096, 1, 1, 12, 2, 0, 0}), 0x50D200U);
    EXPECT_EQ(size_of(12, {8192, 4096, 1, 2, 12, 2, 0, 0}), 2 * 0x50D800U);
    EXPECT_EQ(size_of(4, {1024, 1024, 1, 2, 11, 3, 0, 4}), 2 * 0x160000U);
    EXPECT_EQ(size_of(4, {128, 128, 1, 1, 1, 0, 4, 0}), 0x40000U);
    EXPECT_EQ(size_of(4, {128, 128, 1, 6, 8, 2, 0, 0}), 6 * 0x6000U);
    EXPECT_EQ(levels[1].blocks.offset, 0x4000U);
    EXPECT_EQ(levels[1].blocks.block_gobs, 2U);
    EXPECT_EQ(levels[1].blocks.layer_pitch, 0x6000U);
    EXPECT_EQ(texels, 6 * 16 * (1024 + 256 + 64 + 16 + 4 + 3U));
    size_of(4, {72, 72, 1, 1, 2, 0, 0, 2});  // 18 blocks are spaced to two tiles of 16, and 9 are not
    EXPECT_EQ(levels[0].blocks.row_pitch, 512U);
    EXPECT_EQ(levels[1].blocks.row_pitch, 192U);
    size_of(4, {64, 64, 4, 1, 2, 0, 4, 0});  // with mip levels, Eden shrinks blocks of 16 slices to 4 and 2
    EXPECT_EQ(levels[1].blocks.offset, 0x4000U);
    EXPECT_EQ(levels[1].blocks.block_slices, 2U);
    EXPECT_THROW(size_of(4, {4, 4, 2, 2, 1, 0, 0, 0}), Error);
}

TEST(Library, RefusesABadLevelAndWritesNothing) {
    constexpr std::uint64_t kHuge = ~std::uint64_t{15};
    const std::pair<whittle_astc_level, const char*> cases[] = {
        {{0, 4, 1, {}, {}}, "is 0"},
        {{4, 4, 0, {}, {}}, "is 0"},
        {{0xFFFFFFFF, 0xFFFFFFFF, 0xFFFFFFFF, {}, {}}, "absurd"},
        {{9, 8, 1, {}, {}}, "do not fit"},
        {{8, 8, 2, {}, {}}, "do not fit"},
        {{8, 8, 1, {16, 0, 0, 0}, {}}, "do not fit"},
        {{8, 8, 1, {}, {4, 0, 0, 0}}, "do not fit"},
        {{4, 4, 1, {kHuge, 0, 0, 0}, {}}, "do not fit"},
        {{4, 4, 3, {0, kHuge, 0, 0}, {}}, "do not fit"},
        {{4, 4, 1, {8, 0, 0, 0}, {}}, "multiple"},
        {{4, 4, 1, {}, {0, 0, 18, 0}}, "multiple"},
        {{8, 4, 1, {0, 0, 16, 0}, {}}, "less than a row"},
        {{4, 4, 2, {}, {0, 32, 0, 0}}, "less than a layer"},
        {{4, 4, 1, {0, 0, 0, 3}, {}}, "GOBs"},
        {{4, 4, 1, {0, 0, 32, 1}, {}}, "multiple of 64"},
        {{4, 4, 1, {0, 0, 0, 0, 2}, {}}, "has depth"},
        {{4, 4, 2, {}, {}, 2}, "only one layer"},
        {{4, 4, 1, {}, {0, 0, 0, 1}}, "cannot be block-linear"},
    };
    const std::string blocks(64, '\0');
    for (const auto& [bad, cause] : cases) {
        const whittle_astc_level levels[] = {{8, 8, 1, {}, {}}, bad};
        std::string texels(256, kGuard);
        const whittle_result result =
            whittle_astc_decode(kFormat, levels, 2, blocks.data(), 64, texels.data(), 256);
        EXPECT_EQ(result.status, WHITTLE_INVALID);
        EXPECT_TRUE(contains(result.cause, cause));
        EXPECT_EQ(texels, std::string(256, kGuard));
    }
    EXPECT_TRUE(
        contains(whittle_astc_decode({4, 5, WHITTLE_ASTC_LDR}, nullptr, 0, nullptr, 0, nullptr, 0).cause,
                 "footprint"));
    EXPECT_TRUE(contains(whittle_astc_decode(kFormat, nullptr, 1, nullptr, 0, nullptr, 0).cause, "null"));
}

using LibraryOnDevice = testing::OnDevice;

TEST_F(LibraryOnDevice, RecordsAWholeJobOrNothing) {
    kernels::Gpu gpu;
    const whittle_device handles = gpu.handles();
    whittle_astc_decoder* made = nullptr;
    ASSERT_EQ(whittle_astc_create(&handles, gpu.commands(), &made).status, WHITTLE_OK);
    const std::unique_ptr<whittle_astc_decoder, void (*)(whittle_astc_decoder*)> decoder(
        made, whittle_astc_destroy);
    vulkan::Objects pool(gpu.context());
    const std::vector<VkDescriptorSet> sets =
        gpu.sets(pool, whittle_astc_set_layout(made, WHITTLE_ASTC_TO_BUFFER), 2);
    const kernels::Buffer blocks = gpu.upload(numbered_block(7) + numbered_block(9));
    std::string bytes(16, kGuard);
    const kernels::Buffer texels = gpu.upload(bytes);
    whittle_astc_level levels[] = {{2, 1, 1, {}, {}}, {1, 1, 1, {32, 0, 0, 0}, {12, 0, 0, 0}}};
    whittle_astc_job job{kFormat,       2,           levels, sets.data(), blocks.handle, blocks.size,
                         texels.handle, texels.size, nullptr};

    EXPECT_TRUE(contains(whittle_astc_record(made, gpu.commands(), &job).cause, "whittle_astc_prepare"));
    ASSERT_EQ(whittle_astc_prepare(made, kFormat, WHITTLE_ASTC_TO_BUFFER).status, WHITTLE_OK);
    EXPECT_TRUE(contains(whittle_astc_record(made, gpu.commands(), &job).cause, "do not fit"));
    gpu.download(texels, bytes);
    EXPECT_EQ(bytes, std::string(16, kGuard));

    levels[1].blocks.offset = 16;
    EXPECT_EQ(whittle_astc_record(made, gpu.commands(), &job).status, WHITTLE_OK);
    gpu.download(texels, bytes);
    EXPECT_EQ(bytes, std::string("\7\0\0\0\7\0\0\0ZZZZ\11\0\0\0", 16));

    job.blocks_size = job.texels_size = std::uint64_t{1} << 40;
    levels[1].width = levels[1].height = 1 << 16;
    EXPECT_EQ(whittle_astc_record(made, gpu.commands(), &job).status, WHITTLE_UNSUPPORTED);
    job.texels = VK_NULL_HANDLE;
    EXPECT_TRUE(contains(whittle_astc_record(made, gpu.commands(), &job).cause, "either a buffer or views"));
}

}  // namespace
}  // namespace whittle::astc
