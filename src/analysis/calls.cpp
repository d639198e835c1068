#include "analysis/calls.hpp"

#include "support/error.hpp"

namespace whittle::analysis {

using namespace ir;

CallGraph call_graph(const Module& module) {
    enum class State : std::uint8_t { New, Open, Done };
    struct Visit {
        Index function;
        Index at;
    };
    CallGraph graph{{}, std::vector<Index>(module.functions.size())};
    std::vector<State> states(module.functions.size(), State::New);
    std::vector<Visit> stack;
    const auto enter = [&](Index function) {
        if (states[function] == State::Open) throw Unsupported("its functions are recursive");
        if (states[function] == State::Done) return;
        states[function] = State::Open;
        stack.push_back({function, 0});
    };
    for (Index root = 0; root < module.functions.size(); ++root) {
        if (module.functions[root].is_root) enter(root);
        while (!stack.empty()) {
            Visit& visit = stack.back();
            const Function& function = module.functions[visit.function];
            while (visit.at < function.size() && function[visit.at].op != Op::FunctionCall) ++visit.at;
            if (visit.at == function.size()) {
                states[visit.function] = State::Done;
                graph.order.push_back(visit.function);
                stack.pop_back();
                continue;
            }
            const Index callee = callee_of(module, function, visit.at++);
            ++graph.call_sites[callee];
            enter(callee);
        }
    }
    return graph;
}

}  // namespace whittle::analysis
