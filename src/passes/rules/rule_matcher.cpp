#include "analysis/facts.hpp"
#include "ir/fold.hpp"
#include "passes/cleanup/peephole.hpp"
#include "passes/rules/rule.hpp"
#include "spirv/evaluate.hpp"

#include <cmath>

namespace whittle::passes {

using namespace ir;
using analysis::Word;
using Helper = Term::Helper;

namespace {

bool is_name(const Term& term) { return term.kind == Term::Kind::Value || term.kind == Term::Kind::Constant; }

std::optional<std::uint64_t> literal_bits(const Term& term, TypeKind lane_kind, unsigned width) {
    const TypeKind kind = term.kind == Term::Kind::Real    ? TypeKind::Float
                          : term.kind == Term::Kind::Truth ? TypeKind::Bool
                                                           : TypeKind::Int;
    if (lane_kind != kind) return std::nullopt;
    switch (term.kind) {
    case Term::Kind::Real: return encode_float(term.number, width);
    case Term::Kind::Width: return width;
    case Term::Kind::Least: return 1ULL << (width - 1);
    default: return static_cast<std::uint64_t>(static_cast<std::int64_t>(term.number)) & lane_mask(width);
    }
}

class Match {
public:
    Match(Runner& runner, Builder& builder, const Node& node, const Rule& rule, RuleJudge* judge)
        : runner_(runner),
          builder_(builder),
          module_(builder.module()),
          node_(node),
          rule_(rule),
          judge_(judge) {}

    Ref apply() {
        // Each bit of `swaps_` turns one commutative term around. Only those that matching has reached can
        // matter.
        for (swaps_ = 0; swaps_ < 1U << rule_.commutative_terms; ++swaps_) {
            if ((swaps_ & ~reached_) != 0) continue;
            names_ = {};
            matched_count_ = 0;
            flags_ = node_.attrs.flags;
            if (!match_operands(rule_.pattern, node_.args, node_.op != rule_.pattern.op) ||
                !(judge_ != nullptr ? holds_for_words() : is_allowed()))
                continue;
            if (!runner_.admits(pass_of(rule_.set), &rule_)) break;
            const std::size_t explained = module_.explanations.size();
            builder_.explain(rule_.text);
            const Ref result = build(rule_.replacement, node_.type);
            if (result && (judge_ == nullptr ||
                           judge_->is_worth(rule_, node_, {matched_.data(), matched_count_}, result))) {
                runner_.count(rule_);
                return cast(result, node_.type);
            }
            module_.explanations.resize(explained);
        }
        return {};
    }

private:
    bool match_operands(const Term& term, RefSpan args, bool is_mirrored) {
        if (args.size() != term.args.size()) return false;
        std::size_t swap = is_mirrored ? 1 : 0;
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
        if (judge_ != nullptr) value = analysis::skip_sign_casts(builder_, value);
        if (term.kind == Term::Kind::Operation) {
            const bool is_mirrored = judge_ != nullptr && analysis::mirrored(builder_.op(value)) == term.op;
            if (!is_open(builder_, value, is_mirrored ? builder_.op(value) : term.op)) return false;
            // The result is relaxed only if all was, and precise if anything was.
            const std::uint8_t inner = builder_.attrs(value).flags;
            if (judge_ != nullptr && inner != 0) return false;
            flags_ = static_cast<std::uint8_t>((flags_ & inner & Attrs::kRelaxed) |
                                               ((flags_ | inner) & Attrs::kNoContraction));
            if (matched_count_ < matched_.size()) matched_[matched_count_++] = value;
            return match_operands(term, builder_.function().args(value.index()), is_mirrored);
        }
        if (!is_name(term)) {
            const std::optional<std::uint64_t> bits = module_.splat_value(value);
            return bits &&
                   bits == literal_bits(term, builder_.type(value).lane_kind, builder_.type(value).width);
        }
        Ref& name = names_[term.slot];
        if (name)
            return name == value || (judge_ != nullptr && module_.scalar(name) &&
                                     module_.scalar(name) == module_.scalar(value));
        name = value;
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
        if (rule_.set == RuleSet::FastMath && (flags_ & Attrs::kNoContraction) != 0) return false;
        // An intermediate integer that the source never had may not fit a relaxed one.
        if (!has_floats) flags_ = 0;
        return std::all_of(rule_.conditions.begin(), rule_.conditions.end(), [&](const Term& condition) {
            return module_.splat_value(build(condition, truth_type())) == 1U;
        });
    }

    bool holds_for_words() {
        for (const Ref name : names_) {
            if (name && !analysis::is_word(builder_.type(name)) && builder_.type(name).kind != TypeKind::Bool)
                return false;
        }
        for (const auto& [slot, term] : rule_.bindings) {
            const std::optional<Word> value = number(term);
            if (!value) return false;
            names_[slot] = module_.constant(module_.int_type(false), *value);
        }
        return std::ranges::all_of(rule_.conditions,
                                   [&](const Term& condition) { return number(condition) == 1U; });
    }

    /// An operand of a helper that asks about a value.
    Ref subject(const Term& term) {
        if (is_name(term)) return names_[term.slot];
        const std::optional<Word> value = number(term);
        return value ? module_.constant(module_.int_type(false), *value) : Ref();
    }

    std::optional<Word> ask(const Term& term) {
        analysis::Facts& facts = judge_->facts();
        const Ref a = subject(term.args[0]);
        const Ref b = subject(term.args.back());
        if (!a || !b) return std::nullopt;
        const std::uint64_t x = module_.scalar(a).value_or(0);
        const std::uint64_t y = module_.scalar(b).value_or(0);
        switch (term.helper) {
        case Helper::Umax: return facts.of(a).high;
        case Helper::May: return ~facts.of(a).zeros;
        case Helper::Must: return facts.of(a).ones;
        case Helper::Ule: return facts.holds({a, b, false, false});
        case Helper::Ult: return facts.holds({a, b, false, true});
        case Helper::Sle: return facts.holds({a, b, true, false});
        case Helper::Slt: return facts.holds({a, b, true, true});
        case Helper::Job: return facts.is_per_job(a);
        case Helper::Power: return facts.has_one_bit_at_most(a);
        case Helper::Loaded: {
            const StorageClass storage = builder_.op(a) == Op::Load
                                             ? builder_.type(builder_.arg(a, 0)).storage
                                             : StorageClass::Function;
            return storage == StorageClass::StorageBuffer || storage == StorageClass::Uniform ||
                   storage == StorageClass::PushConstant;
        }
        case Helper::High: return x * y >> 32;
        case Helper::Shigh: return static_cast<Word>(sign_extend(x, 32) * sign_extend(y, 32) >> 32);
        default: return x < y ? std::optional(static_cast<Word>((x << 32) / y)) : std::nullopt;
        }
    }

    /// Of a term of a rule for words that is fixed; none if it is undefined.
    std::optional<Word> number(const Term& term) {
        if (term.kind == Term::Kind::Helper) return ask(term);
        std::optional<std::uint64_t> bits;
        if (is_name(term)) {
            bits = module_.scalar(names_[term.slot]);
        } else if (term.kind != Term::Kind::Operation) {
            bits = literal_bits(term, term.kind == Term::Kind::Truth ? TypeKind::Bool : TypeKind::Int, 32);
        } else {
            spirv::Scalars args;
            for (std::size_t i = 0; i < term.args.size(); ++i) {
                const std::optional<Word> arg = number(term.args[i]);
                if (!arg) return std::nullopt;
                args[i] = {*arg, 32};
            }
            bits = evaluate(term.op, traits(term.op).is_comparison ? 1 : 32, args);
        }
        return bits ? std::optional(static_cast<Word>(*bits)) : std::nullopt;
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
        if (judge_ != nullptr) {
            const Ref last = type_of(term.args.back());
            return analysis::is_word(module_.type(last)) ? last : module_.int_type(false);
        }
        for (std::size_t i = term.op == Op::Select ? 1 : 0; i < term.args.size(); ++i) {
            if (const Ref type = type_of(term.args[i])) return type;
        }
        return {};
    }

    /// Integers of either signedness stand for each other in a rule, but not everywhere in SPIR-V.
    Ref cast(Ref value, Ref type) {
        return builder_.type_of(value) == type ? value : builder_.emit(Op::Bitcast, type, {value});
    }

    Ref build_high_half(const Term& term) {
        const Ref type = module_.int_type(term.helper == Helper::Shigh);
        const Ref a = build(term.args[0], type);
        const Ref b = build(term.args[1], type);
        if (!a || !b) return {};
        const Ref pair = module_.pair_type(type);
        return builder_.extract(
            builder_.emit(term.helper == Helper::Shigh ? Op::SMulExtended : Op::UMulExtended, pair,
                          {cast(a, type), cast(b, type)}),
            1);
    }

    /// None if a part that is made of constants has no defined value.
    Ref build(const Term& term, Ref type) {
        if (is_name(term)) return names_[term.slot];
        if (judge_ != nullptr && term.is_fixed) {
            const std::optional<Word> value = number(term);
            return value ? module_.constant(type, *value) : Ref();
        }
        if (term.kind == Term::Kind::Helper) return build_high_half(term);
        if (term.kind != Term::Kind::Operation) {
            const std::optional<std::uint64_t> bits =
                literal_bits(term, module_.type(type).lane_kind, module_.type(type).width);
            return bits ? module_.constant(type, *bits) : Ref();
        }
        const bool is_comparison = traits(term.op).is_comparison;
        const bool divides = term.op == Op::UDiv || term.op == Op::UMod;
        const bool needs_one_type = divides || term.op == Op::Select || term.op == Op::BitFieldUExtract ||
                                    term.op == Op::BitFieldSExtract;
        if (divides && judge_ != nullptr) type = module_.int_type(false);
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

    Runner& runner_;
    Builder& builder_;
    Module& module_;
    const Node& node_;
    const Rule& rule_;
    RuleJudge* judge_;
    std::array<Ref, Rule::kMaxNames> names_{};
    std::array<Ref, 8> matched_{};  // the pattern's inner instructions
    std::size_t matched_count_ = 0;
    std::uint8_t flags_ = 0;
    unsigned swaps_ = 0;
    unsigned reached_ = 0;
};

// Most rules are ruled out by a glance at what kinds of operands an instruction has.
constexpr std::uint64_t kHasConstant = 1;
constexpr std::uint64_t kHasLiteral = 2;  // 0, 1 or -1
std::uint64_t feature(Op op) {
    return 4ULL << static_cast<unsigned>(
                       std::max(op, analysis::mirrored(op) != Op::Nop ? analysis::mirrored(op) : op)) %
                       62;
}

std::uint64_t features_of(const Term& term) {
    if (term.kind == Term::Kind::Operation) return feature(term.op);
    if (term.kind == Term::Kind::Value) return 0;
    return term.kind == Term::Kind::Integer && std::abs(term.number) <= 1 ? kHasLiteral : kHasConstant;
}

std::uint64_t features_of(const View& view, RefSpan args, bool skips_casts) {
    std::uint64_t features = 0;
    for (const Ref value : args) {
        if (value.is_local()) {
            features |= feature(view.op(skips_casts ? analysis::skip_sign_casts(view, value) : value));
            continue;
        }
        const std::optional<std::uint64_t> bits = view.module().splat_value(value);
        const bool is_literal = bits && (*bits <= 1 || *bits == lane_mask(view.type(value).width));
        features |= is_literal ? kHasConstant | kHasLiteral : kHasConstant;
    }
    return features;
}

struct Candidate {
    std::uint64_t features;
    const Rule* rule;
};

const std::vector<Candidate>& candidates(Op op, bool is_for_words) {
    static const std::array<std::vector<std::vector<Candidate>>, 2> by_op = [] {
        std::array<std::vector<std::vector<Candidate>>, 2> index;
        for (auto& lists : index) lists.resize(spirv::kOpCount);
        for (const Rule& rule : all_rules()) {
            std::uint64_t features = 0;
            for (const Term& term : rule.pattern.args) features |= features_of(term);
            auto& lists = index[rule.is_for_words() ? 1 : 0];
            lists[static_cast<std::size_t>(rule.pattern.op)].push_back({features, &rule});
            if (rule.is_for_words())
                lists[static_cast<std::size_t>(analysis::mirrored(rule.pattern.op))].push_back(
                    {features, &rule});
        }
        return index;
    }();
    return by_op[is_for_words ? 1 : 0][static_cast<std::size_t>(op)];
}

}  // namespace

Ref apply_rule(Runner& runner, Builder& builder, const Node& node, const Rule& rule, RuleJudge* judge) {
    return Match(runner, builder, node, rule, judge).apply();
}

Ref apply_rules(Runner& runner, Builder& builder, const Node& node) {
    if (!traits(node.op).is_lanewise) return {};
    const std::uint64_t features = features_of(builder, node.args, false);
    for (const Candidate& candidate : candidates(node.op, false)) {
        if ((candidate.features & ~features) != 0 ||
            (candidate.rule->set == RuleSet::FastMath && !builder.module().fast_math))
            continue;
        if (const Ref result = apply_rule(runner, builder, node, *candidate.rule)) return result;
    }
    return {};
}

Ref apply_rules(Runner& runner, Builder& builder, const Node& node, RuleSet set, RuleJudge* judge) {
    const Type type = builder.module().type(node.type);
    if (!traits(node.op).is_lanewise || (!analysis::is_word(type) && type.kind != TypeKind::Bool)) return {};
    const std::uint64_t features = features_of(builder, node.args, true);
    for (const Candidate& candidate : candidates(node.op, true)) {
        if ((candidate.features & ~features) != 0 || candidate.rule->set != set) continue;
        if (const Ref result = apply_rule(runner, builder, node, *candidate.rule, judge)) return result;
    }
    return {};
}

std::size_t count_matches(const View& view, RuleSet set) {
    const Function& function = view.function();
    const auto asks_for_job = [](const Term& condition) {
        return condition.kind == Term::Kind::Helper && condition.helper == Helper::Job;
    };
    std::vector<bool> is_per_job(function.size());
    const auto is_of_job = [&](Ref arg) { return arg.is_local() && is_per_job[arg.index()]; };
    std::size_t count = 0;
    for (const Index index : function.all()) {
        const Inst& inst = function[index];
        const RefSpan args = function.args(index);
        if (view.type(Ref::local(index)).lane_kind == TypeKind::Float) continue;
        is_per_job[index] = analysis::is_per_job(view, index, is_of_job);
        if (!traits(inst.op).is_lanewise || is_per_job[index]) continue;
        const auto could_match = [&](const Candidate& candidate) {
            return candidate.rule->set == set && (candidate.features & ~features_of(view, args, true)) == 0 &&
                   (std::ranges::none_of(candidate.rule->conditions, asks_for_job) ||
                    std::ranges::any_of(args, is_of_job));
        };
        count += std::ranges::any_of(candidates(inst.op, true), could_match) ? 1U : 0U;
    }
    return count;
}

}  // namespace whittle::passes
