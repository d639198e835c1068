#include "passes/rewrite.hpp"

#include "analysis/cost_model.hpp"
#include "analysis/demanded.hpp"
#include "analysis/lanes.hpp"
#include "ir/sightings.hpp"
#include "ir/sweep.hpp"
#include "spirv/binary.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

/// A few passes change the bits, the lanes or the rounds that nothing reads. A debugger must not show those.
void forget_what_may_change(Module& module, Function& function, Pass pass) {
    using enum Pass;
    const View view(module, function);
    std::vector<bool> may_change(function.size());
    if (pass == drop_unused_bits || pass == drop_unused_masks || pass == merge_byte_loads) {
        const std::vector<analysis::Word> demanded = analysis::demanded_bits(view);
        for (const Index index : function.all()) may_change[index] = demanded[index] != ~analysis::Word{0};
    } else if (pass == remove_dead_lanes) {
        const std::vector<analysis::LaneMask> needed = analysis::needed_lanes(view);
        for (const Index index : function.all()) {
            const Index lanes = view.type(Ref::local(index)).lanes();
            may_change[index] = (~Index{needed[index]} & ((1U << lanes) - 1)) != 0;
        }
    } else if (pass == find_winners) {
        Index end = 0;
        for (const Index index : function.all()) {
            if (function[index].op == Op::Loop) end = std::max(end, function.end_of(index));
            may_change[index] = index < end && function[index].op != Op::Variable;
        }
    } else {
        return;
    }
    std::vector<Sighting> sightings = all_sightings(function);
    for (Sighting& seen : sightings) {
        if (seen.value.is_local() && may_change[seen.value.index()]) seen.value = {};
    }
    set_sightings(function, sightings);
}

}  // namespace

bool settle(Context& context, Function& function, bool is_untidy) {
    context.is_untidy = sweep(context.module, function) || is_untidy;
    return true;
}

bool is_same_code(const Function& a, const Function& b) {
    return a.size() == b.size() && std::ranges::all_of(a.all(), [&](Index index) {
               const Inst& one = a[index];
               const Inst& other = b[index];
               return one.op == other.op && one.type == other.type && one.link == other.link &&
                      one.attrs == other.attrs && one.effect == other.effect && one.count == other.count &&
                      std::ranges::all_of(Range{0, one.count}, [&](Index i) {
                          return a.operands[one.first + i] == b.operands[other.first + i];
                      });
           });
}

bool adopt(Context& context, Function& function, std::pair<Function, bool> copy) {
    Function result = std::move(copy.first);
    bool differs = !is_same_code(result, function);
    if (differs) {
        const Index size = result.size();
        settle(context, result, copy.second);
        differs = result.size() == size || !is_same_code(result, function);
    }
    context.is_untidy &= differs;
    function = std::move(result);
    return differs;
}

void settle_module(Context& context) {
    for (Function& function : context.module.functions) settle(context, function, false);
    context.runner.inspect(context.module);
}

bool Context::run(Pass pass, Function& function) {
    static constexpr std::array<bool (*)(Context&, Function&), kPasses.size()> kFunctions{
#define PASS(name, purpose) nullptr,
#define FUNCTION_PASS(name, purpose) name,
#include "passes/passes.inc"
    };
    return runner.run(pass, module, &function, [&] {
        if (count_sightings(function) == 0) return kFunctions[number(pass)](*this, function);
        const std::vector<Sighting> before = all_sightings(function);
        forget_what_may_change(module, function, pass);
        const bool changed = kFunctions[number(pass)](*this, function);
        if (!changed) set_sightings(function, before);
        return changed;
    });
}

bool simplify(Context& context, Function& function) { return rewrite<Rewriter>(context, function); }

double estimate(Context& context, const Function& function) {
    if (context.level == Level::Size) return function.size();
    const View view(context.module, function);
    std::vector<double> weights{1};
    double total = 0;
    for (const Index index : function.all()) {
        const Op op = function[index].op;
        total += weights.back() * static_cast<double>(analysis::price_of(view, index));
        if (opens_construct(op))
            weights.push_back(std::clamp(weights.back() * (op == Op::Loop             ? 8
                                                           : function.is_block(index) ? 1
                                                                                      : 0.5),
                                         0x1p-10, 0x1p20));
        if (op == Op::End) weights.pop_back();
    }
    return total;
}

Ref emit_select(Builder& builder, Ref condition, Ref yes, Ref no, Attrs attrs) {
    Module& module = builder.module();
    const Type type = builder.type(yes);
    if (type.is_vector() && module.version < spirv::version_word(1, 4))
        condition = builder.emit(Op::CompositeConstruct, module.vector_type(module.bool_type(), type.count),
                                 std::vector<Ref>(type.count, condition));
    return builder.emit(Op::Select, builder.type_of(yes), {condition, yes, no}, attrs);
}

void decorate(Context& context, Ref target, spirv::Decoration decoration, std::uint32_t operand) {
    Module& module = context.module;
    const auto first = static_cast<Index>(module.words.size());
    module.words.insert(module.words.end(), {static_cast<std::uint32_t>(decoration), operand});
    module.annotations.push_back({Op::Decorate, target, {first, first + 2}, {}});
    context.known_decorations.reset();
}

void replace(Function& function, Index index, Op op, RefSpan args) {
    Inst& inst = function.code[index];
    inst.op = op;
    inst.effect = Effect::Pure;
    inst.is_simplest = false;
    function.note(op);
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
