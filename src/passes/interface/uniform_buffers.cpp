// A small `readonly` storage block becomes a uniform block, if its bytes can stay where they are.
//
//   readonly buffer Job { uvec4 weights; };   =>   uniform Job { uvec4 weights; };
//
// The words are edited before they are read, so that every pass sees a uniform block.
#include "analysis/uniformity.hpp"
#include "ir/read.hpp"
#include "passes/interface/host_work.hpp"
#include "passes/memory/bounded_accesses.hpp"
#include "spirv/editor.hpp"

#include <algorithm>

namespace whittle::passes {

using namespace ir;
using spirv::Decoration;
using spirv::DescriptorPlace;

namespace {

constexpr Index kMaxTypeDepth = 16;

std::uint64_t round_up(std::uint64_t size, std::uint64_t unit) { return (size + unit - 1) / unit * unit; }

/// Vulkan's standard uniform buffer layout.
class UniformLayout {
public:
    struct Extent {
        std::uint64_t size;  // with the padding that nothing may lie in
        std::uint64_t alignment;
    };

    UniformLayout(const Module& module, const Decorations& decorations)
        : module_(module), decorations_(decorations) {}

    /// None if it breaks the rules or is too large. Narrow numbers would need another capability.
    std::optional<Extent> measure(Ref type_ref, Ref owner = {}, Index member = 0, Index depth = 0) {
        const Type type = module_.type(type_ref);
        if (depth > kMaxTypeDepth || ++steps_ > spirv::kMaxUniformBytes || type.is_ordered)
            return std::nullopt;
        if (type.lanes() != 0) return of_vector(type.lanes(), type.width);
        if (!type.is_aggregate() || type.count == 0) return std::nullopt;
        if (type.kind == TypeKind::Struct) return of_struct(type_ref, depth);

        std::optional<Extent> element = measure(type.element, owner, member, depth + 1);
        std::uint64_t count = type.count;
        std::uint64_t stride = decorations_.find(type_ref, Decoration::ArrayStride).value_or(0);
        if (type.kind == TypeKind::Matrix) {
            stride = decorations_.find(owner, Decoration::MatrixStride, member).value_or(0);
            if (decorations_.find(owner, Decoration::RowMajor, member)) {
                count = module_.type(type.element).count;
                element = of_vector(type.count, module_.type(type.element).width);
            }
        }
        if (!element || stride < element->size || stride % round_up(element->alignment, 16) != 0)
            return std::nullopt;
        return fitted({count * stride, round_up(element->alignment, 16)});
    }

private:
    static std::optional<Extent> fitted(Extent extent) {
        return extent.size <= spirv::kMaxUniformBytes ? std::optional(extent) : std::nullopt;
    }

    static std::optional<Extent> of_vector(std::uint64_t lanes, unsigned width) {
        if (width < 32 || lanes > 4) return std::nullopt;
        return Extent{lanes * width / 8, (lanes == 3 ? 4 : lanes) * width / 8};
    }

    std::optional<Extent> of_struct(Ref type, Index depth) {
        Extent whole{0, 16};
        for (Index i = 0; i < module_.type(type).count; ++i) {
            const std::optional<Extent> part = measure(module_.element_type(type, i), type, i, depth + 1);
            const std::optional<std::uint32_t> offset = decorations_.find(type, Decoration::Offset, i);
            if (!part || !offset || *offset < whole.size || *offset % part->alignment != 0)
                return std::nullopt;
            whole = {*offset + part->size, std::max(whole.alignment, part->alignment)};
        }
        return fitted({round_up(whole.size, whole.alignment), whole.alignment});
    }

    const Module& module_;
    const Decorations& decorations_;
    Index steps_ = 0;
};

/// The variables whose pointers are used for more than to load through them.
std::set<std::uint32_t> find_other_uses(Module& module) {
    std::set<std::uint32_t> variables;
    for (const Function& function : module.functions) {
        const View view(module, function);
        for (const Index index : function.all()) {
            const RefSpan args = function.args(index);
            const bool only_reads =
                view.is_access_chain(Ref::local(index)) ||
                (function[index].op == Op::Load && function[index].effect <= Effect::Reads);
            for (std::size_t i = only_reads ? 1 : 0; i < args.size(); ++i)
                variables.insert(view.root(args[i]).bits());
        }
    }
    return variables;
}

}  // namespace

std::vector<DescriptorPlace> find_small_blocks(const spirv::Binary& binary, std::uint32_t spare_bindings) {
    Module module = read(binary);
    const Decorations decorations(module);
    const std::set<std::uint32_t> used_otherwise = find_other_uses(module);
    std::vector<Ref> candidates;
    std::map<DescriptorPlace, int> by_place;
    std::map<std::uint32_t, int> by_type;
    std::uint64_t uniform_blocks = spare_bindings;
    for (Index i = 0; i < module.global_count(); ++i) {
        const Ref variable = Ref::global(i);
        const std::optional<DescriptorPlace> place = hoist::place_of(decorations, variable);
        if (!place || module.op(variable) != Op::Variable) continue;
        const Type pointer = module.type(module.global(variable).inst.type);
        const Type held = module.type(pointer.element);
        ++by_place[*place];
        ++by_type[innermost_type(module, pointer.element).bits()];
        if (pointer.storage == StorageClass::Uniform && !held.is_buffer_block) {
            uniform_blocks += held.kind == TypeKind::Array ? held.count : 1;
        } else if ((pointer.storage == StorageClass::Uniform ||
                    pointer.storage == StorageClass::StorageBuffer) &&
                   held.kind == TypeKind::Struct && decorations.is_non_writable(variable) &&
                   !module.global(variable).is_ordered && !used_otherwise.contains(variable.bits()) &&
                   UniformLayout(module, decorations).measure(pointer.element)) {
            candidates.push_back(variable);
        }
    }
    std::vector<DescriptorPlace> places;
    for (const Ref variable : candidates) {
        const DescriptorPlace place = hoist::place_of(decorations, variable).value_or(DescriptorPlace{});
        if (by_place[place] == 1 &&
            by_type[module.type(module.global(variable).inst.type).element.bits()] == 1)
            places.push_back(place);
    }
    std::ranges::sort(places);
    while (!places.empty() && places.size() + uniform_blocks > spirv::kMaxUniformBlocks) places.pop_back();
    return places;
}

spirv::Words make_uniform(const spirv::Binary& binary, std::span<const DescriptorPlace> places) {
    spirv::Editor editor(binary);
    if (places.empty()) return editor.write();
    const spirv::Declarations& declared = editor.declared();
    std::set<spirv::Id> pointers;          // into the blocks
    std::map<spirv::Id, spirv::Id> twins;  // of those pointers' types, in the new storage class
    // Each twin stands by its original, so that the output's types keep their order.
    const auto retype = [&](const spirv::Instruction& pointer) {
        pointers.insert(pointer.word(2));
        spirv::Id& twin = twins[pointer.word(1)];
        if (twin != 0) return twin;
        const spirv::Instruction& type = declared.definition(pointer.word(1), pointer);
        spirv::Words& words = editor.replace(type);
        spirv::append_operand(words, type.words);
        emit(words, Op::TypePointer, twin = editor.fresh(), StorageClass::Uniform, type.word(3));
        return twin;
    };
    for (const spirv::Instruction inst : binary) {
        if (derives_pointer(inst) && pointers.contains(inst.word(3)))
            editor.replace_word(inst, 1, retype(inst));
        if (inst.op != Op::Variable || std::ranges::count(places, declared.place(inst.word(2))) == 0)
            continue;
        if (StorageClass{inst.word(3)} != StorageClass::Uniform)
            emit(editor.replace(inst), Op::Variable, retype(inst), inst.word(2), StorageClass::Uniform,
                 inst.words.subspan(4));
        for (const spirv::Decorated& decorated : declared.decorations({declared.pointee(inst.word(2))})) {
            if (decorated.kind() == Decoration::BufferBlock)
                editor.replace_word(decorated.inst, 2, Decoration::Block);
        }
    }
    return editor.write();
}

bool drop_unfit_blocks(Context& context, std::vector<DescriptorPlace>& places) {
    if (places.empty()) return false;
    const std::size_t count = places.size();
    Module& module = context.module;
    const std::vector<analysis::Uniformities> levels =
        analysis::find_uniformities(module, context.decorations());
    for (std::size_t i = 0; i < levels.size(); ++i) {
        const View view(module, module.functions[i]);
        const std::vector<Bounded> bounded = find_bounded_accesses(context, view.function());
        for (const Index index : view.function().all()) {
            const Ref value = Ref::local(index);
            const bool is_chain = view.is_access_chain(value);
            if (!is_chain && view.op(value) != Op::Load) continue;
            const std::optional<DescriptorPlace> place =
                hoist::place_of(context.decorations(), view.root(view.arg(value, 0)));
            const auto is_own = [&](Ref step) {
                return levels[i].of(step, index) == analysis::Uniformity::Lane;
            };
            if (place && (is_chain ? std::ranges::any_of(view.args(value, 1), is_own)
                                   : bounded[index] == Bounded::No && !module.assumes_in_bounds))
                std::erase(places, *place);
        }
    }
    return places.size() != count;
}

}  // namespace whittle::passes
