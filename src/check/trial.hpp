// Runs a shader on the executor, on a plan's resources.
#pragma once

#include "check/inputs.hpp"
#include "exec/buffer_races.hpp"

namespace whittle::check {

/// The first shader's steps in one workgroup. The second gets four times as many, so that a slower twin is
/// not called different.
inline constexpr std::uint64_t kStepLimit = 2'000'000;

/// Throws Unsupported, which names the shader.
exec::Program decode(const Shader& shader, const std::string& entry, exec::Probe probe);

struct Ran {
    exec::Invocations invocations;
    exec::Outcome outcome;

    /// The worst fault, if it is `least` or worse.
    const exec::Fault* fault_from(exec::FaultKind least) const {
        return !outcome.faults.empty() && outcome.faults.back().kind >= least ? &outcome.faults.back()
                                                                              : nullptr;
    }
    /// A fault that the executor gets over, but after which a device may write anything.
    const exec::Fault* unsound_fault() const;
};

workload::Sampler sampler_for(const Plan& plan, const Case& input);

/// The shader's writes go into `input`. `undefined` gets, for each writable resource, which of its bytes were
/// left without a value.
Ran run_in_place(const Plan& plan, const exec::Program& program, Case& input, exec::RunOptions options,
                 std::vector<Bytes>* undefined = nullptr);

/// The same, but `input` is afterwards as it was.
Ran run_and_undo(const Plan& plan, const exec::Program& program, Case& input, exec::RunOptions options);

/// As `run_in_place`, but slow, and what the invocations race on is undefined too.
Ran run_for_races(const Plan& plan, const exec::Program& program, Case& input, exec::RunOptions options,
                  exec::Sharing least_ordered, std::vector<Bytes>& undefined);

/// Adds to `undefined` what depends on the order in which the first program's workgroups and atomic
/// operations run: all of such a resource, if the second program leaves the same in it, and else the scalars
/// that show it.
void mark_unordered(const Plan& plan, std::span<const exec::Program> programs, const Case& input,
                    exec::RunOptions options, std::vector<Bytes>& undefined);

/// The global id of the last invocation that wrote this byte of a resource.
std::optional<Extent> find_writer(const Plan& plan, const exec::Program& program, Case input,
                                  std::uint32_t resource, std::size_t offset);

}  // namespace whittle::check
