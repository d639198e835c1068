// Chooses a check's inputs: generated ones, mended to meet the first shader's ASSUMEs, and ones that are
// steered to make a comparison of either shader come out in a way that it has not yet.
#pragma once

#include "check/search.hpp"

#include <deque>
#include <memory>

namespace whittle::check {

bool has_assumed_comparisons(const exec::Program& program);

class Scout {
public:
    /// The programs have Probe::Comparisons, and the first's ASSUMEs count. With none, inputs are only
    /// generated. `runs` is how many are wanted.
    Scout(const Plan& plan, std::vector<exec::Program> programs, std::uint64_t seed, std::uint32_t runs);

    /// It may still break an ASSUME.
    Case next();
    /// The same, but never steered or level.
    Case generate();
    /// Takes note of what a program did on an input that counted. Without the input, it steers from others.
    void learn(std::size_t program, const std::shared_ptr<const Case>& input, const exec::Outcome& outcome);
    /// Runs the first workgroups of each program, and learns from that.
    void explore(const Case& input);
    /// Whether the first workgroups of the first program run without a fault, as far as it can tell.
    bool is_defined(Case input) const;
    /// How many of the first program's ways out of branches were taken, and how many there are.
    std::pair<std::uint32_t, std::uint32_t> branches() const;

private:
    struct Lead {
        exec::ComparisonCover cover;
        std::shared_ptr<const Case> input;  // on which `cover.first` comes there
        std::array<std::uint8_t, 3> tries{};
        bool was_level = false;  // a level input has come there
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

    exec::RunOptions first_groups() const;
    std::vector<Goal> open_goals() const;
    std::optional<Case> steer();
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
    std::vector<bool> branches_;
    std::uint32_t generated_ = 0;
    std::uint32_t steered_ = 0;
    std::uint32_t levelled_ = 0;
    std::uint32_t varied_ = 0;
    int mends_to_try_ = 0;
};

}  // namespace whittle::check
