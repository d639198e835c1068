whittle_test(coverage
    SOURCES emulation_test.cpp host_test.cpp module_test.cpp scene.cpp semantics_test.cpp
    LIBS whittle_script whittle_coverage whittle_capi
    RUNS_PROGRAM)
# Its draws run under the validation layers, where they are installed.
set_tests_properties(coverage PROPERTIES
    ENVIRONMENT
        "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation;VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"
    FAIL_REGULAR_EXPRESSION "Validation Error")
