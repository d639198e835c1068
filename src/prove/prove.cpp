// There are several ways to read two shaders, and it is not known which will work. So each is tried with a
// little effort, and then those that are left with more. Between the rounds, a difference is looked for.
#include "prove/prove.hpp"

#include "prove/refine.hpp"
#include "prove/solver.hpp"
#include "prove/witness.hpp"
#include "support/error.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace whittle::prove {
namespace {

/// For one attempt, by effort.
constexpr std::array<std::uint64_t, Solver::kEfforts> kWork{2'000'000, 40'000'000, 400'000'000,
                                                            ~std::uint64_t{0}};
constexpr unsigned kManyTurns = 64;
constexpr unsigned kFewTurns = 4;
constexpr const char* kApart = "no read-only buffer overlaps one that is written";
constexpr const char* kWhole =
    "no buffer's range ends inside a word or vector that the second shader accesses whole";

struct Attempt {
    Unrolling unrolling;
    unsigned turns;
    bool resolves_barriers;
    Overlap overlap;
    bool is_over = false;
    bool is_too_large = false;
    bool has_loops = true;  ///< that are not unrolled
};

class Prover {
public:
    Prover(Pair& pair, const ProveOptions& options)
        : pair_(pair), options_(options), work_(options.most_work) {
        if (options.most_seconds)
            deadline_ = Budget::Clock::now() +
                        std::chrono::duration_cast<Budget::Clock::duration>(
                            std::chrono::duration<double>(std::min(*options.most_seconds, 1e9)));
        reading_.assumes_in_bounds = options.assumes_in_bounds;
    }

    /// Of the pair's present entry points.
    Proof run() {
        proof_ = {};
        proof_.run.job.assumes_in_bounds = options_.assumes_in_bounds;
        if (pair_.modules[0].entry_points.size() > 1)
            proof_.run.job.entry = pair_.entry_name(0, pair_.entries[0]);
        proof_.run.needs_evidence = false;
        std::vector<Attempt> attempts = plan_attempts();
        std::vector<Jobs> searches{Jobs::Plain,       Jobs::Overlapping, Jobs::Short,
                                   Jobs::Specialized, Jobs::Large,       Jobs::Long};
        if (!options_.seeks_difference) searches.clear();
        for (unsigned effort = 0; effort < Solver::kEfforts && !is_spent(); ++effort) {
            const auto is_wanted = [&](const Attempt& attempt) {
                return !attempt.is_over && (proof_.verdict == Verdict::None ||
                                            (needs(kApart) && attempt.overlap == Overlap::Any));
            };
            const Attempt* usual = nullptr;
            for (Attempt& attempt : attempts) {
                // The other ways to read loops only make up for what the usual one cannot do.
                if (attempt.turns == kManyTurns && attempt.unrolling == Unrolling::Counted) usual = &attempt;
                const bool is_needless =
                    usual != &attempt && !attempt.resolves_barriers &&
                    (attempt.turns == kFewTurns ? !usual->is_too_large : !usual->has_loops);
                if (is_wanted(attempt) && !is_needless &&
                    (attempt.overlap == Overlap::Any ||
                     (may_overlap_ && (attempts[0].is_over || effort > 0))))
                    try_to_prove(attempt, effort);
            }
            // A condition is never put where an ordinary job shows that it is needed.
            const bool is_in_doubt = proof_.verdict == Verdict::None || needs(kApart) || needs(kWhole);
            if (!is_in_doubt) break;
            if (proof_.verdict == Verdict::Proved)
                std::erase_if(searches, [](Jobs jobs) { return jobs != Jobs::Overlapping; });
            const bool is_suspect =
                attempts[0].is_over || attempts[0].has_loops || proof_.verdict == Verdict::Proved;
            while (is_suspect && !searches.empty() && proof_.verdict != Verdict::Different &&
                   search(searches[0], effort))
                searches.erase(searches.begin());
            if (effort == 0 && proof_.verdict != Verdict::Different &&
                (options_.seeks_difference || (proof_.verdict == Verdict::Proved && !options_.is_strict)))
                test();
            if (proof_.verdict == Verdict::Different || (proof_.verdict == Verdict::Proved && effort > 0))
                break;
        }
        if (proof_.verdict == Verdict::Proved && options_.is_strict && !proof_.conditions.empty())
            return {Verdict::None,
                    {},
                    fmt::format("they are the same only if {}", fmt::join(proof_.conditions, ", and "))};
        if (proof_.verdict == Verdict::None && is_spent())
            proof_.reason = (work_ == 0 ? "the work ran out" : "the time ran out") +
                            (proof_.reason.empty() ? "" : "; " + proof_.reason);
        if (proof_.verdict != Verdict::None) proof_.reason.clear();
        return proof_;
    }

private:
    std::vector<Attempt> plan_attempts() const {
        std::vector<Attempt> attempts;
        for (const Overlap overlap : {Overlap::Any, Overlap::Written}) {
            if (overlap != Overlap::Any && options_.is_strict && !options_.seeks_difference) break;
            attempts.push_back({Unrolling::Counted, kManyTurns, false, overlap});
            if (pair_.has_loops) {
                attempts.push_back({Unrolling::Counted, kFewTurns, false, overlap});
                attempts.push_back({Unrolling::Feasible, kManyTurns, false, overlap});
            }
            if (pair_.has_barriers) attempts.push_back({Unrolling::Feasible, kManyTurns, true, overlap});
        }
        return attempts;
    }

    bool needs(const char* condition) const { return std::ranges::count(proof_.conditions, condition) != 0; }
    bool is_spent() const { return work_ == 0 || (deadline_ && Budget::Clock::now() > *deadline_); }

    /// Runs `task` on a share of the work, and again if it needs constants fixed. False if the share ran out.
    bool with_budget(unsigned effort, const std::function<void(Budget&)>& task) {
        const std::uint64_t share = std::min(work_, kWork[effort]);
        Budget budget(share, deadline_);
        const auto attempt = [&] {
            while (!is_spent()) {
                try {
                    task(budget);
                    return true;
                } catch (const NeedsConstants& needed) {
                    reading_.fixed_constants.insert(needed.ids.begin(), needed.ids.end());
                } catch (const Exhausted&) {
                    break;
                }
            }
            return false;
        };
        const bool has_finished = attempt();
        if (!budget.is_late()) work_ -= share - budget.left();
        return has_finished;
    }

    void try_to_prove(Attempt& attempt, unsigned effort) {
        std::string reason = "the shaders are too large";
        attempt.is_too_large = !with_budget(effort, [&](Budget& budget) {
            Reading reading = reading_;
            reading.unrolling = attempt.unrolling;
            reading.turns = attempt.turns;
            reading.resolves_barriers = attempt.resolves_barriers;
            may_overlap_ |= attempt.resolves_barriers;
            try {
                Encoding encoding(pair_, reading, attempt.overlap, budget);
                may_overlap_ |= encoding.memory.has_used_overlap();
                attempt.has_loops = !encoding.a.loops.empty() || !encoding.b.loops.empty();
                reason = "the solver could not settle it";
                const Refinement result =
                    refine(encoding.terms, encoding.memory, encoding.a, encoding.b, effort);
                attempt.is_over = result.answer != Answer::Open;
                if (result.answer == Answer::Holds) accept(encoding, attempt);
                reason = attempt.is_over ? "they may differ in " + result.about + ", but no run has shown it"
                                         : "the solver could not settle " + result.about;
            } catch (const Unsupported& error) {
                attempt.is_over = true;
                reason = error.diagnostic().message;
            }
        });
        // The first way is the usual one.
        if (proof_.reason.empty() ||
            (attempt.overlap == Overlap::Any && attempt.unrolling == Unrolling::Counted &&
             attempt.turns == kManyTurns && !is_spent()))
            proof_.reason = reason;
    }

    void accept(Encoding& encoding, const Attempt& attempt) {
        std::vector<std::string> conditions;
        if (attempt.overlap != Overlap::Any) conditions.emplace_back(kApart);
        if (!options_.assumes_in_bounds && has_wider_access(encoding.terms, encoding.a, encoding.b))
            conditions.emplace_back(kWhole);
        if (!reading_.fixed_constants.empty())
            conditions.push_back(
                fmt::format("the specialization constants that size arrays ({}) have their defaults",
                            fmt::join(reading_.fixed_constants, ", ")));
        proof_.verdict = Verdict::Proved;
        proof_.conditions = std::move(conditions);
    }

    void differ(check::Report report) {
        proof_.verdict = Verdict::Different;
        proof_.conditions.clear();
        proof_.report = std::move(report);
    }

    /// Returns whether there is no point in trying again.
    bool search(Jobs jobs, unsigned effort) {
        Witness witness;
        const std::set<std::uint32_t> fixed = reading_.fixed_constants;
        const bool has_finished = with_budget(effort, [&](Budget& budget) {
            try {
                witness = find_witness(pair_, reading_, jobs, proof_.run, effort, budget);
            } catch (const Error&) {
                return;  // the executor cannot run them, or they differ in their outline
            }
        });
        reading_.fixed_constants = fixed;
        if (witness.report) differ(std::move(*witness.report));
        return has_finished && witness.is_final;
    }

    /// Generated inputs reach what is not modelled, such as images and other invocations.
    void test() {
        if (is_spent() && proof_.verdict == Verdict::None) return;
        try {
            if (check::Report report = check::check_on_cpu(*pair_.shaders[0], *pair_.shaders[1], proof_.run);
                report.difference)
                differ(std::move(report));
        } catch (const Error&) {
            return;  // the executor cannot run them
        }
    }

    Pair& pair_;
    const ProveOptions& options_;
    std::uint64_t work_;
    std::optional<Budget::Clock::time_point> deadline_;
    Reading reading_;
    bool may_overlap_ = false;
    Proof proof_;
};

/// The second shader's entry point for one of the first's.
std::size_t counterpart(const Pair& pair, std::size_t entry) {
    const auto& others = pair.modules[1].entry_points;
    const bool are_alone = others.size() == 1 && pair.modules[0].entry_points.size() == 1;
    for (std::size_t i = 0; i < others.size(); ++i) {
        if (others[i].model == pair.modules[0].entry_points[entry].model &&
            (are_alone || pair.entry_name(1, i) == pair.entry_name(0, entry)))
            return i;
    }
    throw Error({Severity::Error,
                 "it has no entry point " + pair.entry_name(0, entry) + " of the first shader's stage",
                 pair.shaders[1]->name});
}

}  // namespace

Proof prove(const check::Shader& a, const check::Shader& b, const ProveOptions& options) {
    std::optional<Pair> pair;
    try {
        pair.emplace(a, b);
    } catch (const Unsupported& error) {
        return {Verdict::None, {}, error.diagnostic().message};
    }
    Prover prover(*pair, options);
    std::optional<Proof> all;
    for (std::size_t entry = 0; entry < pair->modules[0].entry_points.size(); ++entry) {
        if (!options.entry.empty() && pair->entry_name(0, entry) != options.entry) continue;
        pair->entries = {entry, counterpart(*pair, entry)};
        Proof own = prover.run();
        if (own.verdict == Verdict::Different) return own;
        if (!all || (all->verdict == Verdict::Proved && own.verdict == Verdict::None)) all = own;
        for (const std::string& condition : own.conditions) {
            if (all->verdict == Verdict::Proved && std::ranges::count(all->conditions, condition) == 0)
                all->conditions.push_back(condition);
        }
    }
    if (!all)
        throw Error(
            {Severity::Error,
             options.entry.empty() ? "it has no entry point" : "no entry point is called " + options.entry,
             a.name});
    return *all;
}

std::string summary(const check::Setting& setting, const Proof& proof) {
    if (proof.verdict == Verdict::Different) return check::summary(setting, proof.report);
    if (proof.verdict == Verdict::None) return "no verdict: " + proof.reason;
    return fmt::format("proved: {} writes the same bytes as {} on every input{}{}", setting.b, setting.a,
                       proof.conditions.empty() ? "" : "\n  if ",
                       fmt::join(proof.conditions, ",\n  and if "));
}

std::string to_json(const check::Setting& setting, const Proof& proof) {
    using Json = nlohmann::ordered_json;
    constexpr int kJsonVersion = 1;
    static constexpr const char* kVerdicts[] = {"proved", "different", "none"};
    Json json = {{"version", kJsonVersion}, {"verdict", kVerdicts[static_cast<int>(proof.verdict)]}};
    if (proof.verdict == Verdict::Proved) json["conditions"] = proof.conditions;
    if (proof.verdict == Verdict::None) json["reason"] = proof.reason;
    if (proof.verdict == Verdict::Different) {
        const Json run = Json::parse(check::to_json(setting, proof.report));
        for (const char* key : {"difference", "input", "rebinding", "saved", "cause"}) {
            if (run.contains(key)) json[key] = run[key];
        }
    }
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace whittle::prove
