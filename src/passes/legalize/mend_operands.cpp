// An HLSL compiler gives every parameter a pointer to Function storage, and does not tell a struct with a
// layout from one without. It also leaves some operands for the optimizer to find.
//
//   chain Function* (shared, 1)           =>   chain Workgroup* (shared, 1)
//   store(pointer to S', S value)         =>   store(pointer, S'(value.a, value.b))
//   interpolateAt(a copy of an input)     =>   interpolateAt(the input)
//   texelPointer(a copy of an image)      =>   texelPointer(the image)
//   sample(…, Offset of a constant)       =>   sample(…, ConstOffset)
#include "passes/legalize/steps.hpp"
#include "spirv/grammar.hpp"

#include <algorithm>
#include <bit>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr auto kOffset = static_cast<std::uint32_t>(spirv::ImageOperands::Offset);
constexpr auto kConstOffset = static_cast<std::uint32_t>(spirv::ImageOperands::ConstOffset);
constexpr auto kGrad = static_cast<std::uint32_t>(spirv::ImageOperands::Grad);
/// Of a value that is converted from one type to another.
constexpr std::size_t kMostParts = 1U << 16;

/// The positions of an image operation's mask and of its Offset.
std::optional<std::pair<std::size_t, std::size_t>> find_offset(const Module& module, Op op, RefSpan args) {
    if (!traits(op).reads_texels) return std::nullopt;
    const auto mask = static_cast<std::size_t>(std::ranges::find_if(args, &Ref::is_literal) - args.begin());
    const std::uint32_t bits = mask < args.size() ? module.word(args[mask]) : 0;
    const std::size_t offset = mask + 1 + static_cast<std::size_t>(std::popcount(bits & (kOffset - 1))) +
                               ((bits & kGrad) != 0 ? 1 : 0);
    if ((bits & (kOffset | kConstOffset)) != kOffset || offset >= args.size()) return std::nullopt;
    return std::pair(mask, offset);
}

class Mender : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    void visit(Index index) override {
        const Inst& inst = source_[index];
        if (inst.effect == Effect::Control) return copy(index);
        Refs args = map_args(index);
        Ref type = inst.type;
        parts_left_ = kMostParts;
        if (in_.is_access_chain(Ref::local(index))) {
            type = type_of_chain(args, type);
        } else if (inst.op == Op::CopyObject && out_.type(args[0]).kind == TypeKind::Pointer) {
            type = out_.type_of(args[0]);
        } else if (inst.op == Op::Load && out_.type(args[0]).element) {
            return define(index,
                          convert(out_.emit(Op::Load, out_.type(args[0]).element, args, inst.attrs), type));
        } else if (inst.op == Op::ImageTexelPointer) {
            args[0] = loaded_if_copy(args[0], StorageClass::UniformConstant);
            if (const Ref pointer = pointer_to(args[0], StorageClass::UniformConstant)) args[0] = pointer;
        } else if (inst.op == Op::Store) {
            args[1] = convert(args[1], out_.type(args[0]).element);
        } else if (inst.op == Op::GlslInterpolateAtCentroid || inst.op == Op::GlslInterpolateAtSample ||
                   inst.op == Op::GlslInterpolateAtOffset) {
            args[0] = loaded_if_copy(args[0], StorageClass::Input);
            if (const Ref value = interpolate(inst, args, args[0])) return define(index, value);
        } else if (const auto found = find_offset(module_, inst.op, args);
                   found && module_.is_constant(args[found->second])) {
            args[found->first] = module_.literal(module_.word(args[found->first]) ^ kOffset ^ kConstOffset);
        }
        define(index, out_.emit(inst.op, type, args, inst.attrs));
    }

    Ref type_of_chain(RefSpan args, Ref declared) {
        const Type base = out_.type(args[0]);
        Ref pointee = base.element;
        for (const Ref index : args.subspan(1)) {
            const Type outer = module_.type(pointee);
            pointee = outer.kind == TypeKind::Struct
                          ? module_.element_type(pointee, module_.scalar(index).value_or(outer.count))
                          : outer.element;
        }
        const Type old = module_.type(declared);
        if (!pointee) pointee = old.element;
        const bool is_right =
            base.kind != TypeKind::Pointer || (base.storage == old.storage && pointee == old.element);
        return is_right ? declared : module_.pointer_type(base.storage, pointee);
    }

    Ref convert(Ref value, Ref type) {
        const Type from = out_.type(value);
        const Type to = module_.type(type);
        if (out_.type_of(value) == type || !to.is_aggregate() || from.kind != to.kind ||
            from.count != to.count || to.count == 0 || to.count > parts_left_)
            return value;
        parts_left_ -= to.count;
        Refs parts;
        for (Index i = 0; i < to.count; ++i)
            parts.push_back(convert(out_.extract(value, i), module_.element_type(type, i)));
        return out_.emit(Op::CompositeConstruct, type, parts);
    }

    /// In place of a pointer to a variable that should be in this storage class: its value, which can be
    /// traced once that variable is promoted.
    Ref loaded_if_copy(Ref pointer, StorageClass wanted) {
        const Type type = out_.type(pointer);
        const bool is_copy = type.kind == TypeKind::Pointer && type.storage != wanted &&
                             out_.op(out_.root(pointer)) == Op::Variable;
        return is_copy ? out_.emit(Op::Load, type.element, {pointer}) : pointer;
    }

    /// To where a value was loaded from, if that is in this storage class.
    Ref pointer_to(Ref value, StorageClass storage) {
        const Op op = out_.op(value);
        if (op == Op::Load)
            return out_.type(out_.arg(value, 0)).storage == storage ? out_.arg(value, 0) : Ref();
        const Ref whole = op == Op::CompositeExtract || op == Op::CopyObject
                              ? pointer_to(out_.arg(value, 0), storage)
                              : Ref();
        if (!whole || op == Op::CopyObject) return whole;
        Refs chain{whole};
        for (const Ref index : out_.args(value, 1))
            chain.push_back(module_.index_constant(module_.word(index)));
        return out_.emit(Op::AccessChain, module_.pointer_type(storage, out_.type_of(value)), chain);
    }

    /// What `inst` gives for `value`; none unless that is made of inputs. Lanes are interpolated one by one.
    Ref interpolate(const Inst& inst, Refs args, Ref value) {
        const Op op = out_.op(value);
        const bool moves_lanes = op == Op::VectorShuffle || op == Op::CompositeConstruct ||
                                 op == Op::CompositeInsert ||
                                 (op == Op::CompositeExtract && out_.type(out_.arg(value, 0)).is_vector());
        if (!moves_lanes || parts_left_ == 0) {
            args[0] = pointer_to(value, StorageClass::Input);
            return args[0] ? out_.emit(inst.op, out_.type_of(value), args, inst.attrs) : Ref();
        }
        --parts_left_;
        Refs parts = out_.args(value);
        for (Ref& part : parts) {
            if (part.is_local()) part = interpolate(inst, args, part);
            if (!part) return {};
        }
        return out_.emit(op, out_.type_of(value), parts);
    }

    std::size_t parts_left_ = 0;
};

}  // namespace

bool mend_operands(Context& context, Function& function) { return rewrite<Mender>(context, function); }

bool has_varying_offset(const View& view) {
    const Function& function = view.function();
    return std::ranges::any_of(function.all(), [&](Index index) {
        const Op op = function[index].op;
        const bool gathers = op == Op::ImageGather || op == Op::ImageDrefGather ||
                             op == Op::ImageSparseGather || op == Op::ImageSparseDrefGather;
        return !gathers && find_offset(view.module(), op, function.args(index));
    });
}

}  // namespace whittle::passes
