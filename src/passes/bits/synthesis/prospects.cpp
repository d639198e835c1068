#include "passes/bits/synthesis/prospects.hpp"

#include "analysis/patterns.hpp"
#include "ir/ops.hpp"
#include "passes/bits/synthesis/word_graph.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

/// A sum of two fields of different words is a prospect only if one is moved this far, as a lane is.
constexpr Word kLaneFactor = 256;

bool is_word_or_bool(const Type& type) { return analysis::is_word(type) || type.kind == TypeKind::Bool; }

/// What a value is made of. Sets of values are hashed into the bits of a word.
struct Makeup {
    Word sources = 0;  ///< the words that its fields come from, or else itself
    Word factors = 0;  ///< of its products
    std::uint8_t fields = 0;
    bool is_moved = false;
    bool is_lane = false;
    bool is_chosen = false;  ///< by a select
    bool is_from_branch = false;
    bool is_prospect = false;
};

class Prospector {
public:
    explicit Prospector(const View& view)
        : view_(view), function_(view.function()), makeups_(function_.size()) {}

    Prospects run() {
        Index last = 0;
        for (const Index index : function_.all()) {
            makeups_[index].sources = 1U << (index * 0x9E3779B9U >> 27);
            describe(index);
            if (makeups_[index].is_prospect) last = index;
        }
        if (last != 0) result_.wanted.resize(function_.size());
        for (Index index = last; index > 0; --index) {
            if (!makeups_[index].is_prospect && !result_.wanted[index]) continue;
            const Inst& inst = function_[index];
            const Ref value = Ref::local(index);
            result_.wanted[index] = inst.op == Op::Bitcast || is_table_entry(view_, value) ||
                                    is_lookup(index) || is_node(view_, index);
            for (const Ref arg : result_.wanted[index] ? function_.args(index) : RefSpan()) {
                if (arg.is_local()) result_.wanted[arg.index()] = true;
            }
        }
        return std::move(result_);
    }

private:
    const Makeup& of(Ref value) const { return makeups_[value.is_local() ? value.index() : 0]; }

    bool is_lookup(Index index) const {
        return function_[index].op == Op::Load && function_[index].count == 1 &&
               is_table_entry(view_, function_.args(index)[0]);
    }

    void describe(Index index) {
        const Inst& inst = function_[index];
        Makeup& made = makeups_[index];
        switch (inst.op) {
        case Op::Bitcast:
            if (analysis::skip_sign_casts(view_, Ref::local(index)) != Ref::local(index))
                made = of(function_.args(index)[0]);
            return;
        case Op::CompositeExtract: made.is_from_branch = of(function_.args(index)[0]).is_from_branch; return;
        case Op::Load: made.is_prospect = is_lookup(index); return;
        case Op::If:
            if (of(function_.args(index)[0]).fields != 0) last_test_ = index;
            return;
        case Op::Loop:
        case Op::Continue:
        case Op::Case: joined_ = 0; return;
        case Op::End:
            joined_ = function_[inst.link].op == Op::If || function_.is_block(inst.link) ? inst.link : 0;
            return;
        case Op::Phi:
            made.is_from_branch = joined_ != 0 && view_.module().type(inst.type).lane_kind == TypeKind::Int;
            result_.are_behind_branches |= made.is_from_branch && last_test_ >= joined_;
            return;
        default:
            if (WordGraph::knows(inst.op) && is_word_or_bool(view_.module().type(inst.type)))
                describe_operation(index, made);
        }
    }

    void describe_operation(Index index, Makeup& made) {
        const Op op = function_[index].op;
        const RefSpan args = function_.args(index);
        if (args.empty()) return;
        const Ref second = args[args.size() > 1 ? 1 : 0];
        const Makeup& a = of(args[0]);
        const Makeup& b = of(second);
        const bool has_two = args[0].is_local() && second.is_local();
        const bool share_a_word = a.fields != 0 && b.fields != 0 && (a.sources & b.sources) != 0;
        const auto is_part = [](const Makeup& part) { return part.fields != 0 || part.is_moved; };
        bool joins = false;
        switch (op) {
        case Op::IMul:
        case Op::ShiftLeftLogical: {
            const auto k = static_cast<Word>(view_.module().scalar(second).value_or(0));
            made.fields = a.fields != 0 || b.fields != 0 ? 1 : 0;
            made.factors = a.factors | b.factors | (k == 0 ? a.sources | b.sources : 0);
            if (k != 0) made.sources = a.sources;
            made.is_moved = true;
            made.is_lane = (op == Op::IMul ? k : analysis::shl(1, k)) >= kLaneFactor;
            break;
        }
        case Op::IAdd:
        case Op::ISub:
            made.fields = static_cast<std::uint8_t>(std::min(a.fields + b.fields, 3));
            made.factors = a.factors | b.factors;
            if (made.fields != 0)
                made.sources = (a.fields != 0 ? a.sources : 0) | (b.fields != 0 ? b.sources : 0);
            joins = share_a_word || (a.factors & b.factors) != 0 || (a.is_chosen && b.is_chosen) ||
                    (has_two && made.fields != 0 && (a.is_lane || b.is_lane));
            break;
        case Op::BitwiseOr:
        case Op::BitwiseXor:
        case Op::BitFieldInsert:
            made.fields = 1;
            made.sources = a.sources | b.sources;
            joins = (has_two || op == Op::BitFieldInsert) && (is_part(a) || is_part(b));
            break;
        case Op::Select:
            made.fields = 1;
            made.is_chosen = true;
            joins = a.fields != 0 || b.is_chosen || of(args.back()).is_chosen;
            break;
        case Op::LogicalAnd:
        case Op::LogicalOr:
        case Op::LogicalNotEqual: joins = share_a_word; [[fallthrough]];
        case Op::LogicalNot:
        case Op::Not:
        case Op::SNegate:
            made.fields = std::max(a.fields, b.fields);
            made.sources = a.sources | b.sources;
            break;
        default:
            // A mask, a shift to the right, a quotient or a clamp leaves a field, and a comparison tests one.
            made.fields = !traits(op).is_comparison ? 1 : has_two ? 0 : a.fields;
            made.sources = a.sources | b.sources;
        }
        for (const Ref arg : args) {
            made.is_prospect |= of(arg).is_prospect;
            made.is_from_branch |= of(arg).is_from_branch;
        }
        made.is_prospect |= joins;
        result_.are_behind_branches |= joins && made.is_from_branch;
    }

    const View& view_;
    const Function& function_;
    std::vector<Makeup> makeups_;
    Index joined_ = 0;     // the branch that the phis at hand belong to
    Index last_test_ = 0;  // the latest If on a field
    Prospects result_;
};

}  // namespace

bool is_node(const View& view, Index index) {
    const Inst& inst = view.function()[index];
    return WordGraph::knows(inst.op) && inst.attrs.empty() &&
           is_word_or_bool(view.module().type(inst.type)) &&
           std::ranges::all_of(view.function().args(index),
                               [&](Ref arg) { return is_word_or_bool(view.type(arg)); });
}

bool is_table_entry(const View& view, Ref pointer) {
    if (!pointer.is_local() || !view.is_access_chain(pointer)) return false;
    const RefSpan args = view.function().args(pointer.index());
    return args.size() > 1 && args.size() <= 1 + WordTable::kMostIndices && args[0].is_global() &&
           view.module().global(args[0]).is_read_only && view.arg_count(args[0]) == 2 &&
           view.attrs(pointer).empty() && analysis::is_word(view.module().type(view.type(pointer).element)) &&
           std::ranges::all_of(args.subspan(1), [&](Ref arg) { return analysis::is_word(view.type(arg)); });
}

Prospects find_prospects(const View& view) { return Prospector(view).run(); }

}  // namespace whittle::passes
