// A constant that gets a value becomes a plain one where it stands, since types, modes and other globals name
// it and must come after it. The code gets the interned constant of that value instead.
#include "passes/variants/spec_constants.hpp"

#include "ir/fold.hpp"
#include "spirv/grammar.hpp"

#include <algorithm>

namespace whittle::passes {

using namespace ir;

namespace {

bool is_scalar_spec(Op op) {
    return op == Op::SpecConstant || op == Op::SpecConstantTrue || op == Op::SpecConstantFalse;
}

bool is_derived_spec(Op op) { return op == Op::SpecConstantOp || op == Op::SpecConstantComposite; }

class Baker {
public:
    explicit Baker(Module& module) : module_(module), interned_(module.global_count()) {}

    /// The constant that a global has become, or else that global.
    Ref value_of(Ref ref) const {
        return ref.is_global() && ref.index() < interned_.size() && interned_[ref.index()]
                   ? interned_[ref.index()]
                   : ref;
    }

    void settle(Ref spec, Ref constant) {
        interned_[spec.index()] = constant;
        const std::optional<std::uint64_t> bits = module_.scalar(constant);
        if (!bits) return;
        Global& global = module_.global(spec);
        global.inst.op = Op::Constant;
        global.inst.count = 0;
        global.bits = *bits;
    }

    void derive(Ref ref, bool is_length) {
        const Inst inst = module_.global(ref).inst;
        if (inst.op == Op::TypeArray) return module_.count_elements(ref);
        Refs args;
        bool has_plain_parts = true;
        for (Index i = 0; i < inst.count; ++i) {
            args.push_back(value_of(module_.arg(ref, i)));
            has_plain_parts &= module_.is_constant(module_.arg(ref, i));
        }
        const Node node =
            inst.op == Op::SpecConstantOp
                ? Node{spirv::op_from_opcode(module_.word(args[0])), inst.type, RefSpan(args).subspan(1), {}}
                : Node{Op::CompositeConstruct, inst.type, args, {}};
        const Ref constant = fold(module_, node);
        // An array that the values leave unused may have no elements, which is valid while its length is not
        // plain.
        const bool is_positive = module_.scalar(constant).value_or(1) - 1 < INT32_MAX;
        constant && (is_positive || !is_length) ? settle(ref, constant)
                                                : void(interned_[ref.index()] = constant);
        if (inst.op == Op::SpecConstantComposite && has_plain_parts)
            module_.global(ref).inst.op = Op::ConstantComposite;
    }

private:
    Module& module_;
    std::vector<Ref> interned_;  // by global
};

}  // namespace

SpecConstants::SpecConstants(const Module& module) {
    for (Index i = 0; i < module.annotations.size(); ++i) {
        const Annotation& annotation = module.annotations[i];
        if (annotation.op == Op::Decorate && annotation.words.size() == 2 &&
            is_scalar_spec(module.op(annotation.target)) &&
            static_cast<spirv::Decoration>(module.words[annotation.words.first]) == spirv::Decoration::SpecId)
            scalars_.push_back({module.words[annotation.words.first + 1], annotation.target, i});
    }
    std::ranges::stable_sort(scalars_, {}, &Scalar::id);
    for (Index i = 0; i < module.global_count(); ++i) {
        const Ref ref = Ref::global(i);
        if (is_derived_spec(module.op(ref)) ||
            (module.op(ref) == Op::TypeArray && module.type(ref).count == 0))
            derived_.push_back(ref);
        if (module.op(ref) == Op::TypeArray) lengths_.push_back(module.arg(ref, 1).index());
    }
    std::ranges::sort(lengths_);
    for (Index number = 0; number < module.functions.size(); ++number) {
        const Function& function = module.functions[number];
        for (const Index index : function.all()) {
            for (const Index at :
                 Range{function[index].first, function[index].first + function[index].count}) {
                const Op op = module.op(function.operands[at]);
                if (is_scalar_spec(op) || is_derived_spec(op)) uses_.push_back({number, index, at});
            }
        }
    }
}

std::vector<Index> SpecConstants::bake(Module& copy, std::span<const ConstantValue> values) const {
    if (values.empty()) return {};
    Baker baker(copy);
    for (const ConstantValue& value : values) {
        for (auto scalar = std::ranges::lower_bound(scalars_, value.id, {}, &Scalar::id);
             scalar != scalars_.end() && scalar->id == value.id; ++scalar) {
            baker.settle(scalar->constant,
                         copy.constant(copy.global(scalar->constant).inst.type, value.bits));
            copy.global(scalar->constant).is_kept = false;
            copy.annotations[scalar->annotation].target = {};
        }
    }
    for (const Ref ref : derived_) baker.derive(ref, std::ranges::binary_search(lengths_, ref.index()));
    std::vector<Index> changed;
    for (const Use& use : uses_) {
        Function& function = copy.functions[use.function];
        const Ref value = baker.value_of(function.operands[use.operand]);
        if (value == function.operands[use.operand]) continue;
        function.operands[use.operand] = value;
        function.code[use.instruction].is_simplest = false;
        if (changed.empty() || changed.back() != use.function) changed.push_back(use.function);
    }
    return changed;
}

}  // namespace whittle::passes
