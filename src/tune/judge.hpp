// What the search asks of a device.
#pragma once

#include "spirv/binary.hpp"

#include <chrono>
#include <optional>

namespace whittle::tune {

class Judge {
public:
    using Contestant = std::uint32_t;
    /// The nanoseconds of some runs of one contestant.
    using Samples = std::vector<double>;
    enum class Care : std::uint8_t { Quick, Thorough };

    virtual ~Judge() = default;
    /// Compiles a build anew. None if it cannot run, or writes other bytes than the input. `label` names it
    /// in messages.
    virtual std::optional<Contestant> admit(spirv::WordSpan module, const std::string& label) = 0;
    /// All get equally many samples, and those with one index are taken side by side.
    virtual std::vector<Samples> time(std::span<const Contestant> contestants, Care care) = 0;
    virtual std::chrono::steady_clock::time_point now() const { return std::chrono::steady_clock::now(); }
};

}  // namespace whittle::tune
