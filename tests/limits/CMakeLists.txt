add_test(NAME limits COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/limits.py $<TARGET_FILE:whittle>)
