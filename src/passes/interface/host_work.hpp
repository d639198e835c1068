// The passes that change what the host must do or promise. Each runs only if a flag asks.
#pragma once

#include "hoist/guard.hpp"
#include "passes/passes.hpp"

namespace whittle::passes {

/// After the pipeline: moves what is the same for a whole job into `duties`, if anything is worth it.
bool hoist_to_host(Context& context, const OptimizeOptions& options, spirv::HostDuties& duties,
                   std::vector<Diagnostic>& warnings);

/// The storage blocks that a uniform block could stand for, whatever their addresses.
std::vector<spirv::DescriptorPlace> find_small_blocks(const spirv::Binary& binary,
                                                      std::uint32_t spare_bindings);
/// The module with uniform blocks at those places.
spirv::Words make_uniform(const spirv::Binary& binary, std::span<const spirv::DescriptorPlace> places);
/// Removes the blocks that an invocation reads at an address of its own, or may read past an array's end:
/// robust access checks a uniform buffer more coarsely. Returns whether there were any.
bool drop_unfit_blocks(Context& context, std::vector<spirv::DescriptorPlace>& places);

/// The test of a module's ASSUMEs. The blocks at `also_sources` count as uniform. Throws Error and
/// Unsupported.
hoist::Guard make_guard(const spirv::Binary& binary, std::span<const spirv::DescriptorPlace> also_sources);

}  // namespace whittle::passes
