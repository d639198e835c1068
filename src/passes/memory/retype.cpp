#include "passes/memory/retype.hpp"

#include "analysis/memory.hpp"
#include "passes/rewrite.hpp"

#include <utility>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kLongestStretch = 2048;

void copy_annotations(Context& context, Ref from, Ref to) {
    std::vector<Annotation>& annotations = context.module.annotations;
    for (std::size_t i = 0, count = annotations.size(); i < count; ++i) {
        if (annotations[i].target != from) continue;
        annotations.push_back(Annotation(annotations[i]));
        annotations.back().target = to;
    }
    context.known_decorations.reset();
}

}  // namespace

Ref declare_array(Context& context, Ref element, Index count, std::uint32_t stride) {
    Module& module = context.module;
    const Ref array = count == 0 ? module.add(Op::TypeRuntimeArray, {}, Refs{element})
                                 : module.add(Op::TypeArray, {},
                                              Refs{element, module.constant(module.int_type(false), count)});
    module.describe_type(array);
    decorate(context, array, spirv::Decoration::ArrayStride, stride);
    return array;
}

Ref with_member(Context& context, Ref old, Index member, Ref type) {
    Module& module = context.module;
    const Type before = module.type(old);
    Refs members;
    for (Index i = 0; i < before.count; ++i)
        members.push_back(i == member ? type : module.element_type(old, i));
    const Ref copy = module.add(Op::TypeStruct, {}, members);
    Type& described = module.describe_type(copy);
    described.is_ordered = before.is_ordered;
    described.is_buffer_block = before.is_buffer_block;
    copy_annotations(context, old, copy);
    return copy;
}

std::set<std::uint32_t> find_irreplaceable(const View& view) {
    const Module& module = view.module();
    const Function& function = view.function();
    std::set<std::uint32_t> variables;
    for (const Annotation& annotation : module.annotations) {
        for (const Index id : annotation.ids) variables.insert(module.words[id]);
    }
    for (const Index index : function.all()) {
        if (function[index].op != Op::Phi || module.type(function[index].type).kind != TypeKind::Pointer)
            continue;
        for (const Ref pointer : function.args(index)) variables.insert(view.root(pointer).bits());
    }
    return variables;
}

Ref replace_buffer(Context& context, Ref variable, Ref block) {
    Module& module = context.module;
    const StorageClass storage = module.type(module.global(variable).inst.type).storage;
    const Ref replacement =
        module.add(Op::Variable, module.pointer_type(storage, block), Refs{module.arg(variable, 0)});
    const Inst inst = module.global(replacement).inst;
    module.global(replacement) = module.global(variable);
    module.global(replacement).inst = inst;
    module.global(variable).is_kept = false;
    copy_annotations(context, variable, replacement);
    for (EntryPoint& entry : module.entry_points)
        std::ranges::replace(entry.interface, variable, replacement);
    context.has_retyped = true;
    return replacement;
}

bool can_merge(const View& view, std::span<const Index> accesses) {
    const Function& function = view.function();
    const Range stretch{std::ranges::min(accesses), std::ranges::max(accesses)};
    const bool stores = function[stretch.first].op == Op::Store;
    return stretch.size() < kLongestStretch && std::ranges::all_of(stretch, [&](Index index) {
               const Inst& inst = function[index];
               const bool is_plain = inst.effect < Effect::Writes || inst.op == Op::AssumeTrueKHR ||
                                     analysis::is_plain_write(view, index);
               return is_plain && std::ranges::none_of(accesses, [&](Index access) {
                          return access != index && (stores ? analysis::may_touch : analysis::may_change)(
                                                        view, index, function.args(access)[0]);
                      });
           });
}

}  // namespace whittle::passes
