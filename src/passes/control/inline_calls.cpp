// Copies callees into their caller, and their callees into them, in one walk. An early return becomes a jump.
//
//   y = f(a);   where f(x) { if (x) return 1; return 2; }   =>   block { if (a) { y = 1; break; }  y = 2; }
#include "analysis/calls.hpp"
#include "analysis/uses.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kMaxCallDepth = 128;

bool is_return(Op op) { return op == Op::Return || op == Op::ReturnValue; }

struct Callee {
    Index depth = 0;
    bool returns_early = false;
    bool can_stop = false;  // it can end other than by returning, as far as we know
    bool can_inline = true;
    std::vector<Index> last_uses;
};

Callee study(Module& module, const Function& function) {
    Callee callee;
    Index depth = 0;
    for (const Index index : function.all()) {
        const Op op = function[index].op;
        if (opens_construct(op)) callee.depth = std::max(callee.depth, ++depth);
        if (op == Op::End) --depth;
        callee.returns_early |= is_return(op) && depth != 0;
        callee.can_stop |=
            (traits(op).is_terminator && traits(op).effect != Effect::Control && !is_return(op)) ||
            (op == Op::End && function.edges(index) == 0);
    }
    if (callee.returns_early) {
        const Type result = module.type(module.global(function.self).inst.type);
        callee.last_uses = analysis::last_uses(function);
        callee.can_inline =
            (result.is_plain || result.kind == TypeKind::Void) &&
            analysis::can_rejoin_escapes(View(module, function), function.all(), callee.last_uses);
    }
    return callee;
}

struct Shared {
    const std::vector<bool>& wanted;
    std::map<Index, Callee> callees;
};

class Inliner : public Rewriter {
public:
    Inliner(Builder& out, const Function& source, Shared& shared) : Rewriter(out, source), shared_(shared) {}

private:
    void visit(Index index) override {
        const Op op = source_[index].op;
        if (op == Op::FunctionCall) return call(index);
        if (call_depth_ == 0) return copy(index);
        if (is_return(op)) return leave(index);
        const RefSpan args = source_.args(index);
        const bool defines_function =
            op == Op::ExtInst && args[0] == module_.debug_set &&
            args[1] == Ref::literal(static_cast<Index>(DebugOp::FunctionDefinition));
        if (!defines_function) copy(index);
    }

    void call(Index index) {
        const Index number = analysis::callee_of(module_, source_, index);
        if (!shared_.wanted[number] || call_depth_ == kMaxCallDepth) return copy(index);
        const Function& function = module_.functions[number];
        auto found = shared_.callees.find(number);
        if (found == shared_.callees.end())
            found = shared_.callees.emplace(number, study(module_, function)).first;
        const Callee& callee = found->second;
        // A continue construct must come out at its back edge, and have no block that cannot.
        const bool fits = out_.depth() + callee.depth + 2 < kMaxDepth / 2 &&
                          !((callee.can_stop || callee.returns_early) && out_.in_continue_construct());
        if (!callee.can_inline || !fits || would_lose_order(index, function)) return copy(index);

        Inliner inner(out_, function, shared_);
        inner.call_depth_ = call_depth_ + 1;
        inner.call_site_ = map_location(source_[index].location);
        for (const Index parameter : function.parameters()) {
            inner.define(parameter,
                         out_.stand_in(map(source_.args(index)[parameter]), function[parameter].attrs));
        }
        const Ref result = inner.copy_body(callee, source_[index].type);
        if (out_.reachable() && result) define(index, out_.stand_in(result, source_[index].attrs));
    }

    /// A parameter that is Volatile or Coherent says so for its accesses. Its argument may not.
    bool would_lose_order(Index call, const Function& callee) const {
        using spirv::Decoration;
        for (const Index parameter : callee.parameters()) {
            for (const Index annotation : module_.decoration_sets[callee[parameter].attrs.extra]) {
                const auto wanted =
                    static_cast<Decoration>(module_.words[module_.annotations[annotation].words.first]);
                if (wanted != Decoration::Volatile && wanted != Decoration::Coherent) continue;
                const Ref root = out_.root(map(source_.args(call)[parameter]));
                if (!root.is_global()) return true;
                const Global& variable = module_.global(root);
                if (!(wanted == Decoration::Volatile ? variable.is_volatile : variable.is_ordered))
                    return true;
            }
        }
        return false;
    }

    Ref copy_body(const Callee& callee, Ref result_type) {
        if (module_.type(result_type).kind != TypeKind::Void) result_ = out_.make_var(result_type);
        if (callee.returns_early) {
            last_uses_ = &callee.last_uses;
            // A loop that never repeats, since a jump can leave that from within a switch.
            exit_ = out_.begin_loop(Refs{Ref::literal(0)}, {});
        }
        copy_range(body());
        release_escapes(body());
        if (callee.returns_early) out_.end();
        return result_ != Var{} ? out_.take(result_) : Ref();
    }

    void leave(Index index) {
        if (result_ != Var{} && source_[index].count == 1) out_.set(result_, map(source_.args(index)[0]));
        if (exit_.depth != 0) out_.jump(exit_);
    }

    /// Debug info says through which calls an inlined scope was reached, innermost first.
    Ref inlined_at(Ref earlier, const Location& site, Index depth) {
        Refs args{module_.debug_set, Ref::literal(static_cast<Index>(DebugOp::InlinedAt))};
        if (module_.op(earlier) == Op::ExtInst && in_.arg_count(earlier) >= 4 && depth < kMaxCallDepth) {
            args.append(Refs{in_.arg(earlier, 2), in_.arg(earlier, 3)});
            args.push_back(
                inlined_at(in_.arg_count(earlier) > 4 ? in_.arg(earlier, 4) : Ref(), site, depth + 1));
        } else {
            args.append(Refs{site.debug_line[1] ? site.debug_line[1] : module_.zero(module_.int_type(false)),
                             site.scope});
            if (site.inlined_at) args.push_back(site.inlined_at);
        }
        return module_.intern(Op::ExtInst, module_.void_type(), args);
    }

    Index map_location(Index location) override {
        if (call_depth_ == 0) return location;
        if (location == 0) return call_site_;
        if (!module_.locations[location].scope) return location;
        if (location != last_location_.first) {
            Location moved = module_.locations[location];
            const Location site = module_.locations[call_site_];
            moved.inlined_at = site.scope ? inlined_at(moved.inlined_at, site, 0) : Ref();
            if (!site.scope) moved.scope = {};
            last_location_ = {location, static_cast<Index>(module_.locations.size())};
            module_.locations.push_back(moved);
        }
        return last_location_.second;
    }

    Shared& shared_;
    Index call_depth_ = 0;
    Index call_site_ = 0;
    std::pair<Index, Index> last_location_;  // in the source and in the output
    Var result_{};
    Label exit_;
};

}  // namespace

bool inline_calls(Context& context, Function& function, const std::vector<bool>& wanted) {
    for (const Index index : function.all()) {
        if (function[index].op != Op::FunctionCall ||
            !wanted[analysis::callee_of(context.module, function, index)])
            continue;
        Shared shared{wanted, {}};
        return rewrite<Inliner>(context, function, shared);
    }
    return false;
}

}  // namespace whittle::passes
