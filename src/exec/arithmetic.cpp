// Lanewise steps. On 32 and 16 bits, each row of spirv/operations.inc becomes a plain loop, which the
// compiler vectorizes. Other widths, and the lanes that have no defined value, go one by one.
#include "exec/machine.hpp"
#include "spirv/semantics.hpp"

#include <algorithm>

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

/// The value of one operand that decides the result, whatever the other is.
std::optional<std::uint64_t> absorbing_value(const Operation& operation) {
    const Op op = operation.op;
    if (op == Op::LogicalOr || op == Op::BitwiseOr) return lane_mask(operation.out.width);
    return op == Op::LogicalAnd || op == Op::BitwiseAnd || op == Op::IMul ? std::optional(0U) : std::nullopt;
}

/// An undefined operand does no harm where the defined ones alone decide the result.
Poison poison_of(Machine& machine, const Operation& operation, Index lane) {
    const auto& args = operation.args;
    const auto is = [&](std::size_t i, std::optional<std::uint64_t> bits) {
        return machine.poison(args[i], lane) == 0 && machine.get(args[i], lane) == bits;
    };
    if (operation.op == Op::Select && machine.poison(args[0], lane) == 0)
        return machine.poison(args[is(0, 0) ? 2 : 1], lane);
    const std::optional<std::uint64_t> absorbing = absorbing_value(operation);
    return is(0, absorbing) || is(1, absorbing) ? 0 : machine.poison(operation.used(), lane);
}

void run_by_definition(Machine& machine, const Operation& operation, Index lane) {
    spirv::Scalars args;
    for (std::size_t i = 0; i < operation.count; ++i)
        args[i] = {machine.get(operation.args[i], lane), operation.args[i].width};
    const std::optional<std::uint64_t> result =
        spirv::evaluate(operation.op, operation.out.width, args, spirv::Certainty::Chosen);
    const Poison why = poison_of(machine, operation, lane);
    machine.set(operation.out, lane, result.value_or(0), why != 0 || result ? why : machine.poison_here());
}

/// For a result whose lanes are computed already.
void pass_poison(Machine& machine, const Operation& operation) {
    machine.spread(operation.out, operation.used());
    if (!machine.is_tainted(operation.out) || (operation.op != Op::Select && !absorbing_value(operation)))
        return;
    machine.for_active([&](Index lane) {
        if (machine.poison(operation.out, lane) != 0)
            machine.set(operation.out, lane, machine.get(operation.out, lane),
                        poison_of(machine, operation, lane));
    });
}

/// Returns whether any active lane has no defined value.
using Loop = bool (*)(Word* out, const Word* a, const Word* b, const Word* c, const Word* mask, Index lanes);

template <Op op, unsigned width>
WHITTLE_OVER_LANES bool run_lanes(Word* __restrict out, const Word* __restrict a, const Word* __restrict b,
                                  const Word* __restrict c, const Word* __restrict mask, Index lanes) {
    using Row = spirv::semantics::Row<op>;
    Word undefined = 0;
    for (Index i = 0; i < lanes; ++i) {
        const spirv::semantics::Lane<Word> lane{{{{a[i], width}, {b[i], width}, {c[i], width}}}, width};
        const auto result = Row::value(lane);
        undefined |= Row::certainty(lane, result) == spirv::Certainty::Undefined ? mask[i] : 0;
        out[i] = (result.bits & mask[i]) | (out[i] & ~mask[i]);
    }
    return undefined != 0;
}

/// Null for what is too rare or too slow to gain by one.
template <std::size_t index, unsigned width>
constexpr Loop loop_of() {
    constexpr spirv::Operation kRow = spirv::kOperations[index];
    constexpr bool kIsQuick = kRow.steps.transcendentals == 0 || kRow.op == Op::GlslSqrt;
    if constexpr (kIsQuick && (width == 32 || kRow.has(spirv::Operation::kFloat)))
        return run_lanes<kRow.op, width>;
    return nullptr;
}

Loop find_loop(const Operation& operation) {
    static constexpr auto kLoops = []<std::size_t... row>(std::index_sequence<row...>) {
        return std::array{std::array{loop_of<row, 32>(), loop_of<row, 16>()}...};
    }
    (std::make_index_sequence<spirv::kOperations.size()>());
    const spirv::Operation* row = spirv::find_operation(operation.op);
    const auto all = [&](auto holds) {
        return holds(operation.out) && std::ranges::all_of(operation.used(), holds);
    };
    const bool has_words = all([](Cell cell) { return cell.width == 32 || cell.width == 1; });
    const bool has_halves = all([](Cell cell) { return cell.width == 16; });
    if (row == nullptr || operation.count > 3 || (!has_words && !has_halves)) return nullptr;
    return kLoops[static_cast<std::size_t>(row - spirv::kOperations.data())][has_words ? 0 : 1];
}

void run_loop(Machine& machine, const Operation& operation, Loop loop) {
    const auto& args = operation.args;
    const auto run = [&](Index first, Index count) {
        return loop(machine.reg(operation.out.slot) + first, machine.reg(args[0].slot) + first,
                    machine.reg(args[1].slot) + first, machine.reg(args[2].slot) + first,
                    machine.mask() + first, count);
    };
    const bool has_undefined = run(0, machine.lanes);
    if (machine.is_tainted(operation.out) || machine.is_tainted(args[0]) || machine.is_tainted(args[1]) ||
        machine.is_tainted(args[2]))
        pass_poison(machine, operation);
    if (!has_undefined) return;
    machine.for_active([&](Index lane) {
        if (run(lane, 1)) run_by_definition(machine, operation, lane);
    });
}

}  // namespace

Run lanewise_step(Op op, Cell out, std::span<const Cell> args) {
    Operation operation{op, out, {}, args.size()};
    operation.args.fill(args[0]);
    std::copy(args.begin(), args.end(), operation.args.begin());
    if (const Loop loop = find_loop(operation))
        return [operation, loop](Machine& machine) { run_loop(machine, operation, loop); };
    return [operation](Machine& machine) {
        machine.for_active([&](Index lane) { run_by_definition(machine, operation, lane); });
    };
}

}  // namespace whittle::exec
