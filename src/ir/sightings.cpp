#include "ir/sightings.hpp"

#include <algorithm>
#include <bit>

namespace whittle::ir {
namespace {

// The list is its length and then its entries, with room for the next power of two of those.
constexpr Index kWords = 4;

Index room_for(Index count) { return count == 0 ? 0 : std::bit_ceil(count); }

/// Keeps the entries that fit.
void resize(Function& function, Index count) {
    const Index old_count = count_sightings(function);
    Index& list = function.code[0].first;
    if (count > room_for(old_count)) {
        const auto moved = static_cast<Index>(function.operands.size()) + 1;
        function.operands.resize(moved + 1 + kWords * room_for(count));
        std::copy_n(function.operands.begin() + list + 1, kWords * old_count,
                    function.operands.begin() + moved + 1);
        list = moved;
    }
    if (list != 0) function.operands[list] = Ref::literal(count);
}

void store(Function& function, Index number, const Sighting& sighting) {
    const Ref words[kWords] = {Ref::literal(sighting.position), Ref::literal(sighting.location),
                               sighting.subject, sighting.value};
    std::ranges::copy(words, &function.operands[function[0].first + 1 + kWords * number]);
}

}  // namespace

Ref make_subject(Module& module, DebugOp op, Ref type, RefSpan operands) {
    return module.intern(Op::Nop, type, operands, static_cast<std::uint64_t>(op));
}

DebugOp op_of_subject(const Module& module, Ref subject) {
    return static_cast<DebugOp>(module.global(subject).bits);
}

Refs operands_of_subject(const Module& module, Ref subject) {
    Refs operands;
    for (Index i = 0; i < module.global(subject).inst.count; ++i) operands.push_back(module.arg(subject, i));
    return operands;
}

Ref as_value(Module& module, Ref subject) {
    return make_subject(module, DebugOp::Value, module.global(subject).inst.type,
                        operands_of_subject(module, subject));
}

Ref part_of(Module& module, Ref subject, Index element) {
    Refs operands = operands_of_subject(module, subject);
    operands.push_back(module.constant(module.int_type(false), element));
    return make_subject(module, op_of_subject(module, subject),
                        module.element_type(module.global(subject).inst.type, element), operands);
}

Index count_sightings(const Function& function) {
    return function.code.empty() || function[0].first == 0 ? 0 : function.operands[function[0].first].index();
}

Sighting sighting_at(const Function& function, Index number) {
    const Ref* words = &function.operands[function[0].first + 1 + kWords * number];
    return {words[0].index(), words[1].index(), words[2], words[3]};
}

Index find_sighting(const Function& function, Index position) {
    Index low = 0;
    for (Index high = count_sightings(function); low < high;) {
        const Index middle = (low + high) / 2;
        sighting_at(function, middle).position < position ? low = middle + 1 : high = middle;
    }
    return low;
}

std::vector<Sighting> all_sightings(const Function& function) {
    std::vector<Sighting> all(count_sightings(function));
    for (Index i = 0; i < all.size(); ++i) all[i] = sighting_at(function, i);
    return all;
}

void set_sightings(Function& function, std::span<const Sighting> sightings) {
    resize(function, static_cast<Index>(sightings.size()));
    for (Index i = 0; i < sightings.size(); ++i) store(function, i, sightings[i]);
}

void sight(Builder& builder, Ref subject, Ref value, Index location) {
    Module& module = builder.module();
    const bool is_pointer = op_of_subject(module, subject) == DebugOp::Declare;
    const Ref type = is_pointer ? builder.type(value).element : builder.type_of(value);
    if (type != module.global(subject).inst.type) value = {};
    if (!builder.reachable() || (is_pointer && !value)) return;
    auto& function = const_cast<Function&>(builder.function());  // which the builder is writing
    const Index count = count_sightings(function);
    // The builder may have taken an instruction back.
    const Index position =
        std::max(function.size(), count == 0 ? 0 : sighting_at(function, count - 1).position);
    resize(function, count + 1);
    store(function, count, {position, location, subject, value});
}

}  // namespace whittle::ir
