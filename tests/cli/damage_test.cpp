// Damaged modules, modules that do not suit their target, and builds that are killed.
#include "check/random.hpp"
#include "cli/program.hpp"

#include <cstring>
#include <filesystem>

namespace whittle::testing {
namespace {

using Words = std::vector<std::uint32_t>;

class Damage : public Program {
protected:
    Damage() {
        write("s.comp", R"(#version 450
            layout(local_size_x = 4) in;
            layout(binding = 0) buffer B { uint n; vec2 v[]; };
            layout(binding = 1) uniform sampler2D picture;
            vec2 twice(vec2 a) { return a * 2.0; }
            void main() {
                for (uint k = 0u; k < n; k++) v[k] = k % 3u == 0u ? twice(v[k]) : textureLod(picture, v[k], 0.0).xy;
            })");
        const std::string bytes = succeeds("build -O0 s.comp -o -");
        whole.resize(bytes.size() / 4);
        std::memcpy(whole.data(), bytes.data(), bytes.size());
    }

    /// Each command must end as `build` does if that refuses the module, and else with a message of its own.
    bool is_refused_alike(const Words& words) const {
        write("d.spv", std::string(as_bytes(words)));
        const Ran build = whittle("build d.spv -o out.spv");
        const std::string error =
            build.err.substr(std::min(build.err.find("d.spv: error: "), build.err.size()));
        const std::string job = " --runs 1 --words 64 --groups 1";
        for (const std::string& command :
             Names{"val", "reflect", "isa --emit-llvm", "cost" + job, "check" + job, "check d.spv" + job,
                   "bench d.spv --device none" + job, "mutate --limit 1" + job, "build --check -o out.spv"}) {
            const Ran ran = whittle(command + " d.spv");
            EXPECT_TRUE(ran.status == 0 || ran.status == 1 || ran.status == 3)
                << command << ' ' << ran.status;
            EXPECT_EQ(ran.err.find("internal error"), std::string::npos) << command << ' ' << ran.err;
            if (build.status != 1) continue;
            EXPECT_EQ(ran.status, 1) << command;
            EXPECT_TRUE(contains(ran.err, error)) << command;
        }
        return build.status == 1 && !error.empty();
    }

    Words whole;
};

TEST_F(Damage, EveryCommandRefusesAModuleThatIsCutShort) {
    int instruction = 0;
    for (std::size_t end = 5; end < whole.size(); end += whole[end] >> 16) {
        // The first few end around OpMemoryModel.
        if (++instruction > 6 && instruction % 16 != 0) continue;
        SCOPED_TRACE(end);
        EXPECT_TRUE(is_refused_alike({whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(end)}));
        exits(1, "dis d.spv", "truncated");
    }
}

TEST_F(Damage, EveryCommandRefusesChangedWordsAsBuildDoes) {
    int refused = 0;
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE(seed);
        check::Random random(seed);
        Words words = whole;
        std::uint32_t& word = words[5 + random.below(words.size() - 5)];
        word = random.percent(50) ? word ^ 1U << random.below(32) : random.below(200);
        // A version from the future leaves the validator without a verdict.
        if (seed % 2 == 0) words[1] = 0x00010900;
        refused += is_refused_alike(words) ? 1 : 0;
    }
    EXPECT_GT(refused, 20);
}

TEST_F(Damage, AModuleThatCannotBeValidatedIsNotRun) {
    whole[1] = 0x00010900;
    write("new.spv", std::string(as_bytes(whole)));
    for (const std::string command : {"check", "cost", "mutate"})
        exits(3, command + " new.spv", "does not know SPIR-V 1.9");
    EXPECT_EQ(whittle("reflect new.spv").status, 0);
}

using Targets = Program;

std::string fragment_text(const std::string& capability, const std::string& modes) {
    return "OpCapability Shader\n" + capability +
           "\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\"\n" + modes +
           "\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%main = OpFunction %void None %fn\n" +
           "%entry = OpLabel\nOpReturn\nOpFunctionEnd\n";
}

// Vulkan's "Vulkan Environment for SPIR-V" allows none of these, and OpenGL's GL_ARB_gl_spirv all.
TEST_F(Targets, WhatOnlyOpenGlHasIsRefusedForVulkan) {
    const std::string upper = "OpExecutionMode %main OriginUpperLeft\n";
    const std::string cases[][3] = {
        {"OpCapability SampledRect", upper, "SampledRect"},
        {"OpCapability ImageRect", upper, "ImageRect"},
        {"", upper + "OpExecutionMode %main PixelCenterInteger", "PixelCenterInteger"},
        {"", "OpExecutionMode %main OriginLowerLeft", "OriginLowerLeft"},
    };
    for (const auto& [capability, modes, name] : cases) {
        write("f.spvasm", fragment_text(capability, modes));
        exits(1, "val f.spvasm --target-env vulkan1.1", name);
        exits(1, "build f.spvasm --target-env vulkan1.1 -o f.spv", name);
        EXPECT_FALSE(exists("f.spv"));
        succeeds("val f.spvasm --target-env opengl");
        // Only a compiler for OpenGL writes the last.
        if (name != "OriginLowerLeft") exits(1, "val f.spvasm", "not for Vulkan");
    }
}

TEST_F(Targets, GlslIsHeldToVulkansRules) {
    // 37 is SampledRect, and 17 is LocalSize.
    write("r.comp",
          "#version 450\n#extension GL_EXT_spirv_intrinsics : require\n"
          "spirv_execution_mode(capabilities = [37], 17, 1, 1, 1);\nvoid main() {}\n");
    exits(1, "build r.comp", "SampledRect");
    exits(1, "val r.comp", "SampledRect");
}

#ifdef __linux__
TEST_F(Program, AKilledBuildLeavesOnlyWholeOutputs) {
    std::string inputs;
    for (int i = 0; i < 200; ++i) {
        write("in/" + std::to_string(i) + ".spv", module);
        inputs += " in/" + std::to_string(i) + ".spv";
    }
    // It is killed once it has written some output, first among new files and then among old ones.
    const auto build_until = [&](const std::string& sign) {
        shell("rm -f " + sign + "; " + program() + " build -O0 -MD -j2 --out-dir out" + inputs +
              " & while ! test -e " + sign + " && kill -0 $!; do :; done; kill -KILL $!; wait");
    };
    for (int round = 0; round < 20; ++round) build_until("out/" + std::to_string(round * 7 % 100) + ".spv");
    // The child that outlives a kill has a name to remove.
    shell("sleep 0.2");
    int outputs = 0;
    for (const auto& entry : std::filesystem::directory_iterator(path("out"))) {
        const std::string name = entry.path().filename().string();
        EXPECT_FALSE(name.starts_with('.')) << name;
        if (!name.ends_with(".spv")) continue;
        EXPECT_EQ(read("out/" + name), module) << name;
        ++outputs;
    }
    EXPECT_GT(outputs, 0);
}

TEST_F(Program, ABuildKilledWhileItWaitsOnAPipeLeavesNothing) {
    // The depfile is staged, and then the module cannot be written until someone reads it.
    write("big.spvasm", module_text({.annotations = "OpName %main \"" + std::string(200000, 'x') + '"'}));
    shell("mkfifo pipe");
    const Names before = files();
    shell(program() +
          " build -O0 big.spvasm -o pipe -MF big.d & exec 3<pipe; head -c 1 <&3; kill -KILL $!; wait");
    Names after = files();
    std::erase(after, "big.d");
    EXPECT_EQ(after, before);
}
#endif

}  // namespace
}  // namespace whittle::testing
