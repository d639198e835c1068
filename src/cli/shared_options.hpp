// Options that several commands have.
#pragma once

#include <whittle/optimize.hpp>

#include "cli/command.hpp"
#include "driver/input.hpp"

namespace whittle::cli {

/// --target-env and --target-spv
void declare_target_options(Options& options, spirv::Target& target);

/// The target, and glslc's flags: -D, -I, -fshader-stage, -g and the rest.
void declare_input_options(Options& options, driver::InputOptions& input);

/// Throws UsageError.
passes::Pass parse_pass(const std::string& name);
/// --skip-pass, --force-pass, --tune-for, and the flags that add a pass or a promise of the host
void declare_pass_options(Options& options, OptimizeOptions& optimize);
/// --spec
void declare_spec_option(Options& options, std::vector<Specialization>& constants);

/// --fix
void declare_fix_option(Options& options, std::vector<std::string>& fixes);

/// -O0, -O, -Os, --strip, --fast-math, --spec, and the flags that involve the host
void declare_optimize_options(Options& options, OptimizeOptions& optimize);

/// Throws UsageError if writing `output` would replace one of `inputs`.
void refuse_to_replace_any(std::span<const std::string> inputs, const std::string& output);

/// Writes what was made from `input`. Throws UsageError if that would replace the input or one of its
/// includes.
void write_beside(const driver::Input& input, const std::string& output, std::string_view bytes);

/// Throws the Error that `build` gives for a damaged module, also where the validator has no verdict.
spirv::Validation require_sound(const driver::Input& input, const spirv::Target& target,
                                driver::Diagnostics& diagnostics);
/// The same, and throws Unsupported if there is no verdict: the executor is safe only on a valid module.
void require_runnable(const driver::Input& input, const spirv::Target& target,
                      driver::Diagnostics& diagnostics);

/// The options and the work of a command that writes a text about one input.
class ModuleView {
public:
    enum class Needs : std::uint8_t { Complete, Valid };

    void declare(Options& options);
    Exit print(driver::Diagnostics& diagnostics, Needs needs,
               const std::function<std::string(spirv::WordSpan)>& describe) const;

private:
    std::string path_;
    std::string output_ = "-";
    driver::InputOptions options_;
};

}  // namespace whittle::cli
