// Algebraic rules as data. docs/internals/rules.md gives the language; the rules are in rules/.
#pragma once

#include "passes/runner.hpp"

#include <string_view>

namespace whittle::analysis {
class Facts;
}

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
        Helper,    ///< (umax x)
    };
    /// Only rules for words have these. The last three compute, and the others ask about a value.
    enum class Helper : std::uint8_t {
        Umax,
        May,
        Must,
        Job,
        Loaded,
        Power,
        Ule,
        Ult,
        Sle,
        Slt,
        High,
        Shigh,
        Ratio
    };

    Kind kind = Kind::Operation;
    std::uint8_t slot =
        0;  ///< of a name; for a commutative operation in a pattern, its bit among the orders to try
    ir::Op op = ir::Op::Nop;
    Helper helper{};
    bool is_fixed = true;  ///< it is known when the rule is applied
    double number = 0;
    std::vector<Term> args;
};

/// The builder tries the first two on everything. The others are for 32-bit scalars, each in a file of its
/// name.
enum class RuleSet : std::uint8_t { Always, FastMath, Ranges, Shared, Host, Machine };

/// The pass that applies them, and skips them.
constexpr Pass pass_of(RuleSet set) {
    using enum Pass;
    return std::array{
        apply_algebra_rules, apply_fast_math_rules, apply_range_rules,
        apply_shared_rules,  apply_host_rules,      apply_machine_rules}[static_cast<std::size_t>(set)];
}

struct Rule {
    static constexpr std::size_t kMaxNames = 6;

    std::string_view text;
    Term pattern;
    Term replacement;
    std::vector<Term> conditions;                         ///< over constants; all must hold in every lane
    std::vector<std::pair<std::uint8_t, Term>> bindings;  ///< the slot and the value of each `let`
    RuleSet set = RuleSet::Always;
    std::uint8_t commutative_terms = 0;

    bool is_for_words() const { return set >= RuleSet::Ranges; }
};

/// What a rule for words needs from the pass that applies it.
class RuleJudge {
public:
    virtual analysis::Facts& facts() = 0;
    /// `matched` are the pattern's inner instructions, and `result` is the replacement, which is built
    /// already.
    virtual bool is_worth(const Rule& rule, const ir::Node& node, ir::RefSpan matched, ir::Ref result) = 0;

protected:
    ~RuleJudge() = default;
};

/// Throws Error for a line that is not a rule.
std::vector<Rule> parse_rules(std::string_view text, RuleSet set);

/// What it does, without its conditions.
std::string as_glsl(const Rule& rule);

/// Those of rules/, in the order in which they are tried.
const std::vector<Rule>& all_rules();

/// The replacement by the first rule that matches, or none.
ir::Ref apply_rules(Runner& runner, ir::Builder& builder, const ir::Node& node);
ir::Ref apply_rules(Runner& runner, ir::Builder& builder, const ir::Node& node, RuleSet set,
                    RuleJudge* judge);
ir::Ref apply_rule(Runner& runner, ir::Builder& builder, const ir::Node& node, const Rule& rule,
                   RuleJudge* judge = nullptr);

/// A quick look at how many instructions of a function a rule of a set for words could match.
std::size_t count_matches(const ir::View& view, RuleSet set);

}  // namespace whittle::passes
