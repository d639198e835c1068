// Spells out a bit field at a varying place, of which NVIDIA's driver makes three times the code.
//
//   bitfieldExtract(x, at, 5)   =>   x >> at & 31
#include "analysis/fixed_values.hpp"
#include "analysis/patterns.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

/// Where a field of a constant width begins; none for any other instruction.
Ref place_of(const View& view, Index index) {
    const Inst& inst = view.function()[index];
    if ((inst.op != Op::BitFieldUExtract && inst.op != Op::BitFieldInsert) || !inst.attrs.empty() ||
        !analysis::is_word(view.module().type(inst.type)))
        return {};
    const Ref field = Ref::local(index);
    const std::uint32_t count = analysis::word_constant(view, view.arg(field, inst.count - 1U)).value_or(0);
    return count != 0 && count < 32 ? view.arg(field, inst.count - 2U) : Ref();
}

class Expander : public Rewriter {
public:
    Expander(Builder& out, const Function& source, const std::vector<bool>& chosen)
        : Rewriter(out, source), chosen_(chosen) {}

private:
    void visit(Index index) override {
        if (!chosen_[index]) return copy(index);
        out_.explain("a bit field at a varying place takes a shift and a mask");
        const Inst& inst = source_[index];
        const Refs args = map_args(index);
        const auto emit = [&](Op op, Ref a, Ref b) { return out_.emit(op, inst.type, {a, b}); };
        const Ref at = args[args.size() - 2];
        const Ref ones =
            module_.constant(inst.type, lane_mask(static_cast<Index>(*module_.scalar(args.back()))));
        if (inst.op == Op::BitFieldUExtract)
            return define(index, emit(Op::BitwiseAnd, emit(Op::ShiftRightLogical, args[0], at), ones));
        const Ref mask = emit(Op::ShiftLeftLogical, ones, at);
        const Ref kept = emit(Op::BitwiseAnd, args[0], out_.emit(Op::Not, inst.type, {mask}));
        define(index, emit(Op::BitwiseOr, kept,
                           emit(Op::BitwiseAnd, emit(Op::ShiftLeftLogical, args[1], at), mask)));
    }

    const std::vector<bool>& chosen_;
};

}  // namespace

bool expand_bit_fields(Context& context, Function& function) {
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
