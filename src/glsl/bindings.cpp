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

/// The binding that another stage's source gives the same resource, if that stage has kept it.
std::optional<DescriptorPlace> stated_in(const StageModule& stage, const StageModule& own,
                                         const Variable& variable) {
    // Each stage has its own blocks of loose uniforms and of counters.
    if (variable.name.empty() || variable.name.starts_with("gl_")) return std::nullopt;
    for (const Variable& other : stage.variables) {
        if (other.name == variable.name && other.place && kind_of(stage, other) == kind_of(own, variable) &&
            !stage.records.chosen_bindings.contains(*other.place))
            return other.place;
    }
    return std::nullopt;
}

class Binder {
public:
    explicit Binder(Finishing& module) : module_(module), own_(module.own), options_(module.shader.options) {
        for (const StageModule& stage : module.earlier) {
            for (const Variable& variable : stage.variables) {
                if (variable.place) take(*variable.place, stage, variable);
            }
        }
    }

    void run() {
        const Variable* selectors = nullptr;
        for (const Variable& variable : own_.variables) {
            if (options_.opengl && holds_resource(own_, variable.element))
                module_.fail(variable.name, "a sampler or an image in a struct needs a later glslang than " +
                                                glslang_version());
            if (!variable.place) {
                // Where its relaxed rules cannot follow an access, glslang makes up a variable.
                if (!options_.opengl || variable.storage != StorageClass::UniformConstant) continue;
                module_.fail(variable.name,
                             "--opengl cannot reach a sampler or an image through an array parameter, or "
                             "through an array of structs with a variable index: pass one element, or use a "
                             "plain array of samplers");
            }
            if (own_.declared.name({variable.id}) == spirv::kSelectorBlock) {
                selectors = &variable;
                continue;
            }
            if (options_.opengl) require_one_binding(variable);
            if (!states_binding(variable) || !keep(variable)) wanting_.push_back(&variable);
        }
        std::erase_if(wanting_,
                      [&](const Variable* each) { return !states_binding(*each) && inherit(*each); });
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
            DescriptorPlace place{variable->place.value().set, next};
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

    void require_one_binding(const Variable& variable) const {
        if (!states_binding(variable)) return;
        for (const std::deque<StageModule>* stages : {&module_.earlier, &module_.later}) {
            for (const StageModule& stage : *stages) {
                const std::optional<DescriptorPlace> place = stated_in(stage, own_, variable);
                if (place && place != variable.place)
                    module_.fail(variable.name, "has another binding in " + stage.file);
            }
        }
    }

    /// Whether what the stage has at that place, if anything, can be one descriptor with the variable.
    bool can_share(const StageModule& stage, DescriptorPlace place, const Variable& variable) const {
        return !stage.records.chosen_bindings.contains(place) &&
               std::ranges::none_of(stage.variables, [&](const Variable& other) {
                   return other.place == place && kind_of(stage, other) != kind_of(own_, variable) &&
                          (&stage != &own_ || states_binding(other));
               });
    }

    /// Says whether it gets a binding that another stage states.
    bool inherit(const Variable& variable) {
        for (const std::deque<StageModule>* stages : {&module_.earlier, &module_.later}) {
            for (const StageModule& stage : *stages) {
                const std::optional<DescriptorPlace> place = stated_in(stage, own_, variable);
                if (!place) continue;
                // A later stage is numbered without knowing what this one takes from it, so nothing gives
                // way.
                const auto shares = [&](const StageModule& each) {
                    return can_share(each, *place, variable);
                };
                if (stages == &module_.later &&
                    !(shares(own_) && std::ranges::all_of(module_.earlier, shares) &&
                      std::ranges::all_of(module_.later, shares)))
                    return false;
                take(*place, own_, variable);
                put(variable, *place);
                return true;
            }
        }
        return false;
    }

    /// Says whether it can have the binding that the source states.
    bool keep(const Variable& variable) {
        const DescriptorPlace place = variable.place.value();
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
        if (options_.opengl) own_.records.chosen_bindings.insert(place);
        put(variable, place);
    }

    void put(const Variable& variable, DescriptorPlace place) {
        module_.places[variable.id] = place;
        module_.editor.redecorate({variable.id}, Decoration::DescriptorSet, place.set);
        module_.editor.redecorate({variable.id}, Decoration::Binding, place.binding);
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
