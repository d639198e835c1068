#include "check/trial.hpp"

#include "check/compare.hpp"
#include "support/number.hpp"

#include <algorithm>

namespace whittle::check {
namespace {

exec::Resources bind(const Plan& plan, Case& input, std::vector<Bytes>* undefined) {
    if (undefined != nullptr) undefined->resize(input.data.resources.size());
    exec::Resources resources{{}, input.data.push};
    for (const workload::Binding& binding : plan.layout.bindings) {
        for (const std::uint32_t i : binding.resources) {
            if (i >= plan.contents.size()) continue;  // the watcher's
            const workload::Resource& resource = plan.layout.resources[i];
            const std::uint32_t owner = resource.owner.value_or(i);
            Bytes& bytes = input.data.resources[owner];
            exec::Memory memory{std::span(bytes).subspan(resource.offset, resource.range), {}};
            if (undefined != nullptr && plan.layout.resources[owner].is_writable()) {
                (*undefined)[owner].resize(bytes.size());
                memory.undefined = std::span((*undefined)[owner]).subspan(resource.offset, resource.range);
            }
            resources.bindings[{binding.set, binding.binding}].push_back(
                {memory, plan.contents[i].image, sampler_for(plan, input)});
        }
    }
    return resources;
}

/// There is no triangle, so every float input changes alike across a pixel. Sample 0 is at its centre.
auto interpolation(const exec::Program& program, const exec::Invocations& inputs) {
    return [&](std::size_t port, std::uint32_t lane, const exec::InterpolationPlace& place) {
        const exec::Port& input = program.ports()[port];
        const std::optional<std::uint64_t> centre = inputs.values[port][lane];
        const double change = place.offset[0] / 32 + place.offset[1] / 16 + place.sample / 256.0;
        if (!centre || change == 0 || input.interpolation == exec::Interpolation::Flat) return centre;
        return std::optional(encode_float(decode_float(*centre, input.width) + change, input.width));
    };
}

}  // namespace

const exec::Fault* Ran::unsound_fault() const {
    using enum exec::FaultKind;
    for (const exec::FaultKind kind : {OutOfBounds, Race, DivergentBarrier}) {
        if (const exec::Fault* fault = outcome.find(kind)) return fault;
    }
    return nullptr;
}

workload::Sampler sampler_for(const Plan& plan, const Case& input) {
    if (!plan.for_executor) return {};
    const bool is_smooth = input.number % 2 != 0;
    const auto wrap = static_cast<workload::Wrap>(input.number / 2 % 3);
    return {is_smooth, is_smooth, is_smooth, {wrap, wrap, wrap}};
}

exec::Program decode(const Shader& shader, const std::string& entry, exec::Probe probe) {
    try {
        return {shader.words, entry, probe};
    } catch (const Unsupported& error) {
        Diagnostic diagnostic = error.diagnostic();
        if (diagnostic.file.empty()) diagnostic.file = shader.name;
        throw Unsupported(diagnostic);
    }
}

Ran run_in_place(const Plan& plan, const exec::Program& program, Case& input, exec::RunOptions options,
                 std::vector<Bytes>* undefined) {
    options.assumes_in_bounds = plan.assumes_in_bounds;
    options.doubts_straddling = true;
    options.repeats_descriptors = plan.for_executor;
    options.scene = input.number;
    const bool is_compute = exec::has_workgroups(program.stage());
    Ran ran{{is_compute ? 1 : kInvocationsPerRun, {}, {}}, {}};
    for (const exec::Port& port : program.ports()) {
        auto& values = ran.invocations.values.emplace_back();
        if (port.storage == spirv::StorageClass::Output) continue;
        const std::vector<std::uint64_t>& given = input.ports.at(port.key).values;
        const bool is_derived = port.built_in == spirv::BuiltIn::SampleMask;
        for (std::size_t i = 0; i < given.size(); ++i)
            values.emplace_back((is_derived ? port_value(input, port.key, i) : given[i]) &
                                lane_mask(port.width));
    }
    if (plan.for_executor) ran.invocations.interpolate = interpolation(program, ran.invocations);
    const exec::Resources resources = bind(plan, input, undefined);
    ran.outcome = is_compute ? program.dispatch(resources, input.data.groups, options, ran.invocations,
                                                &ran.invocations)
                             : program.shade(resources, ran.invocations, options);
    ran.invocations.interpolate = {};
    return ran;
}

Ran run_and_undo(const Plan& plan, const exec::Program& program, Case& input, exec::RunOptions options) {
    std::vector<exec::Write> writes;
    options.writes = &writes;
    Ran ran = run_in_place(plan, program, input, options);
    for (std::size_t i = writes.size(); i-- > 0;)
        std::copy_n(writes[i].old.begin(), writes[i].size, writes[i].at);
    return ran;
}

Ran run_for_races(const Plan& plan, const exec::Program& program, Case& input, exec::RunOptions options,
                  exec::Sharing least_ordered, std::vector<Bytes>& undefined) {
    exec::BufferRaces races(least_ordered);
    options.races = &races;
    run_and_undo(plan, program, input, options);
    races.end_listing();
    return run_in_place(plan, program, input, options, &undefined);
}

void mark_unordered(const Plan& plan, std::span<const exec::Program> programs, const Case& input,
                    exec::RunOptions options, std::vector<Bytes>& undefined) {
    std::array<Case, 3> after{input, input, input};
    run_in_place(plan, programs[0], after[0], options);
    run_in_place(plan, programs[1], after[1], options);
    options.is_reversed = true;
    run_in_place(plan, programs[0], after[2], options);
    for (std::size_t i = 0; i < plan.contents.size(); ++i) {
        // Floats that were only summed in another order are close.
        const auto unlike = [&](const Case& other) {
            return unlike_scalars(plan.contents[i], input.data.resources[i], after[0].data.resources[i],
                                  other.data.resources[i], kDefaultTolerance);
        };
        const std::vector<Scalar> unordered = unlike(after[2]);
        if (unordered.empty()) continue;
        const std::size_t size = input.data.resources[i].size();
        undefined[i].resize(size);
        // Two orders may agree by chance where a third does not.
        if (unlike(after[1]).empty()) undefined[i].assign(size, exec::kRacedByte);
        for (const Scalar& scalar : unordered)
            std::fill_n(&undefined[i][scalar.offset], scalar.size, exec::kRacedByte);
    }
}

std::optional<Extent> find_writer(const Plan& plan, const exec::Program& program, Case input,
                                  std::uint32_t resource, std::size_t offset) {
    std::vector<exec::Write> writes;
    exec::RunOptions options;
    options.step_limit = 4 * kStepLimit;
    options.writes = &writes;
    run_in_place(plan, program, input, options);
    const std::uint8_t* wanted = &input.data.resources[resource][offset];
    for (std::size_t i = writes.size(); i-- > 0;) {
        const auto& [at, size, by, old] = writes[i];
        if (std::less()(wanted, at) || !std::less<const std::uint8_t*>()(wanted, at + size)) continue;
        if (!exec::has_workgroups(program.stage())) return Extent{by.lane, 0, 0};
        const Extent shape = program.group_size();
        return Extent{by.group[0] * shape[0] + by.lane % shape[0],
                      by.group[1] * shape[1] + by.lane / shape[0] % shape[1],
                      by.group[2] * shape[2] + by.lane / shape[0] / shape[1]};
    }
    return std::nullopt;
}

}  // namespace whittle::check
