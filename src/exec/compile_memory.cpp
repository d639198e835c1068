// Pointers, loads, stores and atomics.
#include "exec/compiler.hpp"
#include "ir/ops.hpp"
#include "spirv/evaluate.hpp"
#include "support/error.hpp"

#include <mutex>
#include <utility>

namespace whittle::exec {

using spirv::StorageClass;

namespace {

/// For each scalar of a type, how many of its vector come after it.
void list_followers(const ir::Module& module, Ref type_ref, std::vector<Index>& followers) {
    const ir::Type type = module.type(type_ref);
    if (type.kind == TypeKind::Pointer) return followers.push_back(0);
    for (Index lane = type.lanes(); lane-- > 0;) followers.push_back(lane);
    for (Index i = 0; type.lanes() == 0 && i < type.count; ++i)
        list_followers(module, module.element_type(type_ref, i), followers);
}

/// An index that is not constant.
struct Term {
    Cell index;
    std::uint32_t stride;
    std::uint32_t count;       // 0 if there is no bound
    bool ends_buffer = false;  // it is into a buffer's runtime array, and so the first of its chain
};

/// Adds `index * stride + fixed` to each offset. An index from `limit` on, or a sum that overflows, leads
/// nowhere. Returns whether one does.
WHITTLE_OVER_LANES bool advance(std::uint32_t* to, const std::uint32_t* from, const std::uint32_t* index,
                                const std::uint32_t* mask, Index lanes,
                                std::array<std::uint32_t, 3> stride_limit_fixed) {
    const auto [stride, limit, fixed] = stride_limit_fixed;
    std::uint32_t highest = 0;
    for (Index i = 0; i < lanes; ++i) {
        const std::uint32_t sum = from[i] + index[i] * stride + fixed;
        const std::uint32_t offset = index[i] < limit && sum >= from[i] ? sum : kNowhere;
        to[i] = (offset & mask[i]) | (to[i] & ~mask[i]);
        highest = std::max(highest, offset & mask[i]);
    }
    return highest == kNowhere;
}

/// A device may let an offset wrap at 32 bits. So one that overflows is outside its buffer only if it is
/// outside then too.
void settle_overflows(Machine& machine, Cell out, Cell base, const Term& term, std::uint32_t fixed) {
    machine.for_active([&](Index lane) {
        const std::uint32_t from = machine.reg(base.slot)[lane];
        const std::uint32_t number = machine.reg(base.slot + 1)[lane];
        std::uint32_t& offset = machine.reg(out.slot)[lane];
        if (offset != kNowhere || from == kNowhere || number >= machine.descriptors.size()) return;
        const std::uint32_t wrapped = from + machine.reg(term.index.slot)[lane] * term.stride + fixed;
        if (wrapped >= machine.descriptors[number].memory.bytes.size()) offset = kBeyond;
    });
}

/// There is at least one term, and each has a 32-bit index.
std::function<void(Machine&)> chain_step(Cell out, Cell base, std::uint64_t offset,
                                         const std::vector<Term>& terms) {
    return [=](Machine& machine) {
        machine.require_defined(base);
        machine.copy({out.slot + 1, TypeKind::Int, 32}, {base.slot + 1, TypeKind::Int, 32});
        auto fixed = static_cast<std::uint32_t>(std::min<std::uint64_t>(offset, kNowhere));
        Index from = base.slot;
        for (const Term& term : terms) {
            machine.require_defined(term.index);
            const std::uint32_t limit = std::min(term.count != 0 ? term.count : kNowhere >> 1,
                                                 (kNowhere - fixed) / std::max(term.stride, 1U));
            const bool strays = advance(machine.reg(out.slot), machine.reg(std::exchange(from, out.slot)),
                                        machine.reg(term.index.slot), machine.mask(), machine.lanes,
                                        {term.stride, limit, fixed});
            if (strays && term.ends_buffer) settle_overflows(machine, out, base, term, fixed);
            fixed = 0;
        }
    };
}

Op operation_of_atomic(Op op) {
    switch (op) {
    case Op::AtomicIIncrement:
    case Op::AtomicIAdd: return Op::IAdd;
    case Op::AtomicIDecrement:
    case Op::AtomicISub: return Op::ISub;
    case Op::AtomicSMin: return Op::GlslSMin;
    case Op::AtomicUMin: return Op::GlslUMin;
    case Op::AtomicSMax: return Op::GlslSMax;
    case Op::AtomicUMax: return Op::GlslUMax;
    case Op::AtomicAnd: return Op::BitwiseAnd;
    case Op::AtomicOr: return Op::BitwiseOr;
    case Op::AtomicXor: return Op::BitwiseXor;
    case Op::AtomicFAddEXT: return Op::FAdd;
    case Op::AtomicFMinEXT: return Op::GlslNMin;
    case Op::AtomicFMaxEXT: return Op::GlslNMax;
    default: return Op::Nop;
    }
}

}  // namespace

bool is_robust(StorageClass storage) {
    return storage == StorageClass::Uniform || storage == StorageClass::StorageBuffer ||
           storage == StorageClass::Image;
}

std::vector<Place> Compiler::places_of(Ref pointer_ref) {
    const Value& pointer = value(pointer_ref);
    const ir::Type type = view_->type(pointer_ref);
    const Sharing sharing =
        ir::is_ordered_access(*view_, Op::Load, {&pointer_ref, 1}) ? Sharing::Coherent : Sharing::Plain;
    std::vector<Place> places;
    for (const Cell cell : shapes_.cells(type.element))
        places.push_back({pointer.space, pointer.cells[0], cell.slot, cell, sharing});
    if (pointer.space != Space::Buffer) return places;
    std::vector<std::uint32_t> offsets;
    std::vector<Index> followers;
    shapes_.list_offsets(type.element, pointer.strides, 0, offsets);
    list_followers(module_, type.element, followers);
    const Op op = code_.sites[site_].op;
    const Index mask = op == Op::Load ? 1 : 2;
    const bool is_aligned = (op == Op::Load || op == Op::Store) && args_.size() > mask + 1 &&
                            (literal(mask) & static_cast<Index>(spirv::MemoryAccess::Aligned)) != 0;
    for (std::size_t i = 0; i < places.size(); ++i) {
        places[i].offset = offsets[i];
        places[i].is_robust = is_robust(type.storage);
        places[i].end = offsets[i + followers[i]] + places[i].like.width / 8U;
        if (type.storage == StorageClass::PhysicalStorageBuffer)
            places[i].alignment = std::max(is_aligned ? literal(mask + 1) : places[0].like.width / 8U, 1U);
    }
    return places;
}

Space Compiler::space_of(Ref pointer_type) const {
    const ir::Type pointer = module_.type(pointer_type);
    if (pointer.kind != TypeKind::Pointer) return Space::Registers;
    switch (pointer.storage) {
    case StorageClass::Function:
    case StorageClass::Private:
    case StorageClass::RayPayloadKHR:
    case StorageClass::IncomingRayPayloadKHR:
    case StorageClass::CallableDataKHR:
    case StorageClass::IncomingCallableDataKHR:
    case StorageClass::HitAttributeKHR:
    case StorageClass::Input: return Space::Registers;
    case StorageClass::Output: return has_workgroups(code_.stage) ? Space::Shared : Space::Registers;
    case StorageClass::TaskPayloadWorkgroupEXT:
        return code_.stage == spirv::ExecutionModel::TaskEXT ? Space::Shared : Space::Registers;
    case StorageClass::UniformConstant:
        return module_.type(ir::innermost_type(module_, pointer.element)).kind == TypeKind::Handle
                   ? Space::Descriptors
                   : Space::Registers;
    case StorageClass::Workgroup: return Space::Shared;
    case StorageClass::Uniform:
    case StorageClass::StorageBuffer: {
        const Ref held = ir::innermost_type(module_, pointer.element);
        const bool is_block =
            shapes_.decorations.find(held, spirv::Decoration::Block) || module_.type(held).is_buffer_block;
        return is_block && held != pointer.element ? Space::Descriptors : Space::Buffer;
    }
    case StorageClass::PushConstant:
    case StorageClass::ShaderRecordBufferKHR:
    case StorageClass::PhysicalStorageBuffer:
    case StorageClass::Image: return Space::Buffer;
    default:
        throw Unsupported(
            "the executor has no storage class " +
            spirv::enumerant_name(spirv::Kind::StorageClass, static_cast<std::uint32_t>(pointer.storage)));
    }
}

Cells Compiler::cells_at(Index slot, Ref type) {
    Cells result = shapes_.cells(type);
    for (Cell& cell : result) cell.slot += slot;
    return result;
}

/// The element of an array of descriptors that an index leads to, or kNowhere.
Cell Compiler::pick_descriptor(Cell index, Cell count, const ir::Type& array, Index stride) {
    const Cell out = fresh(TypeKind::Int, 32);
    emit([=, is_endless = array.count == 0](Machine& machine) {
        machine.for_active([&](Index lane) {
            const std::uint64_t wanted = machine.get(index, lane);
            const std::uint64_t given = machine.get(count, lane) / std::max(stride, 1U);
            const bool repeats = is_endless && given != 0 && machine.options.repeats_descriptors;
            machine.set(out, lane,
                        repeats          ? wanted % given
                        : wanted < given ? wanted
                                         : kNowhere,
                        machine.poison(index, lane));
        });
    });
    return out;
}

/// OpRawAccessChainNV: a buffer, a stride, an index and an offset.
Value Compiler::compile_raw_chain() {
    Value result = value(args_[0]);
    const auto stride = static_cast<std::uint32_t>(module_.scalar(args_[1]).value_or(0));
    for (const Term& term : {Term{arg(2)[0], stride, 0, true}, Term{arg(3)[0], 1, 0, true}}) {
        const Cell base = std::exchange(result.cells[0], fresh(TypeKind::Int, 64));
        emit(chain_step(result.cells[0], base, 0, {term}));
    }
    return result;
}

/// The pointer of OpPtrAccessChain, moved by its first index.
Value Compiler::step_pointer() {
    Value result = value(args_[0]);
    const std::optional<std::uint32_t> stride =
        shapes_.decorations.find(view_->type_of(args_[0]), spirv::Decoration::ArrayStride);
    if (module_.scalar(args_[1]) == 0U) return result;
    if (result.space != Space::Buffer || !stride) unsupported(Op::PtrAccessChain);
    const Cell bytes = apply(Op::IMul, {convert(Op::SConvert, arg(1)[0], TypeKind::Int, 64),
                                        constant(TypeKind::Int, 64, *stride)});
    const Cell out = fresh(TypeKind::Int, 64);
    emit([=, base = result.cells[0]](Machine& machine) {
        machine.for_active([&](Index lane) {
            const std::uint64_t from = machine.get(base, lane);
            const std::uint64_t to = from + machine.get(bytes, lane);
            const bool stays = from >> 32 == to >> 32 && static_cast<std::uint32_t>(from) != kNowhere;
            machine.set(out, lane, stays ? to : from | kNowhere,
                        machine.poison(std::array{base, bytes}, lane));
        });
    });
    result.cells = {out};
    return result;
}

Value Compiler::compile_chain(Op op) {
    Value result = op == Op::PtrAccessChain ? step_pointer() : value(args_[0]);
    Ref type = view_->type(args_[0]).element;
    std::uint64_t fixed = 0;
    std::vector<Term> terms;
    const auto flush = [&] {
        const Cell base = result.slot ? constant(TypeKind::Int, 64, *result.slot) : result.cells[0];
        result.slot.reset();
        if (terms.empty()) terms.push_back({word(0), 0, 1});
        result.cells = {fresh(TypeKind::Int, 64)};
        emit(chain_step(result.cells[0], base, std::exchange(fixed, 0), std::exchange(terms, {})));
    };
    for (const Ref index : args_.subspan(op == Op::PtrAccessChain ? 2 : 1)) {
        const ir::Type outer = shapes_.type(type);
        const std::optional<std::uint64_t> at = module_.scalar(index);
        if (outer.kind == TypeKind::Struct) {
            const auto member = static_cast<Index>(at.value_or(0));
            if (result.space == Space::Buffer) {
                fixed += shapes_.member_offset(type, member);
                result.strides = shapes_.member_strides(type, member);
            }
            for (Index i = 0; i < member && result.space != Space::Buffer; ++i)
                fixed += shapes_.slots(module_.element_type(type, i));
            type = module_.element_type(type, member);
            continue;
        }
        std::uint32_t stride = 1;
        if (result.space == Space::Descriptors) {
            for (ir::Type inner = module_.type(outer.element); inner.kind == TypeKind::Array;
                 inner = module_.type(inner.element))
                stride *= inner.count;
        } else {
            stride = result.space == Space::Buffer ? shapes_.stride(type, result.strides)
                                                   : shapes_.slots(outer.element);
        }
        type = outer.element;
        Cell picked = cells(index)[0];
        if (picked.width > 32) picked = apply(Op::GlslUMin, {picked, constant(TypeKind::Int, 64, kNowhere)});
        if (picked.width != 32) picked = convert(Op::SConvert, picked, TypeKind::Int, 32);
        if (result.space == Space::Descriptors && result.descriptor_count.width != 0) {
            picked = pick_descriptor(picked, result.descriptor_count, outer, stride);
            terms.push_back({picked, stride, outer.count});
            result.descriptor_count = {};
        } else if (at && *at < outer.count) {
            fixed += *at * stride;
        } else {
            terms.push_back({picked, stride, outer.count, result.space == Space::Buffer && outer.count == 0});
        }
        if (result.space == Space::Descriptors && module_.type(type).kind == TypeKind::Struct) {
            // The descriptor's number becomes the buffer of a pointer.
            flush();
            result.cells = {apply(Op::ShiftLeftLogical, {result.cells[0], word(32)})};
            result.space = Space::Buffer;
        }
    }
    if (result.slot && terms.empty()) {
        *result.slot += static_cast<Index>(fixed);
    } else {
        flush();
    }
    return result;
}

Cells Compiler::load(Ref pointer_ref) {
    const Value pointer = value(pointer_ref);
    const Ref type = view_->type(pointer_ref).element;
    if (pointer.slot) {
        // A variable's registers change, so they are copied, unless a value is known to hold the same.
        Cells result = cells_at(*pointer.slot, type);
        Cells from;
        Cells to;
        for (Cell& cell : result) {
            const auto [known, is_new] = stored_.try_emplace(cell.slot, code_.slots);
            if (is_new) {
                from.push_back(cell);
                to.push_back(fresh(cell.kind, cell.width));
            }
            cell.slot = known->second;
        }
        copy(to, from);
        return result;
    }
    Cells result = fresh(type);
    if (pointer.space == Space::Descriptors) {
        if (module_.type(type).kind != TypeKind::Handle)
            throw Unsupported("the executor cannot load a whole array of descriptors");
        if (module_.op(type) == Op::TypeAccelerationStructureKHR) return pointer.cells;
        emit([result, from = pointer.cells[0]](Machine& machine) {
            machine.for_active([&](Index lane) {
                const std::uint32_t number = machine.reg(from.slot)[lane];
                const bool is_there = number < machine.descriptors.size();
                if (!is_there) machine.fault(FaultKind::OutOfBounds, lane);
                for (const Cell cell : result)
                    machine.set(cell, lane, is_there ? number : 0, is_there ? 0 : machine.poison_here());
            });
        });
    } else {
        emit([result, places = places_of(pointer_ref)](Machine& machine) {
            for (std::size_t i = 0; i < places.size(); ++i) load_lanes(machine, places[i], result[i]);
        });
    }
    return result;
}

void Compiler::store(Ref pointer_ref, const Cells& from) {
    const Value pointer = value(pointer_ref);
    const Ref type = view_->type(pointer_ref).element;
    const bool is_output = is_result(view_->type(pointer_ref).storage);
    if (is_output || pointer.space == Space::Buffer) count_store();
    if (is_output && code_.probe == Probe::Comparisons) {
        emit([from](Machine& machine) {
            machine.for_active([&](Index lane) {
                const auto is_defined = [&](Cell cell) { return machine.poison(cell, lane) == 0; };
                machine.store_count().is_output = true;
                ++machine.store_count().landed;
                machine.store_count().defined += std::ranges::any_of(from, is_defined) ? 1 : 0;
            });
        });
    }
    if (pointer.slot) {
        const Cells to = cells_at(*pointer.slot, type);
        for (std::size_t i = 0; i < to.size(); ++i) stored_[to[i].slot] = from[i].slot;
        return copy(to, from);
    }
    if (pointer.space == Space::Registers) stored_.clear();
    emit([from, places = places_of(pointer_ref)](Machine& machine) {
        for (std::size_t i = 0; i < places.size(); ++i) store_lanes(machine, places[i], from[i]);
    });
}

Cells Compiler::compile_atomic(Op op, Ref type) {
    const Op operation = operation_of_atomic(op);
    const bool exchanges =
        op == Op::AtomicStore || op == Op::AtomicExchange || op == Op::AtomicCompareExchange;
    const Ref pointee = view_->type(args_[0]).element;
    if ((operation == Op::Nop && !exchanges && op != Op::AtomicLoad) || value(args_[0]).slot ||
        module_.type(pointee).lanes() != 1) {
        unsupported(op);
    }
    Place place = places_of(args_[0])[0];
    place.sharing = Sharing::Atomic;
    if (place.space == Space::Buffer && op != Op::AtomicLoad) count_store();
    const Cell out = fresh(pointee)[0];
    stored_.clear();
    const Cell operand = args_.size() == 3 ? constant(TypeKind::Int, out.width, 1)
                                           : arg(op == Op::AtomicCompareExchange ? 4 : 3)[0];
    const Cell expected = op == Op::AtomicCompareExchange ? arg(5)[0] : operand;
    emit([=](Machine& machine) {
        static std::mutex between_workgroups;
        std::unique_lock<std::mutex> lock(between_workgroups, std::defer_lock);
        if (place.space == Space::Buffer && machine.options.threads != 1) lock.lock();
        machine.require_defined(place.pointer);
        machine.for_active_in_turn([&](Index lane) {
            const Loaded old =
                op == Op::AtomicStore ? Loaded{} : read(machine, place, lane, op != Op::AtomicLoad);
            machine.set(out, lane, old.bits, old.why);
            Loaded next{machine.get(operand, lane), machine.poison(std::array{operand, expected}, lane)};
            if (op != Op::AtomicExchange && next.why == 0) next.why = old.why;
            if (op == Op::AtomicLoad ||
                (op == Op::AtomicCompareExchange && next.why == 0 && old.bits != machine.get(expected, lane)))
                return;
            if (!exchanges) {
                next.bits = spirv::evaluate(operation, out.width,
                                            {spirv::Scalar{old.bits, out.width}, {next.bits, out.width}},
                                            spirv::Certainty::Chosen)
                                .value_or(0);
            }
            write(machine, place, lane, next);
        });
    });
    return type ? Cells{out} : Cells{};
}

Cells Compiler::compile_array_length() {
    const Ref block = view_->type(args_[0]).element;
    const std::uint32_t offset = shapes_.member_offset(block, literal(1));
    const std::uint32_t stride = std::max(shapes_.stride(module_.element_type(block, literal(1)), {}), 1U);
    const Cell out = fresh(TypeKind::Int, 32);
    emit([=, pointer = arg(0)[0]](Machine& machine) {
        machine.for_active([&](Index lane) {
            const std::uint32_t number = machine.reg(pointer.slot + 1)[lane];
            const bool is_there = number < machine.descriptors.size();
            const std::size_t size = is_there ? machine.descriptors[number].memory.bytes.size() : 0;
            machine.set(out, lane, size > offset ? (size - offset) / stride : 0,
                        is_there ? 0 : machine.poison_here());
        });
    });
    return {out};
}

}  // namespace whittle::exec
