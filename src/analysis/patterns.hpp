// Forms of integer code that several passes look for, whichever way they are spelled.
#pragma once

#include "ir/view.hpp"

namespace whittle::analysis {

/// A 32-bit integer scalar.
inline bool is_word(const ir::Type& type) { return type.kind == ir::TypeKind::Int && type.width == 32; }

/// The operation of an instruction that may be looked through; Nop for any other value.
inline ir::Op plain_op(const ir::View& view, ir::Ref value) {
    if (!value.is_local()) return ir::Op::Nop;
    const ir::Inst& inst = view.function()[value.bits()];
    return inst.attrs.empty() ? inst.op : ir::Op::Nop;
}

/// Whether a Bitcast changes only the signedness of a word.
bool is_sign_cast(const ir::View& view, ir::Ref bitcast);

/// What `value` is, apart from its signedness.
inline ir::Ref skip_sign_casts(const ir::View& view, ir::Ref value) {
    while (plain_op(view, value) == ir::Op::Bitcast && is_sign_cast(view, value)) value = view.arg(value, 0);
    return value;
}

std::optional<std::uint32_t> word_constant(const ir::View& view, ir::Ref value);

/// `value` as `base + constant`.
std::pair<ir::Ref, std::uint32_t> split_constant(const ir::View& view, ir::Ref value);

/// `low < high` or `low <= high`.
struct Ordering {
    ir::Ref low;
    ir::Ref high;
    bool is_signed = false;
    bool is_strict = false;
};

/// What it means for a comparison of words to be `truth`.
std::optional<Ordering> ordering_of(const ir::View& view, ir::Ref condition, bool truth);

/// The same comparison with its operands swapped; Nop for any other operation.
ir::Op mirrored(ir::Op op);

/// Some bits of a word, moved: `source << shift & mask`, or `>> -shift`.
struct Field {
    ir::Ref source;
    int shift = 0;
    std::uint32_t mask = ~0U;

    /// The bits of `source` that it has.
    std::uint32_t source_mask() const { return shifted(mask, -shift); }
    static std::uint32_t shifted(std::uint32_t bits, int by) {
        return by >= 32 || by <= -32 ? 0 : by >= 0 ? bits << by : bits >> -by;
    }
};

/// Any word is at least a field of itself.
Field field_of(const ir::View& view, ir::Ref value);

/// A loop whose first act is to test a counter, which each round moves by a constant.
struct Counter {
    ir::Index phi = 0;
    ir::Index test = 0;  ///< the If that leaves the loop
    ir::Ref start;
    std::uint32_t step = 0;
    Ordering running;  ///< holds while it goes on; one side is the phi
};

std::optional<Counter> counter_of(const ir::View& view, ir::Index loop);

/// For each instruction, how many operands it is.
std::vector<ir::Index> count_uses(const ir::Function& function);

}  // namespace whittle::analysis
