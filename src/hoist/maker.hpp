// Builds a host program from SPIR-V's lanewise operations. It folds constants and makes equal steps once.
#pragma once

#include "ir/formulas.hpp"
#include "spirv/host_program.hpp"

#include <map>

namespace whittle::hoist {

/// A word that the host can compute, or one that it cannot.
enum class Cell : std::uint32_t { Unknown };
using Cells = std::vector<Cell>;

class Maker {
public:
    Cell constant(std::uint32_t bits) { return add({spirv::Op::Constant, {bits}}); }
    Cell number(double value);
    Cell load(spirv::DescriptorPlace place, std::uint32_t offset) {
        return add({spirv::Op::Load, {place.set, place.binding, offset}});
    }
    Cell groups(std::uint32_t axis) { return add({spirv::Op::FunctionParameter, {axis}}); }

    /// Unknown if an operand is, or if the host has no such operation.
    Cell apply(spirv::Op op, std::span<const Cell> args);
    Cell apply(spirv::Op op, std::initializer_list<Cell> args) {
        return apply(op, {args.begin(), args.size()});
    }
    ir::Formulas<Cell> formulas();
    Cell both(Cell a, Cell b) { return apply(spirv::Op::LogicalAnd, {a, b}); }
    Cell either(Cell a, Cell b) { return apply(spirv::Op::LogicalOr, {a, b}); }
    Cell negated(Cell a) { return apply(spirv::Op::LogicalNot, {a}); }

    std::optional<std::uint32_t> value(Cell cell) const;
    /// 0 for a constant or a load, else one more than its deepest operand.
    std::uint32_t depth(Cell cell) const { return depths_[static_cast<std::size_t>(cell)]; }

    /// Only the steps that the results need. None may be unknown.
    spirv::HostProgram program(std::span<const Cell> results) const;

private:
    Cell add(const spirv::HostStep& step);
    Cell primitive(spirv::Op op, std::span<const Cell> args);

    std::vector<spirv::HostStep> steps_{{}};
    std::vector<std::uint32_t> depths_{0};
    std::map<spirv::HostStep, Cell> known_;
};

}  // namespace whittle::hoist
