// Lanewise steps. The common ones are plain loops that the compiler vectorizes. They must agree with
// ir/evaluate.hpp, which does all the others, and the lanes that such a loop gets wrong.
#include "exec/machine.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace whittle::exec {
namespace {

using Word = std::uint32_t;
using Run = std::function<void(Machine&)>;

struct Operation {
    Op op;
    Cell out;
    std::array<Cell, 4> args{};
    std::size_t count = 0;

    std::span<const Cell> used() const { return {args.data(), count}; }
};

/// An undefined operand does no harm where the defined ones alone decide the result.
Poison poison_of(Machine& machine, const Operation& operation, Index lane) {
    const auto& args = operation.args;
    const auto is = [&](std::size_t i, std::uint64_t bits) {
        return machine.poison(args[i], lane) == 0 && machine.get(args[i], lane) == bits;
    };
    const auto either_is = [&](std::uint64_t bits) { return is(0, bits) || is(1, bits); };
    switch (operation.op) {
    case Op::Select:
        if (machine.poison(args[0], lane) == 0) return machine.poison(args[is(0, 0) ? 2 : 1], lane);
        break;
    case Op::LogicalAnd:
    case Op::BitwiseAnd:
    case Op::IMul:
        if (either_is(0)) return 0;
        break;
    case Op::LogicalOr:
    case Op::BitwiseOr:
        if (either_is(lane_mask(operation.out.width))) return 0;
        break;
    default: break;
    }
    return machine.poison(operation.used(), lane);
}

void run_by_definition(Machine& machine, const Operation& operation, Index lane) {
    ir::Scalars args;
    for (std::size_t i = 0; i < operation.count; ++i)
        args[i] = {machine.get(operation.args[i], lane), operation.args[i].width};
    const std::optional<std::uint64_t> result =
        ir::evaluate_choosing(operation.op, operation.out.width, args);
    const Poison why = poison_of(machine, operation, lane);
    machine.set(operation.out, lane, result.value_or(0), why != 0 || result ? why : machine.poison_here());
}

/// For a result whose lanes are computed already.
void pass_poison(Machine& machine, const Operation& operation) {
    machine.spread(operation.out, operation.used());
    const Op op = operation.op;
    const bool may_absorb = op == Op::Select || op == Op::LogicalAnd || op == Op::BitwiseAnd ||
                            op == Op::IMul || op == Op::LogicalOr || op == Op::BitwiseOr;
    if (!may_absorb || !machine.is_tainted(operation.out)) return;
    machine.for_active([&](Index lane) {
        if (machine.poison(operation.out, lane) != 0)
            machine.set(operation.out, lane, machine.get(operation.out, lane),
                        poison_of(machine, operation, lane));
    });
}

/// Returns whether `is_special` holds in any active lane.
template <class Compute, class IsSpecial>
WHITTLE_OVER_LANES bool run_lanes(Word* __restrict out, const Word* __restrict a, const Word* __restrict b,
                                  const Word* __restrict c, const Word* __restrict mask, Index lanes,
                                  Compute compute, IsSpecial is_special) {
    Word special = 0;
    for (Index i = 0; i < lanes; ++i) {
        special |= static_cast<Word>(is_special(a[i], b[i], c[i])) & mask[i];
        out[i] = (static_cast<Word>(compute(a[i], b[i], c[i])) & mask[i]) | (out[i] & ~mask[i]);
    }
    return special != 0;
}

struct Never {
    bool operator()(Word /*a*/, Word /*b*/, Word /*c*/) const { return false; }
};

/// `compute` must be safe on any operands, and right unless `is_special`.
template <class Compute, class IsSpecial = Never>
Run fast(const Operation& operation, Compute compute, IsSpecial is_special = {}) {
    return [=](Machine& machine) {
        const auto& args = operation.args;
        const Word* a = machine.reg(args[0].slot);
        const Word* b = machine.reg(args[1].slot);
        const Word* c = machine.reg(args[2].slot);
        const bool has_special = run_lanes(machine.reg(operation.out.slot), a, b, c, machine.mask(),
                                           machine.lanes, compute, is_special);
        if (machine.is_tainted(operation.out) || machine.is_tainted(args[0]) || machine.is_tainted(args[1]) ||
            machine.is_tainted(args[2]))
            pass_poison(machine, operation);
        if (!has_special) return;
        machine.for_active([&](Index lane) {
            if (is_special(a[lane], b[lane], c[lane])) run_by_definition(machine, operation, lane);
        });
    };
}

float real(Word bits) { return std::bit_cast<float>(bits); }
Word word(float value) { return std::bit_cast<Word>(value); }
std::int32_t integer(Word bits) { return static_cast<std::int32_t>(bits); }

/// The product moves the exponent, and makes a denormal normal.
float widened(Word half) {
    const Word size = word(real((half & 0x7FFF) << 13) * 0x1p112F);
    return real((half & 0x8000) << 16 | size | ((half & 0x7C00) == 0x7C00 ? 0x7F800000 : 0));
}

/// The nearest half, or the even one of two. A denormal's bits are those of its sum with 0.5.
Word narrowed(float value) {
    const Word size = word(value) & 0x7FFFFFFF;
    const Word normal = std::min<Word>((size - 0x38000000 + 0xFFF + (size >> 13 & 1)) >> 13, 0x7C00);
    const Word number = size < 0x38800000 ? word(real(size) + 0.5F) - word(0.5F) : normal;
    return size > 0x7F800000 ? 0x7E00 : (word(value) >> 16 & 0x8000) | number;
}

// clang-format off
/// Rounding first to 24 bits and then to 11 is the same as rounding once.
Run half_step(const Operation& o) {
    const auto product = [](Word a, Word b, Word) { return narrowed(widened(a) * widened(b)); };
    const auto are_zeros = [](Word a, Word b, Word) { return a != b && ((a | b) & 0x7FFF) == 0; };
    switch (o.op) {
    case Op::FAdd: return fast(o, [](Word a, Word b, Word) { return narrowed(widened(a) + widened(b)); });
    case Op::FSub: return fast(o, [](Word a, Word b, Word) { return narrowed(widened(a) - widened(b)); });
    case Op::VectorTimesScalar:
    case Op::FMul: return fast(o, product);
    case Op::GlslFma: return fast(o, [=](Word a, Word b, Word c) { return narrowed(widened(product(a, b, 0)) + widened(c)); });
    case Op::GlslFMin: return fast(o, [](Word a, Word b, Word) { return widened(a) < widened(b) || (b & 0x7FFF) > 0x7C00 ? a : b; }, are_zeros);
    case Op::GlslFMax: return fast(o, [](Word a, Word b, Word) { return widened(a) > widened(b) || (b & 0x7FFF) > 0x7C00 ? a : b; }, are_zeros);
    default: return {};
    }
}

Run fast_step(const Operation& o) {
    const auto too_far = [](Word, Word b, Word) { return b >= 32; };
    const auto by_zero = [](Word, Word b, Word) { return b == 0; };
    const auto not_positive = [](Word a, Word b, Word) { return integer(a) < 0 || integer(b) <= 0; };
    const auto odd_field = [](Word, Word b, Word c) { return b > 31 || c > 31 || c == 0 || b + c > 32; };
    const auto not_convertible = [](Word a, Word, Word) { return !(real(a) >= 0 && real(a) < 0x1p31F); };
    const auto truncated = [](Word a, Word, Word) { return static_cast<std::int32_t>(real(a < 0x4F000000 ? a : 0)); };
    const auto unordered_or_tied = [](Word a, Word b, Word) { return !(real(a) < real(b) || real(a) > real(b) || a == b); };
    switch (o.op) {
    case Op::IAdd: return fast(o, [](Word a, Word b, Word) { return a + b; });
    case Op::ISub: return fast(o, [](Word a, Word b, Word) { return a - b; });
    case Op::IMul: return fast(o, [](Word a, Word b, Word) { return a * b; });
    case Op::SNegate: return fast(o, [](Word a, Word, Word) { return 0 - a; });
    case Op::UDiv: return fast(o, [](Word a, Word b, Word) { return a / std::max(b, 1U); }, by_zero);
    case Op::UMod: return fast(o, [](Word a, Word b, Word) { return a % std::max(b, 1U); }, by_zero);
    case Op::SDiv: return fast(o, [](Word a, Word b, Word) { return a / std::max(b, 1U); }, not_positive);
    case Op::SRem:
    case Op::SMod: return fast(o, [](Word a, Word b, Word) { return a % std::max(b, 1U); }, not_positive);
    case Op::GlslSAbs: return fast(o, [](Word a, Word, Word) { return integer(a) < 0 ? 0 - a : a; });
    case Op::BitCount: return fast(o, [](Word a, Word, Word) { return std::popcount(a); });
    case Op::GlslFindUMsb: return fast(o, [](Word a, Word, Word) { return 31 - std::countl_zero(a); });
    case Op::GlslFindILsb: return fast(o, [](Word a, Word, Word) { return a == 0 ? -1 : std::countr_zero(a); });
    case Op::BitFieldUExtract: return fast(o, [](Word a, Word b, Word c) { return a >> (b & 31) & ~(~0U << (c & 31)); }, odd_field);
    case Op::BitFieldSExtract: return fast(o, [](Word a, Word b, Word c) { return integer(a << ((0 - b - c) & 31)) >> ((0 - c) & 31); }, odd_field);
    case Op::GlslUClamp: return fast(o, [](Word a, Word b, Word c) { return std::min(std::max(a, b), c); }, [](Word, Word b, Word c) { return b > c; });
    case Op::GlslSClamp: return fast(o, [](Word a, Word b, Word c) { return std::min(std::max(integer(a), integer(b)), integer(c)); }, [](Word, Word b, Word c) { return integer(b) > integer(c); });
    case Op::GlslFClamp: return fast(o, [](Word a, Word b, Word c) { return real(a) < real(b) ? b : real(a) > real(c) ? c : a; }, [=](Word a, Word b, Word c) { return !(real(b) < real(c)) || unordered_or_tied(a, b, 0) || unordered_or_tied(a, c, 0); });
    case Op::ConvertFToU:
    case Op::ConvertFToS: return fast(o, truncated, not_convertible);
    case Op::LogicalAnd:
    case Op::BitwiseAnd: return fast(o, [](Word a, Word b, Word) { return a & b; });
    case Op::LogicalOr:
    case Op::BitwiseOr: return fast(o, [](Word a, Word b, Word) { return a | b; });
    case Op::BitwiseXor: return fast(o, [](Word a, Word b, Word) { return a ^ b; });
    case Op::Not: return fast(o, [](Word a, Word, Word) { return ~a; });
    case Op::LogicalNot: return fast(o, [](Word a, Word, Word) { return a ^ 1; });
    case Op::ShiftLeftLogical: return fast(o, [](Word a, Word b, Word) { return a << (b & 31); }, too_far);
    case Op::ShiftRightLogical: return fast(o, [](Word a, Word b, Word) { return a >> (b & 31); }, too_far);
    case Op::ShiftRightArithmetic: return fast(o, [](Word a, Word b, Word) { return integer(a) >> (b & 31); }, too_far);
    case Op::Select: return fast(o, [](Word a, Word b, Word c) { return (b & (0 - a)) | (c & (a - 1)); });
    case Op::LogicalEqual:
    case Op::IEqual: return fast(o, [](Word a, Word b, Word) { return a == b; });
    case Op::LogicalNotEqual:
    case Op::INotEqual: return fast(o, [](Word a, Word b, Word) { return a != b; });
    case Op::ULessThan: return fast(o, [](Word a, Word b, Word) { return a < b; });
    case Op::ULessThanEqual: return fast(o, [](Word a, Word b, Word) { return a <= b; });
    case Op::UGreaterThan: return fast(o, [](Word a, Word b, Word) { return a > b; });
    case Op::UGreaterThanEqual: return fast(o, [](Word a, Word b, Word) { return a >= b; });
    case Op::SLessThan: return fast(o, [](Word a, Word b, Word) { return integer(a) < integer(b); });
    case Op::SLessThanEqual: return fast(o, [](Word a, Word b, Word) { return integer(a) <= integer(b); });
    case Op::SGreaterThan: return fast(o, [](Word a, Word b, Word) { return integer(a) > integer(b); });
    case Op::SGreaterThanEqual: return fast(o, [](Word a, Word b, Word) { return integer(a) >= integer(b); });
    case Op::GlslUMin: return fast(o, [](Word a, Word b, Word) { return a < b ? a : b; });
    case Op::GlslUMax: return fast(o, [](Word a, Word b, Word) { return a > b ? a : b; });
    case Op::GlslSMin: return fast(o, [](Word a, Word b, Word) { return integer(a) < integer(b) ? a : b; });
    case Op::GlslSMax: return fast(o, [](Word a, Word b, Word) { return integer(a) > integer(b) ? a : b; });
    case Op::FAdd: return fast(o, [](Word a, Word b, Word) { return word(real(a) + real(b)); });
    case Op::FSub: return fast(o, [](Word a, Word b, Word) { return word(real(a) - real(b)); });
    case Op::VectorTimesScalar:
    case Op::FMul: return fast(o, [](Word a, Word b, Word) { return word(real(a) * real(b)); });
    case Op::FDiv: return fast(o, [](Word a, Word b, Word) { return word(real(a) / real(b)); });
    case Op::GlslFma: return fast(o, [](Word a, Word b, Word c) { return word(real(a) * real(b) + real(c)); });
    case Op::GlslFMix: return fast(o, [](Word a, Word b, Word c) { return word(real(a) * (1 - real(c)) + real(b) * real(c)); });
    case Op::GlslFract: return fast(o, [](Word a, Word, Word) { return word(real(a) - std::floor(real(a))); });
    case Op::FNegate: return fast(o, [](Word a, Word, Word) { return a ^ 0x80000000; });
    case Op::GlslFAbs: return fast(o, [](Word a, Word, Word) { return a & 0x7FFFFFFF; });
    case Op::GlslFloor: return fast(o, [](Word a, Word, Word) { return word(std::floor(real(a))); });
    case Op::GlslSqrt: return fast(o, [](Word a, Word, Word) { return word(std::sqrt(real(a))); });
    case Op::GlslFMin: return fast(o, [](Word a, Word b, Word) { return real(a) < real(b) ? a : b; }, unordered_or_tied);
    case Op::GlslFMax: return fast(o, [](Word a, Word b, Word) { return real(a) > real(b) ? a : b; }, unordered_or_tied);
    case Op::FOrdEqual: return fast(o, [](Word a, Word b, Word) { return real(a) == real(b); });
    case Op::FUnordNotEqual: return fast(o, [](Word a, Word b, Word) { return real(a) != real(b); });
    case Op::FOrdLessThan: return fast(o, [](Word a, Word b, Word) { return real(a) < real(b); });
    case Op::FOrdLessThanEqual: return fast(o, [](Word a, Word b, Word) { return real(a) <= real(b); });
    case Op::FOrdGreaterThan: return fast(o, [](Word a, Word b, Word) { return real(a) > real(b); });
    case Op::FOrdGreaterThanEqual: return fast(o, [](Word a, Word b, Word) { return real(a) >= real(b); });
    case Op::ConvertSToF: return fast(o, [](Word a, Word, Word) { return word(static_cast<float>(integer(a))); });
    case Op::ConvertUToF: return fast(o, [](Word a, Word, Word) { return word(static_cast<float>(a)); });
    default: return {};
    }
}
// clang-format on

}  // namespace

Run lanewise_step(Op op, Cell out, std::span<const Cell> args) {
    Operation operation{op, out, {}, args.size()};
    operation.args.fill(args[0]);
    std::copy(args.begin(), args.end(), operation.args.begin());
    const auto is_word = [](Cell cell) { return cell.width == 32 || cell.width == 1; };
    if (args.size() < 4 && is_word(out) && std::all_of(args.begin(), args.end(), is_word)) {
        if (Run run = fast_step(operation)) return run;
    }
    if (std::ranges::all_of(args, [](Cell cell) { return cell.width == 16; })) {
        if (Run run = half_step(operation)) return run;
    }
    return [operation](Machine& machine) {
        machine.for_active([&](Index lane) { run_by_definition(machine, operation, lane); });
    };
}

}  // namespace whittle::exec
