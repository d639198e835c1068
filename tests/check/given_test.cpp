// Buffers and images from files.
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "shaders.hpp"
#include "support/png.hpp"

namespace whittle::check {
namespace {

using testing::contains;

std::string little_endian(std::initializer_list<std::uint32_t> words) {
    std::string bytes;
    for (const std::uint32_t word : words) {
        for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
    }
    return bytes;
}

/// A shader that stores an expression is compared with one that stores the value which it should have.
struct Files : testing::Scratch {
    Files() {
        write("words.bin", little_endian({11, 22, 0xDEADBEEF}));
        write("two.png", encode_png({2, 1, {1, 2, 3, 4, 51, 102, 153, 255}}));
        // VK_FORMAT_R32_UINT, 2x1, with two levels. The index is empty, and level 1 comes first in the file.
        write("levels.ktx2", "\xABKTX 20\xBB\r\n\x1A\n" + little_endian({98, 4, 2, 1, 0, 0, 1, 2, 0}) +
                                 std::string(32, '\0') +
                                 little_endian({132, 0, 8, 0, 8, 0, 128, 0, 4, 0, 4, 0, 77, 5, 6}));
    }

    testing::Ran check(const std::string& declarations, const std::string& value, const std::string& expected,
                       const std::string& flags) const {
        const std::string all = declarations + "layout(binding = 7) buffer Target { uint dst[]; };";
        write("a.comp", source(all, "dst[i] = uint(" + value + ");"));
        write("b.comp", source(all, "dst[i] = " + expected + ';'));
        return whittle("check a.comp b.comp --runs 2 " + flags);
    }

    void expect_values(const std::string& on) const {
        const auto gives = [&](const std::string& declarations, const std::string& value,
                               const std::string& expected, const std::string& flags) {
            const testing::Ran ran = check(declarations, value, expected, flags + " --on " + on);
            EXPECT_EQ(ran.status, 0) << value << '\n' << ran.err;
        };
        const std::string buffer =
            "layout(binding = 0) readonly restrict buffer Source { uint src[]; } words;";
        gives(buffer, "words.src[2] + words.src.length()", "0xDEADBEEFu + 3", "--data Source=@words.bin");
        gives(buffer, "words.src[0] + words.src[1]", "27", "--data words=@words.bin --data 0=5");
        gives("layout(push_constant) uniform P { uvec3 v; };", "v.y", "22", "--data push=@words.bin");
        gives("layout(binding = 1) uniform sampler2D s;",
              "texelFetch(s, ivec2(1, 0), 0).g * 10 + 0.5 + textureSize(s, 0).x", "6", "--data s=@two.png");
        gives("layout(binding = 1) uniform usampler2D s;", "texelFetch(s, ivec2(1, 0), 0).b", "153",
              "--data 1=@two.png");
        gives("layout(binding = 1, r32f) readonly uniform image2D s;",
              "imageLoad(s, ivec2(1, 0)).r * 100 + 0.5", "20", "--data 0.1=@two.png");
        gives("layout(binding = 1) uniform usampler2D s;",
              "texelFetch(s, ivec2(1, 0), 0).r * texelFetch(s, ivec2(0), 1).r", "6 * 77",
              "--data s=@levels.ktx2");
        gives("layout(binding = 1) uniform sampler2D s; layout(binding = 2) uniform sampler2D t;",
              "textureSize(s, 0).y * 100 + textureSize(t, 0).y", "305",
              "--image-size s=9,3 --image-size 7,5");
    }
};

TEST(GivenFiles, ReachTheShaderOnTheCpu) { Files().expect_values("cpu"); }

using GivenFilesOnDevice = testing::OnDevice;
TEST_F(GivenFilesOnDevice, ReachTheShader) { Files().expect_values("vulkan"); }

TEST(GivenFiles, ThatDoNotSuitAreRefused) {
    const Files files;
    files.write("cut.png", files.read("two.png").substr(0, 40));
    files.write("cut.ktx2", files.read("levels.ktx2").substr(0, 135));
    const auto refuses = [&](const std::string& flags, const std::string& message) {
        const testing::Ran ran = files.check(
            "layout(binding = 0) uniform U { uvec4 v[2]; }; layout(binding = 1) uniform sampler2D s;"
            "layout(binding = 2) uniform samplerCube c;",
            "1", "1", flags);
        EXPECT_EQ(ran.status, 1) << flags;
        EXPECT_TRUE(contains(ran.err, message));
    };
    refuses("--data U=@words.bin", "words.bin: error: it has 12 bytes, but set 0, binding 0 takes 32");
    refuses("--data s=@words.bin", "words.bin: error: this is not a PNG or KTX2 file");
    refuses("--data s=@cut.png", "cut.png: error:");
    refuses("--data s=@cut.ktx2", "cut.ktx2: error: the file is cut short");
    refuses("--data c=@two.png", "do not suit the kind of image at set 0, binding 2");
    refuses("--data photo=@two.png", "the shaders have no photo; they have U (set 0, binding 0), s (");
    refuses("--data s=@missing.png", "missing.png");
    refuses("--image-size U=4", "is not an image");
}

}  // namespace
}  // namespace whittle::check
