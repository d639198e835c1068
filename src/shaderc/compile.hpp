// One call of libshaderc's interface, in whittle's terms.
#pragma once

#include "driver/build.hpp"

#include <map>

namespace whittle::shaderc {

/// shaderc_compilation_status
enum class Status : int {
    Success = 0,
    InvalidStage = 1,
    CompilationError = 2,
    InternalError = 3,
    NullResult = 4,
    InvalidAssembly = 5,
    ValidationError = 6,
    ConfigurationError = 8,
};

/// shaderc_include_result
struct Included {
    const char* name;  ///< empty if there is no such file, and then the content says why
    std::size_t name_length;
    const char* content;
    std::size_t content_length;
    void* user_data;
};

struct Includer {
    Included* (*resolve)(void* user_data, const char* header, int is_angled, const char* from,
                         std::size_t depth);
    void (*release)(void* user_data, Included* included);
    void* user_data;
};

struct Options {
    glsl::Options glsl;
    std::map<std::string, std::string> macros;
    spirv::Target target;
    std::optional<Level> level;
    Includer includer{};
    bool hides_warnings = false;
    bool warnings_are_errors = false;
    /// By the name of a setter: why its latest value cannot be honoured. A setter cannot fail, so the
    /// compilation does.
    std::map<std::string, std::string> refusals;
    bool ran_out_of_memory = false;
};

enum class Product : std::uint8_t { Module, Assembly, Preprocessed, Assembled };

struct Request {
    std::string_view source;
    int kind = 0;  ///< shaderc_shader_kind
    std::string name;
    std::string entry_point;  ///< of HLSL: in GLSL it is main
    Product product = Product::Module;
};

struct Result {
    Status status = Status::Success;
    spirv::Words words;
    std::string text;
    std::string messages;
    std::size_t warnings = 0;
    std::size_t errors = 0;
};

/// The stage that a shaderc_shader_kind forces.
std::optional<glsl::Stage> forced_stage(int kind);

/// Throws only if memory runs out.
Result compile(const Request& request, const Options& options);

}  // namespace whittle::shaderc
