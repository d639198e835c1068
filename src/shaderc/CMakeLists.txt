# The C interface of libshaderc. A program keeps its own copy of that library's headers.
whittle_shared_library(shaderc whittle-shaderc shaderc_ SOURCES compile.cpp interface.cpp DECLARED_IN interface.cpp)
target_link_libraries(whittle_shaderc PRIVATE whittle_driver)
set_target_properties(whittle_shaderc PROPERTIES SOVERSION 1)
