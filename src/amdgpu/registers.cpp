#include "amdgpu/registers.hpp"

#include <algorithm>
#include <utility>

namespace whittle::amdgpu {

unsigned Argument::size() const {
    if (type == kTableType) return 2;
    return type.starts_with('<') ? static_cast<unsigned>(std::stoi(type.substr(1))) : 1;
}

unsigned place_descriptors(std::vector<Argument>& arguments, unsigned room, bool aligns) {
    Argument table{"table", kTableType};
    unsigned wanted = 0;
    for (const Argument& each : arguments) wanted += each.count ? room + 1 : each.size();
    const bool has_table = wanted > room || !aligns;
    unsigned next = aligns ? 0 : table.size();
    if (has_table && aligns) room -= table.size();

    unsigned offset = 0;
    for (const unsigned size : {8U, 4U}) {
        for (Argument& each : arguments) {
            if (each.size() != size) continue;
            if (!each.count && next + size <= room) {
                each.first_register = std::exchange(next, next + size);
            } else {
                each.table_offset = offset;
                offset += 4 * size * std::max(each.count.value_or(1), 1U);
            }
        }
    }
    if (!has_table) return next;
    table.first_register = aligns ? std::exchange(next, next + table.size()) : 0;
    arguments.push_back(table);
    return next;
}

}  // namespace whittle::amdgpu
