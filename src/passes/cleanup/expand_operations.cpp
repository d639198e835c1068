// Spells out the operations that NVIDIA's driver makes dearer code of than of their formulas.
//
//   bitfieldExtract(x, at, 5)   =>   x >> at & 31
//   v[i]                        =>   i == 2 ? v.z : i == 1 ? v.y : v.x
#include "analysis/fixed_values.hpp"
#include "analysis/patterns.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kLongestVector = 4;

/// The operand that says where, if it is an operation that can be spelled out.
Ref place_of(const View& view, Index index) {
    const Inst& inst = view.function()[index];
    const RefSpan args = view.function().args(index);
    switch (inst.op) {
    case Op::BitFieldUExtract:
    case Op::BitFieldInsert: {
        const std::uint32_t count = analysis::word_constant(view, args.back()).value_or(0);
        const bool fits = inst.attrs.empty() && analysis::is_word(view.module().type(inst.type)) &&
                          count != 0 && count < 32;
        return fits ? args[args.size() - 2] : Ref();
    }
    case Op::VectorExtractDynamic:
    case Op::VectorInsertDynamic: {
        const Type vector = view.type(args[0]);
        const bool fits = !inst.attrs.pinned() && vector.is_vector() && vector.count <= kLongestVector &&
                          !vector.is_storage_only;
        return fits ? args.back() : Ref();
    }
    default: return {};
    }
}

class Expander : public Rewriter {
public:
    Expander(Builder& out, const Function& source, const std::vector<bool>& chosen)
        : Rewriter(out, source), chosen_(chosen) {}

private:
    void visit(Index index) override {
        if (!chosen_[index]) return copy(index);
        const Inst& inst = source_[index];
        const bool is_field = inst.op == Op::BitFieldUExtract || inst.op == Op::BitFieldInsert;
        out_.explain(is_field ? "a bit field at a varying place takes a shift and a mask"
                              : "selects stand in for an index into a vector");
        define(index, is_field ? field(inst, map_args(index)) : lane(inst, map_args(index)));
    }

    Ref field(const Inst& inst, const Refs& args) {
        const auto emit = [&](Op op, Ref a, Ref b) { return out_.emit(op, inst.type, {a, b}); };
        const Ref at = args[args.size() - 2];
        const Ref ones =
            module_.constant(inst.type, lane_mask(static_cast<Index>(*module_.scalar(args.back()))));
        if (inst.op == Op::BitFieldUExtract)
            return emit(Op::BitwiseAnd, emit(Op::ShiftRightLogical, args[0], at), ones);
        const Ref mask = emit(Op::ShiftLeftLogical, ones, at);
        const Ref kept = emit(Op::BitwiseAnd, args[0], out_.emit(Op::Not, inst.type, {mask}));
        return emit(Op::BitwiseOr, kept, emit(Op::BitwiseAnd, emit(Op::ShiftLeftLogical, args[1], at), mask));
    }

    Ref lane(const Inst& inst, const Refs& args) {
        const Ref type = module_.lane_type(out_.type_of(args[0]));
        Refs lanes;
        for (Index i = 0; i < out_.type(args[0]).count; ++i) {
            const Ref own = out_.emit(Op::CompositeExtract, type, {args[0], Ref::literal(i)}, inst.attrs);
            const Ref is_it = out_.emit(Op::IEqual, module_.bool_type(),
                                        {args.back(), module_.constant(out_.type_of(args.back()), i)});
            lanes.push_back(inst.op == Op::VectorInsertDynamic
                                ? emit_select(out_, is_it, args[1], own, inst.attrs)
                            : i == 0 ? own
                                     : emit_select(out_, is_it, own, lanes.back(), inst.attrs));
        }
        return inst.op == Op::VectorInsertDynamic
                   ? out_.emit(Op::CompositeConstruct, inst.type, lanes, inst.attrs)
                   : lanes.back();
    }

    const std::vector<bool>& chosen_;
};

}  // namespace

bool expand_operations(Context& context, Function& function) {
    const View view(context.module, function);
    std::optional<analysis::FixedValues> fixed;
    std::vector<bool> chosen;
    for (const Index index : function.all()) {
        const Ref place = place_of(view, index);
        if (!place || !place.is_local()) continue;
        if (!fixed) fixed.emplace(view);
        if (fixed->contains(place)) continue;
        chosen.resize(function.size());
        chosen[index] = true;
    }
    return !chosen.empty() && rewrite<Expander>(context, function, chosen);
}

}  // namespace whittle::passes
