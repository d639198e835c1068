// Tries each rule on constants and inputs full of edge values: wherever the pattern has a value, the
// replacement must have the same one.
#include "passes/rules/rule.hpp"
#include "spirv/evaluate.hpp"
#include "spirv/grammar.hpp"
#include "support/error.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace whittle::passes {
namespace {

using namespace ir;

bool is_float_operation(Op op) {
    const std::string_view name = spirv::info(op).name;
    return name.starts_with('F') || (name.starts_with("GlslF") && !name.starts_with("GlslFind")) ||
           op == Op::VectorTimesScalar || op == Op::GlslPow || op == Op::GlslSqrt;
}

bool has_term(const Term& term, bool (*wanted)(const Term&)) {
    return wanted(term) || std::any_of(term.args.begin(), term.args.end(),
                                       [&](const Term& t) { return has_term(t, wanted); });
}

/// One rule, with one choice of its constants.
class Instance {
public:
    Instance(const Rule& rule, unsigned width, std::mt19937_64& random) : rule_(rule), random_(random) {
        is_float_ = has_term(rule.pattern, [](const Term& term) { return is_float_operation(term.op); });
        const Refs operands =
            is_float_ ? Refs{Ref::literal(width * 2)} : Refs{Ref::literal(width), Ref::literal(0)};
        number_ = module_.intern(is_float_ ? Op::TypeFloat : Op::TypeInt, {}, operands);
        module_.describe_type(number_);
        const bool is_boolean = is_logical(rule.pattern) || has_truth(rule.pattern) ||
                                (rule.pattern.op == Op::Select && reuses_condition());
        const Ref type = is_boolean ? module_.bool_type() : number_;
        const Refs args = operands_of(rule.pattern, type);
        const Node node{rule.pattern.op, type, args, {}};
        before_ = builder_.keep(node);
        Runner runner;
        after_ = apply_rule(runner, builder_, node, rule);
    }

    bool has_matched() const { return static_cast<bool>(after_); }

    /// Whether both sides agree on one choice of inputs.
    bool agrees() {
        values_.assign(function_.size(), std::nullopt);
        for (const Index index : function_.all()) {
            const Inst& inst = function_[index];
            values_[index] = inst.op == Op::FunctionParameter ? pick(inst.type) : compute(index);
        }
        return !value(before_) || value(before_) == value(after_);
    }

private:
    static bool is_logical(const Term& term) {
        return traits(term.op).is_comparison ||
               std::string_view(spirv::info(term.op).name).starts_with("Logical");
    }
    static bool has_truth(const Term& term) {
        return has_term(term, [](const Term& t) { return t.kind == Term::Kind::Truth; });
    }
    bool reuses_condition() const {
        const std::vector<Term>& args = rule_.pattern.args;
        return std::any_of(args.begin() + 1, args.end(), [&](const Term& t) {
            return t.kind == Term::Kind::Value && t.slot == args[0].slot;
        });
    }

    std::uint64_t pick(Ref type_ref) {
        const Type type = module_.type(type_ref);
        const std::uint64_t bits = random_();
        const std::uint64_t top = 1ULL << (type.width - 1);
        if (type.kind == TypeKind::Float) {
            const std::array<double, 8> special{0, 1, 2, 0.5, 3, INFINITY, NAN, 1e-40};
            return bits % 3 == 0 ? bits >> 8 & lane_mask(type.width)
                                 : encode_float(special[bits >> 8 & 7], type.width) | (bits >> 16 & top);
        }
        const std::array<std::uint64_t, 8> special{bits >> 8 & 3,
                                                   (bits >> 8) % type.width,
                                                   0 - (bits >> 8 & 3),
                                                   top - (bits >> 8 & 1),
                                                   1ULL << (bits >> 8) % type.width,
                                                   ~0ULL << (bits >> 8) % type.width,
                                                   ~0ULL >> (bits >> 8 & 63),
                                                   bits >> 8};
        return special[bits & 7] & lane_mask(type.width);
    }

    Refs operands_of(const Term& term, Ref type) {
        Refs args;
        for (const Term& part : term.args) {
            const bool is_condition = term.op == Op::Select && args.empty();
            args.push_back(build(part, is_condition                    ? module_.bool_type()
                                       : traits(term.op).is_comparison ? number_
                                                                       : type));
        }
        return args;
    }

    Ref build(const Term& term, Ref type) {
        const unsigned width = module_.type(type).width;
        switch (term.kind) {
        case Term::Kind::Operation: return builder_.keep({term.op, type, operands_of(term, type), {}});
        case Term::Kind::Value:
        case Term::Kind::Constant:
            if (!names_[term.slot]) {
                names_[term.slot] = term.kind == Term::Kind::Value
                                        ? builder_.declare(Op::FunctionParameter, type, {}, 0)
                                        : module_.constant(type, pick(type));
            }
            return names_[term.slot];
        case Term::Kind::Real: return module_.constant(type, encode_float(term.number, width));
        case Term::Kind::Least: return module_.constant(type, 1ULL << (width - 1));
        default:
            return module_.constant(type, static_cast<std::uint64_t>(static_cast<std::int64_t>(term.number)));
        }
    }

    std::optional<std::uint64_t> value(Ref ref) const {
        return ref.is_local() ? values_[ref.index()] : module_.scalar(ref);
    }

    std::optional<std::uint64_t> compute(Index index) const {
        spirv::Scalars args;
        std::size_t count = 0;
        for (const Ref arg : function_.args(index)) {
            if (!value(arg)) return std::nullopt;
            args[count++] = {*value(arg), builder_.type(arg).width};
        }
        return evaluate(function_[index].op, module_.type(function_[index].type).width, args);
    }

    const Rule& rule_;
    std::mt19937_64& random_;
    Module module_;
    Function function_;
    Builder builder_{module_, function_, nullptr, 8};
    bool is_float_ = false;
    Ref number_;
    std::array<Ref, Rule::kMaxNames> names_{};
    Ref before_;
    Ref after_;
    std::vector<std::optional<std::uint64_t>> values_;
};

enum class Finding : std::uint8_t { NeverMatched, Holds, Fails };

Finding try_rule(const Rule& rule) {
    std::mt19937_64 random(1);
    Finding finding = Finding::NeverMatched;
    for (unsigned attempt = 0; attempt < 300; ++attempt) {
        Instance instance(rule, 8U << attempt % 3, random);
        if (!instance.has_matched()) continue;
        finding = Finding::Holds;
        for (int run = 0; run < 24; ++run) {
            if (!instance.agrees()) return Finding::Fails;
        }
    }
    return finding;
}

Finding try_text(std::string_view text) { return try_rule(parse_rules(text, RuleSet::Always).at(0)); }

TEST(Rules, EachMatchesAndHolds) {
    for (const Rule& rule : all_rules()) {
        if (rule.is_for_words()) continue;
        const Finding finding = try_rule(rule);
        EXPECT_NE(finding, Finding::NeverMatched) << rule.text;
        EXPECT_TRUE(finding != Finding::Fails || rule.set == RuleSet::FastMath) << rule.text;
    }
}

TEST(Rules, WrongOnesAreCaught) {
    EXPECT_EQ(try_text("(FAdd x 0.0) => x"), Finding::Fails);
    EXPECT_EQ(try_text("(FNegate (FSub x y)) => (FSub y x)"), Finding::Fails);
    EXPECT_EQ(try_text("(LogicalNot (FOrdLessThan x y)) => (FOrdGreaterThanEqual x y)"), Finding::Fails);
    EXPECT_EQ(try_text("(SLessThan (IAdd x #a) #b) => (SLessThan x (ISub #b #a))"), Finding::Fails);
    EXPECT_EQ(try_text("(ShiftLeftLogical (ShiftLeftLogical x #a) #b) => (ShiftLeftLogical x (IAdd #a #b))"),
              Finding::Fails);
    EXPECT_EQ(
        try_text("(SDiv x #a) => (ShiftRightArithmetic x (GlslFindILsb #a)) if (IEqual (BitCount #a) 1)"),
        Finding::Fails);
}

TEST(Rules, AMistypedOneIsRefused) {
    for (const char* text :
         {"(IAdd x) => x", "(Iadd x 0) => x", "(IAdd x 0) => y", "(IAdd x 0) x", "(IAdd x 0) => (Not x"}) {
        EXPECT_THROW(parse_rules(text, RuleSet::Always), Error) << text;
    }
}

}  // namespace
}  // namespace whittle::passes
