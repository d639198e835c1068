// The functions that libshaderc exports. Its enumerations are ints, and its handles point to our structs.
#include "shaderc/compile.hpp"

#include <algorithm>
#include <new>

using namespace whittle;
using shaderc::Options;
using shaderc::Product;
using shaderc::Result;

namespace {

/// It has no state.
struct Compiler {};

void change(Options* options, const auto& edit) noexcept try {
    edit(*options);
} catch (const std::bad_alloc&) {
    options->ran_out_of_memory = true;
}

void refuse_if(bool is_refused, Options* options, const char* setter, const char* cause) {
    change(options, [&](Options& own) {
        if (is_refused)
            own.refusals[setter] = cause;
        else
            own.refusals.erase(setter);
    });
}

constexpr const char* kUnknown = "the value is unknown";

void add_binding_base(Options* options, std::optional<glsl::Stage> stage, unsigned kind, std::uint32_t base) {
    using enum glsl::Resource;
    constexpr glsl::Resource kResources[] = {Image, Sampler, Texture, UniformBuffer, StorageBuffer, View};
    if (kind < std::size(kResources))
        change(options, [&](Options& own) {
            own.glsl.binding_bases.push_back({kResources[kind], stage, base});
        });
}

void add_place(Options* options, std::optional<glsl::Stage> stage, const char* name, const char* set,
               const char* binding) {
    change(options, [&](Options& own) { own.glsl.hlsl.places.push_back({stage, name, set, binding}); });
}

Result* run(Product product, const char* source, std::size_t size, int kind, const char* name,
            const char* entry_point, const Options* options) noexcept try {
    if (options != nullptr && options->ran_out_of_memory) return nullptr;
    if (name == nullptr)
        return new Result{shaderc::Status::CompilationError,   {}, {},
                          "error: the input's name is NULL\n", 0,  1};
    const std::string_view text = source != nullptr ? std::string_view(source, size) : "";
    return new Result(
        shaderc::compile({text, kind, name, entry_point != nullptr ? entry_point : "main", product},
                         options != nullptr ? *options : Options{}));
} catch (...) {
    return nullptr;
}

}  // namespace

extern "C" {

void* shaderc_compiler_initialize() { return new (std::nothrow) Compiler; }
void shaderc_compiler_release(void* compiler) { delete static_cast<Compiler*>(compiler); }

Options* shaderc_compile_options_clone(const Options* options) try {
    return options != nullptr ? new Options(*options) : new Options;
} catch (const std::bad_alloc&) {
    return nullptr;
}
Options* shaderc_compile_options_initialize() { return shaderc_compile_options_clone(nullptr); }
void shaderc_compile_options_release(Options* options) { delete options; }

void shaderc_compile_options_add_macro_definition(Options* options, const char* name, std::size_t name_length,
                                                  const char* value, std::size_t value_length) {
    change(options, [&](Options& own) {
        own.macros[{name, name_length}] = value != nullptr ? std::string(value, value_length) : "";
    });
}

void shaderc_compile_options_set_include_callbacks(Options* options,
                                                   decltype(shaderc::Includer::resolve) resolve,
                                                   decltype(shaderc::Includer::release) release,
                                                   void* user_data) {
    options->includer = {resolve, release, user_data};
}

void shaderc_compile_options_set_optimization_level(Options* options, int level) {
    options->level = level == 1 ? Level::Size : level == 2 ? Level::Speed : Level::None;
}

void shaderc_compile_options_set_forced_version_profile(Options* options, int version, int profile) {
    // The profiles are in the order of ours.
    const bool is_known = profile >= 0 && profile <= static_cast<int>(glsl::Profile::Es);
    refuse_if(!is_known, options, "set_forced_version_profile", kUnknown);
    options->glsl.standard = {version, static_cast<glsl::Profile>(is_known ? profile : 0)};
}

void shaderc_compile_options_set_target_env(Options* options, int api, std::uint32_t version) {
    const std::uint32_t minor = version >> 12 & 0x3FF;
    const bool is_vulkan = api == 0 && minor <= spirv::kNewestVulkanMinor;
    refuse_if(!is_vulkan && api != 1, options, "set_target_env",
              "only Vulkan 1.0 to 1.4 and OpenGL are supported");
    options->target.api = is_vulkan ? spirv::Api::Vulkan : spirv::Api::OpenGL;
    options->target.minor = is_vulkan ? minor : 0;
}

void shaderc_compile_options_set_target_spirv(Options* options, std::uint32_t version) {
    const std::uint32_t minor = version >> 8 & 0xFF;
    refuse_if(minor > spirv::kNewestSpirvMinor || version != spirv::version_word(1, minor), options,
              "set_target_spirv", kUnknown);
    options->target.spirv_version = version;
}

void shaderc_compile_options_set_limit(Options* options, unsigned limit, int value) {
    change(options, [&](Options& own) { own.glsl.limits[limit] = value; });
}

void shaderc_compile_options_set_binding_base(Options* options, unsigned kind, std::uint32_t base) {
    add_binding_base(options, std::nullopt, kind, base);
}

void shaderc_compile_options_set_binding_base_for_stage(Options* options, int shader_kind, unsigned kind,
                                                        std::uint32_t base) {
    if (const auto stage = shaderc::forced_stage(shader_kind)) add_binding_base(options, stage, kind, base);
}

void shaderc_compile_options_set_generate_debug_info(Options* options) { options->glsl.debug_info = true; }
void shaderc_compile_options_set_suppress_warnings(Options* options) { options->hides_warnings = true; }
void shaderc_compile_options_set_warnings_as_errors(Options* options) { options->warnings_are_errors = true; }
void shaderc_compile_options_set_nan_clamp(Options* options, bool is_on) { options->glsl.nan_clamp = is_on; }
void shaderc_compile_options_set_auto_bind_uniforms(Options* options, bool is_on) {
    options->glsl.auto_bind_uniforms = is_on;
}
void shaderc_compile_options_set_auto_map_locations(Options* options, bool is_on) {
    options->glsl.auto_map_locations = is_on;
}

void shaderc_compile_options_set_source_language(Options* options, int language) {
    options->glsl.hlsl.is_language = language == 1;
}
void shaderc_compile_options_set_hlsl_io_mapping(Options* options, bool is_on) {
    options->glsl.hlsl.maps_registers = is_on;
}
void shaderc_compile_options_set_hlsl_offsets(Options* options, bool is_on) {
    options->glsl.hlsl.has_its_offsets = is_on;
}
void shaderc_compile_options_set_hlsl_functionality1(Options* options, bool is_on) {
    options->glsl.hlsl.has_reflection = is_on;
}
void shaderc_compile_options_set_hlsl_16bit_types(Options* options, bool is_on) {
    options->glsl.hlsl.has_16_bit_types = is_on;
}
void shaderc_compile_options_set_auto_combined_image_sampler(Options* options, bool is_on) {
    options->glsl.hlsl.combines_samplers = is_on;
}
void shaderc_compile_options_set_invert_y(Options* options, bool is_on) {
    options->glsl.hlsl.inverts_y = is_on;
}
void shaderc_compile_options_set_hlsl_register_set_and_binding(Options* options, const char* name,
                                                               const char* set, const char* binding) {
    add_place(options, std::nullopt, name, set, binding);
}
void shaderc_compile_options_set_hlsl_register_set_and_binding_for_stage(Options* options, int kind,
                                                                         const char* name, const char* set,
                                                                         const char* binding) {
    if (const auto stage = shaderc::forced_stage(kind)) add_place(options, stage, name, set, binding);
}

void shaderc_compile_options_set_vulkan_rules_relaxed(Options* options, bool is_on) {
    refuse_if(is_on, options, "set_vulkan_rules_relaxed", "it is not supported");
}

// Bindings always stay and ids are dense.
void shaderc_compile_options_set_preserve_bindings(Options*, bool) {}
void shaderc_compile_options_set_max_id_bound(Options*, std::uint32_t) {}

Result* shaderc_compile_into_spv(void*, const char* source, std::size_t size, int kind, const char* name,
                                 const char* entry_point, const Options* options) {
    return run(Product::Module, source, size, kind, name, entry_point, options);
}
Result* shaderc_compile_into_spv_assembly(void*, const char* source, std::size_t size, int kind,
                                          const char* name, const char* entry_point, const Options* options) {
    return run(Product::Assembly, source, size, kind, name, entry_point, options);
}
Result* shaderc_compile_into_preprocessed_text(void*, const char* source, std::size_t size, int kind,
                                               const char* name, const char* entry_point,
                                               const Options* options) {
    return run(Product::Preprocessed, source, size, kind, name, entry_point, options);
}
Result* shaderc_assemble_into_spv(void*, const char* source, std::size_t size, const Options* options) {
    return run(Product::Assembled, source, size, 0, "input", nullptr, options);
}

void shaderc_result_release(Result* result) { delete result; }
std::size_t shaderc_result_get_num_warnings(const Result* result) { return result->warnings; }
std::size_t shaderc_result_get_num_errors(const Result* result) { return result->errors; }
const char* shaderc_result_get_error_message(const Result* result) { return result->messages.c_str(); }
int shaderc_result_get_compilation_status(const Result* result) {
    return static_cast<int>(result != nullptr ? result->status : shaderc::Status::NullResult);
}
std::size_t shaderc_result_get_length(const Result* result) {
    return result->words.empty() ? result->text.size() : std::span(result->words).size_bytes();
}
const char* shaderc_result_get_bytes(const Result* result) {
    return result->words.empty() ? result->text.c_str() : reinterpret_cast<const char*>(result->words.data());
}

void shaderc_get_spv_version(unsigned* version, unsigned* revision) {
    *version = spirv::version_word(1, spirv::kNewestSpirvMinor);
    *revision = 1;
}

bool shaderc_parse_version_profile(const char* text, int* version, int* profile) {
    const std::optional<glsl::Standard> standard = glsl::parse_standard(text);
    if (!standard) return false;
    *version = standard->version;
    *profile = static_cast<int>(standard->profile);
    return true;
}

}  // extern "C"
