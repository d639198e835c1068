// Vulkan's arrays of descriptors have one dimension.
//
//   Texture2D all[2][3];  use(all[i][j]);   =>   Texture2D all[6];  use(all[3 * i + j]);
#include "passes/legalize/steps.hpp"
#include "passes/memory/retype.hpp"

#include <algorithm>

namespace whittle::passes {

using namespace ir;

namespace {

class Flattener : public Rewriter {
public:
    Flattener(Builder& out, const Function& source, Ref old, Ref flat, const std::vector<Index>& lengths)
        : Rewriter(out, source), old_(old), flat_(flat), lengths_(lengths) {}

private:
    void visit(Index index) override {
        if (!in_.is_access_chain(Ref::local(index)) || source_.args(index)[0] != old_) return copy(index);
        const Inst& inst = source_[index];
        const Refs args = map_args(index);
        const Ref word = module_.int_type(false);
        Attrs attrs = inst.attrs;
        Ref sum = module_.zero(word);
        for (std::size_t i = 0; i < lengths_.size(); ++i) {
            const Ref given = args[i + 1];
            attrs.flags |= out_.attrs(given).only(Attrs::kNonUniform).flags;
            const Ref term = out_.type(given).width == 32 ? given : out_.emit(Op::UConvert, word, {given});
            sum = out_.emit(Op::IAdd, word,
                            {out_.emit(Op::IMul, word, {sum, module_.constant(word, lengths_[i])}), term});
        }
        Refs chain{flat_, out_.stand_in(sum, attrs)};
        chain.append(RefSpan(args).subspan(1 + lengths_.size()));
        define(index, out_.emit(inst.op, inst.type, chain, attrs));
    }

    Ref old_;
    Ref flat_;
    const std::vector<Index>& lengths_;
};

/// Whether each use of a variable picks one descriptor.
bool is_fully_indexed(Module& module, Ref variable, std::size_t dimensions) {
    return std::ranges::all_of(module.functions, [&](const Function& function) {
        return std::ranges::all_of(function.all(), [&](Index index) {
            return std::ranges::count(function.args(index), variable) == 0 ||
                   (View(module, function).is_access_chain(Ref::local(index)) &&
                    function[index].count > dimensions);
        });
    });
}

}  // namespace

bool flatten_descriptors(Context& context) {
    Module& module = context.module;
    bool changed = false;
    for (const Index i : Range{0, module.global_count()}) {
        const Ref variable = Ref::global(i);
        const Type pointer = module.type(module.global(variable).inst.type);
        if (module.op(variable) != Op::Variable ||
            (pointer.storage != StorageClass::UniformConstant && pointer.storage != StorageClass::Uniform &&
             pointer.storage != StorageClass::StorageBuffer))
            continue;
        std::vector<Index> lengths;
        std::uint64_t count = 1;
        Ref element = pointer.element;
        for (; module.type(element).kind == TypeKind::Array; element = module.type(element).element) {
            lengths.push_back(module.type(element).count);
            count = std::min<std::uint64_t>(count * lengths.back(), Ref::kMaxIndex);
        }
        // Only the first length may be left to the host.
        const bool is_unbounded = module.op(pointer.element) == Op::TypeRuntimeArray;
        const bool is_descriptor =
            pointer.storage != StorageClass::UniformConstant || module.type(element).kind == TypeKind::Handle;
        if (lengths.size() < 2 || !is_descriptor ||
            std::ranges::count(lengths, 0U) != (is_unbounded ? 1 : 0) || count == Ref::kMaxIndex ||
            !is_fully_indexed(module, variable, lengths.size()))
            continue;
        const Ref array = is_unbounded
                              ? module.add(Op::TypeRuntimeArray, {}, Refs{element})
                              : module.add(Op::TypeArray, {},
                                           Refs{element, module.constant(module.int_type(false), count)});
        module.describe_type(array);
        const Ref flat = replace_buffer(context, variable, array);
        for (Function& function : module.functions) {
            if (!function.code.empty() && !function.is_import)
                rewrite<Flattener>(context, function, variable, flat, lengths);
        }
        changed = true;
    }
    return changed;
}

}  // namespace whittle::passes
