// Works out what each value means, as a map of bits or a sum, and writes the cheapest code for that meaning.
//
//   (w & 0xFF) | (w >> 8 & 0xFF) << 8                     =>   w & 0xFFFF
//   (m & 1) | (m & 2) << 7 | (m & 4) << 14 | (m & 8) << 21   =>   (m & 15) * 0x204081 & 0x01010101
//
// The function's integer work is copied into a WordGraph, where the Speller searches. A new form is taken if
// it costs less than the instructions that only the old one needs.
#include "passes/bits/synthesis/function_graph.hpp"
#include "passes/bits/synthesis/prospects.hpp"
#include "passes/bits/synthesis/speller.hpp"

#include <set>

namespace whittle::passes {

using namespace ir;

namespace {

// The steps that the search may take: for one value, by its cost, and for a function, by its size.
constexpr std::uint64_t kWorkForValue = 1500;
constexpr std::uint64_t kBaseWork = 160'000;
constexpr std::uint64_t kWorkForInstruction = 30;

class Synthesis {
public:
    Synthesis(Context& context, FunctionGraph& code)
        : context_(context), code_(code), graph_(code.graph), meanings_(graph_), users_(graph_.size()) {}

    void run() {
        for (Id id = 1; id < users_.size(); ++id) {
            if (graph_.uses(id) == 0) continue;
            for (const Id arg : graph_[id].args) users_[arg] = id;
            const BitMap& map = meanings_.map(id);
            if (map.constant != 0 && map.moves.size() > 1)
                constants_[{map.moves.begin(), map.moves.end()}].insert(map.constant);
        }
        const std::uint64_t most_work = graph_.work() + kBaseWork + kWorkForInstruction * code_.nodes.size();
        for (auto id = static_cast<Id>(users_.size()); id-- > 1 && graph_.work() < most_work;) {
            // No value may take more than half of what is left.
            if (graph_.uses(id) != 0 && is_root(id)) improve(id, (graph_.work() + most_work) / 2);
        }
    }

private:
    /// The search for its only user has seen through any other node.
    bool is_root(Id id) {
        if (graph_.arg(id, 0) == 0 || graph_.op(id) == WordNode::kNarrowed) return false;
        if (graph_[id].is_bool)
            return graph_[graph_.arg(id, 0)].is_bool || !meanings_.is_source(graph_.arg(id, 0));
        const Id user = graph_.uses(id) == 1 ? users_[id] : 0;
        const bool is_inner = user != 0 && graph_.uses(user) != 0 && graph_[user].replacement == 0 &&
                              !graph_[user].is_bool && graph_.op(user) != WordNode::kNarrowed;
        if (!meanings_.is_source(id)) return !is_inner || meanings_.is_source(user);
        if (graph_.op(id) == Op::Select) return true;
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
            const int kind = Speller::lane_kind(graph_, source);
            const auto is_alike = [&](Id other) { return Speller::lane_kind(graph_, other) == kind; };
            if (source < root && graph_.uses(source) != 0 &&
                (kind == 0 || std::ranges::count_if(sources, is_alike) == 1))
                kept.push_back(source);
        }
        for (const Id source : kept) graph_.hold(source);
        const std::uint32_t uses = graph_.uses(root);
        graph_.release(root, uses);

        const unsigned cost = graph_.cost(root);
        if (cost > 1 || map.moves.empty() || (map.moves.size() == 1 && map.moves[0].shift == 0)) {
            Speller speller(graph_, meanings_, std::min(most_work, graph_.work() + kWorkForValue * cost),
                            !context_.runner.skips(Pass::pack_lanes));
            const auto kin = constants_.find({map.moves.begin(), map.moves.end()});
            const Id better = speller.respell(root, kin != constants_.end() && kin->second.size() > 1);
            if (better != root && graph_.replace(root, better)) code_.changes[root] = speller.explain(better);
        }
        graph_.hold(root, uses);
        for (const Id source : kept) graph_.release(source);
    }

    Context& context_;
    FunctionGraph& code_;
    WordGraph& graph_;
    Meanings meanings_;
    std::map<std::vector<Move>, std::set<Word>> constants_;  // that are joined with the same moves
    std::vector<Id> users_;                                  // by node of the function: its last
};

}  // namespace

bool synthesize_bits(Context& context, Function& function) {
    const Prospects prospects = find_prospects(View(context.module, function));
    if (prospects.wanted.empty()) return false;
    FunctionGraph code(context, function, prospects.wanted);
    Synthesis(context, code).run();
    return code.write_back(context, function);
}

}  // namespace whittle::passes
