#include "analysis/cost_model.hpp"

#include "ir/decorations.hpp"
#include "ir/ops.hpp"
#include "spirv/grammar.hpp"
#include "spirv/operations.hpp"

namespace whittle::analysis {

using namespace ir;
using enum Work;

namespace {

constexpr Index kWidestAccess = 16;
constexpr std::uint64_t kMostAccesses = 1U << 24;

Index scalars(const Module& module, Ref type_ref) {
    const Type type = module.type(type_ref);
    if (type.kind == TypeKind::Struct)
        return type.count == 0 ? 1
                               : std::max<Index>(module.type(module.element_type(type_ref, 0)).lanes(), 1);
    return type.kind == TypeKind::Matrix ? type.count * module.type(type.element).lanes()
                                         : std::max<Index>(type.lanes(), 1);
}

/// One access for each scalar or vector in a type, and for each 16 bytes of a longer vector.
void add_accesses(const Module& module, Ref type_ref, Charge charge, Charges& charges) {
    const Type type = module.type(type_ref);
    if (type.kind == TypeKind::Struct) {
        for (Index i = 0; i < type.count && charges.size() < 256; ++i)
            add_accesses(module, module.element_type(type_ref, i), charge, charges);
    } else if (type.is_aggregate()) {
        charge.count = static_cast<Index>(std::min(std::uint64_t{charge.count} * type.count, kMostAccesses));
        add_accesses(module, type.element, charge, charges);
    } else if (type.kind != TypeKind::Handle) {
        const Index bytes = type.lanes() == 0 ? 8 : type.lanes() * (type.width == 1 ? 4U : type.width / 8U);
        charge.count *= (bytes + kWidestAccess - 1) / kWidestAccess;
        charge.bytes = std::min(bytes, kWidestAccess);
        charges.push_back(charge);
    }
}

bool holds_array(const Module& module, Ref type_ref) {
    const Type type = module.type(type_ref);
    for (Index i = 0; i < type.count && type.kind == TypeKind::Struct; ++i) {
        if (holds_array(module, module.element_type(type_ref, i))) return true;
    }
    return type.kind == TypeKind::Array;
}

/// Other variables live in registers.
bool is_scratch(const View& view, Ref pointer) {
    if (holds_array(view.module(), view.type(pointer).element)) return true;
    for (; view.is_access_chain(pointer); pointer = view.arg(pointer, 0)) {
        Ref type = view.type(view.arg(pointer, 0)).element;
        for (Index i = 1; i < view.arg_count(pointer); ++i) {
            const std::optional<std::uint64_t> index = view.module().scalar(view.arg(pointer, i));
            if (!index || view.module().type(type).kind == TypeKind::Array) return true;
            type = view.module().element_type(type, *index);
        }
    }
    return false;
}

void add_access(const View& view, Ref pointer, bool is_write, Charges& charges) {
    const Module& module = view.module();
    const Type type = view.type(pointer);
    Work kind = is_write ? Store : Load;
    switch (type.storage) {
    case StorageClass::Function:
    case StorageClass::Private:
        if (!is_scratch(view, pointer)) return;
        kind = Scratch;
        break;
    case StorageClass::Input: kind = Input; break;
    case StorageClass::Output: kind = is_write ? Output : Input; break;
    case StorageClass::Workgroup: kind = Shared; break;
    case StorageClass::UniformConstant:
    case StorageClass::PushConstant: kind = Uniform; break;
    case StorageClass::Uniform:
        if (!module.type(innermost_type(module, view.type(view.root(pointer)).element)).is_buffer_block)
            kind = Uniform;
        break;
    default: break;
    }
    add_accesses(module, type.element, {kind, 1, 0, is_write}, charges);
}

Charges formula(Index multiplications, Index additions, Index roots = 0, Index divisions = 0) {
    Charges charges;
    if (multiplications != 0) charges.push_back({Multiplication, multiplications});
    if (additions != 0) charges.push_back({Arithmetic, additions});
    if (roots != 0) charges.push_back({Transcendental, roots});
    if (divisions != 0) charges.push_back({Division, divisions});
    return charges;
}

Charges formula(const spirv::Steps& steps, Index lanes) {
    return formula(lanes * steps.products, lanes * steps.simple, lanes * steps.transcendentals,
                   lanes * steps.divisions);
}

/// `n` is the number of scalars in the result.
Charges arithmetic(const View& view, Op op, RefSpan args, Index n) {
    const Type first = args.empty() || args[0].is_literal() ? Type{} : view.type(args[0]);
    const Index k = std::max<Index>(first.count, 1);
    if (const spirv::Operation* row = spirv::find_operation(op)) return formula(row->steps, n);
    switch (op) {
    case Op::MatrixTimesScalar:
    case Op::OuterProduct: return formula(n, 0);
    case Op::Dot:
    case Op::VectorTimesMatrix:
    case Op::MatrixTimesVector:
    case Op::MatrixTimesMatrix: return formula(n * k, n * (k - 1));
    case Op::Any:
    case Op::All: return formula(0, k - 1);
    case Op::GlslLength: return formula(k, k - 1, 1);
    case Op::GlslDistance: return formula(k, 2 * k - 1, 1);
    case Op::GlslNormalize: return formula(2 * k, k - 1, 1);
    case Op::GlslCross: return formula(6, 3);
    case Op::GlslFaceForward: return formula(k, 2 * k);
    case Op::GlslReflect: return formula(2 * k + 1, 2 * k - 1);
    case Op::GlslRefract: return formula(3 * k + 4, 3 * k + 3, 1);
    case Op::GlslDeterminant: return formula(k * k * k / 2, k * k * k / 4);
    case Op::GlslMatrixInverse: return formula(2 * k * k * k, k * k * k, 0, 1);
    default: return formula(0, n);
    }
}

}  // namespace

Charges work_of(const View& view, Index index) {
    const Function& function = view.function();
    const Inst& inst = function[index];
    const RefSpan args = function.args(index);
    Charges charges;
    if (only_moves(inst.op)) return charges;
    if (traits(inst.op).is_lanewise)
        return formula(spirv::find_operation(inst.op)->steps, scalars(view.module(), inst.type));
    switch (inst.op) {
    case Op::If: return {{Branch, 1}};
    case Op::Switch: return function.is_block(index) ? Charges() : Charges{{Branch, 1}};
    case Op::Repeat: return view.can_exit(index) ? Charges{{Branch, 1}} : Charges();
    case Op::FunctionCall: return {{Call, 1}};
    case Op::ControlBarrier: return {{Barrier, 1}};
    case Op::CopyMemory: add_access(view, args[1], false, charges); [[fallthrough]];
    case Op::Store: add_access(view, args[0], true, charges); return charges;
    case Op::GlslInterpolateAtCentroid:
    case Op::GlslInterpolateAtSample:
    case Op::GlslInterpolateAtOffset:
    case Op::Load: add_access(view, args[0], false, charges); return charges;
    case Op::ImageWrite:
        add_accesses(view.module(), view.type_of(args[2]), {Store, 1, 0, true}, charges);
        return charges;
    case Op::VectorExtractDynamic:
    case Op::VectorInsertDynamic: return formula(0, view.type(args[0]).lanes());
    default: break;
    }
    const spirv::OpInfo& info = spirv::info(inst.op);
    if (inst.effect == Effect::Writes && std::string_view(info.name).starts_with("Atomic"))
        return {{Atomic, 1}};
    if (inst.effect == Effect::Control || !inst.type || view.module().type(inst.type).kind == TypeKind::Void)
        return {};
    if (info.group == spirv::OpClass::Image)
        return {{std::string_view(info.name).starts_with("ImageQuery") ? Uniform : Fetch, 1}};
    return arithmetic(view, inst.op, args, scalars(view.module(), inst.type));
}

std::uint64_t price(const Charges& charges) {
    std::uint64_t sum = 0;
    for (const Charge& charge : charges)
        sum += std::uint64_t{charge.count} * kWork[static_cast<std::size_t>(charge.kind)].weight;
    return sum;
}

std::uint64_t price_of(const View& view, Index index) {
    const Inst& inst = view.function()[index];
    if (traits(inst.op).is_lanewise) return price_of(inst.op) * scalars(view.module(), inst.type);
    return only_moves(inst.op) ? 0 : price(work_of(view, index));
}

std::uint64_t price_of(Op op) {
    const spirv::Operation* row = spirv::find_operation(op);
    if (row == nullptr) return 0;
    const auto weight = [](Work kind) { return std::uint64_t{kWork[static_cast<std::size_t>(kind)].weight}; };
    return row->steps.products * weight(Multiplication) + row->steps.simple * weight(Arithmetic) +
           row->steps.transcendentals * weight(Transcendental) + row->steps.divisions * weight(Division);
}

}  // namespace whittle::analysis
