// Times several shaders in turn.
#pragma once

#include "check/check.hpp"

namespace whittle::check {

struct Pace {
    /// Between these, there are as many samples as fit into `seconds` for the first job.
    std::uint32_t least_samples = 1;
    std::uint32_t most_samples = 1;
    double seconds = 0;
    /// Of each job, for each contestant and for all of them.
    std::uint32_t warm_up_runs = 300;
    double warm_up_seconds = 0.25;
};

Times quartiles(std::vector<double> samples);

class Stopwatch {
public:
    /// Runs the contestant that each element names, in one submission, and returns the nanoseconds of each.
    using Timer = std::function<std::vector<double>(std::span<const std::uint32_t>)>;

    Stopwatch(std::uint32_t contestants, const Pace& pace) : pace_(pace), samples_(contestants) {}
    /// Warms the device up, and adds one more job's time to each sample.
    void add(const Timer& time);
    /// In nanoseconds. The samples that have one index were taken side by side.
    const std::vector<double>& samples(std::uint32_t contestant) const { return samples_.at(contestant); }
    /// Throws Unsupported if the runs were too short to measure.
    Times times(std::uint32_t contestant) const;
    /// Of two contestants.
    void summarize(BenchReport& report) const;

private:
    Pace pace_;
    std::uint32_t warm_up_ = 0;
    std::vector<std::vector<double>> samples_;
};

}  // namespace whittle::check
