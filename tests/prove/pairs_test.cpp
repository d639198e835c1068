// Pairs of shaders with a known verdict, and the command.
#include "common/scratch.hpp"
#include "passes/modules.hpp"
#include "prove/prove.hpp"
#include "support/files.hpp"

namespace whittle::testing {
namespace {

// A case of pairs.cases is `=== VERDICT: title`, a shader, `---` and another. "unproved" is either of the two
// verdicts that are no proof. The shaders follow tests/passes/cases/prelude.comp.
TEST(Prove, GivesEachPairItsVerdict) {
    const std::string text = '\n' + read_file(WHITTLE_SOURCE_DIR "/tests/prove/pairs.cases");
    prove::ProveOptions options;
    options.most_work = 20'000'000;
    int count = 0;
    for (std::size_t at = text.find("\n=== "); at != std::string::npos; ++count) {
        const std::size_t first = text.find('\n', at + 1);
        const std::size_t second = text.find("\n---\n", first);
        const std::string title = text.substr(at + 5, first - at - 5);
        at = text.find("\n=== ", second);
        options.seeks_difference = !title.starts_with("unproved:");
        const prove::Proof proof =
            prove::prove({"A", compile(text.substr(first + 1, second - first))},
                         {"B", compile(text.substr(second + 5, at - second - 4))}, options);
        static constexpr const char* kVerdicts[] = {"proved:", "different:", "none:"};
        EXPECT_TRUE(options.seeks_difference
                        ? title.starts_with(kVerdicts[static_cast<int>(proof.verdict)]) &&
                              proof.conditions.empty()
                        : proof.verdict != prove::Verdict::Proved)
            << title << '\n'
            << prove::summary({"A", "B", "", ""}, proof);
    }
    EXPECT_GT(count, 40);
}

TEST(ProveCommand, ProvesTheTwinsOfTheBenchmark) {
    const Scratch scratch;
    for (const char* name : {"bc4", "bitplanes", "deblock", "dequantize", "dither", "fade", "mixer", "rgb24",
                             "rgb565", "tonemap", "yuyv"}) {
        const std::string stem = std::string(WHITTLE_SOURCE_DIR "/bench/pairs/") + name;
        std::string line = "prove --work 50 '" + stem;
        const Ran ran = scratch.whittle(line.append(".plain.comp' '").append(stem).append(".tuned.comp'"));
        EXPECT_EQ(ran.status, 0) << name << ran.err;
        EXPECT_TRUE(contains(ran.out, "proved"));
    }
}

TEST(Prove, TakesNoAlignmentForGranted) {
    const auto aligned = [](const std::string& bytes) {
        return check::Shader{bytes, compile("#version 460\n#extension GL_EXT_buffer_reference : require\n"
                                            "layout(buffer_reference, buffer_reference_align = " +
                                            bytes + R"() buffer U { uint v; };
            layout(push_constant) uniform P { U from; }; layout(binding = 0) buffer O { uint o; };
            void main() { o = from.v; })")};
    };
    prove::ProveOptions options;
    options.most_work = 1'000'000;
    options.seeks_difference = false;
    EXPECT_NE(prove::prove(aligned("4"), aligned("16"), options).verdict, prove::Verdict::Proved);
    EXPECT_EQ(prove::prove(aligned("16"), aligned("4"), options).verdict, prove::Verdict::Proved);
}

class ProveFiles : public ::testing::Test {
protected:
    void shader(const std::string& name, const std::string& code) const {
        scratch.write(name, read_file(WHITTLE_SOURCE_DIR "/tests/passes/cases/prelude.comp") + code + '\n');
    }
    void expect(const std::string& arguments, int status, const std::string& part) const {
        const Ran ran = scratch.whittle(arguments);
        EXPECT_EQ(ran.status, status) << arguments;
        EXPECT_TRUE(contains(ran.out + ran.err, part)) << arguments;
    }

    Scratch scratch;
};

TEST_F(ProveFiles, SavesADifferenceThatTestsMiss) {
    shader("a.comp", "void main() { dst[ID] = 0u; }");
    shader("b.comp",
           "void main() { uint h = src[ID] * 0x2545F491u; dst[ID] = uint((h ^ h >> 11) * 0x9E3779B1u == "
           "99u); }");
    expect("check a.comp b.comp", 0, "tested, not proved");
    expect("prove a.comp b.comp", 1, "`whittle run a.comp.repro.amber` repeats it");
    expect("run a.comp.repro.amber", 1, "");
    expect("prove a.comp b.comp --json --save other.amber", 1, R"("saved": "other.amber")");
    expect("prove b.comp --json", 0, R"("verdict": "proved")");
    expect("build b.comp --prove -o b.spv", 0, "");
}

TEST_F(ProveFiles, NamesItsConditions) {
    shader("a.comp", "void main() { dst[3u * ID] = src[2u * ID + 1u]; dst[3u * ID + 2u] = src[2u * ID]; }");
    shader("b.comp",
           "void main() { uint x = src[2u * ID]; dst[3u * ID] = src[2u * ID + 1u]; dst[3u * ID + 2u] = x; }");
    expect("prove a.comp b.comp", 0, "if no read-only buffer overlaps one that is written");
    expect("prove a.comp b.comp --strict", 3, "only if no read-only buffer overlaps");
    shader("c.comp",
           "layout(constant_id = 7) const uint N = 4u;\n"
           "void main() { uint t[N]; for (uint i = 0u; i < N; i++) t[i] = i; dst[ID] = t[job.a % N]; }");
    expect("prove c.comp", 0, "constants that size arrays (7) have their defaults");
    expect("prove c.comp --spec 7=8 --strict", 0, "proved");
}

TEST_F(ProveFiles, SaysWhatStoodInTheWay) {
    shader("a.comp", "void main() { uint x = 0u;\nfor (uint i = 0u; i < job.n; i++) x += 2u; dst[ID] = x; }");
    shader("b.comp", "void main() { dst[ID] = 2u * job.n; }");
    expect("prove a.comp b.comp --work 2", 3, "the loop on line 8 has no small bound");
    expect("prove a.comp b.comp -O", 2, "second shader");
    expect("prove a.comp --fast-math", 2, "nothing to prove");
    expect("prove a.comp --save a.comp", 2, "would replace an input");
    expect("prove a.comp --entry other", 1, "no entry point is called other");
    expect("prove a.comp missing.comp", 1, "missing.comp");
}

TEST_F(ProveFiles, ProvesWhatTheHostComputes) {
    shader("a.comp",
           "void main() { dst[ID] = src[ID] + (job.a * job.b + (job.n < 9u ? job.a >> 3 : job.b)) * 5u; }");
    expect("prove a.comp --hoist --tune-for literal --strict", 0, "proved");
}

TEST_F(ProveFiles, TellsMutateWhichSurvivorsChangeNothing) {
    // A square is 0 or 1 modulo 4, so the mask's second bit does nothing.
    shader("a.comp", "void main() { uint x = src[ID]; dst[ID] = x * x & 3u; }");
    const auto survivors = [&](const std::string& flags) {
        const std::string out = scratch.whittle("mutate a.comp --json " + flags).out;
        return count_of(out, R"("fate": "survived")");
    };
    EXPECT_LT(survivors(""), survivors("--work 0"));
}

}  // namespace
}  // namespace whittle::testing
