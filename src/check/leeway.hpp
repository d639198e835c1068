// Tells a difference in floats that Vulkan allows the first shader from one that it does not. The executor
// says which of the first shader's results a device may choose, and how far that choice can move them.
#pragma once

#include "check/compare.hpp"
#include "check/trial.hpp"

namespace whittle::check {

inline constexpr const char* kExcused =
    "some results differ by more than the tolerance, but the rounding that Vulkan allows the first shader "
    "moves "
    "them as far; --on cpu or --tolerance compares them";

inline constexpr const char* kAllExcused =
    "the rounding that Vulkan allows the first shader moves all that it writes; --on cpu or --tolerance "
    "compares them";

/// What one shader left on a device.
struct Results {
    std::vector<Bytes> resources;
    exec::Invocations invocations;
};

class Leeway {
public:
    /// `programs` are the two shaders, of which `a` is the first.
    Leeway(const Shader& a, const std::string& entry, std::span<const exec::Program> programs,
           std::uint32_t subgroup_size);

    /// Revises `plain`, which compared the two within kDefaultTolerance. It leaves out what rounding moves by
    /// as much, and holds to its bits what a device has no choice in, and each invariant output.
    Comparison judge(const Plan& plan, const Case& input, const Comparison& plain, Results a, Results b);
    /// What its runs have taken, in plain steps of one invocation.
    std::uint64_t work() const { return work_; }
    bool has_excused() const { return has_excused_; }

    bool excuses = true;

private:
    struct Model : Results {
        std::vector<Bytes> undefined;
        bool has_faulted = false;
    };

    Model run(const Plan& plan, const exec::Program& program, Case input, std::uint32_t rounding);
    Comparison compare_all(const Plan& plan, const Case& input, const Results& a, const Results& b,
                           double tolerance) const;
    void drop_moved(const Plan& plan, const Case& input, const std::array<Model, 2>& exact,
                    const Model& moved, Results& a, Results& b) const;
    void drop_chosen(const Plan& plan, const Case& input, const Model& model, Results& a, Results& b) const;

    std::vector<exec::Program> programs_;
    exec::Program rounding_;
    std::uint32_t subgroup_size_;
    bool has_excused_ = false;
    std::uint64_t work_ = 0;
};

}  // namespace whittle::check
