// Pointers, loads, stores and atomics.
#include "exec/compiler.hpp"
#include "ir/ops.hpp"
#include "spirv/evaluate.hpp"
#include "support/error.hpp"

#include <cstring>
#include <mutex>
#include <utility>

namespace whittle::exec {

using spirv::StorageClass;

namespace {

/// One scalar that a pointer leads to.
struct Place {
    Space space;
    Cell pointer;
    std::uint32_t offset;  // from the pointer
    Cell like;
    Sharing sharing = Sharing::Plain;
    bool is_robust = false;  // it is reached through a descriptor
    std::uint32_t end = 0;   // of the vector that it is a part of, from the pointer
};

enum class Bounds : std::uint8_t {
    Inside,
    Straddling,  // it is inside, and a part of a vector that is not
    Outside,     // and robust access applies
    Undefined,
};

/// Sets `memory` and `at` for a place in a buffer.
Bounds find_place(Machine& machine, const Place& place, Index lane, const Memory*& memory, std::size_t& at) {
    const std::size_t base = machine.reg(place.pointer.slot)[lane];
    if (place.space != Space::Buffer) return base == kNowhere ? Bounds::Undefined : Bounds::Inside;
    const std::uint32_t number = machine.reg(place.pointer.slot + 1)[lane];
    if (base == kNowhere || number >= machine.descriptors.size()) return Bounds::Undefined;
    memory = &machine.descriptors[number].memory;
    at = base + place.offset;
    if (at + place.like.width / 8U > memory->bytes.size())
        return place.is_robust && !machine.options.assumes_in_bounds ? Bounds::Outside : Bounds::Undefined;
    return machine.options.doubts_straddling && base + place.end > memory->bytes.size() ? Bounds::Straddling
                                                                                        : Bounds::Inside;
}

struct Loaded {
    std::uint64_t bits = 0;
    Poison why = 0;
};

/// A read that `modifies` is the first half of an atomic operation.
Loaded read(Machine& machine, const Place& place, Index lane, bool modifies = false) {
    const std::uint32_t base = machine.reg(place.pointer.slot)[lane];
    Loaded result;
    std::size_t at = 0;
    const Memory* memory = nullptr;
    const Bounds bounds = find_place(machine, place, lane, memory, at);
    if (bounds == Bounds::Undefined) machine.fault(FaultKind::OutOfBounds, lane);
    if (bounds >= Bounds::Outside) {
        // Half of a 64-bit scalar may be inside.
        const bool is_zero = bounds == Bounds::Outside && !modifies && at >= memory->bytes.size();
        return {0, is_zero ? 0 : machine.poison_here()};
    }
    if (place.space == Space::Registers) {
        const Cell cell{base + place.offset, place.like.kind, place.like.width};
        return {machine.get(cell, lane), machine.poison(cell, lane)};
    }
    if (memory == nullptr) {
        for (Index i = 0; i < place.like.slots(); ++i) {
            const Machine::SharedWord& word =
                machine.read_shared(base + place.offset + i, lane, place.sharing == Sharing::Atomic);
            result = {result.bits | std::uint64_t{word.value} << 32 * i, word.poison};
        }
        return result;
    }
    machine.note_read(&memory->bytes[at], lane);
    place.like.width == 32 ? std::memcpy(&result.bits, &memory->bytes[at], 4)
                           : std::memcpy(&result.bits, &memory->bytes[at], place.like.width / 8U);
    result.why = machine.doubt_read(*memory, at, place.like.width / 8U, lane, place.sharing);
    if (bounds == Bounds::Straddling) result.why = machine.poison_here();
    return result;
}

void write(Machine& machine, const Place& place, Index lane, Loaded value) {
    const std::uint32_t base = machine.reg(place.pointer.slot)[lane];
    const std::size_t size = place.like.width / 8U;
    std::size_t at = 0;
    const Memory* memory = nullptr;
    const Bounds bounds = find_place(machine, place, lane, memory, at);
    if (place.space == Space::Buffer && machine.endings[lane] == Ending::Discarded) return;
    if (bounds == Bounds::Undefined) machine.fault(FaultKind::OutOfBounds, lane);
    if (bounds >= Bounds::Outside) {
        if (memory == nullptr) return;
        StoreCount& count = machine.store_count();
        ++count.dropped;
        if (at < kBeyond)
            count.needed[0] = std::max(count.needed[0], static_cast<std::uint32_t>((at + size + 3) / 4));
        if (at < memory->bytes.size())
            machine.mark_written(*memory, at, memory->bytes.size() - at, lane, place.sharing,
                                 machine.poison_here());
        return;
    }
    if (place.space == Space::Registers) {
        return machine.set({base + place.offset, place.like.kind, place.like.width}, lane, value.bits,
                           value.why);
    }
    if (memory == nullptr) {
        for (Index i = 0; i < place.like.slots(); ++i) {
            machine.write_shared(base + place.offset + i, lane,
                                 static_cast<std::uint32_t>(value.bits >> 32 * i), value.why,
                                 place.sharing == Sharing::Atomic);
        }
        return;
    }
    machine.note_write(&memory->bytes[at], size, lane);
    size == 4 ? std::memcpy(&memory->bytes[at], &value.bits, 4)
              : std::memcpy(&memory->bytes[at], &value.bits, size);
    machine.mark_written(*memory, at, size, lane, place.sharing,
                         bounds == Bounds::Straddling ? machine.poison_here() : value.why);
}

/// The highest offset of the active lanes, or kNowhere unless they all point into buffer `number`.
WHITTLE_OVER_LANES std::uint32_t reach(const std::uint32_t* offsets, const std::uint32_t* numbers,
                                       const std::uint32_t* mask, std::uint32_t number, Index lanes) {
    std::uint32_t highest = 0;
    for (Index i = 0; i < lanes; ++i)
        highest = std::max(highest, (numbers[i] == number ? offsets[i] : kNowhere) & mask[i]);
    return highest;
}

/// The usual case, which needs no check in each lane: words within one buffer. Else it is empty.
Memory plain_words(Machine& machine, const Place& place) {
    const Index first = machine.first_active();
    if (place.space != Space::Buffer || place.like.width != 32 || first == machine.lanes ||
        machine.options.races != nullptr || machine.options.census != nullptr)
        return {};
    const std::uint32_t* numbers = machine.reg(place.pointer.slot + 1);
    if (numbers[first] >= machine.descriptors.size()) return {};
    const Memory& memory = machine.descriptors[numbers[first]].memory;
    const std::size_t last =
        reach(machine.reg(place.pointer.slot), numbers, machine.mask(), numbers[first], machine.lanes);
    if (last + place.end > memory.bytes.size()) return {};
    return {memory.bytes.subspan(place.offset),
            memory.undefined.empty() ? memory.undefined : memory.undefined.subspan(place.offset)};
}

/// The register that all active lanes point to, as they do through a parameter or a loop's counter.
std::optional<Cell> one_register(Machine& machine, const Place& place) {
    const Index first = machine.first_active();
    if (place.space != Space::Registers || first == machine.lanes) return std::nullopt;
    const std::uint32_t* slots = machine.reg(place.pointer.slot);
    if (reach(slots, slots, machine.mask(), slots[first], machine.lanes) == kNowhere) return std::nullopt;
    return Cell{slots[first] + place.offset, place.like.kind, place.like.width};
}

bool touches_undefined(Machine& machine, const Memory& memory, const std::uint32_t* offsets) {
    std::uint8_t any = 0;
    if (!memory.undefined.empty())
        machine.for_active([&](Index lane) { any |= memory.undefined[offsets[lane]]; });
    return any != 0;
}

void load_lanes(Machine& machine, const Place& place, Cell out) {
    machine.require_defined(place.pointer);
    if (const std::optional<Cell> cell = one_register(machine, place)) return machine.copy(out, *cell);
    const Memory memory = plain_words(machine, place);
    const std::uint32_t* offsets = machine.reg(place.pointer.slot);
    if (memory.bytes.empty() || touches_undefined(machine, memory, offsets)) {
        return machine.for_active([&](Index lane) {
            const Loaded loaded = read(machine, place, lane);
            machine.set(out, lane, loaded.bits, loaded.why);
        });
    }
    if (const Trace* trace = machine.options.trace; trace != nullptr && machine.is_active(trace->lane))
        machine.note_read(&memory.bytes[offsets[trace->lane]], trace->lane);
    machine.for_active([offsets, to = machine.reg(out.slot), from = memory.bytes.data()](Index lane) {
        std::memcpy(to + lane, from + offsets[lane], 4);
    });
    if (machine.is_tainted(out)) machine.spread(out, {});
}

void store_lanes(Machine& machine, const Place& place, Cell value) {
    machine.require_defined(place.pointer);
    if (const std::optional<Cell> cell = one_register(machine, place)) return machine.copy(*cell, value);
    // A fragment that was demoted does not write.
    const bool is_plain =
        machine.code.stage != spirv::ExecutionModel::Fragment && machine.options.writes == nullptr;
    const Memory memory = is_plain ? plain_words(machine, place) : Memory{};
    const std::uint32_t* offsets = machine.reg(place.pointer.slot);
    if (memory.bytes.empty() || machine.is_undefined(value) || touches_undefined(machine, memory, offsets)) {
        return machine.for_active([&](Index lane) {
            write(machine, place, lane, {machine.get(value, lane), machine.poison(value, lane)});
        });
    }
    machine.for_active([offsets, from = machine.reg(value.slot), to = memory.bytes.data()](Index lane) {
        std::memcpy(to + offsets[lane], from + lane, 4);
    });
    const auto active =
        static_cast<std::uint64_t>(std::count(machine.mask(), machine.mask() + machine.lanes, ~0U));
    machine.store_count().landed += active;
    machine.store_count().defined += active;
}

/// For each scalar of a type, how many of its vector come after it.
void list_followers(const ir::Module& module, Ref type_ref, std::vector<Index>& followers) {
    const ir::Type type = module.type(type_ref);
    for (Index lane = type.lanes(); lane-- > 0;) followers.push_back(lane);
    for (Index i = 0; type.lanes() == 0 && i < type.count; ++i)
        list_followers(module, module.element_type(type_ref, i), followers);
}

std::vector<Place> places_of(Shapes& shapes, const ir::View& view, Ref pointer_ref, const Value& pointer) {
    const ir::Type type = view.type(pointer_ref);
    const Sharing sharing =
        ir::is_ordered_access(view, Op::Load, {&pointer_ref, 1}) ? Sharing::Coherent : Sharing::Plain;
    std::vector<Place> places;
    for (const Cell cell : shapes.cells(type.element))
        places.push_back({pointer.space, pointer.cells[0], cell.slot, cell, sharing});
    if (pointer.space != Space::Buffer) return places;
    std::vector<std::uint32_t> offsets;
    std::vector<Index> followers;
    shapes.list_offsets(type.element, pointer.strides, 0, offsets);
    list_followers(view.module(), type.element, followers);
    for (std::size_t i = 0; i < places.size(); ++i) {
        places[i].offset = offsets[i];
        places[i].is_robust =
            type.storage != StorageClass::PushConstant && type.storage != StorageClass::PhysicalStorageBuffer;
        places[i].end = offsets[i + followers[i]] + places[i].like.width / 8U;
    }
    return places;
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

Space Compiler::space_of(Ref pointer_type) const {
    const ir::Type pointer = module_.type(pointer_type);
    if (pointer.kind != TypeKind::Pointer) return Space::Registers;
    switch (pointer.storage) {
    case StorageClass::Function:
    case StorageClass::Private:
    case StorageClass::Input:
    case StorageClass::Output: return Space::Registers;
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

Value Compiler::compile_chain(Op op) {
    if (op == Op::PtrAccessChain) unsupported(op);
    Value result = value(args_[0]);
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
    for (const Ref index : args_.subspan(1)) {
        const ir::Type outer = module_.type(type);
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
            picked = apply(Op::Select,
                           {apply(Op::ULessThan, {picked, result.descriptor_count}), picked, word(kNowhere)});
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
        emit([result, places = places_of(shapes_, *view_, pointer_ref, pointer)](Machine& machine) {
            for (std::size_t i = 0; i < places.size(); ++i) load_lanes(machine, places[i], result[i]);
        });
    }
    return result;
}

void Compiler::store(Ref pointer_ref, const Cells& from) {
    const Value pointer = value(pointer_ref);
    const Ref type = view_->type(pointer_ref).element;
    const bool is_output = view_->type(pointer_ref).storage == StorageClass::Output;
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
    emit([from, places = places_of(shapes_, *view_, pointer_ref, pointer)](Machine& machine) {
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
    Place place = places_of(shapes_, *view_, args_[0], value(args_[0]))[0];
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
        machine.for_active([&](Index lane) {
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
