// A short private array that is indexed by what is not constant lives in scratch memory. Where selects cost
// less, each access gets constant indices, and the array then becomes plain values.
//
//   x = a[i]   =>   x = i == 0 ? a[0] : a[1];          a[i] = x   =>   a[0] = i == 0 ? x : a[0];  a[1] = …
#include "analysis/cost_model.hpp"
#include "analysis/uniformity.hpp"
#include "passes/rewrite.hpp"
#include "spirv/binary.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kLongestArray = 16;

/// The variable, if the pointer goes into one of its elements by an index that is not constant, and no other.
Ref indexed_array(const View& view, Ref pointer) {
    if (!view.is_access_chain(pointer) || view.arg_count(pointer) < 2 || view.attrs(pointer).pinned())
        return {};
    const Ref array = view.arg(pointer, 0);
    const Refs rest = view.args(pointer, 2);
    const Type type = view.module().type(view.type(array).element);
    const bool fits = array.is_local() && view.op(array) == Op::Variable && type.kind != TypeKind::Struct &&
                      type.count != 0 && type.count <= kLongestArray &&
                      !view.module().is_constant(view.arg(pointer, 1)) &&
                      view.module().type(view.type(pointer).element).lanes() != 0 &&
                      view.module().type(view.type(pointer).element).is_plain && !type.is_storage_only &&
                      std::ranges::all_of(rest, [&](Ref index) { return view.module().is_constant(index); });
    return fits ? array : Ref();
}

/// By variable: what it saves, where a loop is taken to run eight times.
std::map<Index, double> find_savings(Context& context, const View& view) {
    constexpr double kNever = -1e30;
    const Function& function = view.function();
    std::map<Index, double> savings;
    double weight = 1;
    std::optional<analysis::Uniformities> uniformities;
    for (const Index index : function.all()) {
        const Inst& inst = function[index];
        if (inst.op == Op::Loop) weight *= 8;
        if (inst.op == Op::End && function[inst.link].op == Op::Loop) weight /= 8;
        for (const Ref arg : function.args(index)) {
            const Ref root =
                arg.is_local() && view.type(arg).kind == TypeKind::Pointer ? view.root(arg) : Ref();
            if (!root || !root.is_local() || view.op(root) != Op::Variable ||
                (view.is_access_chain(Ref::local(index)) && arg == root))
                continue;
            double& saving = savings[root.index()];
            const bool is_access =
                (inst.op == Op::Load && inst.effect == Effect::Reads) ||
                (inst.op == Op::Store && inst.count == 2 && arg == function.args(index)[0]);
            if (!is_access || view.attrs(root).extra != 0 ||
                (!is_in_bounds(view, arg) && !indexed_array(view, arg)))
                saving = kNever;
            saving += weight * static_cast<double>(analysis::price_of(view, index));
            if (!indexed_array(view, arg)) continue;
            const Type whole = view.module().type(view.type(root).element);
            // A GPU has no cheaper way to read a vector at a uniform index.
            if (context.is_for_gpus() && whole.is_vector() && inst.op == Op::Load) {
                if (!uniformities) uniformities.emplace(view, context.decorations());
                if (uniformities->of(view.arg(arg, 1), index) != analysis::Uniformity::Lane) continue;
            }
            const Index count = whole.count;
            saving -= weight * (inst.op == Op::Load ? count - 1 : count) *
                      (1 + view.module().type(view.type(arg).element).lanes());
        }
    }
    return savings;
}

class Selecting : public Rewriter {
public:
    Selecting(Builder& out, const Function& source, const std::map<Index, double>& savings)
        : Rewriter(out, source), savings_(savings) {}

private:
    void visit(Index index) override {
        const Inst& inst = source_[index];
        const Ref pointer = inst.op == Op::Load || inst.op == Op::Store ? source_.args(index)[0] : Ref();
        const Ref array = indexed_array(in_, pointer);
        if (!array || !savings_.contains(array.index())) return copy(index);
        out_.explain("selects stand in for a private array");
        const Ref type = in_.type(pointer).element;
        Refs chain = map_args(pointer.index());
        const Ref at = chain[1];
        Ref value;
        for (Index i = 0; i < module_.type(in_.type(array).element).count; ++i) {
            chain[1] = module_.index_constant(i);
            const Ref element = out_.emit(Op::AccessChain, in_.type_of(pointer), chain);
            const Ref old = out_.emit(Op::Load, type, {element}, inst.attrs);
            const Ref number = module_.constant(out_.type_of(at), i);
            const Ref is_it = out_.emit(Op::IEqual, module_.bool_type(), {at, number});
            if (inst.op == Op::Store)
                out_.emit(Op::Store, {},
                          {element, emit_select(out_, is_it, map(source_.args(index)[1]), old, {})});
            if (inst.op == Op::Load) value = i == 0 ? old : emit_select(out_, is_it, old, value, inst.attrs);
        }
        if (inst.op == Op::Load) define(index, value);
    }

    const std::map<Index, double>& savings_;
};

}  // namespace

bool select_elements(Context& context, Function& function) {
    if (!function.has(Op::Variable)) return false;
    const View view(context.module, function);
    std::map<Index, double> savings = find_savings(context, view);
    std::erase_if(savings, [](const auto& each) { return each.second <= 0; });
    const bool any = std::ranges::any_of(function.all(), [&](Index index) {
        const Ref array = indexed_array(view, Ref::local(index));
        return array && savings.contains(array.index());
    });
    return any && rewrite<Selecting>(context, function, savings);
}

}  // namespace whittle::passes
