# whittle_add_shader(<target> SOURCE <file> NAME <name> [DEFINES <macro>...] [INCLUDE_DIRECTORIES <folder>...]
#                    [OPTIONS <flag>...] [RECIPE <file>] [HOIST] [CHECK] [PROVE])
# whittle_add_pipeline(<target> SOURCES <file>... NAME <name> [DEFINES <macro>...] [INCLUDE_DIRECTORIES <folder>...]
#                      [OPTIONS <flag>...] [CHECK])
#
# Each makes the header <name>.h for <target> to include. That of a shader defines the array <name>, and that of a
# pipeline <name>_vert, <name>_frag and so on.
# docs/cmake.md has the rest.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

# Checks the arguments, and sets `program`, `flags`, `folder` and `stem`. `sources` is the keyword of the files.
macro(_whittle_begin sources)
    if(NOT TARGET ${target})
        message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION}: there is no target '${target}'")
    elseif(DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
    elseif(NOT DEFINED arg_${sources} OR NOT DEFINED arg_NAME)
        message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION}: give ${sources} and NAME")
    elseif("RECIPE" IN_LIST arg_KEYWORDS_MISSING_VALUES)
        message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION}: RECIPE needs a file")
    elseif(NOT arg_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
        message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION}: NAME '${arg_NAME}' is not a C identifier")
    elseif(TARGET ${target}.${arg_NAME})
        message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION}: ${target} has a shader named ${arg_NAME} already")
    endif()

    set(program whittle::whittle)
    if(TARGET whittle::host)
        set(program whittle::host)
    elseif(CMAKE_CROSSCOMPILING AND NOT TARGET whittle::whittle)
        message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION}: set WHITTLE_HOST_PROGRAM to a whittle that runs on this machine")
    endif()

    list(TRANSFORM arg_DEFINES REPLACE "^-D" "")
    set(folders "")
    foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
        if(folder MATCHES "^[^$<>]*$")
            cmake_path(ABSOLUTE_PATH folder NORMALIZE)
        endif()
        list(APPEND folders "${folder}")
    endforeach()
    # A generator expression may give no item, or several. In a property, a comma or a > stays text.
    set(flags "")
    foreach(flag D I)
        set(items "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target}.${arg_NAME},WHITTLE_${flag}>>")
        list(APPEND flags "$<$<NOT:$<STREQUAL:$<JOIN:${items},>,>>:-${flag}$<JOIN:${items},$<SEMICOLON>-${flag}>>")
    endforeach()

    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.shaders")
    get_property(has_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
    if(has_configurations)
        string(APPEND folder "/$<CONFIG>")
    endif()
    set(stem "${folder}/${arg_NAME}")
endmacro()

# Has the target depend on the header, and find it.
macro(_whittle_end)
    # A target of its own, since <target> may come from another folder.
    add_custom_target(${target}.${arg_NAME} DEPENDS "${stem}.h")
    set_target_properties(${target}.${arg_NAME} PROPERTIES WHITTLE_D "${arg_DEFINES}" WHITTLE_I "${folders}")
    add_dependencies(${target} ${target}.${arg_NAME})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "INTERFACE_LIBRARY")
        target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
    else()
        target_include_directories(${target} PRIVATE "${folder}")
    endif()
endmacro()

function(whittle_add_shader target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "HOIST;CHECK;PROVE" "SOURCE;NAME;RECIPE" "DEFINES;INCLUDE_DIRECTORIES;OPTIONS")
    _whittle_begin(SOURCE)
    cmake_path(ABSOLUTE_PATH arg_SOURCE NORMALIZE)
    if(arg_HOIST)
        list(APPEND flags --hoist)
    endif()
    if(DEFINED arg_RECIPE)
        cmake_path(ABSOLUTE_PATH arg_RECIPE NORMALIZE)
        list(APPEND flags --recipe "${arg_RECIPE}")
    endif()
    list(APPEND flags ${arg_OPTIONS})

    add_custom_command(
        OUTPUT "${stem}.h"
        COMMAND ${CMAKE_COMMAND} -E make_directory "${folder}"
        COMMAND ${program} build "${arg_SOURCE}" "${flags}" --header ${arg_NAME} -o "${stem}.h" -MF "${stem}.d"
        DEPENDS ${program} $<TARGET_FILE:${program}> "${arg_SOURCE}" ${arg_RECIPE}
        DEPFILE "${stem}.d"
        COMMENT "Building the shader ${arg_NAME}"
        COMMAND_EXPAND_LISTS VERBATIM)
    _whittle_end()

    if(arg_CHECK)
        # The same flags give the same module, so this checks the one in the header.
        add_test(NAME ${target}.${arg_NAME}
            COMMAND ${program} build "${arg_SOURCE}" "${flags}" --check -o "${stem}.checked.spv"
            COMMAND_EXPAND_LISTS)
    endif()
    if(arg_PROVE)
        add_test(NAME ${target}.${arg_NAME}.proof
            COMMAND ${program} build "${arg_SOURCE}" "${flags}" --prove -o "${stem}.proved.spv"
            COMMAND_EXPAND_LISTS)
    endif()
endfunction()

function(whittle_add_pipeline target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "CHECK" "NAME" "SOURCES;DEFINES;INCLUDE_DIRECTORIES;OPTIONS")
    _whittle_begin(SOURCES)
    set(stages "")
    foreach(stage IN LISTS arg_SOURCES)
        cmake_path(ABSOLUTE_PATH stage NORMALIZE)
        list(APPEND stages "${stage}")
    endforeach()
    list(APPEND flags ${arg_OPTIONS})

    add_custom_command(
        OUTPUT "${stem}.h"
        COMMAND ${program} link ${stages} "${flags}" --header ${arg_NAME} --out-dir "${folder}" -MF "${stem}.d"
        DEPENDS ${program} $<TARGET_FILE:${program}> ${stages}
        DEPFILE "${stem}.d"
        COMMENT "Linking the pipeline ${arg_NAME}"
        COMMAND_EXPAND_LISTS VERBATIM)
    _whittle_end()

    if(arg_CHECK)
        add_test(NAME ${target}.${arg_NAME} COMMAND ${program} check --pipeline ${stages} "${flags}" COMMAND_EXPAND_LISTS)
    endif()
endfunction()

cmake_policy(POP)
