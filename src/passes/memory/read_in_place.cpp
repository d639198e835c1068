// An array that is only a copy of what cannot change is read where it came from. A constant one becomes a
// private table with an initializer, which no invocation has to fill.
//
//   float a[8] = uniforms.b;  use(a[i]);   =>   use(uniforms.b[i]);
#include "analysis/variables.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

bool is_mere_copy(const View& view, const analysis::Variable& variable) {
    if (variable.escapes || !variable.is_indexed || !variable.is_set_once()) return false;
    const Ref value = view.function().args(variable.birth)[1];
    if (!view.type(value).is_plain || view.attrs(Ref::local(variable.declaration)).extra != 0) return false;
    if (view.module().is_constant(value)) return true;
    if (!is_open(view, value, Op::Load) || view.effect(value) > Effect::Partial || view.arg_count(value) != 1)
        return false;
    // Push constants may be indexed only by what is uniform, and some built-in arrays only by constants.
    const Ref pointer = view.arg(value, 0);
    const StorageClass storage = view.type(pointer).storage;
    return storage != StorageClass::PushConstant && storage != StorageClass::Input &&
           !view.attrs(pointer).pinned();
}

class Redirector : public RetargetingRewriter {
public:
    Redirector(Builder& out, const Function& source, const analysis::Variables& variables)
        : RetargetingRewriter(out, source), variables_(variables) {}

private:
    void visit(Index index) override {
        const Op op = source_[index].op;
        const bool is_access = op == Op::Load || op == Op::Store;
        const analysis::Variable* variable =
            variables_.of(is_access ? source_.args(index)[0] : Ref::local(index));
        if (variable == nullptr || !is_mere_copy(in_, *variable)) return copy(index);
        if (op == Op::Store) return define(variable->declaration, origin(source_.args(index)[1]));
        if (op != Op::Load) return;
        // A chain may stand before the store, so it is made where it is used.
        const Ref pointer = source_.args(index)[0];
        copy_chain(pointer);
        copy(index);
    }

    void copy_chain(Ref pointer) {
        std::vector<Index> chains;
        for (; in_.is_access_chain(pointer); pointer = in_.arg(pointer, 0)) chains.push_back(pointer.index());
        for (auto chain = chains.rbegin(); chain != chains.rend(); ++chain)
            copy_with(*chain, map_args(*chain));
    }

    Ref origin(Ref value) {
        return value.is_local() ? map(in_.arg(value, 0)) : module_.constant_table(value);
    }

    const analysis::Variables& variables_;
};

}  // namespace

bool read_in_place(Context& context, Function& function) {
    if (!function.has(Op::Variable)) return false;
    const View view(context.module, function);
    // Few functions store an aggregate that is a constant or was just loaded.
    const bool stores_copy = std::ranges::any_of(function.all(), [&](Index index) {
        if (function[index].op != Op::Store) return false;
        const Ref value = function.args(index)[1];
        return (value.is_global() || view.op(value) == Op::Load) && view.type(value).is_aggregate();
    });
    if (!stores_copy) return false;
    const analysis::Variables variables = analysis::find_variables(view);
    const bool any =
        std::any_of(variables.all.begin(), variables.all.end(),
                    [&](const analysis::Variable& variable) { return is_mere_copy(view, variable); });
    return any && rewrite<Redirector>(context, function, variables);
}

}  // namespace whittle::passes
