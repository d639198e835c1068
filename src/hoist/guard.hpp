// Turns the ASSUMEs of a module into one test that the host can make before a job.
#pragma once

#include "hoist/lower.hpp"

#include <set>

namespace whittle::hoist {

struct Guard {
    /// Its one result is 0 for a job that breaks an ASSUME.
    spirv::HostProgram program;
    /// The ASSUMEs that a job may still break, by file and line. Both are empty where the module has no
    /// lines.
    std::set<std::pair<std::string, std::uint32_t>> untested;
};

/// The functions must be swept. It sees through neither calls nor variables, so it wants them removed.
///
/// An ASSUME counts only for the jobs that reach it. Where that depends on the invocation, one about the
/// parameters counts for all jobs, and one about the invocation's id is not tested.
Guard make_guard(ir::Module& module, std::span<const spirv::DescriptorPlace> also_sources);

}  // namespace whittle::hoist
