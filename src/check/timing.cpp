#include "check/timing.hpp"

#include <algorithm>

namespace whittle::check {
namespace {

constexpr std::uint32_t kWarmUpRuns = 300;
constexpr double kWarmUpSeconds = 0.25;
constexpr double kLongestWarmUpSeconds = 10;
constexpr std::uint32_t kPairsPerSubmission = 16;

Times quartiles(std::vector<double> samples) {
    std::ranges::sort(samples);
    const std::size_t count = samples.size();
    return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[count / 4],
            samples[count - 1 - count / 4]};
}

}  // namespace

Stopwatch::Stopwatch(std::uint32_t samples) { samples_.fill(std::vector<double>(std::max(samples, 1U))); }

void Stopwatch::add(const Timer& time) {
    // A B B A: neither a drifting clock nor going first favours one of them.
    std::vector<std::uint32_t> order;
    while (order.size() < 2 * kPairsPerSubmission) order.insert(order.end(), {0, 1, 1, 0});

    const auto start = std::chrono::steady_clock::now();
    const auto seconds = [&] {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    for (warm_up_ = 0;
         (warm_up_ < kWarmUpRuns || seconds() < kWarmUpSeconds) && seconds() < kLongestWarmUpSeconds;
         warm_up_ += kPairsPerSubmission)
        time(order);

    for (std::size_t first = 0; first < samples_[0].size(); first += kPairsPerSubmission) {
        const std::size_t pairs = std::min<std::size_t>(samples_[0].size() - first, kPairsPerSubmission);
        const std::vector<double> times = time(std::span(order).first(2 * pairs));
        for (std::size_t i = 0; i < times.size(); ++i) samples_[order[i]][first + i / 2] += times[i];
    }
}

void Stopwatch::summarize(BenchReport& report) const {
    report.warm_up = warm_up_;
    report.samples = static_cast<std::uint32_t>(samples_[0].size());
    report.a = quartiles(samples_[0]);
    report.b = quartiles(samples_[1]);
    if (report.a.median <= 0 || report.b.median <= 0)
        throw Unsupported("a run is too short for the device's timer: raise --groups");
}

}  // namespace whittle::check
