// whittle astc, on files that are made here from their specifications.
#include "cases.hpp"
#include "common/device.hpp"
#include "common/scratch.hpp"

#include <png.h>
#include <zlib.h>
#include <zstd.h>

#include <cstring>

namespace whittle::astc {
namespace {

using namespace std::string_literals;
using testing::contains;

std::string numbers(std::initializer_list<std::uint64_t> values, int size = 4, bool big_endian = false) {
    std::string bytes;
    for (const std::uint64_t value : values) {
        for (int i = 0; i < size; ++i)
            bytes += static_cast<char>(value >> 8 * (big_endian ? size - 1 - i : i));
    }
    return bytes;
}

std::string patched(std::string bytes, std::size_t at, std::uint64_t value, int size = 4) {
    return bytes.replace(at, static_cast<std::size_t>(size), numbers({value}, size));
}

std::uint32_t number_at(const std::string& bytes, std::size_t at) {
    std::uint32_t value = 0;
    std::memcpy(&value, &bytes.at(at + 3) - 3, 4);
    return value;
}

/// A texture of 13x9 in 6x5 blocks, with two layers and two levels.
class Command : public ::testing::Test {
protected:
    std::string astc_file() const { return "\x13\xAB\xA1\x5C\6\5\1" + numbers({13, 9, 2}, 3) + levels_[0]; }

    std::string ktx_file(bool big_endian = false, const std::string& keys = {}) const {
        std::string bytes =
            "\xABKTX 11\xBB\r\n\x1A\n" +
            numbers({0x04030201, 0, 1, 0, 0x93D3, 0x1908, 13, 9, 0, 2, 1, 2, keys.size()}, 4, big_endian) +
            keys;
        for (const std::string& level : levels_) bytes += numbers({level.size()}, 4, big_endian) + level;
        return bytes;
    }

    std::string ktx2_file(std::uint32_t format, std::uint32_t scheme = 0) const {
        std::string index;
        std::string data;
        for (const std::string& level : levels_) {
            std::string stored(1024, '\0');
            uLongf size = stored.size();
            if (scheme == 2) size = ZSTD_compress(stored.data(), size, level.data(), level.size(), 3);
            if (scheme == 3)
                compress(reinterpret_cast<Bytef*>(stored.data()), &size,
                         reinterpret_cast<const Bytef*>(level.data()), level.size());
            stored = scheme == 0 ? level : stored.substr(0, size);
            index += numbers({128 + data.size(), stored.size(), level.size()}, 8);
            data += stored;
        }
        return std::string(media::kKtx2Magic) +
               numbers({format, 1, 13, 9, 0, 2, 1, 2, scheme, 0, 0, 0, 0, 0, 0, 0, 0}) + index + data;
    }

    std::string expected(whittle_astc_profile profile, std::uint32_t level = 0,
                         whittle_astc_target target = WHITTLE_ASTC_NATIVE) const {
        Case job;
        job.format = {6, 5, profile, target};
        job.add(13 >> level, 9 >> level, 2, levels_[level]);
        return packed_texels(job, reference_texels(job), 0);
    }

    std::string convert(const std::string& input, const std::string& flags = {},
                        const std::string& output = "out.raw") {
        scratch_.write("in", input);
        const testing::Ran ran = scratch_.whittle("astc in --on cpu -o " + output + ' ' + flags);
        EXPECT_EQ(ran.status, 0) << ran.err;
        return scratch_.read(output);
    }

    void expect_failure(const std::string& arguments, int status, const std::string& message) {
        const testing::Ran ran = scratch_.whittle("astc " + arguments);
        EXPECT_EQ(ran.status, status) << arguments << ": " << message;
        EXPECT_TRUE(contains(ran.err, message));
    }

    const std::string levels_[2] = {random_blocks({6, 5}, 12, 1), random_blocks({6, 5}, 2, 2)};
    testing::Scratch scratch_;
};

TEST_F(Command, ReadsEveryContainerInItsOwnProfile) {
    EXPECT_EQ(convert(astc_file()), expected(WHITTLE_ASTC_LDR));
    EXPECT_EQ(convert(astc_file(), "--srgb"), expected(WHITTLE_ASTC_SRGB));
    EXPECT_EQ(convert(astc_file(), "--hdr"), expected(WHITTLE_ASTC_HDR));
    EXPECT_EQ(convert(ktx_file()), expected(WHITTLE_ASTC_SRGB));
    EXPECT_EQ(convert(ktx_file(true), "--level 1"), expected(WHITTLE_ASTC_SRGB, 1));
    EXPECT_EQ(convert(ktx2_file(163)), expected(WHITTLE_ASTC_LDR));
    EXPECT_EQ(convert(ktx2_file(164, 2)), expected(WHITTLE_ASTC_SRGB));
    EXPECT_EQ(convert(ktx2_file(1000066003, 3), "--level 1"), expected(WHITTLE_ASTC_HDR, 1));
    EXPECT_EQ(scratch_.whittle("astc - -o - --format raw < in").out, expected(WHITTLE_ASTC_HDR));
}

TEST_F(Command, PutsTheTopRowFirst) {
    const std::string upward = ktx_file(false, numbers({23}) + "KTXorientation\0S=r,T=u\0\0"s);
    const std::string rows = convert(upward);
    for (std::size_t y = 0; y < 18; ++y)
        EXPECT_EQ(rows.substr(y * 52, 52),
                  expected(WHITTLE_ASTC_SRGB).substr((y / 9 * 9 + 8 - y % 9) * 52, 52));
    EXPECT_TRUE(contains(convert(upward, "", "out.ktx2"), "KTXorientation\0ru\0"s));
}

TEST_F(Command, AppliesOrKeepsASwizzleAndColumnsFromTheRight) {
    const std::string file = ktx_file(
        false, numbers({23}) + "KTXorientation\0S=l,T=d\0\0"s + numbers({16}) + "KTXswizzle\0ar01\0"s);
    const std::string stored = expected(WHITTLE_ASTC_SRGB);
    std::string wanted;
    for (std::size_t i = 0; i < stored.size() / 4; ++i) {
        const std::size_t at = (i / 13 * 13 + 12 - i % 13) * 4;
        wanted += {stored[at + 3], stored[at], '\0', '\xFF'};
    }
    EXPECT_EQ(convert(file), wanted);
    EXPECT_EQ(convert(file, "--hdr").substr(4, 4), numbers({0, 0x3C00}, 2));
    const std::string kept = convert(file, "", "out.ktx2");
    EXPECT_TRUE(contains(kept, "KTXorientation\0ld\0"s));
    EXPECT_TRUE(contains(kept, "KTXswizzle\0ar01\0"s));
}

TEST_F(Command, AsksForTheProfileOfHdrBlocks) {
    // Two void extents: white as LDR, and then as HDR.
    const std::string file =
        "\x13\xAB\xA1\x5C\4\4\1" + numbers({8, 1, 1}, 3) +
        numbers({0xFFFF'FFFF'FFFF'FDFC, ~0ULL, 0xFFFF'FFFF'FFFF'FFFC, 0x3C00'3C00'3C00'3C00}, 8);
    EXPECT_EQ(convert(file, "--ldr").substr(12, 8), numbers({0xFFFFFFFF, 0xFFFF00FF}));
    EXPECT_EQ(convert(file, "--hdr").substr(32, 8), numbers({0x3C00'3C00'3C00'3C00}, 8));
    expect_failure("in --on cpu -o a.png", 1, "in: error: it has HDR blocks: give --hdr");
}

TEST_F(Command, WritesPng) {
    const std::string file = convert(ktx_file(), "", "OUT.PNG");
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    ASSERT_NE(png_image_begin_read_from_memory(&image, file.data(), file.size()), 0);
    EXPECT_EQ(image.height, 18U);
    std::string rows(std::size_t{image.width} * image.height * 4, '\0');
    ASSERT_NE(png_image_finish_read(&image, nullptr, rows.data(), 0, nullptr), 0);
    EXPECT_EQ(rows, expected(WHITTLE_ASTC_SRGB));
}

TEST_F(Command, WritesKtx2WithEveryLevel) {
    const std::string file = convert(ktx_file(), "--hdr", "out.ktx2");
    EXPECT_EQ(file.substr(0, 48), std::string(media::kKtx2Magic) + numbers({97, 2, 13, 9, 0, 2, 1, 2, 0}));
    EXPECT_EQ(number_at(file, number_at(file, 48)), number_at(file, 52));  // the descriptor's size, twice
    EXPECT_GT(number_at(file, 80), number_at(file, 104));
    for (std::uint32_t level = 0; level < 2; ++level) {
        const std::uint32_t at = number_at(file, 80 + 24 * level);
        EXPECT_EQ(at % 8, 0U);
        EXPECT_EQ(file.substr(at, number_at(file, 88 + 24 * level)), expected(WHITTLE_ASTC_HDR, level));
    }
}

TEST_F(Command, TranscodesToKtx2AndDdsAndReportsThePsnr) {
    const std::string levels[] = {expected(WHITTLE_ASTC_SRGB, 0, WHITTLE_ASTC_BC7),
                                  expected(WHITTLE_ASTC_SRGB, 1, WHITTLE_ASTC_BC7)};
    const std::string ktx2 = convert(ktx_file(), "--to bc7", "out.ktx2");
    EXPECT_EQ(ktx2.substr(12, 36), numbers({146, 1, 13, 9, 0, 2, 1, 2, 0}));
    EXPECT_EQ(number_at(ktx2, 104) % 16, 0U);
    EXPECT_EQ(ktx2.substr(number_at(ktx2, 104)), levels[1] + levels[0]);
    const std::string dds = convert(ktx_file(), "--to bc7", "out.dds");
    EXPECT_EQ(dds.substr(12, 20), numbers({9, 13, 192, 0, 2}));
    EXPECT_EQ(dds.substr(128), numbers({99, 3, 0, 2, 0}) + levels[0].substr(0, 192) +
                                   levels[1].substr(0, 32) + levels[0].substr(192) + levels[1].substr(32));
    EXPECT_TRUE(contains(scratch_.whittle("astc in --on cpu --to bc1 -o out.dds").err, "in: note: PSNR "));
    EXPECT_EQ(convert(ktx2_file(163), "--to rgb9e5"), expected(WHITTLE_ASTC_LDR, 0, WHITTLE_ASTC_RGB9E5));

    expect_failure("in --to bc7 -o a.png", 2, "PNG cannot hold");
    expect_failure("in --to bc7 --hdr -o a.dds", 2, "BC6H");
    scratch_.write("in", ktx_file(false, numbers({16}) + "KTXswizzle\0ar01\0"s));
    expect_failure("in --on cpu --to bc7 -o a.dds", 1, "write KTX2");
}

TEST_F(Command, DecodesA3dFootprint) {
    Case job;
    job.format = {4, 4, WHITTLE_ASTC_LDR, WHITTLE_ASTC_NATIVE, 3};
    const std::string blocks = random_blocks({4, 4, 3}, 12, 1);
    job.add(7, 5, 8, blocks);
    EXPECT_EQ(convert("\x13\xAB\xA1\x5C\4\4\3" + numbers({7, 5, 8}, 3) + blocks, "--ldr"),
              packed_texels(job, reference_texels(job), 0));
}

TEST_F(Command, NamesWhatIsWrongWithAFileAndKeepsTheOldOutput) {
    const std::string zstd = ktx2_file(163, 2);
    const std::pair<std::string, const char*> cases[] = {
        {"", "is empty"},
        {"\x89PNG\r\n", "not a .astc, KTX or KTX2 file"},
        {astc_file().substr(0, 10), "cut short: the header"},
        {astc_file().substr(0, 100), "the image needs 192 bytes from byte 16, and the file has 100"},
        {patched(astc_file(), 4, 7, 1), "7x5x1 is not an ASTC footprint"},
        {patched(astc_file(), 7, 0, 3), "no texels"},
        {patched(astc_file(), 7, 0xFFFFFFFFFFFF, 6), "16777215x16777215x2 is absurd"},
        {ktx_file().substr(0, ktx_file().size() - 1), "cut short: level 1"},
        {patched(ktx_file(), 28, 0x8058), "format 0x8058 is not ASTC"},
        {patched(ktx_file(), 48, 0xFFFFFFFF), "absurd"},
        {patched(ktx_file(), 52, 2), "2 faces"},
        {patched(ktx_file(), 56, 40), "40 levels are too many"},
        {patched(ktx_file(), 60, 0xFFFFFFFF), "cut short: the metadata"},
        {patched(ktx_file(), 64, 16), "level 0 has 16 bytes, but its blocks need 192"},
        {ktx2_file(0), "Basis Universal"},
        {ktx2_file(37), "format 37 is not ASTC"},
        {patched(zstd, 44, 1), "scheme 1"},
        {patched(zstd, 80, ~std::uint64_t{0}, 8), "cut short: level 0"},
        {patched(zstd, 88, 0), "cannot expand"},
        {patched(zstd, 96, std::uint64_t{1} << 40, 8), "its blocks need 192"},
        {patched(zstd, 128, 0), "level 0 is damaged"},
        {patched(ktx2_file(163, 3), 128, 0), "level 0 is damaged"},
    };
    scratch_.write("out.raw", "old");
    for (const auto& [bytes, message] : cases) {
        scratch_.write("bad.ktx", bytes);
        expect_failure("bad.ktx --on cpu -o out.raw", 1, message);
    }
    EXPECT_EQ(scratch_.read("out.raw"), "old");
}

TEST_F(Command, RefusesWrongUsage) {
    scratch_.write("a.ktx2", ktx2_file(1000066003));
    expect_failure("a.ktx2", 2, "-o is required");
    expect_failure("a.ktx2 -o a.jpg", 2, "does not end in");
    expect_failure("a.ktx2 -o a.png --hdr", 2, "PNG cannot hold HDR");
    expect_failure("a.ktx2 -o a.raw --hdr --srgb", 2, "both sRGB and HDR");
    expect_failure("a.ktx2 -o ./a.ktx2", 2, "would replace the input");
    expect_failure("a.ktx2 --on cpu -o a.png", 1, "a.ktx2: error: the texture is HDR");
    expect_failure("a.ktx2 --on cpu -o a.raw --level 2", 1, "no level 2");
    expect_failure("a.ktx2 -o a.raw --device none-such", 3, "Vulkan");
    EXPECT_EQ(scratch_.files(), std::vector<std::string>{"a.ktx2"});
}

TEST_F(Command, ConvertsAFolderPastABadFile) {
    scratch_.write("in/a.astc", astc_file());
    scratch_.write("in/bad.astc", "no");
    scratch_.write("in/deep/B.KTX", ktx_file());
    scratch_.write("in/notes.txt", "no");
    expect_failure("in -o out --format raw", 1, "1 of 3 inputs failed");
    EXPECT_EQ(scratch_.read("out/a.raw"), expected(WHITTLE_ASTC_LDR));
    EXPECT_EQ(scratch_.read("out/deep/B.raw"), expected(WHITTLE_ASTC_SRGB));
    EXPECT_FALSE(scratch_.exists("out/bad.raw"));
    scratch_.write("in/a.ktx", ktx_file());
    expect_failure("in -o out", 2, "would replace that of");
}

TEST_F(Command, FallsBackToTheCpuUnlessVulkanIsAskedFor) {
    scratch_.write("a.astc", astc_file());
    const std::string command =
        "VK_ICD_FILENAMES=none VK_DRIVER_FILES=none " + testing::Scratch::program() + " astc a.astc -o a.raw";
    EXPECT_EQ(scratch_.shell(command + " --on vulkan").status, 3);
    EXPECT_EQ(scratch_.shell(command).status, 0);
    EXPECT_EQ(scratch_.read("a.raw"), expected(WHITTLE_ASTC_LDR));
}

using CommandOnDevice = testing::OnDevice;

TEST_F(CommandOnDevice, AndTheCpusThreadsGiveTheSameBytes) {
    const testing::Scratch scratch;
    const Case job = random_case({4, 4, WHITTLE_ASTC_LDR}, 9600, 0);
    scratch.write("a.astc",
                  "\x13\xAB\xA1\x5C\4\4\1" + numbers({255, 599, 1}, 3) + random_blocks({4, 4}, 9600, 0));
    for (const char* on : {"vulkan", "cpu"}) {
        const testing::Ran ran = scratch.whittle("astc a.astc -o - --format raw --on "s + on);
        EXPECT_TRUE(ran.out == packed_texels(job, reference_texels(job), 0)) << on << ran.err;
    }
}

TEST_F(CommandOnDevice, CutsATextureThatIsTooTallForOneDispatch) {
    constexpr std::size_t kRows = std::size_t{65536} * 4;  // of blocks
    const testing::Scratch scratch;
    std::string file = "\x13\xAB\xA1\x5C\4\4\1" + numbers({1, kRows * 4, 1}, 3);
    const std::string blocks = random_blocks({4, 4}, 64, 0);
    for (std::size_t i = 0; i < kRows / 64; ++i) file += blocks;
    scratch.write("a.astc", file);
    const testing::Ran ran = scratch.whittle("astc a.astc -o - --format raw --on vulkan");
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_TRUE(ran.out == scratch.whittle("astc a.astc -o - --format raw --on cpu").out);
}

}  // namespace
}  // namespace whittle::astc
