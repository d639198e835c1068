#include "link/uniforms.hpp"

namespace whittle::link {

using namespace ir;
using spirv::Decoration;

namespace {

/// In bytes. None for a part of a matrix, whose layout is not its type's.
std::optional<std::uint64_t> offset_of(const Stage& stage, Ref type_ref, std::uint64_t index) {
    const Type type = stage.module.type(type_ref);
    if (index >= type.count || type.kind == TypeKind::Matrix) return std::nullopt;
    if (type.is_vector()) return index * type.width / 8;
    if (type.kind == TypeKind::Struct)
        return stage.decorations().find(type_ref, Decoration::Offset, static_cast<Index>(index));
    const std::optional<std::uint32_t> stride = stage.decorations().find(type_ref, Decoration::ArrayStride);
    return stride ? std::optional(index * *stride) : std::nullopt;
}

/// Equal for the variables of two stages that show the same memory. None for other than one read-only block.
std::optional<std::array<std::uint32_t, 3>> identity(const Stage& stage, Ref variable) {
    const Module& module = stage.module;
    if (module.op(variable) != Op::Variable) return std::nullopt;
    const Type pointer = module.type(module.global(variable).inst.type);
    const Type block = module.type(pointer.element);
    if (block.kind != TypeKind::Struct || block.is_buffer_block || block.is_ordered) return std::nullopt;
    if (pointer.storage == StorageClass::PushConstant) return {{0, 0, 0}};
    const std::optional<std::uint32_t> binding = stage.decorations().find(variable, Decoration::Binding);
    if (pointer.storage != StorageClass::Uniform || !binding) return std::nullopt;
    return {{1, stage.decorations().find(variable, Decoration::DescriptorSet).value_or(0), *binding}};
}

bool descend(const Stage& stage, std::uint64_t offset, const Type& wanted, UniformPath& found) {
    for (;;) {
        const Type type = stage.module.type(found.type);
        if (offset == 0 && type.lanes() == wanted.lanes())
            return type.lane_kind == wanted.lane_kind && type.width == wanted.width &&
                   type.is_signed == wanted.is_signed;
        // The last part that starts at or before the offset.
        std::optional<std::pair<std::uint64_t, Index>> part;
        const std::uint64_t stride =
            type.kind == TypeKind::Struct ? 0 : offset_of(stage, found.type, 1).value_or(0);
        const auto first =
            static_cast<Index>(stride != 0 ? std::min<std::uint64_t>(offset / stride, type.count) : 0);
        for (const Index i : Range{first, type.kind == TypeKind::Struct ? type.count : first + 1}) {
            const std::optional<std::uint64_t> start = offset_of(stage, found.type, i);
            if (start && *start <= offset && (!part || *start > part->first)) part = {*start, i};
        }
        if (!part) return false;
        offset -= part->first;
        found.path.push_back(part->second);
        found.type = stage.module.element_type(found.type, part->second);
    }
}

/// A stage has one range of push constants, which holds every member that it uses, and so those between.
bool is_in_use(Stage& stage, const UniformPath& uniform) {
    const Type pointer = stage.module.type(stage.module.global(uniform.variable).inst.type);
    const std::optional<std::uint64_t> wanted = offset_of(stage, pointer.element, uniform.path[0]);
    bool is_used_before = false;
    bool is_used_after = false;
    for (const Function& function : stage.module.functions) {
        for (const Index index : function.all()) {
            const RefSpan args = function.args(index);
            if (args.empty() || args[0] != uniform.variable) continue;
            if (pointer.storage == StorageClass::Uniform || function[index].op == Op::Load) return true;
            const std::optional<std::uint64_t> member =
                args.size() > 1 ? stage.module.scalar(args[1]) : std::nullopt;
            const std::optional<std::uint64_t> used =
                member ? offset_of(stage, pointer.element, *member) : std::nullopt;
            is_used_before |= used && used <= wanted;
            is_used_after |= used && used >= wanted;
        }
    }
    return is_used_before && is_used_after;
}

}  // namespace

std::optional<UniformPath> find_uniform(const Stage& from, const View& view, Ref value, Stage& to,
                                        bool is_shared) {
    const Type wanted = view.type(value);
    if (view.op(value) != Op::Load || view.arg_count(value) != 1 || !view.attrs(value).empty() ||
        wanted.width != 32 || wanted.lanes() > kLanes)
        return std::nullopt;
    const Ref chain = view.arg(value, 0);
    if (!view.is_access_chain(chain)) return std::nullopt;
    const auto block = identity(from, view.arg(chain, 0));
    if (!block) return std::nullopt;
    std::uint64_t offset = 0;
    Ref type = view.type(view.arg(chain, 0)).element;
    for (const Ref operand : view.args(chain, 1)) {
        const std::optional<std::uint64_t> index = from.module.scalar(operand);
        const std::optional<std::uint64_t> step = index ? offset_of(from, type, *index) : std::nullopt;
        if (!index || !step) return std::nullopt;
        offset += *step;
        type = from.module.element_type(type, *index);
    }

    Refs candidates;
    for (Index i = 0; i < to.module.global_count(); ++i) {
        if (identity(to, Ref::global(i)) == block) candidates.push_back(Ref::global(i));
    }
    for (const Ref variable : candidates) {
        UniformPath found{variable, {}, to.module.type(to.module.global(variable).inst.type).element};
        if (descend(to, offset, wanted, found) &&
            ((is_shared && candidates.size() == 1) || is_in_use(to, found)))
            return found;
    }
    return std::nullopt;
}

Ref load_uniform(Builder& out, const UniformPath& uniform) {
    Module& module = out.module();
    std::vector<Ref>& listed = module.entry_points[0].interface;
    if (module.version >= spirv::version_word(1, 4) && std::ranges::count(listed, uniform.variable) == 0)
        listed.push_back(uniform.variable);
    Refs chain{uniform.variable};
    for (const Index index : uniform.path) chain.push_back(module.index_constant(index));
    const Ref pointer = module.pointer_type(out.type(uniform.variable).storage, uniform.type);
    return out.emit(Op::Load, uniform.type, {out.emit(Op::AccessChain, pointer, chain)});
}

}  // namespace whittle::link
