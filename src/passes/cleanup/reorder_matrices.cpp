// With --fast-math, applies the factors of a matrix product to a vector one after the other.
//
//   projection * view * model * p   =>   projection * (view * (model * p))
#include "analysis/patterns.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

/// The operand of a product with a vector that is its matrix.
std::optional<Index> matrix_side(const Inst& inst) {
    if (inst.attrs.pinned() || inst.attrs.has(Attrs::kNoContraction)) return std::nullopt;
    if (inst.op == Op::MatrixTimesVector) return 0;
    return inst.op == Op::VectorTimesMatrix ? std::optional<Index>(1) : std::nullopt;
}

/// The products of two matrices that are needed only for fewer vectors than they have columns, outside loops
/// of their own.
std::vector<bool> find_products(const View& view) {
    const Function& function = view.function();
    const std::vector<Index> uses = analysis::count_uses(function);
    std::vector<Index> loops(function.size());
    Index depth = 0;
    for (const Index index : function.all()) {
        if (function[index].op == Op::End && function[function[index].link].op == Op::Loop) --depth;
        loops[index] = depth += function[index].op == Op::Loop ? 1U : 0U;
    }
    std::vector<Index> fit_uses(function.size());
    std::vector<Index> vectors(function.size());
    std::vector<bool> chosen(function.size());
    for (Index index = function.size(); index-- > 1;) {
        const Inst& inst = function[index];
        const auto note = [&](Ref matrix, Index count) {
            if (!matrix.is_local() || loops[matrix.index()] != loops[index]) return;
            ++fit_uses[matrix.index()];
            vectors[matrix.index()] += count;
        };
        if (const std::optional<Index> side = matrix_side(inst)) note(function.args(index)[*side], 1);
        if (inst.op != Op::MatrixTimesMatrix || inst.attrs.pinned() ||
            inst.attrs.has(Attrs::kNoContraction) || fit_uses[index] != uses[index] ||
            vectors[index] >= view.module().type(inst.type).count)
            continue;
        chosen[index] = true;
        for (const Ref factor : function.args(index)) note(factor, vectors[index]);
    }
    return chosen;
}

class Reorderer : public Rewriter {
public:
    Reorderer(Builder& out, const Function& source, const std::vector<bool>& chosen)
        : Rewriter(out, source), chosen_(chosen) {}

private:
    void visit(Index index) override {
        const std::optional<Index> side = matrix_side(source_[index]);
        if (!side) return copy(index);
        const RefSpan args = source_.args(index);
        define(index, apply(source_[index], args[*side], map(args[1 - *side])));
    }

    /// A product may have too many factors for a recursion.
    Ref apply(const Inst& product, Ref matrix, Ref vector) {
        const Index nearer = product.op == Op::MatrixTimesVector ? 1 : 0;
        for (std::vector<Ref> factors{matrix}; !factors.empty();) {
            const Ref factor = factors.back();
            factors.pop_back();
            if (factor.is_local() && chosen_[factor.index()]) {
                out_.explain("a vector meets each matrix of a product in turn");
                factors.push_back(in_.arg(factor, 1 - nearer));
                factors.push_back(in_.arg(factor, nearer));
            } else {
                vector = multiply(product, factor, vector);
            }
        }
        return vector;
    }

    Ref multiply(const Inst& product, Ref matrix, Ref vector) {
        const Type type = in_.type(matrix);
        return product.op == Op::MatrixTimesVector
                   ? out_.emit(product.op, type.element, {map(matrix), vector}, product.attrs)
                   : out_.emit(product.op, module_.vector_type(module_.lane_type(type.element), type.count),
                               {vector, map(matrix)}, product.attrs);
    }

    const std::vector<bool>& chosen_;
};

}  // namespace

bool reorder_matrices(Context& context, Function& function) {
    if (!context.module.fast_math || !function.has(Op::MatrixTimesMatrix)) return false;
    const std::vector<bool> chosen = find_products(View(context.module, function));
    return std::ranges::count(chosen, true) != 0 && rewrite<Reorderer>(context, function, chosen);
}

}  // namespace whittle::passes
