whittle_allow_short_initializers()

whittle_astc_shader(plain_shaders plain ldr)
whittle_astc_shader(plain_shaders plain hdr HDR)
add_library(whittle_astc_testing STATIC cases.cpp runners.cpp ${plain_shaders})
target_include_directories(whittle_astc_testing PUBLIC . PRIVATE ${WHITTLE_SHADER_DIR})
target_link_libraries(whittle_astc_testing PUBLIC whittle_kernel_run PRIVATE whittle_exec)

add_executable(whittle-astc-check check.cpp)
target_link_libraries(whittle-astc-check PRIVATE whittle_astc_testing)

find_package(PNG REQUIRED)
find_library(WHITTLE_ASTCENC_LIBRARY astcenc REQUIRED)
whittle_test(astc
    SOURCES command_test.cpp decode_test.cpp library_test.cpp peers_test.cpp transcode_test.cpp
    LIBS whittle_astc_testing PNG::PNG ${WHITTLE_ASTCENC_LIBRARY} ${WHITTLE_ZSTD_LIBRARY}
    RUNS_PROGRAM)

add_executable(astc_embed embed.c)
target_link_libraries(astc_embed PRIVATE whittle::astc)
add_test(NAME astc_embed COMMAND astc_embed)
