// Crashes of glslang, the validator, a driver and whittle itself, and signals to the program.
#include "cli/program.hpp"

#include <fmt/core.h>

namespace whittle::testing {
namespace {

/// glslang 12 and 16 follow a null pointer when a block takes the name of a function. Before that, they log
/// that `in` is wrong.
constexpr const char* kCrasher =
    "#version 450\nvoid Taken() {}\nlayout(location = 0) out Taken { in vec4 a; } b;\nvoid main() {}\n";

class Crash : public Program {
protected:
    Crash() { write("bad.vert", kCrasher); }

    /// Runs `action` while the worker, $worker, waits for its input. The status is that of the program.
    Ran while_it_waits(const std::string& action) const {
        return shell("rm -f in; mkfifo in; " + program() + " build in -o x.spv & exec 3>in; " +
                     "worker=$(grep -ls \"^PPid:.$!\\$\" /proc/[0-9]*/status | cut -d/ -f3); " + action +
                     "; wait $!");
    }
};

TEST_F(Crash, OfGlslangFailsOnlyItsOwnFileAndKeepsItsErrors) {
    write("worse.vert", std::string("\n") + kCrasher);
    for (const std::string threads : {"1", "3"}) {
        const Ran ran = whittle(fmt::format("build bad.vert a.comp worse.vert --out-dir {0} -j{0}", threads));
        EXPECT_EQ(ran.status, 1);
        EXPECT_TRUE(ran.err.starts_with("bad.vert:3:")) << ran.err;
        EXPECT_TRUE(contains(ran.err, "\nworse.vert:4:"));
        EXPECT_TRUE(contains(ran.err, "2 of 3 inputs failed"));
        EXPECT_EQ(read(threads + "/a.comp.spv"), succeeds("build a.comp -o -"));
        EXPECT_FALSE(exists(threads + "/bad.vert.spv"));
    }
    write("mute.vert", "#version 450\nvoid Taken() {}\nlayout(location = 0) out Taken { vec4 a; } b;\n");
    exits(1, "build mute.vert", "mute.vert: error: glslang ");
    exits(1, "val a.comp bad.vert", "bad.vert:3:");
    exits(1, "check a.comp bad.vert", "bad.vert:3:");
}

TEST_F(Crash, LosesNoStandardInput) {
    const Ran ran = shell("cat bad.vert | " + program() + " build -fshader-stage=vert - -o x.spv");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(ran.err.starts_with("<stdin>:3:")) << ran.err;
}

TEST_F(Crash, RepeatsNoOutputOfABatch) {
    // The largest inputs are built first, so both come before the crash. --stats keeps them from being
    // skipped.
    write("s.comp",
          "#version 450\nlayout(constant_id = 1) const uint k = 1;\nlayout(binding = 0) buffer B { uint w; "
          "};\nvoid main() { w = k; }\n");
    succeeds("build -O0 s.comp -o s.spv");
    const std::string baked = succeeds("build s.spv --spec 1=5 -o -");
    write("lines", "s.spv --spec 1=5 -o s.spv\nm.spv -O0 -o /dev/fd/3\nbad.vert -o bad.spv\n");
    const Ran ran = shell("cat lines | " + program() + " build --stats -j1 --batch /dev/stdin 3>stream");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(ran.err.starts_with("bad.vert:3:")) << ran.err;
    EXPECT_EQ(read("s.spv"), baked);
    EXPECT_EQ(read("stream"), succeeds("build -O0 m.spv -o -"));
}

TEST_F(Crash, DropsNoOutputThatEqualsAnEarlierOne) {
    // The largest goes first, and the smallest last.
    write("big.comp", kEmptyShader + std::string(999, '\n'));
    write("small.comp", kEmptyShader);
    write("lines", "big.comp -o /dev/fd/3\nbad.vert -o bad.spv\nsmall.comp -o /dev/fd/3\n");
    EXPECT_EQ(shell(program() + " build -j1 --batch lines 3>stream").status, 1);
    const std::string one = succeeds("build small.comp -o -");
    EXPECT_EQ(read("stream"), one + one);
}

TEST_F(Crash, NeverBuildsTheTailOfAStream) {
    // The second pipe holds the crash back until the worker has taken more than a pipe's buffer from the
    // first.
    write("head", "#version 450\n#error only the whole has this\n" + std::string(1 << 18, '\n'));
    const Ran ran =
        shell("mkfifo f.comp g.vert; " + program() +
              " build -j2 f.comp g.vert & exec 3>f.comp; cat head >&3; cat bad.vert >g.vert; wait $!");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(contains(ran.err, "f.comp: error: a crash on another input cut this stream off")) << ran.err;
    EXPECT_FALSE(exists("f.comp.spv"));
}

TEST_F(Crash, OfTheValidatorIsNoVerdict) {
    const std::string broken =
        "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=\"" WHITTLE_VALIDATOR "\" " + program();
    const Ran validated = shell(broken + " val m.spv");
    if (validated.status == 0) GTEST_SKIP() << "SPIRV-Tools is linked statically";
    EXPECT_EQ(validated.status, 3);
    EXPECT_TRUE(validated.err.starts_with("m.spv: warning: no verdict: SPIRV-Tools")) << validated.err;
    const Ran built = shell(broken + " build m.spv a.comp --out-dir out");
    EXPECT_EQ(built.status, 0);
    EXPECT_TRUE(contains(built.err, "crashes on this module"));
    EXPECT_EQ(read("out/a.comp.spv"), succeeds("build a.comp -o -"));
}

TEST_F(Crash, OfADriverNamesIt) {
    write("a.amber", std::string("#!amber\nSHADER compute s GLSL\n") + kEmptyShader +
                         "\nEND\nPIPELINE compute p\nATTACH s\nEND\nRUN p 1 1 1\n");
    write("a.astc", std::string("\x13\xAB\xA1\x5C\4\4\1\4\0\0\4\0\0\1\0\0", 16) + std::string(16, '\0'));
    if (whittle("run a.amber --on vulkan").status == 3) GTEST_SKIP() << "no Vulkan device";
    write("layers/crash.json", R"({"file_format_version": "1.1.0", "layer": {
        "name": "VK_LAYER_crash", "type": "GLOBAL", "api_version": "1.3.0", "implementation_version": "1",
        "functions": {"vkGetInstanceProcAddr": "for_instance", "vkGetDeviceProcAddr": "for_device"},
        "description": "", "library_path": ")" WHITTLE_LAYER "\"}}");
    const std::string cases[][2] = {
        {"vkCreateInstance", "run a.amber --on vulkan"},
        {"vkCreateDevice", "cost a.comp --driver"},
        {"vkCreateComputePipelines", "run a.amber --on vulkan"},
        {"vkCmdDispatch", "run a.amber --on vulkan"},
        {"vkQueueSubmit", "run a.amber --on vulkan"},
        {"vkCreateComputePipelines", "astc a.astc -o a.png --on vulkan"},
    };
    for (const auto& [function, command] : cases) {
        const Ran ran =
            shell(fmt::format("VK_LAYER_PATH=layers VK_INSTANCE_LAYERS=VK_LAYER_crash CRASH_IN={} {} {}",
                              function, program(), command));
        EXPECT_EQ(ran.status, 3) << function << ' ' << command;
        EXPECT_TRUE(contains(ran.err, "whittle: error: the Vulkan driver ")) << function;
        EXPECT_TRUE(contains(ran.err, " crashed: Segmentation fault")) << function;
        EXPECT_EQ(ran.err.find("being loaded") != std::string::npos, function == "vkCreateInstance")
            << ran.err;
    }
}

TEST_F(Crash, OfOurOwnIsAnInternalError) {
    const Ran ran = while_it_waits("kill -SEGV $worker");
    EXPECT_EQ(ran.status, 3);
    EXPECT_EQ(ran.err, "whittle: error: internal error: whittle crashed: Segmentation fault\n");
}

TEST_F(Crash, OtherSignalsEndBothProcesses) {
    EXPECT_EQ(while_it_waits("kill -TERM $worker").status, 128 + 15);
    EXPECT_EQ(while_it_waits("kill -KILL $worker").status, 128 + 9);
    // The loop ends when the worker has gone, and nothing reads the pipe any more.
    const std::string until_gone = " $!; trap '' PIPE; while echo >&3; do sleep 0.01; done";
    EXPECT_EQ(while_it_waits("kill -TERM" + until_gone).status, 128 + 15);
    EXPECT_EQ(while_it_waits("kill -KILL" + until_gone).status, 128 + 9);
}

}  // namespace
}  // namespace whittle::testing
