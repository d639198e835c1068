find_path(WHITTLE_Z3_DIR z3++.h REQUIRED)
find_library(WHITTLE_Z3 z3 REQUIRED)
whittle_test(proofs SOURCES bounds_test.cpp rules_test.cpp terms.cpp LIBS whittle_passes ${WHITTLE_Z3})
target_include_directories(proofs_test SYSTEM PRIVATE ${WHITTLE_Z3_DIR})
