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

# whittle_shared_library(NAME FILE PREFIX SOURCES ... DECLARED_IN ...) makes the shared library whittle::NAME. It
# exports nothing but the functions of those files whose names start with PREFIX.
function(whittle_shared_library name file prefix)
    cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "SOURCES;DECLARED_IN")
    set(target whittle_${name})
    add_library(${target} SHARED ${unless_used} ${arg_SOURCES})
    add_library(whittle::${name} ALIAS ${target})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} EXPORT_NAME ${name} CXX_VISIBILITY_PRESET default
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

    set(functions "")
    foreach(path IN LISTS arg_DECLARED_IN)
        file(READ ${path} text)
        string(REGEX MATCHALL "\n([a-zA-Z][a-zA-Z0-9_:* ]* )?${prefix}[a-z0-9_]+\\(" found "${text}")
        list(TRANSFORM found REPLACE "^.*[\n ](${prefix}[a-z0-9_]+)\\($" "\\1")
        list(APPEND functions ${found})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    endforeach()
    set(list ${CMAKE_CURRENT_BINARY_DIR}/${name}.def)
    if(WIN32)
        list(JOIN functions "\n" text)
        file(CONFIGURE OUTPUT ${list} CONTENT "EXPORTS\n${text}\n")
        target_sources(${target} PRIVATE ${list})
    elseif(APPLE)
        list(JOIN functions "\n_" text)
        file(CONFIGURE OUTPUT ${list} CONTENT "_${text}\n")
        target_link_options(${target} PRIVATE "LINKER:-exported_symbols_list,${list}")
    else()
        file(CONFIGURE OUTPUT ${list} CONTENT "{ global: ${functions}; local: *; };\n")
        target_link_options(${target} PRIVATE "LINKER:--version-script=${list}")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${list})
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

# On Windows, gives a program UTF-8 arguments and paths, and the deep stack of prepare_process.
function(whittle_prepare_program target)
    set(manifest ${PROJECT_SOURCE_DIR}/src/support/utf8.manifest)
    if(MSVC)
        target_sources(${target} PRIVATE ${manifest})
        target_link_options(${target} PRIVATE /STACK:67108864)
    elseif(WIN32)
        file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/utf8.rc CONTENT "1 24 \"${manifest}\"\n")
        target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated/utf8.rc)
        set_source_files_properties(${PROJECT_BINARY_DIR}/generated/utf8.rc PROPERTIES OBJECT_DEPENDS ${manifest})
        target_link_options(${target} PRIVATE LINKER:--stack,67108864)
    endif()
endfunction()
