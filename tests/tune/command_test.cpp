// whittle tune, as a user runs it, and its judge. Nothing here depends on which build is the fastest.
#include "check/scripted.hpp"
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "shader.hpp"
#include "tune/device_judge.hpp"

namespace whittle::tune {
namespace {

using testing::contains;
using testing::Ran;

/// The second RUN reads what the first one wrote, and writes over its input.
constexpr const char* kScript = R"(#!amber
SHADER compute step GLSL FILE a.comp
BUFFER first DATA_TYPE uint32 SIZE 128 RANDOM 0 90
BUFFER second DATA_TYPE uint32 SIZE 128 FILL 0
PIPELINE compute there
  ATTACH step
  BIND BUFFER first AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER second AS storage DESCRIPTOR_SET 0 BINDING 1
END
PIPELINE compute back
  ATTACH step SPECIALIZE 0 AS uint32 5
  BIND BUFFER second AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER first AS storage DESCRIPTOR_SET 0 BINDING 1
END
RUN there 2 1 1
RUN back 2 1 1
)";

struct Files : testing::Scratch {
    Files() {
        write("a.comp", kShader);
        write("a.amber", kScript);
    }

    /// Tunes, and expects the recipe to give the same module where there is no device.
    Ran tune(const std::string& input, const std::string& own_flags, const std::string& flags = "") const {
        Ran ran = whittle("tune " + input + " -o tuned.spv " + own_flags + ' ' + flags);
        EXPECT_EQ(ran.status, 0) << ran.err;
        const Ran replayed = shell("VK_DRIVER_FILES=none.json VK_ICD_FILENAMES=none.json " + program() +
                                   " build " + input + " --recipe tuned.spv.recipe -o replayed.spv " + flags);
        EXPECT_EQ(replayed.err, "");
        EXPECT_EQ(read("replayed.spv"), read("tuned.spv"));
        return ran;
    }
};

TEST(TuneCommand, RefusesWrongUsage) {
    const Files files;
    const std::pair<std::string, std::string> cases[] = {
        {"", "-o is required"},
        {"-o -", "need files"},
        {"-o x --recipe x", "are both x"},
        {"-o a.comp", "would replace an input"},
        {"-o x --recipe a.comp", "would replace an input"},
        {"-o x --hoist", "change the interface"},
        {"-o x --seconds soon", "--seconds"},
        {"-o x --script a.amber --groups 4", "cannot go with --script"},
    };
    for (const auto& [flags, message] : cases) {
        const Ran ran = files.whittle("tune a.comp " + flags);
        EXPECT_EQ(ran.status, 2) << flags;
        EXPECT_TRUE(contains(ran.err, message));
    }
    EXPECT_TRUE(contains(files.whittle("tune a.comp -o missing/x").err, "missing/x: error"));
    EXPECT_EQ(files.whittle("tune a.comp -o x --device no-such-device").status, 3);
    EXPECT_EQ(files.files(), (std::vector<std::string>{"a.amber", "a.comp"}));
}

using Tuning = testing::OnDevice;

TEST_F(Tuning, SavesARecipeForGeneratedInputs) {
    const Files files;
    const Ran ran = files.tune("a.comp", "--groups 2 --words 256 --runs 2 --skip-pass sink_values",
                               "--spec 0=9 --strip -DLIMIT=7");
    EXPECT_TRUE(contains(ran.err, "round "));
    EXPECT_TRUE(contains(ran.out, " builds of a.comp on " + device().name()));
    EXPECT_TRUE(contains(files.read("tuned.spv.recipe"), device().name()));
    EXPECT_TRUE(contains(files.read("tuned.spv.recipe"), "\nskip-pass sink_values\n"));
}

TEST_F(Tuning, TakesItsJobsFromAScript) {
    const Files files;
    const Ran ran = files.tune("a.comp", "--script a.amber --seconds 0 --json");
    EXPECT_TRUE(contains(ran.out, "\"complete\": false"));
    EXPECT_TRUE(contains(ran.err, "cut short"));
    EXPECT_EQ(files.whittle("tune a.comp --script a.amber -o a.amber").status, 2);
}

TEST_F(Tuning, TunesOneStageOfADraw) {
    const Files files;
    files.write("a.frag", R"(#version 450
        layout(location = 0) out vec4 colour;
        float ramp(float x) { return x > 4 ? 1 : x / 4; }
        void main() { colour = vec4(ramp(gl_FragCoord.x), 0, 0, 1); })");
    const Ran ran =
        files.tune("a.frag", "--seconds 0 --script '" WHITTLE_SOURCE_DIR "/examples/manual/triangle.amber'");
    EXPECT_TRUE(contains(ran.out, "timed 2 builds"));
}

TEST_F(Tuning, HasNoVerdictOnAJobThatWritesNothing) {
    const Files files;
    files.write("idle.comp", "#version 450\nlayout(binding = 0) buffer B { uint b[]; };\nvoid main() {}\n");
    const Ran ran = files.whittle("tune idle.comp -o x --runs 1");
    EXPECT_EQ(ran.status, 3);
    EXPECT_TRUE(contains(ran.err, "no run wrote anything"));
    EXPECT_FALSE(files.exists("x") || files.exists("x.recipe"));
}

TEST_F(Tuning, AsksAboutABuildThatDiffersInAnyJob) {
    const Files files;
    driver::Diagnostics diagnostics;
    const auto with_limit = [&](const char* limit) {
        driver::InputOptions options;
        options.glsl.macros.push_back(
            glsl::parse_macro(std::string("LIMIT=") + limit).value_or(glsl::Macro{}));
        return driver::load_input(files.path("a.comp"), options, diagnostics).words;
    };
    const script::Script script = script::load(files.path("a.amber"), {}, diagnostics);
    check::Scripted scripted{script, "step", {}};
    scripted.run.device = &device();
    check::JobsToTime found = check::jobs_to_time({"a.comp", with_limit("90")}, scripted, {});
    ASSERT_EQ(found.jobs.size(), 2);

    std::vector<std::string> asked;
    const auto disagrees = [&](spirv::WordSpan, const std::string& label) {
        asked.push_back(label);
        return false;
    };
    DeviceJudge judge(device(), std::move(found.jobs), 60, {disagrees, {}});
    // Only the second job has values above 90.
    EXPECT_FALSE(judge.admit(with_limit("200"), "wrong"));
    EXPECT_TRUE(judge.admit(with_limit("90u"), "right"));
    EXPECT_EQ(asked, std::vector<std::string>{"wrong"});
}

}  // namespace
}  // namespace whittle::tune
