#include "hoist/operations.hpp"

#include "spirv/evaluate.hpp"
#include "support/error.hpp"

#include <cstring>

namespace whittle::hoist {

using enum spirv::Op;

const spirv::Operation* find_host_operation(spirv::Op op, std::size_t operands) {
    const spirv::Operation* found = spirv::find_operation(op);
    return found != nullptr && !found->c.empty() && spirv::info(op).operand_count == operands ? found
                                                                                              : nullptr;
}

const spirv::Operation& operation_of(const spirv::HostStep& step) {
    if (const spirv::Operation* found = find_host_operation(step.op, step.args.size())) return *found;
    throw Unsupported(std::string("the host program has an unknown use of ") + spirv::info(step.op).name);
}

std::uint32_t compute(spirv::Op op, std::span<const std::uint32_t> operands) {
    spirv::Scalars args;
    for (std::size_t i = 0; i < operands.size(); ++i) args[i] = {operands[i], 32};
    return static_cast<std::uint32_t>(spirv::compute(op, 32, args).bits);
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
            const spirv::Op op = operation_of(step).op;
            for (std::size_t i = 0; i < step.args.size(); ++i) operands[i] = values[step.args[i]];
            value = compute(op, operands);
        }
        values.push_back(value);
    }
    std::vector<std::uint8_t> bytes(4 * program.results.size());
    for (std::size_t i = 0; i < program.results.size(); ++i)
        std::memcpy(&bytes[4 * i], &values[program.results[i]], 4);
    return bytes;
}

}  // namespace whittle::hoist
