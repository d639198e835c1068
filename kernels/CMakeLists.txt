if(NOT CMAKE_CROSSCOMPILING)
    add_executable(whittle-build-shader build_shader.cpp)
    target_link_libraries(whittle-build-shader PRIVATE whittle_driver)
endif()

# whittle_shader(LIST NAME SOURCE [DEFINE...]) builds NAME.spv and NAME.h in WHITTLE_SHADER_DIR, and adds both
# to LIST.
set(WHITTLE_SHADER_DIR ${PROJECT_BINARY_DIR}/shaders CACHE INTERNAL "")
function(whittle_shader list name source)
    set(stem ${WHITTLE_SHADER_DIR}/${name})
    cmake_path(ABSOLUTE_PATH source)
    if(CMAKE_CROSSCOMPILING)
        # With the options of build_shader.cpp.
        list(TRANSFORM ARGN PREPEND -D)
        set(builder whittle::host $<TARGET_FILE:whittle::host>)
        set(commands
            COMMAND ${CMAKE_COMMAND} -E make_directory ${WHITTLE_SHADER_DIR}
            COMMAND whittle::host build ${source} ${ARGN} --target-env=vulkan1.1 --assume-in-bounds --tune-for literal
                    -o ${stem}.spv -MD
            COMMAND whittle::host build ${stem}.spv -O0 --header ${name} -o ${stem}.h)
    else()
        set(builder whittle-build-shader)
        set(commands COMMAND whittle-build-shader ${source} ${WHITTLE_SHADER_DIR} ${name} ${ARGN})
    endif()
    add_custom_command(
        OUTPUT ${stem}.spv ${stem}.h
        ${commands}
        DEPENDS ${builder} ${source}
        DEPFILE ${stem}.spv.d
        COMMENT "Building the shader ${name}")
    set(${list} ${${list}} ${stem}.spv ${stem}.h PARENT_SCOPE)
endfunction()

# whittle_kernel(NAME FILES...) makes whittle::NAME, which an engine links with nothing else of whittle.
function(whittle_kernel name)
    add_library(whittle_${name} STATIC ${ARGN} $<TARGET_OBJECTS:whittle_kernel_common>)
    add_library(whittle::${name} ALIAS whittle_${name})
    set_target_properties(whittle_${name} PROPERTIES EXPORT_NAME ${name})
    whittle_publish(whittle_${name})
    target_include_directories(whittle_${name} PRIVATE ${PROJECT_SOURCE_DIR}/kernels ${WHITTLE_SHADER_DIR})
    target_include_directories(whittle_${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${WHITTLE_VULKAN_DIR}>)
    list(FILTER ARGN INCLUDE REGEX "\\.spv$")
    set_target_properties(whittle_${name} PROPERTIES WHITTLE_MODULES "${ARGN}")
endfunction()

add_library(whittle_kernel_common OBJECT common/kernel.cpp common/surface.cpp)
target_include_directories(whittle_kernel_common PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(whittle_kernel_common SYSTEM PRIVATE ${WHITTLE_VULKAN_DIR})

whittle_allow_short_initializers()
add_subdirectory(astc)
add_subdirectory(vic)
