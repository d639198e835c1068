whittle_test(support SOURCES files_test.cpp parallel_test.cpp shell_test.cpp text_test.cpp LIBS whittle_system)
