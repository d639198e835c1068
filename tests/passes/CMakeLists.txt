whittle_test(passes
    SOURCES cases_test.cpp damage_test.cpp debug_test.cpp growth_test.cpp legalize_test.cpp library_test.cpp modules.cpp
            options_test.cpp rules_test.cpp runner_test.cpp synthesis_test.cpp
    LIBS whittle_check whittle_driver whittle_capi whittle_passes whittle_random)
if(NOT CMAKE_CROSSCOMPILING)
    add_test(NAME pairs COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/pairs_test.py $<TARGET_FILE:whittle>)
endif()
