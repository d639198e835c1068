whittle_test(check SOURCES check_test.cpp command_test.cpp evidence_test.cpp plan_test.cpp rebinding_test.cpp repro_test.cpp steering_test.cpp LIBS whittle_check whittle_glsl RUNS_PROGRAM)
