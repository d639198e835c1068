#include "exec/program.hpp"

#include "exec/compiler.hpp"
#include "ir/read.hpp"
#include "ir/sweep.hpp"
#include "support/error.hpp"
#include "support/parallel.hpp"

#include <algorithm>
#include <bit>

namespace whittle::exec {
namespace {

using spirv::BuiltIn;

constexpr Index kLaunchWidth = 8;

std::uint64_t system_value(const Machine& machine, const Port& port, Index lane, const Extent& groups) {
    const Extent& size = machine.code.group_size;
    const Extent local{lane % size[0], lane / size[0] % size[1], lane / size[0] / size[1]};
    const Index axis = port.element % 3;
    const Index subgroup = machine.options.subgroup_size;
    const Index own = lane % subgroup;
    const auto part = [&](std::uint64_t mask) {
        return port.element < 2 ? (mask & lane_mask(subgroup)) >> 32 * port.element : 0;
    };
    switch (port.built_in.value_or(BuiltIn::HelperInvocation)) {
    case BuiltIn::NumWorkgroups: return groups[axis];
    case BuiltIn::WorkgroupSize: return size[axis];
    case BuiltIn::WorkgroupId: return machine.group[axis];
    case BuiltIn::LocalInvocationId: return local[axis];
    case BuiltIn::GlobalInvocationId: return machine.group[axis] * size[axis] + local[axis];
    case BuiltIn::LocalInvocationIndex: return lane;
    case BuiltIn::SubgroupSize: return subgroup;
    case BuiltIn::NumSubgroups: return (machine.invocations + subgroup - 1) / subgroup;
    case BuiltIn::SubgroupId: return lane / subgroup;
    case BuiltIn::SubgroupLocalInvocationId: return own;
    case BuiltIn::SubgroupEqMask: return part(1ULL << own);
    case BuiltIn::SubgroupGeMask: return part(~lane_mask(own));
    case BuiltIn::SubgroupGtMask: return part(~lane_mask(own + 1));
    case BuiltIn::SubgroupLeMask: return part(lane_mask(own + 1));
    case BuiltIn::SubgroupLtMask: return part(lane_mask(own));
    case BuiltIn::InvocationId: return lane % machine.code.instances;
    case BuiltIn::LaunchIdKHR: return Extent{lane % kLaunchWidth, lane / kLaunchWidth, 0}[axis];
    case BuiltIn::LaunchSizeKHR:
        return Extent{kLaunchWidth, (machine.invocations + kLaunchWidth - 1) / kLaunchWidth, 1}[axis];
    case BuiltIn::HelperInvocation: return machine.is_helper(lane) ? 1 : 0;
    default: return 0;
    }
}

void fill_inputs(Machine& machine, const Invocations& inputs, const Extent& groups) {
    const Code& code = machine.code;
    for (const auto& [port, cell] : code.system_values) {
        for (Index lane = 0; lane < machine.invocations; ++lane)
            machine.set(cell, lane, system_value(machine, port, lane, groups));
    }
    for (std::size_t i = 0; i < code.ports.size(); ++i) {
        if (code.ports[i].storage == spirv::StorageClass::Output) continue;
        if (i >= inputs.values.size() || inputs.values[i].empty())
            throw Error("there is no value for " + code.ports[i].name);
        for (Index lane = 0; lane < machine.invocations; ++lane) {
            const std::optional<std::uint64_t>& value =
                inputs.values[i][lane < inputs.values[i].size() ? lane : 0];
            machine.set(code.port_cells[i], lane, value.value_or(0), value ? 0 : 1);
        }
    }
}

/// Nothing writes an input, so only those that name the workgroup change.
void enter_group(Machine& machine, const Extent& group) {
    for (const auto& [port, cell] : machine.code.system_values) {
        const bool is_global = port.built_in == BuiltIn::GlobalInvocationId;
        if (!is_global && port.built_in != BuiltIn::WorkgroupId) continue;
        const Index axis = port.element % 3;
        const Index step =
            (group[axis] - machine.group[axis]) * (is_global ? machine.code.group_size[axis] : 1);
        std::uint32_t* values = machine.reg(cell.slot);
        for (Index lane = 0, lanes = step != 0 ? machine.lanes : 0; lane < lanes; ++lane)
            values[lane] += step;
    }
    machine.group = group;
    machine.reset();
}

/// Adds the outputs and calls of the workgroup that has just ended.
void collect_group(Machine& machine, Invocations& results) {
    const Code& code = machine.code;
    results.endings.push_back(Ending::Finished);
    for (std::size_t i = 0; i < code.ports.size(); ++i) {
        if (code.ports[i].storage != spirv::StorageClass::Output) continue;
        const Cell cell = code.port_cells[i];
        const Machine::SharedWord& low = machine.final_shared(cell.slot);
        const std::uint64_t high = cell.width > 32 ? machine.final_shared(cell.slot + 1).value : 0;
        results.values[i].push_back(low.poison == 0 ? std::optional(low.value | high << 32) : std::nullopt);
        if (low.poison == 0) machine.outcome.output_bytes += cell.width / 8U;
        if (low.poison > 1) machine.fault(FaultKind::UndefinedResult, 0, low.poison);
    }
    std::vector<Call>& calls = results.calls.emplace_back();
    for (std::vector<Call>& own : machine.calls) {
        for (Call& call : own) {
            // All invocations make these together, however many there are.
            const bool is_of_group = call.op == Op::SetMeshOutputsEXT || call.op == Op::EmitMeshTasksEXT;
            if (!is_of_group || std::ranges::count(calls, call.op, &Call::op) == 0)
                calls.push_back(std::move(call));
        }
    }
}

void forget_groups(const Code& code, Invocations& results) {
    results.values.resize(code.ports.size());
    for (std::size_t i = 0; i < code.ports.size(); ++i) {
        if (code.ports[i].storage == spirv::StorageClass::Output) results.values[i].clear();
    }
    results.endings.clear();
    results.calls.clear();
}

void check_options(const RunOptions& options) {
    if (!std::has_single_bit(options.subgroup_size) || options.subgroup_size < 4 ||
        options.subgroup_size > 64) {
        throw Error("a subgroup has 4, 8, 16, 32 or 64 invocations");
    }
}

/// Runs `run` with a log of writes, and adds how many bytes they cover.
template <class Run>
Outcome count_bytes(RunOptions options, Run run) {
    std::vector<Write> writes;
    options.writes = &writes;
    options.threads = 1;
    Outcome outcome = run(options);
    std::vector<std::pair<std::uintptr_t, std::uint32_t>> stretches;
    stretches.reserve(writes.size());
    for (const Write& write : writes)
        stretches.emplace_back(reinterpret_cast<std::uintptr_t>(write.at), write.size);
    std::ranges::sort(stretches);
    std::uintptr_t covered = 0;
    for (const auto& [first, size] : stretches) {
        outcome.output_bytes += std::max(first + size, covered) - std::max(first, covered);
        covered = std::max(first + size, covered);
    }
    return outcome;
}

Outcome merged(std::vector<Outcome> parts) {
    Outcome total = std::move(parts[0]);
    for (const Outcome& part : std::span(parts).subspan(1)) total.add(part);
    std::ranges::sort(total.faults, {}, &Fault::kind);
    return total;
}

}  // namespace

bool has_workgroups(spirv::ExecutionModel stage) {
    using enum spirv::ExecutionModel;
    return stage == GLCompute || stage == TessellationControl || stage == TaskEXT || stage == MeshEXT;
}

const Fault* Outcome::find(FaultKind kind) const {
    const auto found =
        std::find_if(faults.begin(), faults.end(), [kind](const Fault& fault) { return fault.kind == kind; });
    return found != faults.end() ? &*found : nullptr;
}

void Outcome::add(const Outcome& other) {
    for (const Fault& fault : other.faults) {
        if (find(fault.kind) == nullptr) faults.push_back(fault);
    }
    std::ranges::sort(faults, {}, &Fault::kind);
    branches.resize(other.branches.size());
    for (std::size_t i = 0; i < branches.size(); ++i) branches[i] = branches[i] || other.branches[i];
    counts.resize(other.counts.size());
    for (std::size_t i = 0; i < counts.size(); ++i) {
        counts[i].runs += other.counts[i].runs;
        counts[i].lanes += other.counts[i].lanes;
        counts[i].divergent += other.counts[i].divergent;
        std::ranges::transform(counts[i].footprint, other.counts[i].footprint, counts[i].footprint.begin(),
                               std::plus());
    }
    comparisons.resize(other.comparisons.size());
    for (std::size_t i = 0; i < comparisons.size(); ++i) {
        if (!comparisons[i].is_reached()) comparisons[i].first = other.comparisons[i].first;
        for (std::size_t order = 0; order < 3; ++order)
            comparisons[i].seen[order] |= other.comparisons[i].seen[order];
    }
    reached.resize(other.reached.size());
    for (std::size_t i = 0; i < reached.size(); ++i) reached[i] = reached[i] || other.reached[i];
    stores.resize(other.stores.size());
    for (std::size_t i = 0; i < stores.size(); ++i) {
        const StoreCount& more = other.stores[i];
        stores[i].landed += more.landed;
        stores[i].defined += more.defined;
        stores[i].dropped += more.dropped;
        stores[i].is_texel |= more.is_texel;
        stores[i].is_output |= more.is_output;
        for (std::size_t axis = 0; axis < 3; ++axis)
            stores[i].needed[axis] = std::max(stores[i].needed[axis], more.needed[axis]);
    }
    invocations += other.invocations;
    steps += other.steps;
    missed_reads += other.missed_reads;
    output_bytes += other.output_bytes;
}

Program::Program(spirv::WordSpan words, const std::string& entry_point, Probe probe) {
    ir::Module module = ir::read(spirv::Binary(words), {nullptr, false, true});
    for (ir::Function& function : module.functions) ir::close_gaps(module, function);
    for (const ir::EntryPoint& entry : module.entry_points) {
        if (entry_point != reinterpret_cast<const char*>(&module.words[entry.name.first])) continue;
        auto code = std::make_shared<Code>();
        code->probe = probe;
        code->duties = spirv::read_host_duties(spirv::Binary(words));
        Compiler(module, *code).compile(entry);
        if (probe == Probe::Counts) code->module = std::make_unique<ir::Module>(std::move(module));
        code_ = std::move(code);
        return;
    }
    throw Error("no entry point is called " + entry_point);
}

spirv::ExecutionModel Program::stage() const { return code_->stage; }
Extent Program::group_size() const { return code_->group_size; }
std::uint32_t Program::registers() const { return code_->slots; }
bool Program::has_mode(spirv::ExecutionMode mode) const {
    return std::ranges::count(code_->modes, mode) != 0;
}
bool Program::has_effects() const { return code_->stores != 0 || code_->makes_calls || code_->discards; }
const std::vector<Port>& Program::ports() const { return code_->ports; }
ir::Module& Program::module() const { return *code_->module; }
const std::vector<Counted>& Program::counted() const { return code_->counted; }
const std::vector<ComparisonSite>& Program::comparisons() const { return code_->comparisons; }

Outcome Program::dispatch(const Resources& resources, Extent groups, const RunOptions& options,
                          const Invocations& uniforms, Invocations* results) const {
    check_options(options);
    if (code_->probe == Probe::Counts && options.writes == nullptr)
        return count_bytes(options, [&](const RunOptions& logged) {
            return dispatch(resources, groups, logged, uniforms, results);
        });
    if (!has_workgroups(stage())) throw Error("only a shader with workgroups can be dispatched");
    if (stage() == spirv::ExecutionModel::GLCompute && !code_->makes_calls) results = nullptr;
    if (results != nullptr) forget_groups(*code_, *results);
    const Extent& size = code_->group_size;
    const Extent& from = options.first_group;
    const std::uint64_t all = std::uint64_t{groups[0]} * groups[1] * groups[2];
    const std::uint64_t first =
        std::min((std::uint64_t{from[2]} * groups[1] + from[1]) * groups[0] + from[0], all);
    const std::uint64_t count = std::min(all - first, options.most_groups);
    if (std::min(static_cast<double>(groups[0]) * groups[1] * groups[2],
                 static_cast<double>(options.most_groups)) *
            size[0] * size[1] * size[2] >
        0x1p30)
        throw Unsupported("the executor runs at most 2^30 invocations in one dispatch");
    // Each thread takes a stretch of workgroups, so the first fault of a kind is the same at any thread
    // count.
    std::vector<Outcome> parts(std::max<std::uint64_t>(
        std::min<std::uint64_t>(options.threads == 0 ? available_threads() : options.threads, count), 1));
    parallel_for(parts.size(), static_cast<unsigned>(parts.size()), [&](std::size_t part) {
        Machine machine(*code_, resources, options, size[0] * size[1] * size[2]);
        machine.reset();
        fill_inputs(machine, uniforms, groups);
        const std::uint64_t last = first + count * (part + 1) / parts.size();
        for (std::uint64_t turn = first + count * part / parts.size(); turn < last; ++turn) {
            const std::uint64_t i = options.is_reversed ? 2 * first + count - 1 - turn : turn;
            enter_group(machine,
                        {static_cast<Index>(i % groups[0]), static_cast<Index>(i / groups[0] % groups[1]),
                         static_cast<Index>(i / groups[0] / groups[1])});
            machine.run();
            if (std::ranges::count(machine.endings, Ending::Faulted) != 0) {
                if (results != nullptr) forget_groups(*code_, *results);
                break;
            }
            if (results != nullptr) collect_group(machine, *results);
        }
        parts[part] = std::move(machine.outcome);
    });
    return merged(std::move(parts));
}

Outcome Program::shade(const Resources& resources, Invocations& invocations,
                       const RunOptions& options) const {
    check_options(options);
    if (code_->probe == Probe::Counts && options.writes == nullptr)
        return count_bytes(options,
                           [&](const RunOptions& logged) { return shade(resources, invocations, logged); });
    if (has_workgroups(stage()) || invocations.count == 0)
        throw Error("there are no vertices or fragments to shade");
    Machine machine(*code_, resources, options, invocations.count);
    machine.reset();
    machine.batch = &invocations;
    for (Index lane = 0; lane < invocations.count; ++lane) {
        if (machine.is_helper(lane)) machine.endings[lane] = Ending::Discarded;
    }
    fill_inputs(machine, invocations, {});
    machine.run();
    invocations.values.resize(code_->ports.size());
    invocations.endings.assign(machine.endings.begin(), machine.endings.begin() + invocations.count);
    invocations.calls = std::move(machine.calls);
    for (std::size_t i = 0; i < code_->ports.size(); ++i) {
        if (code_->ports[i].storage != spirv::StorageClass::Output) continue;
        invocations.values[i].assign(invocations.count, std::nullopt);
        if (stage() == spirv::ExecutionModel::Geometry) continue;  // only what it emits is seen
        for (Index lane = 0; lane < invocations.count; ++lane) {
            const Cell cell = code_->port_cells[i];
            const Poison why = machine.poison(cell, lane);
            if (why == 0) invocations.values[i][lane] = machine.get(cell, lane);
            if (why == 0 && invocations.endings[lane] == Ending::Finished)
                machine.outcome.output_bytes += cell.width / 8U;
            // An output may be left unset; one that is set to an undefined value is worth a word.
            if (why > 1 && invocations.endings[lane] == Ending::Finished)
                machine.fault(FaultKind::UndefinedResult, lane, why);
        }
    }
    return merged({std::move(machine.outcome)});
}

}  // namespace whittle::exec
