// Gives inputs and outputs their locations. OpenGL's stages meet by name or by a stated location, and
// Vulkan's by location alone.
#include "glsl/finishing.hpp"

#include <algorithm>

namespace whittle::glsl {
namespace {

using spirv::ExecutionModel;
using spirv::reflection::Type;
using spirv::reflection::TypeKind;

constexpr std::uint32_t kMaxLocations = 4096;

std::uint32_t locations_of(const Type& type) {
    std::uint64_t count = type.kind == TypeKind::Struct ? 0 : 1;
    if (type.kind == TypeKind::Vector && type.count > 2 && type.element->bits == 64) count = 2;
    if (type.kind == TypeKind::Matrix || type.kind == TypeKind::Array)
        count = std::uint64_t{std::max(type.count, 1U)} * locations_of(*type.element);
    for (const spirv::reflection::Field& member : type.members) count += locations_of(member.type);
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(count, kMaxLocations + 1));
}

/// What has one run of locations: a variable, or a member of a block.
struct Part {
    std::uint32_t location = 0;
    std::uint32_t component = 0;
    Type type;
};

/// An input or an output that is not built in.
struct Varying {
    const Variable* variable = nullptr;
    Type type;  ///< without the array that has an element for each vertex
    bool is_patch = false;
    std::optional<std::uint32_t> location;  ///< the variable's own
    std::vector<Part> parts;                ///< none if it has no place yet

    const std::string& name() const { return variable->name; }
};

ExecutionModel model_of(const StageModule& stage) {
    return ExecutionModel{stage.declared.entry_points.at(0).word(1)};
}

bool has_vertex_arrays(ExecutionModel model, StorageClass storage) {
    if (model == ExecutionModel::TessellationControl) return true;
    return storage == StorageClass::Input
               ? model == ExecutionModel::TessellationEvaluation || model == ExecutionModel::Geometry
               : model == ExecutionModel::MeshNV || model == ExecutionModel::MeshEXT;
}

std::vector<Part> parts_of(const Varying& varying, std::uint32_t component) {
    const Type& type = varying.type;
    if (!varying.variable->is_block || type.members.empty())
        return varying.location ? std::vector<Part>{{*varying.location, component, type}}
                                : std::vector<Part>{};
    std::vector<Part> parts;
    std::optional<std::uint32_t> next = varying.location;
    for (const spirv::reflection::Field& member : type.members) {
        if (member.location) next = member.location;
        if (!next) return {};
        parts.push_back({*next, member.component.value_or(0), member.type});
        *next += locations_of(member.type);
    }
    return parts;
}

std::vector<Varying> varyings_of(const StageModule& stage, StorageClass storage) {
    const spirv::Declarations& declared = stage.declared;
    std::vector<Varying> varyings;
    for (const Variable& variable : stage.variables) {
        const auto has = [&](Decoration kind) {
            return declared.has({variable.id}, kind) || declared.has({variable.element.word(1), 0}, kind);
        };
        if (variable.storage != storage || has(Decoration::BuiltIn)) continue;
        Varying varying{&variable,
                        stage.describe(variable.type),
                        has(Decoration::Patch),
                        declared.literal({variable.id}, Decoration::Location),
                        {}};
        if (varying.type.kind == TypeKind::Array && !varying.is_patch &&
            (has_vertex_arrays(model_of(stage), storage) || has(Decoration::PerVertexKHR)))
            varying.type = Type(*varying.type.element);
        varying.parts = parts_of(varying, declared.literal({variable.id}, Decoration::Component).value_or(0));
        varyings.push_back(std::move(varying));
    }
    return varyings;
}

/// Numbers the inputs, or the outputs.
class Locator {
public:
    Locator(Finishing& module, StorageClass storage)
        : module_(module),
          storage_(storage),
          varyings_(varyings_of(module.own, storage)),
          used_(kMaxLocations) {}

    void run() {
        const Stage stage = module_.shader.stage;
        const bool is_input = storage_ == StorageClass::Input;
        if (is_input && stage != Stage::Vertex && stage <= Stage::Fragment &&
            !module_.shader.options.neighbours.is_draft)
            match_stage_before();
        if (is_input && stage == Stage::Vertex) refuse_overlaps();
        // Stages meet by name, so only what the host sees goes by the order of the source.
        if (stage == (is_input ? Stage::Vertex : Stage::Fragment)) sort_as_declared();
        if (!is_input && stage == Stage::Fragment) set_second_sources_aside();
        for (const Varying& varying : varyings_) {
            for (const Part& part : varying.parts) take(varying, part.location, locations_of(part.type));
        }
        for (const Varying& varying : varyings_) {
            if (!varying.parts.empty()) continue;
            const std::uint32_t count = locations_of(varying.type);
            const auto first = static_cast<std::uint32_t>(
                std::search_n(used_.begin(), used_.end(), count, 0) - used_.begin());
            take(varying, first, count);
            module_.editor.decorate(varying.variable->id, Decoration::Location, first);
            if (!is_input && stage != Stage::Fragment) module_.own.records.chosen_outputs.insert(first);
        }
    }

private:
    void take(const Varying& varying, std::size_t first, std::uint32_t count) {
        if (first + count > kMaxLocations) module_.fail(varying.name(), "needs too many locations");
        if (module_.has_second_source && first + count > 1 &&
            module_.own.used_variables().contains(varying.variable->id))
            module_.fail(varying.name(),
                         "a shader with a second colour for blending can write only draw buffer 0");
        for (auto at = static_cast<std::uint32_t>(first); at < first + count; ++at) {
            used_[at] = 1;
            if (storage_ == StorageClass::Output) module_.output_locations.insert(at);
        }
    }

    /// The second colour for blending has the location of the first, so it takes none.
    void set_second_sources_aside() {
        std::erase_if(varyings_, [&](const Varying& output) {
            const Id id = output.variable->id;
            const bool is_built_in =
                output.name() == "gl_SecondaryFragColorEXT" || output.name() == "gl_SecondaryFragDataEXT";
            if (is_built_in) {
                module_.editor.decorate(id, Decoration::Location, 0U);
                module_.editor.decorate(id, Decoration::Index, 1U);
            }
            const bool is_second = is_built_in || module_.own.declared.literal({id}, Decoration::Index) == 1U;
            module_.has_second_source |= is_second;
            return is_second;
        });
    }

    /// OpenGL lets attributes share a location, and gives a dvec3 or a dvec4 only one.
    void refuse_overlaps() const {
        std::map<std::pair<std::uint32_t, std::uint32_t>, const Varying*> owners;
        for (const Varying& input : varyings_) {
            for (const Part& part : input.parts) {
                for (std::uint32_t i = 0; i < locations_of(part.type); ++i) {
                    const Varying* owner =
                        owners.emplace(std::pair(part.location + i, part.component), &input).first->second;
                    if (owner == &input) continue;
                    module_.fail(input.name(), "on Vulkan it cannot share location " +
                                                   std::to_string(part.location + i) + " with '" +
                                                   owner->name() + "', and a dvec3 or a dvec4 takes two");
                }
            }
        }
    }

    void sort_as_declared() {
        std::map<std::string, std::size_t> order;
        for (const Unit& unit : module_.shader.units) {
            for (const std::size_t name : unit.globals) order.emplace(unit.text(name), order.size());
        }
        std::ranges::stable_sort(varyings_, {},
                                 [&](const Varying& varying) { return order[varying.name()]; });
    }

    void match_stage_before() {
        if (module_.earlier.empty()) {
            for (const Varying& input : varyings_) {
                if (!input.parts.empty()) continue;
                module_.fail(
                    input.name(),
                    "this input has no location, so the stage before decides it: pass --previous-stage "
                    "FILE, or build both stages in one command under one stem, as a.vert and a.frag");
            }
            return;
        }
        const StageModule& before = module_.earlier.back();
        const std::vector<Varying> outputs = varyings_of(before, StorageClass::Output);
        const std::set<Id> used = module_.own.used_variables();
        for (Varying& input : varyings_) {
            const std::optional<std::string> lack = input.parts.empty()
                                                        ? match_by_name(input, outputs, before)
                                                        : match_by_location(input, outputs, before);
            if (!lack) continue;
            if (used.contains(input.variable->id))
                module_.fail(input.name(), before.file + " has no output " + *lack);
            // OpenGL lets a stage declare what nothing writes, and Vulkan does not.
            module_.editor.unlist(input.variable->id);
        }
    }

    void require_same(const Varying& input, const Varying& output,
                      const std::optional<std::string>& different, const StageModule& before) const {
        if (different) module_.fail(input.name(), *different);
        if (input.is_patch != output.is_patch)
            module_.fail(input.name(), std::string(input.is_patch ? "is" : "is not") +
                                           " 'patch' here, unlike in " + before.file);
    }

    /// These two say what the stage before lacks, if it has no output for the input.
    std::optional<std::string> match_by_name(Varying& input, const std::vector<Varying>& outputs,
                                             const StageModule& before) {
        const auto output = std::ranges::find(outputs, input.name(), &Varying::name);
        if (output == outputs.end() || output->parts.empty()) {
            const bool is_stripped = std::ranges::count(outputs, std::string(), &Varying::name) != 0;
            return is_stripped ? "of this name: its names are stripped, so pass its source" : "of this name";
        }
        require_same(input, *output, difference(input.type, output->type, before.file, Match::MemberNames),
                     before);
        input.location = output->parts[0].location;
        const std::uint32_t component = input.variable->is_block ? 0 : output->parts[0].component;
        input.parts = parts_of(input, component);
        if (!std::ranges::equal(input.parts, output->parts, [](const Part& a, const Part& b) {
                return a.location == b.location && a.component == b.component;
            }))
            module_.fail(input.name(),
                         "has other members or locations in " + before.file + ": declare it as it is there");
        module_.editor.decorate(input.variable->id, Decoration::Location, input.parts[0].location);
        if (component != 0) module_.editor.decorate(input.variable->id, Decoration::Component, component);
        return std::nullopt;
    }

    std::optional<std::string> match_by_location(const Varying& input, const std::vector<Varying>& outputs,
                                                 const StageModule& before) const {
        for (const Part& part : input.parts) {
            bool is_written = false;
            for (const Varying& output : outputs) {
                // A location that the source does not state promises nothing to another name.
                if (output.location && before.records.chosen_outputs.contains(*output.location) &&
                    output.name() != input.name())
                    continue;
                for (const Part& other : output.parts) {
                    if (other.location != part.location || other.component != part.component) continue;
                    require_same(input, output, difference(part.type, other.type, before.file, Match::Shape),
                                 before);
                    is_written = true;
                }
            }
            if (!is_written) {
                return "with location " + std::to_string(part.location) +
                       (part.component != 0 ? " and component " + std::to_string(part.component) : "") +
                       ": state the same location in both stages, or in neither";
            }
        }
        return std::nullopt;
    }

    Finishing& module_;
    StorageClass storage_;
    std::vector<Varying> varyings_;  ///< by name
    std::vector<std::uint8_t> used_;
};

}  // namespace

void number_locations(Finishing& module) {
    Locator(module, StorageClass::Input).run();
    Locator(module, StorageClass::Output).run();
}

}  // namespace whittle::glsl
