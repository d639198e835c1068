# A cross build compiles shaders with whittle::host, a whittle for this machine: the one in WHITTLE_HOST_PROGRAM, or
# else this version on the PATH, or else one that is built from these sources when a shader first needs it.
set(WHITTLE_HOST_PROGRAM "" CACHE FILEPATH "A whittle that runs on this machine, for a cross build's shaders")
add_executable(whittle::host IMPORTED GLOBAL)

set(host "${WHITTLE_HOST_PROGRAM}")
if(NOT host)
    find_program(whittle_on_path whittle NO_CACHE NO_CMAKE_PATH NO_CMAKE_FIND_ROOT_PATH)
    if(whittle_on_path)
        execute_process(COMMAND ${whittle_on_path} --version OUTPUT_VARIABLE said ERROR_QUIET)
        if(said MATCHES "^whittle ${PROJECT_VERSION}\r?\n")
            set(host ${whittle_on_path})
        endif()
    endif()
elseif(NOT EXISTS "${host}")
    message(FATAL_ERROR "WHITTLE_HOST_PROGRAM is ${host}, but there is no such file")
endif()

if(NOT host)
    set(host_build ${PROJECT_BINARY_DIR}/host)
    set(host ${host_build}/bin/whittle)
    if(CMAKE_HOST_WIN32)
        string(APPEND host .exe)
    endif()
    # These name the target's tools.
    set(unset CC CXX CFLAGS CXXFLAGS LDFLAGS CMAKE_TOOLCHAIN_FILE)
    list(TRANSFORM unset PREPEND --unset=)
    string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
    include(ExternalProject)
    ExternalProject_Add(whittle-for-host
        SOURCE_DIR ${PROJECT_SOURCE_DIR}
        BINARY_DIR ${host_build}
        CONFIGURE_COMMAND ${CMAKE_COMMAND} -E env ${unset} ${CMAKE_COMMAND} -S <SOURCE_DIR> -B <BINARY_DIR> -G ${generator}
            -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DCMAKE_BUILD_TYPE=Release -DWHITTLE_TESTS=OFF -DWHITTLE_INSTALL=OFF
            -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE=<BINARY_DIR>/bin -DWHITTLE_WERROR=OFF
        BUILD_COMMAND ${CMAKE_COMMAND} --build <BINARY_DIR> --config Release --target whittle
        BUILD_ALWAYS ON
        BUILD_BYPRODUCTS ${host}
        INSTALL_COMMAND ""
        EXCLUDE_FROM_ALL ON
        USES_TERMINAL_BUILD ON)
    add_dependencies(whittle::host whittle-for-host)
endif()
message(STATUS "whittle for this machine: ${host}")
set_target_properties(whittle::host PROPERTIES IMPORTED_LOCATION "${host}" CROSSCOMPILING_EMULATOR "")
