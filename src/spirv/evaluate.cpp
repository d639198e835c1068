#include "spirv/evaluate.hpp"

#include "spirv/semantics.hpp"

namespace whittle::spirv {
namespace {

using Lane = semantics::Lane<std::uint64_t>;

template <Op op>
Computed compute_row(const Lane& lane) {
    const Lane::Cell result = semantics::Row<op>::value(lane);
    return {result.bits, semantics::Row<op>::certainty(lane, result)};
}

constexpr auto kRows = []<std::size_t... row>(std::index_sequence<row...>) {
    return std::array{compute_row<kOperations[row].op>...};
}
(std::make_index_sequence<kOperations.size()>());

constexpr auto kByOp = [] {
    std::array<const Operation*, kOpCount> by_op{};
    for (const Operation& operation : kOperations) by_op[static_cast<std::size_t>(operation.op)] = &operation;
    return by_op;
}();

}  // namespace

const Operation* find_operation(Op op) { return kByOp[static_cast<std::size_t>(op)]; }

Computed compute(Op op, unsigned result_width, const Scalars& args) {
    const Operation* operation = find_operation(op);
    if (operation == nullptr || args[0].width == 0) return {};
    const bool gives_float = operation->has(Operation::kFloat);
    if (result_width < (gives_float ? 16 : 1)) return {};
    Lane lane{{}, result_width};
    for (std::size_t i = 0; i < args.size(); ++i) lane.args[i] = {args[i].bits, args[i].width};
    Computed result = kRows[static_cast<std::size_t>(operation - kOperations.data())](lane);
    if (gives_float && std::isnan(decode_float(result.bits, result_width)))
        result.certainty = std::min(result.certainty, Certainty::Chosen);
    return result;
}

}  // namespace whittle::spirv
