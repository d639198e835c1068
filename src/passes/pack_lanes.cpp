// Joins the fields that are or-ed into a word: two of one word become one, and two of like sums, 16 bits
// apart, are worked out together in the halves of one word.
//
//   (w & 0xFF) | (w >> 8 & 0xFF) << 8                       =>   w & 0xFFFF
//   (a & 0xFF) * k >> 6 | ((a >> 16 & 0xFF) * k >> 6) << 16   =>   (a & 0xFF00FF) * k >> 6 & 0x3FF03FF
#include "passes/word_rewriter.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;
using analysis::Field;
using analysis::Word;

namespace {

constexpr std::size_t kMostFields = 16;
constexpr int kDeepest = 12;
constexpr Word kHalf = 0xFFFF;

class Packer : public WordRewriter {
public:
    Packer(Builder& out, const Function& source, Context& context)
        : WordRewriter(out, source, context), is_inner_(source.size()) {
        for (const Index index : source.all()) {
            for (const Ref arg : source.args(index)) {
                if (arg.is_local() && source[index].op == source[arg.index()].op)
                    is_inner_[arg.index()] = source_uses_[arg.index()] == 1;
            }
        }
    }

private:
    Field known_field(Ref value) {
        Field field = analysis::field_of(out_, value);
        field.mask &= Field::shifted(~facts_.of(field.source).zeros, field.shift);
        return field;
    }
    bool fits_half(Ref value) { return facts_.of(value).high <= kHalf; }

    /// `low | high`, where `high` is the same field of another word, 16 bits further up.
    Ref pack_fields(const Field& low, const Field& high, int depth) {
        if (high.shift != low.shift + 16 || (low.source_mask() | high.source_mask()) > kHalf ||
            !fits_half(low.source))
            return {};
        const Ref both = pack(low.source, high.source, depth + 1);
        return both ? emit({both, low.shift, low.mask | high.mask}) : Ref();
    }

    Ref pack_operations(Ref low, Ref high, int depth) {
        const Op op = analysis::plain_op(out_, low);
        const bool is_bitwise = op == Op::BitwiseOr || op == Op::BitwiseXor;
        if (op != analysis::plain_op(out_, high) ||
            (op != Op::IAdd && op != Op::ISub && op != Op::IMul && !is_bitwise))
            return {};
        const auto operand = [&](Ref of, Index i) {
            return analysis::skip_sign_casts(out_, out_.arg(of, i));
        };
        for (Index way = 0; way < (op == Op::ISub ? 1U : op == Op::IMul ? 4U : 2U); ++way) {
            const Ref a = operand(low, way >> 1);
            const Ref b = operand(low, 1 - (way >> 1));
            const Ref other_b = operand(high, 1 - (way & 1));
            if (op == Op::IMul ? b != other_b : is_bitwise && !(fits_half(a) && fits_half(b))) continue;
            const Ref first = pack(a, operand(high, way & 1), depth + 1);
            const Ref second = !first ? Ref() : op == Op::IMul ? b : pack(b, other_b, depth + 1);
            if (second) return emit(op, first, second);
        }
        return {};
    }

    /// `low + (high << 16)`, modulo 2^32, if there is a way that needs neither.
    Ref pack(Ref low, Ref high, int depth) {
        low = analysis::skip_sign_casts(out_, low);
        high = analysis::skip_sign_casts(out_, high);
        if (low == high || (!low.is_local() && !high.is_local()))
            return low == high ? emit(Op::IMul, low, word(0x10001))
                               : emit(Op::IAdd, low, emit(Op::ShiftLeftLogical, high, word(16)));
        if (depth > kDeepest) return {};
        if (const auto found = packed_.find({low.bits(), high.bits()}); found != packed_.end())
            return found->second;
        const Field a = known_field(low);
        Field b = known_field(high);
        b = {b.source, b.shift + 16, b.mask << 16};
        Ref result;
        if (a.source == low && b.source == high) {
            result = pack_operations(low, high, depth);
        } else if (a.mask <= kHalf) {
            result = a.source == b.source && a.shift == b.shift ? emit({a.source, a.shift, a.mask | b.mask})
                                                                : pack_fields(a, b, depth);
        }
        return packed_[{low.bits(), high.bits()}] = result;
    }

    void collect(Ref value, Op op, std::vector<Ref>& parts, bool is_root) {
        value = analysis::skip_sign_casts(out_, value);
        if (analysis::plain_op(out_, value) != op || (!is_root && uses(value) > 1) ||
            parts.size() >= kMostFields)
            return parts.push_back(value);
        collect(out_.arg(value, 0), op, parts, false);
        collect(out_.arg(value, 1), op, parts, false);
    }

    void rewrite(Index index) override {
        copy(index);
        const Inst& inst = source_[index];
        if ((inst.op != Op::BitwiseOr && inst.op != Op::IAdd) || is_inner_[index] || !inst.attrs.empty() ||
            !analysis::is_word(module_.type(inst.type)))
            return;
        std::vector<Ref> parts;
        collect(map(Ref::local(index)), inst.op, parts, true);
        packed_.clear();
        bool changed = false;
        for (std::size_t i = 0; i < parts.size(); ++i) {
            for (std::size_t k = i + 1; k < parts.size(); ++k) {
                const Field a = known_field(parts[i]);
                const Field b = known_field(parts[k]);
                if ((a.mask & b.mask) != 0 && inst.op == Op::IAdd) continue;
                const bool is_one_word = a.source == b.source && a.shift == b.shift;
                const Ref joined = is_one_word         ? emit({a.source, a.shift, a.mask | b.mask})
                                   : a.shift < b.shift ? pack_fields(a, b, 0)
                                                       : pack_fields(b, a, 0);
                if (!joined) continue;
                out_.explain(is_one_word ? "fields of one word are taken together"
                                         : "two 16-bit lanes share each operation");
                parts[i] = joined;
                parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(k--));
                changed = true;
            }
        }
        if (!changed) return;
        Ref total = parts[0];
        for (const Ref part : std::span(parts).subspan(1)) total = emit(inst.op, total, part);
        define(index, cast(total, inst.type));
    }

    std::vector<bool> is_inner_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, Ref> packed_;
};

}  // namespace

bool pack_lanes(Context& context, Function& function) {
    const View view(context.module, function);
    const bool joins_fields = std::ranges::any_of(function.all(), [&](Index index) {
        return (function[index].op == Op::BitwiseOr || function[index].op == Op::IAdd) &&
               std::ranges::any_of(function.args(index),
                                   [&](Ref arg) { return analysis::field_of(view, arg).mask != ~Word{0}; });
    });
    return joins_fields && rewrite_if_cheaper<Packer>(context, function, context);
}

}  // namespace whittle::passes
