// whittle check and whittle bench, as a user runs them.
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "shaders.hpp"

namespace whittle::check {
namespace {

using testing::contains;
using testing::Ran;

struct Files : testing::Scratch {
    Files() {
        write("a.comp", source(kWords, "dst[i] = src[i] * 2;"));
        write("same.comp", source(kWords, "dst[i] = src[i] << 1;"));
        write("wrong.comp", source(kWords, "dst[i] = src[i] * 2 + uint(i == 9);"));
        write("idle.comp", source(kWords, "dst[i] = dst[i];"));
    }

    /// Expects the status, and `text` in what it prints.
    void expect(const std::string& arguments, int status, const std::string& text) const {
        const Ran ran = whittle(arguments);
        EXPECT_EQ(ran.status, status) << arguments << '\n' << ran.err;
        EXPECT_TRUE(contains(ran.out + ran.err, text)) << arguments;
    }
};

TEST(CheckCommand, RefusesWrongUsage) {
    const Files files;
    for (const std::string option :
         {"--on gpu", "--runs 0", "--groups 0", "--data 2", "--tolerance nan", "-Os"}) {
        files.expect("check a.comp same.comp " + option, 2, option.substr(0, option.find(' ')));
    }
    files.expect("bench a.comp a.comp -Os", 2, "cannot go with a second shader");
    files.expect("check a.comp missing.comp --on vulkan", 1, "missing.comp");
}

TEST(CheckCommand, HasNoVerdictWithNowhereToRun) {
    const Files files;
#ifndef _WIN32
    const Ran ran = files.shell("VK_DRIVER_FILES=none.json VK_ICD_FILENAMES=none.json " + Files::program() +
                                " check a.comp --on vulkan");
    EXPECT_EQ(ran.status, 3);
    EXPECT_TRUE(contains(ran.err, "no Vulkan device"));
#endif
}

using Commands = testing::OnDevice;

TEST_F(Commands, CheckSaysIfItCannotTryShortBuffers) {
    const Files files;
    const auto warns = [&](const std::string& flags) {
        return files.whittle("check a.comp same.comp --on vulkan" + flags).err.find("lacks robust access") !=
               std::string::npos;
    };
    EXPECT_EQ(warns(""), !device().is_robust());
    EXPECT_FALSE(warns(" --assume-in-bounds"));
}

TEST_F(Commands, CheckGivesItsVerdictAsTheStatus) {
    const Files files;
    files.expect("check a.comp same.comp --on vulkan --runs 3", 0, "same in 3 runs");
    files.expect("check a.comp --on vulkan -Os", 0, device().name());
    files.expect("check a.comp wrong.comp --on vulkan", 1, "binding 1 (Target), byte 36, dst[9]");
    files.expect("check a.comp wrong.comp --on vulkan --json", 1, "\"member\": \"dst[9]\"");
    files.expect("check idle.comp --on vulkan --json", 3, "\"verdict\": \"none\"");
    files.expect("check a.comp --on vulkan --device no-such-name", 3, device().name());
    files.write("a.frag", "#version 450\nvoid main() {}\n");
    files.expect("check a.frag --on vulkan", 0, "neither shader writes anything");
    files.expect("bench a.frag a.frag", 3, "only with --script");
}

TEST_F(Commands, BenchChecksFirst) {
    const Files files;
    files.expect("bench a.comp same.comp --samples 5 --json", 0, "\"median_ns\"");
    files.expect("bench a.comp --samples 5 --tune-for literal", 0, "its optimized build");
    files.expect("bench a.comp wrong.comp", 1, "dst[9]");
}

TEST_F(Commands, ALongRunEndsWithNoVerdict) {
    if (device().name().find("llvmpipe") == std::string::npos) GTEST_SKIP() << "it would stall a real GPU";
    const Files files;
    files.write("slow.comp",
                source(kWords, "uint x = i; for (uint k = 0; k < 60000; k++) x = x * x + k; dst[i] = x;"));
    files.expect("check slow.comp slow.comp --on vulkan --groups 60000 --timeout 0.05", 3,
                 "did not end within 0.05 s");
}

TEST_F(Commands, TheValidationLayersFindNothing) {
#ifdef _WIN32
    GTEST_SKIP() << "it sets variables as a POSIX shell does";
#endif
    const Files files;
    files.write("all.comp", source(kWords + std::string(R"(
        layout(set = 2, binding = 0) uniform sampler2DArray pictures[2];
        layout(set = 2, binding = 1, rgba16f) uniform image3D volume;
        layout(set = 2, binding = 2, r32ui) uniform uimageBuffer texels;
        layout(binding = 3) uniform Job { uint job; };
        layout(push_constant) uniform Push { uint push; };)"),
                                   R"(
        ASSUME(job < 256);
        dst[i] = src[i] + job + push + imageLoad(texels, int(i)).x;
        imageStore(volume, ivec3(i % 32, i / 32, 0), textureLod(pictures[1], vec3(0), 0));)"));
    const auto with_layers = [&](const std::string& variables) {
        return files.shell("VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation " + variables + " " +
                           Files::program() + " bench all.comp all.comp --runs 2 --samples 2");
    };
    const Ran probe = with_layers("VK_LOADER_DEBUG=layer");
    if (!contains(probe.out + probe.err, "Insert instance layer \"VK_LAYER_KHRONOS_validation"))
        GTEST_SKIP() << "they are not installed";
    const Ran ran =
        with_layers("VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_FALSE(contains(ran.out + ran.err, "Validation")) << ran.out << ran.err;
}

}  // namespace
}  // namespace whittle::check
