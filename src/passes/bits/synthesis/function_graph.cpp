#include "passes/bits/synthesis/function_graph.hpp"

#include "analysis/memory.hpp"
#include "passes/bits/synthesis/prospects.hpp"
#include "passes/bits/word_rewriter.hpp"

#include <unordered_map>

namespace whittle::passes {

using namespace ir;
using analysis::Bounds;

namespace {

/// The graph's functions recurse through operands.
constexpr std::uint32_t kDeepestNode = 320;
constexpr std::size_t kLargestTable = 256;

struct Survey {
    std::vector<Index> places;     ///< by instruction: where its operands' bounds start
    std::vector<Bounds> operands;  ///< what holds of each there
    std::vector<bool> is_per_job;  ///< by instruction
};

class Surveyor : public WordRewriter {
public:
    Surveyor(Builder& out, const Function& source, Context& context, const std::vector<bool>& wanted,
             Survey& survey)
        : WordRewriter(out, source, context), wanted_(wanted), survey_(survey) {}

private:
    void rewrite(Index index) override {
        if (!wanted_[index] || !(is_node(in_, index) || is_table_entry(in_, Ref::local(index))))
            return copy(index);
        survey_.places[index] = static_cast<Index>(survey_.operands.size());
        for (const Ref arg : source_.args(index)) survey_.operands.push_back(facts_.of(map(arg)));
        copy(index);
        survey_.is_per_job[index] = context_.aims.hoists && facts_.is_per_job(map(Ref::local(index)));
    }

    const std::vector<bool>& wanted_;
    Survey& survey_;
};

class Reader {
public:
    Reader(Context& context, const Function& function, FunctionGraph& result)
        : context_(context),
          function_(function),
          view_(context.module, function),
          graph_(result.graph),
          nodes_(result.nodes),
          // Place 0 stands for an instruction that was not surveyed.
          survey_{std::vector<Index>(function.size()), {Bounds{}}, std::vector<bool>(function.size())},
          loops_(function.size()),
          is_sound_phi_(function.size()) {}

    void run(const std::vector<bool>& wanted) {
        rewritten<Surveyor, false>(context_, function_, context_, wanted, survey_);
        std::vector<Index> open{0};
        for (const Index index : function_.all()) {
            const Inst& inst = function_[index];
            if (inst.op == Op::Loop) open.push_back(index);
            if (inst.op == Op::End && inst.link == open.back()) open.pop_back();
            loops_[index] = open.back();
            if (wanted[index] && inst.op == Op::Load) read_lookup(index);
            if (survey_.places[index] != 0 && !survey_.is_per_job[index] && WordGraph::knows(inst.op)) {
                const std::array<Id, 4> args = operands(index, 0);
                nodes_[index] = graph_.make(inst.op, args[0], args[1], args[2], args[3]);
            }
            if (inst.op == Op::Phi && view_.type(Ref::local(index)).lanes() == 1 &&
                view_.type(Ref::local(index)).kind != TypeKind::Float)
                is_sound_phi_[index] = std::ranges::all_of(function_.args(index), [&](Ref arg) {
                    return !(arg.is_local() && arg.index() >= index) && is_defined(arg);
                });
        }
        for (const Index index : function_.all()) {
            if (nodes_[index] != 0 || is_absorbed_chain(index)) continue;
            for (const Ref arg : function_.args(index)) {
                if (!arg.is_local() ||
                    analysis::skip_sign_casts(view_, Ref::local(index)) != Ref::local(index))
                    continue;
                hold(analysis::skip_sign_casts(view_, arg));
            }
        }
        for (const auto& [name, id] : inputs_) hold(Ref::from_bits(name));
    }

private:
    void hold(Ref value) {
        if (value.is_local() && nodes_[value.index()] != 0) graph_.hold(nodes_[value.index()]);
    }

    bool is_absorbed_chain(Index index) const { return std::ranges::binary_search(chains_, index); }

    std::array<Id, 4> operands(Index index, Index first) {
        std::array<Id, 4> args{};
        for (Index i = first; i < function_[index].count && i - first < args.size(); ++i)
            args[i - first] = operand(analysis::skip_sign_casts(view_, function_.args(index)[i]), index,
                                      survey_.operands[survey_.places[index] + i]);
        return args;
    }

    void read_lookup(Index load) {
        const Ref chain = function_.args(load)[0];
        if (!chain.is_local() || survey_.places[chain.index()] == 0 || !function_[load].attrs.empty() ||
            loops_[chain.index()] != loops_[load])
            return;
        const Ref variable = view_.arg(chain, 0);
        const auto [found, is_new] = tables_.try_emplace(variable.bits());
        if (is_new) {
            WordTable table{variable.bits(), {}, {}};
            if (flatten(view_.arg(variable, 1), 0, table)) found->second = graph_.add_table(std::move(table));
        }
        if (const std::optional<Word> table = found->second)
            nodes_[load] = graph_.look_up(*table, operands(chain.index(), 1));
        if (nodes_[load] != 0)
            chains_.insert(std::ranges::upper_bound(chains_, chain.index()), chain.index());
    }

    bool flatten(Ref constant, std::size_t depth, WordTable& table) {
        if (const std::optional<Word> entry = analysis::word_constant(view_, constant)) {
            table.entries.push_back(*entry);
            return table.entries.size() <= kLargestTable;
        }
        const Type type = view_.type(constant);
        if ((type.kind != TypeKind::Array && !type.is_vector()) || type.count == 0 ||
            type.count > kLargestTable || !context_.module.is_constant(constant))
            return false;
        if (depth == table.sizes.size()) table.sizes.push_back(type.count);
        return std::ranges::all_of(Range{0, type.count}, [&](Index i) {
            const Ref element = context_.module.element(constant, i);
            return element && flatten(element, depth + 1, table);
        });
    }

    bool is_defined(Ref value) const {
        value = analysis::skip_sign_casts(view_, value);
        if (value.is_local() && nodes_[value.index()] != 0) return graph_[nodes_[value.index()]].is_defined;
        while (view_.op(value) == Op::CompositeExtract) value = view_.arg(value, 0);
        if (view_.op(value) == Op::Load &&
            analysis::space_of(view_, view_.arg(value, 0)) == analysis::Space::Resource)
            return true;
        return view_.op(value) == Op::Phi ? is_sound_phi_[value.index()] : is_always_defined(view_, value);
    }

    /// What is made in another loop is an input, so that no work moves into a loop.
    Id operand(Ref value, Index user, const Bounds& known) {
        const bool is_bool = view_.type(value).kind == TypeKind::Bool;
        if (view_.module().scalar(value) || view_.op(value) == Op::Undef)
            return graph_.constant(static_cast<Word>(view_.module().scalar(value).value_or(0)), is_bool);
        Id id = value.is_local() && loops_[value.index()] == loops_[user] ? nodes_[value.index()] : 0;
        if (id == 0 || graph_[id].depth >= kDeepestNode) {
            Id& input = inputs_[value.bits()];
            if (input == 0) input = graph_.input(value.bits(), is_bool, is_defined(value));
            id = input;
        }
        const Bounds own = graph_.bounds(id);
        return is_bool || tighten(both(own, known)) == own ? id : graph_.narrowed(id, known);
    }

    Context& context_;
    const Function& function_;
    View view_;
    WordGraph& graph_;
    std::vector<Id>& nodes_;
    Survey survey_;
    std::vector<Index> loops_;  // by instruction: the innermost around it
    std::vector<bool> is_sound_phi_;
    std::vector<Index> chains_;  // those of the lookups, in order
    std::unordered_map<std::uint32_t, Id> inputs_;
    std::unordered_map<std::uint32_t, std::optional<Word>> tables_;  // by variable
};

class Writer : public Rewriter {
public:
    Writer(Builder& out, const Function& source, const FunctionGraph& plan)
        : Rewriter(out, source), plan_(plan), values_(plan.graph.size()) {}

private:
    struct Value {
        Ref ref;
        Index scope = 0;
    };

    void visit(Index index) override {
        const Id id = plan_.nodes[index];
        if (id == 0) return copy(index);
        if (const auto found = plan_.changes.find(id); found != plan_.changes.end()) {
            out_.explain(found->second);
            return define(index, cast(write(id), source_[index].type));
        }
        copy(index);
        if (!out_.is_open(values_[id].scope)) values_[id] = {map(Ref::local(index)), out_.scope()};
    }

    /// As an unsigned word, or a boolean.
    Ref write(Id id) {
        const WordNode node = plan_.graph[id];
        const Ref type = node.is_bool ? module_.bool_type() : module_.int_type(false);
        if (node.op == Op::Constant) return module_.constant(type, node.bits);
        if (!out_.is_open(values_[id].scope)) values_[id] = {compute(node, type), out_.scope()};
        return cast(values_[id].ref, type);
    }

    Ref cast(Ref value, Ref type) {
        return out_.type_of(value) == type ? value : out_.emit(Op::Bitcast, type, {value});
    }

    Ref compute(const WordNode& node, Ref type) {
        if (node.replacement != 0) return write(node.replacement);
        if (node.op == WordNode::kInput) return map(Ref::from_bits(node.bits));
        if (node.op == WordNode::kNarrowed) return write(node.args[0]);
        Refs args;
        if (node.op == WordNode::kLookup) args.push_back(Ref::from_bits(plan_.graph.table(node.bits).name));
        for (const Id arg : node.args) {
            if (arg != 0) args.push_back(write(arg));
        }
        if (node.op != WordNode::kLookup) return out_.emit(node.op, type, args);
        const Type pointer = out_.type(args[0]);
        Ref entry = pointer.element;
        for (std::size_t i = 1; i < args.size(); ++i) entry = module_.type(entry).element;
        return out_.emit(Op::Load, entry,
                         {out_.emit(Op::AccessChain, module_.pointer_type(pointer.storage, entry), args)});
    }

    const FunctionGraph& plan_;
    std::vector<Value> values_;  // by node
};

}  // namespace

FunctionGraph::FunctionGraph(Context& context, const Function& function, const std::vector<bool>& wanted)
    : graph(context.is_for_gpus() ? WordGraph::Machine::Gpu : WordGraph::Machine::Literal),
      nodes(function.size()) {
    Reader(context, function, *this).run(wanted);
}

bool FunctionGraph::write_back(Context& context, Function& function) const {
    return !changes.empty() && rewrite_if_cheaper<Writer>(context, function, *this);
}

}  // namespace whittle::passes
