// ASSUMEs stay in the code as long as the passes can learn from them.
//
//   if (a) t = b; else t = false;  ASSUME(t)   =>   ASSUME(a);  ASSUME(b)
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

class Flattener : public Rewriter {
public:
    Flattener(Builder& out, const Function& source, const std::vector<Index>& arms)
        : Rewriter(out, source), arms_(arms) {}

private:
    void visit(Index index) override {
        if (arms_[index] == 0) return copy(index);
        const Ref condition = map(source_.args(index)[0]);
        const bool holds = (arms_[index] == index) != source_.is_negated(index);
        out_.emit(Op::AssumeTrueKHR, {},
                  {holds ? condition : out_.emit(Op::LogicalNot, module_.bool_type(), {condition})});
        copy_range(source_.region(arms_[index]));
        take_phis(source_.end_of(index));
    }

    const std::vector<Index>& arms_;
};

}  // namespace

bool flatten_assumptions(Context& context, Function& function) {
    if (!function.has(Op::AssumeTrueKHR)) return false;
    const View view(context.module, function);
    std::vector<Index> arms(function.size());     // by If: the only arm that can meet the ASSUME
    std::vector<Index> sure_at(function.size());  // by value: where it is sure to be true
    bool found = false;
    for (Index index = function.size(); index-- > 1;) {
        const Inst& inst = function[index];
        const Index place = inst.op == Op::AssumeTrueKHR ? index : sure_at[index];
        if (place == 0) continue;
        const auto require = [&](Ref value, Index at) {
            if (value.is_local()) sure_at[value.index()] = at;
        };
        if (inst.op == Op::AssumeTrueKHR || inst.op == Op::LogicalAnd) {
            for (const Ref operand : function.args(index)) require(operand, place);
        }
        // Nothing may lie between that could keep an invocation from the ASSUME.
        if (inst.op != Op::Phi || inst.count != 2 || function[index - 1].op != Op::End ||
            function[function[index - 1].link].op != Op::If ||
            std::any_of(&function[index + 1], &function[place],
                        [](const Inst& other) { return other.effect >= Effect::Writes; })) {
            continue;
        }
        const Index branch = function[index - 1].link;
        for (const Index arm : {branch, function[branch].link}) {
            const Index other = arm == branch ? function[branch].link : branch;
            if (!function.ends_in_jump(arm, index - 1) || function.region(other).size() != 1 ||
                !function.ends_in_jump(other, index - 1))
                continue;
            const Ref otherwise = function.args(index)[function.edge(function[other].link - 1)];
            const bool holds = (arm == branch) != function.is_negated(branch);
            if (context.module.scalar(otherwise) != 0U && !(holds && otherwise == function.args(branch)[0]))
                continue;
            arms[branch] = arm;
            found = true;
            if (holds) require(function.args(branch)[0], branch);
            require(function.args(index)[function.edge(function[arm].link - 1)], function[arm].link - 1);
            break;
        }
    }
    return found && rewrite<Flattener>(context, function, arms);
}

bool drop_assumptions(Context& context, Function& function) {
    if (!function.has(Op::AssumeTrueKHR)) return false;
    std::ranges::replace_if(
        function.code, [](const Inst& inst) { return inst.op == Op::AssumeTrueKHR; }, Inst{});
    return settle(context, function, true);
}

}  // namespace whittle::passes
