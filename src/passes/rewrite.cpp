#include "passes/rewrite.hpp"

#include "ir/sweep.hpp"
#include "ir/verify.hpp"

namespace whittle::passes {

using namespace ir;

bool settle(Context& context, Function& function, bool is_untidy) {
    context.is_untidy = sweep(context.module, function) || is_untidy;
#ifndef NDEBUG
    verify(context.module, function);
#endif
    return true;
}

bool simplify(Context& context, Function& function) { return rewrite<Rewriter>(context, function); }

void replace(Function& function, Index index, Op op, RefSpan args) {
    Inst& inst = function.code[index];
    inst.op = op;
    inst.effect = Effect::Pure;
    inst.attrs = inst.attrs.only(Attrs::kNonUniform);
    inst.first = static_cast<Index>(function.operands.size());
    inst.count = static_cast<std::uint16_t>(args.size());
    function.operands.insert(function.operands.end(), args.begin(), args.end());
}

void RetargetingRewriter::copy_with(Index index, RefSpan args) {
    const Inst& inst = source_[index];
    Ref type = inst.type;
    if (in_.is_access_chain(Ref::local(index)) && out_.type(args[0]).storage != module_.type(type).storage) {
        type = module_.pointer_type(out_.type(args[0]).storage, module_.type(type).element);
    }
    define(index, out_.emit(inst.op, type, args, inst.attrs));
}

}  // namespace whittle::passes
