// Changes the words that one invocation reads until one of its comparisons comes out another way.
#pragma once

#include "check/random.hpp"
#include "check/trial.hpp"

namespace whittle::check {

/// One scalar of an input.
struct Knob {
    std::uint8_t* at = nullptr;
    Scalar scalar{};
    std::optional<std::uint32_t> resource;

    /// Floats are recoded so that their order is that of the numbers.
    std::uint64_t get() const;
    /// Returns false, and changes nothing, for a value that generated inputs never have: see
    /// docs/internals/check.md.
    bool set(std::uint64_t value) const;
};

/// The scalar of an input that holds a byte, unless the user gave its value.
std::optional<Knob> knob_at(const Plan& plan, Case& input, const std::uint8_t* at);

struct Aim {
    std::uint32_t site = 0;
    std::array<bool, 3> orders{};  ///< any of these will do
    /// Which comparison of the trace; without it, any at the site.
    std::optional<std::size_t> position;
};

/// What a search may spend, in steps of 64 lanes. It is no time, so that results are the same everywhere.
using Effort = std::int64_t;

/// What a run on one workgroup has taken.
Effort effort_of(const exec::Program& program, const exec::Outcome& outcome);

class Search {
public:
    /// `program` has Probe::Comparisons. The search edits `input`, and takes what it spends from `effort`.
    Search(const Plan& plan, const exec::Program& program, Case& input, exec::Invocation invocation,
           Effort& effort);

    /// Of the input as it is now.
    const exec::Trace& trace() const { return trace_; }
    /// What the invocation read, the latest first.
    std::vector<Knob> knobs() const;
    /// Turns one of `knobs`, and returns it; if none helps, the input is as it was.
    std::optional<Knob> reach(const Aim& aim, std::span<const Knob> knobs);
    /// Moves a knob at random, as far as the invocation keeps its ASSUMEs.
    void jiggle(const Knob& knob, Random& random);

private:
    struct Gap;

    /// Returns whether it ended.
    bool run(std::uint64_t step_limit);
    Gap gap(const Aim& aim) const;
    Gap gap_with(const Aim& aim, const Knob& knob, std::uint64_t value);
    bool turn(const Aim& aim, const Knob& knob, const Gap& start);

    const Plan& plan_;
    const exec::Program& program_;
    Case& input_;
    exec::RunOptions options_;
    Effort& effort_;
    exec::Trace trace_;
    std::uint64_t steps_to_aim_ = 0;
};

}  // namespace whittle::check
