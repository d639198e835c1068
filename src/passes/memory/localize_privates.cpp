// A private variable that only entry points use becomes a variable of each, which the other passes can
// remove. One that nothing writes is marked read-only instead.
//
//   float g;  void main() { g = x; ... }   =>   void main() { float g = x; ... }
#include "analysis/calls.hpp"
#include "ir/sightings.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

struct Usage {
    bool is_written = false;
    bool must_stay = false;
};

bool is_private(const Module& module, Ref ref) {
    return module.op(ref) == Op::Variable &&
           module.type(module.global(ref).inst.type).storage == StorageClass::Private;
}

/// Adds the function's uses to `usage`, which is by global, and returns the private variables among them.
std::vector<Index> note_uses(const View& view, bool runs_once, std::vector<Usage>& usage) {
    const Function& function = view.function();
    std::vector<Index> used;
    for (const Index index : function.all()) {
        const Op op = function[index].op;
        const RefSpan args = function.args(index);
        for (std::size_t i = 0; i < args.size(); ++i) {
            if (view.type(args[i]).storage != StorageClass::Private) continue;
            const Ref root = view.root(args[i]);
            if (!is_private(view.module(), root)) continue;
            const bool is_access =
                i == 0 && (op == Op::Load || op == Op::Store) && !is_ordered_access(view, op, args);
            const bool escapes = !is_access && (i != 0 || !view.is_access_chain(Ref::local(index)));
            usage[root.index()].is_written |= escapes || op == Op::Store;
            usage[root.index()].must_stay |= escapes || !runs_once;
            used.push_back(root.index());
        }
    }
    std::sort(used.begin(), used.end());
    used.erase(std::unique(used.begin(), used.end()), used.end());
    return used;
}

// More instructions of NonSemantic.Shader.DebugInfo.
constexpr Index kDebugGlobalVariable = 18;
constexpr Index kDebugLocalVariable = 26;
constexpr Index kDebugExpression = 31;

/// Each DebugGlobalVariable, by its variable.
std::map<Index, Ref> find_descriptions(const Module& module) {
    std::map<Index, Ref> descriptions;
    for (Index i = 0; module.debug_set && i < module.global_count(); ++i) {
        const Ref each = Ref::global(i);
        if (module.op(each) == Op::ExtInst && module.global(each).inst.count > 10 &&
            module.arg(each, 0) == module.debug_set &&
            module.arg(each, 1) == Ref::literal(kDebugGlobalVariable) &&
            is_private(module, module.arg(each, 9)))
            descriptions[module.arg(each, 9).index()] = each;
    }
    return descriptions;
}

class Localizer : public RetargetingRewriter {
public:
    /// `attrs` is by global.
    Localizer(Builder& out, const Function& source, const std::vector<Index>& variables,
              const std::vector<Attrs>& attrs, const std::map<Index, Ref>& descriptions)
        : RetargetingRewriter(out, source) {
        for (const Index index : variables) {
            const Ref global = Ref::global(index);
            const Ref type = module_.pointer_type(StorageClass::Function, in_.type(global).element);
            locals_[index] = out_.declare(Op::Variable, type, attrs[index], 0);
            if (in_.arg_count(global) == 2) out_.emit(Op::Store, {}, {locals_[index], in_.arg(global, 1)});
            if (descriptions.contains(index)) describe(descriptions.at(index), locals_[index]);
        }
    }

private:
    /// To a debugger too, it becomes a variable of the function.
    void describe(Ref global, Ref variable) {
        for (const Index index : source_.all()) {
            const RefSpan args = source_.args(index);
            if (source_[index].op != Op::ExtInst || args.size() != 4 || args[0] != module_.debug_set ||
                args[1] != Ref::literal(static_cast<Index>(DebugOp::FunctionDefinition)))
                continue;
            // Its name, type, source, line and column, and then its scope and flags.
            Refs local{module_.debug_set, Ref::literal(kDebugLocalVariable)};
            for (const Index i : Range{2, 7}) local.push_back(module_.arg(global, i));
            local.append(Refs{args[2], module_.constant(module_.int_type(false), 0)});
            const Ref nothing = module_.void_type();
            const Refs operands{module_.intern(Op::ExtInst, nothing, local),
                                module_.intern(Op::ExtInst, nothing,
                                               Refs{module_.debug_set, Ref::literal(kDebugExpression)})};
            module_.locations.emplace_back().scope = args[2];
            sight(out_, make_subject(module_, DebugOp::Declare, out_.type(variable).element, operands),
                  variable, static_cast<Index>(module_.locations.size() - 1));
            module_.global(global).is_kept = false;
            return;
        }
    }

    void visit(Index index) override {
        const Op op = source_[index].op;
        if (op != Op::Load && op != Op::Store && !in_.is_access_chain(Ref::local(index))) return copy(index);
        if (in_.type(source_.args(index)[0]).storage != StorageClass::Private) return copy(index);
        Refs args = map_args(index);
        if (args[0].is_global()) {
            if (const auto local = locals_.find(args[0].index()); local != locals_.end())
                args[0] = local->second;
        }
        copy_with(index, args);
    }

    std::map<Index, Ref> locals_;
};

}  // namespace

bool localize_privates(Context& context) {
    Module& module = context.module;
    bool has_privates = false;
    for (Index i = 0; i < module.global_count(); ++i) has_privates |= is_private(module, Ref::global(i));
    if (!has_privates) return false;

    std::vector<Usage> usage(module.global_count());
    std::vector<Attrs> attrs(module.global_count());
    for (const Annotation& annotation : module.annotations) {
        if (annotation.op != Op::Decorate || !is_private(module, annotation.target)) continue;
        const auto decoration = static_cast<spirv::Decoration>(module.words[annotation.words.first]);
        Usage& used = usage[annotation.target.index()];
        if (decoration == spirv::Decoration::RelaxedPrecision) {
            attrs[annotation.target.index()].flags = Attrs::kRelaxed;
        } else {
            used.must_stay = true;
            used.is_written |= decoration == spirv::Decoration::LinkageAttributes;
        }
    }
    // A global that points to a variable can hide accesses. Debug info only describes it.
    for (Index i = 0; i < module.global_count(); ++i) {
        const Ref user = Ref::global(i);
        for (Index k = 0; k < module.global(user).inst.count && module.op(user) != Op::ExtInst; ++k) {
            if (is_private(module, module.arg(user, k))) usage[module.arg(user, k).index()] = {true, true};
        }
    }

    const analysis::CallGraph graph = analysis::call_graph(module);
    std::vector<bool> is_entry(module.functions.size());
    for (const EntryPoint& entry : module.entry_points) is_entry[module.global(entry.function).bits] = true;
    std::vector<std::vector<Index>> used(module.functions.size());
    for (const Index index : graph.order) {
        const Function& function = module.functions[index];
        const bool runs_once =
            is_entry[index] && graph.call_sites[index] == 0 && function.parameters().empty();
        used[index] = note_uses(View(module, function), runs_once, usage);
    }

    const std::map<Index, Ref> descriptions = find_descriptions(module);
    bool changed = false;
    for (const Index index : graph.order) {
        if (used[index].empty()) continue;
        std::erase_if(used[index], [&](Index variable) {
            Global& global = module.global(Ref::global(variable));
            global.is_read_only = !usage[variable].is_written;
            return global.is_read_only || usage[variable].must_stay;
        });
        changed |= rewrite<Localizer>(context, module.functions[index], used[index], attrs, descriptions);
    }
    return changed;
}

}  // namespace whittle::passes
