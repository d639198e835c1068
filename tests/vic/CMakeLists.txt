whittle_allow_short_initializers()

whittle_shader(plain_shader vic_plain ${PROJECT_SOURCE_DIR}/kernels/vic/plain.comp)
add_library(whittle_vic_testing STATIC cases.cpp encode.cpp runners.cpp ${plain_shader})
target_include_directories(whittle_vic_testing PUBLIC . PRIVATE ${WHITTLE_SHADER_DIR})
target_link_libraries(whittle_vic_testing PUBLIC whittle_kernel_run PRIVATE whittle_exec)

add_executable(whittle-vic-check check.cpp)
target_link_libraries(whittle-vic-check PRIVATE whittle_vic_testing)

whittle_test(vic
    SOURCES command_test.cpp compose_test.cpp drivers_test.cpp library_test.cpp peers_test.cpp
    LIBS whittle_vic_testing whittle_png
    RUNS_PROGRAM)
find_library(WHITTLE_SWSCALE_LIBRARY swscale REQUIRED)
target_link_libraries(vic_test PRIVATE ${WHITTLE_YUV_LIBRARY} ${WHITTLE_SWSCALE_LIBRARY})

add_executable(vic_embed embed.c)
target_link_libraries(vic_embed PRIVATE whittle::vic)
add_test(NAME vic_embed COMMAND vic_embed)
