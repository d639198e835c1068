// A small expression over 32-bit words and booleans, apart from any function.
#pragma once

#include "passes/bits/synthesis/word_graph.hpp"

#include <string>

namespace whittle::search {

using analysis::Word;
using Machine = passes::WordGraph::Machine;

inline constexpr std::size_t kMostInputs = 4;
using Inputs = std::array<Word, kMostInputs>;

/// What is known of an input.
struct Input {
    bool is_bool = false;
    bool is_defined = false;
    Word zeros = 0;
    Word ones = 0;
    Word low = 0;
    Word high = ~Word{0};

    bool allows(Word value) const {
        return (value & zeros) == 0 && (value & ones) == ones && value >= low && value <= high;
    }
    auto operator<=>(const Input&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Step {
    static constexpr ir::Op kInput = passes::WordNode::kInput;

    ir::Op op = ir::Op::Constant;
    Word bits = 0;  ///< a constant's value, or an input's number
    bool is_bool = false;
    std::uint8_t count = 0;
    std::array<std::uint8_t, 4> args{};  ///< earlier steps

    auto operator<=>(const Step&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Expression {
    std::vector<Input> inputs;
    std::vector<Step> steps;  ///< the last gives its value

    /// Returns the step's number. An equal step is shared.
    std::uint8_t add(const Step& step);
    unsigned cost(Machine machine) const;
    /// None if it is undefined there.
    std::optional<Word> evaluate(const Inputs& values) const;
    auto operator<=>(const Expression&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// In the language of docs/internals/rules.md. The inputs from `first_constant` on stand for any constants.
std::string as_rule(const Expression& before, const Expression& after,
                    std::size_t first_constant = kMostInputs);

}  // namespace whittle::search
