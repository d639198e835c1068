// An AmberScript file, parsed and with its shaders compiled. docs/run.md has the language.
#pragma once

#include "driver/input.hpp"
#include "script/types.hpp"
#include "support/png.hpp"

#include <variant>

namespace whittle::script {

struct Place {
    std::uint32_t line = 0;
    std::uint32_t column = 0;
};

struct Shader {
    std::string name;
    std::optional<spirv::ExecutionModel> stage;  ///< none for `multi`
    std::string file;    ///< empty if its text is in the script, whose line numbers it then has
    spirv::Words words;  ///< valid
};

struct Buffer {
    std::string name;  ///< one that the script did not declare starts with '#'
    DataType type;
    /// At the start. Of an image: samples, then columns, rows, slices or layers, and levels.
    Bytes bytes;
    std::optional<workload::Image> image;
    spirv::Dim dim = spirv::Dim::Dim2D;
};

/// A pipeline, as one kind of RUN uses it.
struct BoundPipeline {
    workload::Pipeline pipeline;           ///< its stages have no words
    std::vector<std::uint32_t> shaders;    ///< of each stage
    std::vector<std::uint32_t> resources;  ///< all that it uses
    std::optional<std::uint32_t> push;     ///< a buffer
    Place place;
    /// With --coverage=emulate: its fragment shader as this pipeline needs it, if that has the built-in.
    spirv::Words emulated;
};

struct Launch {
    std::uint32_t pipeline = 0;
    workload::Extent groups{1, 1, 1};
    workload::DrawRange range;
    Bytes corners;  ///< of DRAW_RECT and DRAW_GRID: the bytes of the bound pipeline's one vertex input
};

/// CLEAR_COLOR, CLEAR_DEPTH or CLEAR_STENCIL.
struct SetClear {
    std::uint32_t pipeline = 0;
    std::uint32_t first = 0;  ///< of red, green, blue, alpha, depth and stencil
    std::vector<double> values;
};

struct Target {
    std::uint32_t buffer = 0;
    std::uint32_t level = 0;
};

struct Clear {
    std::uint32_t pipeline = 0;
    std::vector<Target> targets;
};

struct Copy {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
};

struct Tolerance {
    double amount = 0;
    bool is_percent = false;
};

struct ExpectValues {
    struct Value {
        Scalar scalar;  ///< its offset is in the buffer
        std::uint64_t bits = 0;
        std::optional<Tolerance> tolerance;
    };
    std::uint32_t buffer = 0;
    workload::Compare compare = workload::Compare::Equal;
    std::vector<Value> values;
};

struct ExpectPixels {
    std::uint32_t buffer = 0;
    std::array<std::uint32_t, 2> corner{};
    std::array<std::uint32_t, 2> size{};
    std::vector<double> color;  ///< three or four channels, from 0 to 255
    std::vector<Tolerance> tolerances;
};

struct ExpectBuffers {
    enum class Measure : std::uint8_t { Equal, RootMeanSquare, Histogram };
    std::uint32_t buffer = 0;
    std::uint32_t other = 0;
    Measure measure = Measure::Equal;
    double tolerance = 0;
};

struct Repeat {
    std::uint32_t times = 0;
    std::size_t steps = 0;  ///< how many of those that follow
};

struct Step {
    Place place;
    std::variant<Launch, SetClear, Clear, Copy, ExpectValues, ExpectPixels, ExpectBuffers, Repeat> action;
};

/// It does not change once it is parsed, so several threads may run it at once.
struct Script {
    std::string name;  ///< for messages
    std::vector<Shader> shaders;
    std::vector<Buffer> buffers;
    std::vector<Step> steps;

    std::vector<BoundPipeline> pipelines;
    workload::Layout layout;  ///< the resources of all pipelines
    /// For each resource, its buffer; none for a sampler.
    std::vector<std::optional<std::uint32_t>> buffer_of;

    std::vector<std::pair<std::string, Place>> device_needs;  ///< features and extensions
    std::optional<double> timeout_seconds;
    // On the CPU:
    bool finds_races = false;  ///< on buffers and images
    bool assumes_in_bounds = false;
    bool repeats_descriptors = false;
    std::vector<std::string> files;  ///< all that it read, itself too

    Diagnostic at(Place place, std::string message, Severity severity = Severity::Error) const {
        return {severity, std::move(message), name, place.line, place.column};
    }
};

/// `options` are for its shaders: `glsl.debug_info` keeps source lines. Throws Error with the place, and
/// Unsupported, which names the feature.
Script load(const std::string& path, const driver::InputOptions& options, driver::Diagnostics& diagnostics);
/// The same for text in memory. The files that it names are beside `path`.
Script parse(std::string_view text, const std::string& path, const driver::InputOptions& options,
             driver::Diagnostics& diagnostics);

/// The shader of the script that an input stands for: the one called `name`; without a name, the one whose
/// FILE is `path`, else the only one with the stage of `words`. Throws Error, which lists the choices.
const Shader& choose_shader(const Script& script, const std::string& name, const std::string& path,
                            spirv::WordSpan words);

/// The first level, layer and sample of an image. Throws Error if the buffer is none.
Picture to_picture(const Buffer& buffer, const Bytes& bytes);

}  // namespace whittle::script
