#include "passes/runner.hpp"

#include "ir/print.hpp"
#include "ir/verify.hpp"
#include "passes/cleanup/peephole.hpp"
#include "passes/rules/rule.hpp"

#include <utility>

namespace whittle::passes {

using namespace ir;

namespace {

using Clock = std::chrono::steady_clock;

std::span<const Function> functions_of(const Module& module, const Function* function) {
    return function != nullptr ? std::span(function, 1) : module.functions;
}

/// Most passes copy a function without knowing whether the copy differs.
std::uint64_t digest_of(std::span<const Function> functions) {
    std::uint64_t digest = 0;
    for (const Function& function : functions) {
        for (Index index = 1; index < function.size(); ++index) {
            const Inst& inst = function[index];
            digest = mix(mix(digest, static_cast<std::uint64_t>(inst.op)), inst.type.bits());
            for (const Ref arg : function.args(index)) digest = mix(digest, arg.bits());
        }
    }
    return digest;
}

bool is_sum_or_product(Op op) { return op == Op::IAdd || op == Op::ISub || op == Op::IMul; }

/// Apart from one with an operand of 0 or 1, which may go altogether.
bool is_signed_arithmetic(const Module& module, const Node& node) {
    return is_sum_or_product(node.op) && module.type(node.type).is_signed &&
           std::ranges::none_of(node.args, [&](Ref arg) {
               return module.splat_value(arg).value_or(2) <= (node.op == Op::IMul ? 1U : 0U);
           });
}

}  // namespace

Runner::Runner(const OptimizeOptions& options, const Watch& watch)
    : watch_(watch),
      tune_for_(options.level == Level::Size ? TuneFor::Literal : options.tune_for),
      keeps_signed_arithmetic_(options.level == Level::Speed && tune_for_ != TuneFor::Literal),
      looks_for_changes_(watch.measures || watch.prints_after.any()) {
    set_budget(options.budget);
    for (const std::string& name : options.skip_passes) skipped_.set(number(find_pass(name)));
    for (const std::string& name : options.force_passes) forced_.set(number(find_pass(name)));
    if (watch.measures) trace_.tally.rules.resize(all_rules().size());
}

bool Runner::look_at_budget() {
    was_cut_short_ = was_cut_short_ || (budget_.deadline && Clock::now() >= *budget_.deadline) ||
                     (budget_.is_cancelled && budget_.is_cancelled());
    return was_cut_short_;
}

void Runner::keep_signed_arithmetic(bool keeps, Function& function) {
    keeps_signed_arithmetic_ = keeps;
    if (keeps) return;
    for (Inst& inst : function.code) inst.is_simplest &= !is_sum_or_product(inst.op);
}

void Runner::count(const Rule& rule) {
    if (!rule.is_for_words()) count(pass_of(rule.set));
    if (watch_.measures) ++trace_.tally.rules.at(static_cast<std::size_t>(&rule - all_rules().data()));
}

Ref Runner::simplify(Builder& builder, const Node& node) {
    if (keeps_signed_arithmetic_ && is_signed_arithmetic(builder.module(), node)) return {};
    if (const Ref simpler = admits(Pass::peephole) ? peephole(builder, node) : Ref()) {
        count(Pass::peephole);
        return simpler;
    }
    return node.attrs.pinned() ? Ref() : apply_rules(*this, builder, node);
}

Trace& Runner::trace() {
    if (!watch_.measures) return trace_;
    const Clock::time_point now = Clock::now();
    (current_ ? trace_.tally.passes[number(*current_)].time : trace_.tally.other_time) += now - since_;
    since_ = now;
    return trace_;
}

Runner::Scope Runner::enter(Pass pass, const Module& module, const Function* function) {
    ++trace().tally.passes[number(pass)].runs;
    const Scope scope{current_, looks_for_changes_ ? digest_of(functions_of(module, function)) : 0};
    if (!current_) outermost_ = pass;
    current_ = pass;
    if (watch_.measures) since_ = Clock::now();
    return scope;
}

void Runner::leave(const Scope& scope, Module& module, const Function* function, bool changed) {
    trace();
    if (looks_for_changes_ && digest_of(functions_of(module, function)) != scope.digest) count(*current_);
    if (changed) inspect(module, function);
    current_ = scope.outer;
    if (!current_) outermost_.reset();
    if (watch_.measures) since_ = Clock::now();
}

void Runner::inspect(Module& module, const Function* function) {
    std::string names;
    for (std::size_t i = 0; watch_.prints_after.any() && i < kPasses.size(); ++i) {
        const std::uint64_t changes = trace_.tally.passes[i].changes;
        if (watch_.prints_after[i] && std::exchange(printed_changes_[i], changes) != changes)
            (names += ' ') += kPasses[i].name;
    }
    if (!names.empty()) trace_.printed += "; after" + names + '\n';
    for (const Function& each : functions_of(module, function)) {
        if (each.code.empty()) continue;
        if (watch_.verifies) verify(module, each);
        if (!names.empty()) trace_.printed += print(module, each);
    }
}

}  // namespace whittle::passes
