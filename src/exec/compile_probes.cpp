// Steps that only observe: counts of instructions, and the operands of comparisons.
#include "analysis/footprint.hpp"
#include "exec/compiler.hpp"
#include "ir/ops.hpp"

#include <algorithm>
#include <string_view>

namespace whittle::exec {
namespace {

constexpr std::size_t kMostWatchedLabels = 64;

/// `way(lane)` is where a branch sends a lane.
template <class Way>
void count_subgroups(Machine& machine, Count& count, bool is_branch, Way way) {
    const std::uint32_t* mask = machine.mask();
    for (Index first = 0; first < machine.invocations; first += machine.options.subgroup_size) {
        const Index last = std::min(first + machine.options.subgroup_size, machine.invocations);
        Index active = 0;
        std::uint64_t first_way = 0;
        bool differs = false;
        for (Index lane = first; lane < last; ++lane) active += mask[lane] & 1;
        for (Index lane = first, seen = 0; lane < last && is_branch && !differs; ++lane) {
            if (mask[lane] == 0) continue;
            if (seen++ == 0) first_way = way(lane);
            differs |= way(lane) != first_way;
        }
        count.runs += active;
        count.lanes += active != 0 ? last - first : 0;
        count.divergent += differs ? active : 0;
    }
}

struct Stride {
    Cell index;
    std::uint64_t bytes;
};

void count_footprints(Machine& machine, Count& count, const std::vector<Stride>& strides) {
    const std::uint32_t* mask = machine.mask();
    SmallVector<std::uint64_t, 64> offsets;
    for (Index first = 0; first < machine.invocations; first += machine.options.subgroup_size) {
        const Index last = std::min(first + machine.options.subgroup_size, machine.invocations);
        offsets.clear();
        for (Index lane = first; lane < last; ++lane) {
            if (mask[lane] == 0) continue;
            std::uint64_t& offset = offsets.emplace_back(0);
            for (const Stride& stride : strides) offset += machine.get(stride.index, lane) * stride.bytes;
        }
        const auto [addresses, sectors, lines, conflicts] = analysis::measure_footprint(offsets);
        const std::array<double, 4> own{addresses, sectors, lines, conflicts};
        for (std::size_t i = 0; i < own.size(); ++i) count.footprint[i] += own[i] * (last - first);
    }
}

enum class Coding : std::uint8_t { Unsigned, Signed, Float };

std::uint64_t recode(std::uint64_t bits, unsigned width, Coding coding) {
    const std::uint64_t sign = std::uint64_t{1} << (width - 1);
    if (coding == Coding::Float && (bits & sign) != 0) return sign - (bits ^ sign);
    return coding == Coding::Unsigned ? bits : bits ^ sign;
}

/// By Order: whether an active lane of words has it.
WHITTLE_OVER_LANES std::array<bool, 3> orders_of(const std::uint32_t* a, const std::uint32_t* b,
                                                 const std::uint32_t* mask, Index lanes, Coding coding) {
    const std::uint32_t sign = coding == Coding::Unsigned ? 0 : 0x80000000;
    const std::uint32_t negates = coding == Coding::Float ? sign : 0;
    std::uint32_t less = 0;
    std::uint32_t equal = 0;
    std::uint32_t greater = 0;
    for (Index i = 0; i < lanes; ++i) {
        const std::uint32_t x = (a[i] & negates) != 0 ? 0 - a[i] : a[i] ^ sign;
        const std::uint32_t y = (b[i] & negates) != 0 ? 0 - b[i] : b[i] ^ sign;
        const std::uint32_t active = mask[i];
        less |= x < y ? active : 0;
        equal |= x == y ? active : 0;
        greater |= x > y ? active : 0;
    }
    return {less != 0, equal != 0, greater != 0};
}

}  // namespace

void Compiler::count_instruction(Index index) {
    const ir::Inst& inst = (*function_)[index];
    const auto counter = static_cast<Index>(code_.counted.size());
    code_.counted.push_back({static_cast<Index>(module_.global(function_->self).bits), index});
    if (view_->is_access_chain(Ref::local(index))) {
        std::vector<Stride> strides;
        for (const analysis::Step& step : analysis::steps_of(*view_, shapes_.decorations, Ref::local(index)))
            strides.push_back({cells(step.index)[0], step.stride});
        if (!strides.empty())
            emit([counter, strides](Machine& machine) {
                count_footprints(machine, machine.outcome.counts[counter], strides);
            });
    }
    if (inst.op != Op::If && inst.op != Op::Repeat && inst.op != Op::Switch) {
        return emit([counter](Machine& machine) {
            count_subgroups(machine, machine.outcome.counts[counter], false, [](Index) { return 0U; });
        });
    }
    std::map<std::uint64_t, Index> cases{{1, 1}};
    if (inst.op == Op::Switch) {
        cases.clear();
        for (Index one = index + 1; (*function_)[one].op == Op::Case; one = (*function_)[one].link) {
            if (function_->args(one)[0] == Ref::literal(1)) continue;
            for (const Ref label : function_->args(one).subspan(1)) cases[module_.global(label).bits] = one;
        }
    }
    emit([counter, cases, selector = arg(0)[0]](Machine& machine) {
        count_subgroups(machine, machine.outcome.counts[counter], true, [&](Index lane) {
            const auto found = cases.find(machine.get(selector, lane));
            return found != cases.end() ? found->second : 0;
        });
    });
}

void Compiler::find_assumed() {
    assumed_.clear();
    for (Index index = function_->size(); index-- > 1;) {
        const Op op = (*function_)[index].op;
        const auto found = assumed_.find(index);
        const bool joins = op == Op::LogicalAnd || op == Op::LogicalOr || op == Op::LogicalNot ||
                           op == Op::Phi || op == Op::All || op == Op::Any;
        if (op != Op::AssumeTrueKHR && (found == assumed_.end() || !joins)) continue;
        const bool wanted = op == Op::AssumeTrueKHR || found->second != (op == Op::LogicalNot);
        for (const Ref operand : function_->args(index)) {
            if (operand.is_local()) assumed_.emplace(operand.index(), wanted);
        }
    }
}

void Compiler::watch_pair(Op op, Cell a, Cell b, std::optional<bool> assumed) {
    std::string_view name = spirv::info(op).name;
    if (name.starts_with("Glsl")) name.remove_prefix(4);
    const bool is_equality = name.ends_with("Equal") && name.find("Than") == std::string_view::npos;
    const Coding coding = a.kind == TypeKind::Float ? Coding::Float
                          : name.starts_with('S')   ? Coding::Signed
                                                    : Coding::Unsigned;
    const auto site = static_cast<Index>(code_.comparisons.size());
    code_.comparisons.push_back({is_equality, a.width, {}, stretch_});
    if (assumed) {
        const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
        code_.comparisons.back().assumed = {(has("Less") || has("Not")) == *assumed,
                                            (has("Equal") && !has("Not")) == *assumed,
                                            !is_equality && has("Greater") == *assumed};
    }
    emit([=](Machine& machine) {
        const auto operand = [&](Cell cell, Index lane) {
            return recode(machine.get(cell, lane), cell.width, coding);
        };
        if (Trace* trace = machine.options.trace) {
            if (machine.is_active(trace->lane) && trace->comparisons.size() < kLongestTrace)
                trace->comparisons.push_back({site, operand(a, trace->lane), operand(b, trace->lane),
                                              trace->reads.size(), machine.steps});
            return;
        }
        ComparisonCover& cover = machine.outcome.comparisons[site];
        if (cover.seen[0] && cover.seen[1] && (cover.seen[2] || is_equality)) return;
        if (!cover.is_reached()) cover.first = machine.invocation(machine.first_active());
        std::array<bool, 3> seen{};
        if (a.width == 32)
            seen = orders_of(machine.reg(a.slot), machine.reg(b.slot), machine.mask(), machine.lanes, coding);
        for (Index lane = 0; lane < machine.lanes && a.width != 32; ++lane) {
            if (!machine.is_active(lane)) continue;
            const std::uint64_t x = operand(a, lane);
            const std::uint64_t y = operand(b, lane);
            seen = {seen[0] || x < y, seen[1] || x == y, seen[2] || x > y};
        }
        cover.seen[0] |= seen[0] || (seen[2] && is_equality);
        cover.seen[1] |= seen[1];
        cover.seen[2] |= seen[2] && !is_equality;
    });
}

void Compiler::watch_comparison(Index index) {
    const Op op = (*function_)[index].op;
    if (op == Op::Switch) {
        const Cell selector = arg(0)[0];
        std::size_t watched = 0;
        for (Index one = index + 1; (*function_)[one].op == Op::Case; one = (*function_)[one].link) {
            for (const Ref label : function_->args(one).subspan(1)) {
                if (watched++ < kMostWatchedLabels) watch_pair(Op::IEqual, selector, cells(label)[0]);
            }
        }
        return;
    }
    const std::string_view name = spirv::info(op).name;
    const bool bounds = ir::traits(op).is_lanewise &&
                        (name.ends_with("Min") || name.ends_with("Max") || name.ends_with("Clamp"));
    if (!bounds && !ir::traits(op).is_comparison) return;
    const Cells first = arg(0);
    const auto found = assumed_.find(index);
    const std::optional<bool> assumed = found != assumed_.end() ? std::optional(found->second) : std::nullopt;
    for (Index i = 1; i < args_.size(); ++i) {
        const Cells other = arg(i);
        for (std::size_t lane = 0; lane < first.size(); ++lane)
            watch_pair(op, first[lane], other[lane], assumed);
    }
}

void Compiler::probe(Index index) {
    if (code_.probe == Probe::Counts) count_instruction(index);
    if (code_.probe == Probe::Comparisons) watch_comparison(index);
}

}  // namespace whittle::exec
