#include "link/interface.hpp"

#include "support/error.hpp"

#include <algorithm>

namespace whittle::link {

using namespace ir;
using spirv::Decoration;
using spirv::ExecutionModel;

namespace {

/// Far more than a device has.
constexpr Index kMostLeaves = 4096;
constexpr Index kDeepestType = 255;

/// What the decorations of a variable or a member say.
struct Said {
    std::optional<Index> location;
    Index component = 0;
    Qualifiers qualifiers = 0;
    bool is_built_in = false;
    bool is_per_vertex = false;
    bool is_per_task = false;
    bool is_fixed = false;
};

class Finder {
public:
    Finder(const Module& module, const Decorations& decorations, StorageClass storage)
        : module_(module), decorations_(decorations), result_{storage, {}, {}} {}

    Interface run() {
        for (const Ref ref : module_.entry_points[0].interface) {
            if (module_.op(ref) != Op::Variable) continue;
            const Type pointer = module_.type(module_.global(ref).inst.type);
            if (pointer.storage == result_.storage &&
                std::ranges::count(result_.variables, ref, &Variable::ref) == 0)
                add_variable(ref, pointer.element);
        }
        // Debug information can name a variable, which then cannot go.
        for (Index i = 0; i < module_.global_count(); ++i) {
            const Ref user = Ref::global(i);
            for (Index k = 0; module_.op(user) == Op::ExtInst && k < module_.global(user).inst.count; ++k) {
                for (Variable& variable : result_.variables)
                    variable.is_fixed |= variable.ref == module_.arg(user, k);
            }
        }
        return std::move(result_);
    }

private:
    Said said_of(Ref target, Index member) const {
        Said said;
        const bool is_whole = member == Decorations::kWhole;
        for (const Annotation& annotation : module_.annotations) {
            if (annotation.target != target ||
                annotation.op != (is_whole ? Op::Decorate : Op::MemberDecorate) ||
                (!is_whole && module_.words[annotation.words.first] != member))
                continue;
            const Index operand = module_.words[annotation.words.last - 1];
            switch (const Decoration kind{module_.words[annotation.words.first + (is_whole ? 0 : 1)]}) {
            case Decoration::Location: said.location = operand; break;
            case Decoration::Component: said.component = operand; break;
            case Decoration::BuiltIn: said.is_built_in = true; break;
            case Decoration::PerVertexKHR: said.is_per_vertex = said.is_fixed = true; break;
            case Decoration::PerTaskNV: said.is_per_task = true; break;
            case Decoration::Index:
            case Decoration::Stream: said.is_fixed |= operand != 0; break;
            // Only an Offset has it captured.
            case Decoration::XfbBuffer:
            case Decoration::XfbStride: break;
            default:
                const auto* known =
                    std::ranges::find(kQualifiers, kind, [](const auto& each) { return each.second; });
                said.is_fixed |= known == std::end(kQualifiers);
                if (known != std::end(kQualifiers)) said.qualifiers |= known->first;
            }
        }
        return said;
    }

    bool has_vertices(const Said& said, const Said& first_member) const {
        const bool is_input = result_.storage == StorageClass::Input;
        const bool is_patch = ((said.qualifiers | first_member.qualifiers) & kPatch) != 0;
        switch (ExecutionModel{module_.entry_points[0].model}) {
        case ExecutionModel::TessellationControl: return !is_patch;
        case ExecutionModel::TessellationEvaluation: return is_input && !is_patch;
        case ExecutionModel::Geometry: return is_input;
        case ExecutionModel::MeshNV:
        case ExecutionModel::MeshEXT: return !is_input;
        default: return said.is_per_vertex || first_member.is_per_vertex;
        }
    }

    void add_variable(Ref ref, Ref type) {
        const Said said = said_of(ref, Decorations::kWhole);
        const Ref inner = innermost_type(module_, type);
        const Said first = module_.type(inner).kind == TypeKind::Struct ? said_of(inner, 0) : Said{};
        if (said.is_built_in || first.is_built_in || said.is_per_task || first.is_per_task) return;
        Variable variable{ref, type, {}, {}, said.is_fixed || module_.global(ref).inst.count > 1};
        if (has_vertices(said, first)) {
            if (module_.op(type) != Op::TypeArray)
                malformed("a variable for several vertices is not an array");
            variable.type = module_.arg(type, 0);
            variable.vertices = module_.arg(type, 1);
        }
        result_.variables.push_back(variable);
        location_ = said.location;
        Leaf leaf;
        leaf.variable = static_cast<Index>(result_.variables.size() - 1);
        leaf.declared = variable.type;
        leaf.component = said.component;
        leaf.qualifiers = said.qualifiers;
        const auto first_leaf = static_cast<Index>(result_.leaves.size());
        position_ = 0;
        add_leaves(leaf, variable.type);
        result_.variables.back().leaves = {first_leaf, static_cast<Index>(result_.leaves.size())};
    }

    void add_leaves(Leaf leaf, Ref type_ref) {
        const Type type = module_.type(type_ref);
        if (type.is_aggregate()) {
            result_.is_known &= type.count != 0 && leaf.path.size() < kDeepestType;
            const bool is_block = leaf.path.empty() && decorations_.find(type_ref, Decoration::Block);
            for (Index i = 0; i < type.count && result_.is_known; ++i) {
                Leaf part = leaf;
                part.path.push_back(i);
                if (is_block) {
                    part.declared = module_.element_type(type_ref, i);
                    position_ = 0;
                }
                if (type.kind == TypeKind::Struct) enter_member(part, said_of(type_ref, i));
                add_leaves(part, module_.element_type(type_ref, i));
            }
            return;
        }
        result_.is_known &=
            type.lanes() != 0 && type.lanes() <= kLanes && result_.leaves.size() < kMostLeaves;
        if (!result_.is_known) return;
        if (!location_) malformed("an input or output has no location");
        if (leaf.component >= kLanes) malformed("an input or output has a component above 3");
        leaf.type = type_ref;
        leaf.position = position_++;
        leaf.location = *location_;
        leaf.lanes = type.lanes();
        leaf.components = type.lanes() * (type.width == 64 ? 2 : 1);
        *location_ += leaf.components > kLanes ? 2 : 1;
        result_.leaves.push_back(std::move(leaf));
    }

    void enter_member(Leaf& leaf, const Said& said) {
        // The members' locations are those of the first block of an array.
        if (said.location && leaf.path.size() > 1) result_.is_known = false;
        if (said.location) location_ = said.location;
        leaf.component = said.component;
        leaf.qualifiers |= said.qualifiers;
        result_.variables.back().is_fixed |= said.is_fixed;
    }

    const Module& module_;
    const Decorations& decorations_;
    Interface result_;
    std::optional<Index> location_;
    Index position_ = 0;
};

}  // namespace

Interface find_interface(const Module& module, const Decorations& decorations, StorageClass storage) {
    return Finder(module, decorations, storage).run();
}

Index Interface::count_locations() const {
    SmallVector<Index, 32> taken;
    for (const Leaf& leaf : leaves) {
        taken.push_back(leaf.location);
        if (leaf.components > kLanes) taken.push_back(leaf.location + 1);
    }
    std::ranges::sort(taken);
    return static_cast<Index>(std::unique(taken.begin(), taken.end()) - taken.begin());
}

Index count_leaves(const Module& module, Ref type_ref) {
    const Type type = module.type(type_ref);
    if (type.kind != TypeKind::Struct)
        return type.is_aggregate() ? type.count * count_leaves(module, type.element) : 1;
    Index count = 0;
    for (Index i = 0; i < type.count; ++i) count += count_leaves(module, module.element_type(type_ref, i));
    return count;
}

std::string spell_type(const Module& module, Ref type_ref) {
    const Type type = module.type(type_ref);
    const std::string count = std::to_string(type.count);
    if (type.kind == TypeKind::Struct) {
        std::string text = "struct {";
        for (Index i = 0; i < type.count; ++i)
            text += ' ' + spell_type(module, module.element_type(type_ref, i)) + ';';
        return text + " }";
    }
    if (type.kind == TypeKind::Array) {
        std::string text = spell_type(module, type.element);
        return text.insert(spell_type(module, innermost_type(module, type_ref)).size(), '[' + count + ']');
    }
    if (type.kind == TypeKind::Matrix) {
        std::string text = spell_type(module, type.element);
        return text.replace(text.size() - 4, 3, "mat" + count + 'x');
    }
    const std::string kind = type.lane_kind == TypeKind::Float ? "float" : type.is_signed ? "int" : "uint";
    const std::string width = type.width == 32 ? "" : std::to_string(type.width);
    if (!type.is_vector()) return width.empty() ? kind : kind + width + "_t";
    return (kind == "float" && width.empty() ? "" : kind[0] + width) + "vec" + count;
}

std::string name_of(const Decorations& decorations, const Variable& variable) {
    const std::string own = decorations.name(variable.ref);
    return own.empty() ? decorations.name(variable.type) : own;
}

std::string name_of(const Module& module, const Decorations& decorations, const Interface& interface,
                    const Leaf& leaf) {
    const Variable& variable = interface.variables[leaf.variable];
    std::string name = name_of(decorations, variable);
    if (name.empty()) return "location " + std::to_string(leaf.location);
    Ref type = variable.type;
    for (const Index index : leaf.path) {
        const std::string member = decorations.name(type, index);
        name += member.empty() ? '[' + std::to_string(index) + ']' : '.' + member;
        type = module.element_type(type, index);
    }
    return name;
}

}  // namespace whittle::link
