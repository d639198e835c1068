// Gives each resource a binding that no other kind of resource has, in this stage or an earlier one.
#include "glsl/finishing.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::glsl {
namespace {

/// Each stage numbers its own bindings from a multiple of this, so that a pipeline's stages stay apart.
constexpr std::uint32_t kBindingsPerStage = 32;

/// It differs where the descriptor type does. OpenGL has a range of bindings for each, and Vulkan one for
/// all.
auto kind_of(const StageModule& module, const Variable& variable) {
    const Instruction& element = variable.element;
    const Instruction& image =
        element.op == Op::TypeSampledImage ? module.declared.definition(element.word(2), element) : element;
    return std::tuple(element.op,
                      image.op == Op::TypeImage && spirv::Dim{image.word(3)} == spirv::Dim::Buffer,
                      variable.storage == StorageClass::StorageBuffer ||
                          module.declared.has({element.word(1)}, Decoration::BufferBlock));
}

/// Whether a struct has a sampler or an image in it. Later versions of glslang take them out.
bool holds_resource(const StageModule& module, const Instruction& type) {
    return type.op == Op::TypeStruct && std::ranges::any_of(type.words.subspan(2), [&](Id id) {
               const Instruction* member = &module.declared.definition(id, type);
               while (member->op == Op::TypeArray)
                   member = &module.declared.definition(member->word(2), type);
               return member->op == Op::TypeImage || member->op == Op::TypeSampledImage ||
                      holds_resource(module, *member);
           });
}

class Binder {
public:
    explicit Binder(Finishing& module) : module_(module), own_(module.own), options_(module.shader.options) {
        for (const StageModule& stage : module.earlier) {
            for (const Variable& variable : stage.variables) {
                if (stage.declared.has({variable.id}, Decoration::Binding))
                    take(stage.place_of(variable), stage, variable);
            }
        }
    }

    void run() {
        const Variable* selectors = nullptr;
        for (const Variable& variable : own_.variables) {
            if (options_.opengl && holds_resource(own_, variable.element))
                module_.fail(variable.name, "a sampler or an image in a struct needs a later glslang than " +
                                                glslang_version());
            if (!own_.declared.has({variable.id}, Decoration::Binding)) {
                // Where its relaxed rules cannot follow an access, glslang makes up a variable.
                if (!options_.opengl || variable.storage != StorageClass::UniformConstant) continue;
                module_.fail(variable.name,
                             "--opengl cannot reach a sampler or an image through an array parameter, or "
                             "through an array of structs with a variable index: pass one element, or use a "
                             "plain array of samplers");
            }
            if (own_.declared.name({variable.id}) == spirv::kSelectorBlock) {
                selectors = &variable;
            } else if (!states_binding(variable) || !keep(variable)) {
                wanting_.push_back(&variable);
            }
        }
        if (selectors != nullptr && options_.subroutine_binding) {
            if (const Owner& owner = take(*options_.subroutine_binding, own_, *selectors);
                owner.variable != selectors)
                throw Error("--subroutine-binding: " + spelled(owner) + " has that binding");
            move(*selectors, *options_.subroutine_binding);
        } else if (selectors != nullptr) {
            wanting_.insert(wanting_.begin(), selectors);
        }
        std::uint32_t next = (static_cast<std::uint32_t>(module_.shader.stage) + 1) * kBindingsPerStage;
        for (const Variable* variable : wanting_) {
            DescriptorPlace place{own_.place_of(*variable).set, next};
            while (take(place, own_, *variable).variable != variable) ++place.binding;
            move(*variable, place);
            next = place.binding + 1;
        }
    }

private:
    struct Owner {
        const StageModule* stage;
        const Variable* variable;
    };

    /// Returns whoever has the place now.
    const Owner& take(DescriptorPlace place, const StageModule& stage, const Variable& variable) {
        return owners_.emplace(place, Owner{&stage, &variable}).first->second;
    }

    std::string spelled(const Owner& owner) const {
        return '\'' + owner.variable->name + '\'' + (owner.stage == &own_ ? "" : " in " + owner.stage->file);
    }

    bool states_binding(const Variable& variable) const {
        return !options_.opengl || std::ranges::any_of(module_.shader.units, [&](const Unit& unit) {
            return unit.with_bindings.contains(variable.name);
        });
    }

    /// Says whether it can have the binding that the source states.
    bool keep(const Variable& variable) {
        const DescriptorPlace place = own_.place_of(variable);
        const Owner& owner = take(place, own_, variable);
        if (options_.opengl && (kind_of(*owner.stage, *owner.variable) != kind_of(own_, variable) ||
                                owner.stage->records.chosen_bindings.contains(place))) {
            module_.warnings.push_back(
                module_.about(variable.name, Severity::Warning,
                              "gets a new binding: on Vulkan it cannot share that of " + spelled(owner)));
            return false;
        }
        module_.places[variable.id] = place;
        return true;
    }

    void move(const Variable& variable, DescriptorPlace place) {
        module_.places[variable.id] = place;
        if (options_.opengl) own_.records.chosen_bindings.insert(place);
        for (const spirv::Decorated& decorated : own_.declared.decorations({variable.id})) {
            if (decorated.kind() == Decoration::Binding)
                module_.editor.replace_word(decorated.inst, 3, place.binding);
            if (decorated.kind() == Decoration::DescriptorSet)
                module_.editor.replace_word(decorated.inst, 3, place.set);
        }
    }

    Finishing& module_;
    StageModule& own_;
    const Options& options_;
    std::map<DescriptorPlace, Owner> owners_;
    std::vector<const Variable*> wanting_;
};

}  // namespace

void number_bindings(Finishing& module) { Binder(module).run(); }

}  // namespace whittle::glsl
