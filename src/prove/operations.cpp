#include "prove/operations.hpp"

#include "ir/formulas.hpp"
#include "spirv/evaluate.hpp"

#include <algorithm>

namespace whittle::prove {
namespace {

using spirv::Op;

std::uint64_t sign_bit(unsigned width) { return std::uint64_t{1} << (width - 1); }
unsigned fraction_bits(unsigned width) { return width == 16 ? 10 : width == 32 ? 23 : 52; }
std::uint64_t infinity(unsigned width) { return lane_mask(width - 1) & ~lane_mask(fraction_bits(width)); }

class Lane {
public:
    explicit Lane(Terms& terms) : t_(terms) {}

    Term sign(Term a) { return t_.slice(a, t_.width(a) - 1, 1); }
    Term flip(Term a) { return t_.differ(a, t_.like(a, sign_bit(t_.width(a)))); }
    Term unsign(Term a) { return t_.both(a, t_.like(a, sign_bit(t_.width(a)) - 1)); }
    Term negate_if(Term condition, Term a) { return t_.choose(condition, t_.subtract(t_.like(a, 0), a), a); }
    Term absolute(Term a) { return negate_if(sign(a), a); }
    Term less(Term a, Term b) { return t_.below(flip(a), flip(b)); }
    Term greatest(Term a, Term b) { return t_.invert(t_.least(t_.invert(a), t_.invert(b))); }
    Term signed_extreme(Term a, Term b, bool is_greatest) {
        if (sign(a) == kFalse && sign(b) == kFalse) return is_greatest ? greatest(a, b) : t_.least(a, b);
        return flip(is_greatest ? greatest(flip(a), flip(b)) : t_.least(flip(a), flip(b)));
    }
    Term signed_shift(Term a, Term by) {
        if (const auto amount = t_.known(by)) {
            const auto count = static_cast<unsigned>(*amount % t_.width(a));
            return t_.resize(t_.slice(a, count, t_.width(a) - count), t_.width(a), true);
        }
        const Term signs = t_.spread(sign(a), t_.width(a));
        return t_.differ(t_.shift(Kind::ShiftRight, t_.differ(a, signs), by), signs);
    }
    Term signed_rest(Term a, Term b) {
        return negate_if(sign(a), t_.divide(Kind::Remainder, absolute(a), absolute(b)));
    }
    /// The lowest or highest bit that is set, or -1.
    Term find_bit(Term a, unsigned width, bool is_highest) {
        Term found = t_.constant(width, ~0ULL);
        for (unsigned i = 0; i < t_.width(a); ++i) {
            const unsigned at = is_highest ? i : t_.width(a) - 1 - i;
            found = t_.choose(t_.slice(a, at, 1), t_.constant(width, at), found);
        }
        return found;
    }

    Term is_nan(Term a) { return t_.below(t_.like(a, infinity(t_.width(a))), unsign(a)); }
    /// An integer that orders as the float does.
    Term rank(Term a) { return negate_if(sign(a), unsign(a)); }
    /// `outcomes` has a bit each for less, equal, greater and unordered.
    Term compare(Term a, Term b, unsigned outcomes) {
        const Term unordered = t_.either(is_nan(a), is_nan(b));
        const unsigned ordered = outcomes & 7;
        const unsigned single = std::has_single_bit(ordered) ? ordered : ordered ^ 7;
        const Term x = rank(a);
        const Term y = rank(b);
        const Term holds = single == 1 ? less(x, y) : single == 2 ? t_.equal(x, y) : less(y, x);
        return t_.choose(unordered, outcomes >> 3, single == ordered ? holds : t_.invert(holds));
    }

    /// None for a compound, and for float arithmetic.
    std::optional<Term> value(Op op, unsigned width, Term a, Term b) {
        switch (op) {
        case Op::IAdd: return t_.add(a, b);
        case Op::ISub: return t_.subtract(a, b);
        case Op::IMul: return t_.multiply(a, b);
        case Op::SNegate: return negate_if(kTrue, a);
        case Op::UDiv: return t_.divide(Kind::Quotient, a, b);
        case Op::UMod: return t_.divide(Kind::Remainder, a, b);
        case Op::SDiv:
            return negate_if(t_.differ(sign(a), sign(b)),
                             t_.divide(Kind::Quotient, absolute(a), absolute(b)));
        case Op::SRem: return signed_rest(a, b);
        case Op::SMod: {
            const Term rest = signed_rest(a, b);
            return t_.choose(t_.both(t_.nonzero(rest), t_.differ(sign(a), sign(b))), t_.add(rest, b), rest);
        }
        case Op::GlslSAbs: return absolute(a);
        case Op::GlslSSign: return t_.either(t_.spread(sign(a), width), t_.resize(t_.nonzero(a), width));
        case Op::GlslUMin: return t_.least(a, b);
        case Op::GlslUMax: return greatest(a, b);
        case Op::GlslSMin:
        case Op::GlslSMax: return signed_extreme(a, b, op == Op::GlslSMax);
        case Op::BitwiseAnd: return t_.both(a, b);
        case Op::BitwiseOr: return t_.either(a, b);
        case Op::BitwiseXor: return t_.differ(a, b);
        case Op::Not: return t_.invert(a);
        case Op::ShiftLeftLogical: return t_.shift(Kind::ShiftLeft, a, b);
        case Op::ShiftRightLogical: return t_.shift(Kind::ShiftRight, a, b);
        case Op::ShiftRightArithmetic: return signed_shift(a, b);
        case Op::BitCount: {
            Term count = t_.constant(width, 0);
            for (unsigned i = 0; i < t_.width(a); ++i)
                count = t_.add(count, t_.resize(t_.slice(a, i, 1), width));
            return count;
        }
        case Op::BitReverse: {
            const Wires wires = t_.wires(a);
            return t_.join({wires.rbegin(), wires.rend()});
        }
        case Op::GlslFindILsb: return find_bit(a, width, false);
        case Op::GlslFindUMsb: return find_bit(a, width, true);
        case Op::GlslFindSMsb: return find_bit(t_.differ(a, t_.spread(sign(a), t_.width(a))), width, true);
        case Op::IEqual: return t_.equal(a, b);
        case Op::INotEqual: return t_.invert(t_.equal(a, b));
        case Op::ULessThan: return t_.below(a, b);
        case Op::ULessThanEqual: return t_.invert(t_.below(b, a));
        case Op::UGreaterThan: return t_.below(b, a);
        case Op::UGreaterThanEqual: return t_.invert(t_.below(a, b));
        case Op::SLessThan: return less(a, b);
        case Op::SLessThanEqual: return t_.invert(less(b, a));
        case Op::SGreaterThan: return less(b, a);
        case Op::SGreaterThanEqual: return t_.invert(less(a, b));
        case Op::IsNan: return is_nan(a);
        case Op::IsInf: return t_.equal(unsign(a), t_.like(a, infinity(t_.width(a))));
        case Op::UConvert:
        case Op::SConvert: return t_.resize(a, width, op == Op::SConvert);
        case Op::FNegate: return flip(a);
        case Op::GlslFAbs: return unsign(a);
        default: break;
        }
        if (!spirv::has_trait(op, spirv::Operation::kComparison)) return std::nullopt;
        // A comparison of floats: its row says what each outcome gives.
        unsigned outcomes = 0;
        for (const double other : {std::nan(""), -1.0, 0.0, 1.0}) {
            const spirv::Scalars operands{{{0, 32}, {encode_float(other, 32), 32}}};
            outcomes = outcomes << 1 | static_cast<unsigned>(spirv::compute(op, 1, operands).bits);
        }
        return compare(a, b, outcomes);
    }

    /// Where the operation has no value. Float functions have none of these: they are unknown there.
    Term gap(Op op, std::span<const Cell> args) {
        const auto arg = [&](std::size_t i) { return args[i].value; };
        const Term a = arg(0);
        const unsigned width = t_.width(a);
        const auto exceeds = [&](Term offset, Term count) {
            const Term size = t_.constant(64, width);
            const Term first = t_.resize(offset, 64);
            const Term second = t_.resize(count, 64);
            return t_.either(t_.either(t_.below(size, first), t_.below(size, second)),
                             t_.below(size, t_.add(first, second)));
        };
        switch (op) {
        case Op::UDiv:
        case Op::UMod: return t_.invert(t_.nonzero(arg(1)));
        case Op::SDiv:
        case Op::SRem:
        case Op::SMod:
            return t_.either(
                t_.invert(t_.nonzero(arg(1))),
                t_.both(t_.equal(arg(1), t_.like(a, ~0ULL)), t_.equal(a, t_.like(a, sign_bit(width)))));
        case Op::ShiftLeftLogical:
        case Op::ShiftRightLogical:
        case Op::ShiftRightArithmetic: return t_.invert(t_.below(arg(1), t_.like(arg(1), width)));
        case Op::BitFieldUExtract:
        case Op::BitFieldSExtract: return exceeds(arg(1), arg(2));
        case Op::BitFieldInsert: return exceeds(arg(2), arg(3));
        case Op::GlslUClamp: return t_.below(arg(2), arg(1));
        case Op::GlslSClamp: return less(arg(2), arg(1));
        case Op::GlslFClamp: return compare(arg(2), arg(1), 1);
        default: return kFalse;
        }
    }

    /// The undefined bits of a result. A bit that a mask clears, or a shift drops, is not among them.
    Term taint(Op op, unsigned width, std::span<const Cell> args) {
        const Cell a = args[0];
        const Cell b = args.back();
        const auto may_be = [&](Cell cell, bool set) {
            return t_.either(set ? cell.value : t_.invert(cell.value), cell.undefined);
        };
        if (std::ranges::all_of(args, [&](Cell cell) { return t_.is_zero(cell.undefined); }))
            return t_.constant(width, 0);
        switch (op) {
        case Op::BitwiseAnd:
        case Op::BitwiseOr:
            return t_.either(t_.both(a.undefined, may_be(b, op == Op::BitwiseAnd)),
                             t_.both(b.undefined, may_be(a, op == Op::BitwiseAnd)));
        case Op::BitwiseXor:
        case Op::Not:
        case Op::FNegate: return t_.either(a.undefined, b.undefined);
        case Op::ShiftLeftLogical:
        case Op::ShiftRightLogical:
        case Op::ShiftRightArithmetic:
        case Op::UConvert:
        case Op::SConvert:
            return t_.either(value(op, width, a.undefined, b.value).value_or(kFalse),
                             t_.spread(any_undefined(t_, args.subspan(1)), width));
        case Op::IMul:
            return t_.spread(t_.both(any_undefined(t_, args),
                                     t_.both(t_.nonzero(may_be(a, true)), t_.nonzero(may_be(b, true)))),
                             width);
        default: return t_.spread(any_undefined(t_, args), width);
        }
    }

private:
    Terms& t_;
};

/// Whether its formula is exactly what it computes. A device may fuse or reorder those of the others.
bool is_expanded(Op op) {
    return !spirv::has_trait(op, spirv::Operation::kFloat) || op == Op::VectorTimesScalar ||
           op == Op::GlslFClamp || op == Op::GlslStep || op == Op::GlslFract;
}

/// Every bit of a field is wired or masked, so that the undefined ones stay apart from the rest.
Cell insert_field(Terms& terms, std::span<const Cell> args) {
    const Term a = args[0].value;
    const Cells ones{defined(terms, terms.like(a, ~0ULL)), defined(terms, terms.like(a, 0)),
                     defined(terms, args[3].value)};
    const Term mask = terms.shift(
        Kind::ShiftLeft, apply(terms, Op::BitFieldUExtract, terms.width(a), ones).value, args[2].value);
    const auto merge = [&](Term base, Term field) {
        return terms.either(terms.both(base, terms.invert(mask)),
                            terms.both(terms.shift(Kind::ShiftLeft, field, args[2].value), mask));
    };
    return {merge(a, args[1].value),
            terms.either(merge(args[0].undefined, args[1].undefined),
                         terms.spread(any_undefined(terms, args.subspan(2)), terms.width(a)))};
}

/// With `has_gaps`, the result is undefined where the row needs something that does not hold. The steps of a
/// formula have none.
Cell apply_row(Terms& terms, Op op, unsigned width, std::span<const Cell> args, unsigned variant,
               bool has_gaps) {
    Lane lane(terms);
    const ir::Formulas<Cell> formulas{
        [&](Op step, std::initializer_list<Cell> operands) {
            Cells cells(operands);
            // An offset or a count may be of another width than its word.
            if (step == Op::ISub || step == Op::INotEqual)
                cells[1] =
                    apply_row(terms, Op::UConvert, terms.width(cells[0].value), {&cells[1], 1}, 0, false);
            const bool compares = spirv::has_trait(step, spirv::Operation::kComparison);
            return apply_row(terms, step, compares ? 1 : terms.width(cells[step == Op::Select ? 1 : 0].value),
                             cells, variant, false);
        },
        [&](Cell like, double value) {
            return defined(terms, terms.like(like.value, encode_float(value, terms.width(like.value))));
        },
        [&](Cell like, std::uint64_t bits) { return defined(terms, terms.like(like.value, bits)); }};
    Cell result;
    if (op == Op::Select) {
        result = choose(terms, args[0].value, args[1], args[2]);
        // Either arm will do where they are the same.
        const Term open = terms.both(terms.spread(args[0].undefined, width),
                                     args[0].undefined == kFalse
                                         ? result.undefined
                                         : terms.either(terms.differ(args[1].value, args[2].value),
                                                        terms.either(args[1].undefined, args[2].undefined)));
        result.undefined = terms.either(result.undefined, open);
    } else if (op == Op::BitFieldInsert) {
        result = insert_field(terms, args);
    } else if (const auto formula =
                   is_expanded(op) ? formulas.compound(op, args, terms.width(args[0].value)) : std::nullopt) {
        result = *formula;
    } else if (const auto value = lane.value(op, width, args[0].value, args.back().value)) {
        result = {*value, lane.taint(op, width, args)};
    } else {
        TermList values;
        for (const Cell arg : args) values.push_back(arg.value);
        result = {terms.row(op, width, std::move(values), variant), lane.taint(op, width, args)};
    }
    if (const Term gap = has_gaps ? lane.gap(op, args) : kFalse; gap != kFalse)
        result.undefined = terms.either(result.undefined, terms.spread(gap, width));
    return result;
}

/// A float of 16 or 32 bits, taken apart into words of 64. Its size is `significand << exponent`, in units of
/// the least denormal.
struct Parts {
    Term sign, significand, exponent, is_finite;
};

class SoftFloat {
public:
    SoftFloat(Terms& terms, unsigned width) : t_(terms), width_(width), fraction_(fraction_bits(width)) {}

    Term number(std::int64_t value) { return t_.constant(64, static_cast<std::uint64_t>(value)); }
    /// The exponent of the least denormal, negated.
    std::int64_t scale() const { return (std::int64_t{1} << (width_ - fraction_ - 2)) - 2 + fraction_; }

    Parts parts(Term a) {
        const Term field = t_.slice(a, fraction_, width_ - fraction_ - 1);
        const Term is_normal = t_.resize(t_.nonzero(field), 64);
        return {Lane(t_).sign(a),
                t_.either(t_.resize(t_.slice(a, 0, fraction_), 64),
                          t_.shift(Kind::ShiftLeft, is_normal, number(fraction_))),
                t_.subtract(t_.resize(field, 64), is_normal),
                t_.invert(t_.equal(field, t_.like(field, ~0ULL)))};
    }

    /// The nearest float, ties to even. The significand is below 2 to the 62.
    Term rounded(Term sign, Term significand, Term exponent) {
        Lane lane(t_);
        const Term excess = t_.subtract(lane.find_bit(significand, 64, true), number(fraction_));
        const Term drop = lane.signed_extreme(excess, t_.subtract(number(0), exponent), true);
        const Term right = t_.least(drop, number(63));
        const Term kept = t_.shift(Kind::ShiftRight, significand, right);
        const Term rest =
            t_.shift(Kind::ShiftLeft, t_.shift(Kind::ShiftLeft, significand, number(1)), t_.invert(right));
        const Term goes_up =
            t_.below(t_.constant(64, sign_bit(64)), t_.either(rest, t_.both(kept, number(1))));
        const Term digits =
            t_.choose(lane.sign(drop), t_.shift(Kind::ShiftLeft, significand, t_.subtract(number(0), drop)),
                      t_.add(kept, t_.resize(goes_up, 64)));
        const Term bits =
            t_.add(t_.shift(Kind::ShiftLeft, t_.add(exponent, drop), number(fraction_)), digits);
        const Term size =
            t_.choose(t_.nonzero(significand), t_.least(bits, t_.constant(64, infinity(width_))), number(0));
        return t_.either(t_.resize(size, width_),
                         t_.both(t_.spread(sign, width_), t_.constant(width_, sign_bit(width_))));
    }

    Term product(const Parts& a, const Parts& b) {
        return rounded(t_.differ(a.sign, b.sign), t_.multiply(a.significand, b.significand),
                       t_.subtract(t_.add(a.exponent, b.exponent), number(scale())));
    }

    /// `a` is not the smaller. Where `b` is far smaller, it only has to stay below a quarter of a unit.
    Term sum(const Parts& a, const Parts& b) {
        const Term gap = t_.least(t_.subtract(a.exponent, b.exponent), number(fraction_ + 4));
        const Term other = Lane(t_).negate_if(t_.differ(a.sign, b.sign), b.significand);
        const Term total = t_.add(t_.shift(Kind::ShiftLeft, a.significand, gap), other);
        return rounded(t_.both(a.sign, t_.either(t_.nonzero(total), b.sign)), total,
                       t_.subtract(a.exponent, gap));
    }

private:
    Terms& t_;
    unsigned width_;
    unsigned fraction_;
};

}  // namespace

Cell undefined(Terms& terms, unsigned width) {
    return {terms.constant(width, 0), terms.constant(width, ~0ULL)};
}

Term any_undefined(Terms& terms, std::span<const Cell> cells) {
    Term any = kFalse;
    for (const Cell cell : cells) {
        if (!terms.is_zero(cell.undefined)) any = terms.either(any, terms.nonzero(cell.undefined));
    }
    return any;
}

Cell choose(Terms& terms, Term condition, Cell a, Cell b) {
    if (a.undefined == b.undefined) return {terms.choose(condition, a.value, b.value), a.undefined};
    const Term mask = terms.spread(condition, terms.width(a.value));
    const Term first = terms.both(mask, a.undefined);
    return {terms.choose(condition, a.value, b.value),
            terms.either(first, terms.both(terms.invert(mask), b.undefined))};
}

Cell apply(Terms& terms, Op op, unsigned width, std::span<const Cell> args, unsigned variant) {
    return apply_row(terms, op, width, args, variant, true);
}

Term high_half(Terms& terms, Term a, Term b, bool is_signed) {
    const unsigned width = terms.width(a);
    if (width == 64) return terms.unknown(is_signed ? "signed high half" : "high half", 64, {a, b});
    const Term first = terms.resize(a, 2 * width, is_signed);
    return terms.slice(terms.multiply(first, terms.resize(b, 2 * width, is_signed)), width, width);
}

/// The identities here hold bit for bit in IEEE 754, but for the bits of a NaN.
Term Terms::row(Op op, unsigned width, TermList args, unsigned variant) {
    Lane lane(*this);
    const auto is = [&](Term term, double value) { return known(term) == encode_float(value, width); };
    if (std::ranges::all_of(args, [&](Term arg) { return known(arg).has_value(); })) {
        spirv::Scalars scalars{};
        for (std::size_t i = 0; i < args.size(); ++i)
            scalars[i] = {nodes_[args[i]].value, nodes_[args[i]].width};
        if (const auto bits = spirv::evaluate(op, width, scalars)) return constant(width, *bits);
    }
    if (op == Op::FSub) return row(Op::FAdd, width, {args[0], lane.flip(args[1])}, variant);
    if (op == Op::ConvertSToF && lane.sign(args[0]) == kFalse) op = Op::ConvertUToF;
    if (op == Op::FDiv && known(args[1])) {
        const double divisor = decode_float(nodes_[args[1]].value, width);
        int exponent = 0;
        if (std::fabs(std::frexp(divisor, &exponent)) == 0.5 && std::isfinite(1 / divisor) &&
            round_to_width(1 / divisor, width) == 1 / divisor)
            return row(Op::FMul, width, {args[0], constant(width, encode_float(1 / divisor, width))},
                       variant);
    }
    if (op == Op::GlslFma && (is(args[0], 1) || is(args[1], 1)))
        return row(Op::FAdd, width, {args[is(args[0], 1) ? 1 : 0], args[2]}, variant);
    if (op == Op::FAdd && args[0] == args[1])
        return row(Op::FMul, width, {args[0], constant(width, encode_float(2.0, width))}, variant);
    for (std::size_t i = 0; i < 2 && (op == Op::FAdd || op == Op::FMul || op == Op::FDiv); ++i) {
        if (op != Op::FDiv && is(args[i], op == Op::FAdd ? -0.0 : 1)) return args[1 - i];
        if (op == Op::FAdd || (wires(args[i]).back() & 1) == 0) continue;
        args[i] = lane.flip(args[i]);
        return lane.flip(row(op, width, args, variant));
    }
    if ((spirv::has_trait(op, spirv::Operation::kCommutative) || op == Op::GlslFma) && args[0] > args[1])
        std::swap(args[0], args[1]);
    return intern({Kind::Row, width, static_cast<std::uint64_t>(op) | variant << 16, std::move(args)});
}

std::optional<Term> ieee_claim(Terms& terms, Term row) {
    const Node& node = terms[row];
    const Op op = node.op();
    const Term a = node.args[0];
    const Term b = node.args.back();
    if (node.value >> 16 != 0 || node.width > 32 || terms.width(a) > 32) return std::nullopt;
    Lane lane(terms);
    SoftFloat soft(terms, node.width);
    const auto is = [&](Term condition, Term value) {
        return terms.implies(condition, terms.equal(row, value));
    };
    if (op == Op::ConvertUToF || op == Op::ConvertSToF) {
        const Term sign = op == Op::ConvertSToF ? lane.sign(a) : kFalse;
        return is(kTrue,
                  soft.rounded(sign, terms.resize(lane.negate_if(sign, a), 64), soft.number(soft.scale())));
    }
    if (op == Op::GlslFMin || op == Op::GlslFMax || op == Op::GlslNMin || op == Op::GlslNMax) {
        const bool is_least = op == Op::GlslFMin || op == Op::GlslNMin;
        return terms.both(is(terms.either(lane.compare(a, b, 1), terms.equal(a, b)), is_least ? a : b),
                          is(lane.compare(a, b, 4), is_least ? b : a));
    }
    if (op == Op::ConvertFToU || op == Op::ConvertFToS) {
        SoftFloat source(terms, terms.width(a));
        const Parts parts = source.parts(a);
        const Term up = terms.subtract(parts.exponent, source.number(source.scale()));
        const Term down = terms.least(terms.subtract(source.number(0), up), source.number(63));
        const Term size =
            terms.choose(lane.sign(up), terms.shift(Kind::ShiftRight, parts.significand, down),
                         terms.shift(Kind::ShiftLeft, parts.significand, terms.least(up, source.number(34))));
        const Term limit = op == Op::ConvertFToS ? terms.constant(64, sign_bit(node.width))
                                                 : terms.choose(parts.sign, source.number(1),
                                                                terms.constant(64, 1ULL << node.width));
        return is(terms.both(parts.is_finite, terms.below(size, limit)),
                  lane.negate_if(parts.sign, terms.resize(size, node.width)));
    }
    if (op != Op::FAdd && op != Op::FMul) return std::nullopt;
    const Term is_swapped = op == Op::FAdd ? terms.below(lane.unsign(a), lane.unsign(b)) : kFalse;
    const Parts x = soft.parts(terms.choose(is_swapped, b, a));
    const Parts y = soft.parts(terms.choose(is_swapped, a, b));
    const Term are_finite = terms.both(x.is_finite, y.is_finite);
    const Term is_invalid =
        op == Op::FAdd
            ? terms.equal(a, lane.flip(b))
            : terms.invert(terms.both(terms.nonzero(lane.unsign(a)), terms.nonzero(lane.unsign(b))));
    const Term endless = terms.choose(op == Op::FAdd ? x.sign : terms.differ(x.sign, y.sign),
                                      terms.like(a, infinity(node.width) | sign_bit(node.width)),
                                      terms.like(a, infinity(node.width)));
    const Term gives_nan = terms.either(terms.either(lane.is_nan(a), lane.is_nan(b)),
                                        terms.both(terms.invert(are_finite), is_invalid));
    return terms.choose(
        gives_nan, lane.is_nan(row),
        is(kTrue, terms.choose(are_finite, op == Op::FAdd ? soft.sum(x, y) : soft.product(x, y), endless)));
}

}  // namespace whittle::prove
