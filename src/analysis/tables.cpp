#include "analysis/tables.hpp"

#include "analysis/patterns.hpp"
#include "ir/ops.hpp"
#include "spirv/evaluate.hpp"

namespace whittle::analysis {

using namespace ir;

namespace {

constexpr Word kLargestTable = 64;
constexpr Index kLargestConstruct = 512;
constexpr Index kDeepest = 200;

Word span_of(Word mask) {
    return mask == 0 ? 0 : static_cast<Word>(32 - std::countl_zero(mask) - std::countr_zero(mask));
}
bool is_narrow(Word mask) { return mask != 0 && std::uint64_t{1} << span_of(mask) <= kLargestTable; }

Domain merge(const Domain& a, const Domain& b) {
    const Domain both{a.root, a.mask | b.mask, std::max(a.limit, b.limit), a.has_mask || b.has_mask,
                      a.has_limit || b.has_limit};
    const bool fits = both.has_limit ? !both.has_mask && both.limit < kLargestTable : is_narrow(both.mask);
    return a.root == b.root && fits ? both : Domain{};
}

/// Of a word that has only these bits.
Domain within(Ref root, Word possible) {
    return {root, possible, possible == ~Word{0} ? possible : possible + 1};
}

bool is_table_chain(const View& view, Ref pointer) {
    if (!view.is_access_chain(pointer)) return false;
    const Ref table = view.arg(pointer, 0);
    return view.op(table) == Op::Variable && table.is_global() && view.module().global(table).is_read_only &&
           view.arg_count(table) == 2 && view.type(table).storage == StorageClass::Private;
}

}  // namespace

Ref variable_operand(const View& view, Index index) {
    const Op op = view.function()[index].op;
    const bool is_chain = is_table_chain(view, Ref::local(index));
    if (!traits(op).is_lanewise && op != Op::Switch && !is_chain) return {};
    Ref found;
    for (const Ref arg : view.function().args(index).subspan(is_chain ? 1 : 0)) {
        if (arg.is_literal() || view.module().is_constant(arg) || arg == found) continue;
        if (found || !arg.is_local()) return {};
        found = arg;
    }
    return is_word(view.type(found)) ? found : Ref();
}

Tables::Tables(const View& view, const std::vector<Word>& possible)
    : view_(view),
      function_(view.function()),
      domains_(function_.size()),
      depths_(function_.size()),
      work_left_(100'000 + 16 * std::int64_t{function_.size()}) {
    // A phi is worked out from its construct's conditions too. These are the deepest of each open one.
    std::vector<Index> conditions{0};
    for (const Index index : function_.all()) {
        const Inst& inst = function_[index];
        for (const Ref arg : function_.args(index)) {
            if (arg.is_local()) depths_[index] = std::max(depths_[index], depths_[arg.index()] + 1);
        }
        if (opens_construct(inst.op)) conditions.push_back(depths_[index]);
        if (inst.op == Op::End) {
            const Index deepest = conditions.back();
            conditions.pop_back();
            conditions.back() = std::max(conditions.back(), deepest);
            for (const Index phi : function_.phis(index)) depths_[phi] = deepest;
        }
        if (inst.op == Op::End) domains_[index] = of_construct(inst.link);
        if (inst.op != Op::End && depths_[index] < kDeepest && !inst.attrs.pinned() &&
            !inst.attrs.has(Attrs::kRelaxed))
            domains_[index] = find_domain(index, possible[index]);
        if (!domains_[index].root) depths_[index] = 0;
    }
}

Domain Tables::of_construct(Index opener) const {
    const Range range{opener, function_.end_of(opener)};
    std::optional<Domain> result;
    for (Index index = range.first; index < range.last && range.size() < kLargestConstruct; ++index) {
        const Inst& inst = function_[index];
        if (inst.op == Op::Loop || inst.effect == Effect::Writes) return {};
        if (inst.op == Op::If || (inst.op == Op::Switch && !function_.is_block(index)))
            result = merge(result.value_or(domains_[index]), domains_[index]);
    }
    return result && result->root && result->root.index() < opener ? *result : Domain{};
}

Domain Tables::find_domain(Index index, Word possible) const {
    const Inst& inst = function_[index];
    const Ref value = Ref::local(index);
    const bool is_chain = is_table_chain(view_, value);
    const bool is_table_load =
        inst.op == Op::Load && inst.count == 1 && is_table_chain(view_, view_.arg(value, 0));
    const bool is_scalar = view_.module().type(inst.type).lanes() == 1;
    if (!is_chain && inst.op != Op::If && inst.op != Op::Switch &&
        !(is_scalar &&
          (is_table_load || inst.op == Op::Phi || inst.op == Op::Bitcast || traits(inst.op).is_lanewise))) {
        return {};
    }
    // A float's arithmetic is the device's own.
    const auto is_float = [&](Ref of) { return view_.type(of).lane_kind == TypeKind::Float; };
    if (traits(inst.op).is_lanewise && inst.op != Op::Select &&
        (is_float(value) || is_float(view_.arg(value, 0))))
        return {};

    std::optional<Domain> inherited;
    if (inst.op == Op::Phi) {
        Index marker = index;
        while (function_[marker].op == Op::Phi) --marker;
        if (function_[marker].op != Op::End) return {};
        inherited = domains_[marker];
    }
    for (const Ref arg : function_.args(index).subspan(is_chain ? 1 : 0)) {
        if (arg.is_literal() || view_.module().is_constant(arg) || view_.op(arg) == Op::Undef) continue;
        const Domain own = arg.is_local() ? domains_[arg.index()] : Domain{};
        inherited = merge(inherited.value_or(own), own);
    }
    const Ref operand = variable_operand(view_, index);
    if (!operand) return inherited.value_or(Domain{});

    // An index beyond its table is undefined.
    const Ref root = skip_sign_casts(view_, operand);
    const Type table = is_chain ? view_.module().type(view_.type(view_.arg(value, 0)).element) : Type{};
    if (is_chain && view_.arg(value, 1) == operand) possible &= smear(table.count - 1);
    const Domain old = inherited.value_or(Domain{});
    const bool is_smaller = is_narrow(possible) && (!old.root || within(root, possible).size() < old.size());
    if (is_smaller) return within(root, possible);
    if (old.root) return old;

    const Field field = field_of(view_, value);
    if (field.source.is_local() && is_narrow(field.source_mask()))
        return {field.source, field.source_mask(), 0, true, false};
    Word limit = 0;
    const auto pass = [&](Ref constant) {
        limit = std::max(limit, std::min(word_constant(view_, constant).value_or(0), kLargestTable) + 1);
    };
    if (inst.op == Op::IEqual || inst.op == Op::INotEqual || inst.op == Op::ULessThan ||
        inst.op == Op::ULessThanEqual || inst.op == Op::UGreaterThan || inst.op == Op::UGreaterThanEqual ||
        (inst.op == Op::GlslUMin && view_.arg(value, 0) != view_.arg(value, 1))) {
        for (const Ref arg : function_.args(index)) pass(arg);
    }
    for (Index one = index + 1; inst.op == Op::Switch && function_[one].op == Op::Case;
         one = function_[one].link) {
        for (const Ref label : function_.args(one).subspan(1)) pass(label);
    }
    return limit != 0 && limit < kLargestTable ? Domain{root, 0, limit, false, true} : Domain{};
}

/// These return the jump that leaves, or 0 if that depends on what is undefined.
Index Tables::run_region(Index marker) {
    for (Index index = function_.phis(marker).last; index < function_[marker].link;
         index = function_.next(index)) {
        --work_left_;
        if (function_[index].op == Op::Jump) return index;
        if (!opens_construct(function_[index].op)) continue;
        const Index jump = run_construct(index);
        if (jump == 0 || function_[jump].link != function_.end_of(index)) return jump;
    }
    return 0;
}

Index Tables::run_construct(Index opener) {
    const std::optional<std::uint64_t> selector =
        function_.is_block(opener) ? 0 : value_of(function_.args(opener)[0]);
    if (!selector) return 0;
    if (function_[opener].op == Op::If)
        return run_region((*selector != 0) != function_.is_negated(opener) ? opener : function_[opener].link);
    Index taken = 0;
    for (Index one = opener + 1; function_[one].op == Op::Case; one = function_[one].link) {
        const RefSpan args = function_.args(one);
        if (args[0] == Ref::literal(1) && taken == 0) taken = one;
        if (std::ranges::none_of(args.subspan(1),
                                 [&](Ref label) { return view_.module().scalar(label) == selector; }))
            continue;
        taken = one;
        break;
    }
    Index jump = taken != 0 ? run_region(taken) : 0;
    while (jump != 0 && function_[function_[jump].link].op == Op::Case &&
           function_[jump].link < function_.end_of(opener))
        jump = run_region(function_[jump].link);
    return jump;
}

std::optional<std::uint64_t> Tables::compute(Index index) {
    const Inst& inst = function_[index];
    const RefSpan args = function_.args(index);
    Module& module = view_.module();
    if (inst.op == Op::Phi) {
        Index end = index;
        while (function_[end].op == Op::Phi) --end;
        const Index jump = run_construct(function_[end].link);
        return jump != 0 && function_[jump].link == end ? value_of(args[function_.edge(jump)]) : std::nullopt;
    }
    if (inst.op == Op::Load) {
        Ref part = view_.arg(view_.arg(args[0], 0), 1);
        for (const Ref step : view_.args(args[0], 1)) {
            const std::optional<std::uint64_t> at = value_of(step);
            part = at && *at <= Ref::kMaxIndex ? module.element(part, static_cast<Index>(*at)) : Ref();
            if (!part) return std::nullopt;
        }
        return module.scalar(part);
    }
    if (inst.op == Op::Bitcast) return value_of(args[0]);
    if (inst.op == Op::Select) {
        const std::optional<std::uint64_t> condition = value_of(args[0]);
        if (condition) return value_of(args[*condition != 0 ? 1 : 2]);
    }
    spirv::Scalars operands;
    for (std::size_t i = 0; i < args.size(); ++i)
        operands[i] = {value_of(args[i]).value_or(0), view_.type(args[i]).width};
    // What is undefined gets 0, and not "any value": `x >= 32 || 1 << x` and `& 0` make it harmless.
    return evaluate(inst.op, module.type(inst.type).width, operands).value_or(0);
}

std::optional<std::uint64_t> Tables::value_of(Ref value) {
    if (skip_sign_casts(view_, value) == root_) return root_value_;
    if (!value.is_local()) return view_.module().scalar(value);
    --work_left_;
    if (values_[value.index()].first != stamp_) values_[value.index()] = {stamp_, compute(value.index())};
    return values_[value.index()].second;
}

Table Tables::tabulate(Index index, Domain& domain) {
    values_.resize(function_.size());
    root_ = domain.root;
    Table table(domain.size());
    for (Word i = 0; i < table.size(); ++i) {
        if (work_left_ < 0) return {};
        ++stamp_;
        root_value_ = domain.root_at(i);
        // Between the bits that a word can have lie some that it cannot.
        if (!domain.has_mask && !domain.has_limit && (root_value_ & ~domain.mask) != 0) continue;
        if (const std::optional<std::uint64_t> value = value_of(Ref::local(index)))
            table[i] = static_cast<Word>(*value);
    }
    const auto ignores = [&](Word bit) {
        for (Word i = 0; i < table.size(); ++i) {
            if (table[i] != table[i ^ bit]) return false;
        }
        return true;
    };
    while (!domain.has_limit && table.size() > 2 &&
           (ignores(1) || ignores(static_cast<Word>(table.size() / 2)))) {
        const bool is_lowest = ignores(1);
        const Word span = smear(domain.mask) & (0 - lowest_bit(domain.mask));
        domain.mask = is_lowest ? span & (span - 1) : span ^ std::bit_floor(span);
        domain.has_mask = true;
        for (std::size_t i = 0; i < table.size() / 2 && is_lowest; ++i) table[i] = table[2 * i];
        table.resize(table.size() / 2);
    }
    return table;
}

}  // namespace whittle::analysis
