# The C interfaces: the optimizer and linker, subroutines, and draws with an emulated coverage mask.
whittle_layer(capi SOURCES coverage.cpp optimize.cpp subroutines.cpp
    PRIVATE whittle_coverage whittle_link whittle_passes whittle_reflect)

# libwhittle: what a program links at run time. It needs only the C++ standard library.
whittle_library(library whittle capi coverage link passes hoist analysis ir reflect spirv support)
foreach(name library subroutines coverage)
    add_library(whittle::${name} ALIAS whittle_library)
endforeach()

# The same for <whittle/optimize.hpp>, which needs C++20.
add_library(whittle_optimize INTERFACE)
add_library(whittle::optimize ALIAS whittle_optimize)
set_target_properties(whittle_optimize PROPERTIES EXPORT_NAME optimize)
target_link_libraries(whittle_optimize INTERFACE whittle_library)
target_compile_features(whittle_optimize INTERFACE cxx_std_20)
