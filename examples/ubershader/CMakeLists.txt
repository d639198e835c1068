add_executable(whittle-ubershader main.cpp)
target_link_libraries(whittle-ubershader PRIVATE whittle_passes whittle_vulkan)
whittle_add_shader(whittle-ubershader SOURCE square.vert NAME square)
whittle_add_shader(whittle-ubershader SOURCE combiner.frag NAME combiner)

add_test(NAME ubershader_example COMMAND whittle-ubershader)
set_tests_properties(ubershader_example PROPERTIES SKIP_RETURN_CODE 3)
