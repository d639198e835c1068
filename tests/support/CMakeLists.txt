find_package(ZLIB REQUIRED)
whittle_test(support SOURCES files_test.cpp parallel_test.cpp png_test.cpp shell_test.cpp text_test.cpp
    LIBS whittle_png whittle_system ZLIB::ZLIB)
