#include "exec/buffer_races.hpp"

namespace whittle::exec {

bool BufferRaces::add(const std::uint8_t* byte, Access access, const Invocation& by, std::uint32_t epoch) {
    std::array<History, 3>& histories = bytes_[byte];
    bool races = false;
    for (const Access kind : {Access::Read, Access::Write, Access::Ordered}) {
        History& history = histories[static_cast<std::size_t>(kind)];
        const bool other_groups =
            history.epoch != 0 && (history.has_other_groups || history.last.group != by.group);
        const bool other_lanes =
            history.epoch == epoch && (history.has_other_lanes || history.last.lane != by.lane);
        races |= (other_groups || other_lanes) && (kind != access || kind == Access::Write);
        if (kind == access) history = {by, epoch, other_lanes, other_groups};
    }
    return races;
}

}  // namespace whittle::exec
