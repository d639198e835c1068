// Drops an operation that changes only bits which nothing reads.
//
//   ((old & 0xFFFFFF00 | a) & 0x000000FF)   =>   a & 0x000000FF      and `old` need not be loaded
//   (x & 0xFF) << 24                        =>   x << 24
#include "analysis/demanded.hpp"
#include "analysis/patterns.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;
using analysis::Word;

namespace {

bool drop(Context& context, Function& function, bool drops_masks) {
    const View view(context.module, function);
    const std::vector<Word> demanded = analysis::demanded_bits(view);
    bool changed = false;
    for (const Index index : function.all()) {
        const Inst& inst = function[index];
        const bool has_constant = inst.op == Op::BitwiseAnd || inst.op == Op::BitwiseOr ||
                                  inst.op == Op::BitwiseXor || inst.op == Op::IAdd ||
                                  inst.op == Op::ShiftLeftLogical;
        const std::optional<Word> constant = has_constant && demanded[index] != ~Word{0}
                                                 ? analysis::word_constant(view, function.args(index)[1])
                                                 : std::nullopt;
        if (!constant) continue;
        const Word wanted = demanded[index];
        // The bits in which the result may differ from the first operand, and those in which it may be 1.
        const Word changed_bits = inst.op == Op::BitwiseAnd         ? ~*constant
                                  : inst.op == Op::IAdd             ? 0 - analysis::lowest_bit(*constant)
                                  : inst.op == Op::ShiftLeftLogical ? ~Word{0}
                                                                    : *constant;
        const Word set_bits = inst.op == Op::BitwiseAnd         ? *constant
                              : inst.op == Op::ShiftLeftLogical ? analysis::shl(~Word{0}, *constant)
                                                                : ~Word{0};
        if ((wanted & set_bits) != 0 && (wanted & changed_bits) != 0) continue;
        // A mask may be what lets a later one go, and shows other passes a field.
        if ((wanted & set_bits) != 0 && inst.op == Op::BitwiseAnd && !drops_masks) continue;
        const Ref value =
            (wanted & set_bits) == 0 ? context.module.constant(inst.type, 0) : function.args(index)[0];
        context.module.explain(inst.location, "an operation on bits that nothing reads is dropped");
        replace(function, index, view.type_of(value) == inst.type ? Op::CopyObject : Op::Bitcast,
                Refs{value});
        changed = true;
    }
    return changed && settle(context, function, true);
}

}  // namespace

bool drop_unused_bits(Context& context, Function& function) { return drop(context, function, false); }
bool drop_unused_masks(Context& context, Function& function) { return drop(context, function, true); }

}  // namespace whittle::passes
