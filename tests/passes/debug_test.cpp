// What a debugger sees of the variables of an optimized shader.
#include "common/scratch.hpp"
#include "exec/program.hpp"
#include "glsl/compile.hpp"
#include "passes/modules.hpp"
#include "random/shader.hpp"
#include "spirv/edit.hpp"
#include "spirv/editor.hpp"
#include "spirv/validate.hpp"

#include <algorithm>

namespace whittle::testing {
namespace {

using spirv::Id;
using spirv::Op;

constexpr std::uint32_t kDebugDeclare = 28;
constexpr std::uint32_t kDebugValue = 29;
constexpr std::uint32_t kUnknown = 0xDEAD;

bool is_sighting(const spirv::Instruction& inst) {
    return inst.op == Op::ExtInst && inst.words.size() >= 8 &&
           (inst.word(4) == kDebugDeclare || inst.word(4) == kDebugValue);
}

spirv::Words with_variables(const std::string& source) {
    glsl::Options options;
    options.stage = glsl::Stage::Compute;
    options.debug_info = options.debug_variables = true;
    return glsl::compile(source, "a", options, {spirv::Api::Vulkan, 1}).words;
}

std::string_view variable_of(const spirv::Editor& editor, const spirv::Instruction& sighting) {
    const Id name = editor.definition(sighting.word(5)).word(5);
    for (const spirv::Instruction inst : editor.binary()) {
        if (inst.op == Op::String && inst.word(1) == name) return inst.string(2);
    }
    return {};
}

/// Runs the shader on the words 5, 7, 0 and 0, and returns the last value that a debugger is told for an
/// integer variable, or for one part of it.
std::uint32_t last_seen(const spirv::Words& words, std::string_view name,
                        std::optional<std::uint32_t> part = {}) {
    spirv::Editor editor(words);
    const Id word = editor.uint_type();
    const Id seen = editor.storage_buffer({0, 1}, word);
    const Id pointer = editor.type(Op::TypePointer, editor.buffer_storage(), word);
    std::set<Id> undefined;
    for (const spirv::Instruction inst : editor.binary()) {
        if (inst.op == Op::Undef) undefined.insert(inst.word(2));
        if (!is_sighting(inst) || inst.word(4) != kDebugValue || variable_of(editor, inst) != name) continue;
        if (part && (inst.words.size() != 9 || editor.declared().value(inst.word(8)) != *part)) continue;
        spirv::Words& out = editor.replace(inst);
        const Id value = undefined.contains(inst.word(6)) ? editor.uint_constant(kUnknown)
                                                          : editor.make(out, Op::Bitcast, word, inst.word(6));
        spirv::emit(out, Op::Store, editor.make(out, Op::AccessChain, pointer, seen, editor.constant(0)),
                    value);
    }
    std::array<std::uint8_t, 16> data{5, 0, 0, 0, 7};
    std::uint32_t result = kUnknown;
    exec::Resources resources;
    resources.bindings[{0, 0}] = {{{data, {}}, {}, {}}};
    resources.bindings[{0, 1}] = {{{{reinterpret_cast<std::uint8_t*>(&result), sizeof result}, {}}, {}, {}}};
    EXPECT_TRUE(exec::Program(editor.write(), "main").dispatch(resources, {1, 1, 1}).faults.empty());
    return result;
}

spirv::Words built(const std::string& code, TuneFor target = TuneFor::Literal) {
    return optimized(
        with_variables("#version 450\nlayout(binding = 0) buffer B { uint a, b, c, d; };\n" + code),
        {.tune_for = target});
}

class DebugVariables : public ::testing::Test {
protected:
    void SetUp() override {
        if (glsl::glslang_version().starts_with("12.")) GTEST_SKIP() << "this glslang describes no variables";
    }
};

TEST_F(DebugVariables, HaveTheirValuesAfterCallsBranchesAndLoops) {
    for (const TuneFor target : {TuneFor::Any, TuneFor::Literal}) {
        const spirv::Words words = built(R"(
            struct Pair { uint low, high; };
            uint global;
            uint scaled(uint given) { uint triple = given * 3u; return triple ^ b; }
            void main() {
                uint chosen = 1u;
                if (a > 2u) chosen = scaled(a);
                uint sum = 0u;
                for (uint i = 0u; i < a; i++) sum = sum * 2u + i;
                Pair pair;
                pair.low = b;
                pair.high = sum ^ chosen;
                global = pair.high / pair.low;
                c = global;
            })",
                                         target);
        EXPECT_EQ(last_seen(words, "given"), 5U);
        EXPECT_EQ(last_seen(words, "triple"), 15U);
        EXPECT_EQ(last_seen(words, "chosen"), 8U);
        EXPECT_EQ(last_seen(words, "sum"), 26U);
        EXPECT_EQ(last_seen(words, "pair", 0), 7U);
        EXPECT_EQ(last_seen(words, "pair", 1), 18U);
        EXPECT_EQ(last_seen(words, "global"), 2U);
    }
}

TEST_F(DebugVariables, AreUnknownRatherThanWrong) {
    // The first is computed no more, the second has lost its mask, and the third its branch.
    const spirv::Words words = built(R"(void main() {
        uint gone = a;
        c = gone;
        gone = a * b;
        uint masked = ~b & 0xFFu;
        uint guarded = b;
        c += guarded;
        if (a == 0u) guarded = 9u;
        d = masked << 24 | (gone + guarded) * 0u;
    })");
    EXPECT_EQ(last_seen(words, "gone"), kUnknown);
    EXPECT_TRUE(last_seen(words, "masked") == kUnknown || last_seen(words, "masked") == 0xF8);
    EXPECT_TRUE(last_seen(words, "guarded") == kUnknown || last_seen(words, "guarded") == 7);
}

TEST_F(DebugVariables, ThoseInMemoryStayDeclared) {
    const spirv::Words words = built(
        "void main() { uint table[100]; for (uint i = 0u; i < a; i++) table[i] = b + i; c = table[d]; }");
    const spirv::Editor editor(words);
    int count = 0;
    for (const spirv::Instruction inst : editor.binary())
        count += is_sighting(inst) && inst.word(4) == kDebugDeclare && variable_of(editor, inst) == "table"
                     ? 1
                     : 0;
    EXPECT_EQ(count, 1);
}

TEST_F(DebugVariables, StayValidBehindAPrologueAndInARewrittenSource) {
    const spirv::Words words = with_variables(R"(#version 450
        #define LONG_NAME /* so that the line of the source is longer than the rewritten one before it */ uint

        layout(local_size_x = 64) in;
        layout(binding = 0) buffer B { LONG_NAME a, b, c, words[]; };
        const uint table[8] = uint[](900001u, 7u, 80000003u, 5u, 1234567u, 99u, 0xFFFFFFF0u, 3u);
        uint both(uint x, uint y) { return x * 3u + y; }
        void main() { uint k = a; words[gl_LocalInvocationIndex] = table[words[gl_LocalInvocationIndex] & 7u] + both(k, k++); })");
    ASSERT_TRUE(spirv::validate(words).valid());
    const spirv::Words staged = optimize(words, {.force_passes = {"stage_tables"}}).words;
    EXPECT_TRUE(contains(ir_text(staged), "ControlBarrier"));
    EXPECT_EQ(spirv::validate(staged).message, "");
}

/// Each instruction's opcode, which is all that ids and the order of constants leave the same.
std::vector<Op> code_of(const spirv::Words& words) {
    const spirv::Words stripped = spirv::strip_debug_info(spirv::Binary(words));
    std::vector<Op> code;
    for (const spirv::Instruction inst : spirv::code_of(spirv::Binary(stripped))) code.push_back(inst.op);
    return code;
}

TEST_F(DebugVariables, ChangeNoCode) {
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
        const spirv::Words words = with_variables(random::generate_shader(seed, {.size = 8, .edges = false}));
        const spirv::Words unseen = spirv::Editor(words).write(
            [](const spirv::Instruction& inst, spirv::Words&) { return !is_sighting(inst); });
        const OptimizeOptions options{.tune_for = seed % 2 == 0 ? TuneFor::Any : TuneFor::Literal};
        ASSERT_LT(unseen.size(), words.size());
        EXPECT_EQ(code_of(optimized(words, options)), code_of(optimized(unseen, options))) << seed;
    }
}

}  // namespace
}  // namespace whittle::testing
