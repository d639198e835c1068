// Joins the fields that are or-ed into a word: two of one word become one, and two of like sums, 16 bits
// apart, are worked out together in the halves of one word.
//
//   (w & 0xFF) | (w >> 8 & 0xFF) << 8                       =>   w & 0xFFFF
//   (a & 0xFF) * k >> 6 | ((a >> 16 & 0xFF) * k >> 6) << 16   =>   (a & 0xFF00FF) * k >> 6 & 0x3FF03FF
#include "passes/bits/word_rewriter.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;
using analysis::Field;
using analysis::Word;

namespace {

constexpr std::size_t kMostFields = 16;
constexpr int kDeepest = 12;
constexpr Word kHalf = 0xFFFF;
constexpr Word kLargestDividend = 0xFEFF;

bool joins_fields(Op op) { return op == Op::BitwiseOr || op == Op::IAdd || op == Op::BitFieldInsert; }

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

    /// x / 255 is (t + (t >> 8)) >> 8 with t = x + 1, while that sum fits its lane.
    Ref pack_quotients(Ref low, Ref high, int depth) {
        for (const Ref quotient : {low, high}) {
            if (analysis::word_constant(out_, out_.arg(quotient, 1)) != 255U ||
                facts_.of(out_.arg(quotient, 0)).high > kLargestDividend)
                return {};
        }
        const Ref both = pack(out_.arg(low, 0), out_.arg(high, 0), depth + 1);
        if (!both) return {};
        const Ref next = emit(Op::IAdd, both, word(0x10001));
        return emit({emit(Op::IAdd, next, emit({next, -8, 0xFF00FF})), -8, 0xFF00FF});
    }

    Ref pack_operations(Ref low, Ref high, int depth) {
        const Op op = analysis::plain_op(out_, low);
        if (op == Op::UDiv && analysis::plain_op(out_, high) == op) return pack_quotients(low, high, depth);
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

    void collect(Ref value, Op op, std::vector<Ref>& parts, std::size_t depth) {
        value = analysis::skip_sign_casts(out_, value);
        if (analysis::plain_op(out_, value) != op || (depth != 0 && uses(value) > 1) ||
            parts.size() + depth >= kMostFields)
            return parts.push_back(value);
        collect(out_.arg(value, 0), op, parts, depth + 1);
        collect(out_.arg(value, 1), op, parts, depth + 1);
    }

    /// The fields that a chain of insertions at fixed places leaves.
    void collect_insertions(Ref value, std::vector<Ref>& parts) {
        Word kept = ~Word{0};
        while (analysis::plain_op(out_, value) == Op::BitFieldInsert && parts.size() < kMostFields) {
            const std::optional<Word> offset = analysis::word_constant(out_, out_.arg(value, 2));
            const std::optional<Word> count = analysis::word_constant(out_, out_.arg(value, 3));
            if (!offset || !count || *offset >= 32 || *count > 32 - *offset) break;
            const auto mask = static_cast<Word>(lane_mask(*count) << *offset);
            parts.push_back(emit({out_.arg(value, 1), static_cast<int>(*offset), mask & kept}));
            kept &= ~mask;
            value = analysis::skip_sign_casts(out_, out_.arg(value, 0));
        }
        parts.push_back(emit({value, 0, kept}));
    }

    void rewrite(Index index) override {
        copy(index);
        const Inst& inst = source_[index];
        if (!joins_fields(inst.op) || is_inner_[index] || !inst.attrs.empty() ||
            !analysis::is_word(module_.type(inst.type)))
            return;
        const Op op = inst.op == Op::IAdd ? Op::IAdd : Op::BitwiseOr;
        std::vector<Ref> parts;
        inst.op == op ? collect(map(Ref::local(index)), op, parts, 0)
                      : collect_insertions(map(Ref::local(index)), parts);
        packed_.clear();
        bool changed = false;
        for (std::size_t i = 0; i < parts.size(); ++i) {
            for (std::size_t k = i + 1; k < parts.size(); ++k) {
                const Field a = known_field(parts[i]);
                const Field b = known_field(parts[k]);
                if ((a.mask & b.mask) != 0 && op == Op::IAdd) continue;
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
        for (const Ref part : std::span(parts).subspan(1)) total = emit(op, total, part);
        define(index, cast(total, inst.type));
    }

    std::vector<bool> is_inner_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, Ref> packed_;
};

}  // namespace

bool pack_lanes(Context& context, Function& function) {
    const View view(context.module, function);
    const bool has_work = std::ranges::any_of(function.all(), [&](Index index) {
        return joins_fields(function[index].op) && std::ranges::any_of(function.args(index), [&](Ref arg) {
                   return analysis::field_of(view, arg).mask != ~Word{0};
               });
    });
    return has_work && rewrite_if_cheaper<Packer>(context, function, context);
}

}  // namespace whittle::passes
