// A limit on a proof's work.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace whittle::prove {

/// Thrown when a budget is spent.
struct Exhausted {};

/// Work is counted, so that a limit gives the same verdict on every machine. A unit takes roughly a
/// microsecond. A user may set a time limit too.
class Budget {
public:
    using Clock = std::chrono::steady_clock;

    explicit Budget(std::uint64_t work, std::optional<Clock::time_point> deadline = {})
        : left_(work), deadline_(deadline) {}

    void spend(std::uint64_t work) {
        constexpr unsigned kBetweenClocks = 12;
        const std::uint64_t before = left_;
        left_ -= std::min(work, left_);
        if (before >> kBetweenClocks != left_ >> kBetweenClocks && is_late()) left_ = 0;
        if (left_ == 0) throw Exhausted{};
    }
    std::uint64_t left() const { return left_; }
    bool is_late() const { return deadline_ && Clock::now() > *deadline_; }

private:
    std::uint64_t left_;
    std::optional<Clock::time_point> deadline_;
};

}  // namespace whittle::prove
