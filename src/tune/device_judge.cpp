#include "tune/device_judge.hpp"

#include "check/timing.hpp"

namespace whittle::tune {
namespace {

constexpr check::Pace kQuick{.least_samples = 9, .most_samples = 60, .seconds = 0.5, .warm_up_runs = 2};
constexpr check::Pace kThorough{.least_samples = 31, .most_samples = 300, .seconds = 2, .warm_up_runs = 4};

}  // namespace

DeviceJudge::DeviceJudge(const vulkan::Device& device, std::vector<check::StagedJob> jobs,
                         double timeout_seconds, Calls calls)
    : calls_(std::move(calls)) {
    for (check::StagedJob& each : jobs)
        arenas_.emplace_back(device, std::move(each.job), each.stage, timeout_seconds);
}

std::optional<Judge::Contestant> DeviceJudge::admit(spirv::WordSpan module, const std::string& label) {
    std::vector<check::Arena::Contestant> entered;
    bool is_same = true;
    try {
        for (check::Arena& arena : arenas_) {
            entered.push_back(arena.enter(module));
            // Where a job's results cannot be read back, only a later RUN of its script shows them.
            is_same = is_same && arena.wrote() && arena.run(entered.back()) == arena.expected();
        }
    } catch (const vulkan::Timeout&) {
        throw;
    } catch (const Unsupported& reason) {
        calls_.refused(label, reason.diagnostic().message);
        return std::nullopt;
    }
    if (!is_same && !calls_.agrees(module, label)) return std::nullopt;
    entered_.push_back(std::move(entered));
    return static_cast<Contestant>(entered_.size() - 1);
}

std::vector<Judge::Samples> DeviceJudge::time(std::span<const Contestant> contestants, Care care) {
    const auto count = static_cast<std::uint32_t>(contestants.size());
    check::Stopwatch stopwatch(count, care == Care::Quick ? kQuick : kThorough);
    for (std::size_t i = 0; i < arenas_.size(); ++i) {
        stopwatch.add([&](std::span<const std::uint32_t> order) {
            std::vector<check::Arena::Contestant> runs;
            for (const std::uint32_t which : order) runs.push_back(entered_[contestants[which]][i]);
            return arenas_[i].time(runs);
        });
    }
    std::vector<Samples> samples;
    for (std::uint32_t which = 0; which < count; ++which) {
        stopwatch.times(which);  // throws if the runs were too short to measure
        samples.push_back(stopwatch.samples(which));
    }
    return samples;
}

}  // namespace whittle::tune
