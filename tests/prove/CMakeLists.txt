whittle_test(prove
    SOURCES ../passes/modules.cpp optimizer_test.cpp pairs_test.cpp terms_test.cpp
    LIBS whittle_driver whittle_mutate whittle_passes whittle_prove whittle_random
    RUNS_PROGRAM)
# Under the sanitizers these two take minutes, and the others reach the same code.
if(WHITTLE_SANITIZE)
    set_property(TEST prove APPEND PROPERTY ENVIRONMENT "GTEST_FILTER=-*.IsProvedPassByPassOnItsCases:*.ProvesNoMutantThatCheckKills")
endif()
