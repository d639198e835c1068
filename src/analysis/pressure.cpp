#include "analysis/pressure.hpp"

#include "analysis/footprint.hpp"
#include "analysis/uses.hpp"
#include "ir/ops.hpp"

#include <algorithm>

namespace whittle::analysis {

using namespace ir;

namespace {

/// A larger value lives in memory.
constexpr std::uint64_t kLargestValue = 256;

int registers_of(const View& view, Ref value) {
    const Type type = view.type(value);
    if (type.kind == TypeKind::Pointer) return view.op(value) == Op::Variable ? 0 : 1;
    if (type.lanes() != 0)
        return type.width == 1 ? 0 : static_cast<int>((type.lanes() * type.width + 31) / 32);
    const std::uint64_t bytes = natural_size(view.module(), view.type_of(value)).value_or(0);
    return bytes <= kLargestValue ? static_cast<int>(bytes / 4) : 0;
}

/// What a loop uses from outside stays live until its end.
std::vector<Index> find_deaths(const Function& function) {
    std::vector<Index> deaths = last_uses(function);
    if (!function.has(Op::Loop)) return deaths;
    std::vector<Index> loop_around(function.size());
    Index open = 0;
    for (const Index index : function.all()) {
        loop_around[index] = open;
        if (function[index].op == Op::Loop) open = index;
        if (function[index].op == Op::End && function[index].link == open) open = loop_around[open];
    }
    for (const Index index : function.all()) {
        for (Index loop = loop_around[deaths[index]]; loop > index; loop = loop_around[loop])
            deaths[index] = function.end_of(loop);
    }
    return deaths;
}

}  // namespace

Index count_live_registers(const View& view, const Uniformities& uniformities, const FixedValues& fixed) {
    const Function& function = view.function();
    const std::vector<Index> deaths = find_deaths(function);
    std::vector<int> freed(function.size());
    std::vector<std::uint8_t> is_bound(function.size());
    int live = 0;
    int most = 0;
    for (const Index index : function.all()) {
        const Ref value = Ref::local(index);
        const Op op = function[index].op;
        live -= freed[index];
        is_bound[index] = op == Op::CompositeExtract
                              ? view.arg(value, 0).is_local() && is_bound[view.arg(value, 0).index()] != 0
                              : (op == Op::Load || view.is_access_chain(value)) &&
                                    uniformities.at(index) <= Uniformity::Workgroup &&
                                    is_read_only(view, view.arg(value, 0));
        if (deaths[index] <= index || fixed.contains(value) || is_bound[index] != 0) continue;
        const int registers = registers_of(view, value);
        live += registers;
        freed[deaths[index]] += registers;
        most = std::max(most, live);
    }
    return static_cast<Index>(most);
}

}  // namespace whittle::analysis
