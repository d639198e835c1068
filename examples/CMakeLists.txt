set(flags_vert)
set(flags_frag --previous-stage ${CMAKE_CURRENT_SOURCE_DIR}/lighting.vert)
foreach(stage vert frag)
    add_custom_command(
        OUTPUT lighting.${stage}.h
        COMMAND whittle build --opengl ${CMAKE_CURRENT_SOURCE_DIR}/lighting.${stage} ${flags_${stage}}
                --header lighting_${stage} -o lighting.${stage}.h
        DEPENDS whittle lighting.vert lighting.${stage})
endforeach()
add_executable(whittle-lighting lighting.cpp lighting.vert.h lighting.frag.h)
target_include_directories(whittle-lighting PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(whittle-lighting PRIVATE whittle_capi whittle_vulkan)

add_test(NAME lighting_example COMMAND whittle-lighting)
set_tests_properties(lighting_example PROPERTIES SKIP_RETURN_CODE 3)

add_subdirectory(tutorial)
add_subdirectory(ubershader)
