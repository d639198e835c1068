#pragma once

#include "ir/module.hpp"

namespace whittle::ir {

/// Looks up any value, local or global, from within one function.
class View {
public:
    View(Module& module, const Function& function) : module_(module), function_(function) {}

    Module& module() const { return module_; }
    const Function& function() const { return function_; }

    Op op(Ref value) const { return peek(value).op; }
    Ref type_of(Ref value) const { return peek(value).type; }
    Attrs attrs(Ref value) const { return peek(value).attrs; }
    Effect effect(Ref value) const { return peek(value).effect; }
    Index arg_count(Ref value) const { return peek(value).count; }
    /// The description of a value's type.
    Type type(Ref value) const { return module_.type(type_of(value)); }

    Ref arg(Ref value, Index index) const {
        if (!value.is_local()) return module_.arg(value, index);
        const Inst& inst = function_[value.index()];
        if (index >= inst.count) malformed("an instruction has too few operands");
        return function_.operands[inst.first + index];
    }
    /// A copy of the operands from `first` on.
    Refs args(Ref value, Index first = 0) const {
        Refs result;
        for (Index i = first, count = arg_count(value); i < count; ++i) result.push_back(arg(value, i));
        return result;
    }

    /// What `value` is a plain copy of, or else `value`.
    Ref skip_copies(Ref value) const {
        while (value.is_local() && op(value) == Op::CopyObject && attrs(value).empty()) value = arg(value, 0);
        return value;
    }
    /// Whether a Repeat is also an edge to its loop's end.
    bool can_exit(Index repeat) const {
        return module_.scalar(function_.args(repeat)[0]) != (function_.is_negated(repeat) ? 0U : 1U);
    }

    bool is_access_chain(Ref value) const {
        const Op kind = op(value);
        return kind == Op::AccessChain || kind == Op::InBoundsAccessChain;
    }
    /// The pointer that an access chain starts from: a variable, a parameter, or one of unknown origin.
    Ref root(Ref pointer) const {
        while (is_access_chain(pointer) || (op(pointer) == Op::CopyObject && pointer.is_local())) {
            pointer = arg(pointer, 0);
        }
        return pointer;
    }

private:
    const Inst& peek(Ref value) const {
        if (value.is_local()) return function_[value.bits()];
        return value.is_global() ? module_.global(value).inst : function_[0];
    }

    Module& module_;
    const Function& function_;
};

}  // namespace whittle::ir
