# whittle_layer(NAME SOURCES ... [PUBLIC libs...] [PRIVATE libs...]) makes the library whittle_NAME.
function(whittle_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
    add_library(whittle_${name} STATIC ${arg_SOURCES})
    target_include_directories(whittle_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(whittle_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# whittle_library(NAME FILE LAYER...) makes the target whittle_NAME for users: one archive with the objects of
# these layers, and only the public headers.
function(whittle_library name file)
    list(TRANSFORM ARGN REPLACE "(.+)" "$<TARGET_OBJECTS:whittle_\\1>")
    add_library(whittle_${name} STATIC ${ARGN})
    set_target_properties(whittle_${name} PROPERTIES OUTPUT_NAME ${file} EXPORT_NAME ${name} LINKER_LANGUAGE CXX)
    whittle_publish(whittle_${name})
endfunction()

# What the C++ compiler links and the C compiler does not.
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
set(WHITTLE_CXX_RUNTIME ${runtime})

# Lets a C or C++ program use the library, in this build or installed.
function(whittle_publish target)
    target_include_directories(${target}
        PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    foreach(library IN LISTS WHITTLE_CXX_RUNTIME)
        target_link_libraries(${target} INTERFACE $<$<LINK_LANGUAGE:C>:${library}>)
    endforeach()
endfunction()
