// Finds the lanes of each vector that something reads, and stops filling the others.
//
//   v = insert(dear, u, 3);  use(v.xyz * w);   =>   use(u.xyz * w);
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

using Mask = std::uint16_t;
constexpr Mask kAll = 0xFFFF;

Mask lane_bit(Index lane) { return lane < kMaxLanes ? static_cast<Mask>(1U << lane) : Mask{0}; }

class LaneRemover {
public:
    LaneRemover(Module& module, Function& function)
        : module_(module), function_(function), view_(module, function), needed_(function.size()) {}

    bool run() {
        // Every use comes after its definition, except in a loop's phis.
        for (const Index index : function_.all()) {
            if (function_[index].op != Op::Loop) continue;
            for (const Index phi : function_.phis(index)) need(function_.args(phi)[1], kAll);
        }
        for (Index index = function_.size() - 1; index > 0; --index) visit(index);
        return changed_;
    }

private:
    void need(Ref value, Mask lanes) {
        if (value.is_local()) needed_[value.index()] |= lanes;
    }

    /// Makes an operand undefined if none of it is needed.
    void need_operand(Index index, Index at, Mask lanes) {
        Ref& operand = function_.operands[function_[index].first + at];
        need(operand, lanes);
        if (lanes != 0 || !operand.is_local()) return;
        operand = module_.undef(view_.type_of(operand));
        changed_ = true;
    }

    void visit(Index index) {
        const Inst& inst = function_[index];
        const RefSpan args = function_.args(index);
        const Type type = module_.type(inst.type);
        if (inst.op == Op::CompositeExtract && args.size() == 2 && view_.type(args[0]).is_vector()) {
            return need(args[0], lane_bit(module_.word(args[1])));
        }
        const Mask needed = needed_[index];
        if (type.is_vector() && type.is_plain && inst.attrs.extra == 0) {
            if (inst.op == Op::CompositeInsert && args.size() == 3) return visit_insert(index, needed);
            if (inst.op == Op::VectorShuffle && args.size() == 2 + type.count)
                return visit_shuffle(index, needed);
            if (inst.op == Op::CompositeConstruct) return visit_construct(index, needed);
        }
        // An undefined lane must not reach an operation that some operands make undefined as a whole.
        const bool keeps_lanes =
            type.is_vector() &&
            (inst.op == Op::Phi || (traits(inst.op).is_lanewise && inst.effect == Effect::Pure));
        for (const Ref arg : args) need(arg, keeps_lanes && view_.type(arg).is_vector() ? needed : kAll);
    }

    void visit_insert(Index index, Mask needed) {
        const Mask inserted = lane_bit(module_.word(function_.args(index)[2]));
        const Ref base = function_.args(index)[1];
        if ((needed & inserted) == 0) {
            need(base, needed);
            replace(function_, index, Op::CopyObject, Refs{base});
            changed_ = true;
            return;
        }
        need(function_.args(index)[0], kAll);
        need_operand(index, 1, static_cast<Mask>(needed & ~inserted & lane_mask(view_.type(base).lanes())));
    }

    void visit_shuffle(Index index, Mask needed) {
        const RefSpan args = function_.args(index);
        const Index first_size = view_.type(args[0]).lanes();
        if (first_size == 0 || view_.type(args[1]).lanes() == 0) {
            need(args[0], kAll);
            return need(args[1], kAll);
        }
        std::array<Mask, 2> from{};
        for (Index lane = 0; lane + 2 < args.size(); ++lane) {
            const Index source = module_.word(args[lane + 2]);
            if ((needed & lane_bit(lane)) == 0) continue;
            from[source < first_size ? 0 : 1] |= lane_bit(source < first_size ? source : source - first_size);
        }
        if (args[0] == args[1]) return need(args[0], from[0] | from[1]);
        need_operand(index, 0, from[0]);
        need_operand(index, 1, from[1]);
    }

    void visit_construct(Index index, Mask needed) {
        Index first = 0;
        for (Index at = 0; at < function_[index].count; ++at) {
            const Index lanes = view_.type(function_.args(index)[at]).lanes();
            need_operand(index, at,
                         lanes == 0 || first >= kMaxLanes
                             ? kAll
                             : static_cast<Mask>(needed >> first & lane_mask(lanes)));
            first += lanes;
        }
    }

    Module& module_;
    Function& function_;
    View view_;
    std::vector<Mask> needed_;
    bool changed_ = false;
};

}  // namespace

bool remove_dead_lanes(Context& context, Function& function) {
    return LaneRemover(context.module, function).run() && settle(context, function, true);
}

}  // namespace whittle::passes
