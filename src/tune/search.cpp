// The first round times each level and each cost model. Every later one starts from the best optimized build
// so far, and skips or forces one more pass, or takes one such choice back. The best of many noisy times is
// likely to be a lucky one, so the verdict comes from a last measurement, of new pipelines.
#include "tune/search.hpp"

#include "check/timing.hpp"
#include "support/error.hpp"
#include "support/parallel.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

namespace whittle::tune {
namespace {

using passes::Pass;

/// A smaller gain does not carry over from one run of a program to the next.
constexpr double kLeastGain = 0.01;
/// How sure a gain must be, in standard deviations of the sign test.
constexpr double kSureToGoOn = 1.5;
constexpr double kSureToWin = 3;
/// Other devices, or the host, rely on what these do.
constexpr std::array kNoChoices{Pass::avoid_driver_faults, Pass::remove_blocks, Pass::drop_assumptions,
                                Pass::relate_masks};

const Recipe kUnoptimized{Level::None};

double median(const Judge::Samples& samples) { return check::quartiles(samples).median; }

/// Each sample of `a` over the one of `b` beside it, in rising order. The device's drift cancels in them.
std::vector<double> ratios(const Judge::Samples& a, const Judge::Samples& b) {
    std::vector<double> result(a.size());
    std::ranges::transform(a, b, result.begin(), [](double x, double y) { return x / std::max(y, 1e-9); });
    std::ranges::sort(result);
    return result;
}

/// Whether the whole confidence interval of the median ratio shows that gain.
bool beats(const Judge::Samples& a, const Judge::Samples& b, double gain, double deviations) {
    const auto count = static_cast<double>(a.size());
    const auto bound = static_cast<std::size_t>((count + deviations * std::sqrt(count)) / 2);
    return ratios(a, b)[std::min(bound, a.size() - 1)] < 1 - gain;
}

std::vector<Recipe> starting_points() {
    std::vector<Recipe> recipes{{Level::Size}};
    for (std::size_t model = 1; model < passes::kTuneForNames.size(); ++model)
        recipes.push_back({Level::Speed, static_cast<TuneFor>(model)});
    return recipes;
}

std::vector<Recipe> neighbours(const Recipe& recipe, const passes::Tally& tally) {
    std::vector<Recipe> recipes;
    const auto toggle = [&](std::vector<std::string> Recipe::*list, const char* name, bool can_matter) {
        Recipe next = recipe;
        if (std::erase(next.*list, name) == 0) {
            if (!can_matter) return;
            (next.*list).emplace_back(name);
        }
        recipes.push_back(std::move(next));
    };
    for (std::size_t i = 0; i < passes::kPasses.size(); ++i) {
        if (std::ranges::count(kNoChoices, static_cast<Pass>(i)) != 0) continue;
        const passes::Tally::Row& did = tally.passes[i];
        toggle(&Recipe::skips, passes::kPasses[i].name, did.changes != 0);
        toggle(&Recipe::forces, passes::kPasses[i].name, did.runs + did.changes != 0);
    }
    return recipes;
}

struct Candidate {
    Recipe recipe;
    Build build;
    std::optional<Judge::Contestant> contestant{};
};

class Search {
public:
    Search(const Builder& build, Judge& judge, const SearchOptions& options, driver::Diagnostics& diagnostics)
        : build_(build), judge_(judge), options_(options), diagnostics_(diagnostics), start_(judge.now()) {}

    Result run() {
        const Candidate& input = admit({kUnoptimized, build_(kUnoptimized)});
        if (!input.contestant) throw Unsupported("the unoptimized build does not agree with its source");
        const Candidate& usual = admit({{}, build_({})});

        const Candidate* best = &usual;
        std::vector<Recipe> recipes = starting_points();
        for (std::uint32_t round = 1; !is_cut_short_; ++round) {
            const Candidate* const before = best;
            best = &race(round, input, *best, admit_all(recipes));
            if (best == before && round > 1) break;
            recipes = neighbours(best->recipe, best->build.tally);
        }
        return confirm(input, usual, *best);
    }

private:
    /// A module is compiled once, however many recipes give it.
    const Candidate& admit(Candidate candidate) {
        const auto [known, is_new] = contestants_.try_emplace(candidate.build.words);
        if (is_new) known->second = judge_.admit(candidate.build.words, driver::as_flags(candidate.recipe));
        candidate.contestant = known->second;
        return candidates_.emplace_back(std::move(candidate));
    }

    /// Those that give a new module, which writes the right bytes.
    std::vector<const Candidate*> admit_all(const std::vector<Recipe>& recipes) {
        std::vector<Build> builds(recipes.size());
        std::vector<std::string> failures(recipes.size());
        parallel_for(recipes.size(), 0, [&](std::size_t i) {
            try {
                builds[i] = build_(recipes[i]);
            } catch (const Error& error) {
                failures[i] = error.diagnostic().message;
            }
        });
        std::vector<const Candidate*> admitted;
        for (std::size_t i = 0; i < recipes.size() && !is_cut_short_; ++i) {
            if (!failures[i].empty()) {
                diagnostics_.push_back(
                    {Severity::Warning, driver::as_flags(recipes[i]) + " is left out: " + failures[i], {}});
            } else if (!contestants_.contains(builds[i].words)) {
                is_cut_short_ = judge_.now() - start_ >= options_.budget;
                if (is_cut_short_) break;
                const Candidate& candidate = admit({recipes[i], std::move(builds[i])});
                if (candidate.contestant) admitted.push_back(&candidate);
            }
            options_.on_build(i + 1, recipes.size());
        }
        return admitted;
    }

    /// The fastest challenger that beats the holder, or else the holder.
    const Candidate& race(std::uint32_t round, const Candidate& input, const Candidate& holder,
                          const std::vector<const Candidate*>& challengers) {
        if (challengers.empty()) return holder;
        const Judge::Contestant baseline = input.contestant.value_or(0);
        std::vector field{baseline, holder.contestant.value_or(baseline)};
        for (const Candidate* challenger : challengers)
            field.push_back(challenger->contestant.value_or(baseline));
        const std::vector<Judge::Samples> samples = judge_.time(field, Judge::Care::Quick);

        std::size_t winner = 1;
        for (std::size_t i = 2; i < field.size(); ++i) {
            const bool may_win = !holder.contestant || beats(samples[i], samples[1], kLeastGain, kSureToGoOn);
            if (may_win && (winner == 1 || median(ratios(samples[i], samples[winner])) < 1)) winner = i;
        }
        const Candidate& best = winner == 1 ? holder : *challengers[winner - 2];
        options_.on_round(
            {round, challengers.size(), best.recipe, median(ratios(samples[winner], samples[0]))});
        return best;
    }

    /// The input wins a tie with -O, and both win one with the best of the search.
    Result confirm(const Candidate& input, const Candidate& usual, const Candidate& best) {
        std::vector<const Candidate*> finalists;
        std::vector<Judge::Contestant> field;
        const auto enter = [&](const Candidate& candidate) {
            const auto contestant = judge_.admit(candidate.build.words, driver::as_flags(candidate.recipe));
            if (!contestant) throw Unsupported("a build that wrote the right bytes does not do so again");
            finalists.push_back(&candidate);
            field.push_back(*contestant);
            return field.size() - 1;
        };
        enter(input);
        enter(input);
        const std::size_t of_usual =
            !usual.contestant || usual.contestant == input.contestant ? 0 : enter(usual);
        if (&best != &usual) enter(best);
        const std::vector<Judge::Samples> samples = judge_.time(field, Judge::Care::Thorough);

        const double noise = std::abs(median(ratios(samples[1], samples[0])) - 1);
        std::size_t winner = 0;
        for (std::size_t i = 2; i < field.size(); ++i) {
            const auto is_beaten = [&](std::size_t other) {
                return beats(samples[i], samples[other], std::max(kLeastGain, noise), kSureToWin);
            };
            if (is_beaten(0) && is_beaten(1) && is_beaten(winner)) winner = i;
        }
        const auto timed =
            std::ranges::count_if(contestants_, [](const auto& each) { return each.second.has_value(); });
        return {finalists[winner]->recipe,
                finalists[winner]->build.words,
                median(samples[winner]),
                median(samples[0]),
                usual.contestant ? std::optional(median(samples[of_usual])) : std::nullopt,
                noise,
                static_cast<std::size_t>(timed),
                is_cut_short_};
    }

    const Builder& build_;
    Judge& judge_;
    const SearchOptions& options_;
    driver::Diagnostics& diagnostics_;
    const std::chrono::steady_clock::time_point start_;
    std::deque<Candidate> candidates_;
    std::map<spirv::Words, std::optional<Judge::Contestant>> contestants_;
    bool is_cut_short_ = false;
};

}  // namespace

Result search(const Builder& build, Judge& judge, const SearchOptions& options,
              driver::Diagnostics& diagnostics) {
    return Search(build, judge, options, diagnostics).run();
}

}  // namespace whittle::tune
