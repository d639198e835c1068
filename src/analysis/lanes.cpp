#include "analysis/lanes.hpp"

#include "ir/ops.hpp"

namespace whittle::analysis {

using namespace ir;

namespace {

LaneMask lane_bit(Index lane) { return lane < kMaxLanes ? static_cast<LaneMask>(1U << lane) : LaneMask{0}; }

LaneMask through_shuffle(const View& view, RefSpan args, Index operand, LaneMask needed) {
    const Index first_size = view.type(args[0]).lanes();
    if (first_size == 0 || view.type(args[1]).lanes() == 0) return kAllLanes;
    LaneMask lanes = 0;
    for (Index lane = 0; lane + 2 < args.size(); ++lane) {
        const Index source = view.module().word(args[lane + 2]);
        if ((needed & lane_bit(lane)) != 0 && args[source < first_size ? 0 : 1] == args[operand])
            lanes |= lane_bit(source < first_size ? source : source - first_size);
    }
    return lanes;
}

}  // namespace

LaneMask lanes_of_operand(const View& view, Index index, Index operand, LaneMask needed) {
    const Module& module = view.module();
    const Inst& inst = view.function()[index];
    const RefSpan args = view.function().args(index);
    const Type type = module.type(inst.type);
    const Type own = view.type(args[operand]);
    if (inst.op == Op::CompositeExtract && args.size() == 2 && own.is_vector())
        return lane_bit(module.word(args[1]));
    if (!type.is_vector()) return kAllLanes;
    if (type.is_plain && inst.attrs.extra == 0) {
        if (inst.op == Op::CompositeInsert && args.size() == 3) {
            const LaneMask inserted = lane_bit(module.word(args[2]));
            return static_cast<LaneMask>(operand == 1 ? needed & ~inserted & lane_mask(own.lanes())
                                         : (needed & inserted) != 0 ? kAllLanes
                                                                    : 0);
        }
        if (inst.op == Op::VectorShuffle && args.size() == 2 + type.count)
            return through_shuffle(view, args, operand, needed);
        if (inst.op == Op::CompositeConstruct) {
            Index first = 0;
            for (Index i = 0; i < operand && first < kMaxLanes; ++i) first += view.type(args[i]).lanes();
            return own.lanes() == 0 || first >= kMaxLanes
                       ? kAllLanes
                       : static_cast<LaneMask>(needed >> first & lane_mask(own.lanes()));
        }
    }
    // An undefined lane must not reach an operation that some operands make undefined as a whole.
    const bool keeps_lanes = inst.op == Op::Phi ||
                             (traits(inst.op).is_lanewise && inst.effect == Effect::Pure) ||
                             (inst.op == Op::Bitcast && own.lanes() == type.count);
    return keeps_lanes && own.is_vector() ? needed : kAllLanes;
}

std::vector<LaneMask> needed_lanes(const View& view) {
    const Function& function = view.function();
    std::vector<LaneMask> needed(function.size());
    // Every use comes after its definition, except in a loop's phis.
    for (const Index index : function.has(Op::Loop) ? function.all() : Range{}) {
        if (function[index].op != Op::Loop) continue;
        for (const Index phi : function.phis(index)) {
            if (function.args(phi)[1].is_local()) needed[function.args(phi)[1].index()] = kAllLanes;
        }
    }
    for (Index index = function.size(); index-- > 1;) {
        const Inst& inst = function[index];
        const bool has_lanes = inst.op == Op::CompositeExtract || view.module().type(inst.type).is_vector();
        for (Index i = 0; i < inst.count; ++i) {
            const Ref arg = function.args(index)[i];
            if (!arg.is_local() || needed[arg.index()] == kAllLanes) continue;
            needed[arg.index()] |= has_lanes ? lanes_of_operand(view, index, i, needed[index]) : kAllLanes;
        }
    }
    return needed;
}

}  // namespace whittle::analysis
