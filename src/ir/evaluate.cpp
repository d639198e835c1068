#include "ir/evaluate.hpp"

#include "ir/module.hpp"
#include "support/number.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace whittle::ir {
namespace {

using Bits = std::optional<std::uint64_t>;
using Real = std::optional<double>;

Bits truth(bool value) { return value ? 1 : 0; }
Bits from_signed(std::int64_t value) { return static_cast<std::uint64_t>(value); }
Bits highest_bit(std::uint64_t value) {
    return from_signed(static_cast<std::int64_t>(std::bit_width(value)) - 1);
}

Bits signed_division(Op op, std::int64_t a, std::int64_t b, unsigned width) {
    if (b == 0 || (b == -1 && a == sign_extend(1ULL << (width - 1), width))) return std::nullopt;
    if (op == Op::SDiv) return from_signed(a / b);
    // Vulkan leaves both remainders undefined for a negative operand.
    return a < 0 || b < 0 ? std::nullopt : from_signed(a % b);
}

Bits bit_field(Op op, const Scalars& args) {
    const std::size_t at = op == Op::BitFieldInsert ? 2 : 1;
    const std::uint64_t offset = args[at].bits;
    const std::uint64_t count = args[at + 1].bits;
    if (offset > args[0].width || count > args[0].width - offset) return std::nullopt;
    if (count == 0) return op == Op::BitFieldInsert ? args[0].bits : 0;
    const std::uint64_t mask = lane_mask(static_cast<unsigned>(count));
    if (op == Op::BitFieldInsert) return (args[0].bits & ~(mask << offset)) | (args[1].bits & mask) << offset;
    const std::uint64_t field = args[0].bits >> offset & mask;
    return op == Op::BitFieldUExtract ? field : from_signed(sign_extend(field, static_cast<unsigned>(count)));
}

std::uint64_t reversed(std::uint64_t value, unsigned width) {
    std::uint64_t result = 0;
    for (unsigned bit = 0; bit < width; ++bit) result = result << 1 | (value >> bit & 1);
    return result;
}

Bits integer_operation(Op op, const Scalars& args) {
    const unsigned width = args[0].width;
    const std::uint64_t a = args[0].bits;
    const std::uint64_t b = args[1].bits;
    const std::uint64_t c = args[2].bits;
    const std::int64_t sa = sign_extend(a, width);
    const std::int64_t sb = sign_extend(b, width);
    const std::int64_t sc = sign_extend(c, width);
    switch (op) {
    case Op::IAdd: return a + b;
    case Op::ISub: return a - b;
    case Op::IMul: return a * b;
    case Op::SNegate: return 0 - a;
    case Op::UDiv: return b == 0 ? Bits() : a / b;
    case Op::UMod: return b == 0 ? Bits() : a % b;
    case Op::SDiv:
    case Op::SRem:
    case Op::SMod: return signed_division(op, sa, sb, width);
    case Op::ShiftLeftLogical: return b >= width ? Bits() : a << b;
    case Op::ShiftRightLogical: return b >= width ? Bits() : a >> b;
    case Op::ShiftRightArithmetic: return b >= width ? Bits() : from_signed(sa >> b);
    case Op::BitwiseOr:
    case Op::LogicalOr: return a | b;
    case Op::BitwiseAnd:
    case Op::LogicalAnd: return a & b;
    case Op::BitwiseXor: return a ^ b;
    case Op::Not:
    case Op::LogicalNot: return ~a;
    case Op::BitFieldInsert:
    case Op::BitFieldSExtract:
    case Op::BitFieldUExtract: return bit_field(op, args);
    case Op::BitReverse: return reversed(a, width);
    case Op::BitCount: return from_signed(std::popcount(a));
    case Op::Select: return a != 0 ? b : c;
    case Op::IEqual:
    case Op::LogicalEqual: return truth(a == b);
    case Op::INotEqual:
    case Op::LogicalNotEqual: return truth(a != b);
    case Op::UGreaterThan: return truth(a > b);
    case Op::UGreaterThanEqual: return truth(a >= b);
    case Op::ULessThan: return truth(a < b);
    case Op::ULessThanEqual: return truth(a <= b);
    case Op::SGreaterThan: return truth(sa > sb);
    case Op::SGreaterThanEqual: return truth(sa >= sb);
    case Op::SLessThan: return truth(sa < sb);
    case Op::SLessThanEqual: return truth(sa <= sb);
    case Op::UConvert: return a;
    case Op::SConvert: return from_signed(sa);
    case Op::GlslSAbs: return sa < 0 ? 0 - a : a;
    case Op::GlslSSign: return from_signed(std::clamp<std::int64_t>(sa, -1, 1));
    case Op::GlslUMin: return std::min(a, b);
    case Op::GlslUMax: return std::max(a, b);
    case Op::GlslSMin: return from_signed(std::min(sa, sb));
    case Op::GlslSMax: return from_signed(std::max(sa, sb));
    case Op::GlslUClamp: return b > c ? Bits() : std::clamp(a, b, c);
    case Op::GlslSClamp: return sb > sc ? Bits() : from_signed(std::clamp(sa, sb, sc));
    case Op::GlslFindILsb: return from_signed(a == 0 ? -1 : std::countr_zero(a));
    case Op::GlslFindUMsb: return highest_bit(a);
    case Op::GlslFindSMsb: return highest_bit(static_cast<std::uint64_t>(sa < 0 ? ~sa : sa));
    default: return std::nullopt;
    }
}

/// Operations from floats to booleans or integers.
Bits float_query(Op op, unsigned result_width, double a, double b) {
    const bool unordered = std::isnan(a) || std::isnan(b);
    const double limit = 2.0 * static_cast<double>(1ULL << (result_width - 1));
    switch (op) {
    case Op::IsNan: return truth(std::isnan(a));
    case Op::IsInf: return truth(std::isinf(a));
    case Op::FOrdEqual: return truth(a == b);
    case Op::FUnordEqual: return truth(unordered || a == b);
    case Op::FOrdNotEqual: return truth(!unordered && a != b);
    case Op::FUnordNotEqual: return truth(a != b);
    case Op::FOrdLessThan: return truth(a < b);
    case Op::FUnordLessThan: return truth(unordered || a < b);
    case Op::FOrdGreaterThan: return truth(a > b);
    case Op::FUnordGreaterThan: return truth(unordered || a > b);
    case Op::FOrdLessThanEqual: return truth(a <= b);
    case Op::FUnordLessThanEqual: return truth(unordered || a <= b);
    case Op::FOrdGreaterThanEqual: return truth(a >= b);
    case Op::FUnordGreaterThanEqual: return truth(unordered || a >= b);
    case Op::ConvertFToU: return a > -1 && a < limit ? static_cast<std::uint64_t>(a) : Bits();
    case Op::ConvertFToS:
        return std::trunc(a) >= -limit / 2 && a < limit / 2 ? from_signed(static_cast<std::int64_t>(a))
                                                            : Bits();
    default: return std::nullopt;
    }
}

Real least(Real a, Real b) {
    if (!a || !b || std::isnan(*a) || std::isnan(*b)) return std::nullopt;
    if (*a == *b && std::signbit(*a) != std::signbit(*b)) return std::nullopt;
    return std::min(*a, *b);
}

Real greatest(double a, double b) {
    const Real negated = least(-a, -b);
    return negated ? Real(-*negated) : std::nullopt;
}

/// The value, if two ways that a device may take to it agree.
Real agreed(double one, double other, unsigned width) {
    return encode_float(one, width) == encode_float(other, width) ? Real(one) : std::nullopt;
}

template <class Integer>
double from_integer(Integer value, unsigned width) {
    return width == 32 ? static_cast<double>(static_cast<float>(value)) : static_cast<double>(value);
}

Real elementary_function(Op op, double a, double b) {
    switch (op) {
    case Op::GlslRadians: return a * (std::numbers::pi / 180);
    case Op::GlslDegrees: return a * (180 / std::numbers::pi);
    case Op::GlslSin: return std::sin(a);
    case Op::GlslCos: return std::cos(a);
    case Op::GlslTan: return std::tan(a);
    case Op::GlslAsin: return std::asin(a);
    case Op::GlslAcos: return std::acos(a);
    case Op::GlslAtan: return std::atan(a);
    case Op::GlslSinh: return std::sinh(a);
    case Op::GlslCosh: return std::cosh(a);
    case Op::GlslTanh: return std::tanh(a);
    case Op::GlslAsinh: return std::asinh(a);
    case Op::GlslAcosh: return std::acosh(a);
    case Op::GlslAtanh: return std::fabs(a) < 1 ? Real(std::atanh(a)) : std::nullopt;
    case Op::GlslAtan2: return a == 0 && b == 0 ? Real() : std::atan2(a, b);
    case Op::GlslPow: return a < 0 || (a == 0 && b <= 0) ? Real() : std::pow(a, b);
    case Op::GlslExp: return std::exp(a);
    case Op::GlslExp2: return std::exp2(a);
    case Op::GlslLog: return a > 0 ? Real(std::log(a)) : std::nullopt;
    case Op::GlslLog2: return a > 0 ? Real(std::log2(a)) : std::nullopt;
    case Op::GlslInverseSqrt: return a > 0 ? Real(1 / std::sqrt(a)) : std::nullopt;
    default: return std::nullopt;
    }
}

/// Operations that give a float, before their last rounding. For +, -, *, / and the square root, rounding
/// first to 53 bits and then to 24 or 11 is the same as rounding once.
Real float_operation(Op op, unsigned width, const Scalars& args, double a, double b, double c) {
    const auto round = [width](double value) { return round_to_width(value, width); };
    switch (op) {
    case Op::FAdd: return a + b;
    case Op::FSub: return a - b;
    case Op::FMul:
    case Op::VectorTimesScalar: return a * b;
    case Op::FDiv: return a / b;
    case Op::FNegate: return -a;
    case Op::FRem: return agreed(std::fmod(a, b), a - round(b * std::trunc(round(a / b))), width);
    case Op::FMod: {
        const double rest = std::fmod(a, b);
        const double exact = rest == 0 ? std::copysign(0.0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
        return agreed(exact, a - round(b * std::floor(round(a / b))), width);
    }
    case Op::ConvertSToF: return from_integer(sign_extend(args[0].bits, args[0].width), width);
    case Op::ConvertUToF: return from_integer(args[0].bits, width);
    // Devices differ in how they round to 16 bits.
    case Op::FConvert: return width == 16 && round(a) != a ? Real() : a;
    case Op::QuantizeToF16:
        return round_to_width(a, 16) == a && std::fabs(a) >= 0x1p-14 ? Real(a) : std::nullopt;
    case Op::GlslRound: return agreed(std::round(a), std::copysign(std::ceil(std::fabs(a) - 0.5), a), width);
    case Op::GlslRoundEven: return std::nearbyint(a);
    case Op::GlslTrunc: return std::trunc(a);
    case Op::GlslFloor: return std::floor(a);
    case Op::GlslCeil: return std::ceil(a);
    case Op::GlslFract: return round(a - std::floor(a)) < 1 ? Real(a - std::floor(a)) : std::nullopt;
    case Op::GlslFAbs: return std::fabs(a);
    case Op::GlslFSign:
        if (a == 0) return std::signbit(a) ? Real() : 0.0;
        return std::isnan(a) ? a : std::copysign(1.0, a);
    case Op::GlslSqrt: return std::sqrt(a);
    case Op::GlslFMin:
    case Op::GlslNMin: return least(a, b);
    case Op::GlslFMax:
    case Op::GlslNMax: return greatest(a, b);
    case Op::GlslFClamp:
    case Op::GlslNClamp: return b <= c ? least(greatest(a, b), c) : std::nullopt;
    case Op::GlslStep: return std::isnan(a) || std::isnan(b) ? Real() : b < a ? 0.0 : 1.0;
    case Op::GlslFMix: return round(a * round(1 - c)) + round(b * c);
    case Op::GlslSmoothStep: {
        if (!(a < b)) return std::nullopt;
        const double t = std::clamp(round(round(c - a) / round(b - a)), 0.0, 1.0);
        return round(t * t) * round(3 - 2 * t);
    }
    case Op::GlslFma: {
        const double fused =
            width == 32 ? std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c))
                        : std::fma(a, b, c);
        return agreed(fused, round(a * b) + c, width);
    }
    case Op::GlslLdexp: {
        const std::int64_t exponent = sign_extend(args[1].bits, args[1].width);
        const std::int64_t limit = width == 16 ? 14 : 126;
        if (exponent < -limit || exponent > limit) return std::nullopt;
        const double scaled = std::ldexp(a, static_cast<int>(exponent));
        return std::isfinite(round(scaled)) ? Real(scaled) : std::nullopt;
    }
    default: return width == 64 ? std::nullopt : elementary_function(op, a, b);
    }
}

double ordered_min(double a, double b) {
    return a == b && std::signbit(a) ? a : a == b ? b : std::fmin(a, b);
}
double ordered_max(double a, double b) { return -ordered_min(-a, -b); }

/// Our choice, for the operations that `float_operation` leaves to the device.
Real chosen_operation(Op op, unsigned width, double a, double b, double c) {
    const auto round = [width](double value) { return round_to_width(value, width); };
    switch (op) {
    case Op::FRem: return b == 0 ? Real() : a - round(b * std::trunc(round(a / b)));
    case Op::FMod: return b == 0 ? Real() : a - round(b * std::floor(round(a / b)));
    case Op::FConvert:
    case Op::GlslFSign: return a;
    case Op::QuantizeToF16: return std::fabs(a) < 0x1p-14 ? std::copysign(0.0, a) : round_to_width(a, 16);
    case Op::GlslRound: return std::nearbyint(a);
    case Op::GlslFract: return a - std::floor(a);
    case Op::GlslFMin:
    case Op::GlslNMin: return ordered_min(a, b);
    case Op::GlslFMax:
    case Op::GlslNMax: return ordered_max(a, b);
    case Op::GlslFClamp:
    case Op::GlslNClamp: return b > c ? Real() : ordered_min(ordered_max(a, b), c);
    case Op::GlslStep: return 1.0;
    case Op::GlslFma: return round(a * b) + c;
    default: return elementary_function(op, a, b);
    }
}

Bits evaluate(Op op, unsigned result_width, const Scalars& args, bool chooses) {
    if (args[0].width == 0 || result_width == 0) return std::nullopt;
    if (const Bits result = integer_operation(op, args)) return *result & lane_mask(result_width);
    const auto real = [&](std::size_t i) {
        return args[i].width < 16 ? 0 : decode_float(args[i].bits, args[i].width);
    };
    const double a = real(0);
    const double b = real(1);
    if (const Bits result = float_query(op, result_width, a, b)) return *result & lane_mask(result_width);
    if (result_width < 16 || (op == Op::GlslLdexp && args[1].width == 0)) return std::nullopt;
    Real result = float_operation(op, result_width, args, a, b, real(2));
    if (!result && chooses) result = chosen_operation(op, result_width, a, b, real(2));
    if (!result || (std::isnan(*result) && !chooses)) return std::nullopt;
    return encode_float(*result, result_width);
}

}  // namespace

bool is_approximate(Op op) {
    return op == Op::GlslFMix || op == Op::GlslSmoothStep || elementary_function(op, 0.5, 1);
}

std::optional<std::uint64_t> evaluate(Op op, unsigned result_width, const Scalars& args) {
    return evaluate(op, result_width, args, false);
}

std::optional<std::uint64_t> evaluate_choosing(Op op, unsigned result_width, const Scalars& args) {
    return evaluate(op, result_width, args, true);
}

}  // namespace whittle::ir
