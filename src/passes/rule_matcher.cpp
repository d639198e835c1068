#include "ir/fold.hpp"
#include "passes/peephole.hpp"
#include "passes/rule.hpp"

#include <cmath>

namespace whittle::passes {

using namespace ir;

namespace {

bool is_name(const Term& term) { return term.kind == Term::Kind::Value || term.kind == Term::Kind::Constant; }

std::optional<std::uint64_t> literal_bits(const Term& term, const Type& type) {
    const TypeKind kind = term.kind == Term::Kind::Real    ? TypeKind::Float
                          : term.kind == Term::Kind::Truth ? TypeKind::Bool
                                                           : TypeKind::Int;
    if (type.lane_kind != kind) return std::nullopt;
    switch (term.kind) {
    case Term::Kind::Real: return encode_float(term.number, type.width);
    case Term::Kind::Width: return type.width;
    case Term::Kind::Least: return 1ULL << (type.width - 1);
    case Term::Kind::Greatest: return lane_mask(type.width) >> 1;
    default:
        return static_cast<std::uint64_t>(static_cast<std::int64_t>(term.number)) & lane_mask(type.width);
    }
}

class Match {
public:
    Match(Builder& builder, const Node& node, const Rule& rule)
        : builder_(builder), module_(builder.module()), node_(node), rule_(rule) {}

    Ref apply() {
        // Each bit of `swaps_` turns one commutative term around. Only those that matching has reached can
        // matter.
        for (swaps_ = 0; swaps_ < 1U << rule_.commutative_terms; ++swaps_) {
            if ((swaps_ & ~reached_) != 0) continue;
            names_ = {};
            flags_ = node_.attrs.flags;
            if (!match_operands(rule_.pattern, node_.args) || !is_allowed()) continue;
            if (const Ref result = build(rule_.replacement, node_.type)) return cast(result, node_.type);
        }
        return {};
    }

private:
    bool match_operands(const Term& term, RefSpan args) {
        if (args.size() != term.args.size()) return false;
        std::size_t swap = 0;
        if (traits(term.op).is_commutative) {
            reached_ |= 1U << term.slot;
            swap = swaps_ >> term.slot & 1;
        }
        for (std::size_t i = 0; i < args.size(); ++i) {
            if (!match(term.args[i], args[i ^ swap])) return false;
        }
        return true;
    }

    bool match(const Term& term, Ref value) {
        if (term.kind == Term::Kind::Operation) {
            if (!is_open(builder_, value, term.op)) return false;
            // The result is relaxed only if all was, and precise if anything was.
            const std::uint8_t inner = builder_.attrs(value).flags;
            flags_ = static_cast<std::uint8_t>((flags_ & inner & Attrs::kRelaxed) |
                                               ((flags_ | inner) & Attrs::kNoContraction));
            return match_operands(term, builder_.function().args(value.index()));
        }
        if (!is_name(term)) {
            const std::optional<std::uint64_t> bits = module_.splat_value(value);
            return bits && bits == literal_bits(term, builder_.type(value));
        }
        if (names_[term.slot]) return names_[term.slot] == value;
        names_[term.slot] = value;
        return term.kind == Term::Kind::Value || module_.is_constant(value);
    }

    /// A rule is stated for one lane count and one width.
    bool is_allowed() {
        const Type result = module_.type(node_.type);
        unsigned width = result.width > 1 ? result.width : 0;
        bool has_floats = result.lane_kind == TypeKind::Float;
        for (const Ref name : names_) {
            if (!name) break;
            const Type type = builder_.type(name);
            if (type.lanes() == 0 || type.lanes() != result.lanes()) return false;
            if (type.lane_kind == TypeKind::Bool) continue;
            if (width != 0 && width != type.width) return false;
            width = type.width;
            has_floats |= type.lane_kind == TypeKind::Float;
        }
        if (has_floats && !module_.has_ieee_floats) return false;
        if (rule_.needs_fast_math && (flags_ & Attrs::kNoContraction) != 0) return false;
        // An intermediate integer that the source never had may not fit a relaxed one.
        if (!has_floats) flags_ = 0;
        return std::all_of(rule_.conditions.begin(), rule_.conditions.end(), [&](const Term& condition) {
            return module_.splat_value(build(condition, truth_type())) == 1U;
        });
    }

    Ref truth_type() const {
        return module_.vector_type(module_.bool_type(), module_.type(node_.type).lanes());
    }

    /// The type of a term, if something in it has one.
    Ref type_of(const Term& term) const {
        if (is_name(term)) return builder_.type_of(names_[term.slot]);
        if (term.kind != Term::Kind::Operation) return {};
        return traits(term.op).is_comparison ? truth_type() : operand_type(term);
    }

    Ref operand_type(const Term& term) const {
        for (std::size_t i = term.op == Op::Select ? 1 : 0; i < term.args.size(); ++i) {
            if (const Ref type = type_of(term.args[i])) return type;
        }
        return {};
    }

    /// Integers of either signedness stand for each other in a rule, but not everywhere in SPIR-V.
    Ref cast(Ref value, Ref type) {
        return builder_.type_of(value) == type ? value : builder_.emit(Op::Bitcast, type, {value});
    }

    /// None if a part that is made of constants has no defined value.
    Ref build(const Term& term, Ref type) {
        if (is_name(term)) return names_[term.slot];
        if (term.kind != Term::Kind::Operation) {
            const std::optional<std::uint64_t> bits = literal_bits(term, module_.type(type));
            return bits ? module_.constant(type, *bits) : Ref();
        }
        const bool is_comparison = traits(term.op).is_comparison;
        const bool needs_one_type = term.op == Op::Select || term.op == Op::UDiv || term.op == Op::UMod;
        Refs args;
        bool is_constant = true;
        for (const Term& part : term.args) {
            const bool is_condition = term.op == Op::Select && args.empty();
            const Ref arg = build(part, is_condition    ? truth_type()
                                        : is_comparison ? operand_type(term)
                                                        : type);
            if (!arg) return {};
            args.push_back(needs_one_type && !is_condition ? cast(arg, type) : arg);
            is_constant &= module_.is_constant(arg);
        }
        if (is_constant) return fold(module_, {term.op, type, args, {}});
        return builder_.emit(term.op, type, args, {0, is_comparison ? std::uint8_t{0} : flags_});
    }

    Builder& builder_;
    Module& module_;
    const Node& node_;
    const Rule& rule_;
    std::array<Ref, Rule::kMaxNames> names_{};
    std::uint8_t flags_ = 0;
    unsigned swaps_ = 0;
    unsigned reached_ = 0;
};

// Most rules are ruled out by a glance at what kinds of operands an instruction has.
constexpr std::uint64_t kHasConstant = 1;
constexpr std::uint64_t kHasLiteral = 2;  // 0, 1 or -1
std::uint64_t feature(Op op) { return 4ULL << static_cast<unsigned>(op) % 62; }

std::uint64_t features_of(const Term& term) {
    if (term.kind == Term::Kind::Operation) return feature(term.op);
    if (term.kind == Term::Kind::Value) return 0;
    return term.kind == Term::Kind::Integer && std::abs(term.number) <= 1 ? kHasLiteral : kHasConstant;
}

std::uint64_t features_of(const Builder& builder, Ref value) {
    if (value.is_local()) return feature(builder.op(value));
    const std::optional<std::uint64_t> bits = builder.module().splat_value(value);
    const bool is_literal = bits && (*bits <= 1 || *bits == lane_mask(builder.type(value).width));
    return is_literal ? kHasConstant | kHasLiteral : kHasConstant;
}

struct Candidate {
    std::uint64_t features;
    const Rule* rule;
};

std::vector<std::vector<Candidate>> index_rules() {
    std::vector<std::vector<Candidate>> by_op(spirv::kOpCount);
    for (const Rule& rule : all_rules()) {
        std::uint64_t features = 0;
        for (const Term& term : rule.pattern.args) features |= features_of(term);
        by_op[static_cast<std::size_t>(rule.pattern.op)].push_back({features, &rule});
    }
    return by_op;
}

}  // namespace

Ref apply_rule(Builder& builder, const Node& node, const Rule& rule) {
    return Match(builder, node, rule).apply();
}

Ref apply_rules(Builder& builder, const Node& node) {
    if (!traits(node.op).is_lanewise) return {};
    static const std::vector<std::vector<Candidate>> by_op = index_rules();
    std::uint64_t features = 0;
    for (const Ref arg : node.args) features |= features_of(builder, arg);
    for (const Candidate& candidate : by_op[static_cast<std::size_t>(node.op)]) {
        if ((candidate.features & ~features) != 0 ||
            (candidate.rule->needs_fast_math && !builder.module().fast_math))
            continue;
        if (const Ref result = apply_rule(builder, node, *candidate.rule)) return result;
    }
    return {};
}

}  // namespace whittle::passes
