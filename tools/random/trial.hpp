// One seed's trial: its shader before and after optimization, on a device.
#pragma once

#include <whittle/optimize.hpp>

#include "exec/resources.hpp"
#include "random/shader.hpp"
#include "vulkan/device.hpp"

#include <functional>
#include <optional>

namespace whittle::random {

/// The seed chooses the SPIR-V version and whether there is debug information. Throws Error.
spirv::Words compile_shader(const std::string& source, std::uint64_t seed);
/// The seed's own shader.
spirv::Words compile_shader(std::uint64_t seed, const ShaderOptions& options = {});

/// With the specialization constants that the seed's trial has.
spirv::Words with_constants(spirv::WordSpan words, std::uint64_t seed);

using Dispatch = std::function<void(const exec::Resources& resources, workload::Extent groups)>;

/// Holds another way to run a module on the CPU to the executor, on the seed's inputs. Throws Error.
void require_executors_bytes(spirv::WordSpan words, std::uint64_t seed, const Dispatch& dispatch);

/// Probes the driver, and turns off the options that it is known to get wrong.
ShaderOptions options_for(const vulkan::Device& device);

/// With the IR verified after each pass. Throws Error, or Unsupported if the module is only copied.
spirv::Words optimized(spirv::WordSpan words, const OptimizeOptions& options,
                       std::uint64_t most_steps = UINT64_MAX);
/// With every pass that is only for some GPUs, wherever it can be applied.
OptimizeOptions with_all_forced();
/// Mesa's unroller miscompiles some loops, and the driver is not what is on trial.
spirv::Words without_unrolling(spirv::WordSpan words);

/// A module that should behave as the original does.
struct Variant {
    std::string name;
    /// `previous` is the variant before it. Throws Error.
    std::function<spirv::Words(spirv::WordSpan original, spirv::WordSpan previous, std::uint64_t seed)> make;
    bool needs_executor = false;  ///< the driver cannot be trusted with it
};

/// -O, -Os, and one of them again on the output of -Os, for some seeds with the constants baked in. Last, -O
/// with --hoist and --uniform-buffers, which runs on the executor in place of lavapipe 22, since that crashes
/// on it.
std::vector<Variant> optimizer_variants(const std::optional<vulkan::Device>& device = {});
/// -O stopped after some step, as in the search for a culprit, and then with each pass skipped in turn.
std::vector<Variant> skipping_variants();
/// Of a prepared module: each effort with all or some of the constants, with fixed uniforms, and cut short.
std::vector<Variant> specialized_variants();

struct Failure {
    std::string variant;  ///< "original" for the shader as compiled
    std::string cause;
};

struct TrialResult {
    std::vector<Failure> failures;
    std::uint64_t digest = 0;  ///< of what the original wrote: the same on every conformant device
    /// Where the device's bytes for the original are not the executor's. A variant may then give either.
    std::string driver_fault;
    std::string no_verdict{};  ///< why nothing was compared
};

/// Told of each module before it is made (with no words) and before it is run, so that a crash has a name.
using Observer = std::function<void(const std::string& variant, spirv::WordSpan words)>;

/// The seed gives the inputs. Throws Unsupported if the device cannot run the original.
/// With no device it runs on the CPU executor.
TrialResult run_trial(const std::optional<vulkan::Device>& device, const std::string& source,
                      std::uint64_t seed, const std::vector<Variant>& variants,
                      const Observer& observer = {});

}  // namespace whittle::random
