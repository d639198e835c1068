// The optimizer does not validate, so any words must be safe. WHITTLE_DAMAGE_ROUNDS makes it longer.
#include "passes/modules.hpp"
#include "random/trial.hpp"
#include "support/error.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

namespace whittle::testing {
namespace {

void damage(spirv::Words& words, const std::vector<std::uint32_t>& starts, std::mt19937& random) {
    const auto below = [&](std::size_t limit) { return static_cast<std::uint32_t>(random() % limit); };
    const std::uint32_t start = starts[below(starts.size())];
    const std::uint32_t other = starts[below(starts.size())];
    const std::uint32_t length = std::max(words[start] >> 16, 2U);
    std::uint32_t& word = words[std::min<std::size_t>(start + 1 + below(length - 1), words.size() - 1)];
    switch (below(9)) {
    case 8: {  // its last operands become OpNops, and it may get another type
        const std::uint32_t kept = std::min(length, 3 + below(2));
        if (std::size_t{start} + length > words.size() || std::size_t{other} + 1 >= words.size()) break;
        std::fill_n(words.begin() + start + kept, length - kept, 1U << 16);
        words[start] = kept << 16 | (words[start] & 0xFFFF);
        if (below(2) == 0) words[start + 1] = words[other + 1];
        break;
    }
    case 0: words[start] = (words[start] & 0xFFFF0000) | (words[other] & 0xFFFF); break;
    case 1: word = static_cast<std::uint32_t>(random()); break;
    case 2: word = below(5); break;
    case 3: word += below(9) - 4; break;
    case 4: word = words[std::min<std::size_t>(other + 1 + below(2), words.size() - 1)]; break;
    case 5: word = below(word + 1ULL); break;
    default: word = below(words[3]); break;
    }
}

TEST(Damage, ACompositeOfNoPartsIsSafe) {
    spirv::Words words = compile(
        "void main() { vec2 v = vec2(src[0], src[1]) * vec2(src[2], src[3]); dst[0] = uint(v.x * v.y); }");
    const spirv::Words whole = words;
    std::uint32_t no_lanes = 0;
    for (const spirv::Instruction inst : spirv::Binary(whole)) {
        if (inst.op == spirv::Op::TypeStruct) no_lanes = inst.word(1);
        if (inst.op != spirv::Op::CompositeConstruct) continue;
        words[inst.offset] = 3U << 16 | inst.opcode();
        words[inst.offset + 1] = no_lanes;
        words[inst.offset + 3] = words[inst.offset + 4] = 1U << 16;
    }
    ASSERT_NE(words, whole);
    for (const Diagnostic& diagnostic : optimize(words).diagnostics)
        EXPECT_FALSE(is_internal(diagnostic)) << diagnostic.message;
}

TEST(Damage, EveryOutcomeIsAResultOrAMessage) {
    const char* wanted = std::getenv("WHITTLE_DAMAGE_ROUNDS");
    const unsigned long rounds = wanted != nullptr ? std::strtoul(wanted, nullptr, 10) : 20;
    std::array<unsigned, 3> outcomes{};
    for (std::uint32_t seed = 0; seed < rounds; ++seed) {
        const spirv::Words raw = random::compile_shader(seed);
        std::mt19937 random(seed);
        for (const spirv::Words& whole : {raw, optimize(raw).words}) {
            std::vector<std::uint32_t> starts;
            for (const spirv::Instruction inst : spirv::Binary(whole)) starts.push_back(inst.offset);
            for (std::uint32_t attempt = 0; attempt < 150; ++attempt) {
                spirv::Words words = whole;
                for (std::uint32_t i = 0; i <= attempt % 3; ++i) damage(words, starts, random);
                if (attempt % 50 == 0) words.resize(random() % words.size());
                OptimizeOptions options;
                options.level = attempt % 4 == 0 ? Level::Size : Level::Speed;
                options.strip = attempt % 7 == 0;
                if (attempt % 5 == 0) options.specializations = {{0, "3"}, {2, "true"}};
                const OptimizeResult result = optimize(words, options);
                ++outcomes.at(static_cast<std::size_t>(result.outcome));
                ASSERT_EQ(result.words.empty(), result.outcome == Outcome::Failed);
                ASSERT_TRUE(result.outcome == Outcome::Optimized || !result.diagnostics.empty());
                for (const Diagnostic& diagnostic : result.diagnostics)
                    ASSERT_FALSE(is_internal(diagnostic)) << diagnostic.message;
            }
        }
    }
    // The damage is neither all harmless nor all stopped at the door.
    for (const unsigned count : outcomes) EXPECT_GT(count, 0U);
}

}  // namespace
}  // namespace whittle::testing
