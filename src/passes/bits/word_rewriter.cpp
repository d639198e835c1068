#include "passes/bits/word_rewriter.hpp"

namespace whittle::passes {

using namespace ir;
using analysis::Bounds;

bool computes_words(const Module& module, const Function& function) {
    return std::ranges::any_of(function.all(), [&](Index index) {
        const Inst& inst = function[index];
        if (inst.op == Op::Switch) return !function.is_block(index);
        if (!traits(inst.op).is_lanewise && inst.op != Op::AccessChain) return false;
        const Ref operand = function.args(index)[inst.op == Op::AccessChain ? inst.count - 1 : 0];
        return operand.is_local() ? module.type(function[operand.index()].type).kind == TypeKind::Int
                                  : module.type(inst.type).kind == TypeKind::Int;
    });
}

bool is_shallow(const Function& function) {
    constexpr int kMaxNesting = 255;
    int depth = 0;
    return std::ranges::all_of(function.code, [&](const Inst& inst) {
        depth += opens_construct(inst.op) ? 1 : inst.op == Op::End ? -1 : 0;
        return depth <= kMaxNesting;
    });
}

WordRewriter::WordRewriter(Builder& out, const Function& source, Context& context)
    : Rewriter(out, source),
      context_(context),
      facts_(out, context.decorations(), analysis::fixed_group_size(context.module, context.decorations())),
      source_uses_(analysis::count_uses(source)),
      word_type_(module_.int_type(false)) {
    out.set_advisor(this);
}

Ref WordRewriter::emit(const analysis::Field& field) {
    const int shift = std::clamp(field.shift, -31, 31);
    const Ref moved = emit(shift < 0 ? Op::ShiftRightLogical : Op::ShiftLeftLogical, field.source,
                           word(static_cast<Index>(std::abs(shift))));
    return emit(Op::BitwiseAnd, moved, word(field.mask));
}

void WordRewriter::visit(Index index) {
    Index marker = index - 1;
    while (source_[marker].op == Op::Phi) --marker;
    if (source_[marker].op == Op::Loop && marker != index - 1) bound_counter(marker);
    rewrite(index);
    if (!source_[index].type || !is_defined(index) || !out_.reachable()) return;
    // A cast hands its uses on.
    const Ref value = analysis::skip_sign_casts(out_, map(Ref::local(index)));
    if (!value.is_local()) return;
    if (value.index() >= uses_.size()) uses_.resize(source_.size() + 2 * value.index());
    const bool is_cast = source_[index].op == Op::Bitcast && uses_[value.index()] != 0;
    uses_[value.index()] += source_uses_[index] - (is_cast ? 1 : 0);
}

void WordRewriter::bound_counter(Index loop) {
    const std::optional<analysis::Counter> counter = analysis::counter_of(in_, loop);
    if (!counter) return;
    const Ref phi = map(Ref::local(counter->phi));
    const bool goes_up = counter->running.low == Ref::local(counter->phi);
    const Ref limit = goes_up ? counter->running.high : counter->running.low;
    // Any of the four ways to count is the unsigned way up, in another coding.
    const auto recode = [&](const Bounds& bounds) {
        const Bounds ordered = counter->running.is_signed ? flip_sign(bounds) : bounds;
        return goes_up ? ordered : invert(ordered);
    };
    const Bounds last =
        limit.is_local() && limit.index() > loop ? analysis::anything(0U) : facts_.of(map(limit));
    const Bounds running = up_to(recode(last), counter->running.is_strict ? 1U : 0U);
    if (out_.op(phi) == Op::Phi)
        facts_.declare(phi, recode(count_up(recode(facts_.of(map(counter->start))), running,
                                            goes_up ? counter->step : 0 - counter->step)));
}

}  // namespace whittle::passes
