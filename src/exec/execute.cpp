#include <whittle/execute.hpp>

#include "exec/program.hpp"
#include "spirv/edit.hpp"
#include "spirv/validate.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

namespace whittle {
namespace {

using Status = ExecuteResult::Status;

constexpr std::uint32_t kLongestSide = 1U << 16;

workload::Image to_image(const ImageLayout& layout) {
    const bool has_size =
        std::ranges::min(layout.size) != 0 && std::max(layout.size[1], layout.size[2]) <= kLongestSide &&
        layout.layers - 1 < kLongestSide && layout.levels - 1 < 32 &&
        static_cast<double>(layout.size[0]) * layout.size[1] * layout.size[2] * layout.layers < 0x1p32;
    const bool is_float = layout.channel == ImageLayout::Channel::Float;
    if (!has_size || layout.channels - 1 > 3 || !std::has_single_bit(layout.channel_bytes) ||
        layout.channel_bytes > 4 || (is_float && layout.channel_bytes == 1))
        throw Error("an image has a size or a format that there cannot be");
    return {static_cast<workload::Channel>(layout.channel),
            layout.channels,
            layout.channel_bytes,
            layout.size,
            layout.layers,
            layout.levels};
}

exec::Descriptor to_descriptor(const Binding& binding) {
    const bool linear = binding.sampler.is_linear;
    const auto wrap = static_cast<workload::Wrap>(binding.sampler.wrap);
    return {{{reinterpret_cast<std::uint8_t*>(binding.bytes.data()), binding.bytes.size()}, {}},
            binding.image ? to_image(*binding.image) : workload::Image{},
            {linear, linear, linear, {wrap, wrap, wrap}}};
}

bool is_attribute_name(std::string_view name) {
    take_prefix(name, "index 1, ");
    if (take_prefix(name, "location ")) return parse_number<std::uint32_t>(name).has_value();
    // Built-ins are numbered sparsely, and all that the executor has lie below this.
    for (std::uint32_t number = 0; number < 8192; ++number) {
        const spirv::EnumerantInfo* built_in = spirv::find_enumerant(spirv::Kind::BuiltIn, number);
        if (built_in != nullptr && name == built_in->name) return true;
    }
    return false;
}

/// Calls `visit(invocation, bytes)` if one of `attributes` has the port.
template <class Attributes, class Visit>
void for_each_value(const Attributes& attributes, const exec::Port& port, std::uint32_t invocations,
                    Visit visit) {
    for (const auto& attribute : attributes) {
        if (!is_attribute_name(attribute.name))
            throw Error("'" + attribute.name + "' is neither 'location N' nor the name of a built-in");
        if (attribute.bytes.size() != std::size_t{invocations} * attribute.components * 4)
            throw Error(attribute.name + " does not have 4 bytes for each component of each invocation");
        std::string_view rest = port.key;
        if (!take_prefix(rest, attribute.name) ||
            !(take_prefix(rest, ", component ") || take_prefix(rest, "[")))
            continue;
        const std::uint32_t component =
            parse_number<std::uint32_t>(rest.substr(0, rest.find(']'))).value_or(0);
        if (port.width > 32) throw Unsupported(attribute.name + " has 64-bit components");
        for (std::size_t i = 0; i < invocations && component < attribute.components; ++i)
            visit(i, &attribute.bytes[(i * attribute.components + component) * 4]);
    }
}

void execute_into(ExecuteResult& result, spirv::WordSpan words, const ExecuteOptions& options) {
    const spirv::Words module =
        spirv::specialize(spirv::Binary(words), options.specializations, result.diagnostics);
    const spirv::Validation validation = spirv::validate(module, {});
    if (validation.verdict == spirv::Verdict::Unknown) throw Unsupported(validation.message);
    if (!validation.valid()) throw Error(validation.message);
    const exec::Program program(module, options.entry_point);

    std::vector<std::byte> push(options.push_constants.begin(), options.push_constants.end());
    exec::Resources resources{{}, {reinterpret_cast<std::uint8_t*>(push.data()), push.size()}};
    for (const Binding& binding : options.bindings)
        resources.bindings[{binding.set, binding.binding}].push_back(to_descriptor(binding));
    exec::Invocations invocations{options.invocations, {}, {}};
    for (const exec::Port& port : program.ports()) {
        auto& values = invocations.values.emplace_back(std::max(options.invocations, 1U));
        for_each_value(options.inputs, port, options.invocations, [&](std::size_t i, const std::byte* bytes) {
            std::memcpy(&values[i].emplace(0), bytes, 4);
        });
    }

    using enum spirv::ExecutionModel;
    if (program.stage() != GLCompute && program.stage() != Vertex && program.stage() != Fragment)
        throw Unsupported("`execute` runs compute, vertex and fragment shaders");
    exec::RunOptions run{options.subgroup_size, options.step_limit, options.threads};
    run.assumes_in_bounds = options.assume_in_bounds;
    const exec::Outcome outcome = program.stage() == GLCompute
                                      ? program.dispatch(resources, options.groups, run, invocations)
                                      : program.shade(resources, invocations, run);
    for (std::size_t at = 0; at < program.ports().size(); ++at) {
        if (program.ports()[at].storage != spirv::StorageClass::Output) continue;
        for_each_value(options.outputs, program.ports()[at], options.invocations,
                       [&](std::size_t i, std::byte* bytes) {
                           const std::optional<std::uint64_t>& value = invocations.values[at][i];
                           if (value && invocations.endings[i] == exec::Ending::Finished)
                               std::memcpy(bytes, &*value, 4);
                       });
    }
    for (const exec::Ending ending : invocations.endings)
        result.discarded.push_back(ending == exec::Ending::Discarded);
    for (const exec::Fault& fault : outcome.faults) result.diagnostics.push_back(fault.diagnostic);
    result.status = outcome.faults.empty() ? Status::Done : Status::Faulted;
}

}  // namespace

ExecuteResult execute(std::span<const std::uint32_t> words, const ExecuteOptions& options) {
    ExecuteResult result;
    try {
        execute_into(result, words, options);
        return result;
    } catch (const Unsupported& error) {
        return {Status::Unsupported, {error.diagnostic()}, {}};
    } catch (const Error& error) {
        return {Status::Failed, {error.diagnostic()}, {}};
    } catch (const std::bad_alloc&) {
        return {Status::Failed, {{Severity::Error, "out of memory", {}}}, {}};
    } catch (const std::exception& error) {
        return {Status::Failed, {{Severity::Error, std::string("internal error: ") + error.what(), {}}}, {}};
    }
}

}  // namespace whittle
