// Runs shaders on the CPU. docs/executor.md says what it computes and reports.
#pragma once

#include <whittle/diagnostic.hpp>

#include "exec/observations.hpp"
#include "spirv/binary.hpp"

#include <functional>
#include <memory>
#include <string>

namespace whittle::ir {
class Module;
}

namespace whittle::exec {

enum class FaultKind : std::uint8_t {
    // After these the invocation goes on.
    UndefinedResult,  ///< it wrote a value that depends on an unset one, or on an undefined operation
    OutOfBounds,      ///< where robust access does not apply: a load is undefined, and a store is dropped
    Race,
    BufferRace,  ///< only with `RunOptions::races`
    DivergentBarrier,
    // These end it.
    UndefinedChoice,  ///< a branch or an address depends on an undefined value
    BrokenAssumption,
    Unreachable,
    StepLimit,
};

struct Fault {
    FaultKind kind = FaultKind::UndefinedResult;
    /// The cause and the invocation, and the source line where the module has one.
    Diagnostic diagnostic;
    Invocation where;
};

struct Outcome {
    /// The first of each kind, in the order of their kinds.
    std::vector<Fault> faults;
    /// For each way out of each branch and switch, whether an invocation took it.
    std::vector<bool> branches;
    std::vector<Count> counts;                 ///< by `Program::counted()`
    std::vector<ComparisonCover> comparisons;  ///< by `Program::comparisons()`
    std::vector<bool> reached;                 ///< for each stretch of code between two branches
    std::vector<StoreCount> stores;
    std::uint64_t invocations = 0;
    std::uint64_t steps = 0;
    /// With Probe::Counts, which runs on one thread: the distinct bytes written, and those of the outputs
    /// that were set.
    std::uint64_t output_bytes = 0;

    const Fault* find(FaultKind kind) const;
    /// Takes in the outcome of another run of the same program.
    void add(const Outcome& other);
};

struct SourceLine {
    std::string file;  ///< empty where the module has no lines
    std::uint32_t number = 0;

    auto operator<=>(const SourceLine&) const = default;  // NOLINT(modernize-use-nullptr): the implied 0
};

/// Some instructions of a program, without those that a constant condition rules out.
struct Tally {
    std::size_t total = 0;
    std::size_t missed = 0;
    std::vector<SourceLine> lines;  ///< of the missed ones, sorted
};

/// How much of a program some runs have tried.
struct Reach {
    Tally stores;  ///< one is missed until it has written a defined value
    Tally code;
    std::vector<bool> borders;  ///< by stretch: whether code that was missed comes soon after it
};

enum class Interpolation : std::uint8_t { Perspective, Linear, Flat };
/// Where in a pixel an input is interpolated.
enum class Position : std::uint8_t { Center, Centroid, Sample };

struct InterpolationPlace {
    Position position = Position::Center;
    std::uint32_t sample = 0;
    std::array<double, 2> offset{};  ///< from the center
};

/// One scalar of an input, an output, or a uniform outside any block.
struct Port {
    spirv::StorageClass storage = spirv::StorageClass::Input;
    std::string name;  ///< for people: "colour.y"
    /// What the host knows it by: "location 2, component 1", "FragCoord[3]", or a uniform's name.
    std::string key;
    std::optional<spirv::BuiltIn> built_in;
    std::uint32_t element = 0;  ///< within a built-in
    Channel kind = Channel::Float;
    std::uint8_t width = 32;  ///< 1 for a boolean
    std::optional<std::uint32_t> location{};
    std::uint32_t component = 0;  ///< from 0 to 3
    std::uint32_t index = 0;      ///< 1 for the second source of blending
    Interpolation interpolation = Interpolation::Perspective;
    Position position = Position::Center;
    bool is_invariant = false;
};

/// What a shader hands to the pipeline before it ends: a vertex, a mesh's size, a ray or a hit.
struct Call {
    spirv::Op op{};
    std::shared_ptr<const std::vector<Port>> ports;
    std::vector<std::optional<std::uint64_t>> values;  ///< by port
};

/// Whether its invocations run in workgroups. A patch of a tessellation control shader counts as one.
bool has_workgroups(spirv::ExecutionModel stage);

std::string port_key(const std::string& name, std::uint32_t element);
/// `component` may run over into the next location.
std::string port_key(const std::string& prefix, std::uint32_t location, std::uint32_t component);
/// Whether a run fills it in itself, so that it is no port.
bool is_system_value(spirv::BuiltIn built_in);

enum class Ending : std::uint8_t { Finished, Discarded, Faulted };

/// The inputs and results of a batch of vertices, primitives or rays, or of fragments in quads: top left, top
/// right, bottom left, bottom right. Of a dispatch, they are the results of each workgroup.
struct Invocations {
    std::uint32_t count = 0;
    /// By port, then by invocation. None is an undefined value.
    std::vector<std::vector<std::optional<std::uint64_t>>> values;
    std::vector<Ending> endings;
    // From a rasterizer:
    /// Fragments that run only for their quad's derivatives. They write nothing, and end as discarded.
    std::vector<bool> helpers{};
    /// For `interpolateAt`: the value of a port for an invocation.
    std::function<std::optional<std::uint64_t>(std::size_t, std::uint32_t, const InterpolationPlace&)>
        interpolate{};
    std::vector<std::vector<Call>> calls{};  ///< by invocation, if the program makes any
};

class BufferRaces;

struct RunOptions {
    std::uint32_t subgroup_size = 32;  ///< a power of two from 4 to 64
    /// For one workgroup or batch. A step is one scalar operation of all its invocations.
    std::uint64_t step_limit = 10'000'000;
    /// For workgroups. With more than one, the order of their atomics is not fixed.
    unsigned threads = 1;
    /// Only so many of a dispatch's workgroups run, from this one on.
    Extent first_group{};
    std::uint64_t most_groups = ~std::uint64_t{0};
    /// These three need one thread. A trace needs Probe::Comparisons, and takes the place of their cover.
    Trace* trace = nullptr;
    Census* census = nullptr;
    std::vector<Write>* writes = nullptr;
    /// Slow, and for one thread. In the second of its runs, a read that races is undefined, and so are the
    /// bytes on which writes race.
    BufferRaces* races = nullptr;
    /// Without robust access: to leave a buffer or an image is a fault.
    bool assumes_in_bounds = false;
    /// A device may take a vector that is partly outside its buffer as wholly outside. With this, the part
    /// that is inside is therefore undefined; without it, each word is tested by itself.
    bool doubts_straddling = false;
    /// An array of descriptors with no bound repeats those that it is given, without end.
    bool repeats_descriptors = false;
    /// Workgroups run from the last to the first, and so do the invocations of an atomic operation.
    bool is_reversed = false;
    /// Selects the answers that rays and ray queries get.
    std::uint32_t scene = 0;
    /// With Probe::Rounding, for the floats that Vulkan lets a device choose: with 0 they are undefined, and
    /// any other number selects how they are moved within their error.
    std::uint32_t rounding = 0;
};

struct Code;

/// An entry point, decoded. Several threads may run it at once.
class Program {
public:
    /// The module must be valid. Specialization constants have their defaults. Throws Unsupported, which
    /// names the feature, and Error if there is no such entry point.
    Program(spirv::WordSpan words, const std::string& entry_point, Probe probe = Probe::None);

    spirv::ExecutionModel stage() const;
    Extent group_size() const;
    bool has_mode(spirv::ExecutionMode mode) const;
    /// Whether it has a store to a buffer, an image or an output, or a call, or can discard.
    bool has_effects() const;
    /// Without the built-ins that a run fills in itself: those of workgroups, subgroups and helper
    /// invocations.
    const std::vector<Port>& ports() const;
    /// With Probe::Counts: the module as it is written, and those of its instructions that the entry point
    /// can reach.
    ir::Module& module() const;
    const std::vector<Counted>& counted() const;
    /// With Probe::Comparisons.
    const std::vector<ComparisonSite>& comparisons() const;
    /// With Probe::Comparisons: what is left after the runs whose outcomes `sum` has taken in.
    Reach reach(const Outcome& sum) const;

    /// These throw Error if a resource that the shader declares is missing or too small for its description.
    /// `uniforms` holds one invocation, and is needed only if there are ports. `results`, which needs one
    /// thread, gets the outputs and calls of each workgroup, or of none after a fault that ends one.
    Outcome dispatch(const Resources& resources, Extent groups, const RunOptions& options = {},
                     const Invocations& uniforms = {}, Invocations* results = nullptr) const;
    Outcome shade(const Resources& resources, Invocations& invocations, const RunOptions& options = {}) const;

private:
    std::shared_ptr<const Code> code_;
};

}  // namespace whittle::exec
