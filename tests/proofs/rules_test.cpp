// Proves each rule: where its pattern has a value and its conditions hold, its replacement has the same
// value.
//
// A rule that multiplies or divides is proved at 8 bits, since a solver cannot do that at 32. Other integer
// rules are proved at each width that they are used at, float rules for IEEE 754 numbers of 16 bits, and
// those of
// --fast-math for real numbers.
#include "passes/rules/rule.hpp"
#include "proofs/terms.hpp"
#include "spirv/evaluate.hpp"
#include "spirv/grammar.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace whittle::proofs {
namespace {

using passes::Rule;
using passes::RuleSet;
using passes::Term;
using spirv::Op;
using z3::expr;
using Helper = Term::Helper;

template <class Wanted>
bool has(const Term& term, Wanted wanted) {
    return wanted(term) ||
           std::ranges::any_of(term.args, [&](const Term& part) { return has(part, wanted); });
}

bool is_float(const Term& term) {
    const std::string_view name = spirv::info(term.op).name;
    return term.kind == Term::Kind::Real || name.starts_with('F') ||
           (name.starts_with("GlslF") && !name.starts_with("GlslFind"));
}

bool multiplies(const Term& term) {
    const std::string_view name = spirv::info(term.op).name;
    return term.op == Op::IMul || name.ends_with("Div") || name.ends_with("Mod") || term.op == Op::SRem ||
           (term.kind == Term::Kind::Helper && term.helper >= Helper::High);
}

class Claim {
public:
    Claim(z3::context& z, const Rule& rule, const z3::sort& number)
        : z_(z), rule_(rule), number_(number), given_(z.bool_val(true)) {}

    expr make() {
        const Term& root = rule_.pattern;
        const auto is_condition = [&](const Term& arm) {
            return arm.kind == Term::Kind::Truth ||
                   (arm.kind == Term::Kind::Value && root.args[0].kind == Term::Kind::Value &&
                    arm.slot == root.args[0].slot);
        };
        const bool is_truth =
            root.op == Op::Select && (is_condition(root.args[1]) || is_condition(root.args[2]));
        const expr before = build(root, is_truth, given_);
        for (const auto& [slot, term] : rule_.bindings) names_.emplace(slot, build(term, false, given_));
        for (const Term& condition : rule_.conditions) {
            const expr holds = build(condition, true, given_);
            given_ = given_ && holds;
        }
        expr defined = z_.bool_val(true);
        const expr after = build(rule_.replacement, before.is_bool(), defined);
        return z3::implies(given_, defined && expr(z_, Z3_mk_eq(z_, before, after)));
    }

    /// What the claim rests on, which must not be a contradiction.
    const expr& given() const { return given_; }

private:
    expr literal(const Term& term) {
        if (term.kind == Term::Kind::Truth) return z_.bool_val(term.number != 0);
        if (number_.is_real()) return z_.real_val(static_cast<int>(term.number * 2), 2);
        if (number_.is_fpa()) return expr(z_, Z3_mk_fpa_numeral_double(z_, term.number, number_));
        const unsigned width = number_.bv_size();
        const expr greatest = z3::lshr(z_.bv_val(-1, width), 1);
        return term.kind == Term::Kind::Least
                   ? ~greatest
                   : z_.bv_val(term.kind == Term::Kind::Width ? std::int64_t{width}
                                                              : static_cast<std::int64_t>(term.number),
                               width);
    }

    /// A bound is any number that is one. Of a constant, it is the constant.
    expr helper(const Term& term, const expr& a, const expr& b, expr& defined) {
        const unsigned width = number_.bv_size();
        expr bound =
            term.args[0].is_fixed
                ? a
                : z_.constant(
                      ("bound" + std::to_string(static_cast<int>(term.helper)) + a.to_string()).c_str(),
                      number_);
        switch (term.helper) {
        case Helper::Umax: given_ = given_ && z3::ule(a, bound); return bound;
        case Helper::May: given_ = given_ && (a & ~bound) == 0; return bound;
        case Helper::Must: given_ = given_ && (bound & ~a) == 0; return bound;
        case Helper::Job:
        case Helper::Loaded: return z_.bool_val(true);
        case Helper::Power: return (a & (a - 1)) == 0;
        case Helper::Ule: return z3::ule(a, b);
        case Helper::Ult: return z3::ult(a, b);
        case Helper::Sle: return a <= b;
        case Helper::Slt: return a < b;
        case Helper::High: return (z3::zext(a, width) * z3::zext(b, width)).extract(2 * width - 1, width);
        case Helper::Shigh: return (z3::sext(a, width) * z3::sext(b, width)).extract(2 * width - 1, width);
        default:
            defined = defined && z3::ult(a, b);
            return z3::udiv(z3::concat(a, like(a, 0)), z3::zext(b, width)).extract(width - 1, 0);
        }
    }

    expr build(const Term& term, bool is_truth, expr& defined) {
        if (term.kind == Term::Kind::Value || term.kind == Term::Kind::Constant)
            return names_
                .try_emplace(term.slot, z_.constant(("name" + std::to_string(term.slot)).c_str(),
                                                    is_truth ? z_.bool_sort() : number_))
                .first->second;
        if (term.kind != Term::Kind::Operation && term.kind != Term::Kind::Helper) return literal(term);
        // A rule does not apply where a constant that it computes is undefined.
        expr& own = term.is_fixed ? given_ : defined;
        const bool takes_truths = std::string_view(spirv::info(term.op).name).starts_with("Logical");
        std::vector<expr> args;
        for (const Term& part : term.args)
            args.push_back(
                build(part, takes_truths || (term.op == Op::Select && (args.empty() || is_truth)), own));
        return term.kind == Term::Kind::Helper ? helper(term, args[0], args.back(), own)
                                               : operation(term.op, args, own);
    }

    z3::context& z_;
    const Rule& rule_;
    z3::sort number_;
    expr given_;
    std::map<std::uint8_t, expr> names_;
};

std::string prove_rule(const Rule& rule) {
    z3::context z;
    z.set_rounding_mode(z3::RNE);
    std::vector<z3::sort> sorts{z.bv_sort(8)};
    if (has(rule.pattern, is_float)) {
        sorts = {rule.set == RuleSet::FastMath ? z.real_sort() : z.fpa_sort<16>()};
    } else if (!has(rule.pattern, multiplies) && !has(rule.replacement, multiplies)) {
        sorts.push_back(z.bv_sort(32));
        if (!rule.is_for_words()) sorts.insert(sorts.end(), {z.bv_sort(16), z.bv_sort(64)});
    }
    for (const z3::sort& sort : sorts) {
        Claim claim(z, rule, sort);
        if (const std::string result = prove(claim.make()); result != "proved")
            return sort.to_string() + ": " + result;
        if (&sort == sorts.data() && !prove(!claim.given()).starts_with("fails")) return "it never applies";
    }
    return "proved";
}

TEST(Rules, AreProved) {
    for (const Rule& rule : passes::all_rules()) EXPECT_EQ(prove_rule(rule), "proved") << rule.text;
}

TEST(Rules, WrongOnesAreNot) {
    for (const char* text : {"(GlslUMin x y) => x if (sle x y)",
                             "(BitwiseAnd x #m) => x if (IEqual (BitwiseAnd (must x) (Not #m)) 0)",
                             "(UDiv x #d) => (high x (IAdd (UDiv -1 #d) 1)) if (UGreaterThan #d 1)",
                             "(IAdd x y) => x if (ult y 0)",
                             "(GlslUMin (GlslUMax x a) b) => (GlslUClamp x a b)", "(FAdd x 0.0) => x"}) {
        EXPECT_NE(prove_rule(passes::parse_rules(text, RuleSet::Ranges).at(0)), "proved") << text;
    }
}

void collect(const Term& term, std::set<Op>& ops) {
    if (term.kind == Term::Kind::Operation) ops.insert(term.op);
    for (const Term& part : term.args) collect(part, ops);
}

// The optimizer computes a rule's constants with its own evaluator.
TEST(Terms, AgreeWithTheEvaluator) {
    std::set<Op> ops;
    for (const Rule& rule : passes::all_rules()) {
        if (has(rule.pattern, is_float)) continue;
        for (const Term* term : {&rule.pattern, &rule.replacement}) collect(*term, ops);
        for (const Term& term : rule.conditions) collect(term, ops);
    }
    z3::context z;
    std::mt19937 random(1);
    for (const Op op : ops) {
        if (op == Op::Select || std::string_view(spirv::info(op).name).starts_with("Logical")) continue;
        for (int i = 0; i < 100; ++i) {
            spirv::Scalars numbers;
            std::vector<expr> args;
            for (std::size_t k = 0; k < spirv::info(op).operand_count; ++k) {
                numbers[k] = {random() % 2 == 0 ? random() % 34 : random(), 32};
                args.push_back(z.bv_val(numbers[k].bits, 32));
            }
            expr defined = z.bool_val(true);
            const expr result = operation(op, args, defined).simplify();
            const std::optional<std::uint64_t> own = spirv::evaluate(op, result.is_bool() ? 1 : 32, numbers);
            if (!own) continue;
            ASSERT_TRUE(defined.simplify().is_true()) << spirv::info(op).name;
            ASSERT_EQ(*own, result.is_bool() ? static_cast<std::uint64_t>(result.is_true())
                                             : result.get_numeral_uint64())
                << spirv::info(op).name;
        }
    }
}

}  // namespace
}  // namespace whittle::proofs
