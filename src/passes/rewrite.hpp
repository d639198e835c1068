// The two ways in which a pass changes a function: it copies it through a Rewriter, or edits it in place.
#pragma once

#include "ir/rewriter.hpp"
#include "passes/passes.hpp"
#include "passes/peephole.hpp"

namespace whittle::passes {

/// Sweeps a function that was changed, and verifies it in debug builds. Returns true.
bool settle(Context& context, ir::Function& function, bool is_untidy);

/// Replaces `function` with its copy through `Pass(builder, function, args...)`.
template <class Pass, ir::Peephole simplifier = peephole, class... Args>
bool rewrite(Context& context, ir::Function& function, Args&&... args) {
    ir::Function result{function.self, {}, {}, function.is_import, function.is_root};
    ir::Builder builder(context.module, result, simplifier, function.size());
    Pass(builder, function, std::forward<Args>(args)...).run();
    const bool is_untidy = builder.wants_another_round();
    function = std::move(result);
    return settle(context, function, is_untidy);
}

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
