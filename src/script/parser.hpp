// The parser's state, which the parse*.cpp files and bind.cpp share.
#pragma once

#include "script/lexer.hpp"

namespace whittle::script {

inline constexpr std::uint32_t kLargestBuffer = 1U << 30;
inline constexpr std::uint32_t kLargestSide = 16384;
/// In the order of workload::Compare.
inline constexpr std::string_view kCompareNames =
    "never less equal less_or_equal greater not_equal greater_or_equal always";

/// A buffer or a sampler in one role.
struct View {
    workload::Descriptor kind = workload::Descriptor::StorageBuffer;
    std::optional<std::uint32_t> buffer{};
    Place place{};
    std::uint32_t level = 0;
    std::uint64_t offset = 0;
    std::optional<std::uint32_t> range{};
    workload::Sampler sampler{};
    const workload::Format* format = nullptr;  ///< in place of the buffer's
};

struct VertexData {
    View view;
    std::uint32_t stride = 0;
    bool per_instance = false;
};

/// A PIPELINE as it is written.
struct DeclaredPipeline {
    std::string name;
    bool is_graphics = false;
    std::vector<std::pair<std::uint32_t, workload::Stage>> stages;  ///< each with its shader
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<View>> bindings;
    std::optional<std::uint32_t> push;

    workload::RasterState state;
    bool has_viewport = false;
    std::map<std::uint32_t, View> colors;
    std::vector<View> resolves;
    std::optional<View> depth;
    std::map<std::uint32_t, VertexData> vertex_data;
    std::optional<View> indices;
};

/// What, beside its pipeline, makes a RUN's bound pipeline.
struct DrawKind {
    workload::Topology topology = workload::Topology::TriangleList;
    bool is_indexed = false;
    std::size_t corner_bytes = 0;  ///< of DRAW_RECT and DRAW_GRID

    auto operator<=>(const DrawKind&) const =
        default;  // NOLINT(modernize-use-nullptr): it means the implied 0
};

/// An OpenGL shader that is compiled again in its pipeline.
struct Draft {
    std::string source;
    std::string name;
    driver::InputOptions options;
    bool is_linked = false;
};

class Parser {
public:
    Parser(std::string_view text, const std::string& path, const driver::InputOptions& options,
           driver::Diagnostics& diagnostics);
    Script parse();

private:
    using Names = std::map<std::string, std::uint32_t, std::less<>>;

    // parse.cpp
    std::string declare(Names& names, const char* kind, std::size_t index);
    std::uint32_t lookup(const Names& names, const char* kind);
    /// Reads the file that the next word names. Returns its path and its bytes.
    std::pair<std::string, std::string> read_named_file();
    void declaration();
    void shader();
    spirv::ExecutionModel stage();

    // parse_buffers.cpp
    void structure();
    void buffer(bool is_image);
    const workload::Format& format();
    void initialize(Buffer& buffer, std::optional<std::uint64_t> elements);
    void load_png(Buffer& buffer);
    /// Makes it an image, and returns how many bytes that takes.
    std::size_t shape(Buffer& buffer, const workload::Image& size, Place place);
    void sampler();

    // parse_pipeline.cpp
    void pipeline(bool is_derived);
    void pipeline_line(DeclaredPipeline& pipeline);
    void attach(DeclaredPipeline& pipeline);
    workload::Stage& attached_stage(DeclaredPipeline& pipeline);
    void bind(DeclaredPipeline& pipeline);
    void bind_descriptors(DeclaredPipeline& pipeline, std::vector<View> views, bool is_dynamic);
    void vertex_data(DeclaredPipeline& pipeline);

    // link.cpp
    void link(const DeclaredPipeline& pipeline, Place place);

    // bind.cpp
    std::uint32_t add_buffer(Buffer buffer);
    /// Gives a FORMAT buffer that has no size yet that of the framebuffer.
    const workload::Image& image_of(const View& view, const DeclaredPipeline& pipeline);
    void finish(DeclaredPipeline& pipeline, Place place);
    std::uint32_t add_resource(const View& view, const DeclaredPipeline& pipeline, BoundPipeline& bound);
    workload::Graphics graphics(const DeclaredPipeline& pipeline, const DrawKind& kind, BoundPipeline& bound);
    std::uint32_t bind(std::uint32_t pipeline, const DrawKind& kind, Place place);

    // parse_commands.cpp
    bool command();
    std::uint32_t graphics_pipeline();
    Launch launch(Place place);
    void draw_grid(const DeclaredPipeline& pipeline, bool has_cells, DrawKind& kind, Launch& launch);
    void draw_array(const DeclaredPipeline& pipeline, DrawKind& kind, Launch& launch);
    Clear clear();
    Copy copy();
    Step expectation(Place place);
    std::vector<Tolerance> tolerances();
    ExpectValues expect_values(std::uint32_t buffer, std::uint32_t offset);
    ExpectPixels expect_pixels(std::uint32_t buffer, std::uint32_t x);

    Script script_;
    Lexer in_;
    std::string path_;
    const driver::InputOptions& options_;
    driver::Diagnostics& diagnostics_;

    Names shader_names_;
    Names buffer_names_;
    Names sampler_names_;
    Names pipeline_names_;
    Structs structs_;
    std::map<std::size_t, Draft> drafts_;  ///< by shader
    std::map<std::string, std::pair<std::string_view, std::uint32_t>>
        virtual_files_;  ///< text and first line
    std::vector<workload::Sampler> samplers_;
    std::vector<DeclaredPipeline> pipelines_;
    /// The levels and samples of each FORMAT buffer that has no size yet.
    std::map<std::uint32_t, workload::Image> unsized_;
    std::map<std::pair<std::uint32_t, DrawKind>, std::uint32_t> bound_;
    /// By buffer, and whether it is used as an image: the resource that has its bytes.
    std::map<std::pair<std::uint32_t, bool>, std::uint32_t> owners_;
};

}  // namespace whittle::script
