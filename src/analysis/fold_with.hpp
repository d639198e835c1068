// The step that evaluators of expressions share.
#pragma once

#include "ir/fold.hpp"

namespace whittle::analysis {

/// The constant that an instruction gives if its operands are what `evaluate` says. None if one has no value.
template <typename Evaluate>
ir::Ref fold_with(ir::Module& module, const ir::Function& function, ir::Index index, Evaluate evaluate) {
    ir::Refs args;
    for (const ir::Ref arg : function.args(index)) {
        const ir::Ref known = evaluate(arg);
        if (!known) return {};
        args.push_back(known);
    }
    const ir::Inst& inst = function[index];
    return ir::fold(module, {inst.op, inst.type, args, inst.attrs});
}

}  // namespace whittle::analysis
