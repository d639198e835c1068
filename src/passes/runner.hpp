// Every pass and every rule goes through the runner, which skips, verifies, prints, times and counts it.
#pragma once

#include "ir/builder.hpp"
#include "passes/trace.hpp"
#include "support/error.hpp"

namespace whittle::passes {

/// An option does not suit the module.
class OptionError : public Error {
public:
    using Error::Error;
};

class Runner final : public ir::Peephole {
public:
    /// Throws Error for a name that no pass has.
    explicit Runner(const OptimizeOptions& options = {.tune_for = TuneFor::Literal}, const Watch& watch = {});

    /// Runs `work` as `pass`, unless that is skipped. With no `function`, it is on the whole module. Returns
    /// what `work` does: whether it may have changed anything.
    template <class Work>
    bool run(Pass pass, ir::Module& module, const ir::Function* function, const Work& work) {
        if (is_out_of_time() || !admits(pass)) return false;
        const Scope scope = enter(pass, module, function);
        const bool changed = work();
        leave(scope, module, function, changed);
        return changed;
    }
    void skip(Pass pass) { skipped_.set(number(pass)); }
    bool skips(Pass pass) const { return skipped_[number(pass)]; }
    bool forces(Pass pass) const { return forced_[number(pass)]; }
    bool forces_any() const { return forced_.any(); }
    TuneFor tune_for() const { return tune_for_; }
    /// NVIDIA's driver takes signed sums and products not to overflow, and learns less from any other
    /// spelling.
    void keep_signed_arithmetic(bool keeps, ir::Function& function);
    /// Whether it may run now. That counts as a step.
    bool admits(Pass pass, const Rule* rule = nullptr) {
        if (skips(pass)) return false;
        if (!counts_steps_ && !current_) return true;
        if (trace_.steps == watch_.most_steps) return false;
        if (++trace_.steps == watch_.most_steps) trace_.last_step = {pass, rule, outermost_};
        return true;
    }
    /// Once it is, only the passes that every output needs still run.
    bool is_out_of_time() { return has_budget_ && counts_steps_ && !current_ && look_at_budget(); }
    void set_budget(const Budget& budget) {
        budget_ = budget;
        has_budget_ = budget.deadline || budget.is_cancelled;
    }
    bool was_cut_short() const { return was_cut_short_; }
    void count(Pass pass) { ++trace_.tally.passes[number(pass)].changes; }
    void count(const Rule& rule);
    /// Verifies the IR, and prints it for the passes that have changed it, if the Watch asks.
    void inspect(ir::Module& module, const ir::Function* function = nullptr);

    /// Counts the steps from 0, for an attempt at the module that starts by reading it.
    void restart() { trace_.steps = 0; }
    /// Lets the passes that every output needs run, whatever the limit on steps.
    void stop_counting_steps() { counts_steps_ = false; }
    /// The pass that is running, or that an exception has left.
    std::optional<Pass> current() const { return current_; }
    const Watch& watch() const { return watch_; }
    /// With the time up to now.
    Trace& trace();

    ir::Ref simplify(ir::Builder& builder, const ir::Node& node) override;

private:
    struct Scope {
        std::optional<Pass> outer;
        std::uint64_t digest = 0;
    };
    bool look_at_budget();
    Scope enter(Pass pass, const ir::Module& module, const ir::Function* function);
    void leave(const Scope& scope, ir::Module& module, const ir::Function* function, bool changed);

    Watch watch_;
    Trace trace_;
    std::bitset<kPasses.size()> skipped_;
    std::bitset<kPasses.size()> forced_;
    Budget budget_;
    bool has_budget_ = false;
    bool was_cut_short_ = false;
    TuneFor tune_for_;
    bool keeps_signed_arithmetic_;
    bool looks_for_changes_;
    bool counts_steps_ = true;
    std::optional<Pass> current_;
    std::optional<Pass> outermost_;
    std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
    std::array<std::uint64_t, kPasses.size()> printed_changes_{};
};

}  // namespace whittle::passes
