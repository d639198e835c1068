// Variants of a prepared module, against the executor's run of the original with the same constants.
#include <whittle/specialize.h>

#include "common/scratch.hpp"
#include "spirv/reflect.hpp"
#include "spirv/walk.hpp"
#include "support/error.hpp"
#include "support/parallel.hpp"
#include "variants/shader.hpp"

#include <random>

namespace whittle::testing {
namespace {

using spirv::Op;

constexpr Effort kEfforts[] = {Effort::FoldAndPrune, Effort::Full};
const std::string kConstants =
    "layout(constant_id = 0) const uint N = 1u;\nlayout(constant_id = 1) const bool B = true;\n";

const Words& branching() {
    static const Words words = compile(kConstants + R"(
        uint dear(uint x) { for (uint i = 0u; i < dst[9]; ++i) x = x * x + i; return x; }
        void main() {
            uint x = dst[1];
            if (B) x = dear(x) + dear(dst[2]);
            switch (N) { case 0u: x += 7u; break; case 1u: x <<= 3; case 2u: x ^= dst[3]; break; default: x = N * 3u; }
            dst[0] = x;
        })");
    return words;
}

void expect_same_for_all_values(const std::string& code) {
    const Words words = compile(kConstants + code);
    const PreparedModule prepared(words);
    for (const std::uint32_t n : {0U, 1U, 2U, 3U}) {
        for (const std::uint32_t b : {0U, 1U}) {
            const Words expected = run(words, {0}, {{0, std::to_string(n)}, {1, std::to_string(b)}});
            for (const Effort effort : kEfforts)
                EXPECT_EQ(run(variant(prepared, {n, b}, effort)), expected)
                    << code << "\nN " << n << ", B " << b;
        }
    }
}

TEST(Prepared, AVariantKeepsOnlyTheChosenCode) {
    const PreparedModule prepared(branching());
    for (const Effort effort : kEfforts) {
        const Words made = variant(prepared, {5, 0}, effort);
        EXPECT_EQ(run(made)[0], 15U);
        EXPECT_EQ(count(made, Op::Function), 1U);
        EXPECT_EQ(count(made, Op::Label), 1U);
        EXPECT_EQ(count(made, Op::Load) + count(made, Op::IMul), 0U);
        EXPECT_TRUE(spirv::reflect(made).spec_constants.empty());
    }
}

TEST(Prepared, EveryShapeOfControlFlowKeepsItsMeaning) {
    for (const char* body : {
             "if (B) { dst[0] = 9u; return; } dst[1] = N;",
             "if (dst[1] > 0u) { if (B) return; dst[2] = 7u; } else { if (N > 1u) return; } dst[3] = 8u;",
             "for (uint i = 0u; i < 4u; ++i) { if (B) break; dst[i] += N; }",
             "for (uint i = 0u; i < 4u; ++i) { if (N == 1u) continue; dst[i] = 9u; if (B && i == 2u) break; "
             "}",
             "uint i = 0u; do { dst[i] += 5u; } while (B && ++i < N);",
             "uint i = 0u; while (B) { dst[i] = 6u; if (++i > N) break; }",
             "switch (N) { case 0u: if (dst[1] == 1u) break; dst[2] = 0u; case 1u: dst[3] += 4u; break; "
             "default: return; }"
             " dst[4] = 1u;",
             "for (uint i = 0u; i < 3u; ++i) { switch (N) { case 0u: continue; case 2u: dst[i] = 8u; } "
             "dst[9] += i; }",
             "uint x = N > 1u ? dst[2] : 4u; if (B) x += dst[3]; for (uint i = 0u; i < x; ++i) dst[0] += i;",
             "bool c = B || dst[1] == 2u; if (c && N != 2u) dst[0] = 5u; else dst[1] = 6u;",
             "int at = int(N) - 1; if (dst[0] == 77u) dst[at] = 1u; uint n = N; if (dst[0] == 78u) dst[2] = "
             "8u / n;",
             "uint a[N + 1u]; for (uint i = 0u; i <= N; ++i) a[i] = dst[i] * 2u; dst[0] = a[N] + "
             "uint(a.length());",
             "dst[0] = uint(float(N) * 1.5 + 0.25) + min(N, 2u) + uvec2(N, 3u)[dst[1]];",
         }) {
        expect_same_for_all_values(std::string("void main() { ") + body + " }");
    }
}

TEST(Prepared, ConstantsFoldThroughCalls) {
    const PreparedModule prepared(compile(kConstants + R"(
        bool has(uint bit) { uint flags = N; flags = flags >> bit; flags = flags & 1u; return flags != 0u && B; }
        void put(uint at, bool twice) { for (uint i = 0u; i < dst[at]; ++i) { dst[at + 8u] += i; if (twice) dst[15] *= 3u; } }
        void main() { if (has(0u)) dst[0] = 1u; if (has(1u)) dst[1] = 2u; put(1u, !B); put(2u, N > 8u); })"));
    const Words made = variant(prepared, {1, 1});
    EXPECT_EQ(count(made, Op::SelectionMerge) + count(made, Op::IMul), 0U);
}

TEST(Prepared, ConstantsThatAreLeftOutStaySpecializable) {
    const PreparedModule prepared(branching());
    for (const Effort effort : kEfforts) {
        const Words made = variant(prepared, {1}, effort);
        const auto left = spirv::reflect(made).spec_constants;
        ASSERT_EQ(left.size(), 1U);
        EXPECT_EQ(left[0].id, 1U);
        for (const char* value : {"true", "false"})
            EXPECT_EQ(run(made, {0}, {{1, value}}), run(branching(), {0}, {{0, "1"}, {1, value}}));
    }
}

TEST(Prepared, AConstantMayHaveAnyTypeAndSizeTheWorkgroup) {
    const PreparedModule prepared(compile(R"(
        layout(constant_id = 0) const int64_t big = 0;
        layout(constant_id = 1) const int16_t small = int16_t(0);
        layout(constant_id = 2) const float real = 0.0;
        layout(constant_id = 3) const bool flag = false;
        layout(local_size_x_id = 4) in;
        void main() {
            if (gl_LocalInvocationIndex + 1u != gl_WorkGroupSize.x) return;
            dst[0] = uint(big >> 32); dst[1] = uint(int(small)); dst[2] = uint(real * 2.0); dst[3] = flag ? 8u : 9u;
            dst[4] = gl_LocalInvocationIndex;
        })",
                                          "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"));
    const Words data{0, 6, 0xFFFE, 0x40200000, 0x100, 7};
    const MapEntry map[] = {{0, 0, 8}, {1, 8, 2}, {2, 12, 4}, {3, 16, 4}, {4, 20, 4}, {99, 0, 1}};
    for (const Effort effort : kEfforts) {
        Words dst = run(valid(prepared.specialize({effort, map, std::as_bytes(std::span(data))})));
        dst.resize(5);
        EXPECT_EQ(dst, (Words{6, 0xFFFFFFFE, 5, 8, 6}));
    }
}

TEST(Prepared, AnUnusedArrayMayEndUpEmpty) {
    const PreparedModule prepared(
        compile(kConstants + "shared uint a[N / 2u + uint(B) - 1u + N];\n"
                             "void main() { if (dst[0] == 5u) a[dst[1]] = 1u; dst[2] = a[0]; }"));
    for (const Effort effort : kEfforts)
        EXPECT_EQ(count(variant(prepared, {0, 1}, effort), Op::TypeArray), 2U);
}

TEST(Prepared, AnArraysOwnLengthMustBePositive) {
    const PreparedModule prepared(
        compile(kConstants + "shared uint a[N];\nvoid main() { dst[0] = a[dst[1]]; }"));
    for (const Effort effort : kEfforts) {
        EXPECT_THROW(variant(prepared, {0}, effort), Error);
        EXPECT_EQ(count(variant(prepared, {3}, effort), Op::SpecConstant), 0U);
    }
}

TEST(Prepared, FoldingMakesNoFormThatBreaksADriver) {
    // A store to a fixed lane of a private array of constants must become one to its whole vector.
    const PreparedModule prepared(compile(kConstants + R"(void main() {
        uvec4 a[4] = uvec4[](uvec4(1), uvec4(2), uvec4(3), uvec4(4));
        a[1][N] = dst[2];
        dst[0] = a[dst[1]].z;
    })"));
    const Words made = variant(prepared, {2});
    EXPECT_EQ(count(made, Op::CompositeInsert), 1U);
    EXPECT_EQ(run(made)[0], 2U);
}

TEST(Prepared, SaysThatItWasCutShort) {
    const PreparedModule hurried(branching(), {.budget = {.is_cancelled = [] { return true; }}});
    EXPECT_TRUE(hurried.is_cut_short());
    EXPECT_FALSE(PreparedModule(branching()).is_cut_short());
    EXPECT_EQ(run(variant(hurried, {5, 0}))[0], 15U);
}

TEST(Prepared, AWrongMapIsAnError) {
    const PreparedModule prepared(branching());
    const Words data{1, 1};
    const std::pair<std::vector<MapEntry>, const char*> cases[] = {
        {{{0, 6, 4}}, "lies outside the 8 bytes"},
        {{{0, 0, SIZE_MAX}}, "lies outside"},
        {{{1, 0, 1}}, "has 1 bytes, and its type has 4"},
        {{{0, 0, 4}, {0, 4, 4}}, "is given twice"}};
    for (const auto& [map, message] : cases) {
        const OptimizeResult result =
            prepared.specialize({.map = map, .data = std::as_bytes(std::span(data))});
        EXPECT_EQ(result.outcome, Outcome::Failed);
        EXPECT_TRUE(contains(result.diagnostics.at(0).message, message));
    }
    EXPECT_EQ(PreparedModule(branching(), {.hoist = true}).specialize({}).outcome, Outcome::Failed);
}

TEST(Prepared, AModuleThatTheOptimizerCopiesStillGetsItsConstants) {
    Words words = branching();
    const spirv::Instruction store = spirv::find_all(spirv::Binary(words), Op::Store).back();
    words[store.offset] |= 0xFFFF;
    const PreparedModule prepared(words);
    EXPECT_EQ(prepared.outcome(), Outcome::Copied);
    const Words data{3, 2};
    const MapEntry map[] = {{0, 0, 4}, {1, 4, 4}};
    const OptimizeResult result = prepared.specialize({.map = map, .data = std::as_bytes(std::span(data))});
    EXPECT_EQ(result.outcome, Outcome::Copied);
    EXPECT_EQ(result.words, optimize(words, {.specializations = {{0, "3"}, {1, "true"}}}).words);
}

TEST(Prepared, DamagedWordsAreSafe) {
    std::mt19937 random(18);
    const Words data{1, 0};
    const MapEntry map[] = {{0, 0, 4}, {1, 4, 4}};
    std::size_t survivors = 0;
    for (int i = 0; i < 1500; ++i) {
        Words words = branching();
        words[5 + random() % (words.size() - 5)] = static_cast<std::uint32_t>(random() % 70);
        const OptimizeResult result =
            PreparedModule(words).specialize({kEfforts[i % 8 / 7], map, std::as_bytes(std::span(data))});
        EXPECT_EQ(result.words.empty(), result.outcome == Outcome::Failed);
        survivors += result.words.empty() ? 0U : 1U;
    }
    EXPECT_GT(survivors, 100U);
}

TEST(Prepared, ThreadsShareOne) {
    const PreparedModule prepared(branching());
    const auto make = [&](std::size_t i) {
        const Words data{static_cast<std::uint32_t>(i % 4), static_cast<std::uint32_t>(i / 4 % 2)};
        const MapEntry map[] = {{0, 0, 4}, {1, 4, 4}};
        return prepared.specialize({kEfforts[i / 8 % 2], map, std::as_bytes(std::span(data))}).words;
    };
    std::vector<Words> made(256);
    parallel_for(made.size(), 8, [&](std::size_t i) { made[i] = make(i); });
    for (std::size_t i = 0; i < made.size(); ++i) EXPECT_EQ(made[i], make(i % 16));
}

TEST(Budget, EachPointOfCancellingGivesARightModule) {
    const Words expected = run(branching());
    const Words whole = valid(optimize(branching()));
    for (int allowed = 0;; ++allowed) {
        int asked = 0;
        OptimizeResult result =
            optimize(branching(), {.budget = {.is_cancelled = [&] { return ++asked > allowed; }}});
        const bool is_cut_short = result.is_cut_short;
        const Words made = valid(std::move(result));
        EXPECT_EQ(run(made), expected) << allowed;
        EXPECT_EQ(asked > allowed, is_cut_short);
        if (is_cut_short) continue;
        EXPECT_EQ(made, whole);
        EXPECT_GT(allowed, 20);
        break;
    }
}

TEST(Budget, AfterTheDeadlineOnlyTheEditsAreMade) {
    const OptimizeResult late =
        optimize(branching(), {.specializations = {{0, "2"}}, .budget = {std::chrono::steady_clock::now()}});
    EXPECT_TRUE(late.is_cut_short);
    EXPECT_EQ(late.words, optimize(branching(), {.level = Level::None, .specializations = {{0, "2"}}}).words);
    EXPECT_FALSE(optimize(branching(), {.budget = {std::chrono::steady_clock::now() + std::chrono::hours(1)}})
                     .is_cut_short);
}

TEST(PreparedInC, PassesEachOptionOn) {
    const Words words = compile(kConstants +
                                "layout(push_constant) uniform P { uint p; };\n"
                                "void main() { for (uint i = 0u; i < N; ++i) dst[i] = p; }");
    const whittle_prepared* prepared = whittle_prepare(words.data(), words.size(), nullptr);
    ASSERT_EQ(prepared->outcome, WHITTLE_OUTCOME_OPTIMIZED);
    const std::uint32_t two = 2;
    const whittle_map_entry entry{0, 0, 4};
    const whittle_fixed_uniform fixed{1, 0, 0, 0, &two, 4};
    whittle_variant_options options{WHITTLE_EFFORT_FULL, 1, &entry, 4, &two, &fixed, 1, {}};
    const whittle_optimized* full = whittle_specialize(prepared, &options);
    options.budget.is_cancelled = [](void*) { return 1; };
    const whittle_optimized* cut = whittle_specialize(prepared, &options);
    options.data = nullptr;
    const whittle_optimized* wrong = whittle_specialize(prepared, &options);
    whittle_prepared_destroy(prepared);

    for (const whittle_optimized* made : {full, cut}) {
        const Words dst = run({made->words, made->word_count}, {9});
        EXPECT_EQ(Words(dst.begin(), dst.begin() + 4), (Words{2, 2, 2, 3}));
        EXPECT_EQ(made->is_cut_short, made == cut ? 1 : 0);
    }
    EXPECT_STREQ(wrong->messages, "error: the data is NULL\n");
    for (const whittle_optimized* made : {full, cut, wrong}) whittle_optimized_destroy(made);
}

TEST(PreparedInC, AFailureIsRepeatedByEachVariant) {
    const whittle_prepared* prepared = whittle_prepare(branching().data(), 3, nullptr);
    const whittle_optimized* made = whittle_specialize(prepared, nullptr);
    EXPECT_EQ(prepared->outcome, WHITTLE_OUTCOME_FAILED);
    EXPECT_TRUE(contains(prepared->messages, "truncated"));
    EXPECT_STREQ(made->messages, prepared->messages);
    whittle_optimized_destroy(made);
    whittle_prepared_destroy(prepared);
}

}  // namespace
}  // namespace whittle::testing
