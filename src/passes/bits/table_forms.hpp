// Searches a few cheap formulas for one that gives a table's value at every index.
#pragma once

#include "analysis/tables.hpp"

namespace whittle::passes {

/// Does one operation on the value so far, which starts as the index.
struct Step {
    /// CopyObject takes the word. BitFieldUExtract takes `operand` bits from the word, at the value so far.
    ir::Op op = ir::Op::Nop;
    std::uint32_t operand = 0;
    bool is_reversed = false;  ///< the value so far is the second operand
    bool takes_word = false;   ///< the other operand is one of `Form::words`
};

struct Form {
    std::vector<Step> steps;
    /// Index i has word i / per_word.
    std::vector<std::uint32_t> words{};
    std::uint32_t per_word = 64;
    std::optional<std::uint32_t> constant{};
    bool is_bool = false;

    ir::Index cost() const;
};

/// The cheapest that it finds. Each is tried on every entry.
std::optional<Form> find_form(const analysis::Table& table, bool is_bool);

}  // namespace whittle::passes
