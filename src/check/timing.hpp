// Times two shaders in turn.
#pragma once

#include "check/check.hpp"

namespace whittle::check {

class Stopwatch {
public:
    /// Runs shader 0 or 1 for each element, in one submission, and returns the nanoseconds of each.
    using Timer = std::function<std::vector<double>(std::span<const std::uint32_t>)>;

    explicit Stopwatch(std::uint32_t samples);
    /// Warms the device up, and adds one more job's time to each sample.
    void add(const Timer& time);
    /// Throws Unsupported if the runs were too short to measure.
    void summarize(BenchReport& report) const;

private:
    std::uint32_t warm_up_ = 0;
    std::array<std::vector<double>, 2> samples_;
};

}  // namespace whittle::check
