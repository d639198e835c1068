// --fix, and --data with a member's name.
#include "cli/program.hpp"

namespace whittle::testing {
namespace {

class Fix : public Program {
    void SetUp() override {
        write("u.comp", R"(#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) uniform State { uint pad; uint mode; vec2 scale; } state;
void main() {
    uint i = gl_GlobalInvocationID.x;
    data[i] = state.mode == 1234567u ? data[i] + state.pad : data[i] / (state.mode | 1u);
})");
    }
};

TEST_F(Fix, MakesAConstantAtEveryLevel) {
    for (const std::string level : {"-O", "-Os"})
        EXPECT_FALSE(contains(succeeds("build u.comp -S -o - --fix state.mode=1234567 " + level), "OpUDiv"));
    succeeds("build u.comp -O0 --strip --fix state.mode=1234567 -o zero.spv");
    succeeds("check u.comp zero.spv --fix state.mode=1234567");
}

TEST_F(Fix, CheckGivesTheOriginalTheSameValues) {
    succeeds("build u.comp --fix state.mode=1234567 -o v.spv");
    succeeds("check u.comp --fix state.mode=1234567");
    succeeds("check u.comp v.spv --data state.mode=1234567");
    succeeds("prove u.comp v.spv --fix state.mode=1234567");
    EXPECT_EQ(whittle("check u.comp v.spv").status, 1);
    EXPECT_EQ(whittle("check u.comp v.spv --fix state.mode=3").status, 1);
    EXPECT_EQ(whittle("prove u.comp v.spv --fix state.mode=3").status, 1);
}

TEST_F(Fix, OnlyTheFirstShaderNeedsTheConstants) {
    write("s.comp", R"(#version 450
layout(constant_id = 3) const uint K = 1;
layout(binding = 0) buffer Data { uint data[]; };
void main() { data[gl_GlobalInvocationID.x] *= K; })");
    succeeds("build s.comp --spec 3=5 -o v.spv");
    EXPECT_EQ(whittle("check s.comp v.spv --spec 3=5").err, "");
    EXPECT_TRUE(contains(whittle("check v.spv s.comp --spec 3=5").err, "no specialization constant 3"));
}

TEST_F(Fix, AWrongOneIsRefused) {
    exits(2, "build u.comp --fix state.mode", "is not BLOCK.MEMBER=VALUE");
    const std::pair<const char*, const char*> cases[] = {
        {"stat.mode=1", "there is no block 'stat'; the blocks are: Data, state"},
        {"state.mod=1", "State has no member 'mod'; it has pad, mode, scale"},
        {"state.mode=-1", "'-1' is no value of type uint"},
        {"state.scale=1", "too few values"},
        {"state.scale=1,2,3", "there are 3 values, and vec2 takes 2"},
        {"state.scale[2]=1", "vec2 has no element 2"},
        {"Data.data[0]=1", "a storage buffer can change"}};
    for (const auto& [value, message] : cases)
        exits(1, std::string("build u.comp -o v.spv --fix '") + value + "'", message);
    exits(1, "check u.comp --data state.mod=1", "State has no member 'mod'");
}

}  // namespace
}  // namespace whittle::testing
