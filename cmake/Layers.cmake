# whittle_layer(NAME SOURCES ... [PUBLIC libs...] [PRIVATE libs...]) makes the library whittle_NAME.
function(whittle_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
    add_library(whittle_${name} STATIC ${arg_SOURCES})
    target_include_directories(whittle_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(whittle_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
