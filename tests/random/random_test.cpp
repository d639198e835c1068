#include "common/device.hpp"
#include "common/scratch.hpp"
#include "random/checked_trial.hpp"
#include "random/relaxed.hpp"
#include "spirv/editor.hpp"
#include "spirv/validate.hpp"

#include <set>

namespace whittle::random {
namespace {

using spirv::Op;
using testing::contains;

// A build with assertions has the sanitizers, under which a seed takes several times as long.
#ifdef NDEBUG
constexpr std::uint64_t kThinning = 1;
#else
constexpr std::uint64_t kThinning = 10;
#endif

TEST(Generator, ASeedAlwaysGivesItsOwnShader) {
    EXPECT_EQ(generate_shader(7), generate_shader(7));
    EXPECT_NE(generate_shader(7), generate_shader(8));
}

TEST(Generator, ModulesGrowInProportionToTheSize) {
    const spirv::Words small = compile_shader(1, {200});
    const spirv::Words large = compile_shader(1, {2000});
    EXPECT_GT(large.size(), 7 * small.size());
    EXPECT_LT(large.size(), 14 * small.size());
    EXPECT_TRUE(spirv::validate(small).valid());
}

TEST(Generator, ModulesHaveTheConstructsThatPassesRewrite) {
    std::set<Op> seen;
    for (std::uint64_t seed = 0; seed < 250; ++seed) {
        const spirv::Words words = compile_shader(seed);
        for (const spirv::Instruction inst : spirv::Binary(words)) seen.insert(inst.op);
    }
    for (const Op op : {Op::Switch,
                        Op::LoopMerge,
                        Op::Phi,
                        Op::Select,
                        Op::FunctionCall,
                        Op::Unreachable,
                        Op::VectorShuffle,
                        Op::CompositeConstruct,
                        Op::Transpose,
                        Op::Dot,
                        Op::SDiv,
                        Op::UMod,
                        Op::BitFieldInsert,
                        Op::FMul,
                        Op::UMulExtended,
                        Op::AtomicIAdd,
                        Op::ControlBarrier,
                        Op::SpecConstantOp,
                        Op::ArrayLength,
                        Op::AssumeTrueKHR,
                        Op::ImageFetch,
                        Op::ImageWrite,
                        Op::Line}) {
        EXPECT_TRUE(seen.contains(op)) << spirv::info(op).name;
    }
}

class RandomShaders : public testing::OnDevice {
protected:
    static std::string source(std::uint64_t seed) {
        static const ShaderOptions options = options_for(device());
        return generate_shader(seed, options);
    }

    static TrialResult trial(std::uint64_t seed, const std::vector<Variant>& variants) {
        return run_trial(device(), source(seed), seed, variants);
    }

    /// Gives every instruction of one kind another opcode.
    static Variant replacing(Op from, Op to) {
        return {"broken", [=](spirv::WordSpan original, spirv::WordSpan, std::uint64_t) {
                    spirv::Words words(original.begin(), original.end());
                    for (const spirv::Instruction inst : spirv::Binary(original)) {
                        if (inst.op == from) words[inst.offset] += spirv::info(to).opcode - inst.opcode();
                    }
                    return words;
                }};
    }

    /// The first failure among the first seeds.
    static std::string first_failure(const Variant& variant) {
        for (std::uint64_t seed = 0; seed < 60; ++seed) {
            const TrialResult result = trial(seed, {variant});
            if (!result.failures.empty()) return result.failures[0].variant + ": " + result.failures[0].cause;
        }
        return "none";
    }
};

TEST_F(RandomShaders, WriteTheSameBytesAfterOptimization) {
    const std::vector<Variant> variants = optimizer_variants(device());
    for (std::uint64_t seed = 0; seed < 200 / kThinning; ++seed) {
        for (const Failure& failure : trial(seed, variants).failures) {
            ADD_FAILURE() << "tools/random_test.py --count 1 --first " << seed << '\n'
                          << failure.variant << ": " << failure.cause;
        }
    }
}

TEST_F(RandomShaders, ShowAWrongOperation) {
    const std::pair<Op, Op> mistakes[] = {{Op::ShiftRightArithmetic, Op::ShiftRightLogical},
                                          {Op::BitFieldSExtract, Op::BitFieldUExtract},
                                          {Op::SLessThanEqual, Op::SLessThan},
                                          {Op::UGreaterThan, Op::SGreaterThan},
                                          {Op::SDiv, Op::SRem},
                                          {Op::FSub, Op::FAdd}};
    for (const auto& [from, to] : mistakes) {
        EXPECT_TRUE(contains(first_failure(replacing(from, to)), "broken: differs"))
            << spirv::info(from).name;
    }
}

TEST_F(RandomShaders, ShowAnInvalidModule) {
    EXPECT_TRUE(contains(first_failure(replacing(Op::IAdd, Op::FAdd)), "broken: invalid"));
}

TEST_F(RandomShaders, GiveTheSameBytesOnTheExecutorAsOnTheDevice) {
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
        const TrialResult result = trial(seed, {});
        EXPECT_TRUE(result.failures.empty()) << "seed " << seed;
        EXPECT_EQ(result.driver_fault, "") << "seed " << seed;
    }
}

void expect_right_on_executor(std::uint64_t first, std::uint64_t count, const std::vector<Variant>& variants,
                              bool is_ubershader = false) {
    const ShaderOptions options{.overlays = true, .is_ubershader = is_ubershader};
    for (std::uint64_t seed = first; seed < first + count / kThinning; ++seed) {
        for (const Failure& failure :
             run_trial(std::nullopt, generate_shader(seed, options), seed, variants).failures)
            ADD_FAILURE() << "seed " << seed << ", " << failure.variant << ": " << failure.cause;
    }
}

TEST(RandomShadersOnTheExecutor, SurviveOptimization) {
    expect_right_on_executor(1000, 600, optimizer_variants());
}

TEST(RandomShadersOnTheExecutor, SurviveSpecialization) {
    expect_right_on_executor(3000, 150, specialized_variants(), true);
}

TEST(RandomShadersOnTheExecutor, SurviveWithAnyOnePassSkipped) {
    expect_right_on_executor(2000, 50, skipping_variants());
}

constexpr ShaderOptions kMixed{.size = 6, .is_mixed = true, .is_for_executor = true};

TEST(MixedShaders, HaveWhatRealOnesHave) {
    using enum spirv::Capability;
    std::set<Op> ops;
    std::set<spirv::Capability> capabilities;
    std::set<std::string> stages;
    std::size_t relaxed = 0;
    for (std::uint64_t seed = 0; seed < 250; ++seed) {
        const std::string source = generate_shader(seed, kMixed);
        const spirv::Words words = compile_mixed(source, seed);
        stages.insert(extension_of(source));
        relaxed += with_least_precision(words) != words ? 1U : 0U;
        for (const spirv::Instruction inst : spirv::Binary(words)) {
            ops.insert(inst.op);
            if (inst.op == Op::Capability) capabilities.insert(spirv::Capability{inst.word(1)});
        }
    }
    EXPECT_EQ(stages.size(), 3U);
    EXPECT_TRUE(ops.contains(Op::Kill) || ops.contains(Op::DemoteToHelperInvocation));
    EXPECT_GT(relaxed, 25U);
    for (const auto capability : {Int8, Int16, Int64, Float16, Float64, Int64Atomics,
                                  PhysicalStorageBufferAddresses, GroupNonUniformBallot})
        EXPECT_TRUE(capabilities.contains(capability)) << static_cast<int>(capability);
    for (const Op op : {Op::ImageSampleImplicitLod, Op::ImageGather, Op::ImageWrite, Op::DPdxFine,
                        Op::ControlBarrier, Op::AtomicOr, Op::SpecConstantOp})
        EXPECT_TRUE(ops.contains(op)) << spirv::info(op).name;
}

TEST(MixedShaders, SurviveOptimization) {
    for (std::uint64_t seed = 0; seed < 300 / kThinning; ++seed) {
        const std::string source = generate_shader(seed, kMixed);
        for (const Failure& failure :
             run_mixed_trial({}, source, seed, chosen_builds(seed, 1, true, false)).failures)
            ADD_FAILURE() << "seed " << seed << ", " << failure.variant << ": " << failure.cause;
    }
}

/// Whether some seed shows that `wrong` differs.
bool is_caught(const Variant& wrong) {
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        const TrialResult result = run_mixed_trial({}, generate_shader(seed, kMixed), seed, {wrong});
        if (!result.failures.empty() && result.failures[0].cause.starts_with("differs")) return true;
    }
    return false;
}

TEST(MixedShaders, ShowAWrongConversionAndALostPrecision) {
    EXPECT_TRUE(is_caught({"wrong", [](spirv::WordSpan original, spirv::WordSpan, std::uint64_t) {
                               spirv::Words words(original.begin(), original.end());
                               for (const spirv::Instruction inst : spirv::Binary(original)) {
                                   if (inst.op == Op::UConvert) ++words[inst.offset];  // to SConvert
                               }
                               return words;
                           }}));
    EXPECT_TRUE(is_caught({"wrong", [](spirv::WordSpan original, spirv::WordSpan, std::uint64_t) {
                               spirv::Editor editor(original);
                               for (const spirv::Instruction& inst :
                                    spirv::find_all(editor.binary(), Op::IMul))
                                   editor.decorate(inst.word(2), spirv::Decoration::RelaxedPrecision);
                               return editor.write();
                           }}));
}

TEST(Mutants, AreValidAndSurviveOptimization) {
    int decided = 0;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        const spirv::Words module = compile_mixed(generate_shader(seed, kMixed), seed);
        const spirv::Words mutant = mutant_of(module, seed);
        EXPECT_NE(mutant, module);
        EXPECT_TRUE(spirv::validate(mutant).valid());
        const TrialResult result = run_module_trial({}, mutant, seed, chosen_builds(seed, 1, false, false));
        for (const Failure& failure : result.failures) ADD_FAILURE() << seed << ": " << failure.cause;
        decided += result.no_verdict.empty() ? 1 : 0;
    }
    EXPECT_GT(decided, 5);
}

}  // namespace
}  // namespace whittle::random
