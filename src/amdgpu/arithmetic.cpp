#include "amdgpu/arithmetic.hpp"

#include "spirv/grammar.hpp"
#include "spirv/operations.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <limits>

namespace whittle::amdgpu {

using ir::Op;
using spirv::Operation;

namespace {

/// The highest integer up to which a half holds them all.
constexpr std::uint32_t kLastWholeHalf = 2048;

}  // namespace

ir::Formulas<Scalar> Arithmetic::formulas() {
    return {[this](Op op, std::initializer_list<Scalar> args) { return apply(op, args); },
            [](const Scalar& like, double value) { return number(like.type, value); },
            [](const Scalar& like, std::uint64_t bits) { return constant(like.type, bits); }};
}

Scalar Arithmetic::simple(Op op, const Scalars& args) {
    const Operation* row = spirv::find_operation(op);
    if (row == nullptr || row->llvm.empty()) return {};
    const std::string name(row->llvm);
    if (name[0] == '@') return code_.call_like(name.substr(1), args);
    if (row->has(Operation::kComparison)) return code_.compare(name, args[0], args[1]);
    return code_.binary(row->has(Operation::kFloat) && !is_precise ? name + " contract" : name, args[0],
                        args[1]);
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
    case Op::Not: return code_.binary("xor", a, own(~0ULL));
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
    case Op::BitFieldUExtract: {
        Scalars resized = args;
        for (Scalar& arg : resized) arg = code_.resize(arg, width);
        return *formulas().compound(op, resized, width);
    }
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
    // The machine clamps for free.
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
    if (!result) result = formulas().compound(op, args, args[0].width()).value_or(Scalar{});
    if (!result)
        throw Unsupported(std::string("cannot lower Op") + spirv::info(op).name + " of " + args[0].type);
    if (result.type == "float" && spirv::has_trait(op, Operation::kKeepsHalves))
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
