#include "check/timing.hpp"

#include <algorithm>

namespace whittle::check {
namespace {

constexpr double kLongestWarmUpSeconds = 10;
constexpr std::size_t kRunsPerSubmission = 32;

/// A sweep runs each contestant once: A B C, C B A, B C A, A C B. So neither a drifting clock nor a place in
/// the order favours one of them.
std::vector<std::uint32_t> sweeps(std::size_t contestants, std::size_t first, std::size_t count) {
    std::vector<std::uint32_t> order;
    for (std::size_t sweep = first; sweep < first + count; ++sweep) {
        for (std::size_t i = 0; i < contestants; ++i) {
            const std::size_t place = sweep % 2 == 0 ? i : contestants - 1 - i;
            order.push_back(static_cast<std::uint32_t>((sweep / 2 + place) % contestants));
        }
    }
    return order;
}

}  // namespace

Times quartiles(std::vector<double> samples) {
    std::ranges::sort(samples);
    const std::size_t count = samples.size();
    return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[count / 4],
            samples[count - 1 - count / 4]};
}

void Stopwatch::add(const Timer& time) {
    const std::size_t contestants = samples_.size();
    const std::size_t at_once = std::max<std::size_t>(kRunsPerSubmission / contestants / 2 * 2, 2);
    const auto start = std::chrono::steady_clock::now();
    double seconds = 0;
    warm_up_ = 0;
    do {
        const std::size_t count = std::clamp<std::size_t>(pace_.warm_up_runs, 1, at_once);
        time(sweeps(contestants, warm_up_, count));
        warm_up_ += static_cast<std::uint32_t>(count);
        seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    } while ((warm_up_ < pace_.warm_up_runs || seconds < pace_.warm_up_seconds) &&
             seconds < kLongestWarmUpSeconds);

    if (samples_[0].empty()) {
        const double fitting =
            std::min<double>(pace_.seconds * warm_up_ / std::max(seconds, 1e-9), pace_.most_samples);
        const std::uint32_t count = std::max({static_cast<std::uint32_t>(fitting), pace_.least_samples, 1U});
        for (std::vector<double>& samples : samples_) samples.resize(count);
    }
    for (std::size_t first = 0; first < samples_[0].size(); first += at_once) {
        const std::vector<std::uint32_t> order =
            sweeps(contestants, first, std::min(samples_[0].size() - first, at_once));
        const std::vector<double> times = time(order);
        for (std::size_t i = 0; i < times.size(); ++i)
            samples_[order[i]][first + i / contestants] += times[i];
    }
}

Times Stopwatch::times(std::uint32_t contestant) const {
    const Times times = quartiles(samples(contestant));
    if (times.median <= 0) throw Unsupported("a run is too short for the device's timer: raise --groups");
    return times;
}

void Stopwatch::summarize(BenchReport& report) const {
    report.warm_up = warm_up_;
    report.samples = static_cast<std::uint32_t>(samples_[0].size());
    report.a = times(0);
    report.b = times(1);
}

}  // namespace whittle::check
