// The columns of operations.inc that are plain data.
#pragma once

#include "spirv/enums.gen.hpp"

#include <array>
#include <string_view>

namespace whittle::spirv {

/// The machine operations in one lane, if a driver lowers it literally.
struct Steps {
    std::uint32_t products = 0;
    std::uint32_t simple = 0;
    std::uint32_t transcendentals = 0;
    std::uint32_t divisions = 0;
};

struct Operation {
    enum Trait : unsigned {
        kCommutative = 1,
        kComparison = 2,     ///< gives a boolean from numbers
        kFloat = 4,          ///< gives a float
        kIgnoresSign = 8,    ///< its integer operands may have either signedness
        kPartial = 16,       ///< for some operands, running it is undefined behaviour
        kGaps = 32,          ///< for some operands, its value is undefined
        kApproximate = 64,   ///< a device may compute it by any formula that is precise enough
        kKeepsHalves = 128,  ///< a half can hold its result, if it can hold its float operands
        kPair = 256,  ///< gives a struct, so it is not lanewise. The row is about the high half of 32 bits.
    };

    Op op;
    unsigned traits;
    Steps steps;
    std::string_view c;
    std::string_view llvm;

    constexpr bool has(Trait trait) const { return (traits & trait) != 0; }
};

inline constexpr auto kOperations = [] {
    using enum Operation::Trait;
    const auto steps = [](auto... counts) { return Steps{static_cast<std::uint32_t>(counts)...}; };
    constexpr Steps kProduct{1};
    constexpr Steps kSimple{0, 1};
    constexpr Steps kRoot{0, 0, 1};
    constexpr Steps kQuotient{0, 0, 0, 1};
    return std::to_array<Operation>({
#define PRIMITIVE(name, traits, steps, value, certainty, c, llvm, term) {Op::name, traits, steps, c, llvm},
#define COMPOUND(name, traits, steps, formula, certainty, llvm, term) {Op::name, traits, steps, "", llvm},
#include "spirv/operations.inc"
    });
}();

/// Null if it has no row.
const Operation* find_operation(Op op);

inline bool has_trait(Op op, Operation::Trait trait) {
    const Operation* operation = find_operation(op);
    return operation != nullptr && operation->has(trait);
}

}  // namespace whittle::spirv
