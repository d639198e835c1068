whittle_layer(support SOURCES error.cpp PUBLIC Threads::Threads)
target_include_directories(whittle_support SYSTEM PUBLIC ${WHITTLE_ABSEIL_DIR} ${WHITTLE_FP16_DIR})
if(NOT WHITTLE_PROGRAM)
    return()
endif()
# libwhittle takes this layer's objects, and none of them may use fmt.
target_link_libraries(whittle_support PUBLIC fmt::fmt)

whittle_layer(png SOURCES png.cpp PUBLIC whittle_support PRIVATE PNG::PNG)

# Files, threads and the terminal. The optimizer does not link to it.
whittle_layer(system
    SOURCES arguments.cpp encoding.cpp files.cpp parallel.cpp process.cpp shell.cpp terminal.cpp text.cpp
            unnamed_file.cpp
    PUBLIC whittle_support)
