/* What libshaderc's header promises. Linked to libshaderc itself, it passes all but `whittle_alone`. */
#include <shaderc/shaderc.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static shaderc_compiler_t compiler;
static shaderc_compile_options_t options;
static shaderc_compilation_result_t result;
static int failures, held;
static char asked[256];

#define EXPECT(condition) expect(condition, #condition, __LINE__)
static void expect(int holds, const char* text, int line) {
    if (holds) return;
    printf("line %d: %s\n%s\n", line, text, result != NULL ? shaderc_result_get_error_message(result) : "");
    ++failures;
}

static shaderc_include_result* resolve(void* user_data, const char* name, int type, const char* from,
                                       size_t depth) {
    char request[64];
    snprintf(request, sizeof request, "%s,%d,%s,%d;", name, type, from, (int)depth);
    if (strstr(asked, request) == NULL) strncat(asked, request, sizeof asked - strlen(asked) - 1);
    const char *path = "", *text = "not in the pack";
    if (strcmp(name, "outer") == 0) path = "pack:/outer", text = "#include <inner>\n";
    if (strcmp(name, "inner") == 0 && type == shaderc_include_type_standard)
        path = "pack:/inner", text = "const uint k = SIZE * 100u;\n";
    if (strcmp(name, "wrong") == 0) path = "pack:/wrong", text = "\n\nint x = y;\n";
    shaderc_include_result* found = malloc(sizeof *found);
    *found = (shaderc_include_result){path, strlen(path), text, strlen(text), NULL};
    ++*(int*)user_data;
    return found;
}

static void release(void* user_data, shaderc_include_result* found) {
    --*(int*)user_data;
    free(found);
}

static shaderc_compilation_status keep(shaderc_compilation_result_t made) {
    shaderc_result_release(result);
    result = made;
    return shaderc_result_get_compilation_status(result);
}

static shaderc_compilation_status as_text(const char* source, shaderc_shader_kind kind) {
    return keep(shaderc_compile_into_spv_assembly(compiler, source, strlen(source), kind, "tag.frag", "main",
                                                  options));
}

static int wrote(const char* part) { return strstr(shaderc_result_get_bytes(result), part) != NULL; }
static int said(const char* part) { return strstr(shaderc_result_get_error_message(result), part) != NULL; }
static uint32_t word(size_t index) { return ((const uint32_t*)shaderc_result_get_bytes(result))[index]; }

static void renew_options(void) {
    shaderc_compile_options_release(options);
    options = shaderc_compile_options_initialize();
}

static void includes_and_macros(void) {
    const char* source =
        "#version 450\n#include \"outer\"\nlayout(binding = 0) buffer B { uint w; };\n"
        "void main() { FLAG w = k; }\n";
    shaderc_compile_options_t first = shaderc_compile_options_initialize();
    shaderc_compile_options_add_macro_definition(first, "SIZE", 4, "9u", 2);
    shaderc_compile_options_add_macro_definition(first, "SIZES", 4, "7u!", 2);
    shaderc_compile_options_add_macro_definition(first, "FLAG", 4, NULL, 0);
    shaderc_compile_options_set_include_callbacks(first, resolve, release, &held);
    shaderc_compile_options_set_optimization_level(first, shaderc_optimization_level_performance);
    shaderc_compile_options_set_target_env(first, shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_2);
    options = shaderc_compile_options_clone(first);
    shaderc_compile_options_release(first);

    EXPECT(keep(shaderc_compile_into_spv(compiler, source, strlen(source), shaderc_compute_shader, "a",
                                         "main", options)) == shaderc_compilation_status_success);
    EXPECT(shaderc_result_get_length(result) > 20 && word(0) == 0x07230203 && word(1) == 0x10500);
    EXPECT(strcmp(asked, "outer,0,a,1;inner,1,pack:/outer,2;") == 0);
    EXPECT(as_text(source, shaderc_glsl_default_compute_shader) == 0 && wrote("%uint 700"));
    EXPECT(keep(shaderc_compile_into_preprocessed_text(compiler, source, strlen(source),
                                                       shaderc_compute_shader, "a", "main", options)) == 0);
    EXPECT(wrote("7u") && !wrote("SIZE"));

    EXPECT(as_text("#version 450\n#include \"inner\"\nvoid main() {}\n", shaderc_vertex_shader) == 0);
    EXPECT(as_text("#version 450\n#include \"none\"\n", shaderc_vertex_shader) ==
           shaderc_compilation_status_compilation_error);
    EXPECT(said("tag.frag:2: error") && said("not in the pack") && shaderc_result_get_length(result) == 0);
    EXPECT(as_text("#version 450\n#include \"wrong\"\n", shaderc_vertex_shader) != 0 &&
           said("pack:/wrong:3: error"));
    EXPECT(shaderc_result_get_num_errors(result) > 0 && held == 0);
}

static void stages(void) {
    const char* plain = "#version 450\nvoid main() {}\n";
    const char* stated = "#version 450\n#pragma shader_stage(compute)\nvoid main() {}\n";
    renew_options();
    EXPECT(as_text(plain, shaderc_glsl_infer_from_source) != 0);
    EXPECT(shaderc_result_get_compilation_status(result) == shaderc_compilation_status_invalid_stage);
    EXPECT(as_text(plain, shaderc_glsl_default_vertex_shader) == 0 && wrote("OpEntryPoint Vertex"));
    EXPECT(as_text(stated, shaderc_glsl_default_vertex_shader) == 0 && wrote("OpEntryPoint GLCompute"));
    EXPECT(as_text(stated, shaderc_vertex_shader) == 0 && wrote("OpEntryPoint Vertex"));
    EXPECT(keep(shaderc_compile_into_spv_assembly(compiler, plain, strlen(plain), shaderc_vertex_shader, "a",
                                                  "start", NULL)) == 0);
    EXPECT(wrote("\"main\""));
    shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                           shaderc_env_version_vulkan_1_2);
    EXPECT(as_text("#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}\n",
                   shaderc_miss_shader) == 0);
    EXPECT(wrote("OpEntryPoint Miss"));
}

static void settings(void) {
    const char* warns = "#version 450\n#extension GL_no_such : enable\nvoid main() {}\n";
    const char* wide = "#version 450\nlayout(local_size_x = 2000) in;\nvoid main() {}\n";
    renew_options();
    EXPECT(as_text(warns, shaderc_vertex_shader) == 0 && shaderc_result_get_num_warnings(result) == 1);
    shaderc_compile_options_set_warnings_as_errors(options);
    EXPECT(as_text(warns, shaderc_vertex_shader) == shaderc_compilation_status_compilation_error);
    shaderc_compile_options_set_suppress_warnings(options);
    EXPECT(as_text(warns, shaderc_vertex_shader) == 0 && !said("GL_no_such"));

    EXPECT(as_text(wide, shaderc_compute_shader) != 0);
    shaderc_compile_options_set_limit(options, shaderc_limit_max_compute_work_group_size_x, 2000);
    EXPECT(as_text(wide, shaderc_compute_shader) == 0);

    shaderc_compile_options_set_forced_version_profile(options, 450, shaderc_profile_core);
    shaderc_compile_options_set_auto_bind_uniforms(options, true);
    shaderc_compile_options_set_binding_base(options, shaderc_uniform_kind_storage_buffer, 12);
    shaderc_compile_options_set_binding_base_for_stage(options, shaderc_vertex_shader,
                                                       shaderc_uniform_kind_storage_buffer, 30);
    EXPECT(as_text("buffer B { uint w; };\nvoid main() { w = 1u; }\n", shaderc_compute_shader) == 0 &&
           wrote("Binding 12"));

    shaderc_compile_options_set_binding_base(options, shaderc_uniform_kind_texture, 40);
    EXPECT(as_text("uniform sampler2D t;\nvoid main() { gl_Position = textureLod(t, vec2(0), 0.0); }\n",
                   shaderc_vertex_shader) == 0 &&
           wrote("Binding 40"));

    int version = 0;
    shaderc_profile profile = shaderc_profile_none;
    EXPECT(shaderc_parse_version_profile("310es", &version, &profile) && version == 310 &&
           profile == shaderc_profile_es);
    EXPECT(!shaderc_parse_version_profile("451", &version, &profile));
    EXPECT(keep(shaderc_assemble_into_spv(compiler, "OpCapability Shader", 19, NULL)) == 0 &&
           word(5) == 0x20011);
    EXPECT(keep(shaderc_assemble_into_spv(compiler, "OpNone", 6, NULL)) ==
           shaderc_compilation_status_invalid_assembly);
}

static int as_hlsl_text(const char* source, const char* name) {
    return keep(shaderc_compile_into_spv_assembly(compiler, source, strlen(source), shaderc_fragment_shader,
                                                  name, "start", options));
}

static void hlsl(void) {
    const char* source =
        "Texture2D picture : register(t4);\nRWStructuredBuffer<uint> words : register(u1);\n"
        "float4 start() : SV_Target {\n    Texture2D own = picture;\n    words[0] = 1;\n"
        "    return own.Load(int3(0, 0, 0));\n}\n";
    renew_options();
    EXPECT(as_hlsl_text("#version 450\nvoid main() {}\n", "tag.hlsl") == 0);
    shaderc_compile_options_set_source_language(options, shaderc_source_language_hlsl);
    shaderc_compile_options_set_optimization_level(options, shaderc_optimization_level_zero);
    if (as_hlsl_text(source, "a") != 0 && said("was built without HLSL")) {
        puts("skipped HLSL: this glslang lacks it");
        return;
    }
    EXPECT(wrote("\"start\"") && wrote("Binding 4") && !wrote("OpVariable %_ptr_Function"));
    shaderc_compile_options_set_hlsl_io_mapping(options, true);
    shaderc_compile_options_set_binding_base(options, shaderc_uniform_kind_unordered_access_view, 20);
    EXPECT(as_hlsl_text(source, "a") == 0 && wrote("Binding 21"));
    shaderc_compile_options_set_hlsl_register_set_and_binding_for_stage(options, shaderc_vertex_shader, "t4",
                                                                        "5", "6");
    shaderc_compile_options_set_hlsl_register_set_and_binding(options, "t4", "2", "9");
    EXPECT(as_hlsl_text(source, "a") == 0 && wrote("DescriptorSet 2") && wrote("Binding 9") &&
           !wrote("DescriptorSet 5"));
}

static void whittle_alone(void) {
    const char* calls = "#version 450\nvoid f() { gl_Position = vec4(1); }\nvoid main() { f(); }\n";
    renew_options();
    EXPECT(as_text(calls, shaderc_vertex_shader) == 0 && !wrote("OpFunctionCall"));
    shaderc_compile_options_set_optimization_level(options, shaderc_optimization_level_zero);
    EXPECT(as_text(calls, shaderc_vertex_shader) == 0 && wrote("OpFunctionCall"));
    shaderc_compile_options_set_target_spirv(options, (shaderc_spirv_version)0x20000);
    EXPECT(as_text(calls, shaderc_vertex_shader) == shaderc_compilation_status_configuration_error &&
           said("set_target_spirv"));
    shaderc_compile_options_set_target_spirv(options, shaderc_spirv_version_1_0);
    EXPECT(as_text(calls, shaderc_vertex_shader) == 0);
}

int main(int count, char** arguments) {
    compiler = shaderc_compiler_initialize();
    includes_and_macros();
    stages();
    settings();
    hlsl();
    if (count < 2 || strcmp(arguments[1], "--peer") != 0) whittle_alone();
    shaderc_result_release(result);
    shaderc_compile_options_release(options);
    shaderc_compiler_release(compiler);
    return failures != 0;
}
