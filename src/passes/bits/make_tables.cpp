// Where a value depends on only a few bits of one word, works it out for all of them, and looks for a cheaper
// form that gives the same.
//
//   WIDTH[m & 7]                       =>   bitfieldExtract(0xFC976431, (m & 7) << 2, 4)
//   switch (m & 3) { case 0: x = 5; …  =>   the same kind
//   (m & 1) * 0xFF | (m & 2) * 0x7F80  =>   ((m & 3) * 0x81 & 0x101) * 0xFF
#include "analysis/cost_model.hpp"
#include "analysis/tables.hpp"
#include "analysis/uniformity.hpp"
#include "passes/bits/table_forms.hpp"
#include "passes/bits/word_rewriter.hpp"

#include <bit>
#include <map>

namespace whittle::passes {

using namespace ir;
using analysis::Domain;
using analysis::Word;

namespace {

/// A branch on what differs by lane makes a subgroup run all its ways.
constexpr Index kDivergentBranch = 4;
constexpr Index kLargestCone = 256;

/// Notes the bits that each instruction's first variable operand can have there.
class Surveyor : public WordRewriter {
public:
    Surveyor(Builder& out, const Function& source, Context& context, std::vector<Word>& possible)
        : WordRewriter(out, source, context), possible_(possible) {}

private:
    void rewrite(Index index) override {
        if (const Ref operand = analysis::variable_operand(in_, index))
            possible_[index] = ~facts_.of(map(operand)).zeros;
        copy(index);
    }

    std::vector<Word>& possible_;
};

struct Choice {
    Domain domain;
    Form form;
};

class Planner {
public:
    Planner(Context& context, const Function& function, const std::vector<Word>& possible)
        : context_(context),
          view_(context.module, function),
          function_(function),
          tables_(view_, possible),
          uses_(analysis::count_uses(function)) {}

    /// The outermost value comes first, since all within it goes with it.
    std::map<Index, Choice> plan() {
        std::map<Index, Choice> choices;
        for (Index index = function_.size(); index-- > 1;) {
            const Type type = view_.type(Ref::local(index));
            const Domain domain = tables_.domain(index);
            if (!domain.root || uses_[index] == 0 || type.lanes() != 1 ||
                (type.width != 32 && type.kind != TypeKind::Bool))
                continue;
            is_index_shared_ = false;
            released_.clear();
            const Index old_cost = release(index, domain.root);
            std::optional<Choice> choice = old_cost > 1 && released_.size() < kLargestCone
                                               ? choose(index, domain, old_cost)
                                               : std::nullopt;
            if (choice) {
                ++uses_[domain.root.index()];
                choices.emplace(index, std::move(*choice));
            } else {
                for (const Index operand : released_) ++uses_[operand];
            }
        }
        return choices;
    }

private:
    std::optional<Choice> choose(Index index, Domain domain, Index old_cost) {
        const analysis::Table table = tables_.tabulate(index, domain);
        if (table.empty()) return std::nullopt;
        const Index index_cost = is_index_shared_ || domain.is_whole() ? 0 : 1;
        std::optional<Form> form = find_form(table, view_.type(Ref::local(index)).kind == TypeKind::Bool);
        if (!form || (form->cost() != 0 && form->cost() + index_cost >= old_cost)) return std::nullopt;
        return Choice{domain, std::move(*form)};
    }

    Index drop(Ref value, Ref root) {
        if (!value.is_local() || value == root || released_.size() >= kLargestCone) return 0;
        released_.push_back(value.index());
        if (--uses_[value.index()] == 0) return release(value.index(), root);
        is_index_shared_ |= analysis::field_of(view_, value).source == root;
        return 0;
    }

    /// What is saved if an instruction is not needed any more.
    Index release(Index index, Ref root) {
        const Inst& inst = function_[index];
        auto cost = context_.level == Level::Size ? 1 : static_cast<Index>(analysis::price_of(view_, index));
        for (const Ref operand : function_.args(index)) cost += drop(operand, root);
        if (inst.op != Op::Phi) return cost;
        Index end = index;
        while (function_[end].op == Op::Phi) --end;
        if (!uniformities_) uniformities_.emplace(view_, context_.decorations());
        const bool is_uniform = uniformities_->at(function_[end].link) != analysis::Uniformity::Lane &&
                                context_.level == Level::Speed;
        Index branches = 0;
        for (const Index at : Range{function_[end].link, end}) {
            const Op op = function_[at].op;
            if (op == Op::If || (op == Op::Switch && !function_.is_block(at))) {
                branches += is_uniform ? 1 : kDivergentBranch;
                if (function_.phis(end).size() == 1 && function_.end_of(at) == end)
                    cost += drop(function_.args(at)[0], root);
            }
            if (op == Op::Case && !is_uniform) ++branches;
        }
        return cost + branches / function_.phis(end).size();
    }

    Context& context_;
    View view_;
    const Function& function_;
    analysis::Tables tables_;
    std::optional<analysis::Uniformities> uniformities_;
    std::vector<Index> uses_;
    std::vector<Index> released_;
    bool is_index_shared_ = false;
};

class Tabulator : public WordRewriter {
public:
    Tabulator(Builder& out, const Function& source, Context& context, const std::map<Index, Choice>& choices)
        : WordRewriter(out, source, context), choices_(choices) {}

private:
    void rewrite(Index index) override {
        copy(index);
        const Range results = opens_construct(source_[index].op) ? source_.phis(source_.end_of(index))
                                                                 : Range{index, index + 1};
        for (auto at = choices_.lower_bound(results.first);
             at != choices_.end() && at->first < results.last && out_.reachable(); ++at) {
            const auto& [domain, form] = at->second;
            out_.explain(form.words.empty() ? "a function of a few bits has a cheaper form"
                                            : "a table fits in a word");
            define(at->first, cast(build(form, index_of(domain)), source_[at->first].type));
        }
    }

    Ref index_of(const Domain& domain) {
        const Ref root = cast(map(domain.root), word_type_);
        if (domain.has_limit) return emit(Op::GlslUMin, root, word(domain.limit));
        const int low = std::countr_zero(domain.mask);
        return domain.is_whole() ? root : emit({root, -low, domain.size() - 1});
    }

    /// One of several words, by the index.
    Ref pick(std::span<const Word> words, Word first, Word per_word, Ref index) {
        if (words.size() == 1) return word(words[0]);
        const std::size_t half = words.size() / 2;
        const Word middle = first + static_cast<Word>(half) * per_word;
        const Ref limit = word(middle);
        return out_.emit(Op::Select, word_type_,
                         {out_.emit(Op::ULessThan, module_.bool_type(), {index, limit}),
                          pick(words.first(half), first, per_word, index),
                          pick(words.subspan(half), middle, per_word, index)});
    }

    Ref build(const Form& form, Ref index) {
        if (form.constant) return form.is_bool ? module_.boolean(*form.constant != 0) : word(*form.constant);
        Ref value = index;
        for (const Step& step : form.steps) {
            const Ref other =
                step.takes_word ? pick(form.words, 0, form.per_word, index) : word(step.operand);
            if (step.op == Op::CopyObject) {
                value = other;
            } else if (step.op == Op::BitFieldUExtract) {
                value = out_.emit(step.op, word_type_, {other, value, word(step.operand)});
            } else {
                value = out_.emit(step.op, traits(step.op).is_comparison ? module_.bool_type() : word_type_,
                                  step.is_reversed ? Refs{other, value} : Refs{value, other});
            }
        }
        return value;
    }

    const std::map<Index, Choice>& choices_;
};

/// Whether knowing ranges could give more tables than masks alone show.
bool picks_constants(const View& view) {
    const Function& function = view.function();
    return std::ranges::any_of(function.all(), [&](Index index) {
        const Op op = function[index].op;
        const RefSpan args = function.args(index);
        return (op == Op::Switch && !function.is_block(index)) ||
               (op == Op::Load && view.type(args[0]).storage == StorageClass::Private) ||
               (op == Op::Select &&
                view.module().is_constant(args[1]) != view.module().is_constant(args[2]) &&
                view.op(args[0]) == Op::IEqual) ||
               (op == Op::LogicalOr && view.op(args[1]) == Op::IEqual) || op == Op::AssumeTrueKHR;
    });
}

}  // namespace

bool make_tables(Context& context, Function& function) {
    std::vector<Word> possible(function.size(), ~Word{0});
    if (picks_constants(View(context.module, function)))
        rewritten<Surveyor>(context, function, context, possible);
    const std::map<Index, Choice> choices = Planner(context, function, possible).plan();
    return !choices.empty() && rewrite<Tabulator>(context, function, context, choices);
}

}  // namespace whittle::passes
