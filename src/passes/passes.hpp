// What the passes share, and their declarations. passes.inc lists them, and pipeline.cpp and stages.cpp order
// them.
#pragma once

#include "ir/decorations.hpp"
#include "passes/runner.hpp"
#include "spirv/binary.hpp"

namespace whittle::passes {

struct Aims {
    /// What is the same for the whole job will be computed by the host.
    bool hoists = false;
    /// For a back end that learns from them too.
    bool keeps_assumptions = false;
    /// Only what every driver does by itself is done.
    bool imitates_driver = false;
};

struct Context {
    Runner& runner;
    ir::Module& module;
    Level level = Level::Speed;
    /// How many more instructions inlining, unrolling and splitting may add. It keeps time linear in the
    /// input.
    std::size_t budget = 0;
    /// The last change has left work for `simplify`.
    bool is_untidy = false;

    Aims aims{};
    std::optional<ir::Decorations> known_decorations{};
    /// A buffer has been declared anew, so no earlier copy of the function can come back.
    bool has_retyped = false;

    /// Whether the code is for a driver that optimizes it again, as opposed to one that lowers it literally.
    bool is_for_gpus() const { return level == Level::Speed && runner.tune_for() != TuneFor::Literal; }

    /// Has the runner run a FUNCTION_PASS. Nothing calls one directly.
    bool run(Pass pass, ir::Function& function);

    const ir::Decorations& decorations() {
        return known_decorations ? *known_decorations : known_decorations.emplace(module);
    }
    bool spend(std::size_t instructions) {
        if (instructions > budget) return false;
        budget -= instructions;
        return true;
    }
};

#define PASS(name, purpose)
#define FUNCTION_PASS(name, purpose) bool name(Context& context, ir::Function& function);
#include "passes/passes.inc"

/// Inlines the calls to the functions that `wanted` marks, by their index in the module, where that is
/// possible.
bool inline_calls(Context& context, ir::Function& function, const std::vector<bool>& wanted);
bool localize_privates(Context& context);
/// After the pipeline, which has more to do if this returns true.
bool relate_masks(Context& context);
bool make_gathers(Context& context);

/// Which of the forms that break a driver an input has. It looks at the words only once it is asked.
class FormsOfInput {
public:
    FormsOfInput(const spirv::Binary& input) : input_(input) {}  // NOLINT(google-explicit-constructor)
    /// It no longer needs the words, and threads may share it.
    static FormsOfInput settled(const spirv::Binary& input);
    bool has(unsigned form) const;

private:
    spirv::Binary input_;
    mutable std::optional<unsigned long> forms_;
};

/// The last pass. docs/drivers.md lists its forms, with those that the writer avoids.
bool avoid_driver_faults(Context& context, const FormsOfInput& input);

/// Sweeps the functions that the reader has made.
void settle_module(Context& context);
/// Chooses what to inline, has `prepare` shrink a function before its size decides that, and inlines.
void inline_functions(Context& context, bool is_sparing, void (*prepare)(Context&, ir::Function&));
/// Inlines the functions that `wanted` marks, as far as they allow it and the budget lasts. Returns whether
/// any was.
bool inline_chosen(Context& context, std::vector<bool> wanted);
/// Those that a specialization constant goes into or comes out of.
std::vector<bool> find_callees_with_constants(ir::Module& module);
void remove_uncalled(ir::Module& module);
/// As SPIR-V would have them.
std::size_t count_instructions(const ir::Module& module);

/// Makes constants of what is read from these bytes. Warns of a block that the module lacks, and throws
/// OptionError for bytes that do not suit it.
void fix_uniforms(Context& context, std::span<const FixedUniform> fixed, std::vector<Diagnostic>& warnings);
/// The same for `options.fixed_uniforms`, as an edit that runs no pass.
spirv::Words fix_uniforms(const spirv::Binary& binary, const OptimizeOptions& options,
                          std::vector<Diagnostic>& warnings);

/// Brings a module that was just read to the form that its variants are made from.
void prepare_variants(Runner& runner, ir::Module& module);
/// Simplifies these functions of such a module, and removes the ones that are no longer called.
void fold_and_prune(Context& context, std::span<const ir::Index> functions);

/// The passes that need no flag, at Level::Speed or Level::Size.
void run_pipeline(Runner& runner, ir::Module& module, Level level, Aims aims = {});
ir::Module read_for(Runner& runner, const spirv::Binary& binary, const OptimizeOptions& options);
/// Those, and the ones that `options` ask for, but for hoist_to_host. `binary` is what the module was read
/// from.
void optimize_module(Runner& runner, ir::Module& module, const spirv::Binary& binary,
                     const OptimizeOptions& options);
ir::Module read_and_optimize(Runner& runner, const spirv::Binary& binary, const OptimizeOptions& options);
/// The module as a driver's own optimizer would leave it, for the GPU model to price. Throws Unsupported.
spirv::Words imitate_driver(spirv::WordSpan words);
/// The passes that every output needs, and the writer.
spirv::Words finish(Runner& runner, ir::Module& module, const FormsOfInput& input);

}  // namespace whittle::passes
