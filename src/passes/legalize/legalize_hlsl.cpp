// HLSL keeps resources in variables, structs, parameters and results, and SPIR-V does not. So this inlines
// the calls and promotes the variables, until each use names its resource.
#include "analysis/calls.hpp"
#include "passes/legalize/legalize.hpp"
#include "passes/legalize/steps.hpp"

#include <algorithm>

namespace whittle::passes {

using namespace ir;

namespace {

/// Each takes off one level of nesting, of structs or of loops.
constexpr int kMaxRounds = 64;
/// In instructions. It is far more than the optimizer allows itself, since the module is of no use otherwise.
constexpr std::size_t kBudget = 1U << 21;

/// A function that is DontInline stays, if it can be valid as it is.
void allow_inlining(Module& module, const ResourceTypes& types) {
    const auto is_illegal = [&](Ref type) {
        const Type info = module.type(type);
        return types.holds_resource(
            info.kind == TypeKind::Pointer && info.storage == StorageClass::Function ? info.element : type);
    };
    for (const Function& caller : module.functions) {
        const View view(module, caller);
        for (const Index call : caller.all()) {
            if (caller[call].op != Op::FunctionCall) continue;
            const Function& callee = module.functions[analysis::callee_of(module, caller, call)];
            const auto is_unfit = [&](Index parameter) {
                return is_illegal(callee[parameter].type) ||
                       callee[parameter].type != view.type_of(caller.args(call)[parameter]);
            };
            if (!is_illegal(caller[call].type) && std::ranges::none_of(callee.parameters(), is_unfit))
                continue;
            const std::uint32_t control = module.word(module.arg(callee.self, 0));
            module.set_arg(
                callee.self, 0,
                module.literal(control & ~static_cast<std::uint32_t>(spirv::FunctionControl::DontInline)));
        }
    }
}

void legalize(Context& context, Function& function, ResourceTypes& types) {
    const View view(context.module, function);
    for (int round = 0; round < kMaxRounds; ++round) {
        bool changed = mend_operands(context, function);
        types.update();
        for (const Pass pass :
             {Pass::split_variables, Pass::promote_variables, Pass::read_in_place, Pass::simplify})
            changed |= context.run(pass, function);
        if (changed) continue;
        types.update();
        if (!has_choice(view, types) && !has_varying_offset(view)) break;
        if (!context.run(Pass::unroll_loops, function) && !choose_resources(context, function, types)) break;
    }
    context.run(Pass::narrow_accesses, function);
    place_interlock(context, function);
}

}  // namespace

ResourceTypes::~ResourceTypes() {
    for (const Ref type : made_plain_) set_plain(type, false);
}

void ResourceTypes::set_plain(Ref type, bool is_plain) {
    Type info = module_.type(type);
    info.is_plain = is_plain;
    module_.describe_type(type) = info;
}

void ResourceTypes::update() {
    for (auto i = static_cast<Index>(holds_.size()); i < module_.global_count(); ++i) {
        const Ref ref = Ref::global(i);
        const Type type = module_.type(ref);
        bool holds = type.kind == TypeKind::Handle || (type.kind == TypeKind::Pointer && !type.is_plain);
        // A phi of pointers to variables would hide accesses from the passes.
        bool can_be_plain = type.kind != TypeKind::Pointer || type.storage != StorageClass::Function;
        const Index parts = type.kind == TypeKind::Struct ? type.count : type.kind == TypeKind::Array ? 1 : 0;
        for (Index part = 0; part < parts; ++part) {
            holds |= holds_resource(module_.arg(ref, part));
            can_be_plain &=
                module_.type(module_.arg(ref, part)).is_plain && module_.op(ref) != Op::TypeRuntimeArray;
        }
        holds_.push_back(holds);
        if (!holds || !can_be_plain) continue;
        made_plain_.push_back(ref);
        set_plain(ref, true);
    }
}

spirv::Words legalize_hlsl(const spirv::Binary& given) {
    const spirv::Words words = with_all_counters_passed(given);
    const spirv::Binary binary(words);
    // Until the end, the types of pointers may disagree.
    Runner runner({.tune_for = TuneFor::Any}, {.verifies = false});
    Module module = read_for(runner, binary, {});
    Context context{runner, module, Level::Speed, kBudget};
    settle_module(context);
    const auto for_each_function = [&](const auto& work) {
        for (Function& function : module.functions) {
            if (!function.code.empty() && !function.is_import) work(function);
        }
    };
    {
        ResourceTypes types(module);
        for_each_function([&](Function& function) { mend_operands(context, function); });
        types.update();
        allow_inlining(module, types);
        inline_chosen(context, std::vector<bool>(module.functions.size(), true));
        // Only now do the chains that start at a parameter show where they point.
        for_each_function([&](Function& function) { mend_operands(context, function); });
        localize_privates(context);
        for_each_function([&](Function& function) { legalize(context, function, types); });
    }
    remove_uncalled(module);
    lay_out_counters(module);
    flatten_descriptors(context);
    return without_unused_counters(finish(runner, module, binary));
}

}  // namespace whittle::passes
