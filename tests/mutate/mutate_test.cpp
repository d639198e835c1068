#include "check/shaders.hpp"
#include "cli/program.hpp"
#include "mutate/mutation.hpp"
#include "spirv/validate.hpp"

#include <set>

namespace whittle::mutate {
namespace {

using testing::contains;

std::string changes(const std::string& body) {
    std::string text;
    for (const Mutation& mutation : list_mutations(check::shader(check::kWords, body).words))
        text += std::string(kind_name(mutation.kind)) + ": " + mutation.change + "; ";
    return text;
}

TEST(Mutations, BreakEachKindOfPlace) {
    EXPECT_EQ(changes("dst[i] = i >> 3 & 0x1Cu;"),
              "shift: >> to <<; shift: 3 to 2; operator: & to |; mask: 0x1C to 0xC; mask: 0x1C to 0x3C; "
              "mask: 0x1C to 0x18; store: store dropped; ");
    EXPECT_EQ(changes("ASSUME(i + 1u < 9u); barrier(); if (i < 7u) i %= 2u;"),
              "barrier: barrier dropped; bound: < to <=; operator: % to /; constant: 2 to 3; parity: odd and "
              "even swapped; store: store dropped; ");
}

TEST(Mutations, AreValidAndDistinct) {
    const spirv::Words module =
        check::shader(std::string("#extension GL_EXT_shader_explicit_arithmetic_types : require\n") +
                          check::kWords + R"(
        const ivec2 kTable[2] = {{1, -1}, {3, 4}};
        shared uint cell;
        float shade(vec3 v) { return max(dot(v, vec3(0, 1, 2)), -v.x) / 3.0; })",
                      R"(
        int16_t small = int16_t(src[i]) - int16_t(-1); uint64_t wide = uint64_t(i) * 0x100000001ul;
        bool odd = (i & 1u) != 0u && !(src[i] >= 5u);
        for (int k = 0; k <= 2; k++) atomicAdd(cell, ~uint(kTable[k & 1].y) ^ uint(small >> 2));
        dst[i] = odd ? uint(shade(vec3(floor(float(wide))))) : bitfieldExtract(cell, 0, 4);)")
            .words;
    std::set<spirv::Words> seen{module};
    for (const Mutation& mutation : list_mutations(module)) {
        const spirv::Words mutant = make_mutant(module, mutation);
        EXPECT_EQ(spirv::validate(mutant).message, "") << mutation.change;
        EXPECT_EQ(spirv::validate(with_tripwire(module, mutation.block)).message, "") << mutation.change;
        EXPECT_TRUE(seen.insert(mutant).second) << mutation.change;
    }
    EXPECT_GT(seen.size(), 30U);
}

class MutateCommand : public testing::Program {
protected:
    MutateCommand() {
        write("a.comp", R"(#version 450
            layout(binding = 0) buffer B { uint w[]; };
            void main() {
                uint x = w[0];
                w[1] = x << 4;
                w[2] = ~x;
                if (x == 99u)
                    w[3] = x;
                x = 7u;
            })");
        write("a.amber", script());
    }

    static std::string script() {
        return R"(#!amber
            SHADER compute work GLSL FILE a.comp
            BUFFER words DATA_TYPE uint32 DATA 3 0 0 0 END
            PIPELINE compute line
            ATTACH work
            BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
            END
            RUN line 1 1 1
            EXPECT words IDX 4 EQ 48
            EXPECT words IDX 12 EQ 0
        )";
    }
};

TEST_F(MutateCommand, TellsHolesFromDeadAndUnrunCode) {
    const testing::Ran ran = whittle("mutate a.comp --script a.amber --expect-only");
    EXPECT_EQ(ran.status, 1);
    EXPECT_EQ(ran.out, R"(These change nothing, so they may point at dead code:
a.comp:9: x = 7u;
    constant: 7 to 8
    store: store dropped

The test never runs these:
a.comp:8: w[3] = x;
    store: store dropped

The test runs these, and misses them:
a.comp:6: w[2] = ~x;
    operator: ~ to -
    store: store dropped
a.comp:7: if (x == 99u)
    constant: 99 to 100

10 mutants: 4 killed, 2 change nothing, 0 explained, 1 never ran, 3 survived
)");
}

TEST_F(MutateCommand, AScriptsOutputsAreComparedWithTheOriginals) {
    // Both breaks of line 6 change a word that no EXPECT looks at.
    write("bare.amber", script().substr(0, script().find("EXPECT")));
    for (const std::string name : {"a.amber", "bare.amber"}) {
        EXPECT_TRUE(contains(whittle("mutate a.comp --script " + name).out,
                             "10 mutants: 6 killed, 2 change nothing, 0 explained, 1 never ran, 1 survived"));
    }
    exits(2, "mutate a.comp --expect-only", "needs --script");
    exits(2, "mutate a.comp --script a.amber --runs 3", "cannot go with --script");
    exits(2, "mutate a.comp --test true --runs 3", "cannot go with --test");
    exits(2, "mutate a.comp --script a.amber --seed 1", "needs --limit");
}

TEST_F(MutateCommand, GeneratedInputsLeaveNoHole) {
    EXPECT_TRUE(contains(succeeds("mutate a.comp --words 16 --groups 1"), "8 killed, 2 change nothing"));
    EXPECT_TRUE(contains(succeeds("mutate a.comp --words 16 --groups 1 --limit 3"), "3 mutants of 10"));
}

TEST_F(MutateCommand, ACommentExplainsASurvivor) {
    write("a.comp",
          "#version 450\nlayout(binding = 0) buffer B { uint w[]; };\nvoid main() { w[1] = 48;\n"
          "w[2] = w[0]; // mutate-ok: only a debugger reads it\n}");
    EXPECT_TRUE(
        contains(succeeds("mutate a.comp --script a.amber --expect-only --json"), "\"explained\": 1"));
}

#ifndef _WIN32
TEST_F(MutateCommand, RunsAnyCommand) {
    const std::string check = program() + " check a.comp {} --words 16 --groups 1";
    EXPECT_TRUE(contains(succeeds("mutate a.comp -j 2 --test \"" + check + '"'), "8 killed"));
    const testing::Ran blind = whittle("mutate a.comp --test 'test -s \"$WHITTLE_MUTANT\"'");
    EXPECT_EQ(blind.status, 1);
    EXPECT_TRUE(contains(blind.out, "does not show whether it runs them"));
    exits(1, "mutate a.comp --test 'echo no device; exit 4'",
          "fails before any mutation: it exits with 4:\nno device");
    exits(1, "mutate a.comp --test 'exit 4' <&-", "it exits with 4");
    exits(1, "mutate a.comp --test 'sleep 600' --timeout 0.1", "ran out of time");
    exits(1, "mutate a.comp --test 'test ! -e once && touch once'", "no longer does");
    exits(2, "mutate a.comp --test true --script a.amber", "not both");
}
#endif

}  // namespace
}  // namespace whittle::mutate
