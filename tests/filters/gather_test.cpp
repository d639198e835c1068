#include "common/device.hpp"
#include "common/scratch.hpp"

namespace whittle {
namespace {

using testing::contains;

struct Case {
    const char* sampler;
    const char* sum;
    int gathers;
    int fetches;
};

constexpr Case kCases[] = {
    {"sampler2D", "F(0, 0).g + 2 * F(1, 0).g + 4 * F(0, 1).g + 8 * F(1, 1).g", 1, 0},
    {"usampler2D", "F(0, 0).a + 2 * F(-1, 0).a + 4 * F(0, -1).a + 8 * F(-1, -1).a", 1, 0},
    {"isampler2D", "O(2, -1).r + 2 * O(1, 0).r + 4 * O(1, -1).r + 8 * F(2, 0).r", 1, 0},
    {"sampler2D", "S(0, 1).b + 2 * S(1, 0).b + 4 * S(0, 0).b + 8 * S(1, 1).b + 16 * S(2, 1).b", 1, 1},
    {"sampler2D", "F(0, 0).g + F(1, 0).g + F(0, 1).g + F(1, 1).r", 0, 4},
    {"sampler2D", "F(0, 0).g + F(2, 0).g + F(0, 1).g + F(2, 1).g", 0, 4},
    {"sampler2D", "F(0, 0).g + F(1, 0).g + F(0, 1).g + F(1, 1).g * F(1, 1).b", 0, 4},
    {"sampler2D", "F(0, 0).g + F(1, 0).g + F(0, 1).g + texelFetch(image, p + 1, 1).g", 0, 4},
    {"sampler2D", "F(0, 0).g + F(1, 0).g + F(0, 1).g + texelFetch(image, p.yx + 1, 0).g", 0, 4},
};

std::string shader(const Case& one) {
    return std::string(R"(#version 450
        #define F(x, y) texelFetch(image, p + ivec2(x, y), 0)
        #define O(x, y) texelFetchOffset(image, p, 0, ivec2(x, y))
        #define S(dx, dy) texelFetch(image, ivec2(p.x + dx, p.y + dy), 0)
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 1) buffer Sums { float sums[]; };
        layout(binding = 0) uniform )") +
           one.sampler + R"( image;
        void main() {
            ivec2 p = ivec2(gl_GlobalInvocationID.xy) + 1;
            sums[p.y * 64 + p.x] = float()" +
           one.sum + ");\n}\n";
}

int count(const std::string& text, const std::string& part) {
    int found = 0;
    for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++found;
    return found;
}

TEST(Gathers, StandForExactlyASquareOfOneChannel) {
    const testing::Scratch scratch;
    for (const Case& one : kCases) {
        scratch.write("a.comp", shader(one));
        const testing::Ran built = scratch.whittle("build a.comp --gather --check -o a.spv");
        ASSERT_EQ(built.status, 0) << one.sum << built.err;
        const std::string text = scratch.whittle("dis a.spv").out;
        EXPECT_EQ(count(text, "OpImageGather"), one.gathers) << one.sum;
        EXPECT_EQ(count(text, "OpImageFetch"), one.fetches) << one.sum;
        EXPECT_EQ(count(text, "OpCapability ImageQuery"), one.gathers) << one.sum;
    }
}

TEST(Gathers, NeedTheFlag) {
    const testing::Scratch scratch;
    scratch.write("a.comp", shader(kCases[0]));
    ASSERT_EQ(scratch.whittle("build a.comp -o a.spv").status, 0);
    EXPECT_EQ(count(scratch.whittle("dis a.spv").out, "OpImageFetch"), 4);
}

using GathersOnDevice = testing::OnDevice;

TEST_F(GathersOnDevice, GiveTheSameTexels) {
    const testing::Scratch scratch;
    for (const Case& one : std::span(kCases).first(4)) {
        scratch.write("a.comp", shader(one));
        EXPECT_TRUE(contains(scratch.whittle("check a.comp --gather --on vulkan --runs 4").out, "same"))
            << one.sum;
    }
}

}  // namespace
}  // namespace whittle
