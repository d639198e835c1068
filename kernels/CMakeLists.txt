include(GNUInstallDirs)
find_path(WHITTLE_VULKAN_DIR vulkan/vulkan.h REQUIRED)

add_executable(whittle-build-shader build_shader.cpp)
target_link_libraries(whittle-build-shader PRIVATE whittle_driver)

# whittle_shader(LIST NAME SOURCE [DEFINE...]) builds NAME.spv and NAME.h in WHITTLE_SHADER_DIR, and adds both
# to LIST.
set(WHITTLE_SHADER_DIR ${PROJECT_BINARY_DIR}/shaders CACHE INTERNAL "")
function(whittle_shader list name source)
    set(stem ${WHITTLE_SHADER_DIR}/${name})
    cmake_path(ABSOLUTE_PATH source)
    add_custom_command(
        OUTPUT ${stem}.spv ${stem}.h
        COMMAND whittle-build-shader ${source} ${WHITTLE_SHADER_DIR} ${name} ${ARGN}
        DEPENDS whittle-build-shader ${source}
        DEPFILE ${stem}.spv.d
        COMMENT "Building the shader ${name}")
    set(${list} ${${list}} ${stem}.spv ${stem}.h PARENT_SCOPE)
endfunction()

# whittle_kernel(NAME FILES...) makes whittle::NAME, which an engine links with nothing else of whittle, and
# installs it with its header, SPIR-V and GLSL.
function(whittle_kernel name)
    add_library(whittle_${name} STATIC ${ARGN} $<TARGET_OBJECTS:whittle_kernel_common>)
    add_library(whittle::${name} ALIAS whittle_${name})
    set_target_properties(whittle_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
    target_include_directories(whittle_${name}
        PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
        PRIVATE ${PROJECT_SOURCE_DIR}/kernels ${WHITTLE_SHADER_DIR})
    target_include_directories(whittle_${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${WHITTLE_VULKAN_DIR}>)
    list(FILTER ARGN INCLUDE REGEX "\\.spv$")
    install(TARGETS whittle_${name} EXPORT whittle-kernels)
    install(FILES ${PROJECT_SOURCE_DIR}/include/whittle/${name}.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/whittle)
    install(FILES ${ARGN} DESTINATION ${CMAKE_INSTALL_DATADIR}/whittle/${name})
endfunction()

add_library(whittle_kernel_common OBJECT common/kernel.cpp common/surface.cpp)
set_target_properties(whittle_kernel_common PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(whittle_kernel_common PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(whittle_kernel_common SYSTEM PRIVATE ${WHITTLE_VULKAN_DIR})

add_subdirectory(astc)
add_subdirectory(vic)
add_subdirectory(files)
add_subdirectory(run)

install(FILES ${PROJECT_SOURCE_DIR}/include/whittle/kernel.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/whittle)
install(DIRECTORY astc common vic DESTINATION ${CMAKE_INSTALL_DATADIR}/whittle
        FILES_MATCHING PATTERN *.glsl PATTERN *.comp)
install(EXPORT whittle-kernels NAMESPACE whittle:: FILE whittle-kernels-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/whittle-kernels)
