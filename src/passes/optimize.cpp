// Around the pipeline: the edits of words before and after it, the records for the host, and the errors.
#include "passes/optimize.hpp"

#include "passes/interface/host_work.hpp"
#include "passes/rules/rule.hpp"
#include "spirv/edit.hpp"
#include "support/default_floats.hpp"
#include "support/error.hpp"

#include <map>
#include <new>
#include <utility>

namespace whittle::passes {
namespace {

spirv::Words optimize_with_host(Runner& runner, const spirv::Binary& binary, OptimizeOptions options,
                                std::vector<Diagnostic>& diagnostics) {
    spirv::HostDuties duties = spirv::read_host_duties(binary);
    options.hoist &= !runner.skips(Pass::hoist_to_host);
    if (duties.block && std::exchange(options.hoist, false))
        diagnostics.push_back(
            {Severity::Warning, "it has a derived block already, so no more is hoisted", {}});
    std::vector<spirv::DescriptorPlace> places;
    if (options.uniform_buffers) places = find_small_blocks(binary, options.hoist ? 1 : 0);
    // Only the optimized code shows which addresses are uniform and within their arrays.
    ir::Module module;
    for (bool is_fit = false; !is_fit;) {
        runner.restart();
        if (!places.empty() && !runner.admits(Pass::make_uniform_buffers)) places.clear();
        module = read_and_optimize(runner, spirv::Binary(make_uniform(binary, places)), options);
        Context context{runner, module};
        is_fit = !drop_unfit_blocks(context, places);
    }
    if (!places.empty()) runner.count(Pass::make_uniform_buffers);
    runner.inspect(module);
    explain(module, diagnostics);
    duties.made_uniform.insert(duties.made_uniform.end(), places.begin(), places.end());
    Context context{runner, module, options.level};
    if (options.hoist)
        runner.run(Pass::hoist_to_host, module, nullptr,
                   [&] { return hoist_to_host(context, options, duties, diagnostics); });
    const auto note = [&](spirv::DescriptorPlace place, const char* what) {
        if (options.explain)
            diagnostics.push_back(
                {Severity::Note,
                 "set " + std::to_string(place.set) + ", binding " + std::to_string(place.binding) + what,
                 {}});
    };
    for (const spirv::DescriptorPlace place : places) note(place, " becomes a uniform buffer");
    if (options.hoist && duties.block) note(*duties.block, " holds what the host computes once for a job");
    const spirv::Words words = finish(runner, module, binary);
    return duties.block || !places.empty() ? spirv::with_host_duties(spirv::Binary(words), duties) : words;
}

void optimize_into(Runner& runner, OptimizeResult& result, spirv::WordSpan words,
                   const OptimizeOptions& options) {
    result.words = edit_words(words, options, result.diagnostics);
    const spirv::Binary binary(result.words.empty() ? words : result.words);
    const bool has_assumptions = spirv::has_assumptions(binary);

    result.outcome = Outcome::Optimized;
    try {
        const bool involves_host = options.hoist || options.uniform_buffers;
        if (involves_host && options.level == Level::None) {
            result.diagnostics.push_back(
                {Severity::Warning, "--hoist and --uniform-buffers do nothing at -O0", {}});
        } else if (involves_host) {
            result.words = optimize_with_host(runner, binary, options, result.diagnostics);
        } else if (is_best_as_written(runner, binary, options)) {
            if (options.explain)
                result.diagnostics.push_back(
                    {Severity::Note, "it decodes cooperative matrices, so it stays as it is written", {}});
        } else if (options.level != Level::None && !runner.is_out_of_time()) {
            ir::Module module = read_and_optimize(runner, binary, options);
            explain(module, result.diagnostics);
            result.words = finish(runner, module, binary);
        }
    } catch (const Unsupported& reason) {
        note_copied(result, reason);
    } catch (const OptionError&) {
        throw;
    } catch (const Error& error) {
        const std::optional<Pass> pass = runner.current();
        const std::string cause = error.what() + (pass ? ", in the pass " + std::string(name_of(*pass)) : "");
        if (runner.watch().trusts_input) throw std::logic_error(cause);
        throw pass ? Error(cause) : error;
    }
    result.is_cut_short = runner.was_cut_short();
    if (result.words.empty()) result.words.assign(words.begin(), words.end());
    if (has_assumptions) result.words = spirv::remove_assumptions(spirv::Binary(result.words));
}

}  // namespace

void explain(const ir::Module& module, std::vector<Diagnostic>& notes) {
    if (module.explanations.empty()) return;
    const ir::Decorations decorations(module);
    std::map<std::pair<std::pair<std::string, std::uint32_t>, std::string>, int> counts;
    std::map<std::string_view, std::string> rules;
    for (const Rule& rule : all_rules()) rules[rule.text] = as_glsl(rule);
    for (const auto& [location, identity] : module.explanations)
        ++counts[{decorations.place(location), rules.try_emplace(identity, identity).first->second}];
    for (const auto& [key, count] : counts) {
        notes.push_back({Severity::Note,
                         key.second + (count > 1 ? " (" + std::to_string(count) + " times)" : ""),
                         key.first.first, key.first.second});
    }
}

bool is_best_as_written(Runner& runner, const spirv::Binary& binary, const OptimizeOptions& options) {
    constexpr std::uint32_t kBlockLoads = 5434;  // older headers lack CooperativeMatrixBlockLoadsNV
    if (options.level != Level::Speed || options.tune_for == TuneFor::Literal || options.fast_math ||
        runner.forces_any())
        return false;
    for (const spirv::Instruction inst : binary) {
        if (inst.op != spirv::Op::Capability) break;
        if (inst.words.back() == kBlockLoads) return runner.admits(Pass::keep_plain_form);
    }
    return false;
}

spirv::Words edit_words(spirv::WordSpan words, const OptimizeOptions& options,
                        std::vector<Diagnostic>& diagnostics) {
    spirv::Words edited;
    const auto present = [&] { return spirv::Binary(edited.empty() ? words : edited); };
    if (!options.specializations.empty())
        edited = spirv::specialize(present(), options.specializations, diagnostics);
    if (options.strip) edited = spirv::strip_debug_info(present());
    if (!options.fixed_uniforms.empty()) edited = fix_uniforms(present(), options, diagnostics);
    return edited;
}

spirv::Words fix_uniforms(const spirv::Binary& binary, const OptimizeOptions& options,
                          std::vector<Diagnostic>& warnings) try {
    Runner runner({.tune_for = options.tune_for});
    ir::Module module = read_for(runner, binary, {.assume_in_bounds = options.assume_in_bounds});
    Context context{runner, module};
    settle_module(context);
    fix_uniforms(context, options.fixed_uniforms, warnings);
    return finish(runner, module, binary);
} catch (const Unsupported& reason) {
    throw OptionError(std::string("no uniform of this module can be fixed: ") + reason.what());
}

void note_copied(OptimizeResult& result, const Unsupported& reason) {
    result.outcome = Outcome::Copied;
    result.diagnostics.push_back(
        {Severity::Warning, std::string("code copied unchanged: ") + reason.what(), {}});
}

OptimizeResult guarded_result(const std::function<void(OptimizeResult&)>& work) {
    const DefaultFloats default_floats;
    try {
        OptimizeResult result;
        work(result);
        return result;
    } catch (const Error& error) {
        return {Outcome::Failed, {}, {error.diagnostic()}};
    } catch (const std::bad_alloc&) {
        return {Outcome::Failed, {}, {{Severity::Error, "out of memory", {}}}};
    } catch (const std::exception& error) {
        return {Outcome::Failed, {}, {{Severity::Error, std::string("internal error: ") + error.what(), {}}}};
    }
}

OptimizeResult optimize(std::span<const std::uint32_t> words, const OptimizeOptions& options,
                        const Watch& watch, Trace& trace) {
    std::optional<Runner> runner;
    OptimizeResult result = guarded_result(
        [&](OptimizeResult& made) { optimize_into(runner.emplace(options, watch), made, words, options); });
    if (runner) trace = std::move(runner->trace());
    return result;
}

}  // namespace whittle::passes

whittle::OptimizeResult whittle::optimize(std::span<const std::uint32_t> words,
                                          const OptimizeOptions& options) {
    passes::Trace trace;
    return passes::optimize(words, options, {}, trace);
}
