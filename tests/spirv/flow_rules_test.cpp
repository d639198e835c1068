// The expected verdicts are those of SPIRV-Tools on the module as it is.
#include "spirv/flow_rules.hpp"

#include "check/random.hpp"
#include "common/scratch.hpp"
#include "glsl/compile.hpp"
#include "spirv/text.hpp"
#include "spirv/validate.hpp"

#include <whittle/optimize.hpp>

#include <spirv-tools/libspirv.hpp>

#include <algorithm>

namespace whittle::testing {
namespace {

using namespace spirv;

Words compile(const std::string& body) {
    const glsl::Result result = glsl::compile(
        "#version 450\nlayout(binding = 0) buffer B { uint w[]; };\n"
        "void main() { uint x = w[0], y = 0u;" +
            body + "w[1] = y; }",
        "a.comp");
    if (!result.ok()) throw std::logic_error(to_string(result.diagnostics.back()));
    return result.words;
}

std::string repeated(int times, const std::string& text) {
    std::string all;
    for (int i = 0; i < times; ++i) all += text;
    return all;
}

bool tools_accept(const Words& words) { return spvtools::SpirvTools(SPV_ENV_VULKAN_1_1).Validate(words); }

/// Points a branch, a merge or a use at another label or value.
void rewire(Words& words, check::Random& random) {
    std::vector<std::uint32_t> labels;
    std::vector<std::uint32_t> values;
    std::vector<std::size_t> jumps;
    std::vector<std::size_t> uses;
    for (const Instruction inst : Binary(words)) {
        const auto add = [&](std::vector<std::size_t>& places, std::size_t first, std::size_t end,
                             std::size_t step) {
            for (std::size_t word = first; word < end; word += step) places.push_back(inst.offset + word);
        };
        if (inst.op == Op::Label) labels.push_back(inst.word(1));
        if (inst.op == Op::IAdd || inst.op == Op::IMul) values.push_back(inst.word(2));
        if (inst.op == Op::IAdd || inst.op == Op::Phi) add(uses, 3, inst.words.size(), 2);
        if (inst.op == Op::Branch || inst.op == Op::SelectionMerge) add(jumps, 1, 2, 1);
        if (inst.op == Op::LoopMerge) add(jumps, 1, 3, 1);
        if (inst.op == Op::BranchConditional) add(jumps, 2, 4, 1);
        if (inst.op == Op::Switch) add(jumps, 2, inst.words.size(), 2);
    }
    if (random.percent(20)) {
        words[random.pick(uses)] = random.pick(values);
    } else if (random.percent(25)) {
        std::swap(words[random.pick(jumps)], words[random.pick(jumps)]);
    } else {
        words[random.pick(jumps)] = random.pick(labels);
    }
}

TEST(FlowRules, NeverHideAFaultFromTheValidator) {
    const char* const bodies[] = {
        "for (uint k = 0u; k < x; k++) { if (w[k] == 1u) continue; if (w[k] == 2u) break; y += k * x; } "
        "if (y > 3u) { w[2] = y + 1u; return; } else y += 2u;",
        "switch (x) { case 1u: y += w[2]; case 2u: if (y > 1u) break; w[3] = y + x; default: w[4] += 1u; "
        "case 5u: "
        "case 6u: w[5] += y; break; case 7u: return; }",
        "do { switch (w[y]) { case 0u: continue; case 1u: while (w[y + 1u] > x) y += 3u; break; } w[y] += "
        "1u; } "
        "while (y++ < x && w[y] != 0u);",
    };
    check::Random random(1);
    int passed = 0;
    int refused = 0;
    for (const char* body : bodies) {
        for (const Words& whole : {compile(body), optimize(compile(body)).words}) {
            EXPECT_FALSE(cut_off_sound_flow(Binary(whole), 1).added.empty()) << body;
            for (int i = 0; i < 4000; ++i) {
                Words words = whole;
                for (std::uint32_t edits = random.between(1, 2); edits-- > 0;) rewire(words, random);
                const CutOff cut = cut_off_sound_flow(Binary(words), 1);
                refused += cut.added.empty() ? 1 : 0;
                if (cut.added.empty()) continue;
                ++passed;
                ASSERT_EQ(tools_accept(cut.words), tools_accept(words)) << disassemble(words);
            }
        }
    }
    EXPECT_GT(passed, 1000);
    EXPECT_GT(refused, 1000);
}

TEST(FlowRules, TakeOnLongAndDeepFunctions) {
    const std::string shapes[] = {
        repeated(600, "if (x == w[y++]) w[2] += x; else ") + "y = 9u;",
        repeated(1023, "if (w[y++] > x) {") + repeated(1023, "}"),
        repeated(200, "while (w[y++] > x) {") + repeated(200, "}"),
        repeated(1000, "if (w[y] > x) y++;"),
        "switch (x) { case 1u: " + repeated(100, "if (w[y++] > x) break;") + "}",
    };
    for (const std::string& shape : shapes) {
        const Words words = compile(shape);
        ASSERT_EQ(cut_off_sound_flow(Binary(words), 128).added.size(), 2U) << shape.substr(0, 40);
        EXPECT_TRUE(validate(words).valid()) << shape.substr(0, 40);
    }
}

/// A function that starts with `start`, and goes on from %b0 through 130 blocks.
Words long_function(const std::string& start) {
    std::string text =
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %m \"main\"\n"
        "OpExecutionMode %m LocalSize 1 1 1\nOpName %e \"e\"\n%v = OpTypeVoid\n%f = OpTypeFunction %v\n"
        "%b = OpTypeBool\n%t = OpConstantTrue %b\n%m = OpFunction %v None %f\n%e = OpLabel\n" +
        start;
    for (int i = 0; i < 130; ++i)
        text += "\n%b" + std::to_string(i) + " = OpLabel\nOpBranch %b" + std::to_string(i + 1);
    Words words;
    EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_VULKAN_1_1)
                    .Assemble(text + "\n%b130 = OpLabel\nOpReturn\nOpFunctionEnd", &words));
    return words;
}

TEST(FlowRules, RefuseABranchToTheFirstBlock) {
    for (const char* start :
         {"OpLoopMerge %b0 %c None\nOpBranchConditional %t %b0 %c\n%c = OpLabel\nOpBranch %e",
          "OpLoopMerge %b0 %e None\nOpBranchConditional %t %b0 %e"}) {
        const Words words = long_function(start);
        EXPECT_FALSE(tools_accept(words)) << start;
        EXPECT_EQ(validate(words).verdict, Verdict::Invalid) << start;
    }
}

TEST(FlowRules, DefineNoIdThatTheModuleLacks) {
    Words words = long_function("OpBranch %b0");
    EXPECT_FALSE(cut_off_sound_flow(Binary(words), 128).added.empty());
    for (const Instruction inst : Binary(words)) {
        if (inst.op == Op::Name) words[inst.offset + 1] = Binary(words).bound();
    }
    EXPECT_FALSE(tools_accept(words));
    EXPECT_EQ(validate(words).verdict, Verdict::Invalid);
}

TEST(FlowRules, LeaveEveryOtherRuleInForce) {
    const Words whole = compile(repeated(100, "if (w[y] > x) y += 2u;"));
    std::vector<Instruction> sums;
    std::size_t number = 0;
    std::size_t last_number = 0;
    for (const Instruction inst : Binary(whole)) {
        ++number;
        if (inst.op != Op::IAdd) continue;
        sums.push_back(inst);
        last_number = number;
    }
    Words mistyped = whole;
    mistyped[sums.back().offset] = 5U << 16 | info(Op::FAdd).opcode;
    const Validation validation = validate(mistyped);
    EXPECT_EQ(validation.verdict, Verdict::Invalid);
    EXPECT_EQ(validation.instruction, last_number);
    EXPECT_TRUE(contains(validation.message, "word " + std::to_string(sums.back().offset) + ": "));
    Words undominated = whole;
    undominated[sums.back().offset + 3] = sums.front().word(2);
    EXPECT_TRUE(contains(validate(undominated).message, "does not dominate"));
}

}  // namespace
}  // namespace whittle::testing
