// A test that is the same in every round, and for the whole workgroup, is made once, and picks a copy of the
// loop.
//
//   for (…) { if (mode) a(); else b(); }   =>   if (mode) for (…) a(); else for (…) b();
#include "analysis/uniformity.hpp"
#include "analysis/uses.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kLargestLoop = 160;
/// A select costs less than a branch, so it pays for less copying.
constexpr Index kLargestLoopForSelect = 48;

class Unswitcher : public Rewriter {
public:
    Unswitcher(Builder& out, const Function& source, const std::map<Index, Ref>& conditions,
               const std::vector<Index>& last_uses)
        : Rewriter(out, source), conditions_(conditions), uses_(last_uses) {}

private:
    void visit(Index index) override {
        const auto found = conditions_.find(index);
        if (found == conditions_.end()) return copy(index);
        const Ref condition = map(found->second);
        if (!condition.is_local() || out_.op(condition) == Op::LogicalNot) return copy(index);
        const Range whole{index, source_.next(index)};
        std::vector<std::pair<Index, Var>> results;
        for (const Index inner : whole) {
            if (uses_[inner] >= whole.last && source_[inner].type)
                results.emplace_back(
                    inner, out_.make_var(source_[inner].type,
                                         source_[inner].attrs.only(Attrs::kRelaxed | Attrs::kNonUniform)));
        }
        out_.explain("a uniform test leaves its loop");
        // The builder knows the condition within each arm.
        out_.begin_if(condition, false);
        for (const bool is_first : {true, false}) {
            copy(index);
            for (const auto& [inner, var] : results) {
                if (out_.reachable()) out_.set(var, map(Ref::local(inner)));
            }
            is_first ? out_.begin_else() : out_.end();
        }
        for (const auto& [inner, var] : results) {
            const Ref value = out_.take(var);
            if (out_.reachable()) define(inner, value);
        }
    }

    const std::map<Index, Ref>& conditions_;
    const std::vector<Index>& uses_;
};

}  // namespace

bool unswitch_loops(Context& context, Function& function) {
    const View view(context.module, function);
    std::optional<analysis::Uniformities> uniformities;
    std::vector<Index> last_uses;
    std::map<Index, Ref> conditions;
    for (Index loop = 1; loop < function.size(); ++loop) {
        if (function[loop].op != Op::Loop || function.end_of(loop) - loop > kLargestLoop) continue;
        const Range whole{loop, function.next(loop)};
        for (Index index = function.phis(loop).last; index < function[loop].link;
             index = function.next(index)) {
            const bool chooses = function[index].op == Op::If ||
                                 (function[index].op == Op::Select && whole.size() <= kLargestLoopForSelect);
            const Ref condition = chooses ? function.args(index)[0] : Ref();
            if (!condition || !condition.is_local() || whole.contains(condition) ||
                view.type(condition).is_vector())
                continue;
            if (!uniformities) uniformities.emplace(view, context.decorations());
            if (last_uses.empty()) last_uses = analysis::last_uses(function);
            const bool can_join = std::ranges::all_of(whole, [&](Index inner) {
                return last_uses[inner] < whole.last || !function[inner].type ||
                       view.type(Ref::local(inner)).is_plain;
            });
            if (uniformities->of(condition, loop) > analysis::Uniformity::Workgroup || !can_join ||
                !is_always_defined(view, condition) || !context.spend(whole.size()))
                continue;
            conditions[loop] = condition;
            loop = whole.last - 1;
            break;
        }
    }
    return !conditions.empty() && rewrite<Unswitcher>(context, function, conditions, last_uses);
}

}  // namespace whittle::passes
