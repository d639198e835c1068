#include "spirv/evaluate.hpp"

#include "spirv/semantics.hpp"
#include "support/elementary.hpp"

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

/// Of an elementary function, the value that owes nothing to the C library.
std::optional<double> elementary_value(Op op, double x, double y) {
    switch (op) {
    case Op::GlslSin: return elementary::sin(x);
    case Op::GlslCos: return elementary::cos(x);
    case Op::GlslTan: return elementary::sin(x) / elementary::cos(x);
    case Op::GlslAsin: return elementary::atan2(x, std::sqrt((1 - x) * (1 + x)));
    case Op::GlslAcos: return elementary::atan2(std::sqrt((1 - x) * (1 + x)), x);
    case Op::GlslAtan: return elementary::atan2(x, 1);
    case Op::GlslAtan2: return elementary::atan2(x, y);
    case Op::GlslSinh: return elementary::sinh(x);
    case Op::GlslCosh: return (elementary::exp(x) + elementary::exp(-x)) / 2;
    case Op::GlslTanh: return elementary::tanh(x);
    case Op::GlslAsinh: return elementary::asinh(x);
    case Op::GlslAcosh: return x < 1 ? NAN : elementary::asinh(std::sqrt((x - 1) * (x + 1)));
    case Op::GlslAtanh: return elementary::asinh(x / std::sqrt((1 - x) * (1 + x)));
    case Op::GlslPow: return elementary::pow(x, y);
    case Op::GlslExp: return elementary::exp(x);
    case Op::GlslExp2: return elementary::exp(x * std::numbers::ln2);
    case Op::GlslLog: return elementary::log(x);
    case Op::GlslLog2: return elementary::log(x) * std::numbers::log2e;
    default: return std::nullopt;
    }
}

/// C libraries differ in the last bits of a double. A result is exact only if it rounds the same way in spite
/// of that, so every platform folds the same calls to the same bits.
void settle(Computed& result, double value, unsigned width) {
    constexpr double kError = 0x1p-40;
    const std::uint64_t bits = encode_float(value * (1 - kError), width);
    if (!std::isnan(value) && bits == encode_float(value * (1 + kError), width))
        result.bits = bits;
    else
        result.certainty = Certainty::Chosen;
}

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
    if (operation->has(Operation::kApproximate) && result.certainty == Certainty::Exact) {
        if (const auto value = elementary_value(op, lane.args[0].as_real(), lane.args[1].as_real()))
            settle(result, *value, result_width);
    }
    if (op == Op::GlslFma) {
        const double x = lane.args[0].as_real(), y = lane.args[1].as_real(), z = lane.args[2].as_real();
        result.certainty = semantics::agreed(
            result_width == 64 ? elementary::has_exact_product(x, y)
                               : encode_float(elementary::fused(x, y, z), result_width) == result.bits);
    }
    if (gives_float && std::isnan(decode_float(result.bits, result_width)))
        result.certainty = std::min(result.certainty, Certainty::Chosen);
    return result;
}

}  // namespace whittle::spirv
