#include "ir/ops.hpp"

#include "spirv/grammar.hpp"
#include "spirv/operations.hpp"

namespace whittle::ir {
namespace {

using Table = std::array<OpTraits, spirv::kOpCount>;

// clang-format off
constexpr Table make_table() {
    Table table{};
    const auto give = [&](Effect effect, std::initializer_list<Op> ops) {
        for (const Op op : ops) table[static_cast<std::size_t>(op)].effect = effect;
    };
    const auto mark = [&](bool OpTraits::*trait, std::initializer_list<Op> ops) {
        for (const Op op : ops) table[static_cast<std::size_t>(op)].*trait = true;
    };
    using enum Op;

    for (const spirv::Operation& row : spirv::kOperations) {
        using enum spirv::Operation::Trait;
        table[static_cast<std::size_t>(row.op)] = {
            row.has(kPartial) ? Effect::Partial : Effect::Pure, !row.has(kPair), row.has(kCommutative),
            row.has(kComparison), row.has(kIgnoresSign), row.has(kApproximate), row.has(kGaps)};
    }
    mark(&OpTraits::is_commutative, {Dot});
    mark(&OpTraits::has_gaps, {GlslMatrixInverse, GlslFrexpStruct, Undef});
    give(Effect::Pure, {
        CopyObject, CopyLogical, Bitcast, VectorShuffle, CompositeConstruct, CompositeExtract, CompositeInsert,
        Transpose, MatrixTimesScalar, VectorTimesMatrix, MatrixTimesVector, MatrixTimesMatrix, OuterProduct, Dot,
        IAddCarry, ISubBorrow, SDot, UDot, SUDot, SDotAccSat, UDotAccSat, SUDotAccSat,
        Any, All, ConvertPtrToU, ConvertUToPtr, SampledImage, Image, ImageSparseTexelsResident,
        GlslDeterminant, GlslMatrixInverse, GlslModfStruct, GlslFrexpStruct, GlslPackSnorm4x8, GlslPackUnorm4x8,
        GlslPackSnorm2x16, GlslPackUnorm2x16, GlslPackHalf2x16, GlslPackDouble2x32, GlslUnpackSnorm2x16,
        GlslUnpackUnorm2x16, GlslUnpackHalf2x16, GlslUnpackSnorm4x8, GlslUnpackUnorm4x8, GlslUnpackDouble2x32,
        GlslLength, GlslDistance, GlslCross, GlslNormalize, GlslFaceForward, GlslReflect, GlslRefract});
    give(Effect::Partial, {
        VectorExtractDynamic, VectorInsertDynamic, AccessChain, InBoundsAccessChain,
        PtrAccessChain, ArrayLength, ImageTexelPointer, ImageSampleExplicitLod, ImageSampleDrefExplicitLod,
        ImageSampleProjExplicitLod, ImageSampleProjDrefExplicitLod, ImageFetch, ImageQuerySizeLod, ImageQuerySize,
        ImageQueryLevels, ImageQuerySamples, ImageSparseSampleExplicitLod, ImageSparseSampleDrefExplicitLod,
        ImageSparseFetch, CooperativeMatrixLengthKHR, CooperativeMatrixLengthNV});
    // A gather with a bias takes derivatives.
    give(Effect::Convergent, {
        ImageSampleImplicitLod, ImageSampleDrefImplicitLod, ImageSampleProjImplicitLod,
        ImageSampleProjDrefImplicitLod, ImageSparseSampleImplicitLod, ImageSparseSampleDrefImplicitLod, ImageGather,
        ImageDrefGather, ImageSparseGather, ImageSparseDrefGather, ImageQueryLod, DPdx, DPdy, Fwidth, DPdxFine,
        DPdyFine, FwidthFine, DPdxCoarse, DPdyCoarse, FwidthCoarse, GlslInterpolateAtCentroid,
        GlslInterpolateAtSample, GlslInterpolateAtOffset});
    give(Effect::Reads, {Load, ImageRead, ImageSparseRead});
    mark(&OpTraits::reads_texels, {
        ImageRead, ImageSparseRead, ImageFetch, ImageSparseFetch, ImageGather, ImageDrefGather, ImageSparseGather,
        ImageSparseDrefGather, ImageSampleExplicitLod, ImageSampleDrefExplicitLod, ImageSampleProjExplicitLod,
        ImageSampleProjDrefExplicitLod, ImageSparseSampleExplicitLod, ImageSparseSampleDrefExplicitLod,
        ImageSampleImplicitLod, ImageSampleDrefImplicitLod, ImageSampleProjImplicitLod,
        ImageSampleProjDrefImplicitLod, ImageSparseSampleImplicitLod, ImageSparseSampleDrefImplicitLod});
    give(Effect::Control, {If, Else, Loop, Continue, Repeat, Switch, Case, End, Jump, Phi, FunctionParameter, Variable});
    give(Effect::Pure, {Nop});
    mark(&OpTraits::is_terminator, {
        Jump, Repeat, Return, ReturnValue, Unreachable, Kill, TerminateInvocation, IgnoreIntersectionKHR,
        TerminateRayKHR, EmitMeshTasksEXT, AbortKHR});
    return table;
}
// clang-format on

bool is_safe_divisor(const Module& module, Ref divisor) {
    const std::optional<std::uint64_t> value = module.splat_value(divisor);
    return value && *value != 0 && *value != lane_mask(module.type(module.global(divisor).inst.type).width);
}

bool indices_in_bounds(const View& view, Ref base, RefSpan indices) {
    Ref type = view.type(base).element;
    for (const Ref index : indices) {
        const std::optional<std::uint64_t> value = view.module().scalar(index);
        type = value ? view.module().element_type(type, *value) : Ref();
        if (!type) return false;
    }
    return true;
}

bool reads_ordered_texels(const Module& module, const Node& node) {
    constexpr auto kOrdered = static_cast<std::uint32_t>(spirv::ImageOperands::NonPrivateTexel) |
                              static_cast<std::uint32_t>(spirv::ImageOperands::VolatileTexel);
    const auto mask =
        std::find_if(node.args.begin(), node.args.end(), [](Ref arg) { return arg.is_literal(); });
    return mask != node.args.end() && (module.word(*mask) & kOrdered) != 0;
}

/// A shift or a bit field, by constants that fit.
bool stays_in_its_word(const View& view, Ref value) {
    const Op op = view.op(value);
    const bool is_field = op == Op::BitFieldUExtract || op == Op::BitFieldSExtract;
    if (!is_field && op != Op::ShiftRightLogical && op != Op::ShiftRightArithmetic &&
        op != Op::ShiftLeftLogical)
        return false;
    const std::uint64_t width = view.type(value).width;
    const std::optional<std::uint64_t> offset = view.module().splat_value(view.arg(value, 1));
    const std::optional<std::uint64_t> count = is_field ? view.module().splat_value(view.arg(value, 2)) : 1;
    return offset && count && *offset < width && *count <= width - *offset;
}

bool is_set_by_host(const View& view, Ref pointer) {
    const StorageClass storage = view.type(pointer).storage;
    return storage != StorageClass::Private && storage != StorageClass::Function &&
           is_read_only(view, pointer);
}

Effect load_effect(const View& view, const Node& node) {
    const Ref pointer = node.args[0];
    const bool is_plain_variable =
        pointer.is_local() && view.op(pointer) == Op::Variable && node.args.size() == 1;
    if (is_plain_variable && !view.module().has_ordered_memory) return Effect::Reads;
    if (is_ordered_access(view, node.op, node.args)) return Effect::Writes;
    if (!is_read_only(view, pointer)) return Effect::Reads;
    // A descriptor that the source never reaches may be unbound.
    const StorageClass storage = view.type(pointer).storage;
    const bool always_there =
        storage == StorageClass::Input || storage == StorageClass::PushConstant ||
        storage == StorageClass::Private ||
        (storage == StorageClass::UniformConstant && view.module().type(node.type).is_plain);
    return always_there && is_in_bounds(view, pointer) ? Effect::Pure : Effect::Partial;
}

}  // namespace

constexpr Table kTraits = make_table();

bool is_in_bounds(const View& view, Ref pointer) {
    for (; view.is_access_chain(pointer); pointer = view.arg(pointer, 0)) {
        if (view.effect(pointer) != Effect::Pure) return false;
    }
    return view.op(pointer) == Op::Variable;
}

bool is_texel_buffer(const View& view, Ref image) {
    const Module& module = view.module();
    Ref type = view.type_of(image);
    if (module.op(type) == Op::TypeSampledImage) type = module.arg(type, 0);
    return module.op(type) == Op::TypeImage &&
           static_cast<spirv::Dim>(module.word(module.arg(type, 1))) == spirv::Dim::Buffer;
}

bool are_opposites(const View& view, Ref a, Ref b) {
    constexpr std::array<std::pair<Op, Op>, 5> kOpposites{{{Op::IEqual, Op::INotEqual},
                                                           {Op::ULessThan, Op::UGreaterThanEqual},
                                                           {Op::UGreaterThan, Op::ULessThanEqual},
                                                           {Op::SLessThan, Op::SGreaterThanEqual},
                                                           {Op::SGreaterThan, Op::SLessThanEqual}}};
    const auto is_pair = [&](Ref first, Ref second) {
        return std::ranges::count(kOpposites, std::pair(view.op(first), view.op(second))) != 0;
    };
    return traits(view.op(a)).is_comparison && (is_pair(a, b) || is_pair(b, a)) &&
           view.attrs(a) == view.attrs(b) && view.arg(a, 0) == view.arg(b, 0) &&
           view.arg(a, 1) == view.arg(b, 1);
}

bool may_be_out_of_range(const View& view, Ref pointer) {
    const StorageClass storage = view.type(pointer).storage;
    return (storage == StorageClass::Uniform || storage == StorageClass::StorageBuffer) &&
           !view.module().assumes_in_bounds;
}

bool is_read_only(const View& view, Ref pointer) {
    const Ref root = view.root(pointer);
    const Type type = view.type(root);
    if (type.kind != TypeKind::Pointer) return false;
    const bool is_variable = root.is_global() && view.op(root) == Op::Variable;
    switch (type.storage) {
    case StorageClass::UniformConstant:
    case StorageClass::PushConstant:
    case StorageClass::ShaderRecordBufferKHR: return true;
    case StorageClass::Input: return is_variable;
    case StorageClass::Uniform: return is_variable && !view.module().type(type.element).is_buffer_block;
    case StorageClass::Private: return is_variable && view.module().global(root).is_read_only;
    default: return false;
    }
}

bool is_ordered_access(const View& view, Op op, RefSpan args) {
    const Module& module = view.module();
    constexpr auto kHarmless = static_cast<std::uint32_t>(spirv::MemoryAccess::Aligned) |
                               static_cast<std::uint32_t>(spirv::MemoryAccess::Nontemporal);
    const std::size_t mask_at = op == Op::Load ? 1 : 2;
    if (args.size() > mask_at && (module.word(args[mask_at]) & ~kHarmless) != 0) return true;

    const Ref root = view.root(args[0]);
    const Type type = view.type(root);
    if (type.kind != TypeKind::Pointer) return true;
    switch (type.storage) {
    case StorageClass::UniformConstant: return false;  // a coherent image is about its texels, not its handle
    case StorageClass::Function:
        // Volatile is the only decoration that the IR does not interpret and that matters here.
        return module.has_ordered_memory &&
               (view.attrs(root).extra != 0 || module.type(type.element).is_ordered);
    case StorageClass::Private:
    case StorageClass::Input:
    case StorageClass::Output:
    case StorageClass::Uniform:
    case StorageClass::PushConstant:
    case StorageClass::StorageBuffer:
    case StorageClass::PhysicalStorageBuffer:
    case StorageClass::Workgroup:
    case StorageClass::TaskPayloadWorkgroupEXT:
    case StorageClass::CallableDataKHR:
    case StorageClass::IncomingCallableDataKHR:
    case StorageClass::RayPayloadKHR:
    case StorageClass::IncomingRayPayloadKHR:
    case StorageClass::HitAttributeKHR:
    case StorageClass::ShaderRecordBufferKHR: break;
    default: return true;
    }
    if (!root.is_global()) return module.has_ordered_memory;
    return module.global(root).is_ordered || module.type(type.element).is_ordered;
}

Effect effect_of(const View& view, const Node& node) {
    const Module& module = view.module();
    const Effect effect = traits(node.op).effect;
    switch (node.op) {
    case Op::Load: return load_effect(view, node);
    case Op::ImageRead:
    case Op::ImageSparseRead: return module.has_ordered_memory ? Effect::Writes : effect;
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
        return indices_in_bounds(view, node.args[0], node.args.subspan(1)) ? Effect::Pure : effect;
    case Op::UDiv:
    case Op::SDiv:
    case Op::UMod:
    case Op::SRem:
    case Op::SMod: return is_safe_divisor(module, node.args[1]) ? Effect::Pure : effect;
    default: break;
    }
    if (effect != Effect::Pure) {
        if (!traits(node.op).reads_texels) return effect;
        if (module.has_ordered_memory && reads_ordered_texels(module, node)) return Effect::Writes;
        return module.images_can_change || is_texel_buffer(view, node.args[0]) ? Effect::Reads : effect;
    }
    // Arithmetic on a cooperative matrix is the work of a whole subgroup.
    if (module.type(node.type).kind == TypeKind::Other) return Effect::Convergent;
    // A decoration such as NoSignedWrap can make some operands undefined.
    return node.attrs.extra != 0 ? Effect::Partial : effect;
}

bool is_always_defined(const View& view, Ref value, Ref given) {
    constexpr std::size_t kLargestCone = 128;
    Refs cone{value};
    for (std::size_t done = 0; done < cone.size(); ++done) {
        const Ref at = cone[done];
        if (at == given) continue;
        const Op op = view.op(at);
        if (done == kLargestCone || (traits(op).has_gaps && !stays_in_its_word(view, at))) return false;
        if (op == Op::Load) {
            if (!is_set_by_host(view, view.arg(at, 0))) return false;
            continue;
        }
        if (at.is_local() && view.effect(at) != Effect::Pure) return false;
        for (const Ref arg : view.args(at)) {
            if (op == Op::VectorShuffle && arg.is_literal() && view.module().word(arg) == ~0U) return false;
            if (!arg.is_literal() && std::ranges::count(cone, arg) == 0) cone.push_back(arg);
        }
    }
    return true;
}

}  // namespace whittle::ir
