// Chooses a check's inputs: generated ones, mended to meet the first shader's ASSUMEs, and ones that are
// steered to make a comparison of either shader come out in a way that it has not yet.
#pragma once

#include "check/breed.hpp"

#include <deque>
#include <memory>

namespace whittle::check {

bool has_assumed_comparisons(const exec::Program& program);

class Scout {
public:
    /// An input that counted, and what it made a program write.
    struct Witness {
        std::shared_ptr<const Case> input;
        std::size_t program = 0;
        std::vector<exec::StoreCount> stores;
        std::uint64_t landed = 0;
        std::uint64_t steps = 0;
    };

    /// The programs have Probe::Comparisons, and the first's ASSUMEs count. With none, inputs are only
    /// generated. `runs` is how many are wanted.
    Scout(const Plan& plan, std::vector<exec::Program> programs, std::uint64_t seed, std::uint32_t runs);

    /// It may still break an ASSUME.
    Case next();
    /// After the runs that were wanted: an input that is steered further, while stores or much code have not
    /// run and there is effort left.
    std::optional<Case> press_on();
    /// The same as `next`, but never steered or level.
    Case generate();
    /// Takes note of what a program did on an input that counted. Without the input, it steers from others.
    void learn(std::size_t program, const std::shared_ptr<const Case>& input, const exec::Outcome& outcome);
    /// Runs the first workgroups of each program, and learns from that.
    void explore(const Case& input);
    /// False if it has no programs, or has given up on them as too heavy.
    bool can_run() const { return !programs_.empty(); }
    /// For a run of as many workgroups as it looks at.
    exec::RunOptions first_groups() const;
    /// How many of the first program's ways out of branches were taken, and how many there are.
    std::pair<std::uint32_t, std::uint32_t> branches() const;
    /// By program; none if the executor cannot run them.
    std::vector<exec::Reach> reach() const;

    /// A few inputs to try again: that which wrote most, and then the latest that reached new code.
    std::vector<Witness> witnesses() const;
    /// How long a buffer must be for the witness's stores that have never landed; 0 if there are none.
    std::uint32_t words_needed(const Witness& witness) const;
    /// By resource: some of the offsets at which the first program reads or writes.
    std::vector<std::vector<std::uint32_t>> touched_bytes(Case input) const;

private:
    struct Lead {
        exec::ComparisonCover cover;
        std::shared_ptr<const Case> input;  // on which `cover.first` comes there
        std::array<std::uint8_t, 3> tries{};
        bool was_level = false;  // a level input has come there
        /// By Order, on inputs that would have shown a difference. Once there is one, `input` is such a one.
        std::array<bool, 3> seen_well{};
    };
    /// A vertex or fragment of a level input that was the first to come to some comparison.
    struct Base {
        std::shared_ptr<const Case> input;
        std::uint32_t lane = 0;
        std::size_t ports_done = 0;
    };
    struct Goal {
        std::size_t program;
        std::uint32_t site;
        std::size_t order;
        int rank;
    };

    /// With `reach`, only those that may lead to code which has not run.
    std::vector<Goal> open_goals(std::span<const exec::Reach> reach) const;
    std::optional<Case> steer(std::span<const exec::Reach> reach = {});
    std::optional<Case> breed_further(std::span<const exec::Reach> reach);
    bool is_news(std::size_t program, const exec::Outcome& outcome) const;
    void keep(std::size_t program, const std::shared_ptr<const Case>& input, const exec::Outcome& outcome);
    Case vary_bases();
    Case mended(Case input);
    bool mend(Case& input, std::span<const Knob> fixed);
    std::optional<Knob> mend_invocation(Search& search, std::span<const Knob> fixed);
    void spread(Search& search, const Knob& knob, Case& input);

    const Plan& plan_;
    std::vector<exec::Program> programs_;
    std::vector<exec::Port> ports_;
    std::uint64_t seed_;
    std::uint32_t runs_;
    Random random_;
    Effort effort_;
    std::vector<std::vector<Lead>> leads_;  // by program and site
    std::deque<Base> bases_;
    std::vector<exec::Outcome> sums_;  // by program
    Witness busiest_;
    std::deque<Witness> pioneers_;
    std::uint32_t generated_ = 0;
    std::uint32_t steered_ = 0;
    std::uint32_t levelled_ = 0;
    std::uint32_t varied_ = 0;
    std::uint32_t pressed_ = 0;
    bool is_breeding_ = true;
    Breeding breeding_;
    int mends_to_try_ = 0;
};

}  // namespace whittle::check
