// Seeded inputs that suit the types of a plan's resources.
#pragma once

#include "check/plan.hpp"
#include "exec/program.hpp"

namespace whittle::check {

/// Of a vertex or fragment shader.
inline constexpr std::uint32_t kInvocationsPerRun = 64;

struct PortValues {
    Scalar scalar;
    std::vector<std::uint64_t> values;  ///< by invocation; a uniform has one
};

/// All that one run starts from.
struct Case {
    Data data;
    std::map<std::string, PortValues> ports;  ///< inputs and plain uniforms, by key
    std::uint32_t number = 0;                 ///< of the run that made it, which chooses its samplers
    bool is_level = false;
};

/// The bits that an invocation gets for a port. Beside a full coverage mask, SampleMask is the part of that
/// which a rasterizer would give.
std::uint64_t port_value(const Case& input, const std::string& key, std::size_t lane);

/// The same on every machine. Runs differ in style as well as in values.
Data make_inputs(const Plan& plan, std::uint64_t seed, std::uint32_t run);

/// One value, in the style that the data of run `run` has.
std::uint64_t make_value(const Plan& plan, const Scalar& scalar, std::uint64_t seed, std::uint32_t run);

/// With values for `ports` too. A port's values depend on its key, not its position.
Case make_case(const Plan& plan, std::span<const exec::Port> ports, std::uint64_t seed, std::uint32_t run);

/// Gives nearly all of an input one value: 0 on turn 0, 1 on turn 1, and then a constant of the shaders. So
/// many values are equal at once, which neither chance nor steering one word at a time brings about.
void level_out(const Plan& plan, Case& input, std::uint32_t turn);

}  // namespace whittle::check
