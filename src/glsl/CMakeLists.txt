# The built-in includes become string literals.
file(GLOB built_in_paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/whittle/*.glsl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${built_in_paths})
foreach(path IN LISTS built_in_paths)
    cmake_path(GET path FILENAME name)
    file(READ ${path} text)
    string(APPEND built_ins "{\"whittle/${name}\", R\"glsl(${text})glsl\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/glsl/includes.gen.inc CONTENT "@built_ins@" @ONLY)

whittle_layer(glsl
    SOURCES
        argument_order.cpp
        bindings.cpp
        built_ins.cpp
        clip_depth.cpp
        compile.cpp
        condition.cpp
        debug_places.cpp
        descriptor_arrays.cpp
        dispatch.cpp
        expansion.cpp
        finishing.cpp
        interface.cpp
        locations.cpp
        log.cpp
        opengl.cpp
        options.cpp
        precise.cpp
        predefined.cpp
        program_block.cpp
        rectangles.cpp
        rewrite.cpp
        sources.cpp
        stage.cpp
        subroutines.cpp
        syntax.cpp
        tokens.cpp
        uniform_records.cpp
        uniforms.cpp
        wrong_constants.cpp
    PUBLIC whittle_reflect whittle_spirv_tools
    PRIVATE glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits)
# glslang's headers declare the HLSL front end under this macro, and nothing says whether the library has it.
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_LIBRARIES glslang::SPIRV glslang::glslang)
check_cxx_source_compiles([[
    #define ENABLE_HLSL
    #include <glslang/Public/ShaderLang.h>
    int main() { glslang::TShader(EShLangVertex).setHlslIoMapping(true); }]] WHITTLE_HAS_HLSL)
if(WHITTLE_HAS_HLSL)
    set_source_files_properties(compile.cpp PROPERTIES COMPILE_DEFINITIONS ENABLE_HLSL)
endif()
if(WHITTLE_SANITIZE MATCHES "undefined")
    # glslang is built without the type information that this check links to.
    set_source_files_properties(compile.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
endif()
