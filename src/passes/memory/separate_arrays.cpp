// Where the two sides of a branch use one array without passing anything through it, a side that a driver can
// keep in registers gets an array of its own. The other side's indices would keep both in scratch memory.
//
//   float a[N];  if (whole) for (i < N) use(a[i]); else for (i < n) use(a[i]);   =>   the first loop uses `b`
#include "analysis/fixed_values.hpp"
#include "analysis/variables.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

/// The Ifs that run at most once, by the Else that ends their first arm.
std::vector<Index> find_branches(const Function& function) {
    std::vector<Index> branches;
    for (Index index = 1; index < function.size(); ++index) {
        if (function[index].op == Op::If) branches.push_back(index);
        if (function[index].op == Op::Loop) index = function.end_of(index);
    }
    std::ranges::sort(branches, {}, [&](Index branch) { return function[branch].link; });
    return branches;
}

/// Whether no run comes both to the first arm of an If and to `last`, which lies after that arm.
bool excludes(const Function& function, Index branch, Index last) {
    const Range arm = function.region(branch);
    return last < function.end_of(branch) || std::ranges::none_of(arm, [&](Index index) {
               return function[index].op == Op::Jump && function[index].link > arm.last;
           });
}

/// Cuts the accesses to one variable into parts, of which a run meets only one.
std::vector<std::span<const Index>> cut(const Function& function, std::span<const Index> branches,
                                        std::span<const Index> accesses) {
    std::vector<std::span<const Index>> parts;
    for (const Index branch : branches) {
        const Range arm = function.region(branch);
        if (!arm.contains(accesses.front()) || arm.contains(accesses.back()) ||
            !excludes(function, branch, accesses.back()))
            continue;
        const auto count =
            static_cast<std::size_t>(std::ranges::lower_bound(accesses, arm.last) - accesses.begin());
        parts.push_back(accesses.first(count));
        accesses = accesses.subspan(count);
    }
    parts.push_back(accesses);
    return parts;
}

/// By access: the first access of its part, for the parts that move.
using Moves = std::map<Index, Index>;

class Separator : public Rewriter {
public:
    Separator(Builder& out, const Function& source, const Moves& moves)
        : Rewriter(out, source), moves_(moves) {}

private:
    void visit(Index index) override {
        if (source_[index].op == Op::Variable) declare_copies(index);
        const auto found = moves_.find(index);
        if (found == moves_.end()) return copy(index);
        out_.explain("one side of a branch gets an array of its own");
        Refs args = map_args(index);
        const Ref pointer = source_.args(index)[0];
        args[0] = copies_.at(found->second);
        if (in_.is_access_chain(pointer)) {
            Refs chain = map_args(pointer.index());
            chain[0] = args[0];
            args[0] = out_.emit(in_.op(pointer), in_.type_of(pointer), chain, in_.attrs(pointer));
        }
        define(index, out_.emit(source_[index].op, source_[index].type, args, source_[index].attrs));
    }

    void declare_copies(Index variable) {
        const Inst& inst = source_[variable];
        for (const auto& [access, first] : moves_) {
            if (access == first && in_.root(source_.args(access)[0]) == Ref::local(variable))
                copies_[first] = out_.declare(inst.op, inst.type, inst.attrs, inst.link);
        }
    }

    const Moves& moves_;
    std::map<Index, Ref> copies_;
};

}  // namespace

bool separate_arrays(Context& context, Function& function) {
    constexpr std::size_t kMostVariables = 64;
    if (!function.has(Op::Variable) || !function.has(Op::If)) return false;
    const View view(context.module, function);
    const analysis::Variables variables = analysis::find_variables(view);
    std::map<Index, std::vector<Index>> accesses;
    for (const Index index : function.all()) {
        const Ref pointer = function[index].op == Op::Load || function[index].op == Op::Store
                                ? function.args(index)[0]
                                : Ref();
        const analysis::Variable* variable = variables.of(pointer);
        if (variable != nullptr && !variable->escapes) accesses[variable->declaration].push_back(index);
    }
    if (accesses.empty() || accesses.size() > kMostVariables) return false;

    const analysis::FixedValues fixed(view);
    const auto is_fixed = [&](std::span<const Index> part) {
        return std::ranges::all_of(part, [&](Index access) {
            const Ref pointer = function.args(access)[0];
            return fixed.contains(pointer) &&
                   (!view.is_access_chain(pointer) || view.arg(pointer, 0) == view.root(pointer));
        });
    };
    const std::vector<Index> branches = find_branches(function);
    Moves moves;
    for (const auto& [variable, all] : accesses) {
        if (is_fixed(all)) continue;
        for (const std::span<const Index> part : cut(function, branches, all)) {
            for (const Index access : is_fixed(part) ? part : std::span<const Index>())
                moves[access] = part.front();
        }
    }
    return !moves.empty() && rewrite<Separator>(context, function, moves);
}

}  // namespace whittle::passes
