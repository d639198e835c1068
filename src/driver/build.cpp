#include "driver/build.hpp"

#include "support/error.hpp"

#include <algorithm>

namespace whittle::driver {

spirv::Words edited(const Input& input, const BuildOptions& options, Diagnostics& diagnostics) {
    spirv::Words words = input.words;
    for (const auto& edit : options.edits) words = edit(spirv::Binary(words), diagnostics);
    return words;
}

spirv::Words build(const Input& input, const BuildOptions& options, Diagnostics& diagnostics) {
    spirv::Validation validation;
    if (options.validate) {
        validation = validate_input(input, options.input.target, diagnostics);
    } else {
        require_complete(input);
    }
    if (validation.verdict == spirv::Verdict::Unknown && options.warns_unvalidated) {
        diagnostics.push_back({Severity::Warning, "not validated: " + validation.message, input.name});
    }

    OptimizeResult result = optimize(edited(input, options, diagnostics), options.optimize);
    take_diagnostics(std::move(result.diagnostics), input.name, diagnostics);
    if (result.outcome == Outcome::Failed) throw Error({Severity::Error, "the optimizer failed", input.name});
    if (validation.valid()) validate_output(input, validation, result.words, options.optimize);
    return std::move(result.words);
}

void validate_output(const Input& input, const spirv::Validation& passed, spirv::WordSpan output,
                     const OptimizeOptions& options) {
    if (std::equal(output.begin(), output.end(), input.words.begin(), input.words.end())) return;
    const spirv::Validation validation = spirv::validate(output, passed.target);
    if (validation.valid()) return;
    const char* cause = options.specializations.empty()
                            ? "internal error: the optimized module is invalid (-O0 avoids the optimizer): "
                            : "the module is invalid with these --spec values: ";
    throw Error({Severity::Error, cause + validation.message, input.name});
}

}  // namespace whittle::driver
