#include "exec/buffer_races.hpp"

#include <algorithm>

namespace whittle::exec {

void BufferRaces::list_write(const std::uint8_t* byte, const Access& access) {
    Writes& writes = writes_[access.sharing >= least_ordered_ ? 1 : 0][byte];
    if (writes.phases.empty()) writes.group = access.by.group;
    writes.has_other_groups |= writes.group != access.by.group;
    if (!writes.has_other_groups && (writes.phases.empty() || writes.phases.back().epoch != access.epoch))
        writes.phases.push_back({access.epoch, access.by.lane, *byte});
    Phase& phase = writes.phases.back();
    phase.has_other_lanes |= phase.lane != access.by.lane;
    phase.has_other_values |= phase.value != *byte;
    writes.has_other_values |= writes.phases[0].value != *byte;
}

bool BufferRaces::races(const std::uint8_t* byte, const Access& access, bool is_write) const {
    for (const auto& listed : std::span(writes_).first(access.sharing >= least_ordered_ ? 1 : 2)) {
        const auto found = listed.find(byte);
        if (found == listed.end()) continue;
        const Writes& writes = found->second;
        if (writes.has_other_groups || writes.group != access.by.group) {
            if (!is_write || writes.has_other_values || writes.phases[0].value != *byte) return true;
            continue;
        }
        const auto phase = std::ranges::lower_bound(writes.phases, access.epoch, {}, &Phase::epoch);
        if (phase != writes.phases.end() && phase->epoch == access.epoch &&
            (phase->has_other_lanes || phase->lane != access.by.lane) &&
            (!is_write || phase->has_other_values || phase->value != *byte))
            return true;
    }
    return false;
}

}  // namespace whittle::exec
