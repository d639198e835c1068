// What invocations do together: derivatives, subgroup operations and barriers.
#include "exec/compiler.hpp"
#include "spirv/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace whittle::exec {
namespace {

Index first_of_subgroup(const Machine& machine, Index lane) {
    return lane & ~(machine.options.subgroup_size - 1);
}

/// The active lanes of `lane`'s subgroup, as bits.
std::uint64_t active_bits(const Machine& machine, Index lane) {
    std::uint64_t bits = 0;
    for (Index i = 0; i < machine.options.subgroup_size; ++i) {
        if (machine.is_active(first_of_subgroup(machine, lane) + i)) bits |= 1ULL << i;
    }
    return bits;
}

/// The position in the subgroup that `op` reads from. It may lie outside.
std::uint64_t source_of(Op op, const Machine& machine, Index lane, std::uint64_t operand) {
    const Index own = lane - first_of_subgroup(machine, lane);
    switch (op) {
    case Op::GroupNonUniformBroadcastFirst:
    case Op::SubgroupFirstInvocationKHR:
        return static_cast<Index>(std::countr_zero(active_bits(machine, lane)));
    case Op::GroupNonUniformShuffleXor: return own ^ operand;
    case Op::GroupNonUniformShuffleUp: return own - operand;
    case Op::GroupNonUniformShuffleDown: return own + operand;
    case Op::GroupNonUniformQuadBroadcast: return operand < 4 ? (own & ~3U) + operand : ~0ULL;
    case Op::GroupNonUniformQuadSwap: return own ^ (operand + 1);
    default: return operand;
    }
}

struct Reduction {
    Op op = Op::Nop;
    std::uint64_t identity = 0;
};

Reduction reduction_of(Op op, unsigned width) {
    const auto real = [width](double value) { return encode_float(value, width); };
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    switch (op) {
    case Op::GroupNonUniformIAdd: return {Op::IAdd, 0};
    case Op::GroupNonUniformIMul: return {Op::IMul, 1};
    case Op::GroupNonUniformFAdd: return {Op::FAdd, 0};
    case Op::GroupNonUniformFMul: return {Op::FMul, real(1)};
    case Op::GroupNonUniformSMin: return {Op::GlslSMin, lane_mask(width) >> 1};
    case Op::GroupNonUniformSMax: return {Op::GlslSMax, 1ULL << (width - 1)};
    case Op::GroupNonUniformUMin: return {Op::GlslUMin, lane_mask(width)};
    case Op::GroupNonUniformUMax: return {Op::GlslUMax, 0};
    case Op::GroupNonUniformFMin: return {Op::GlslNMin, real(kInfinity)};
    case Op::GroupNonUniformFMax: return {Op::GlslNMax, real(-kInfinity)};
    case Op::GroupNonUniformAll:
    case Op::SubgroupAllKHR:
    case Op::GroupNonUniformLogicalAnd:
    case Op::GroupNonUniformBitwiseAnd: return {Op::BitwiseAnd, lane_mask(width)};
    case Op::GroupNonUniformAny:
    case Op::SubgroupAnyKHR:
    case Op::GroupNonUniformLogicalOr:
    case Op::GroupNonUniformBitwiseOr: return {Op::BitwiseOr, 0};
    case Op::GroupNonUniformLogicalXor:
    case Op::GroupNonUniformBitwiseXor: return {Op::BitwiseXor, 0};
    default: return {};
    }
}

/// The positions that a reduction or scan covers for the lane at `own`.
std::uint64_t covered(spirv::GroupOperation operation, Index own, Index cluster) {
    if (operation == spirv::GroupOperation::InclusiveScan) return lane_mask(own + 1);
    if (operation == spirv::GroupOperation::ExclusiveScan) return lane_mask(own);
    return lane_mask(cluster) << (own & ~(cluster - 1));
}

std::function<void(Machine&)> reduction_step(Reduction reduction, Cell out, Cell in,
                                             spirv::GroupOperation operation, Index cluster) {
    return [=](Machine& machine) {
        machine.for_active([&](Index lane) {
            const Index first = first_of_subgroup(machine, lane);
            std::optional<std::uint64_t> total;
            Poison why = 0;
            for (std::uint64_t rest = active_bits(machine, lane) & covered(operation, lane - first, cluster);
                 rest != 0; rest &= rest - 1) {
                const Index other = first + static_cast<Index>(std::countr_zero(rest));
                const std::uint64_t bits = machine.get(in, other);
                total = total ? spirv::evaluate(reduction.op, in.width,
                                                {spirv::Scalar{*total, in.width}, {bits, in.width}},
                                                spirv::Certainty::Chosen)
                              : bits;
                if (why == 0) why = machine.poison(in, other);
            }
            machine.set(out, lane, total.value_or(reduction.identity), why);
        });
    };
}

std::function<void(Machine&)> exchange_step(Op op, const Cells& out, const Cells& in, Cell operand) {
    return [=](Machine& machine) {
        machine.for_active([&](Index lane) {
            const std::uint64_t position = source_of(op, machine, lane, machine.get(operand, lane));
            const Index source = first_of_subgroup(machine, lane) + static_cast<Index>(position & 63);
            const bool is_there = position < machine.options.subgroup_size && machine.is_active(source) &&
                                  machine.poison(operand, lane) == 0;
            for (std::size_t i = 0; i < in.size(); ++i) {
                machine.set(out[i], lane, is_there ? machine.get(in[i], source) : 0,
                            is_there ? machine.poison(in[i], source) : machine.poison_here());
            }
        });
    };
}

/// The older extensions' instructions have no scope operand.
Index first_operand(Op op) { return std::string_view(spirv::info(op).name).starts_with("Subgroup") ? 0 : 1; }

}  // namespace

Cell Compiler::derivative(Cell value, bool along_y, bool is_fine) {
    const Index step = along_y ? 2 : 1;
    const Cell low = fresh(value.kind, value.width);
    const Cell high = fresh(value.kind, value.width);
    emit([=](Machine& machine) {
        machine.for_active([&](Index lane) {
            const Index quad = lane & ~3U;
            const Index first = is_fine ? lane & ~step : quad;
            const bool is_whole = machine.is_active(quad) && machine.is_active(quad + 1) &&
                                  machine.is_active(quad + 2) && machine.is_active(quad + 3);
            machine.set(low, lane, machine.get(value, first),
                        is_whole ? machine.poison(value, first) : machine.poison_here());
            machine.set(high, lane, machine.get(value, first + step), machine.poison(value, first + step));
        });
    });
    return apply(Op::FSub, {high, low});
}

Cells Compiler::compile_derivative(Op op) {
    const std::string_view name = spirv::info(op).name;
    const bool is_fine = !name.ends_with("Coarse");
    Cells result = arg(0);
    for (Cell& cell : result) {
        if (!name.starts_with("Fwidth")) {
            cell = derivative(cell, name.starts_with("DPdy"), is_fine);
            continue;
        }
        const Cell across = apply(Op::GlslFAbs, {derivative(cell, false, is_fine)});
        cell = apply(Op::FAdd, {across, apply(Op::GlslFAbs, {derivative(cell, true, is_fine)})});
    }
    return result;
}

Cells Compiler::compile_exchange(Op op, Ref type) {
    const Index first = first_operand(op);
    Cells result = fresh(type);
    emit(exchange_step(op, result, arg(first), args_.size() > first + 1 ? arg(first + 1)[0] : word(0)));
    return result;
}

Cells Compiler::compile_reduction(Op op, Ref type) {
    const bool has_operation = args_.size() >= 3;
    const auto operation =
        has_operation ? static_cast<spirv::GroupOperation>(literal(1)) : spirv::GroupOperation::Reduce;
    const std::uint64_t cluster = args_.size() > 3 ? module_.scalar(args_[3]).value_or(0) : 64;
    if (operation > spirv::GroupOperation::ClusteredReduce || !std::has_single_bit(cluster) || cluster > 64)
        unsupported(op);
    const Cells in = arg(has_operation ? 2 : first_operand(op));
    Cells result = fresh(type);
    for (std::size_t i = 0; i < in.size(); ++i) {
        emit(reduction_step(reduction_of(op, in[i].width), result[i], in[i], operation,
                            static_cast<Index>(cluster)));
    }
    return result;
}

std::optional<Cells> Compiler::compile_ballot(Op op, Ref type) {
    const bool takes_ballot =
        op == Op::GroupNonUniformInverseBallot || op == Op::GroupNonUniformBallotBitExtract ||
        op == Op::GroupNonUniformBallotBitCount || op == Op::GroupNonUniformBallotFindLSB ||
        op == Op::GroupNonUniformBallotFindMSB;
    if (!takes_ballot && op != Op::GroupNonUniformBallot && op != Op::SubgroupBallotKHR &&
        op != Op::GroupNonUniformElect)
        return std::nullopt;
    const bool counts = op == Op::GroupNonUniformBallotBitCount;
    const auto operation =
        counts ? static_cast<spirv::GroupOperation>(literal(1)) : spirv::GroupOperation::Reduce;
    const Cells in = op == Op::GroupNonUniformElect ? Cells{} : arg(counts ? 2 : first_operand(op));
    const Cell index = op == Op::GroupNonUniformBallotBitExtract ? arg(2)[0] : word(0);
    Cells result = fresh(type);
    emit([=](Machine& machine) {
        machine.for_active([&](Index lane) {
            const Index first = first_of_subgroup(machine, lane);
            const Index size = machine.options.subgroup_size;
            std::uint64_t bits =
                takes_ballot ? (machine.get(in[0], lane) | machine.get(in[1], lane) << 32) & lane_mask(size)
                             : active_bits(machine, lane);
            Poison why = takes_ballot ? machine.poison(std::array{in[0], in[1], index}, lane) : 0;
            bool is_defined = true;
            switch (op) {
            case Op::GroupNonUniformElect: bits = (bits & lane_mask(lane - first)) == 0 ? 1 : 0; break;
            case Op::GroupNonUniformInverseBallot: bits >>= lane - first; break;
            case Op::GroupNonUniformBallotBitExtract:
                is_defined = machine.get(index, lane) < size;
                bits >>= machine.get(index, lane) & 63;
                break;
            case Op::GroupNonUniformBallotBitCount:
                bits = static_cast<Index>(std::popcount(bits & covered(operation, lane - first, 64)));
                break;
            case Op::GroupNonUniformBallotFindLSB:
            case Op::GroupNonUniformBallotFindMSB:
                is_defined = bits != 0;
                bits =
                    static_cast<Index>(op == Op::GroupNonUniformBallotFindLSB ? std::countr_zero(bits)
                                                                              : 63 - std::countl_zero(bits));
                break;
            default:
                for (Index i = 0; i < size; ++i) {
                    if (!machine.is_active(first + i)) continue;
                    if (machine.get(in[0], first + i) == 0) bits &= ~(1ULL << i);
                    if (why == 0) why = machine.poison(in[0], first + i);
                }
            }
            for (std::size_t i = 0; i < result.size(); ++i) {
                machine.set(result[i], lane, i < 2 ? bits >> 32 * i : 0,
                            is_defined || why != 0 ? why : machine.poison_here());
            }
        });
    });
    return result;
}

std::optional<Cells> Compiler::compile_group(Op op, Ref type) {
    if (spirv::info(op).group == spirv::OpClass::Derivative) return compile_derivative(op);
    if (reduction_of(op, 32).op != Op::Nop) return compile_reduction(op, type);
    if (const std::string_view name = spirv::info(op).name; name.starts_with("GroupNonUniformQuadA")) {
        const Cell out = fresh(TypeKind::Bool, 1);
        emit(reduction_step(
            reduction_of(name.ends_with("AllKHR") ? Op::GroupNonUniformAll : Op::GroupNonUniformAny, 1), out,
            arg(0)[0], spirv::GroupOperation::ClusteredReduce, 4));
        return Cells{out};
    }
    switch (op) {
    case Op::MemoryBarrier: return Cells{};
    case Op::ControlBarrier:
        emit([is_workgroup =
                  module_.scalar(args_[0]) == static_cast<Index>(spirv::Scope::Workgroup)](Machine& machine) {
            machine.pass_barrier(is_workgroup);
            const std::uint32_t* active = machine.mask();
            const std::uint32_t* end = active + machine.invocations;
            const std::uint32_t* first = std::find(active, end, ~0U);
            if (is_workgroup && first != end && std::find(active, end, 0U) != end) {
                machine.fault(FaultKind::DivergentBarrier, static_cast<Index>(first - active));
            }
        });
        return Cells{};
    case Op::IsHelperInvocationEXT: {
        const Cell out = fresh(TypeKind::Bool, 1);
        emit([out](Machine& machine) {
            machine.for_active([&](Index lane) {
                machine.set(out, lane, machine.endings[lane] == Ending::Discarded ? 1 : 0);
            });
        });
        return Cells{out};
    }
    case Op::GroupNonUniformAllEqual:
    case Op::SubgroupAllEqualKHR: {
        const Cells in = arg(first_operand(op));
        const Cells leader = fresh(view_->type_of(args_.back()));
        emit(exchange_step(Op::GroupNonUniformBroadcastFirst, leader, in, word(0)));
        Cell equal = constant(TypeKind::Bool, 1, 1);
        for (const Cell lane : each(in[0].kind == TypeKind::Float ? Op::FOrdEqual : Op::IEqual, in, leader)) {
            equal = apply(Op::LogicalAnd, {equal, lane});
        }
        const Cell out = fresh(TypeKind::Bool, 1);
        emit(reduction_step({Op::BitwiseAnd, 1}, out, equal, spirv::GroupOperation::Reduce, 64));
        return Cells{out};
    }
    case Op::GroupNonUniformBroadcast:
    case Op::GroupNonUniformBroadcastFirst:
    case Op::GroupNonUniformShuffle:
    case Op::GroupNonUniformShuffleXor:
    case Op::GroupNonUniformShuffleUp:
    case Op::GroupNonUniformShuffleDown:
    case Op::GroupNonUniformQuadBroadcast:
    case Op::GroupNonUniformQuadSwap:
    case Op::SubgroupFirstInvocationKHR:
    case Op::SubgroupReadInvocationKHR: return compile_exchange(op, type);
    default: return compile_ballot(op, type);
    }
}

}  // namespace whittle::exec
