#include "exec/access.hpp"

#include <cstring>

namespace whittle::exec {
namespace {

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
    if (place.alignment != 0 && (number > machine.last_addressed || base % place.alignment != 0))
        return Bounds::Undefined;
    memory = &machine.descriptors[number].memory;
    at = base + place.offset;
    if (at + place.like.width / 8U > memory->bytes.size())
        return place.is_robust && !machine.options.assumes_in_bounds ? Bounds::Outside : Bounds::Undefined;
    return machine.options.doubts_straddling && base + place.end > memory->bytes.size() ? Bounds::Straddling
                                                                                        : Bounds::Inside;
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
    if (place.space != Space::Buffer || place.like.width != 32 || place.alignment != 0 ||
        first == machine.lanes || machine.options.races != nullptr || machine.options.census != nullptr)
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

}  // namespace

Loaded read(Machine& machine, const Place& place, Index lane, bool modifies) {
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

}  // namespace whittle::exec
