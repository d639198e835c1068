#include "search/cuts.hpp"

#include <algorithm>

namespace whittle::search {

using ir::Op;
using passes::Id;
using passes::WordGraph;
using passes::WordNode;

namespace {

constexpr std::size_t kMostOperations = 6;
constexpr std::size_t kMostCuts = 32;

/// The operations of a cut, in order.
using Members = std::vector<Id>;

/// A division has its own rules, and is dear to prove.
bool is_operation(const WordGraph& graph, Id id) {
    return WordGraph::knows(graph.op(id)) && graph.op(id) != Op::UDiv && graph[id].replacement == 0;
}

class Cutter {
public:
    Cutter(const WordGraph& graph, const Members& members) : graph_(graph), members_(members) {}

    /// None if it has too many inputs.
    std::optional<Cut> run() {
        add(members_.back());
        return fits_ ? std::optional(std::move(cut_)) : std::nullopt;
    }

private:
    std::uint8_t add(Id operand) {
        const WordNode node = graph_[graph_.bare(operand)];
        Step step{node.op, node.bits, node.is_bool};
        if (std::ranges::binary_search(members_, graph_.bare(operand))) {
            for (const Id arg : node.args) {
                if (arg != 0) step.args[step.count++] = add(arg);
            }
        } else if (node.op != Op::Constant) {
            step.op = Step::kInput;
            step.bits = input(operand);
        }
        return cut_.expression.add(step);
    }

    /// What is known of it at any of its uses holds at the root, since they all come before that.
    Word input(Id operand) {
        const Id id = graph_.bare(operand);
        std::vector<Input>& inputs = cut_.expression.inputs;
        const auto number =
            std::min(inputs.size(),
                     static_cast<std::size_t>(std::ranges::find(cut_.inputs, id) - cut_.inputs.begin()));
        fits_ &= number < kMostInputs;
        if (!fits_) return 0;
        if (number == inputs.size()) inputs.push_back({graph_[id].is_bool, graph_[id].is_defined});
        cut_.inputs[number] = id;
        const analysis::Bounds bounds =
            graph_[id].is_bool ? analysis::between<Word>(0, 1) : graph_.bounds(operand);
        Input& known = inputs[number];
        known.zeros |= bounds.zeros;
        known.ones |= bounds.ones;
        known.low = std::max(known.low, bounds.low);
        known.high = std::min(known.high, bounds.high);
        return static_cast<Word>(number);
    }

    const WordGraph& graph_;
    const Members& members_;
    Cut cut_;
    bool fits_ = true;
};

/// The smallest come first.
std::vector<Cut> cuts_of(const WordGraph& graph, Id root) {
    std::vector<Cut> cuts;
    std::vector<Members> sets{{root}};
    for (std::size_t i = 0; i < sets.size(); ++i) {
        const Members members = sets[i];
        if (std::optional<Cut> cut = Cutter(graph, members).run()) cuts.push_back(std::move(*cut));
        for (const Id member : members) {
            for (const Id arg : graph[member].args) {
                const Id id = graph.bare(arg);
                if (members.size() == kMostOperations || sets.size() == kMostCuts || graph.uses(id) != 0 ||
                    !is_operation(graph, id) || std::ranges::binary_search(members, id))
                    continue;
                Members more = members;
                more.insert(std::ranges::upper_bound(more, id), id);
                if (std::ranges::count(sets, more) == 0) sets.push_back(std::move(more));
            }
        }
    }
    return cuts;
}

}  // namespace

void for_each_root(WordGraph& graph, const std::function<void(Id, const std::vector<Cut>&)>& visit) {
    for (Id root = graph.size(); root-- > 1;) {
        const std::uint32_t uses = graph.uses(root);
        if (uses == 0 || !is_operation(graph, root)) continue;
        graph.release(root, uses);
        visit(root, cuts_of(graph, root));
        graph.hold(root, uses);
    }
}

Id paste(WordGraph& graph, const Expression& expression, const Cut& cut) {
    std::vector<Id> nodes;
    for (const Step& step : expression.steps) {
        std::array<Id, 4> args{};
        for (std::size_t i = 0; i < step.count; ++i) args[i] = nodes[step.args[i]];
        nodes.push_back(step.op == Step::kInput   ? cut.inputs[step.bits]
                        : step.op == Op::Constant ? graph.constant(step.bits, step.is_bool)
                                                  : graph.make(step.op, args[0], args[1], args[2], args[3]));
    }
    return nodes.back();
}

}  // namespace whittle::search
