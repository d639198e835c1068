# The target whittle-amalgamation makes the folder amalgamation/, which is the run-time library as one source file
# with its public headers and a meson.build, and packs it as packages/whittle-VERSION-amalgamation.tar.gz.
set(sources "")
foreach(layer IN LISTS WHITTLE_RUN_TIME_LAYERS)
    get_target_property(folder whittle_${layer} SOURCE_DIR)
    get_target_property(files whittle_${layer} SOURCES)
    list(FILTER files INCLUDE REGEX "\\.cpp$")
    list(TRANSFORM files PREPEND ${folder}/)
    list(APPEND sources ${files})
endforeach()

set(joined ${PROJECT_BINARY_DIR}/generated/whittle.cpp)
add_custom_command(
    OUTPUT ${joined}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/amalgamate.py ${joined} ${PROJECT_SOURCE_DIR}/src
            ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/generated ${WHITTLE_ABSEIL_DIR} ${WHITTLE_FP16_DIR}
            ${WHITTLE_FAST_FLOAT_DIR} -- ${sources}
    DEPENDS ${CMAKE_CURRENT_LIST_DIR}/amalgamate.py whittle-grammar
    DEPFILE ${joined}.d
    COMMENT "Joining the run-time library's sources"
    VERBATIM)

set(headers coverage.h diagnostic.hpp link.h link.hpp optimize.h optimize.hpp specialize.h specialize.hpp subroutines.h
            version.h)
list(TRANSFORM headers PREPEND ${PROJECT_SOURCE_DIR}/include/whittle/)
set(folder ${PROJECT_BINARY_DIR}/amalgamation)
set(archive ${PROJECT_BINARY_DIR}/packages/whittle-${PROJECT_VERSION}-amalgamation.tar.gz)
add_custom_target(whittle-amalgamation
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}/include/whittle ${PROJECT_BINARY_DIR}/packages
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${headers} ${folder}/include/whittle
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${joined} ${PROJECT_SOURCE_DIR}/meson.build ${PROJECT_SOURCE_DIR}/LICENSE
            ${CMAKE_CURRENT_LIST_DIR}/NOTICE ${folder}
    COMMAND ${CMAKE_COMMAND} -E chdir ${folder} ${CMAKE_COMMAND} -E tar czf ${archive} whittle.cpp include meson.build
            LICENSE NOTICE
    DEPENDS ${joined}
    VERBATIM)
