#include "driver/build.hpp"

#include "passes/legalize/legalize.hpp"
#include "passes/passes.hpp"
#include "spirv/members.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::driver {

spirv::Words edited(const Input& input, const BuildOptions& options, Diagnostics& diagnostics) {
    spirv::Words words = input.words;
    for (const auto& edit : options.edits) words = edit(spirv::Binary(words), diagnostics);
    if (options.fixes.empty()) return words;
    try {
        OptimizeOptions fixing = options.optimize;
        fixing.fixed_uniforms = spirv::fixed_members(words, options.fixes);
        return passes::fix_uniforms(spirv::Binary(words), fixing, diagnostics);
    } catch (const Error&) {
        rethrow_in(input.name);
    }
}

spirv::Words build(const Input& input, const BuildOptions& options, Diagnostics& diagnostics,
                   passes::Trace* trace) {
    spirv::Validation validation;
    if (options.validate) {
        validation = validate_input(input, options.input.target, diagnostics);
    } else {
        require_complete(input);
    }
    if (validation.verdict == spirv::Verdict::Unknown && options.warns_unvalidated) {
        diagnostics.push_back({Severity::Warning, "not validated: " + validation.message, input.name});
    }

    passes::Watch watch = options.watch;
    watch.trusts_input = validation.valid() && options.optimize.specializations.empty();
    passes::Trace unwanted;
    OptimizeResult result = passes::optimize(edited(input, options, diagnostics), options.optimize, watch,
                                             trace != nullptr ? *trace : unwanted);
    take_diagnostics(std::move(result.diagnostics), input.name, diagnostics);
    if (result.outcome == Outcome::Failed) throw Error({Severity::Error, "the optimizer failed", input.name});
    try {
        if (options.clamps_indices) result.words = passes::clamp_indices(spirv::Binary(result.words));
    } catch (const Error&) {
        rethrow_in(input.name);
    }
    if (validation.valid()) validate_output(input, validation, result.words, options);
    return std::move(result.words);
}

std::optional<passes::Culprit> find_culprit(const Input& input, const BuildOptions& options,
                                            const std::function<bool(spirv::WordSpan)>& is_wrong) {
    Diagnostics said_before;
    const spirv::Target target = validate_input(input, options.input.target, said_before).target;
    return passes::find_culprit(
        edited(input, options, said_before), options.optimize,
        [&](spirv::WordSpan words) { return !spirv::validate(words, target).valid() || is_wrong(words); });
}

void validate_output(const Input& input, const spirv::Validation& passed, spirv::WordSpan output,
                     const BuildOptions& options) {
    if (std::equal(output.begin(), output.end(), input.words.begin(), input.words.end())) return;
    const spirv::Validation validation = spirv::validate(output, passed.target);
    if (validation.valid()) return;
    if (!options.optimize.specializations.empty())
        throw Error({Severity::Error, "the module is invalid with these --spec values: " + validation.message,
                     input.name});
    const auto culprit = find_culprit(input, options, [](spirv::WordSpan) { return false; });
    throw Error({Severity::Error,
                 "internal error: the optimized module is invalid (" +
                     (culprit ? to_string(*culprit) : "-O0 avoids the optimizer") +
                     "): " + validation.message,
                 input.name});
}

}  // namespace whittle::driver
