#include "passes/avoid_driver_faults.hpp"

#include "passes/rewrite.hpp"

#include <set>

namespace whittle::passes {

using namespace ir;

namespace {

/// A set of forms, a bit for each.
using Forms = unsigned;
constexpr Forms kVectorAnd = 1;
constexpr Forms kFloatNegation = 2;
constexpr Forms kUnsignedIsZero = 4;

Forms form_of(const View& view, Index index) {
    const Inst& inst = view.function()[index];
    const Type type = view.module().type(inst.type);
    switch (inst.op) {
    case Op::BitwiseAnd: return type.is_vector() ? kVectorAnd : 0;
    case Op::FNegate: return type.lane_kind == TypeKind::Float ? kFloatNegation : 0;
    case Op::IEqual: {
        const Ref other = view.function().args(index)[1];
        return view.module().splat_value(other) == 0U && !view.type(other).is_signed ? kUnsignedIsZero : 0;
    }
    default: return 0;
    }
}

Forms forms_in(const spirv::Binary& binary) {
    std::set<std::uint32_t> vectors;
    std::set<std::uint32_t> unsigned_types;
    std::set<std::uint32_t> zeros;
    Forms forms = 0;
    for (const spirv::Instruction inst : binary) {
        const auto is_zero = [&](std::uint32_t id) { return zeros.contains(id); };
        switch (inst.op) {
        case Op::TypeInt:
            if (inst.word(3) == 0) unsigned_types.insert(inst.word(1));
            break;
        case Op::TypeVector: vectors.insert(inst.word(1)); break;
        case Op::Constant:
            if (unsigned_types.contains(inst.word(1)) && inst.word(3) == 0 && inst.words.back() == 0)
                zeros.insert(inst.word(2));
            break;
        case Op::ConstantComposite:
            if (inst.words.size() > 3 && std::ranges::all_of(inst.words.subspan(3), is_zero))
                zeros.insert(inst.word(2));
            break;
        case Op::BitwiseAnd: forms |= vectors.contains(inst.word(1)) ? kVectorAnd : 0; break;
        case Op::FNegate: forms |= kFloatNegation; break;
        case Op::IEqual: forms |= is_zero(inst.word(3)) || is_zero(inst.word(4)) ? kUnsignedIsZero : 0; break;
        default: break;
        }
    }
    return forms;
}

Forms forms_in(Module& module, const Function& function) {
    const View view(module, function);
    Forms forms = 0;
    for (const Index index : function.all()) forms |= form_of(view, index);
    return forms;
}

class Respeller : public Rewriter {
public:
    Respeller(Builder& out, const Function& source, Forms unwanted)
        : Rewriter(out, source), unwanted_(unwanted) {}

private:
    void visit(Index index) override {
        const Forms form = form_of(in_, index) & unwanted_;
        form == 0 ? copy(index) : define(index, respell(form, source_[index], map_args(index)));
    }

    Ref respell(Forms form, const Inst& inst, const Refs& args) {
        const Type type = module_.type(inst.type);
        if (form == kUnsignedIsZero)
            return out_.emit(Op::ULessThan, inst.type, {args[0], module_.constant(out_.type_of(args[1]), 1)},
                             inst.attrs);
        if (form == kFloatNegation)
            return out_.emit(Op::FMul, inst.type,
                             {args[0], module_.constant(inst.type, encode_float(-1, type.width))},
                             inst.attrs);
        Refs lanes;
        for (Index i = 0; i < type.count; ++i) {
            lanes.push_back(out_.emit(Op::BitwiseAnd, type.element,
                                      {out_.extract(args[0], i), out_.extract(args[1], i)}, inst.attrs));
        }
        return out_.emit(Op::CompositeConstruct, inst.type, lanes, inst.attrs);
    }

    Forms unwanted_;
};

}  // namespace

void avoid_driver_faults(Module& module, const spirv::Binary& input) {
    Context context{module};
    std::optional<Forms> allowed;
    for (Function& function : module.functions) {
        remove_blocks(context, function);
        const Forms forms = forms_in(module, function);
        if (forms != 0 && !allowed) allowed = forms_in(input);
        // With no peephole, which would undo it.
        if (const Forms unwanted = forms & ~allowed.value_or(0))
            rewrite<Respeller, nullptr>(context, function, unwanted);
    }
}

}  // namespace whittle::passes
