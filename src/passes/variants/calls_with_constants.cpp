// A variant folds within each function. So a call that a specialization constant passes through is inlined,
// where other calls stay and keep the prepared module small.
#include "analysis/calls.hpp"
#include "passes/passes.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

/// A function that only works out a flag or a number is smaller.
constexpr Index kLargestGetter = 256;

enum class Source : std::uint8_t { Constant, Specialized, Other };

/// What each value of a function is computed from. A variable has what was last stored in it.
class Sources {
public:
    Sources(const View& view, Source of_parameters)
        : view_(view), sources_(view.function().size(), Source::Other) {
        const Function& function = view.function();
        for (const Index index : function.all()) {
            const Inst& inst = function[index];
            const RefSpan args = function.args(index);
            if (inst.op == Op::FunctionParameter) sources_[index] = of_parameters;
            if (inst.op == Op::Store && args[0].is_local()) sources_[args[0].index()] = of(args[1]);
            if (inst.effect > Effect::Partial && inst.op != Op::Load && inst.op != Op::Phi) continue;
            sources_[index] = Source::Constant;
            for (const Ref arg : args) sources_[index] = std::max(sources_[index], of(arg));
        }
    }

    Source of(Ref value) const {
        if (value.is_local()) return sources_[value.index()];
        const Op op = view_.op(value);
        if (op == Op::Variable) return Source::Other;
        const bool is_spec = op == Op::SpecConstant || op == Op::SpecConstantTrue ||
                             op == Op::SpecConstantFalse || op == Op::SpecConstantOp ||
                             op == Op::SpecConstantComposite;
        return is_spec ? Source::Specialized : Source::Constant;
    }

    /// Only integers and booleans decide branches often.
    bool may_decide(Ref value) const {
        const Type type = view_.type(value);
        const TypeKind kind =
            type.kind == TypeKind::Pointer ? view_.module().type(type.element).lane_kind : type.lane_kind;
        return of(value) == Source::Specialized && (kind == TypeKind::Int || kind == TypeKind::Bool);
    }

private:
    const View& view_;
    std::vector<Source> sources_;
};

}  // namespace

std::vector<bool> find_callees_with_constants(Module& module) {
    std::vector<bool> wanted(module.functions.size());
    for (std::size_t number = 0; number < wanted.size(); ++number) {
        const Function& function = module.functions[number];
        const View view(module, function);
        if (function.has(Op::ReturnValue) && function.size() <= kLargestGetter) {
            const Sources given_constants(view, Source::Constant);
            for (const Index index : function.all()) {
                if (function[index].op == Op::ReturnValue &&
                    given_constants.may_decide(function.args(index)[0]))
                    wanted[number] = true;
            }
        }
        if (!function.has(Op::FunctionCall)) continue;
        const Sources sources(view, Source::Other);
        for (const Index index : function.all()) {
            if (function[index].op == Op::FunctionCall &&
                std::ranges::any_of(function.args(index), [&](Ref arg) { return sources.may_decide(arg); }))
                wanted[analysis::callee_of(module, function, index)] = true;
        }
    }
    return wanted;
}

}  // namespace whittle::passes
