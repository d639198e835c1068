// The optimizer as an emulator calls it: from C, from many threads, on small stacks.
#include <whittle/optimize.h>

#include "passes/modules.hpp"
#include "random/trial.hpp"
#include "support/parallel.hpp"

#include <gtest/gtest.h>

#ifdef __unix__
#include <pthread.h>
#endif

namespace whittle::testing {
namespace {

struct Answer {
    whittle_outcome outcome;
    spirv::Words words;
    std::string messages;
};

Answer ask(const spirv::Words& words, const whittle_optimize_options* options = nullptr) {
    const whittle_optimized* made = whittle_optimize(words.data(), words.size(), options);
    Answer answer{made->outcome, {made->words, made->words + made->word_count}, made->messages};
    whittle_optimized_destroy(made);
    return answer;
}

TEST(Library, CPassesEachOptionOn) {
    const spirv::Words words = compile(
        "layout(constant_id = 4) const uint scale = 1u;\n"
        "layout(binding = 5) uniform usampler2D t;\n"
        "uint at(int x, int y) { return texelFetch(t, ivec2(ID & 7u, 2) + ivec2(x, y), 0).r; }\n"
        "void main() { dst[ID] = floatBitsToUint(uintBitsToFloat(src[ID]) * 0.0) + src[0] * scale;\n"
        "dst[20] = dst[ID] * 3u;\n"
        "dst[0] = job.v.x * job.v.y + at(0, 0) + at(1, 0) + at(0, 1) + at(1, 1); \n"
        "for (int i = 1; i < 9; i++) dst[i] = src[i] > 3u ? src[i] * ID : ID; if (job.a > 1u) dst[30] = 1u; "
        "else dst[30] = 2u; }");
    static constexpr whittle_specialization kScale{4, "8"};
    static constexpr const char* kPass = "inline_calls";
    const std::pair<void (*)(whittle_optimize_options&), OptimizeOptions> cases[] = {
        {[](auto& c) { c.level = WHITTLE_LEVEL_NONE; }, {.level = Level::None}},
        {[](auto& c) { c.level = WHITTLE_LEVEL_SIZE; }, {.level = Level::Size}},
        {[](auto& c) { c.flags = WHITTLE_OPTIMIZE_STRIP; }, {.strip = true}},
        {[](auto& c) { c.flags = WHITTLE_OPTIMIZE_FAST_MATH; }, {.fast_math = true}},
        {[](auto& c) { c.flags = WHITTLE_OPTIMIZE_GATHER; }, {.gather = true}},
        {[](auto& c) { c.flags = WHITTLE_OPTIMIZE_ASSUME_IN_BOUNDS; }, {.assume_in_bounds = true}},
        {[](auto& c) { c.specializations = &kScale, c.specialization_count = 1; },
         {.specializations = {{4, "8"}}}},
        {[](auto& c) { c.skip_passes = &kPass, c.skip_pass_count = 1; }, {.skip_passes = {kPass}}},
        {[](auto& c) { c.force_passes = &kPass, c.force_pass_count = 1; }, {.force_passes = {kPass}}},
        {[](auto& c) { c.tune_for = WHITTLE_TUNE_FOR_LITERAL; }, {.tune_for = TuneFor::Literal}},
    };
    for (const auto& [set, in_cxx] : cases) {
        whittle_optimize_options in_c{};
        set(in_c);
        const Answer answer = ask(words, &in_c);
        EXPECT_EQ(answer.outcome, WHITTLE_OUTCOME_OPTIMIZED);
        EXPECT_EQ(answer.words, optimize(words, in_cxx).words);
        EXPECT_NE(answer.words, ask(words).words);
    }
}

TEST(Library, CGetsACauseForEachMistake) {
    const spirv::Words words = compile("void main() {}");
    const whittle_specialization unset{0, nullptr};
    const char* const names[] = {"no_such_pass", nullptr};
    const whittle_fixed_uniform no_bytes{0, 0, 0, 0, nullptr, 4};
    std::array<whittle_optimize_options, 12> wrong{};
    wrong[0].level = 3;
    wrong[1].flags = 1U << 20;
    wrong[2].specialization_count = wrong[3].specialization_count = 1;
    wrong[3].specializations = &unset;
    wrong[4].skip_pass_count = wrong[5].skip_pass_count = wrong[6].skip_pass_count = 1;
    wrong[5].skip_passes = wrong[8].force_passes = names;
    wrong[6].skip_passes = names + 1;
    wrong[7].tune_for = 9;
    wrong[8].force_pass_count = wrong[9].force_pass_count = 1;
    wrong[10].fixed_uniform_count = wrong[11].fixed_uniform_count = 1;
    wrong[11].fixed_uniforms = &no_bytes;
    std::vector<Answer> answers{ask({}), ask({1, 2, 3, 4, 5, 6})};
    for (const whittle_optimize_options& options : wrong) answers.push_back(ask(words, &options));
    for (const Answer& answer : answers) {
        EXPECT_EQ(answer.outcome, WHITTLE_OUTCOME_FAILED);
        EXPECT_TRUE(answer.words.empty());
        EXPECT_TRUE(answer.messages.starts_with("error: ")) << answer.messages;
    }
    spirv::Words newer = words;
    newer.insert(newer.end() - 2, 0x00010000 | 9999);
    EXPECT_EQ(ask(newer).outcome, WHITTLE_OUTCOME_COPIED);
    EXPECT_EQ(ask(newer).words, newer);
    whittle_optimized_destroy(nullptr);
}

TEST(Library, ThreadsGetWhatOneThreadGets) {
    std::vector<spirv::Words> modules;
    for (std::uint32_t seed = 0; seed < 8; ++seed) modules.push_back(random::compile_shader(seed));
    std::vector<spirv::Words> results(4 * modules.size());
    parallel_for(results.size(), 8,
                 [&](std::size_t i) { results[i] = ask(modules[i % modules.size()]).words; });
    for (std::size_t i = 0; i < results.size(); ++i)
        EXPECT_EQ(results[i], optimize(modules[i % modules.size()]).words);
}

#if defined(__unix__) && defined(NDEBUG)
TEST(Library, TheDeepestCodeFitsTheStackOfAWindowsThread) {
    std::string nested = "void main() { uint x = src[ID];\n";
    std::string chained = nested;
    for (int i = 0; i < 1000; ++i) nested += "if (src[" + std::to_string(i) + "] > x) { x = x * 3u + 1u;\n";
    for (int i = 0; i < 20000; ++i) chained += i % 2 != 0 ? "x = x * x + 1u;\n" : "x ^= x >> 3;\n";
    std::string called = "uint f0(uint x) { return x; }\n";
    for (int i = 1; i <= 2000; ++i)
        called +=
            "uint f" + std::to_string(i) + "(uint x) { return f" + std::to_string(i - 1) + "(x * x); }\n";
    for (const std::string& source :
         {nested + "dst[ID] = x;" + std::string(1001, '}'), chained + "dst[ID] = x; }",
          called + "void main() { dst[ID] = f2000(ID); }"}) {
        Answer call{WHITTLE_OUTCOME_FAILED, compile(source), {}};
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, 1U << 20);
        const auto work = [](void* context) -> void* {
            *static_cast<Answer*>(context) = ask(static_cast<Answer*>(context)->words);
            return nullptr;
        };
        pthread_t thread{};
        ASSERT_EQ(pthread_create(&thread, &attributes, work, &call), 0);
        pthread_join(thread, nullptr);
        pthread_attr_destroy(&attributes);
        EXPECT_EQ(call.outcome, WHITTLE_OUTCOME_OPTIMIZED) << call.messages;
    }
}
#endif

}  // namespace
}  // namespace whittle::testing
