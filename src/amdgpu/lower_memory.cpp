// Pointers, loads, stores, atomics and barriers.
#include "amdgpu/lowering.hpp"
#include "ir/ops.hpp"

#include <numeric>

namespace whittle::amdgpu {
namespace {

// The bits of an intrinsic's cache policy.
constexpr unsigned kGlc = 1;
constexpr unsigned kDlc = 4;

/// The memory semantics that name buffers and images.
constexpr std::uint64_t kDeviceMemory = 0x40 | 0x800;

struct Atomic {
    Op op;
    const char* intrinsic;
    const char* instruction;
};

// clang-format off
constexpr Atomic kAtomics[] = {
    {Op::AtomicIAdd, "add", "add"}, {Op::AtomicIIncrement, "add", "add"}, {Op::AtomicISub, "sub", "sub"}, {Op::AtomicIDecrement, "sub", "sub"},
    {Op::AtomicSMin, "smin", "min"}, {Op::AtomicUMin, "umin", "umin"}, {Op::AtomicSMax, "smax", "max"}, {Op::AtomicUMax, "umax", "umax"},
    {Op::AtomicAnd, "and", "and"}, {Op::AtomicOr, "or", "or"}, {Op::AtomicXor, "xor", "xor"}, {Op::AtomicLoad, "or", "or"},
    {Op::AtomicExchange, "swap", "xchg"}, {Op::AtomicStore, "swap", "xchg"}, {Op::AtomicCompareExchange, "cmpswap", ""},
};
// clang-format on

/// The width in which a scalar is stored.
unsigned stored_width(exec::Cell cell) { return cell.kind == TypeKind::Bool ? 32 : cell.width; }

}  // namespace

Value Lowering::lower_chain() {
    Value pointer = value(args_[0]);
    if (pointer.space == Space::None) unsupported("buffer device addresses");
    Ref type = frame_->view.type(args_[0]).element;
    for (const Ref index : args_.subspan(1)) {
        const std::optional<std::uint64_t> at = module_.scalar(index);
        const auto place = static_cast<Index>(at.value_or(0));
        const Ref outer = std::exchange(
            type, module_.element_type(type, module_.type(type).kind == TypeKind::Struct ? place : 0));
        if (module_.type(outer).kind == TypeKind::Struct) {
            pointer.fixed += pointer.has_layout
                                 ? shapes_.member_offset(outer, place)
                                 : 4 * shapes_.cells(outer).at(shapes_.first_cell(outer, place)).slot;
            pointer.strides = shapes_.member_strides(outer, place);
            continue;
        }
        type = module_.type(outer).element;
        std::uint32_t stride = 1;
        if (pointer.space == Space::Descriptors) {
            for (Ref inner = type; module_.type(inner).kind == TypeKind::Array;
                 inner = module_.type(inner).element)
                stride *= module_.type(inner).count;
        } else {
            stride = pointer.has_layout ? shapes_.stride(outer, pointer.strides) : 4 * shapes_.slots(type);
        }
        pointer.fixed += place * stride;
        if (!at) {
            const Scalar step = apply(Op::IMul, {code_.resize(scalars(index)[0], 32, true), word(stride)});
            pointer.offset = pointer.offset ? apply(Op::IAdd, {pointer.offset, step}) : step;
            pointer.alignment = std::gcd(pointer.alignment, stride);
        }
        if (pointer.space == Space::Descriptors && module_.type(type).kind == TypeKind::Struct)
            pointer = {{},
                       Space::Buffer,
                       descriptor(arguments_.at(pointer.variable.bits()), pointer),
                       {},
                       0,
                       16,
                       true,
                       {},
                       pointer.variable};
    }
    return pointer;
}

/// A pointer of LLVM's, or an offset into a buffer.
Scalar Lowering::address(const Value& pointer, std::uint32_t more) {
    const Scalar fixed = word(pointer.fixed + more);
    if (pointer.space == Space::Buffer)
        return pointer.offset ? apply(Op::IAdd, {pointer.offset, fixed}) : fixed;
    Scalar at = pointer.base;
    for (const Scalar& offset : {pointer.offset, fixed}) {
        if (offset && offset.bits != 0U)
            at = code_.value(at.type, "getelementptr i8, " + at.typed() + ", " + offset.typed());
    }
    return at;
}

std::vector<std::uint32_t> Lowering::offsets_of(const Value& pointer, Ref type) {
    if (pointer.space == Space::None) unsupported("buffer device addresses");
    std::vector<std::uint32_t> offsets;
    if (pointer.has_layout) {
        shapes_.list_offsets(type, pointer.strides, 0, offsets);
    } else {
        for (const exec::Cell cell : shapes_.cells(type)) offsets.push_back(4 * cell.slot);
    }
    return offsets;
}

/// Returns the cache policy. Coherent and volatile accesses pass the caches that one compute unit has to
/// itself. LLVM's passes do not read that policy, so a fence, which makes no code, stops them from merging
/// such accesses or moving them out of a loop.
unsigned Lowering::begin_access(bool is_ordered, bool loads) {
    if (!is_ordered) return 0;
    code_.line("fence syncscope(\"singlethread\") seq_cst");
    const bool has_second_level = generation_ == Generation::Gfx10 || generation_ == Generation::Gfx10_3;
    return kGlc | (loads && has_second_level ? kDlc : 0);
}

/// A pointer operand of the load, store or copy that is being lowered.
Value Lowering::accessed(Index operand, Op op) {
    Value pointer = value(args_[operand]);
    pointer.is_ordered = ir::is_ordered_access(frame_->view, op, args_) ||
                         ir::is_ordered_access(frame_->view, Op::Load, args_.subspan(operand, 1));
    return pointer;
}

/// Up to 32 bits of a buffer. LLVM joins neighbouring loads.
Scalar Lowering::load_piece(const Value& pointer, std::uint32_t offset, unsigned width) {
    const Scalar at = address(pointer, offset);
    if (width == 32 && !pointer.is_ordered && ir::is_read_only(frame_->view, pointer.variable))
        return code_.call("i32", "amdgcn.s.buffer.load.i32", {pointer.base, at, word(0)});
    return code_.call(int_type(width), "amdgcn.raw.buffer.load" + mangled(int_type(width)),
                      {pointer.base, at, word(0), word(begin_access(pointer.is_ordered, true))});
}

Scalars Lowering::load(const Value& pointer, Ref type) {
    if (pointer.space == Space::Descriptors) {
        if (module_.type(type).kind != TypeKind::Handle)
            unsupported("a load of a whole array of descriptors");
        const std::size_t first = arguments_.at(pointer.variable.bits());
        Scalars handles{descriptor(first, pointer)};
        if (module_.op(type) == Op::TypeSampledImage)
            handles.push_back(result_.arguments[first].kind == "image" ? descriptor(first + 1, pointer)
                                                                       : handles[0]);
        return handles;
    }
    if (pointer.variable &&
        shapes_.decorations.built_in(pointer.variable) == spirv::BuiltIn::HelperInvocation)
        return *lower_fragment(Op::IsHelperInvocationEXT, type);  // a demotion changes it
    if (pointer.space == Space::Memory) begin_access(pointer.is_ordered, true);
    const std::vector<std::uint32_t> offsets = offsets_of(pointer, type);
    const exec::Cells& cells = shapes_.cells(type);
    Scalars result;
    while (result.size() < cells.size()) {
        const std::size_t i = result.size();
        const unsigned width = stored_width(cells[i]);
        const std::string stored = cells[i].kind == TypeKind::Bool ? "i32" : type_of(cells[i]);
        // Two halves that come in one word can go to an image instruction as they are.
        const bool is_pair = width == 16 && i + 1 < cells.size() && type_of(cells[i + 1]) == stored &&
                             offsets[i + 1] == offsets[i] + 2 &&
                             std::gcd(pointer.alignment, pointer.fixed + offsets[i]) % 4 == 0;
        Scalars pieces;
        if (pointer.space == Space::Memory) pieces = {code_.load(stored, address(pointer, offsets[i]))};
        for (unsigned bit = 0; pointer.space == Space::Buffer && bit < width; bit += 32)
            pieces.push_back(load_piece(pointer, offsets[i] + bit / 8, is_pair ? 32 : std::min(width, 32U)));
        for (const Scalar& loaded : reinterpret(pieces, stored))
            result.push_back(cells[i].kind == TypeKind::Bool ? apply(Op::INotEqual, {loaded, word(0)})
                                                             : loaded);
    }
    return result;
}

void Lowering::store(const Value& pointer, Ref type, const Scalars& from) {
    if (pointer.space == Space::Memory) begin_access(pointer.is_ordered, false);
    const std::vector<std::uint32_t> offsets = offsets_of(pointer, type);
    for (std::size_t i = 0; i < from.size(); ++i) {
        const Scalar stored = from[i].type == "i1" ? code_.resize(from[i], 32) : from[i];
        if (pointer.space == Space::Memory) {
            code_.store(stored, address(pointer, offsets[i]));
            continue;
        }
        std::uint32_t offset = offsets[i];
        for (const Scalar& piece : reinterpret({stored}, int_type(std::min(stored.width(), 32U)))) {
            code_.call("void", "amdgcn.raw.buffer.store" + mangled(piece.type),
                       {piece, pointer.base, address(pointer, std::exchange(offset, offset + 4)), word(0),
                        word(begin_access(pointer.is_ordered, false))});
        }
    }
}

Scalars Lowering::lower_atomic(Op op, Ref type) {
    const Atomic* atomic = std::ranges::find(kAtomics, op, &Atomic::op);
    const Value& pointer = value(args_[0]);
    if (atomic == std::end(kAtomics) || pointer.space == Space::None) unsupported(op);
    const Ref held = frame_->view.type(args_[0]).element;
    const std::string bits = int_type(module_.type(held).width);
    const bool compares = op == Op::AtomicCompareExchange;
    Scalars operands{args_.size() == 3 ? constant(bits, op == Op::AtomicLoad ? 0 : 1)
                                       : code_.bitcast(arg(compares ? 4 : 3)[0], bits)};
    if (compares) operands.push_back(arg(5)[0]);
    // Its semantics are those of a barrier on each side.
    const std::uint64_t semantics = module_.scalar(args_[2]).value_or(kDeviceMemory);
    const auto fence = [&] {
        if (semantics != 0) code_.line("fence syncscope(\"agent\") acq_rel");
    };
    fence();
    Scalar old;
    if (pointer.space == Space::Memory && compares) {
        const Scalar both =
            code_.value('{' + bits + ", i1}", "cmpxchg " + address(pointer, 0).typed() + ", " +
                                                  operands[1].typed() + ", " + operands[0].typed() +
                                                  " syncscope(\"workgroup\") monotonic monotonic");
        old = code_.value(bits, "extractvalue " + both.typed() + ", 0");
    } else if (pointer.space == Space::Memory) {
        old = code_.value(bits, std::string("atomicrmw ") + atomic->instruction + ' ' +
                                    address(pointer, 0).typed() + ", " + operands[0].typed() +
                                    " syncscope(\"workgroup\") monotonic");
    } else {
        std::string name = std::string(".atomic.") + atomic->intrinsic;
        if (pointer.space == Space::Buffer) {
            name = "raw.buffer" + name + mangled(bits);
            operands.insert(operands.end(), {pointer.base, address(pointer, 0)});
        } else if (pointer.base.type == kBufferType) {
            name = "struct.buffer" + name + mangled(bits);
            operands.insert(operands.end(), {pointer.base, pointer.scalars[0], word(0)});
        } else {
            name = "image" + name + '.' + name_of(static_cast<Dim>(pointer.fixed)) + mangled(bits) + ".i32";
            operands.insert(operands.end(), pointer.scalars.begin(), pointer.scalars.end());
            operands.push_back(pointer.base);
        }
        operands.insert(operands.end(), 2, word(0));
        old = code_.call(bits, "amdgcn." + name, operands);
    }
    fence();
    return type ? Scalars{code_.bitcast(old, lane_type(held))} : Scalars{};
}

void Lowering::lower_barrier(Op op) {
    const bool reaches_device =
        (module_.scalar(args_.back()).value_or(kDeviceMemory) & kDeviceMemory) != 0 &&
        module_.scalar(args_[args_.size() - 2]) != static_cast<Index>(spirv::Scope::Workgroup);
    const std::string fence =
        std::string("fence syncscope(\"") + (reaches_device ? "agent" : "workgroup") + "\") ";
    if (op == Op::MemoryBarrier || module_.scalar(args_[0]) != static_cast<Index>(spirv::Scope::Workgroup))
        return code_.line(fence + "acq_rel");
    code_.line(fence + "release");
    code_.call("void", "amdgcn.s.barrier", {});
    code_.line(fence + "acquire");
}

std::optional<Scalars> Lowering::lower_memory(Op op, Ref type) {
    if (std::string_view(spirv::info(op).name).starts_with("Atomic")) return lower_atomic(op, type);
    const Ref held = !args_.empty() && !args_[0].is_literal() ? frame_->view.type(args_[0]).element : Ref();
    switch (op) {
    case Op::Load: return load(accessed(0, op), type);
    case Op::Store: store(accessed(0, op), held, arg(1)); return Scalars{};
    case Op::CopyMemory: store(accessed(0, op), held, load(accessed(1, op), held)); return Scalars{};
    case Op::ControlBarrier:
    case Op::MemoryBarrier: lower_barrier(op); return Scalars{};
    case Op::ArrayLength: {
        // The third word of a buffer's descriptor is its size.
        const Scalar first = word(shapes_.member_offset(held, literal(1)));
        const Scalar size = apply(Op::GlslUMax, {code_.element(value(args_[0]).base, 2), first});
        const Scalar stride = word(std::max(shapes_.stride(module_.element_type(held, literal(1)), {}), 1U));
        return Scalars{apply(Op::UDiv, {apply(Op::ISub, {size, first}), stride})};
    }
    default: return std::nullopt;
    }
}

}  // namespace whittle::amdgpu
