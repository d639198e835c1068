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
    if (find_host_operation(op, args.size()) == nullptr) return Cell::Unknown;
    spirv::HostStep step{op, {}};
    std::vector<std::uint32_t> constants;
    for (const Cell arg : args) {
        step.args.push_back(static_cast<std::uint32_t>(arg));
        if (const std::optional<std::uint32_t> bits = value(arg)) constants.push_back(*bits);
    }
    return constants.size() == args.size() ? constant(compute(op, constants)) : add(step);
}

ir::Formulas<Cell> Maker::formulas() {
    return {[this](spirv::Op op, std::initializer_list<Cell> args) { return apply(op, args); },
            [this](Cell, double value) { return number(value); },
            [this](Cell, std::uint64_t bits) { return constant(static_cast<std::uint32_t>(bits)); }};
}

Cell Maker::apply(spirv::Op op, std::span<const Cell> args) {
    if (args.empty() || args.size() != spirv::info(op).operand_count ||
        std::ranges::count(args, Cell::Unknown) != 0)
        return Cell::Unknown;
    const Cell a = args[0];
    const Cell last = args.back();
    if (op == Select && (value(a) || args[1] == last)) return value(a) != 0U ? args[1] : last;
    if (op == LogicalAnd || op == LogicalOr) {
        const std::uint32_t neutral = op == LogicalAnd ? 1 : 0;
        if (value(a) || a == last) return value(a) == neutral ? last : a;
        if (value(last)) return value(last) == neutral ? a : last;
    }
    const std::optional<Cell> compound = formulas().compound(op, args, 32);
    return compound ? *compound : primitive(op, args);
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
