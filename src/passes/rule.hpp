// Algebraic rules as data. docs/optimizer.md gives the language; the rules are in rules/.
#pragma once

#include "ir/builder.hpp"

#include <string_view>

namespace whittle::passes {

struct Term {
    enum class Kind : std::uint8_t {
        Operation,
        Value,     ///< x: anything
        Constant,  ///< #a: any constant
        Integer,   ///< -1
        Truth,     ///< true or false
        Real,      ///< 1.0
        Width,     ///< the number of bits in a lane
        Least,     ///< min: the lowest signed number
        Greatest,  ///< max: the highest
    };

    Kind kind = Kind::Operation;
    std::uint8_t slot =
        0;  ///< of a name; for a commutative operation in a pattern, its bit among the orders to try
    ir::Op op = ir::Op::Nop;
    double number = 0;
    std::vector<Term> args;
};

struct Rule {
    static constexpr std::size_t kMaxNames = 4;

    std::string_view text;
    Term pattern;
    Term replacement;
    std::vector<Term> conditions;  ///< over constants; all must hold in every lane
    bool needs_fast_math = false;
    std::uint8_t commutative_terms = 0;
};

/// Throws Error for a line that is not a rule.
std::vector<Rule> parse_rules(std::string_view text, bool needs_fast_math);

/// Those of rules/, in the order in which they are tried.
const std::vector<Rule>& all_rules();

/// The replacement by the first rule that matches, or none.
ir::Ref apply_rules(ir::Builder& builder, const ir::Node& node);
ir::Ref apply_rule(ir::Builder& builder, const ir::Node& node, const Rule& rule);

}  // namespace whittle::passes
