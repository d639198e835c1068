#include "glsl/interface.hpp"

#include "glsl/dispatch.hpp"
#include "glsl/opengl.hpp"
#include "spirv/declarations.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <utility>

namespace whittle::glsl {
namespace {

using spirv::Decoration;
using spirv::DescriptorPlace;
using spirv::Instruction;
using spirv::Op;
using spirv::StorageClass;
using spirv::Words;

/// Each stage numbers its own bindings from a multiple of this, so that a pipeline's stages stay apart.
constexpr std::uint32_t kBindingsPerStage = 32;
constexpr std::uint32_t kMaxLocations = 4096;
constexpr std::size_t kSourceBytesPerInstruction = 0xFFF0 * 4;

std::string own_name(std::string_view name) {
    std::string text(name);
    for (std::size_t at = 0; (at = text.find(kNamePrefix, at)) != std::string::npos;)
        text.erase(at, kNamePrefix.size());
    return text;
}

struct Variable {
    std::uint32_t id = 0;
    StorageClass storage{};
    Instruction type;
    Instruction element;  ///< the type inside any arrays
    std::string name;     ///< by which OpenGL knows it: a block has the name of its type
};

class Finisher {
public:
    Finisher(spirv::WordSpan words, const Rewritten& shader, std::vector<Diagnostic>& warnings)
        : binary_(words), module_(binary_), shader_(shader), warnings_(warnings) {
        for (const Instruction& inst : module_.variables) {
            const Instruction& type =
                module_.definition(module_.definition(inst.word(1), inst).word(3), inst);
            Variable variable{inst.word(2), static_cast<StorageClass>(inst.word(3)), type, type, {}};
            while (variable.element.op == Op::TypeArray || variable.element.op == Op::TypeRuntimeArray)
                variable.element = module_.definition(variable.element.word(2), inst);
            const spirv::Subject element{variable.element.word(1)};
            const bool is_block =
                module_.has(element, Decoration::Block) || module_.has(element, Decoration::BufferBlock);
            variable.name = own_name(module_.name(is_block ? element : spirv::Subject{variable.id}));
            variables_.push_back(std::move(variable));
        }
        std::stable_sort(variables_.begin(), variables_.end(),
                         [](const Variable& a, const Variable& b) { return a.name < b.name; });
    }

    Words run() {
        check_spec_ids();
        number_bindings();
        if (shader_.options.opengl) {
            number_locations(StorageClass::Input);
            number_locations(StorageClass::Output);
        }
        return write();
    }

private:
    /// The host sets the constant of every location, so those of bound and unused ones are taken too.
    void check_spec_ids() const {
        if (shader_.table.dispatch != spirv::Dispatch::Spec) return;
        const std::uint32_t end = spirv::kFirstSelectorId + shader_.table.locations();
        for (const Instruction& constant : module_.spec_constants) {
            const std::uint32_t id = module_.literal({constant.word(2)}, Decoration::SpecId).value_or(0);
            const std::string_view name = module_.name({constant.word(2)});
            if (id < spirv::kFirstSelectorId || id >= end || name.starts_with(kSelectorPrefix)) continue;
            throw Error("constant_id " + std::to_string(id) +
                        " is taken: with --subroutines=spec, the selectors have " +
                        std::to_string(spirv::kFirstSelectorId) + " to " + std::to_string(end - 1));
        }
    }

    bool keeps_binding(const Variable& variable) const {
        return !shader_.options.opengl ||
               std::any_of(shader_.units.begin(), shader_.units.end(),
                           [&](const Unit& unit) { return unit.with_bindings.contains(variable.name); });
    }

    DescriptorPlace place_of(const Variable& variable) const {
        return {module_.literal({variable.id}, Decoration::DescriptorSet).value_or(0),
                module_.literal({variable.id}, Decoration::Binding).value_or(0)};
    }

    /// OpenGL has a range of bindings for each kind of resource, and Vulkan one for all.
    bool can_share(const Variable& a, const Variable& b) const {
        const auto kind = [&](const Variable& each) {
            return std::tuple(each.storage, each.element.op,
                              module_.has({each.element.word(1)}, Decoration::BufferBlock));
        };
        return !shader_.options.opengl || kind(a) == kind(b);
    }

    void number_bindings() {
        std::map<DescriptorPlace, const Variable*> taken;
        std::vector<const Variable*> wanting;
        const Variable* selectors = nullptr;
        for (const Variable& variable : variables_) {
            if (!module_.has({variable.id}, Decoration::Binding)) {
                // Where its relaxed rules cannot follow an access, glslang makes up a variable.
                if (!shader_.options.opengl || variable.storage != StorageClass::UniformConstant) continue;
                throw Error('\'' + variable.name +
                            "': --opengl cannot reach a sampler or an image through an array parameter, or "
                            "through an array of structs with a variable index: pass one element, or use a "
                            "plain array of samplers");
            }
            if (module_.name({variable.id}) == spirv::kSelectorBlock) {
                selectors = &variable;
            } else if (!keeps_binding(variable)) {
                wanting.push_back(&variable);
            } else if (const Variable* owner = taken.emplace(place_of(variable), &variable).first->second;
                       !can_share(*owner, variable)) {
                warnings_.push_back({Severity::Warning,
                                     '\'' + variable.name +
                                         "' gets a new binding: on Vulkan it cannot share that of '" +
                                         owner->name + '\'',
                                     {}});
                wanting.push_back(&variable);
            }
        }
        const std::optional<DescriptorPlace>& chosen = shader_.options.subroutine_binding;
        if (selectors != nullptr && chosen) {
            if (const auto [owner, is_free] = taken.emplace(*chosen, selectors); !is_free)
                throw Error("--subroutine-binding: '" + owner->second->name + "' has that binding");
            places_[selectors->id] = *chosen;
        } else if (selectors != nullptr) {
            wanting.insert(wanting.begin(), selectors);
        }
        std::uint32_t next = (static_cast<std::uint32_t>(shader_.stage) + 1) * kBindingsPerStage;
        for (const Variable* variable : wanting) {
            DescriptorPlace place{place_of(*variable).set, next};
            while (!taken.emplace(place, variable).second) ++place.binding;
            places_[variable->id] = place;
            next = place.binding + 1;
        }
    }

    std::uint32_t locations_of(const Instruction& type) const {
        const auto part = [&](std::size_t word) { return module_.definition(type.word(word), type); };
        std::uint64_t count = type.op == Op::TypeStruct ? 0 : 1;
        if (type.op == Op::TypeVector && type.word(3) > 2 && part(2).op != Op::TypeBool &&
            part(2).word(2) == 64)
            count = 2;
        if (type.op == Op::TypeMatrix) count = std::uint64_t{type.word(3)} * locations_of(part(2));
        if (type.op == Op::TypeArray) count = module_.value(type.word(3)).value_or(1) * locations_of(part(2));
        for (std::size_t i = 2; type.op == Op::TypeStruct && i < type.words.size(); ++i)
            count += locations_of(part(i));
        return static_cast<std::uint32_t>(std::min<std::uint64_t>(count, kMaxLocations + 1));
    }

    /// Without the array that has an element for each vertex.
    std::uint32_t locations_of(const Variable& variable) const {
        const Stage stage = shader_.stage;
        const bool per_vertex =
            stage == Stage::TessControl || (variable.storage == StorageClass::Input
                                                ? stage == Stage::TessEvaluation || stage == Stage::Geometry
                                                : stage == Stage::Mesh);
        const bool is_patch = module_.has({variable.id}, Decoration::Patch) ||
                              module_.has({variable.element.word(1), 0}, Decoration::Patch);
        const bool strip = per_vertex && !is_patch && variable.type.op == Op::TypeArray;
        return locations_of(strip ? module_.definition(variable.type.word(2), variable.type) : variable.type);
    }

    void number_locations(StorageClass storage) {
        std::vector<std::uint8_t> used(kMaxLocations);
        const auto take = [&](const Variable& variable, std::size_t first, std::uint32_t count) {
            if (first + count > kMaxLocations)
                throw Error('\'' + variable.name + "' needs too many locations");
            std::fill_n(used.begin() + static_cast<std::ptrdiff_t>(first), count, 1);
        };
        std::vector<const Variable*> wanting;
        for (const Variable& variable : variables_) {
            const std::uint32_t block = variable.element.word(1);
            if (variable.storage != storage || module_.has({variable.id}, Decoration::BuiltIn) ||
                module_.has({block, 0}, Decoration::BuiltIn))
                continue;
            if (module_.has({block, 0}, Decoration::Location)) {
                for (std::uint32_t i = 0; i + 2 < variable.element.words.size(); ++i) {
                    take(variable, module_.literal({block, i}, Decoration::Location).value_or(0),
                         locations_of(module_.definition(variable.element.word(i + 2), variable.element)));
                }
            } else if (const auto location = module_.literal({variable.id}, Decoration::Location)) {
                take(variable, *location, locations_of(variable));
            } else {
                wanting.push_back(&variable);
            }
        }
        // Stages meet by name, so only what the host sees goes by the order of the source.
        if (shader_.stage == (storage == StorageClass::Input ? Stage::Vertex : Stage::Fragment))
            sort_as_declared(wanting);
        if (storage == StorageClass::Input && shader_.options.input_locations) {
            const std::map<std::string, std::uint32_t>& known = *shader_.options.input_locations;
            std::erase_if(wanting, [&](const Variable* variable) {
                const auto found = known.find(variable->name);
                if (found == known.end()) {
                    warnings_.push_back(
                        {Severity::Warning, "the stage before has no output '" + variable->name + '\'', {}});
                    return false;
                }
                take(*variable, locations_[variable->id] = found->second, locations_of(*variable));
                return true;
            });
            for (const auto& [name, location] : known) {
                if (location < kMaxLocations) used[location] = 1;
            }
        }
        for (const Variable* variable : wanting) {
            const std::uint32_t count = locations_of(*variable);
            const auto first =
                static_cast<std::uint32_t>(std::search_n(used.begin(), used.end(), count, 0) - used.begin());
            take(*variable, locations_[variable->id] = first, count);
        }
    }

    void sort_as_declared(std::vector<const Variable*>& variables) const {
        std::map<std::string, std::size_t> order;
        for (const Unit& unit : shader_.units) {
            for (const std::size_t name : unit.globals) order.emplace(unit.text(name), order.size());
        }
        std::stable_sort(variables.begin(), variables.end(), [&](const Variable* a, const Variable* b) {
            return order[a->name] < order[b->name];
        });
    }

    void add_text(Op op, Words operands, std::string_view text) {
        spirv::append_string(operands, text);
        spirv::append_instruction(out_, op, operands);
    }

    /// With -g, glslang has the rewritten text, while the line numbers are those of the user's files.
    void write_sources(const Instruction& source) {
        if (files_.empty()) spirv::append_instruction(out_, Op::Source, source.words.subspan(1, 2));
        for (const auto& [id, file] : files_) {
            std::string_view text = file->text;
            for (bool first = true; first || !text.empty(); first = false) {
                std::size_t size = std::min(text.size(), kSourceBytesPerInstruction);
                while (size > 1 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
                add_text(first ? Op::Source : Op::SourceContinued,
                         first ? Words{source.word(1), source.word(2), id} : Words{}, text.substr(0, size));
                text.remove_prefix(size);
            }
        }
        if (shader_.table.types.empty()) return;
        const Words records = spirv::subroutine_records(shader_.table);
        out_.insert(out_.end(), records.begin(), records.end());
    }

    void copy(const Instruction& inst) {
        out_.insert(out_.end(), inst.words.begin(), inst.words.end());
        if (inst.op != Op::Decorate || !places_.contains(inst.word(1))) return;
        const DescriptorPlace place = places_.at(inst.word(1));
        if (static_cast<Decoration>(inst.word(2)) == Decoration::Binding) out_.back() = place.binding;
        if (static_cast<Decoration>(inst.word(2)) == Decoration::DescriptorSet) out_.back() = place.set;
    }

    Words write() {
        out_.assign(binary_.words().begin(), binary_.words().begin() + spirv::kHeaderWords);
        bool has_source = false;
        for (const Instruction inst : binary_) {
            if (inst.op == Op::TypeVoid || inst.op == Op::Decorate || inst.op == Op::MemberDecorate) {
                for (const auto& [id, location] : std::exchange(locations_, {})) {
                    spirv::append_instruction(
                        out_, Op::Decorate,
                        Words{id, static_cast<std::uint32_t>(Decoration::Location), location});
                }
            }
            if (inst.op == Op::String) {
                if (const Source* file = shader_.sources.named(inst.string(2)))
                    files_.emplace(inst.word(1), file);
            }
            if (inst.op == Op::Name) {
                add_text(inst.op, {inst.word(1)}, own_name(inst.string(2)));
            } else if (inst.op == Op::MemberName) {
                add_text(inst.op, {inst.word(1), inst.word(2)}, own_name(inst.string(3)));
            } else if (inst.op == Op::Source) {
                if (!std::exchange(has_source, true)) write_sources(inst);
            } else if (inst.op != Op::SourceContinued) {
                copy(inst);
            }
        }
        return std::move(out_);
    }

    spirv::Binary binary_;
    spirv::Declarations module_;
    const Rewritten& shader_;
    std::vector<Diagnostic>& warnings_;
    std::vector<Variable> variables_;  ///< by name
    std::map<std::uint32_t, DescriptorPlace> places_;
    std::map<std::uint32_t, std::uint32_t> locations_;
    std::map<std::uint32_t, const Source*> files_;
    Words out_;
};

}  // namespace

Words finish_module(spirv::WordSpan words, const Rewritten& shader, std::vector<Diagnostic>& warnings) {
    return Finisher(words, shader, warnings).run();
}

}  // namespace whittle::glsl
