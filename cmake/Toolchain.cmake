# Language level, warnings, and the tools that make a build fast where they are installed.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The libraries are static, and often end up inside a shared one, which should not export them.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL AND NOT MSVC)
    set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
    set(CMAKE_CXX_FLAGS_DEBUG "-O1 -g1")
    find_program(WHITTLE_CCACHE ccache)
    if(WHITTLE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
        # With paths that are relative to the sources, checkouts share their objects.
        set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${WHITTLE_CCACHE})
        set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
    endif()
    if(NOT CMAKE_CROSSCOMPILING)
        include(CheckLinkerFlag)
        check_linker_flag(CXX -fuse-ld=mold WHITTLE_HAS_MOLD)
    endif()
    if(WHITTLE_HAS_MOLD)
        add_link_options(-fuse-ld=mold)
    endif()
endif()

# A project that fetches whittle runs it on every shader, also in its own debug builds. Its flags for floats
# must not reach the constant folder.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT MSVC)
    add_compile_options("$<$<NOT:$<CONFIG:Release,RelWithDebInfo,MinSizeRel>>:-O2;-DNDEBUG>" -fno-fast-math)
endif()

if(MSVC)
    add_compile_options(/utf-8 /bigobj)
else()
    # Constant folding must round each operation on its own, on every host.
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wconversion;-ffp-contract=off>")
    if(CMAKE_SIZEOF_VOID_P EQUAL 4)
        include(CheckCXXSymbolExists)
        check_cxx_symbol_exists(__i386__ "" WHITTLE_IS_I386)
        add_compile_options("$<$<BOOL:${WHITTLE_IS_I386}>:-msse2;-mfpmath=sse>")
    endif()
    if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        # GCC cannot align the stack for AVX on Windows, but moves its vectors as if it had.
        add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj;-Wa,-muse-unaligned-vector-move>")
    endif()
    if(WHITTLE_WERROR)
        add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror>)
    endif()
endif()

# For add_library and add_subdirectory: a project that fetches whittle builds such a target only if it links to it.
set(unless_used "")
if(NOT PROJECT_IS_TOP_LEVEL AND NOT WHITTLE_INSTALL)
    set(unless_used EXCLUDE_FROM_ALL)
endif()

# The kernels' C structs end in members for which 0 is the default. After this, a folder's new targets may leave
# them out of an initializer.
macro(whittle_allow_short_initializers)
    add_compile_options($<$<CXX_COMPILER_ID:GNU,Clang>:-Wno-missing-field-initializers>)
endmacro()

if(WHITTLE_SANITIZE)
    add_compile_options(-fsanitize=${WHITTLE_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
    # Instrumented code gives GCC false alarms of this kind.
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    add_link_options(-fsanitize=${WHITTLE_SANITIZE})
endif()
