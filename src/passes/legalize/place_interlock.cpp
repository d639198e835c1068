// An HLSL compiler puts an interlock around each access to a rasterizer-ordered view, but an invocation must
// begin and end one exactly once.
//
//   if (c) { begin; a; end; }  b;  begin; d; end;   =>   begin;  if (c) a;  b;  d;  end;
#include "passes/legalize/steps.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

bool is_interlock(Op op) {
    return op == Op::BeginInvocationInterlockEXT || op == Op::EndInvocationInterlockEXT;
}

class Placer : public Rewriter {
public:
    Placer(Builder& out, const Function& source, Range section) : Rewriter(out, source), section_(section) {}

private:
    void visit(Index index) override {
        const Op op = source_[index].op;
        if (index == section_.first) out_.emit(Op::BeginInvocationInterlockEXT, {}, RefSpan());
        if (index == section_.last || (section_.contains(index) && op == Op::Return))
            out_.emit(Op::EndInvocationInterlockEXT, {}, RefSpan());
        if (!is_interlock(op)) copy(index);
    }

    Range section_;
};

}  // namespace

bool place_interlock(Context& context, Function& function) {
    if (!function.has(Op::BeginInvocationInterlockEXT) || !function.is_root) return false;
    Range section;
    for (Index first = 1; first < function.size(); first = function.next(first)) {
        for (const Index index : Range{first, function.next(first)}) {
            if (is_interlock(function[index].op))
                section = {section.empty() ? first : section.first, function.next(first)};
        }
    }
    if (!function.has(Op::EndInvocationInterlockEXT)) section.last = function.size();
    return rewrite<Placer>(context, function, section);
}

}  // namespace whittle::passes
