#include "check/prepare.hpp"

#include "spirv/edit.hpp"
#include "spirv/editor.hpp"

#include <algorithm>

namespace whittle::check {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Op;

/// What a descriptor must be to serve a variable. A combined image sampler serves an image and a sampler.
struct Kind {
    enum class Family : std::uint8_t {
        SampledImage,
        Sampler,
        OtherImage,
        UniformBuffer,
        StorageBuffer,
        Other
    };

    Family family = Family::Other;
    spirv::Words details;

    auto operator<=>(const Kind&) const = default;  // NOLINT(modernize-use-nullptr): the implied 0
};

Kind kind_of(const spirv::Declarations& declared, Id variable) {
    using enum Kind::Family;
    const Instruction* type = &declared.definition(declared.pointee(variable));
    while (type->op == Op::TypeArray || type->op == Op::TypeRuntimeArray || type->op == Op::TypeSampledImage)
        type = &declared.definition(type->word(2));
    if (type->op == Op::TypeSampler) return {Sampler, {}};
    if (type->op == Op::TypeStruct) {
        const bool is_storage = declared.storage(variable) == spirv::StorageClass::StorageBuffer ||
                                declared.has({type->word(1)}, spirv::Decoration::BufferBlock);
        return {is_storage ? StorageBuffer : UniformBuffer, {}};
    }
    if (type->op != Op::TypeImage) return {};
    const spirv::Dim dim{type->word(3)};
    // Without the depth flag, which Vulkan ignores.
    Kind kind{type->word(7) == 1 && dim != spirv::Dim::Buffer ? SampledImage : OtherImage,
              {type->word(3), type->word(5), type->word(6), type->word(7), type->word(8)}};
    const spirv::WordSpan component = declared.definition(type->word(2)).words.subspan(2);
    kind.details.insert(kind.details.end(), component.begin(), component.end());
    return kind;
}

using Kinds = std::map<Slot, std::set<Kind>>;

template <class Visit>
void for_each_descriptor(const spirv::Declarations& declared, Visit visit) {
    for (const Instruction& variable : declared.variables) {
        const std::optional<spirv::DescriptorPlace> place = declared.place(variable.word(2));
        if (place && variable.op == Op::Variable)
            visit(variable.word(2), Slot{place->set, place->binding}, kind_of(declared, variable.word(2)));
    }
}

/// Those that the first one's descriptor does not serve.
std::vector<Kind> unserved(const std::set<Kind>& kinds) {
    std::vector<Kind> rest(std::next(kinds.begin()), kinds.end());
    if (kinds.begin()->family == Kind::Family::SampledImage)
        std::erase(rest, Kind{Kind::Family::Sampler, {}});
    return rest;
}

void separate_bindings(std::array<Shader, 2>& shaders, std::map<Slot, Slot>& origins) {
    Kinds of_both;
    std::set<Slot> crowded;
    for (const Shader& shader : shaders) {
        Kinds own;
        for_each_descriptor(spirv::Declarations(spirv::Binary(shader.words)),
                            [&](Id, Slot slot, const Kind& kind) {
                                own[slot].insert(kind);
                                of_both[slot].insert(kind);
                                if (!unserved(own[slot]).empty()) crowded.insert(slot);
                            });
    }
    if (crowded.empty()) return;
    std::map<std::pair<Slot, Kind>, Slot> moves;
    for (const Slot slot : crowded) {
        for (const Kind& kind : unserved(of_both[slot])) {
            Slot free{slot.set, 0};
            while (of_both.contains(free) || origins.contains(free)) ++free.binding;
            moves[{slot, kind}] = free;
            origins[free] = slot;
        }
    }
    for (Shader& shader : shaders) {
        spirv::Editor editor(shader.words);
        for_each_descriptor(editor.declared(), [&](Id variable, Slot slot, const Kind& kind) {
            if (const auto move = moves.find({slot, kind}); move != moves.end())
                editor.redecorate({variable}, spirv::Decoration::Binding, move->second.binding);
        });
        shader.words = editor.write();
    }
}

/// glslang gives `local_size_x_id` a constant of its own, which is 1. A host that sets the id sets both.
std::map<std::uint32_t, std::uint64_t> meant_group_sizes(const Shader& shader) {
    const spirv::Reflection interface = spirv::reflect(shader.words);
    std::map<std::uint32_t, std::uint64_t> sizes;
    for (const spirv::reflection::EntryPoint& entry : interface.entry_points) {
        for (std::size_t axis = 0; entry.workgroup && axis < 3; ++axis) {
            for (const spirv::reflection::SpecConstant& constant : interface.spec_constants) {
                if (entry.workgroup->spec_ids[axis] == constant.id && entry.workgroup->size[axis] == 1 &&
                    constant.default_bits > 1)
                    sizes.emplace(constant.id, constant.default_bits);
            }
        }
    }
    return sizes;
}

void unite_group_sizes(std::array<Shader, 2>& shaders) {
    const std::map<std::uint32_t, std::uint64_t> sizes = meant_group_sizes(shaders[0]);
    if (sizes.empty() || sizes != meant_group_sizes(shaders[1])) return;
    std::vector<Specialization> defaults;
    defaults.reserve(sizes.size());
    for (const auto& [id, size] : sizes) defaults.push_back({id, spirv::spell_bits(size)});
    std::vector<Diagnostic> none;
    for (Shader& shader : shaders)
        shader.words = spirv::set_defaults(spirv::Binary(shader.words), defaults, none);
}

std::string name_of(const Instruction& entry) { return std::string(entry.string(3)); }

/// With only the entry point that has the name and the stage of `wanted`, or with its only one.
Shader alone(const Shader& shader, const Instruction& wanted, bool takes_any_name) {
    spirv::Editor editor(shader.words);
    const std::vector<Instruction>& entries = editor.declared().entry_points;
    if (entries.size() == 1 && takes_any_name) return shader;
    const auto kept = std::ranges::find_if(entries, [&](const Instruction& entry) {
        return entry.word(1) == wanted.word(1) && entry.string(3) == wanted.string(3);
    });
    if (kept == entries.end()) {
        throw Error({Severity::Error,
                     "it has no " + spirv::reflection::stage_name(spirv::ExecutionModel{wanted.word(1)}) +
                         " entry point called " + name_of(wanted) + "; --entry chooses one",
                     shader.name});
    }
    return {shader.name, editor.write([&](const Instruction& inst, spirv::Words&) {
                const bool is_mode = inst.op == Op::ExecutionMode || inst.op == Op::ExecutionModeId;
                return inst.op == Op::EntryPoint ? inst.offset == kept->offset
                                                 : !is_mode || inst.word(1) == kept->word(2);
            })};
}

void add_entry(Report& sum, const Report& more) {
    sum.runs += more.runs;
    sum.runs_that_wrote += more.runs_that_wrote;
    sum.rebound_runs += more.rebound_runs;
    sum.branches += more.branches;
    sum.branches_taken += more.branches_taken;
    sum.warnings.insert(sum.warnings.end(), more.warnings.begin(), more.warnings.end());
    sum.faults.insert(sum.faults.end(), more.faults.begin(), more.faults.end());
}

}  // namespace

Report Prepared::restore(Report report) const {
    if (!report.edited) report.edited = shaders;
    if (report.difference && report.difference->resource_index && origins.contains(report.difference->slot))
        report.difference->slot = origins.at(report.difference->slot);
    return report;
}

Prepared prepare(const Shader& a, const Shader& b) {
    std::array shaders{a, b};
    Prepared prepared;
    separate_bindings(shaders, prepared.origins);
    unite_group_sizes(shaders);
    prepared.shaders = std::make_shared<std::array<Shader, 2>>(std::move(shaders));
    return prepared;
}

Report check_each_entry(const Shader& a, const Shader& b, const CheckOptions& options, const Checker& check) {
    const auto check_prepared = [&](const Shader& first, const Shader& second) {
        const Prepared prepared = prepare(first, second);
        Report report = prepared.restore(check(prepared.shaders->front(), prepared.shaders->back(), options));
        if (report.edited->front().words == a.words && report.edited->back().words == b.words)
            report.edited.reset();
        return report;
    };
    std::vector<Instruction> entries = spirv::find_all(spirv::Binary(a.words), Op::EntryPoint);
    std::erase_if(entries, [&](const Instruction& entry) {
        return !options.job.entry.empty() && entry.string(3) != options.job.entry;
    });
    if (entries.empty()) return check(a, b, options);  // which says so
    if (entries.size() == 1) return check_prepared(alone(a, entries[0], true), alone(b, entries[0], true));
    std::optional<Report> same;
    std::optional<Report> undecided;
    for (const Instruction& entry : entries) {
        const Shader first = alone(a, entry, false);
        const Shader second = alone(b, entry, false);
        Report report;
        try {
            report = check_prepared(first, second);
        } catch (const vulkan::Timeout&) {
            throw;
        } catch (const Unsupported& error) {
            report.reason = error.diagnostic().message;  // a later one may still differ
        }
        if (report.verdict == Verdict::Same) {
            same ? add_entry(*same, report) : static_cast<void>(same = std::move(report));
            continue;
        }
        report.entry = name_of(entry);
        if (report.verdict == Verdict::Different) return report;
        if (!undecided) undecided = std::move(report);
    }
    return undecided.value_or(same.value_or(Report{}));
}

}  // namespace whittle::check
