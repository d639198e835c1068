# The C interfaces: the optimizer and linker, subroutines, and draws with an emulated coverage mask.
set(sources coverage.cpp optimize.cpp subroutines.cpp)
set(used whittle_coverage whittle_link whittle_passes whittle_interface)
whittle_layer(capi SOURCES ${sources} PRIVATE ${used})

# libwhittle: what a program links at run time. It needs only the C++ standard library.
set(layers support spirv interface coverage ir analysis hoist passes link capi)
set(WHITTLE_RUN_TIME_LAYERS ${layers} PARENT_SCOPE)
whittle_library(library whittle ${layers})
foreach(name library subroutines coverage)
    add_library(whittle::${name} ALIAS whittle_library)
endforeach()

# The same for <whittle/optimize.hpp>, which needs C++20.
add_library(whittle_optimize INTERFACE)
add_library(whittle::optimize ALIAS whittle_optimize)
set_target_properties(whittle_optimize PROPERTIES EXPORT_NAME optimize)
target_link_libraries(whittle_optimize INTERFACE whittle_library)
target_compile_features(whittle_optimize INTERFACE cxx_std_20)

# The C interfaces alone, as a shared library. Its structs grow, so each minor version has a name of its own.
set(headers coverage link optimize specialize subroutines)
list(TRANSFORM headers REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/include/whittle/\\1.h")
whittle_shared_library(shared whittle-c whittle_ SOURCES ${sources} DECLARED_IN ${headers})
target_link_libraries(whittle_shared PRIVATE ${used})
target_include_directories(whittle_shared
    INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(whittle_shared PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
