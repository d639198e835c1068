# The built-in includes become string literals.
set(assume_path ${PROJECT_SOURCE_DIR}/include/whittle/assume.glsl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assume_path})
file(READ ${assume_path} assume_text)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/glsl/assume.gen.inc CONTENT "R\"glsl(@assume_text@)glsl\"\n" @ONLY)

whittle_layer(glsl
    SOURCES
        compile.cpp
        dispatch.cpp
        interface.cpp
        log.cpp
        opengl.cpp
        rewrite.cpp
        sources.cpp
        stage.cpp
        subroutines.cpp
        syntax.cpp
        tokens.cpp
    PUBLIC whittle_reflect whittle_spirv_tools
    PRIVATE glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits)
if(WHITTLE_SANITIZE MATCHES "undefined")
    # glslang is built without the type information that this check links to.
    set_source_files_properties(compile.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
endif()
