// Differences that chance does not find, and what is shown of them.
#include "check/check.hpp"
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "shaders.hpp"

namespace whittle::check {
namespace {

const std::string kJob = kWords + std::string(R"(
    layout(binding = 2) uniform Job { uint width; uint pitch; int bias; float gain; };
    layout(push_constant) uniform Push { uint key; };)");
const CheckOptions kOptions{{"", {}, 4096, {}}, 32, 0, {}};

Report on_cpu(const std::string& a, const std::string& b) {
    return check_on_cpu(shader(kJob, a), shader(kJob, b), kOptions);
}

/// The values of the shrunk input.
std::string found(const Report& report) {
    std::string text = report.verdict == Verdict::Different ? "" : "no difference";
    for (const auto& [name, value] : report.nonzero)
        text += name + " = " + value.substr(0, value.find(' ')) + ';';
    return text;
}

struct Needle {
    const char* condition;
    const char* input;
};

// Each holds for one value, which is no constant of the shader. They were worked out by hand.
constexpr Needle kNeedles[] = {
    {"i == 0 && src[i] + 1000u == 778777u", "Source.src[0] = 777777;"},
    {"i == 70 && (src[i] ^ 0xFFFFu) == 0x12340000u", "Source.src[70] = 305463295;"},
    {"i == 5 && src[i] * 3u == 1u", "Source.src[5] = 2863311531;"},
    {"i == 9 && (src[i] << 8 | src[i] >> 24) == 0x22334411u", "Source.src[9] = 287454020;"},
    {"bias - 40 == -123456", "Job.bias = -123416;"},
    {"key / 3u == 1000000u && key % 3u == 0u", "Push.key = 3000000;"},
    {"gain * 0.5 == 1234.25", "Job.gain = 2468.5;"},
    {"width > 99998u && width < 100000u", "Job.width = 99999;"},
};

std::string wrong_if(const std::string& condition) {
    return "dst[i] = 1; if (" + condition + ") dst[i] = 2;";
}

TEST(Steering, FindsTheOneWrongValue) {
    for (const auto& [condition, input] : kNeedles) {
        EXPECT_EQ(found(on_cpu("dst[i] = 1;", wrong_if(condition))), input) << condition;
        EXPECT_EQ(found(on_cpu(wrong_if(condition), "dst[i] = 1;")), input) << condition;
    }
}

TEST(Steering, MakesManyWordsEqualAtOnce) {
    const std::string all_alike =
        "uint other = 0u; for (uint k = 0u; k < 40u; k++) other |= src[i + k] * src[i + k + 1u] ^ src[i + "
        "k];";
    EXPECT_EQ(
        on_cpu("dst[i] = 5;", all_alike + wrong_if("other == 0u && src[i] != 0u").replace(9, 1, "5")).verdict,
        Verdict::Different);
}

using SteeringOnDevice = testing::OnDevice;

TEST_F(SteeringOnDevice, FindsTheOneWrongValue) {
    VulkanBackend backend(device(), 600);
    for (const auto& [condition, input] : std::span(kNeedles).first(5))
        EXPECT_EQ(
            found(check(shader(kJob, "dst[i] = 1;"), shader(kJob, wrong_if(condition)), backend, kOptions)),
            input);
}

TEST(Steering, FindsABoundThatIsOffByOne) {
    EXPECT_EQ(on_cpu("dst[i] = uint(src[i] * 7u + 3u < src[i + 1024u] + 0x40000000u);",
                     "dst[i] = uint(src[i] * 7u + 3u <= src[i + 1024u] + 0x40000000u);")
                  .verdict,
              Verdict::Different);
}

TEST(Steering, CoversNestedBranches) {
    const std::string body =
        "dst[i] = 1; if (width == 70001u) { if (pitch + width == 5u) { if (src[i] - key == 99u) dst[i] = 2; "
        "} }";
    const Report report = on_cpu(body, body);
    EXPECT_EQ(report.branches, 6U);
    EXPECT_EQ(report.branches_taken, 6U);
}

TEST(Steering, MeetsNarrowAssumptions) {
    const std::string assumed =
        "ASSUME(width >= 70000u && width <= 80000u && width % 64u == 0u); ASSUME(pitch >= width && pitch - "
        "width < 500u);"
        "ASSUME(!(bias > -9000)); ASSUME(src[i] % 4u == 2u);";
    const Report report =
        on_cpu(assumed + "dst[i] = (width & 63u) + (src[i] & 3u) + uint(bias < 0);", "dst[i] = 3;");
    EXPECT_EQ(report.verdict, Verdict::Same);
    EXPECT_EQ(report.runs, 32U);
    EXPECT_EQ(report.branches, 0U);
    // Nor does it stay on their edges, or steer out of them.
    EXPECT_EQ(on_cpu(assumed + "dst[i] = pitch - width & 6u;", "dst[i] = (pitch - width & 2u) * 1u;").verdict,
              Verdict::Different);
    EXPECT_EQ(on_cpu(assumed + "dst[i] = 1;", wrong_if("width == 128u")).verdict, Verdict::Same);
}

TEST(Faults, OfTheSecondShaderAloneAreDifferences) {
    const std::string shared = kJob + "shared uint cell[64];";
    const auto verdict = [&](const std::string& between) {
        const auto with = [&](const std::string& text) {
            return shader(shared, "cell[i & 63u] = src[i];" + text + "dst[i] = cell[~i & 63u];");
        };
        return check_on_cpu(with("barrier();"), with(between), kOptions).verdict;
    };
    EXPECT_EQ(verdict("barrier(); barrier();"), Verdict::Same);
    for (const char* wrong : {"", "barrier(); dst[i + 4096u] = 1u;", "if (i != 5u) barrier();"})
        EXPECT_EQ(verdict(wrong), Verdict::Different) << wrong;
}

TEST(Fragments, DifferInOutputsAndInterpolation) {
    const testing::Scratch files;
    const auto write = [&](const std::string& name, const std::string& qualifier, const std::string& more) {
        files.write(name, "#version 450\nlayout(location = 0) " + qualifier +
                              " in vec4 v; layout(location = 0) out vec4 c; void main() { c = v; " + more +
                              "}");
    };
    write("a.frag", "", "");
    write("depth.frag", "", "gl_FragDepth = 0.25;");
    write("flat.frag", "flat", "");
    EXPECT_EQ(files.whittle("check a.frag a.frag").status, 0);
    EXPECT_TRUE(
        testing::contains(files.whittle("check a.frag depth.frag").err, "gl_FragDepth: no such output"));
    EXPECT_TRUE(testing::contains(files.whittle("check a.frag flat.frag").err, "interpolation"));
    for (const std::string qualifier : {"smooth", "flat"}) {
        files.write(qualifier + "-member.frag",
                    "#version 450\nlayout(location = 0) in Block { " + qualifier +
                        " vec4 v; }; layout(location = 0) out vec4 c; void main() { c = v; }");
    }
    EXPECT_TRUE(
        testing::contains(files.whittle("check smooth-member.frag flat-member.frag").err, "interpolation"));
}

TEST(Shrinking, KeepsOnlyWhatMatters) {
    const Report report = on_cpu("dst[1023u - i] = 5u;",
                                 "dst[1023u - i] = i == 200u && (src[i] & 0x110u) == 0x110u ? 6u : 5u;");
    EXPECT_EQ(found(report), "Source.src[200] = 272;");
    EXPECT_EQ(report.telling.data.groups, (Extent{4, 1, 1}));
    EXPECT_EQ(report.difference.value_or(Difference{}).member, "dst[823]");
    EXPECT_EQ(report.difference.value_or(Difference{}).writer, (Extent{200, 0, 0}));
}

TEST(BuildCheck, GivesItsVerdictAsTheStatus) {
    const testing::Scratch files;
    files.write("a.comp", source(kWords + std::string("layout(constant_id = 1) const uint k = 2;"),
                                 "dst[i] = src[i] * k;"));
    files.write("idle.comp", source(kWords, "dst[i] = dst[i];"));
    // --fast-math may take x - x for 0, which is not within a tolerance of what a NaN leads to.
    files.write("nan.comp",
                source(kWords, "float x = uintBitsToFloat(src[i]); dst[i] = uint(x - x == 0.0);"));
    EXPECT_EQ(files.whittle("build a.comp --check --spec 1=8").status, 0);
    EXPECT_EQ(files.whittle("build nan.comp --check -o exact.spv").status, 0);
    EXPECT_EQ(files.whittle("build idle.comp --check").status, 3);
    const testing::Ran ran = files.whittle("build nan.comp --check --fast-math -o fast.spv");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(testing::contains(ran.err, "different"));
    EXPECT_EQ(files.files(), (std::vector<std::string>{"a.comp", "a.comp.spv", "exact.spv", "idle.comp",
                                                       "idle.comp.spv", "nan.comp"}));
}

}  // namespace
}  // namespace whittle::check
