// One row for each operation on scalars, which on a vector works lane by lane. Whoever includes this file
// defines PRIMITIVE, COMPOUND and F first, and takes the columns that it needs.
//
//   PRIMITIVE(name, traits, steps, value, certainty, C, LLVM, term)
//   COMPOUND(name, traits, steps, formula, certainty, LLVM, term)
//
// traits, steps  See operations.hpp.
// value          A C++ expression that is safe on all operands. They are a, b, c and d as unsigned integers,
//                sa, sb and sc as signed ones, x, y and z as floats, and u and v as doubles. `width` is that of
//                the first.
// formula        The value in terms of other rows, F(name, ...), on the operands A, B, C and D. Every back end
//                builds it out of its own spellings of those.
// certainty      `exact`, or where SPIR-V `needs` something for there to be a value, and where all devices have
//                `agreed` on it. See semantics.hpp.
// C              For --hoist, on 32 bits: $0 is the first operand as a uint32_t, %0 as an int32_t, #0 as a float.
// LLVM           For `whittle isa`: an instruction, or an @intrinsic.
// term           For the proofs, in Z3's terms of a, b and c. tests/proofs/terms.cpp has its helpers.
//
// An empty text or `none()` says that a back end lacks the operation, or has longer code of its own for it.

// Integers
PRIMITIVE(IAdd, kCommutative | kIgnoresSign, kSimple, a + b, exact, "$0 + $1", "add", a + b)
PRIMITIVE(ISub, kIgnoresSign, kSimple, a - b, exact, "$0 - $1", "sub", a - b)
PRIMITIVE(IMul, kCommutative | kIgnoresSign, kProduct, a * b, exact, "$0 * $1", "mul", a * b)
PRIMITIVE(SNegate, kIgnoresSign, kSimple, 0 - a, exact, "0u - $0", "", -a)
PRIMITIVE(UDiv, kPartial, kQuotient, b == 0 ? 0 : a / b, needs(b != 0),
          "$1 ? $0 / $1 : 0u", "udiv", when(b != 0, udiv(a, b)))
PRIMITIVE(UMod, kPartial, kQuotient, b == 0 ? 0 : a % b, needs(b != 0),
          "$1 ? $0 % $1 : 0u", "urem", when(b != 0, urem(a, b)))
PRIMITIVE(SDiv, kPartial, kQuotient, sb == 0 ? 0 : sb == -1 ? 0 - a : whole(sa / sb),
          needs(sb != 0 && (sb != -1 || a != 1ULL << (width - 1))),
          "$1 ? (uint32_t)((int64_t)%0 / %1) : 0u", "sdiv", when(divides(a, b), a / b))
// Vulkan leaves both remainders undefined for a negative operand. Their terms keep SPIR-V's value there, which
// shaders count on, so that no rule is proved by that gap. No rule may make a new one.
PRIMITIVE(SRem, kPartial | kGaps, kQuotient, rest(sa, sb), needs(sa >= 0 && sb > 0),
          "$1 ? (uint32_t)((int64_t)%0 % %1) : 0u", "srem", when(divides(a, b), srem(a, b)))
PRIMITIVE(SMod, kPartial | kGaps, kQuotient, rest(sa, sb) + (rest(sa, sb) != 0 && (sa < 0) != (sb < 0) ? sb : 0),
          needs(sa >= 0 && sb > 0),
          "$1 ? (uint32_t)(((int64_t)%0 % %1 + %1) % %1) : 0u", "", when(divides(a, b), smod(a, b)))
PRIMITIVE(UMulExtended, kPair, kProduct, std::uint64_t{a} * b >> 32, needs(false),
          "(uint32_t)((uint64_t)$0 * $1 >> 32)", "", none())
PRIMITIVE(SMulExtended, kPair, kProduct, static_cast<std::uint64_t>(sa) * static_cast<std::uint64_t>(sb) >> 32,
          needs(false), "(uint32_t)((uint64_t)((int64_t)%0 * %1) >> 32)", "", none())
PRIMITIVE(GlslSAbs, 0, kSimple, sa < 0 ? 0 - a : a, exact, "$0 >> 31 ? 0u - $0 : $0", "", ite(a < 0, -a, a))
PRIMITIVE(GlslSSign, 0, kSimple, sa < 0 ? -1 : sa > 0 ? 1 : 0, exact, "$0 >> 31 ? ~0u : $0 ? 1u : 0u", "", none())
PRIMITIVE(GlslUMin, kCommutative, kSimple, a < b ? a : b, exact, "$0 < $1 ? $0 : $1", "@umin", ite(ult(a, b), a, b))
PRIMITIVE(GlslUMax, kCommutative, kSimple, a < b ? b : a, exact, "$0 < $1 ? $1 : $0", "@umax", ite(ult(a, b), b, a))
PRIMITIVE(GlslSMin, kCommutative, kSimple, sa < sb ? a : b, exact, "%0 < %1 ? $0 : $1", "@smin", lesser(a, b))
PRIMITIVE(GlslSMax, kCommutative, kSimple, sa < sb ? b : a, exact, "%0 < %1 ? $1 : $0", "@smax", greater(a, b))
COMPOUND(GlslUClamp, kGaps, kSimple, F(GlslUMin, F(GlslUMax, A, B), C), needs(b <= c),
         "", when(ule(b, c), ite(ult(a, b), b, ite(ult(c, a), c, a))))
COMPOUND(GlslSClamp, kGaps, kSimple, F(GlslSMin, F(GlslSMax, A, B), C), needs(sb <= sc),
         "", when(b <= c, lesser(greater(a, b), c)))

// Bits
PRIMITIVE(BitwiseAnd, kCommutative | kIgnoresSign, kSimple, a & b, exact, "$0 & $1", "and", a & b)
PRIMITIVE(BitwiseOr, kCommutative | kIgnoresSign, kSimple, a | b, exact, "$0 | $1", "or", a | b)
PRIMITIVE(BitwiseXor, kCommutative | kIgnoresSign, kSimple, a ^ b, exact, "$0 ^ $1", "xor", a ^ b)
PRIMITIVE(Not, kIgnoresSign, kSimple, ~a, exact, "~$0", "", ~a)
PRIMITIVE(ShiftLeftLogical, kIgnoresSign | kGaps, kSimple, a << (b & (width - 1)), needs(b < width),
          "$0 << ($1 & 31u)", "", when(ult(b, width_of(a)), shl(a, b)))
PRIMITIVE(ShiftRightLogical, kIgnoresSign | kGaps, kSimple, a >> (b & (width - 1)), needs(b < width),
          "$0 >> ($1 & 31u)", "", when(ult(b, width_of(a)), lshr(a, b)))
PRIMITIVE(ShiftRightArithmetic, kIgnoresSign | kGaps, kSimple, sa >> (b & (width - 1)), needs(b < width),
          "$0 >> 31 ? ~(~$0 >> ($1 & 31u)) : $0 >> ($1 & 31u)", "", when(ult(b, width_of(a)), ashr(a, b)))
#define SPARE(count) F(ISub, integer(width), count)
#define ONES(count) F(Select, F(INotEqual, count, integer(0)), F(ShiftRightLogical, integer(~0ULL), SPARE(count)), integer(0))
COMPOUND(BitFieldUExtract, kGaps, kSimple, F(BitwiseAnd, F(ShiftRightLogical, A, B), ONES(C)),
         needs(b <= width && c <= width - b), "", when(is_field(b, c), lshr(a, b) & ~shl(like(a, -1), c)))
COMPOUND(BitFieldSExtract, kGaps, kSimple,
         F(ShiftRightArithmetic, F(ShiftLeftLogical, F(BitFieldUExtract, A, B, C), SPARE(C)), SPARE(C)),
         needs(b <= width && c <= width - b),
         "", when(is_field(b, c), ite(c == 0, c, ashr(shl(a, width_of(a) - b - c), width_of(a) - c))))
COMPOUND(BitFieldInsert, kGaps, kSimple,
         F(BitwiseXor, A, F(BitwiseAnd, F(BitwiseXor, A, F(ShiftLeftLogical, B, C)), F(ShiftLeftLogical, ONES(D), C))),
         needs(c <= width && d <= width - c), "", none())
#undef ONES
#undef SPARE
PRIMITIVE(BitCount, 0, kSimple, std::popcount(a), exact, "whittle_count($0)", "@ctpop", count_or_find(op, a))
PRIMITIVE(BitReverse, 0, kSimple, reversed(a, width), exact, "whittle_reverse($0)", "@bitreverse", count_or_find(op, a))
PRIMITIVE(GlslFindILsb, 0, kSimple, a == 0 ? -1 : std::countr_zero(a), exact,
          "$0 ? whittle_count(~$0 & ($0 - 1u)) : ~0u", "", count_or_find(op, a))
PRIMITIVE(GlslFindUMsb, 0, kSimple, highest_bit(a), exact, "whittle_top($0)", "", count_or_find(op, a))
PRIMITIVE(GlslFindSMsb, 0, kSimple, highest_bit(whole(sa < 0 ? ~sa : sa)), exact,
          "whittle_top($0 >> 31 ? ~$0 : $0)", "", none())

// Booleans, which are 0 or 1
PRIMITIVE(Select, kKeepsHalves, kSimple, a != 0 ? b : c, exact, "$0 ? $1 : $2", "", ite(a, b, c))
COMPOUND(LogicalAnd, kCommutative, kSimple, F(BitwiseAnd, A, B), exact, "", a && b)
COMPOUND(LogicalOr, kCommutative, kSimple, F(BitwiseOr, A, B), exact, "", a || b)
COMPOUND(LogicalNot, 0, kSimple, F(IEqual, A, integer(0)), exact, "", !a)
COMPOUND(LogicalEqual, kCommutative, kSimple, F(IEqual, A, B), exact, "", a == b)
COMPOUND(LogicalNotEqual, kCommutative, kSimple, F(INotEqual, A, B), exact, "xor", a != b)

// Comparisons
PRIMITIVE(IEqual, kComparison | kCommutative | kIgnoresSign, kSimple, a == b, exact, "$0 == $1", "icmp eq", a == b)
PRIMITIVE(INotEqual, kComparison | kCommutative | kIgnoresSign, kSimple, a != b, exact, "$0 != $1", "icmp ne", a != b)
PRIMITIVE(ULessThan, kComparison, kSimple, a < b, exact, "$0 < $1", "icmp ult", ult(a, b))
PRIMITIVE(ULessThanEqual, kComparison, kSimple, a <= b, exact, "$0 <= $1", "icmp ule", ule(a, b))
PRIMITIVE(UGreaterThan, kComparison, kSimple, a > b, exact, "$0 > $1", "icmp ugt", ugt(a, b))
PRIMITIVE(UGreaterThanEqual, kComparison, kSimple, a >= b, exact, "$0 >= $1", "icmp uge", uge(a, b))
PRIMITIVE(SLessThan, kComparison, kSimple, sa < sb, exact, "%0 < %1", "icmp slt", a < b)
PRIMITIVE(SLessThanEqual, kComparison, kSimple, sa <= sb, exact, "%0 <= %1", "icmp sle", a <= b)
PRIMITIVE(SGreaterThan, kComparison, kSimple, sa > sb, exact, "%0 > %1", "icmp sgt", a > b)
PRIMITIVE(SGreaterThanEqual, kComparison, kSimple, sa >= sb, exact, "%0 >= %1", "icmp sge", a >= b)
PRIMITIVE(FOrdEqual, kComparison | kCommutative, kSimple, x == y, exact, "#0 == #1", "fcmp oeq", equal(a, b))
PRIMITIVE(FOrdNotEqual, kComparison | kCommutative, kSimple, x < y || x > y, exact,
          "#0 < #1 || #0 > #1", "fcmp one", a < b || a > b)
PRIMITIVE(FOrdLessThan, kComparison, kSimple, x < y, exact, "#0 < #1", "fcmp olt", a < b)
PRIMITIVE(FOrdLessThanEqual, kComparison, kSimple, x <= y, exact, "#0 <= #1", "fcmp ole", a <= b)
PRIMITIVE(FOrdGreaterThan, kComparison, kSimple, x > y, exact, "#0 > #1", "fcmp ogt", a > b)
PRIMITIVE(FOrdGreaterThanEqual, kComparison, kSimple, x >= y, exact, "#0 >= #1", "fcmp oge", a >= b)
PRIMITIVE(FUnordEqual, kComparison | kCommutative, kSimple, !(x < y || x > y), exact,
          "!(#0 < #1 || #0 > #1)", "fcmp ueq", !(a < b || a > b))
PRIMITIVE(FUnordNotEqual, kComparison | kCommutative, kSimple, x != y, exact, "#0 != #1", "fcmp une", !equal(a, b))
PRIMITIVE(FUnordLessThan, kComparison, kSimple, !(x >= y), exact, "!(#0 >= #1)", "fcmp ult", !(a >= b))
PRIMITIVE(FUnordLessThanEqual, kComparison, kSimple, !(x > y), exact, "!(#0 > #1)", "fcmp ule", !(a > b))
PRIMITIVE(FUnordGreaterThan, kComparison, kSimple, !(x <= y), exact, "!(#0 <= #1)", "fcmp ugt", !(a <= b))
PRIMITIVE(FUnordGreaterThanEqual, kComparison, kSimple, !(x < y), exact, "!(#0 < #1)", "fcmp uge", !(a < b))
PRIMITIVE(IsNan, kComparison, kSimple, std::isnan(x), exact, "$0 << 1 > 0xFF000000u", "", none())
PRIMITIVE(IsInf, kComparison, kSimple, std::isinf(x), exact, "$0 << 1 == 0xFF000000u", "", none())

// Conversions. `limit` is 2 to the power of the result's width.
PRIMITIVE(UConvert, 0, kSimple, a, exact, "", "", none())
PRIMITIVE(SConvert, 0, kSimple, sa, exact, "", "", none())
PRIMITIVE(ConvertFToU, kPartial | kGaps, kSimple, x >= limit ? whole(-1) : x > 0 ? whole(x) : 0,
          needs(x > -1 && x < limit), "#0 >= 4294967296.0f ? ~0u : #0 > 0 ? (uint32_t)#0 : 0u", "", none())
PRIMITIVE(ConvertFToS, kPartial | kGaps, kSimple,
          x >= limit / 2 ? whole(limit / 2) - 1 : x > -limit / 2 ? whole(signed_whole(x)) : x < 0 ? whole(limit / 2) : 0,
          needs(std::trunc(x) >= -limit / 2 && x < limit / 2),
          "#0 >= 2147483648.0f ? 0x7FFFFFFFu : #0 > -2147483648.0f ? (uint32_t)(int32_t)#0 : #0 < 0 ? 0x80000000u : 0u",
          "", none())
PRIMITIVE(ConvertUToF, kFloat, kSimple, nearest(a), exact, "(float)$0", "", none())
PRIMITIVE(ConvertSToF, kFloat, kSimple, nearest(sa), exact, "(float)%0", "", none())
// Devices differ in how they round to 16 bits.
PRIMITIVE(FConvert, kFloat, kSimple, x, agreed(result_width != 16 || result == x), "", "", none())
PRIMITIVE(QuantizeToF16, kFloat, kSimple, std::fabs(x) < 0x1p-14 ? std::copysign(0.0, x) : round_to_width(x, 16),
          agreed(std::fabs(x) >= 0x1p-14 && result == x), "", "", none())

// Floats. For +, -, *, / and the square root, rounding first to a wider float is the same as rounding once.
PRIMITIVE(FAdd, kFloat | kCommutative, kSimple, x + unless_nan(x, y), exact, "#0 + #1", "fadd", a + b)
PRIMITIVE(FSub, kFloat, kSimple, x - y, exact, "#0 - #1", "fsub", a - b)
PRIMITIVE(FMul, kFloat | kCommutative, kProduct, x * unless_nan(x, y), exact, "#0 * #1", "fmul", a * b)
PRIMITIVE(FDiv, kFloat, kQuotient, x / y, exact, "#0 / #1", "", a.is_real() ? when(b != 0, a / b) : a / b)
PRIMITIVE(GlslSqrt, kFloat | kGaps, kRoot, std::sqrt(x), exact, "sqrtf(#0)", "", root(a))
PRIMITIVE(FNegate, kFloat | kKeepsHalves, kSimple, -x, exact, "-#0", "", -a)
PRIMITIVE(GlslFAbs, kFloat | kKeepsHalves, kSimple, std::fabs(x), exact, "fabsf(#0)", "@fabs", abs(a))
PRIMITIVE(GlslFloor, kFloat | kKeepsHalves, kSimple, std::floor(x), exact, "floorf(#0)", "@floor", floor_of(a))
PRIMITIVE(GlslCeil, kFloat | kKeepsHalves, kSimple, std::ceil(x), exact, "ceilf(#0)", "@ceil", none())
PRIMITIVE(GlslTrunc, kFloat | kKeepsHalves, kSimple, std::trunc(x), exact, "truncf(#0)", "@trunc", none())
PRIMITIVE(GlslRoundEven, kFloat | kKeepsHalves, kSimple, std::nearbyint(x), exact, "nearbyintf(#0)", "@rint", none())
PRIMITIVE(GlslFMin, kFloat | kKeepsHalves, kSimple, x == y ? a | b : x < y || y != y ? a : b, agreed(have_order(x, y)),
          "#0 == #1 ? whittle_float($0 | $1) : #0 < #1 || #1 != #1 ? #0 : #1", "@minnum", lesser(a, b))
PRIMITIVE(GlslFMax, kFloat | kKeepsHalves, kSimple, x == y ? a & b : x > y || y != y ? a : b, agreed(have_order(x, y)),
          "#0 == #1 ? whittle_float($0 & $1) : #0 > #1 || #1 != #1 ? #0 : #1", "@maxnum", greater(a, b))
PRIMITIVE(GlslLdexp, kFloat | kGaps, kSimple, std::ldexp(u, static_cast<int>(std::clamp<std::int64_t>(sb, -4096, 4096))),
          std::min(needs(sb <= (width == 64 ? 1024 : 128) && std::isfinite(result)),
                   agreed(sb >= (width == 16 ? -14 : -126) && sb <= (width == 16 ? 14 : 126))), "", "", none())
COMPOUND(VectorTimesScalar, kFloat, kProduct, F(FMul, A, B), exact, "", a * b)
COMPOUND(GlslNMin, kFloat, kSimple, F(GlslFMin, A, B), agreed(have_order(x, y)), "", none())
COMPOUND(GlslNMax, kFloat, kSimple, F(GlslFMax, A, B), agreed(have_order(x, y)), "", none())
COMPOUND(GlslFClamp, kFloat | kGaps, kSimple, F(GlslFMin, F(GlslFMax, A, B), C), clamps(x, y, z),
         "", when(b <= c, lesser(greater(a, b), c)))
COMPOUND(GlslNClamp, kFloat | kGaps, kSimple, F(GlslFClamp, A, B, C), clamps(x, y, z), "", none())
COMPOUND(GlslRound, kFloat, kSimple, F(GlslRoundEven, A), agreed(std::fabs(x - std::trunc(x)) != 0.5), "", none())
COMPOUND(GlslFract, kFloat, kSimple, F(FSub, A, F(GlslFloor, A)), agreed(result < 1), "", none())
COMPOUND(FRem, kFloat | kGaps, kQuotient, F(FSub, A, F(FMul, B, F(GlslTrunc, F(FDiv, A, B)))),
         std::min(needs(y != 0), agreed(is(std::fmod(x, y)))), "", none())
COMPOUND(FMod, kFloat | kGaps, kQuotient, F(FSub, A, F(FMul, B, F(GlslFloor, F(FDiv, A, B)))),
         std::min(needs(y != 0), agreed(is(modulo(x, y)))), "", none())
COMPOUND(GlslFma, kFloat, steps(1, 1), F(FAdd, F(FMul, A, B), C),
         agreed(is(width == 32 ? std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z))
                               : std::fma(x, y, z))),
         "@fmuladd", a.is_real() ? a * b + c : fma(a, b, c, a.ctx().fpa_rounding_mode()))
COMPOUND(GlslStep, kFloat, kSimple, F(Select, F(FOrdLessThan, B, A), real(0), real(1)),
         agreed(!std::isunordered(x, y)), "", none())
COMPOUND(GlslFSign, kFloat, kSimple,
         F(Select, F(FOrdLessThan, A, real(0)), real(-1), F(Select, F(FOrdLessThan, real(0), A), real(1), A)),
         agreed(x != 0 || !std::signbit(x)), "", none())
COMPOUND(GlslFMix, kFloat | kApproximate, steps(1, 2), F(FAdd, F(FMul, A, F(FSub, real(1), C)), F(FMul, B, C)), exact,
         "", a * (1 - c) + b * c)
COMPOUND(GlslSmoothStep, kFloat | kApproximate | kGaps, steps(3, 4, 0, 1), ([&] {
             auto t = F(FDiv, F(FSub, C, A), F(FSub, B, A));
             t = F(Select, F(FOrdLessThan, t, real(0)), real(0), F(Select, F(FOrdLessThan, real(1), t), real(1), t));
             return F(FMul, F(FMul, t, t), F(FSub, real(3), F(FAdd, t, t)));
         }()), needs(x < y), "", none())

// Elementary functions are rounded from double precision.
#define ELEMENTARY(name, traits, steps, value, is_defined, c, term) \
    PRIMITIVE(name, kFloat | kApproximate | traits, steps, value, std::min(needs(is_defined), agreed(width < 64)), c, "", term)
ELEMENTARY(GlslRadians, 0, kProduct, u * (std::numbers::pi / 180), true, "(float)((double)#0 * (3.141592653589793 / 180))", none())
ELEMENTARY(GlslDegrees, 0, kProduct, u * (180 / std::numbers::pi), true, "(float)((double)#0 * (180 / 3.141592653589793))", none())
ELEMENTARY(GlslInverseSqrt, kGaps, kRoot, 1 / std::sqrt(u), u > 0, "(float)(1 / sqrt((double)#0))", 1 / root(a))
ELEMENTARY(GlslSin, 0, kRoot, std::sin(u), true, "(float)sin((double)#0)", none())
ELEMENTARY(GlslCos, 0, kRoot, std::cos(u), true, "(float)cos((double)#0)", none())
ELEMENTARY(GlslTan, 0, kRoot, std::tan(u), true, "(float)tan((double)#0)", none())
ELEMENTARY(GlslAsin, kGaps, kRoot, std::asin(u), true, "(float)asin((double)#0)", none())
ELEMENTARY(GlslAcos, kGaps, kRoot, std::acos(u), true, "(float)acos((double)#0)", none())
ELEMENTARY(GlslAtan, 0, kRoot, std::atan(u), true, "(float)atan((double)#0)", none())
ELEMENTARY(GlslSinh, 0, kRoot, std::sinh(u), true, "(float)sinh((double)#0)", none())
ELEMENTARY(GlslCosh, 0, kRoot, std::cosh(u), true, "(float)cosh((double)#0)", none())
ELEMENTARY(GlslTanh, 0, kRoot, std::tanh(u), true, "(float)tanh((double)#0)", none())
ELEMENTARY(GlslAsinh, 0, kRoot, std::asinh(u), true, "(float)asinh((double)#0)", none())
ELEMENTARY(GlslAcosh, kGaps, kRoot, std::acosh(u), true, "(float)acosh((double)#0)", none())
ELEMENTARY(GlslAtanh, kGaps, kRoot, std::atanh(u), std::fabs(u) < 1, "(float)atanh((double)#0)", none())
ELEMENTARY(GlslAtan2, kGaps, kRoot, std::atan2(u, v), u != 0 || v != 0, "(float)atan2((double)#0, (double)#1)", none())
ELEMENTARY(GlslPow, kGaps, steps(1, 0, 2), std::pow(u, v), !(u < 0 || (u == 0 && v <= 0)),
           "(float)pow((double)#0, (double)#1)", when(laws_of_powers(a), power(a, b)))
ELEMENTARY(GlslExp, 0, kRoot, std::exp(u), true, "(float)exp((double)#0)", none())
ELEMENTARY(GlslExp2, 0, kRoot, std::exp2(u), true, "(float)exp2((double)#0)", power(a.ctx().real_val(2), a))
ELEMENTARY(GlslLog, kGaps, kRoot, std::log(u), u > 0, "(float)log((double)#0)", none())
ELEMENTARY(GlslLog2, kGaps, kRoot, std::log2(u), u > 0, "(float)log2((double)#0)", none())

#undef ELEMENTARY
#undef F
#undef COMPOUND
#undef PRIMITIVE
