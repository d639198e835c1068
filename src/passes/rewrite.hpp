// The two ways in which a pass changes a function: it copies it through a Rewriter, or edits it in place.
#pragma once

#include "ir/rewriter.hpp"
#include "passes/cleanup/peephole.hpp"
#include "passes/passes.hpp"

namespace whittle::passes {

/// Sweeps a function that was changed. Returns true.
bool settle(Context& context, ir::Function& function, bool is_untidy);

/// The copy of `function` through `Copier(builder, function, args...)`, not yet swept, and whether it is
/// untidy.
template <class Copier, bool simplifies = true, class... Args>
std::pair<ir::Function, bool> rewritten(Context& context, const ir::Function& function, Args&&... args) {
    ir::Function result{function.self, {}, {}, function.is_import, function.is_root};
    ir::Builder builder(context.module, result, simplifies ? &context.runner : nullptr, function.size());
    Copier(builder, function, std::forward<Args>(args)...).run();
    const bool is_untidy = builder.wants_another_round();
    return {std::move(result), is_untidy};
}

/// Replaces a function with a copy of it, and sweeps that. Returns whether it differs.
bool adopt(Context& context, ir::Function& function, std::pair<ir::Function, bool> copy);

template <class Copier, bool simplifies = true, class... Args>
bool rewrite(Context& context, ir::Function& function, Args&&... args) {
    return adopt(context, function,
                 rewritten<Copier, simplifies>(context, function, std::forward<Args>(args)...));
}

bool is_same_code(const ir::Function& a, const ir::Function& b);

/// What a run costs, if a loop goes round eight times and a branch either way; at Level::Size, the
/// instructions.
double estimate(Context& context, const ir::Function& function);

/// Has `change` work on a copy, which replaces the function only if it is cheaper.
template <class Change>
bool change_if_cheaper(Context& context, ir::Function& function, Change change) {
    const std::size_t explained = context.module.explanations.size();
    const bool was_untidy = context.is_untidy;
    ir::Function copy = function;
    change(copy);
    const bool is_cheaper =
        !is_same_code(copy, function) && estimate(context, copy) < estimate(context, function);
    is_cheaper ? void(function = std::move(copy)) : context.module.explanations.resize(explained);
    context.is_untidy = was_untidy || (is_cheaper && context.is_untidy);
    return is_cheaper;
}

template <class Copier, class... Args>
bool rewrite_if_cheaper(Context& context, ir::Function& function, Args&&... args) {
    return change_if_cheaper(context, function,
                             [&](ir::Function& copy) { rewrite<Copier>(context, copy, args...); });
}

/// `condition` is a scalar, and the values may be vectors.
ir::Ref emit_select(ir::Builder& builder, ir::Ref condition, ir::Ref yes, ir::Ref no, ir::Attrs attrs);

inline bool is_only_function(const ir::Module& module) {
    return std::ranges::count_if(module.functions,
                                 [](const ir::Function& function) { return !function.code.empty(); }) == 1;
}

void decorate(Context& context, ir::Ref target, spirv::Decoration decoration, std::uint32_t operand);

/// In place: makes instruction `index` compute something else.
void replace(ir::Function& function, ir::Index index, ir::Op op, ir::RefSpan args);

/// A Rewriter for passes that swap a pointer for one into another storage class.
class RetargetingRewriter : public ir::Rewriter {
public:
    using Rewriter::Rewriter;

protected:
    /// Copies an instruction with these operands. An access chain takes its base's storage class.
    void copy_with(ir::Index index, ir::RefSpan args);
};

}  // namespace whittle::passes
