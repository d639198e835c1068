#include "hoist/maker.hpp"

#include "hoist/operations.hpp"

#include <algorithm>
#include <bit>

namespace whittle::hoist {

using enum spirv::Op;

Cell Maker::add(const spirv::HostStep& step) {
    const auto [found, is_new] = known_.try_emplace(step, static_cast<Cell>(steps_.size()));
    if (!is_new) return found->second;
    std::uint32_t depth = 0;
    for (const std::uint32_t arg : step.args) depth = step.is_leaf() ? 0 : std::max(depth, depths_[arg] + 1);
    steps_.push_back(step);
    depths_.push_back(depth);
    return found->second;
}

Cell Maker::number(double value) { return constant(std::bit_cast<std::uint32_t>(static_cast<float>(value))); }

std::optional<std::uint32_t> Maker::value(Cell cell) const {
    const spirv::HostStep& step = steps_[static_cast<std::size_t>(cell)];
    return step.op == Constant ? std::optional(step.args[0]) : std::nullopt;
}

Cell Maker::primitive(spirv::Op op, std::span<const Cell> args) {
    const Operation* operation = find_operation(op);
    if (operation == nullptr || operation->operands != args.size()) return Cell::Unknown;
    spirv::HostStep step{op, {}};
    std::vector<std::uint32_t> constants;
    for (const Cell arg : args) {
        step.args.push_back(static_cast<std::uint32_t>(arg));
        if (const std::optional<std::uint32_t> bits = value(arg)) constants.push_back(*bits);
    }
    return constants.size() == args.size() ? constant(compute(op, constants)) : add(step);
}

Cell Maker::bit_field(spirv::Op op, std::span<const Cell> args) {
    if (args.size() != (op == BitFieldInsert ? 4U : 3U)) return Cell::Unknown;
    const Cell offset = args[args.size() - 2];
    const Cell count = args.back();
    const Cell spare = apply(ISub, {constant(32), count});
    const Cell mask = apply(Select, {count, apply(ShiftRightLogical, {constant(~0U), spare}), constant(0)});
    if (op == BitFieldInsert) {
        const Cell changes = apply(BitwiseXor, {args[0], apply(ShiftLeftLogical, {args[1], offset})});
        return apply(BitwiseXor,
                     {args[0], apply(BitwiseAnd, {changes, apply(ShiftLeftLogical, {mask, offset})})});
    }
    const Cell field = apply(BitwiseAnd, {apply(ShiftRightLogical, {args[0], offset}), mask});
    return op == BitFieldUExtract
               ? field
               : apply(ShiftRightArithmetic, {apply(ShiftLeftLogical, {field, spare}), spare});
}

Cell Maker::apply(spirv::Op op, std::span<const Cell> args) {
    if (args.empty() || std::ranges::count(args, Cell::Unknown) != 0) return Cell::Unknown;
    const Cell a = args[0];
    const Cell b = args.size() > 1 ? args[1] : Cell::Unknown;
    const Cell c = args.size() > 2 ? args[2] : Cell::Unknown;
    const auto below = [&](Cell x, Cell y) { return apply(FOrdLessThan, {x, y}); };
    // The formulas are those of ir/evaluate.cpp.
    switch (op) {
    case Select: return value(a) ? (value(a) != 0U ? b : c) : b == c ? b : primitive(op, args);
    case LogicalAnd:
    case LogicalOr: {
        const std::uint32_t neutral = op == LogicalAnd ? 1 : 0;
        if (value(a) || a == b) return value(a) == neutral ? b : a;
        if (value(b)) return value(b) == neutral ? a : b;
        return primitive(op == LogicalAnd ? BitwiseAnd : BitwiseOr, args);
    }
    case LogicalNot: return apply(IEqual, {a, constant(0)});
    case LogicalEqual: return primitive(IEqual, args);
    case LogicalNotEqual: return primitive(INotEqual, args);
    case BitFieldInsert:
    case BitFieldSExtract:
    case BitFieldUExtract: return bit_field(op, args);
    case GlslUClamp: return apply(GlslUMin, {apply(GlslUMax, {a, b}), c});
    case GlslSClamp: return apply(GlslSMin, {apply(GlslSMax, {a, b}), c});
    case GlslFClamp:
    case GlslNClamp: return apply(GlslFMin, {apply(GlslFMax, {a, b}), c});
    case GlslNMin: return primitive(GlslFMin, args);
    case GlslNMax: return primitive(GlslFMax, args);
    case GlslRound: return primitive(GlslRoundEven, args);
    case VectorTimesScalar: return primitive(FMul, args);
    case GlslFma: return apply(FAdd, {apply(FMul, {a, b}), c});
    case GlslFract: return apply(FSub, {a, apply(GlslFloor, {a})});
    case FRem:
    case FMod:
        return apply(FSub,
                     {a, apply(FMul, {b, apply(op == FRem ? GlslTrunc : GlslFloor, {apply(FDiv, {a, b})})})});
    case GlslStep: return apply(Select, {below(b, a), number(0), number(1)});
    case GlslFSign:
        return apply(Select,
                     {below(a, number(0)), number(-1), apply(Select, {below(number(0), a), number(1), a})});
    case GlslFMix: return apply(FAdd, {apply(FMul, {a, apply(FSub, {number(1), c})}), apply(FMul, {b, c})});
    case GlslSmoothStep: {
        Cell t = apply(FDiv, {apply(FSub, {c, a}), apply(FSub, {b, a})});
        t = apply(Select,
                  {below(t, number(0)), number(0), apply(Select, {below(number(1), t), number(1), t})});
        return apply(FMul, {apply(FMul, {t, t}), apply(FSub, {number(3), apply(FAdd, {t, t})})});
    }
    default: return primitive(op, args);
    }
}

spirv::HostProgram Maker::program(std::span<const Cell> results) const {
    std::vector<bool> is_needed(steps_.size());
    for (const Cell result : results) is_needed[static_cast<std::size_t>(result)] = true;
    for (std::size_t i = steps_.size(); i-- > 0;) {
        if (!is_needed[i] || steps_[i].is_leaf()) continue;
        for (const std::uint32_t arg : steps_[i].args) is_needed[arg] = true;
    }
    spirv::HostProgram program;
    std::vector<std::uint32_t> numbers(steps_.size());
    for (std::size_t i = 0; i < steps_.size(); ++i) {
        if (!is_needed[i]) continue;
        numbers[i] = static_cast<std::uint32_t>(program.steps.size());
        spirv::HostStep& step = program.steps.emplace_back(steps_[i]);
        for (std::uint32_t& arg : step.args) arg = step.is_leaf() ? arg : numbers[arg];
    }
    for (const Cell result : results) program.results.push_back(numbers[static_cast<std::size_t>(result)]);
    return program;
}

}  // namespace whittle::hoist
