whittle_layer(support SOURCES decimal.cpp elementary.cpp error.cpp PUBLIC Threads::Threads)
target_include_directories(whittle_support SYSTEM PRIVATE ${WHITTLE_FAST_FLOAT_DIR})
target_include_directories(whittle_support SYSTEM PUBLIC ${WHITTLE_ABSEIL_DIR} ${WHITTLE_FP16_DIR})
if(NOT WHITTLE_PROGRAM)
    return()
endif()
# libwhittle takes this layer's objects, and none of them may use fmt.
target_link_libraries(whittle_support PUBLIC fmt::fmt)

whittle_layer(png SOURCES png.cpp PUBLIC whittle_support PRIVATE PNG::PNG)

# What whittle::execute takes, and then files, other programs and the terminal, which no public library takes.
whittle_layer(threads SOURCES parallel.cpp text.cpp PUBLIC whittle_support PRIVATE whittle_utfcpp)
whittle_layer(system SOURCES arguments.cpp files.cpp process.cpp shell.cpp terminal.cpp
    PUBLIC whittle_threads PRIVATE whittle_libuv)
