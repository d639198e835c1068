// Compares and times builds on a Vulkan device.
#pragma once

#include "check/arena.hpp"
#include "check/check.hpp"
#include "tune/judge.hpp"

#include <deque>
#include <functional>

namespace whittle::tune {

/// A sample is the sum of the times of all jobs.
class DeviceJudge : public Judge {
public:
    struct Calls {
        /// Asked about a build whose bytes differ, as those of floats and undefined values may.
        std::function<bool(spirv::WordSpan module, const std::string& label)> agrees;
        /// Told of a build that the device cannot run.
        std::function<void(const std::string& label, const std::string& cause)> refused;
    };

    DeviceJudge(const vulkan::Device& device, std::vector<check::StagedJob> jobs, double timeout_seconds,
                Calls calls);

    std::optional<Contestant> admit(spirv::WordSpan module, const std::string& label) override;
    std::vector<Samples> time(std::span<const Contestant> contestants, Care care) override;

private:
    std::deque<check::Arena> arenas_;
    std::vector<std::vector<check::Arena::Contestant>> entered_;  ///< by contestant, and then by arena
    Calls calls_;
};

}  // namespace whittle::tune
