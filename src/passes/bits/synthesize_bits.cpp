// Works out what each value means, as a map of bits or a sum, and writes the cheapest code for that meaning.
//
//   (w & 0xFF) | (w >> 8 & 0xFF) << 8                     =>   w & 0xFFFF
//   (m & 1) | (m & 2) << 7 | (m & 4) << 14 | (m & 8) << 21   =>   (m & 15) * 0x204081 & 0x01010101
//
// The function's integer work is copied into a WordGraph, where the Speller searches. A new form is taken if
// it costs less than the instructions that only the old one needs.
#include "analysis/memory.hpp"
#include "passes/bits/synthesis/speller.hpp"
#include "passes/bits/word_rewriter.hpp"

#include <set>

namespace whittle::passes {

using namespace ir;
using analysis::Bounds;

namespace {

/// The graph's functions recurse through operands.
constexpr std::uint32_t kDeepestNode = 320;
// The steps that the search may take: for one value, by its cost, and for a function, by its size.
constexpr std::uint64_t kWorkForValue = 1500;
constexpr std::uint64_t kBaseWork = 160'000;
constexpr std::uint64_t kWorkForInstruction = 30;

bool is_word_or_bool(const Type& type) { return analysis::is_word(type) || type.kind == TypeKind::Bool; }

bool is_node(const View& view, Index index) {
    const Inst& inst = view.function()[index];
    return traits(inst.op).is_lanewise && inst.attrs.empty() &&
           is_word_or_bool(view.module().type(inst.type)) && WordGraph::knows(inst.op) &&
           std::ranges::all_of(view.function().args(index),
                               [&](Ref arg) { return is_word_or_bool(view.type(arg)); });
}

/// Whether something joins a field with another value.
bool has_work(const View& view) {
    const Function& function = view.function();
    const auto is_field = [&](Ref arg) {
        if (view.op(arg) == Op::IEqual || view.op(arg) == Op::INotEqual) arg = view.arg(arg, 0);
        const Op op = view.op(analysis::skip_sign_casts(view, arg));
        return op == Op::BitwiseAnd || op == Op::BitwiseOr || op == Op::BitwiseXor ||
               op == Op::ShiftLeftLogical || op == Op::ShiftRightLogical || op == Op::BitFieldUExtract ||
               op == Op::BitFieldInsert || op == Op::Select || op == Op::IMul;
    };
    return std::ranges::any_of(function.all(), [&](Index index) {
        const Op op = function[index].op;
        return (op == Op::BitwiseOr || op == Op::BitwiseXor || op == Op::IAdd || op == Op::Select ||
                op == Op::BitFieldInsert || op == Op::LogicalAnd || op == Op::LogicalOr) &&
               is_node(view, index) && std::ranges::any_of(function.args(index), is_field);
    });
}

struct Survey {
    std::vector<Bounds> operands;  ///< what holds of each there, by its place in the function's array
    std::vector<bool> is_per_job;  ///< by instruction
};

class Surveyor : public WordRewriter {
public:
    Surveyor(Builder& out, const Function& source, Context& context, Survey& survey)
        : WordRewriter(out, source, context), survey_(survey) {}

private:
    void rewrite(Index index) override {
        if (!is_node(in_, index)) return copy(index);
        Index at = source_[index].first;
        for (const Ref arg : source_.args(index)) survey_.operands[at++] = facts_.of(map(arg));
        copy(index);
        survey_.is_per_job[index] = facts_.is_per_job(map(Ref::local(index)));
    }

    Survey& survey_;
};

class Plan {
public:
    Plan(Context& context, const Function& function)
        : graph(context.is_for_gpus() ? WordGraph::Machine::Gpu : WordGraph::Machine::Literal),
          nodes(function.size()),
          context_(context),
          view_(context.module, function),
          meanings_(graph),
          loops_(function.size()),
          is_sound_phi_(function.size()) {
        import(function);
        const std::uint64_t most_work = graph.work() + kBaseWork + kWorkForInstruction * function.size();
        for (auto id = static_cast<Id>(users_.size()); id-- > 1 && graph.work() < most_work;) {
            // No value may take more than half of what is left.
            if (graph.uses(id) != 0 && is_root(id)) improve(id, (graph.work() + most_work) / 2);
        }
    }

    WordGraph graph;
    std::vector<Id> nodes;  ///< by instruction
    std::map<Id, std::string_view> changes;

private:
    void import(const Function& function) {
        Survey survey{std::vector<Bounds>(function.operands.size(), analysis::anything(Word{})),
                      std::vector<bool>(function.size())};
        rewritten<Surveyor>(context_, function, context_, survey);
        std::vector<Index> open{0};
        std::vector<Ref> outside;  // what something other than a node uses
        for (const Index index : function.all()) {
            const Inst& inst = function[index];
            const Ref value = Ref::local(index);
            if (inst.op == Op::Loop) open.push_back(index);
            if (inst.op == Op::End && inst.link == open.back()) open.pop_back();
            loops_[index] = open.back();
            if (analysis::skip_sign_casts(view_, value) != value) continue;
            std::array<Id, 4> args{};
            const bool is_ours = is_node(view_, index) && !(context_.aims.hoists && survey.is_per_job[index]);
            for (Index i = 0; i < inst.count; ++i) {
                const Ref arg = analysis::skip_sign_casts(view_, function.args(index)[i]);
                if (is_ours && i < args.size())
                    args[i] = operand(arg, index, survey.operands[inst.first + i]);
                if (!is_ours || graph.op(graph.bare(args[i % args.size()])) == WordNode::kInput)
                    outside.push_back(arg);
            }
            if (is_ours) nodes[index] = graph.make(inst.op, args[0], args[1], args[2], args[3]);
            if (inst.op == Op::Phi && is_word_or_bool(view_.type(value)))
                is_sound_phi_[index] = std::ranges::all_of(function.args(index), [&](Ref arg) {
                    return !(arg.is_local() && arg.index() >= index) && is_defined(arg);
                });
        }
        for (const Ref value : outside) {
            if (value.is_local() && nodes[value.index()] != 0) graph.hold(nodes[value.index()]);
        }
        users_.resize(graph.size());
        for (Id id = 1; id < graph.size(); ++id) {
            if (graph.uses(id) == 0) continue;
            for (const Id arg : graph[id].args) users_[arg] = id;
            const BitMap& map = meanings_.map(id);
            if (map.constant != 0 && map.moves.size() > 1)
                constants_[{map.moves.begin(), map.moves.end()}].insert(map.constant);
        }
    }

    bool is_defined(Ref value) const {
        value = analysis::skip_sign_casts(view_, value);
        if (value.is_local() && nodes[value.index()] != 0) return graph[nodes[value.index()]].is_defined;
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
            return graph.constant(static_cast<Word>(view_.module().scalar(value).value_or(0)), is_bool);
        Id id = value.is_local() && loops_[value.index()] == loops_[user] ? nodes[value.index()] : 0;
        if (id == 0 || graph[id].depth >= kDeepestNode) {
            Id& input = inputs_[value.bits()];
            if (input == 0) input = graph.input(value.bits(), is_bool, is_defined(value));
            id = input;
        }
        const Bounds own = graph.bounds(id);
        return is_bool || tighten(both(own, known)) == own ? id : graph.narrowed(id, known);
    }

    /// The search for its only user has seen through any other node.
    bool is_root(Id id) {
        if (graph.arg(id, 0) == 0 || graph.op(id) == WordNode::kNarrowed) return false;
        if (graph[id].is_bool)
            return graph[graph.arg(id, 0)].is_bool || !meanings_.is_source(graph.arg(id, 0));
        const Id user = graph.uses(id) == 1 ? users_[id] : 0;
        const bool is_inner = user != 0 && graph.uses(user) != 0 && graph[user].replacement == 0 &&
                              !graph[user].is_bool && graph.op(user) != WordNode::kNarrowed;
        if (!meanings_.is_source(id)) return !is_inner || meanings_.is_source(user);
        if (graph.op(id) == Op::Select) return true;
        const auto is_sum = [&](Id of) { return meanings_.sum(of).terms.size() > 1; };
        return is_sum(id) && !(is_inner && meanings_.is_source(user) && is_sum(user));
    }

    void improve(Id root, std::uint64_t most_work) {
        // A source that can share a word with no other stays, so the search need not price it.
        const BitMap& map = meanings_.map(root);
        SmallVector<Id, 8> sources;
        for (const BitMap& part : by_source(map)) sources.push_back(part.moves[0].source);
        SmallVector<Id, 8> kept;
        for (const Id source : sources) {
            const int kind = Speller::lane_kind(graph, source);
            const auto is_alike = [&](Id other) { return Speller::lane_kind(graph, other) == kind; };
            if (source < root && graph.uses(source) != 0 &&
                (kind == 0 || std::ranges::count_if(sources, is_alike) == 1))
                kept.push_back(source);
        }
        for (const Id source : kept) graph.hold(source);
        const std::uint32_t uses = graph.uses(root);
        graph.release(root, uses);

        const unsigned cost = graph.cost(root);
        if (cost > 1 || map.moves.empty() || (map.moves.size() == 1 && map.moves[0].shift == 0)) {
            Speller speller(graph, meanings_, std::min(most_work, graph.work() + kWorkForValue * cost),
                            !context_.runner.skips(Pass::pack_lanes));
            const auto kin = constants_.find({map.moves.begin(), map.moves.end()});
            const Id better = speller.respell(root, kin != constants_.end() && kin->second.size() > 1);
            if (better != root && graph.replace(root, better)) changes[root] = speller.explain(better);
        }
        graph.hold(root, uses);
        for (const Id source : kept) graph.release(source);
    }

    Context& context_;
    View view_;
    Meanings meanings_;
    std::vector<Index> loops_;  // by instruction: the innermost around it
    std::vector<bool> is_sound_phi_;
    std::map<std::vector<Move>, std::set<Word>> constants_;  // that are joined with the same moves
    std::vector<Id> users_;                                  // by node of the function: its last
    std::map<std::uint32_t, Id> inputs_;
};

class Writer : public Rewriter {
public:
    Writer(Builder& out, const Function& source, const Plan& plan)
        : Rewriter(out, source), plan_(plan), values_(plan.graph.size()) {}

private:
    struct Value {
        Ref ref;
        Index scope = 0;
    };

    void visit(Index index) override {
        const Id id = plan_.nodes[index];
        if (const auto found = plan_.changes.find(id); found != plan_.changes.end()) {
            out_.explain(found->second);
            return define(index, cast(write(id), source_[index].type));
        }
        copy(index);
        if (id != 0 && !out_.is_open(values_[id].scope)) values_[id] = {map(Ref::local(index)), out_.scope()};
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
        for (const Id arg : node.args) {
            if (arg != 0) args.push_back(write(arg));
        }
        return out_.emit(node.op, type, args);
    }

    const Plan& plan_;
    std::vector<Value> values_;  // by node
};

}  // namespace

bool synthesize_bits(Context& context, Function& function) {
    if (!has_work(View(context.module, function))) return false;
    const Plan plan(context, function);
    return !plan.changes.empty() && rewrite_if_cheaper<Writer>(context, function, plan);
}

}  // namespace whittle::passes
