// Times work on the calling thread.
#pragma once

#include <algorithm>
#include <ctime>
#include <functional>
#include <vector>

namespace whittle::bench {

/// The median milliseconds of the processor's time for each. They run in turn.
inline std::vector<double> time_each(const std::vector<std::function<void()>>& jobs, std::size_t rounds) {
    std::vector<std::vector<double>> times(jobs.size());
    for (std::size_t i = 0; i < rounds * jobs.size(); ++i) {
        const std::clock_t start = std::clock();
        jobs[i % jobs.size()]();
        times[i % jobs.size()].push_back(static_cast<double>(std::clock() - start) * 1000 / CLOCKS_PER_SEC);
    }
    std::vector<double> medians;
    for (std::vector<double>& each : times) {
        std::ranges::nth_element(each, each.begin() + static_cast<std::ptrdiff_t>(rounds / 2));
        medians.push_back(each[rounds / 2]);
    }
    return medians;
}

}  // namespace whittle::bench
