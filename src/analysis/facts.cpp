#include "analysis/facts.hpp"

#include "ir/ops.hpp"

#include <algorithm>
#include <bit>

namespace whittle::analysis {

using namespace ir;

namespace {

/// How far a query looks through operands, for what was learned after a value was made.
constexpr int kDepth = 2;
/// Only the latest orderings are searched.
constexpr std::size_t kMostOrderings = 24;
constexpr int kDeepestCondition = 12;

const Bounds kAnything = anything(Word{});

Bounds low_bits(Word count) { return exactly(shl(1, count) - 1); }

Bounds signed_lesser(const Bounds& a, const Bounds& b) {
    return flip_sign(lesser(flip_sign(a), flip_sign(b)));
}
Bounds signed_greater(const Bounds& a, const Bounds& b) {
    return flip_sign(greater(flip_sign(a), flip_sign(b)));
}

}  // namespace

std::optional<std::array<std::uint32_t, 3>> fixed_group_size(Module& module, const Decorations& decorations) {
    std::optional<std::array<std::uint32_t, 3>> size;
    std::size_t modes = 0;
    for (const Annotation& annotation : module.annotations) {
        const std::uint32_t* words = module.words.data() + annotation.words.first;
        if (annotation.op == Op::Decorate &&
            decorations.built_in(annotation.target) == spirv::BuiltIn::WorkgroupSize) {
            // It overrides the execution mode.
            std::array<std::uint32_t, 3> sides{};
            for (Index i = 0; i < 3 && module.is_constant(annotation.target); ++i)
                sides[i] = static_cast<std::uint32_t>(
                    module.scalar(module.element(annotation.target, i)).value_or(0));
            return std::ranges::min(sides) != 0 ? std::optional(sides) : std::nullopt;
        }
        if ((annotation.op != Op::ExecutionMode && annotation.op != Op::ExecutionModeId) ||
            annotation.words.size() != 4)
            continue;
        const auto mode = static_cast<spirv::ExecutionMode>(words[0]);
        if (mode != spirv::ExecutionMode::LocalSize && mode != spirv::ExecutionMode::LocalSizeId) continue;
        std::array<std::uint32_t, 3> sides{words[1], words[2], words[3]};
        for (std::uint32_t& side : sides) {
            if (mode == spirv::ExecutionMode::LocalSizeId)
                side = static_cast<std::uint32_t>(module.scalar(Ref::from_bits(side)).value_or(0));
        }
        modes += std::ranges::min(sides) != 0 && size.value_or(sides) == sides ? 1U : 0U;
        size = sides;
    }
    return modes == module.entry_points.size() && modes != 0 ? size : std::nullopt;
}

Bounds bounds_of(Op op, const std::array<Bounds, 4>& args) {
    switch (op) {
    case Op::IAdd: return add(args[0], args[1]);
    case Op::ISub: return subtract(args[0], args[1]);
    case Op::BitCount: return between<Word>(0, static_cast<Word>(std::popcount(~args[0].zeros)));
    case Op::Not: return invert(args[0]);
    case Op::SNegate: return subtract(exactly(Word{0}), args[0]);
    case Op::BitwiseAnd: return bit_and(args[0], args[1]);
    case Op::BitwiseOr: return bit_or(args[0], args[1]);
    case Op::BitwiseXor: return bit_xor(args[0], args[1]);
    case Op::IMul: return multiply(args[0], args[1]);
    case Op::ShiftLeftLogical: return shift_left(args[0], args[1]);
    case Op::ShiftRightLogical: return shift_right(args[0], args[1]);
    case Op::ShiftRightArithmetic: return shift_right_signed(args[0], args[1]);
    case Op::UDiv: return divide(args[0], args[1]);
    case Op::UMod: return remainder(args[0], args[1]);
    case Op::GlslUMin: return lesser(args[0], args[1]);
    case Op::GlslUMax: return greater(args[0], args[1]);
    case Op::GlslUClamp: return lesser(greater(args[0], args[1]), args[2]);
    case Op::GlslSMin: return signed_lesser(args[0], args[1]);
    case Op::GlslSMax: return signed_greater(args[0], args[1]);
    case Op::GlslSClamp: return signed_lesser(signed_greater(args[0], args[1]), args[2]);
    case Op::GlslSAbs: return magnitude(args[0]);
    case Op::Select: return either(args[1], args[2]);
    case Op::BitFieldUExtract: {
        const Bounds count = args[2];
        if (count.low != count.high) return between<Word>(0, low_bits(count.high).high);
        return count.low == 0 ? low_bits(0) : bit_and(shift_right(args[0], args[1]), low_bits(count.low));
    }
    case Op::BitFieldSExtract: {
        const Word count = args[2].low;
        if (count != args[2].high || count == 0 || count > 32) return kAnything;
        return shift_right_signed(kAnything, exactly(32 - count));
    }
    case Op::BitFieldInsert: {
        if (args[2].low != args[2].high || args[3].low != args[3].high || args[2].low > 31) return kAnything;
        const Bounds field = shift_left(low_bits(args[3].low), args[2]);
        return bit_or(bit_and(args[0], invert(field)), bit_and(shift_left(args[1], args[2]), field));
    }
    default: return kAnything;
    }
}

Bounds Facts::of(Ref value) {
    catch_up();
    return look_up(value, kDepth);
}

bool Facts::holds(Ordering ordering) {
    catch_up();
    ordering.low = skip_sign_casts(builder_, ordering.low);
    ordering.high = skip_sign_casts(builder_, ordering.high);
    return proves(ordering, kDepth);
}

bool Facts::is_per_job(Ref value) {
    catch_up();
    return value.is_local() ? entries_[value.index()].is_per_job : builder_.module().is_constant(value);
}

bool Facts::has_one_bit_at_most(Ref value, int depth) {
    value = skip_sign_casts(builder_, value);
    if (std::popcount(~of(value).zeros) <= 1) return true;
    for (const auto& [power, scope] : std::span(powers_).last(std::min(powers_.size(), kMostOrderings))) {
        if (power == value && builder_.is_open(scope)) return true;
    }
    const auto holds_of = [&](Index i) { return has_one_bit_at_most(builder_.arg(value, i), depth - 1); };
    switch (depth > 0 ? plain_op(builder_, value) : Op::Nop) {
    case Op::ShiftLeftLogical:
    case Op::ShiftRightLogical: return holds_of(0);
    case Op::BitwiseAnd: return holds_of(0) || holds_of(1);
    case Op::IMul:
    case Op::GlslUMin:
    case Op::GlslUMax: return holds_of(0) && holds_of(1);
    case Op::Select: return holds_of(1) && holds_of(2);
    default: return false;
    }
}

void Facts::declare(Ref value, const Bounds& bounds) {
    catch_up();
    if (value.is_local() && is_word(builder_.type(value)))
        entries_[value.index()].bounds = tighten(both(entries_[value.index()].bounds, bounds));
}

/// A value is described with what was learned before it, in the regions that are still open.
void Facts::catch_up() {
    for (; !undos_.empty() && !builder_.is_open(undos_.back().scope); undos_.pop_back()) {
        if (undos_.back().value == 0) {
            orderings_.pop_back();
        } else {
            entries_[undos_.back().value].bounds = undos_.back().before;
        }
    }
    for (; lessons_taken_ < builder_.lessons().size(); ++lessons_taken_) {
        const Builder::Lesson& lesson = builder_.lessons()[lessons_taken_];
        if (!builder_.is_open(lesson.scope)) continue;
        describe_until(lesson.position);
        last_lesson_ = lesson.position;
        learn(lesson.condition, lesson.value, lesson.scope, 0);
    }
    describe_until(builder_.function().size());
}

void Facts::describe_until(Index end) {
    // If the builder takes back a jump, what comes in its place has the jump's entry, which says nothing.
    for (auto index = static_cast<Index>(entries_.size()); index < std::min(end, builder_.function().size());
         ++index) {
        const Ref value = Ref::local(index);
        const Bounds bounds = is_word(builder_.type(value)) ? tighten(derive(value, kDepth)) : kAnything;
        const auto is_of_job = [&](Ref arg) { return entries_[arg.index()].is_per_job; };
        entries_.push_back({bounds, analysis::is_per_job(builder_, index, is_of_job)});
    }
}

Bounds Facts::look_up(Ref value, int depth) const {
    if (!value.is_local()) {
        const std::optional<Word> constant = word_constant(builder_, value);
        return constant ? exactly(*constant) : kAnything;
    }
    if (value.index() >= entries_.size()) return kAnything;
    const Bounds& known = entries_[value.index()].bounds;
    const bool is_stale = depth > 0 && !undos_.empty() && value.index() < last_lesson_ &&
                          builder_.op(value) != Op::Phi && is_word(builder_.type(value));
    return is_stale ? tighten(both(known, derive(value, depth - 1))) : known;
}

Bounds Facts::of_built_in(Ref load, Index axis) const {
    const Ref variable = plain_op(builder_, load) == Op::Load ? builder_.arg(load, 0) : Ref();
    if (builder_.op(variable) != Op::Variable || builder_.type(variable).storage != StorageClass::Input)
        return kAnything;
    using spirv::BuiltIn;
    const std::array<Word, 3> size = group_size_.value_or(std::array<Word, 3>{});
    switch (decorations_.built_in(variable).value_or(BuiltIn::Position)) {
    case BuiltIn::LocalInvocationId: return axis < 3 ? between<Word>(0, size[axis] - 1) : kAnything;
    case BuiltIn::LocalInvocationIndex: return between<Word>(0, size[0] * size[1] * size[2] - 1);
    case BuiltIn::SubgroupLocalInvocationId: return between<Word>(0, 127);
    case BuiltIn::SubgroupSize: return between<Word>(1, 128);
    case BuiltIn::SampleId: return between<Word>(0, 63);
    default: return kAnything;
    }
}

/// `a * (k - w) + b * w` is known better than its parts.
Bounds Facts::of_sum(Ref value, int depth) const {
    const auto operand = [&](Ref of, Index i) { return skip_sign_casts(builder_, builder_.arg(of, i)); };
    const Bounds sum = add(look_up(operand(value, 0), depth), look_up(operand(value, 1), depth));
    if (plain_op(builder_, operand(value, 0)) != Op::IMul ||
        plain_op(builder_, operand(value, 1)) != Op::IMul)
        return sum;
    for (Index way = 0; way < 8; ++way) {
        const Ref first = operand(value, way & 1);
        const Ref second = operand(value, ~way & 1);
        const Ref rest = operand(first, way >> 1 & 1);
        const Ref weight = operand(second, way >> 2);
        if (plain_op(builder_, rest) != Op::ISub || operand(rest, 1) != weight) continue;
        if (const std::optional<Word> whole = word_constant(builder_, operand(rest, 0))) {
            return both(
                sum, blend(look_up(operand(first, ~way >> 1 & 1), depth),
                           look_up(operand(second, ~way >> 2 & 1), depth), look_up(weight, depth), *whole));
        }
    }
    return sum;
}

Bounds Facts::derive(Ref value, int depth) const {
    const auto arg = [&](Index i) { return look_up(builder_.arg(value, i), depth); };
    const Attrs attrs = builder_.attrs(value);
    // A device may cut a relaxed result short.
    if (attrs.extra != 0 || attrs.has(Attrs::kRelaxed)) return kAnything;
    switch (builder_.op(value)) {
    case Op::CopyObject:
    case Op::Bitcast: return arg(0);
    case Op::IAdd: return of_sum(value, depth);
    case Op::ISub: {
        const Bounds difference = subtract(arg(0), arg(1));
        Ordering ordering{skip_sign_casts(builder_, builder_.arg(value, 1)),
                          skip_sign_casts(builder_, builder_.arg(value, 0))};
        if (depth == 0 || !proves(ordering, 1)) return difference;
        ordering.is_strict = true;
        return both(difference, subtract_lower(arg(0), arg(1), Word{proves(ordering, 1) ? 1U : 0U}));
    }
    case Op::BitCount: return between<Word>(0, builder_.type(builder_.arg(value, 0)).width);
    case Op::UConvert:
        return between<Word>(0, static_cast<Word>(lane_mask(builder_.type(builder_.arg(value, 0)).width)));
    case Op::Load: return of_built_in(value, 0);
    case Op::CompositeExtract:
        return of_built_in(builder_.arg(value, 0), builder_.module().word(builder_.arg(value, 1)));
    case Op::Phi: {
        Index marker = value.index();
        while (builder_.function()[marker].op == Op::Phi && value.index() - marker < 16) --marker;
        // A loop's has an operand that is not yet there.
        if (builder_.function()[marker].op != Op::End) return kAnything;
        Bounds result = look_up(builder_.arg(value, 0), 0);
        for (Index i = 1; i < builder_.arg_count(value); ++i)
            result = either(result, look_up(builder_.arg(value, i), 0));
        return result;
    }
    default: break;
    }
    const Op op = builder_.op(value);
    if (!traits(op).is_lanewise) return kAnything;
    std::array<Bounds, 4> args{};
    for (Index i = 0; i < args.size(); ++i) args[i] = i < builder_.arg_count(value) ? arg(i) : kAnything;
    return bounds_of(op, args);
}

bool Facts::proves(const Ordering& ordering, int depth) const {
    const Ref low = ordering.low;
    const Ref high = ordering.high;
    const bool is_signed = ordering.is_signed;
    const bool is_strict = ordering.is_strict;
    if (low == high) return !is_strict && builder_.op(low) != Op::Undef;
    const Bounds a = look_up(low, depth);
    const Bounds b = look_up(high, depth);
    const Word gap = is_strict ? 1 : 0;
    if (is_signed ? slt(a.signed_high, b.signed_low) || (a.signed_high == b.signed_low && !is_strict)
                  : std::uint64_t{a.high} + gap <= b.low)
        return true;
    // Among numbers that are not negative, the two orders agree.
    const bool takes_either = a.high <= 0x7FFFFFFF && b.high <= 0x7FFFFFFF;
    const auto is_alike = [&](bool other_is_signed) { return takes_either || other_is_signed == is_signed; };
    for (const Ordering& known : std::span(orderings_).last(std::min(orderings_.size(), kMostOrderings))) {
        if (known.low == low && known.high == high && is_alike(known.is_signed) &&
            known.is_strict >= is_strict)
            return true;
    }
    if (depth == 0) return false;

    const auto operand = [&](Ref of, Index i) { return skip_sign_casts(builder_, builder_.arg(of, i)); };
    const auto follows = [&](Ref lower, Ref higher, bool strictly) {
        return proves({lower, higher, is_signed, strictly}, depth - 1);
    };
    const Op lower = plain_op(builder_, low);
    const Op higher = plain_op(builder_, high);
    const auto is = [&](Op op, Op as_unsigned, Op as_signed) {
        return (op == as_unsigned && !is_signed) || (op == as_signed && is_signed);
    };
    if (is(lower, Op::GlslUMin, Op::GlslSMin) &&
        (follows(operand(low, 0), high, is_strict) || follows(operand(low, 1), high, is_strict)))
        return true;
    if (is(higher, Op::GlslUMax, Op::GlslSMax) &&
        (follows(low, operand(high, 0), is_strict) || follows(low, operand(high, 1), is_strict)))
        return true;
    if (is(lower, Op::GlslUClamp, Op::GlslSClamp) && follows(operand(low, 2), high, is_strict)) return true;
    if (is(higher, Op::GlslUClamp, Op::GlslSClamp) && follows(low, operand(high, 1), is_strict)) return true;
    if (lower == Op::UMod && operand(low, 1) == high && is_alike(false)) return true;
    if (is_strict) return false;
    if (lower == higher && is(lower, Op::ShiftRightLogical, Op::ShiftRightArithmetic) &&
        operand(low, 1) == operand(high, 1))
        return follows(operand(low, 0), operand(high, 0), false);
    for (Index i = 0; i < 2 && higher == Op::IAdd; ++i) {
        if (operand(high, i) != low) continue;
        const Bounds more = look_up(operand(high, 1 - i), depth);
        if (is_signed ? sle(0, more.signed_low) && sle(a.signed_high, a.signed_high + more.signed_high)
                      : a.high + more.high >= a.high)
            return true;
    }
    return false;
}

void Facts::narrow(Ref value, const Bounds& bounds, Index scope) {
    if (!value.is_local() || value.index() >= entries_.size() || builder_.attrs(value).has(Attrs::kRelaxed) ||
        !is_word(builder_.type(value)))
        return;
    Bounds& known = entries_[value.index()].bounds;
    undos_.push_back({scope, value.index(), known});
    known = tighten(both(known, bounds));
    has_fixed_a_value_ |= known.low == known.high;
    const auto operand = [&](Index i) { return skip_sign_casts(builder_, builder_.arg(value, i)); };
    if (plain_op(builder_, value) == Op::BitCount && known.high <= 1) powers_.emplace_back(operand(0), scope);
    if (plain_op(builder_, value) != Op::BitwiseAnd) return;
    for (Index i = 0; i < 2 && known.high == 0; ++i) {
        if (split_constant(builder_, operand(i)) == std::pair(operand(1 - i), ~Word{0}))
            powers_.emplace_back(operand(1 - i), scope);
    }
    if (const std::optional<Word> mask = word_constant(builder_, builder_.arg(value, 1)))
        narrow(operand(0), unmask(known, *mask), scope);
}

void Facts::narrow_by(const Ordering& ordering, Index scope) {
    const auto as_unsigned = [&](const Bounds& bounds) {
        return ordering.is_signed ? flip_sign(bounds) : bounds;
    };
    const Word gap = ordering.is_strict ? 1 : 0;
    narrow(ordering.low, as_unsigned(up_to(as_unsigned(look_up(ordering.high, kDepth)), gap)), scope);
    narrow(ordering.high, as_unsigned(invert(up_to(invert(as_unsigned(look_up(ordering.low, kDepth))), gap))),
           scope);
}

void Facts::learn(Ref condition, bool truth, Index scope, int depth) {
    const Op op = plain_op(builder_, condition);
    if (depth == kDeepestCondition) return;
    if (op == Op::LogicalNot) return learn(builder_.arg(condition, 0), !truth, scope, depth + 1);
    if (op == (truth ? Op::LogicalAnd : Op::LogicalOr)) {
        for (Index i = 0; i < 2; ++i) learn(builder_.arg(condition, i), truth, scope, depth + 1);
        return;
    }
    if ((op == Op::IEqual || op == Op::INotEqual) && is_word(builder_.type(builder_.arg(condition, 0)))) {
        const Ref a = skip_sign_casts(builder_, builder_.arg(condition, 0));
        const Ref b = skip_sign_casts(builder_, builder_.arg(condition, 1));
        const Bounds other = look_up(b, kDepth);
        if (truth == (op == Op::IEqual)) {
            narrow(a, other, scope);
        } else if (other.low == other.high) {
            narrow(a, other_than(look_up(a, kDepth), other.low), scope);
        }
        return;
    }
    const std::optional<Ordering> ordering = ordering_of(builder_, condition, truth);
    if (!ordering) return;
    narrow_by(*ordering, scope);
    // A bound passes along a chain such as `low <= high && high <= 1023`.
    for (std::size_t i = orderings_.size(); i-- > 0 && orderings_.size() - i <= kMostOrderings;) {
        if (orderings_[i].high == ordering->low || orderings_[i].low == ordering->high)
            narrow_by(orderings_[i], scope);
    }
    if (!ordering->low.is_local() || !ordering->high.is_local()) return;
    orderings_.push_back(*ordering);
    undos_.push_back({scope, 0, {}});
}

}  // namespace whittle::analysis
