# Other projects would have to link the sanitizers too.
if(NOT WHITTLE_INSTALL OR WHITTLE_SANITIZE)
    return()
endif()
foreach(name package docs)
    add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py ${PROJECT_BINARY_DIR})
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK install TIMEOUT 900)
endforeach()
