#include "amdgpu/arithmetic.hpp"

#include "spirv/grammar.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <limits>

namespace whittle::amdgpu {

using ir::Op;

namespace {

enum class Spelling : std::uint8_t { Binary, Fusable, Comparison, Intrinsic };

struct Simple {
    Op op;
    Spelling spelling;
    const char* name;
};

/// The highest integer up to which a half holds them all.
constexpr std::uint32_t kLastWholeHalf = 2048;

using enum Spelling;
// clang-format off
constexpr Simple kSimple[] = {
    {Op::IAdd, Binary, "add"}, {Op::ISub, Binary, "sub"}, {Op::IMul, Binary, "mul"}, {Op::UDiv, Binary, "udiv"},
    {Op::SDiv, Binary, "sdiv"}, {Op::UMod, Binary, "urem"}, {Op::SRem, Binary, "srem"},
    {Op::BitwiseAnd, Binary, "and"}, {Op::BitwiseOr, Binary, "or"}, {Op::BitwiseXor, Binary, "xor"},
    {Op::LogicalAnd, Binary, "and"}, {Op::LogicalOr, Binary, "or"}, {Op::LogicalNotEqual, Binary, "xor"},
    {Op::FAdd, Fusable, "fadd"}, {Op::FSub, Fusable, "fsub"}, {Op::FMul, Fusable, "fmul"}, {Op::VectorTimesScalar, Fusable, "fmul"},
    {Op::IEqual, Comparison, "icmp eq"}, {Op::INotEqual, Comparison, "icmp ne"}, {Op::LogicalEqual, Comparison, "icmp eq"},
    {Op::ULessThan, Comparison, "icmp ult"}, {Op::ULessThanEqual, Comparison, "icmp ule"},
    {Op::UGreaterThan, Comparison, "icmp ugt"}, {Op::UGreaterThanEqual, Comparison, "icmp uge"},
    {Op::SLessThan, Comparison, "icmp slt"}, {Op::SLessThanEqual, Comparison, "icmp sle"},
    {Op::SGreaterThan, Comparison, "icmp sgt"}, {Op::SGreaterThanEqual, Comparison, "icmp sge"},
    {Op::FOrdEqual, Comparison, "fcmp oeq"}, {Op::FUnordEqual, Comparison, "fcmp ueq"},
    {Op::FOrdNotEqual, Comparison, "fcmp one"}, {Op::FUnordNotEqual, Comparison, "fcmp une"},
    {Op::FOrdLessThan, Comparison, "fcmp olt"}, {Op::FUnordLessThan, Comparison, "fcmp ult"},
    {Op::FOrdLessThanEqual, Comparison, "fcmp ole"}, {Op::FUnordLessThanEqual, Comparison, "fcmp ule"},
    {Op::FOrdGreaterThan, Comparison, "fcmp ogt"}, {Op::FUnordGreaterThan, Comparison, "fcmp ugt"},
    {Op::FOrdGreaterThanEqual, Comparison, "fcmp oge"}, {Op::FUnordGreaterThanEqual, Comparison, "fcmp uge"},
    {Op::GlslUMin, Intrinsic, "umin"}, {Op::GlslUMax, Intrinsic, "umax"}, {Op::GlslSMin, Intrinsic, "smin"}, {Op::GlslSMax, Intrinsic, "smax"},
    {Op::GlslFMin, Intrinsic, "minnum"}, {Op::GlslFMax, Intrinsic, "maxnum"}, {Op::GlslNMin, Intrinsic, "minnum"}, {Op::GlslNMax, Intrinsic, "maxnum"},
    {Op::BitReverse, Intrinsic, "bitreverse"}, {Op::BitCount, Intrinsic, "ctpop"}, {Op::GlslFAbs, Intrinsic, "fabs"},
    {Op::GlslFloor, Intrinsic, "floor"}, {Op::GlslCeil, Intrinsic, "ceil"}, {Op::GlslTrunc, Intrinsic, "trunc"},
    {Op::GlslRound, Intrinsic, "rint"}, {Op::GlslRoundEven, Intrinsic, "rint"}, {Op::GlslFma, Intrinsic, "fmuladd"},
};

/// Their result is a half if their float operands are.
constexpr Op kKeepHalves[] = {
    Op::FNegate, Op::GlslFAbs, Op::GlslFMin, Op::GlslFMax, Op::GlslNMin, Op::GlslNMax, Op::GlslFClamp, Op::GlslNClamp,
    Op::GlslFloor, Op::GlslCeil, Op::GlslTrunc, Op::GlslRound, Op::GlslRoundEven, Op::Select};
// clang-format on

}  // namespace

ir::Formulas<Scalar> Arithmetic::formulas() {
    return {[this](Op op, std::initializer_list<Scalar> args) { return apply(op, args); },
            [](const Scalar& like, double value) { return number(like.type, value); }};
}

Scalar Arithmetic::simple(Op op, const Scalars& args) {
    const Simple* found = std::ranges::find(kSimple, op, &Simple::op);
    if (found == std::end(kSimple)) return {};
    const std::string name = found->name;
    if (found->spelling == Intrinsic) return code_.call_like(name, args);
    if (found->spelling == Comparison) return code_.compare(name, args[0], args[1]);
    return code_.binary(found->spelling == Fusable && !is_precise ? name + " contract" : name, args[0],
                        args[1]);
}

Scalar Arithmetic::bit_field(Op op, const Scalars& args) {
    const Scalar& base = args[0];
    const unsigned width = base.width();
    const auto own = [&](std::uint64_t bits) { return constant(base.type, bits); };
    const Scalar offset = code_.resize(args[args.size() - 2], width);
    const Scalar count = code_.resize(args.back(), width);
    const Scalar spare = apply(Op::ISub, {own(width), count});
    const Scalar is_empty = apply(Op::IEqual, {count, own(0)});
    if (op == Op::BitFieldSExtract) {
        const Scalar raised = apply(Op::ShiftLeftLogical, {base, apply(Op::ISub, {spare, offset})});
        return code_.select(is_empty, own(0), apply(Op::ShiftRightArithmetic, {raised, spare}));
    }
    const Scalar ones = code_.select(is_empty, own(0), apply(Op::ShiftRightLogical, {own(~0ULL), spare}));
    if (op == Op::BitFieldUExtract)
        return apply(Op::BitwiseAnd, {apply(Op::ShiftRightLogical, {base, offset}), ones});
    const Scalar mask = apply(Op::ShiftLeftLogical, {ones, offset});
    const Scalar field = apply(Op::BitwiseAnd, {apply(Op::ShiftLeftLogical, {args[1], offset}), mask});
    return apply(Op::BitwiseOr, {field, apply(Op::BitwiseAnd, {base, apply(Op::Not, {mask})})});
}

Scalar Arithmetic::integer(Op op, const Scalars& args) {
    const Scalar& a = args[0];
    const unsigned width = a.width();
    const auto own = [&](std::uint64_t bits) { return constant(a.type, bits); };
    const auto shift = [&](const char* name) {
        return code_.binary(name, a, code_.binary("and", code_.resize(args[1], width), own(width - 1)));
    };
    switch (op) {
    case Op::SNegate: return code_.binary("sub", own(0), a);
    case Op::Not:
    case Op::LogicalNot: return code_.binary("xor", a, own(~0ULL));
    case Op::ShiftLeftLogical: return shift("shl");
    case Op::ShiftRightLogical: return shift("lshr");
    case Op::ShiftRightArithmetic: return shift("ashr");
    case Op::SMod: {
        const Scalar rest = apply(Op::SRem, args);
        const Scalar differs = apply(Op::SLessThan, {apply(Op::BitwiseXor, {rest, args[1]}), own(0)});
        const Scalar wraps = apply(Op::LogicalAnd, {differs, apply(Op::INotEqual, {rest, own(0)})});
        return code_.select(wraps, apply(Op::IAdd, {rest, args[1]}), rest);
    }
    case Op::GlslSAbs: return code_.call_like("abs", {a, truth(false)});
    case Op::GlslSSign: return apply(Op::GlslSClamp, {a, own(~0ULL), own(1)});
    case Op::GlslUClamp: return apply(Op::GlslUMin, {apply(Op::GlslUMax, {a, args[1]}), args[2]});
    case Op::GlslSClamp: return apply(Op::GlslSMin, {apply(Op::GlslSMax, {a, args[1]}), args[2]});
    case Op::GlslFindILsb: {
        const Scalar zeros = code_.call_like("cttz", {a, truth(false)});
        return code_.select(apply(Op::IEqual, {a, own(0)}), own(~0ULL), zeros);
    }
    case Op::GlslFindUMsb:
        return apply(Op::ISub, {own(width - 1), code_.call_like("ctlz", {a, truth(false)})});
    case Op::GlslFindSMsb:
        return apply(Op::GlslFindUMsb,
                     {apply(Op::BitwiseXor, {a, apply(Op::ShiftRightArithmetic, {a, own(width - 1)})})});
    case Op::BitFieldInsert:
    case Op::BitFieldSExtract:
    case Op::BitFieldUExtract: return bit_field(op, args);
    default: return {};
    }
}

Scalar Arithmetic::real(Op op, const Scalars& args) {
    const Scalar& a = args[0];
    const auto own = [&](double value) { return number(a.type, value); };
    switch (op) {
    case Op::FNegate: return code_.value(a.type, "fneg " + a.typed());
    // Vulkan allows 2.5 units in the last place, which a reciprocal and a product give.
    case Op::FDiv:
        return code_.value(a.type, "fdiv " + a.typed() + ", " + args[1].text + ", !fpmath !{float 2.5}");
    case Op::FRem:
    case Op::FMod:
        return subtract(a, multiply(args[1], apply(op == Op::FRem ? Op::GlslTrunc : Op::GlslFloor,
                                                   {divide(a, args[1])})));
    case Op::IsNan: return code_.compare("fcmp uno", a, a);
    case Op::IsInf:
        return apply(Op::FOrdEqual, {apply(Op::GlslFAbs, {a}), own(std::numeric_limits<double>::infinity())});
    case Op::QuantizeToF16: {
        const Scalar rounded = code_.resize(code_.cast("fptrunc", a, "half"), 32);
        const Scalar is_tiny = apply(Op::FOrdLessThan, {apply(Op::GlslFAbs, {a}), own(0x1p-14)});
        Scalar result = code_.select(is_tiny, code_.call_like("copysign", {own(0), a}), rounded);
        result.fit = Fit::Exact;
        return result;
    }
    case Op::GlslFSign: {
        const Scalar not_negative = code_.select(apply(Op::FOrdGreaterThan, {a, own(0)}), own(1), a);
        return code_.select(apply(Op::FOrdLessThan, {a, own(0)}), own(-1), not_negative);
    }
    case Op::GlslFract: return subtract(a, apply(Op::GlslFloor, {a}));
    case Op::GlslFClamp:
    case Op::GlslNClamp: return apply(Op::GlslFMin, {apply(Op::GlslFMax, {a, args[1]}), args[2]});
    case Op::GlslStep: return apply(Op::Select, {apply(Op::FOrdLessThan, {args[1], a}), own(0), own(1)});
    case Op::GlslFMix: {
        const Scalar first = multiply(a, subtract(own(1), args[2]));
        return add(first, multiply(args[1], args[2]));
    }
    case Op::GlslSmoothStep: {
        const Scalar rise = subtract(args[2], a);
        const Scalar t = apply(Op::GlslFClamp, {divide(rise, subtract(args[1], a)), own(0), own(1)});
        const Scalar square = multiply(t, t);
        return multiply(square, subtract(own(3), multiply(own(2), t)));
    }
    case Op::GlslLdexp:
        return code_.call(a.type, "ldexp" + mangled(a.type) + ".i32", {a, code_.resize(args[1], 32, true)});
    default: return elementary(op, args);
    }
}

Scalar Arithmetic::apply(Op op, const Scalars& args) {
    Scalar result = op == Op::Select ? code_.select(args[0], args[1], args[2]) : simple(op, args);
    if (!result) result = args[0].is_float() ? real(op, args) : integer(op, args);
    if (!result)
        throw Unsupported(std::string("cannot lower Op") + spirv::info(op).name + " of " + args[0].type);
    if (result.type == "float" && std::ranges::count(kKeepHalves, op) != 0)
        result.fit =
            std::ranges::min_element(args.begin() + (op == Op::Select ? 1 : 0), args.end(), {}, &Scalar::fit)
                ->fit;
    return result;
}

Scalar Arithmetic::apply(Op op, const Scalars& args, const std::string& type) {
    const Scalar& a = args[0];
    const unsigned width = Scalar{type}.width();
    switch (op) {
    case Op::FConvert:
    case Op::UConvert:
    case Op::SConvert: return code_.resize(a, width, op == Op::SConvert);
    case Op::ConvertFToU:
    case Op::ConvertFToS:
        return code_.value(
            type, "freeze " + code_.cast(op == Op::ConvertFToU ? "fptoui" : "fptosi", a, type).typed());
    case Op::ConvertUToF:
    case Op::ConvertSToF: {
        Scalar result = code_.cast(op == Op::ConvertUToF ? "uitofp" : "sitofp", a, type);
        if (a.highest <= kLastWholeHalf) result.fit = Fit::Exact;
        return result;
    }
    default: {
        // Counts and positions of bits may have another width than their operand.
        const Scalar result = apply(op, args);
        return result.type == type ? result : code_.resize(result, width, true);
    }
    }
}

}  // namespace whittle::amdgpu
