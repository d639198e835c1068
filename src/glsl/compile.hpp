// GLSL to SPIR-V, through the glslang library.
#pragma once

#include <whittle/diagnostic.hpp>

#include "glsl/sources.hpp"
#include "glsl/stage.hpp"
#include "spirv/binary.hpp"
#include "spirv/subroutines.hpp"
#include "spirv/target.hpp"

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::glsl {

/// `-DNAME=VALUE`
struct Macro {
    std::string name;  ///< with its parameters, if it has any
    std::string value;
};

/// Reads `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`. Nothing if that would not be one #define line.
std::optional<Macro> parse_macro(std::string_view text);

enum class Profile : std::uint8_t { None, Core, Compatibility, Es };

/// `-std=450core`
struct Standard {
    int version = 0;
    Profile profile = Profile::None;
};

std::optional<Standard> parse_standard(std::string_view text);

/// `--bind UNIFORM=FUNCTION`
struct Bind {
    std::string uniform;  ///< with indices, if it is for a part of an array
    std::string function;
};

/// A View is HLSL's unordered access view. A Texture may have a sampler, and so may a PlainTexture before
/// glslang told the two apart.
enum class Resource : std::uint8_t {
    Sampler,
    Texture,
    Image,
    UniformBuffer,
    StorageBuffer,
    View,
    CombinedSampler,
    PlainTexture
};

/// `-fubo-binding-base [STAGE] N` and its like
struct BindingBase {
    Resource resource = Resource::Sampler;
    std::optional<Stage> stage;
    std::uint32_t base = 0;
};

/// `-fresource-set-binding`: where a register goes. With no register, it gives the set of all.
struct Place {
    std::optional<Stage> stage;
    std::string name, set, binding;
};

/// `-x hlsl`, and glslc's flags that go with it.
struct Hlsl {
    /// Without one, the file's extension decides.
    std::optional<bool> is_language{};
    bool maps_registers = false;
    bool has_its_offsets = false;  ///< for GLSL too
    bool has_reflection = false;
    bool has_16_bit_types = false;
    bool combines_samplers = false;
    bool inverts_y = false;
    std::vector<Place> places{};
    /// The function that becomes the entry point, if it has another name.
    std::string function{};
};

/// Another stage of an OpenGL program.
struct OtherStage {
    std::string name;  ///< for messages
    spirv::Words words;
};

/// Where a stage stands in its OpenGL program.
struct Neighbours {
    std::vector<OtherStage> earlier;  ///< in the pipeline's order
    std::vector<OtherStage> later;
    /// No later stage reads gl_Position.
    bool feeds_rasterizer = true;
    /// The module is only to be looked at, so its inputs need no stage before it.
    bool is_draft = false;
};

struct Options {
    /// Without one, `#pragma shader_stage` decides, and then the file's extension.
    std::optional<Stage> stage;
    /// Overrides #version.
    std::optional<Standard> standard;
    std::vector<Macro> macros;
    /// Text that is read after the macros, as if it followed the source's #version.
    std::string preamble;
    std::vector<std::string> include_folders;
    /// Finds includes in place of the folders and the file system.
    Resolver resolver;
    /// Values for glslang's limits, by their place among the numbers of TBuiltInResource.
    std::map<std::size_t, int> limits;
    /// What the module calls `main`.
    std::string entry_point = "main";
    /// Keeps the source text and the line of each instruction. Names are kept either way.
    bool debug_info = false;
    /// With `debug_info`: also describes the variables, in NonSemantic.Shader.DebugInfo.
    bool debug_variables = false;
    Hlsl hlsl;
    bool auto_bind_uniforms = false;
    bool auto_map_locations = false;
    /// The source is written for OpenGL.
    bool opengl = false;
    /// With `opengl`: gl_Position has Vulkan's depth already, as after glClipControl.
    bool zero_to_one_depth = false;
    Neighbours neighbours;
    /// The paths of the stage's other source files.
    std::vector<std::string> linked;
    /// GL_ARB_shader_subroutine is defined also for a shader that compiles without it.
    bool subroutines = false;
    spirv::Dispatch dispatch = spirv::Dispatch::Switch;
    std::vector<Bind> binds;  ///< a later one wins
    std::optional<spirv::DescriptorPlace> subroutine_binding;
    std::vector<BindingBase> binding_bases;  ///< a later one wins
    /// min, max and clamp return the operand that is not a NaN.
    bool nan_clamp = false;
};

struct Result {
    spirv::Words words;  ///< empty if there is an error
    std::vector<Diagnostic> diagnostics;
    std::vector<std::string> includes;  ///< the paths of the files that were read, each once

    std::string text{};  ///< of `preprocess`

    bool ok() const { return !words.empty(); }
};

/// `path` names the source in messages, gives its stage, and is where `#include "..."` starts to look. Bad
/// input never throws. Thread-safe. The first call for each GLSL version builds glslang's built-ins, which
/// takes as long as a hundred small shaders.
Result compile(std::string_view source, const std::string& path, const Options& options = {},
               const spirv::Target& target = {});

/// The source after includes and macros, as one file that compiles as they did. It needs no stage.
Result preprocess(std::string_view source, const std::string& path, const Options& options,
                  const spirv::Target& target);

/// The stage that `compile` would take. Nothing if it would fail to tell.
std::optional<Stage> find_stage(std::string_view source, const std::string& path, const Options& options,
                                const spirv::Target& target);

/// The module that `compile` makes of HLSL is yet to be legalized.
bool is_hlsl(const std::string& path, const Options& options);

/// "16.6.0"
std::string glslang_version();

}  // namespace whittle::glsl
