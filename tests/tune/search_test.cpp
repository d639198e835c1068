// The search, with an optimizer, a device and a clock that are made up.
#include "tune/search.hpp"

#include "common/scratch.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <map>

namespace whittle::tune {
namespace {

using passes::Pass;
using testing::contains;

/// A module is one word, with a bit for each choice that changes it.
enum Bit : std::uint8_t { Optimized = 1, Small = 2, Literal = 4, Branches = 8, Unrolled = 16, Faulty = 32 };

Build pretend_to_build(const Recipe& recipe) {
    const auto has = [](const std::vector<std::string>& names, const char* name) {
        return std::ranges::count(names, name) != 0;
    };
    Build build{{0}, {}};
    if (recipe.level == Level::None) return build;
    std::uint32_t& word = build.words[0] = Optimized;
    if (recipe.level == Level::Size) word |= Small;
    if (recipe.tune_for == TuneFor::Literal) word |= Literal;
    if (has(recipe.skips, "make_selects")) word |= Branches;
    if (has(recipe.forces, "unroll_loops")) word |= Unrolled;
    if (has(recipe.skips, "avoid_driver_faults")) word |= Faulty;
    build.tally.passes[number(Pass::make_selects)].changes = (word & Branches) != 0 ? 0 : 1;
    build.tally.passes[number(Pass::unroll_loops)].runs = 1;
    build.tally.passes[number(Pass::avoid_driver_faults)].changes = 1;
    return build;
}

class Searching : public ::testing::Test, public Judge {
protected:
    std::optional<Contestant> admit(spirv::WordSpan module, const std::string&) override {
        clock += std::chrono::seconds(1);
        if ((module[0] & wrong) != 0) return std::nullopt;
        compiled.push_back(module[0]);
        return static_cast<Contestant>(compiled.size() - 1);
    }

    std::vector<Samples> time(std::span<const Contestant> contestants, Care care) override {
        std::vector<Samples> all;
        for (const Contestant contestant : contestants) {
            Samples& samples = all.emplace_back();
            for (std::uint32_t i = 0; i < 40; ++i) {
                double time = 1000 * disturb(contestant, care, i);
                for (const auto& [bit, factor] : factors)
                    time *= (compiled[contestant] & bit) != 0 ? factor : 1;
                samples.push_back(time);
            }
        }
        return all;
    }

    std::chrono::steady_clock::time_point now() const override { return clock; }

    std::string winner() {
        result = search(build, *this, options, diagnostics);
        EXPECT_EQ(result.words, pretend_to_build(result.recipe).words);
        return driver::as_flags(result.recipe);
    }

    Builder build = pretend_to_build;
    std::map<std::uint32_t, double> factors;
    std::uint32_t wrong = 0;
    std::function<double(Contestant, Care, std::uint32_t sample)> disturb = [](auto...) { return 1.0; };
    SearchOptions options;

    std::chrono::steady_clock::time_point clock;
    std::vector<std::uint32_t> compiled;
    driver::Diagnostics diagnostics;
    Result result;
};

TEST_F(Searching, CombinesTheChoicesThatGain) {
    factors = {{Optimized, 0.9}, {Small, 1.2}, {Literal, 0.9}, {Branches, 0.8}, {Unrolled, 0.5}};
    std::vector<double> ratios;
    options.on_round = [&](const Round& round) { ratios.push_back(round.ratio); };
    EXPECT_EQ(winner(), "-O --tune-for literal --skip-pass make_selects --force-pass unroll_loops");
    EXPECT_DOUBLE_EQ(result.time, 324);
    EXPECT_DOUBLE_EQ(result.input_time, 1000);
    EXPECT_DOUBLE_EQ(result.default_time.value_or(0), 900);
    EXPECT_FALSE(result.is_cut_short);
    ASSERT_EQ(ratios.size(), 3);
    EXPECT_DOUBLE_EQ(ratios[1], 0.405);
}

TEST_F(Searching, FindsThePassThatMakesTheDefaultSlow) {
    factors = {{Optimized, 3}, {Branches, 0.25}};
    EXPECT_EQ(winner(), "-O --skip-pass make_selects");
}

TEST_F(Searching, KeepsTheInputUnlessABuildIsClearlyFaster) {
    for (const double factor : {1.5, 1.0, 0.995}) {
        factors = {{Optimized, factor}};
        EXPECT_EQ(winner(), "-O0") << factor;
    }
}

TEST_F(Searching, PrefersTheDefaultToARecipeThatGainsNothingMore) {
    factors = {{Optimized, 0.5}, {Branches, 0.995}};
    EXPECT_EQ(winner(), "-O");
}

TEST_F(Searching, DropsAWinnerThatWasOnlyLucky) {
    disturb = [&](Contestant who, Care care, std::uint32_t) {
        return care == Care::Quick && (compiled[who] & Branches) != 0 ? 0.7 : 1;
    };
    EXPECT_EQ(winner(), "-O0");
}

TEST_F(Searching, TakesNoGainThatIsWithinTheNoise) {
    factors = {{Optimized, 0.96}};
    EXPECT_EQ(winner(), "-O");
    // The samples scatter widely.
    disturb = [](Contestant who, Care, std::uint32_t sample) {
        return 1 + 0.1 * (sample * (who + 1) % 41 % 7);
    };
    EXPECT_EQ(winner(), "-O0");
    // Two pipelines of one module differ.
    disturb = [&](Contestant who, Care, std::uint32_t) {
        return who > 0 && compiled[who] == 0 && compiled[who - 1] == 0 ? 1.06 : 1;
    };
    EXPECT_EQ(winner(), "-O0");
    EXPECT_NEAR(result.noise, 0.06, 1e-9);
}

TEST_F(Searching, SeesAGainThroughADriftingClock) {
    factors = {{Optimized, 0.96}};
    disturb = [](Contestant, Care, std::uint32_t sample) { return 1 + 0.05 * sample; };
    EXPECT_EQ(winner(), "-O");
}

TEST_F(Searching, NeverTakesABuildThatWritesOtherBytes) {
    factors = {{Optimized, 0.9}, {Branches, 0.1}};
    wrong = Branches;
    EXPECT_EQ(winner(), "-O");
    wrong = Optimized;
    EXPECT_EQ(winner(), "-O0");
    EXPECT_FALSE(result.default_time);
}

TEST_F(Searching, KeepsThePassesThatOtherDevicesNeed) {
    factors = {{Optimized, 0.9}, {Faulty, 0.1}};
    EXPECT_EQ(winner(), "-O");
}

TEST_F(Searching, CompilesEqualModulesOnce) {
    winner();
    EXPECT_EQ(result.builds, 6);
    // The last measurement has two new pipelines of the input, and one of -O.
    EXPECT_EQ(compiled.size(), 6 + 3);
}

TEST_F(Searching, EndsWithItsBudgetAndStillConfirms) {
    factors = {{Optimized, 0.9}, {Small, 0.9}, {Literal, 0.1}};
    options.budget = std::chrono::seconds(3);
    EXPECT_EQ(winner(), "-Os");
    EXPECT_TRUE(result.is_cut_short);
}

TEST_F(Searching, GoesOnAfterABuildThatFails) {
    factors = {{Branches, 0.5}};
    build = [](const Recipe& recipe) {
        if (recipe.level == Level::Size) throw Error("it is invalid");
        return pretend_to_build(recipe);
    };
    EXPECT_EQ(winner(), "-O --skip-pass make_selects");
    ASSERT_EQ(diagnostics.size(), 1);
    EXPECT_TRUE(contains(diagnostics[0].message, "-Os is left out: it is invalid"));
}

}  // namespace
}  // namespace whittle::tune
