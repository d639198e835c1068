// The optimizer with its passes in view: what a caller can ask to see, and what it is told.
#pragma once

#include <whittle/optimize.hpp>

#include <array>
#include <bitset>
#include <chrono>
#include <functional>

namespace whittle::ir {
struct Function;
}

namespace whittle::passes {

enum class Pass : std::uint8_t {
#define PASS(name, purpose) name,
#define FUNCTION_PASS PASS
#include "passes/passes.inc"
};

inline constexpr std::array kPasses{
#define PASS(name, purpose) PassInfo{#name, purpose},
#define FUNCTION_PASS PASS
#include "passes/passes.inc"
};

constexpr std::size_t number(Pass pass) { return static_cast<std::size_t>(pass); }
constexpr const char* name_of(Pass pass) { return kPasses[number(pass)].name; }
/// Throws Error.
Pass find_pass(std::string_view name);

/// As --tune-for spells them, in the order of TuneFor.
inline constexpr std::array<std::string_view, 4> kTuneForNames{"any", "nvidia", "amd", "literal"};
std::optional<TuneFor> parse_tune_for(std::string_view name);

struct Context;
struct Rule;

/// Works as a FUNCTION_PASS does.
using Search = std::function<bool(Context&, ir::Function&)>;

struct Watch {
    std::bitset<kPasses.size()> prints_after{};
    bool measures = false;  ///< fills in the Tally
#ifdef NDEBUG
    bool verifies = false;
#else
    bool verifies = true;  ///< the IR, after each pass
#endif
    /// The input has passed validation, so if it seems malformed the fault is ours.
    bool trusts_input = false;
    /// The pass search_words. The caller brings it, since it needs the prover.
    Search search{};

    // For find_culprit. A step is one run of a pass, or one try of the peephole or a rule.
    std::uint64_t most_steps = UINT64_MAX;
    /// The passes that every output needs run after the last step.
    bool finishes = true;
    /// Which way to inline, where -Os would try both.
    std::optional<bool> inlines_sparingly{};
};

struct Tally {
    using Seconds = std::chrono::duration<double>;
    struct Row {
        std::uint64_t runs = 0;
        std::uint64_t changes = 0;
        Seconds time{};  ///< with that of the peephole and the rules within it
    };
    std::array<Row, kPasses.size()> passes{};
    std::vector<std::uint64_t> rules;  ///< uses, in the order of all_rules
    Seconds other_time{};              ///< mostly reading and writing

    Tally& operator+=(const Tally& other);
};

struct Trace {
    Tally tally;
    std::string printed;
    std::uint64_t steps = 0;
    struct Step {
        Pass pass;
        const Rule* rule;
        std::optional<Pass> within;
    };
    std::optional<Step> last_step;
    std::optional<bool> inlined_sparingly;
};

/// whittle::optimize is this with nothing watched.
OptimizeResult optimize(std::span<const std::uint32_t> words, const OptimizeOptions& options,
                        const Watch& watch, Trace& trace);

struct Culprit {
    std::string pass;  ///< empty if the module is wrong even with no pass
    std::string rule{};
    std::string within{};       ///< the pass that had it run, and that may be at fault instead
    bool is_avoidable = false;  ///< by skipping that pass
};

/// Bisects the steps of a build whose output is wrong, for the first after which it is. None if the whole
/// build turns out right.
std::optional<Culprit> find_culprit(std::span<const std::uint32_t> words, const OptimizeOptions& options,
                                    const std::function<bool(std::span<const std::uint32_t>)>& is_wrong);
/// A clause for a message.
std::string to_string(const Culprit& culprit);

}  // namespace whittle::passes
