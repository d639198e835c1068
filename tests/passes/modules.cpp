#include "passes/modules.hpp"

#include "driver/input.hpp"
#include "ir/print.hpp"
#include "ir/read.hpp"
#include "ir/sweep.hpp"
#include "ir/verify.hpp"
#include "spirv/reflect.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

#include <gtest/gtest.h>

namespace whittle::testing {

spirv::Words compile(const std::string& source, const std::string& target_env, bool debug_info) {
    const bool is_text = source.find("OpLabel") != std::string::npos;
    const bool is_whole = source.find(is_text ? "OpCapability" : "#version") != std::string::npos;
    const std::string name = is_text ? "prelude.spvasm" : "prelude.comp";
    const std::string prelude = is_whole ? "" : read_file(WHITTLE_SOURCE_DIR "/tests/passes/cases/" + name);
    const std::string include =
        !is_whole && source.find("ASSUME(") != std::string::npos ? "#include <whittle/assume.glsl>\n" : "";
    driver::InputOptions options;
    options.glsl.debug_info = debug_info;
    if (!options.target.set_environment(target_env)) throw Error("no such target: " + target_env);
    driver::Diagnostics diagnostics;
    const driver::Input input = driver::parse_input(prelude + include + source, name, options, diagnostics);
    driver::validate_input(input, options.target, diagnostics);
    return input.words;
}

spirv::Words optimized(spirv::WordSpan words, const OptimizeOptions& options) {
    const OptimizeResult result = optimize(words, options);
    if (result.outcome != Outcome::Optimized) throw Error(result.diagnostics.at(0));
    const spirv::Validation validation = spirv::validate(result.words, spirv::validate(words).target);
    EXPECT_TRUE(validation.valid()) << validation.message;
    const bool may_retype = options.tune_for != TuneFor::Literal && options.assume_in_bounds;
    if (!options.strip && options.specializations.empty() && !may_retype) {
        EXPECT_EQ(spirv::host_interface(result.words), spirv::host_interface(words));
    }
    return result.words;
}

std::string ir_text(spirv::WordSpan words) {
    ir::Module module = ir::read(spirv::Binary(words));
    std::string text;
    for (ir::Function& function : module.functions) {
        ir::sweep(module, function);
        ir::verify(module, function);
        if (!function.code.empty()) text += ir::print(module, function);
    }
    return text;
}

std::size_t count_of(std::string_view text, std::string_view part) {
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
        ++count;
    return count;
}

}  // namespace whittle::testing
