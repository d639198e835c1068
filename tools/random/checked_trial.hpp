// Trials of modules with any interface, which `check` fills and compares: mixed shaders, and mutants of real
// modules.
#pragma once

#include "random/trial.hpp"

namespace whittle::random {

/// The seed chooses the SPIR-V version and whether there is debug information. Throws Error.
spirv::Words compile_mixed(const std::string& source, std::uint64_t seed);

/// A valid module with one to four mutations, if it has room for them.
spirv::Words mutant_of(spirv::WordSpan module, std::uint64_t seed);

/// Has the seed choose `count` of the ways to build a module. Some set the constants of a mixed shader, and
/// one relies on `stays_in_bounds`.
std::vector<Variant> chosen_builds(std::uint64_t seed, std::uint32_t count, bool is_mixed,
                                   bool stays_in_bounds);

/// The shader must have no fault on the executor. With no device, it runs only there.
TrialResult run_mixed_trial(const std::optional<vulkan::Device>& device, const std::string& source,
                            std::uint64_t seed, const std::vector<Variant>& variants,
                            const Observer& observer = {});

/// What the module leaves undefined is not compared, so there may be no verdict.
TrialResult run_module_trial(const std::optional<vulkan::Device>& device, spirv::WordSpan module,
                             std::uint64_t seed, const std::vector<Variant>& variants,
                             const Observer& observer = {});

}  // namespace whittle::random
