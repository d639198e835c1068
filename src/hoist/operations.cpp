#include "hoist/operations.hpp"

#include "ir/evaluate.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace whittle::hoist {
namespace {

using enum spirv::Op;

// clang-format off
constexpr Operation kOperations[] = {
    {IAdd, 2, "$0 + $1"},
    {ISub, 2, "$0 - $1"},
    {IMul, 2, "$0 * $1"},
    {SNegate, 1, "0u - $0"},
    {UMulExtended, 2, "(uint32_t)((uint64_t)$0 * $1 >> 32)"},
    {SMulExtended, 2, "(uint32_t)((uint64_t)((int64_t)%0 * %1) >> 32)"},
    {UDiv, 2, "$1 ? $0 / $1 : 0u"},
    {UMod, 2, "$1 ? $0 % $1 : 0u"},
    {SDiv, 2, "$1 ? (uint32_t)((int64_t)%0 / %1) : 0u"},
    {SRem, 2, "$1 ? (uint32_t)((int64_t)%0 % %1) : 0u"},
    {SMod, 2, "$1 ? (uint32_t)(((int64_t)%0 % %1 + %1) % %1) : 0u"},
    {ShiftLeftLogical, 2, "$0 << ($1 & 31u)"},
    {ShiftRightLogical, 2, "$0 >> ($1 & 31u)"},
    {ShiftRightArithmetic, 2, "$0 >> 31 ? ~(~$0 >> ($1 & 31u)) : $0 >> ($1 & 31u)"},
    {BitwiseAnd, 2, "$0 & $1"},
    {BitwiseOr, 2, "$0 | $1"},
    {BitwiseXor, 2, "$0 ^ $1"},
    {Not, 1, "~$0"},
    {BitCount, 1, "whittle_count($0)"},
    {BitReverse, 1, "whittle_reverse($0)"},
    {GlslFindILsb, 1, "$0 ? whittle_count(~$0 & ($0 - 1u)) : ~0u"},
    {GlslFindUMsb, 1, "whittle_top($0)"},
    {GlslFindSMsb, 1, "whittle_top($0 >> 31 ? ~$0 : $0)"},
    {GlslSAbs, 1, "$0 >> 31 ? 0u - $0 : $0"},
    {GlslSSign, 1, "$0 >> 31 ? ~0u : $0 ? 1u : 0u"},
    {GlslUMin, 2, "$0 < $1 ? $0 : $1"},
    {GlslUMax, 2, "$0 < $1 ? $1 : $0"},
    {GlslSMin, 2, "%0 < %1 ? $0 : $1"},
    {GlslSMax, 2, "%0 < %1 ? $1 : $0"},
    {Select, 3, "$0 ? $1 : $2"},
    {IEqual, 2, "$0 == $1"},
    {INotEqual, 2, "$0 != $1"},
    {ULessThan, 2, "$0 < $1"},
    {ULessThanEqual, 2, "$0 <= $1"},
    {UGreaterThan, 2, "$0 > $1"},
    {UGreaterThanEqual, 2, "$0 >= $1"},
    {SLessThan, 2, "%0 < %1"},
    {SLessThanEqual, 2, "%0 <= %1"},
    {SGreaterThan, 2, "%0 > %1"},
    {SGreaterThanEqual, 2, "%0 >= %1"},
    {FOrdEqual, 2, "#0 == #1"},
    {FOrdNotEqual, 2, "#0 < #1 || #0 > #1"},
    {FOrdLessThan, 2, "#0 < #1"},
    {FOrdLessThanEqual, 2, "#0 <= #1"},
    {FOrdGreaterThan, 2, "#0 > #1"},
    {FOrdGreaterThanEqual, 2, "#0 >= #1"},
    {FUnordEqual, 2, "!(#0 < #1 || #0 > #1)"},
    {FUnordNotEqual, 2, "#0 != #1"},
    {FUnordLessThan, 2, "!(#0 >= #1)"},
    {FUnordLessThanEqual, 2, "!(#0 > #1)"},
    {FUnordGreaterThan, 2, "!(#0 <= #1)"},
    {FUnordGreaterThanEqual, 2, "!(#0 < #1)"},
    {IsNan, 1, "$0 << 1 > 0xFF000000u"},
    {IsInf, 1, "$0 << 1 == 0xFF000000u"},
    {ConvertFToU, 1, "#0 >= 4294967296.0f ? ~0u : #0 > 0 ? (uint32_t)#0 : 0u"},
    {ConvertFToS, 1, "#0 >= 2147483648.0f ? 0x7FFFFFFFu : #0 > -2147483648.0f ? (uint32_t)(int32_t)#0 : #0 < 0 ? 0x80000000u : 0u"},
    {ConvertUToF, 1, "(float)$0", true},
    {ConvertSToF, 1, "(float)%0", true},
    {FAdd, 2, "#0 + #1", true},
    {FSub, 2, "#0 - #1", true},
    {FMul, 2, "#0 * #1", true},
    {FDiv, 2, "#0 / #1", true},
    {FNegate, 1, "-#0", true},
    {GlslFAbs, 1, "fabsf(#0)", true},
    {GlslFMin, 2, "#0 == #1 ? whittle_float($0 | $1) : #0 < #1 || #1 != #1 ? #0 : #1", true},
    {GlslFMax, 2, "#0 == #1 ? whittle_float($0 & $1) : #0 > #1 || #1 != #1 ? #0 : #1", true},
    {GlslRoundEven, 1, "nearbyintf(#0)", true},
    {GlslTrunc, 1, "truncf(#0)", true},
    {GlslFloor, 1, "floorf(#0)", true},
    {GlslCeil, 1, "ceilf(#0)", true},
    {GlslSqrt, 1, "sqrtf(#0)", true},
    {GlslInverseSqrt, 1, "(float)(1 / sqrt((double)#0))", true},
    {GlslRadians, 1, "(float)((double)#0 * (3.141592653589793 / 180))", true},
    {GlslDegrees, 1, "(float)((double)#0 * (180 / 3.141592653589793))", true},
    {GlslSin, 1, "(float)sin((double)#0)", true},
    {GlslCos, 1, "(float)cos((double)#0)", true},
    {GlslTan, 1, "(float)tan((double)#0)", true},
    {GlslAsin, 1, "(float)asin((double)#0)", true},
    {GlslAcos, 1, "(float)acos((double)#0)", true},
    {GlslAtan, 1, "(float)atan((double)#0)", true},
    {GlslSinh, 1, "(float)sinh((double)#0)", true},
    {GlslCosh, 1, "(float)cosh((double)#0)", true},
    {GlslTanh, 1, "(float)tanh((double)#0)", true},
    {GlslAsinh, 1, "(float)asinh((double)#0)", true},
    {GlslAcosh, 1, "(float)acosh((double)#0)", true},
    {GlslAtanh, 1, "(float)atanh((double)#0)", true},
    {GlslAtan2, 2, "(float)atan2((double)#0, (double)#1)", true},
    {GlslPow, 2, "(float)pow((double)#0, (double)#1)", true},
    {GlslExp, 1, "(float)exp((double)#0)", true},
    {GlslExp2, 1, "(float)exp2((double)#0)", true},
    {GlslLog, 1, "(float)log((double)#0)", true},
    {GlslLog2, 1, "(float)log2((double)#0)", true},
};
// clang-format on

/// Where SPIR-V gives no value, what a shader that counts on one would most likely get.
std::uint32_t beyond_spirv(spirv::Op op, std::uint32_t a, std::uint32_t b) {
    const std::int64_t sa = static_cast<std::int32_t>(a);
    const std::int64_t sb = static_cast<std::int32_t>(b);
    const double x = std::bit_cast<float>(a);
    const double y = std::bit_cast<float>(b);
    const auto real = [](double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); };
    switch (op) {
    case UMulExtended: return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32);
    case SMulExtended: return static_cast<std::uint32_t>(sa * sb >> 32);
    case SDiv: return b == 0 ? 0 : a;
    case SRem: return b == 0 ? 0 : static_cast<std::uint32_t>(sa % sb);
    case SMod: return b == 0 ? 0 : static_cast<std::uint32_t>((sa % sb + sb) % sb);
    case ShiftLeftLogical:
    case ShiftRightLogical:
    case ShiftRightArithmetic: return compute(op, std::array{a, b % 32});
    case ConvertFToU: return x > 0 ? ~0U : 0;
    case ConvertFToS: return x > 0 ? 0x7FFFFFFF : x < 0 ? 0x80000000 : 0;
    case GlslInverseSqrt: return real(1 / std::sqrt(x));
    case GlslAtanh: return real(std::atanh(x));
    case GlslAtan2: return real(std::atan2(x, y));
    case GlslPow: return real(std::pow(x, y));
    case GlslLog:
    case GlslLog2: return real(std::log(x));  // of what is not positive, they are the same
    default: return 0;
    }
}

}  // namespace

const Operation* find_operation(spirv::Op op) {
    const auto* found = std::ranges::find(kOperations, op, &Operation::op);
    return found != std::end(kOperations) ? found : nullptr;
}

const Operation& operation_of(const spirv::HostStep& step) {
    const Operation* found = find_operation(step.op);
    if (found == nullptr || found->operands != step.args.size())
        throw Unsupported(std::string("the host program has an unknown use of ") + spirv::info(step.op).name);
    return *found;
}

std::uint32_t compute(spirv::Op op, std::span<const std::uint32_t> operands) {
    ir::Scalars args;
    for (std::size_t i = 0; i < operands.size(); ++i) args[i] = {operands[i], 32};
    const std::optional<std::uint64_t> result = ir::evaluate_choosing(op, 32, args);
    return result ? static_cast<std::uint32_t>(*result) : beyond_spirv(op, operands.front(), operands.back());
}

std::vector<std::uint8_t> run(const spirv::HostProgram& program, const Blocks& blocks,
                              std::array<std::uint32_t, 3> groups) {
    std::vector<std::uint32_t> values;
    values.reserve(program.steps.size());
    for (const spirv::HostStep& step : program.steps) {
        std::uint32_t value = 0;
        if (step.op == Load) {
            const std::span<const std::uint8_t> bytes = blocks(step.place());
            if (step.args[2] + std::uint64_t{4} <= bytes.size()) std::memcpy(&value, &bytes[step.args[2]], 4);
        } else if (step.is_leaf()) {
            value = step.op == Constant ? step.args[0] : groups.at(step.args[0]);
        } else {
            std::array<std::uint32_t, 3> operands{};
            const std::size_t count = operation_of(step).operands;
            for (std::size_t i = 0; i < count; ++i) operands[i] = values[step.args[i]];
            value = compute(step.op, std::span(operands).first(count));
        }
        values.push_back(value);
    }
    std::vector<std::uint8_t> bytes(4 * program.results.size());
    for (std::size_t i = 0; i < program.results.size(); ++i)
        std::memcpy(&bytes[4 * i], &values[program.results[i]], 4);
    return bytes;
}

}  // namespace whittle::hoist
