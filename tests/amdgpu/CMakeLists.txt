whittle_test(amdgpu
    SOURCES address_test.cpp isa_test.cpp meaning_test.cpp
    LIBS whittle_amdgpu whittle_glsl nlohmann_json::nlohmann_json
    RUNS_PROGRAM)

# It loads the code that it makes for the host as a shared library.
if(UNIX)
    whittle_test(amdgpu_run SOURCES host.cpp run_test.cpp LIBS whittle_amdgpu whittle_random ${CMAKE_DL_LIBS})
    target_compile_definitions(amdgpu_run_test PRIVATE WHITTLE_C_COMPILER="${CMAKE_C_COMPILER}")
endif()
