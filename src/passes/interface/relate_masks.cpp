// SampleMask is a part of the full coverage mask, and with SampleId it is that sample's bit of it.
//
//   coverage & 1 << id      =>   mask              mask & coverage   =>   mask
//   mask & 1 << id          =>   mask              mask | coverage   =>   coverage
//   mask | 1 << id          =>   1 << id
//
// The interface stays as it is, so the shader must declare both masks.
#include "passes/rewrite.hpp"
#include "spirv/coverage.hpp"

namespace whittle::passes {

using namespace ir;
using spirv::BuiltIn;

namespace {

enum class Role : std::uint8_t { None, Mask, Coverage, OwnBit };

class Relater : public Rewriter {
public:
    Relater(Builder& out, const Function& source, const Decorations& decorations, Ref mask, bool& changed)
        : Rewriter(out, source), decorations_(decorations), mask_(mask), changed_(changed) {}

private:
    Ref uncast(Ref value) const {
        while (in_.op(value) == Op::Bitcast && in_.type(in_.arg(value, 0)).kind == TypeKind::Int)
            value = in_.arg(value, 0);
        return value;
    }

    /// The input whose first word `value` is.
    std::optional<BuiltIn> source_of(Ref value) const {
        Ref whole = uncast(value);
        if (in_.op(whole) == Op::CompositeExtract && module_.word(in_.arg(whole, 1)) == 0)
            whole = in_.arg(whole, 0);
        if (in_.op(whole) != Op::Load) return std::nullopt;
        Ref pointer = in_.arg(whole, 0);
        if (in_.is_access_chain(pointer) && in_.arg_count(pointer) == 2 &&
            module_.scalar(in_.arg(pointer, 1)) == 0U)
            pointer = in_.arg(pointer, 0);
        if (!pointer.is_global() || in_.type(pointer).storage != StorageClass::Input) return std::nullopt;
        return decorations_.built_in(pointer);
    }

    Role role_of(Ref value) const {
        const Ref word = uncast(value);
        if (in_.op(word) == Op::ShiftLeftLogical && module_.scalar(in_.arg(word, 0)) == 1U)
            return source_of(in_.arg(word, 1)) == BuiltIn::SampleId ? Role::OwnBit : Role::None;
        const std::optional<BuiltIn> source = source_of(word);
        return source == BuiltIn::SampleMask    ? Role::Mask
               : source == spirv::kCoverageMask ? Role::Coverage
                                                : Role::None;
    }

    Ref load_mask() {
        const Ref word = module_.type(in_.type(mask_).element).element;
        const Ref first = module_.index_constant(0);
        const Ref place =
            out_.emit(Op::AccessChain, module_.pointer_type(StorageClass::Input, word), {mask_, first});
        return out_.emit(Op::Load, word, {place});
    }

    Ref simpler(Index index) {
        const Inst& inst = source_[index];
        const Type type = module_.type(inst.type);
        if ((inst.op != Op::BitwiseAnd && inst.op != Op::BitwiseOr) || type.kind != TypeKind::Int ||
            type.width != 32 || inst.attrs.pinned())
            return {};
        const RefSpan args = source_.args(index);
        const Role first = role_of(args[0]);
        const Role second = role_of(args[1]);
        if (first == Role::None || second == Role::None || first == second) return {};
        if (inst.op == Op::BitwiseAnd) return load_mask();
        return first == Role::Mask ? map(args[1]) : second == Role::Mask ? map(args[0]) : Ref();
    }

    void visit(Index index) override {
        const Ref value = simpler(index);
        if (!value) return copy(index);
        const Ref type = source_[index].type;
        module_.explain(source_[index].location, "SampleMask is the invocation's part of the coverage mask");
        define(index, out_.type_of(value) == type ? value : out_.emit(Op::Bitcast, type, {value}));
        changed_ = true;
    }

    const Decorations& decorations_;
    Ref mask_;
    bool& changed_;
};

}  // namespace

bool relate_masks(Context& context) {
    Module& module = context.module;
    const auto declares = [&](const Annotation& annotation) {
        return annotation.op == Op::Capability &&
               spirv::Capability{module.words[annotation.words.first]} == spirv::kCoverageCapability;
    };
    if (module.entry_points.size() != 1 || std::ranges::none_of(module.annotations, declares)) return false;
    Ref mask;
    bool has_coverage = false;
    for (const Ref variable : module.entry_points[0].interface) {
        const Type pointer = module.type(module.global(variable).inst.type);
        const std::optional<BuiltIn> built_in = context.decorations().built_in(variable);
        has_coverage |= built_in == spirv::kCoverageMask;
        if (built_in == BuiltIn::SampleMask && pointer.storage == StorageClass::Input &&
            module.type(pointer.element).kind == TypeKind::Array)
            mask = variable;
    }
    bool changed = false;
    for (Function& function : module.functions) {
        if (mask && has_coverage && !function.code.empty() && !function.is_import)
            rewrite<Relater>(context, function, context.decorations(), mask, changed);
    }
    return changed;
}

}  // namespace whittle::passes
