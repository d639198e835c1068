#include "search/pass.hpp"

#include "passes/bits/synthesis/function_graph.hpp"
#include "passes/rules/rule.hpp"
#include "search/cuts.hpp"

#include <memory>

namespace whittle::search {

using passes::Id;

namespace {

/// One change can open the way to another.
constexpr int kMostRounds = 4;
/// So often a loop is taken to go round.
constexpr double kRounds = 8;

class Searcher {
public:
    explicit Searcher(std::uint64_t most_work) : most_work_(most_work) {}

    bool run(passes::Context& context, ir::Function& function) {
        bool changed = false;
        for (unsigned depth = 1; depth <= kDeepest; ++depth) {
            for (int round = 0; round < kMostRounds && improve(context, function, depth); ++round)
                changed = true;
        }
        return changed;
    }

private:
    struct Finding {
        unsigned depth = 0;  ///< of the deepest search so far
        std::optional<Expression> cheaper;
        std::string explanation;
    };

    /// By node: how often it runs.
    static std::vector<double> heat_of(const ir::Function& function, const passes::FunctionGraph& code) {
        std::vector<double> heat(code.graph.size());
        double runs = 1;
        for (const ir::Index index : function.all()) {
            const ir::Inst& inst = function[index];
            if (inst.op == ir::Op::Loop) runs *= kRounds;
            if (inst.op == ir::Op::End && function[inst.link].op == ir::Op::Loop) runs /= kRounds;
            heat[code.nodes[index]] += runs;
        }
        return heat;
    }

    void search(const ir::Function& function, passes::FunctionGraph& code, unsigned depth) {
        const Machine machine = code.graph.machine();
        const std::vector<double> heat = heat_of(function, code);
        std::map<Expression, double> heats;
        for_each_root(code.graph, [&](Id root, const std::vector<Cut>& cuts) {
            for (const Cut& cut : cuts) {
                // The last depth has tried all that could beat a smaller one.
                if (cut.expression.cost(machine) > (depth == 1 ? 0 : depth + 1))
                    heats[cut.expression] += heat[root];
            }
        });
        std::vector<std::pair<Expression, double>> order(heats.begin(), heats.end());
        std::ranges::stable_sort(order, std::greater(), [](const auto& each) { return each.second; });
        for (const auto& [expression, its_heat] : order) {
            if (work_ >= most_work_) return;
            Finding& finding = findings_[expression];
            if (finding.cheaper || finding.depth >= depth) continue;
            finding.depth = depth;
            finding.cheaper = find_cheaper(expression, machine, depth, work_);
            if (!finding.cheaper) continue;
            const std::string rule = as_rule(expression, *finding.cheaper);
            finding.explanation = "found and proved here: " +
                                  passes::as_glsl(passes::parse_rules(rule, passes::RuleSet::Machine)[0]);
        }
    }

    bool improve(passes::Context& context, ir::Function& function, unsigned depth) {
        passes::FunctionGraph code(context, function, std::vector<bool>(function.size(), true));
        search(function, code, depth);
        for_each_root(code.graph, [&](Id root, const std::vector<Cut>& cuts) {
            Id best = root;
            std::string_view explanation;
            for (const Cut& cut : cuts) {
                const auto found = findings_.find(cut.expression);
                if (found == findings_.end() || found->second.depth > depth) continue;
                const std::optional<Expression>& cheaper = found->second.cheaper;
                const Id other = cheaper ? paste(code.graph, *cheaper, cut) : best;
                if (code.graph.cheaper(best, other) == best) continue;
                best = other;
                explanation = found->second.explanation;
            }
            if (best != root && code.graph.replace(root, best)) code.changes[root] = explanation;
        });
        return code.write_back(context, function);
    }

    const std::uint64_t most_work_;
    std::uint64_t work_ = 0;
    std::map<Expression, Finding> findings_;
};

}  // namespace

passes::Search make_pass(std::uint64_t work) {
    return [searcher = std::make_shared<Searcher>(work)](passes::Context& context, ir::Function& function) {
        return searcher->run(context, function);
    };
}

}  // namespace whittle::search
