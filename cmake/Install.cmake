# What `cmake --install` and CPack put where. The result can be moved, and needs nothing of the build.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/whittle)
set(private_dir ${CMAKE_INSTALL_LIBDIR}/whittle)
set(made ${PROJECT_BINARY_DIR}/install)

install(TARGETS whittle_library whittle_optimize whittle_shared EXPORT whittle)
install(FILES cmake/WhittleAddShader.cmake DESTINATION ${package_dir})
install(DIRECTORY include/whittle TYPE INCLUDE)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN build EXCLUDE)
set(pc_libraries whittle)

if(WHITTLE_PROGRAM)
    install(TARGETS whittle whittle_shaderc EXPORT whittle)
    install(PROGRAMS $<TARGET_FILE_DIR:whittle>/whittle-glslang${CMAKE_EXECUTABLE_SUFFIX}
                     $<TARGET_FILE_DIR:whittle>/whittle-glslc${CMAKE_EXECUTABLE_SUFFIX}
                     $<TARGET_FILE_DIR:whittle>/whittle-opt${CMAKE_EXECUTABLE_SUFFIX} TYPE BIN)

    # Khronos libraries that are not the system's come along.
    if(khronos_prefix AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
        file(RELATIVE_PATH to_private ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/whittle)
        set_target_properties(whittle PROPERTIES INSTALL_RPATH $ORIGIN/${to_private})
        set_target_properties(whittle_shaderc PROPERTIES INSTALL_RPATH $ORIGIN/whittle)
        install(CODE "
            file(GET_RUNTIME_DEPENDENCIES EXECUTABLES [[$<TARGET_FILE:whittle>]] RESOLVED_DEPENDENCIES_VAR needed
                 CONFLICTING_DEPENDENCIES_PREFIX twice)
            foreach(name IN LISTS twice_FILENAMES)
                list(APPEND needed \${twice_\${name}})
            endforeach()
            foreach(library IN LISTS needed)
                string(FIND \"\${library}\" [[${khronos_prefix}/]] at)
                if(at EQUAL 0)
                    cmake_path(NORMAL_PATH library)
                    file(INSTALL \"\${library}\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${private_dir}\"
                         FOLLOW_SYMLINK_CHAIN)
                endif()
            endforeach()")
        install(DIRECTORY ${khronos_prefix}/share/licenses TYPE DOC OPTIONAL)
    elseif(WIN32)
        install(FILES $<TARGET_RUNTIME_DLLS:whittle> TYPE BIN)
    endif()

    # whittle::execute validates, with the SPIRV-Tools that it was compiled against.
    get_target_property(validator SPIRV-Tools IMPORTED_IMPLIB_RELEASE)
    if(NOT validator)
        get_target_property(validator SPIRV-Tools LOCATION)
    endif()
    cmake_path(GET validator FILENAME validator_name)
    install(FILES ${validator} DESTINATION ${private_dir})
    target_link_libraries(whittle_execute INTERFACE $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${private_dir}/${validator_name}>)
    install(TARGETS whittle_execute EXPORT whittle)

    # whittle_printed(FOLDER FILE ARGUMENT...) installs what the program prints.
    function(whittle_printed folder file)
        install(CODE "execute_process(COMMAND [[$<TARGET_FILE:whittle>]] ${ARGN} OUTPUT_FILE [[${made}/${file}]]
                                      COMMAND_ERROR_IS_FATAL ANY)")
        install(FILES ${made}/${file} DESTINATION ${folder})
    endfunction()
    if(NOT CMAKE_CROSSCOMPILING)
        foreach(name whittle whittle-glslang whittle-glslc whittle-opt)
            whittle_printed(${CMAKE_INSTALL_MANDIR}/man1 ${name}.1 --man)
        endforeach()
        whittle_printed(${CMAKE_INSTALL_DATADIR}/bash-completion/completions whittle "--completion bash")
        whittle_printed(${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions _whittle "--completion zsh")
        whittle_printed(${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d whittle.fish "--completion fish")
    endif()
endif()

if(TARGET whittle_astc)
    foreach(name astc vic)
        install(TARGETS whittle_${name} EXPORT whittle-kernels)
        install(FILES $<TARGET_PROPERTY:whittle_${name},WHITTLE_MODULES> DESTINATION ${CMAKE_INSTALL_DATADIR}/whittle/${name})
        list(APPEND pc_libraries whittle_${name})
    endforeach()
    install(DIRECTORY kernels/astc kernels/common kernels/vic DESTINATION ${CMAKE_INSTALL_DATADIR}/whittle
            FILES_MATCHING PATTERN *.glsl PATTERN *.comp)
    install(EXPORT whittle-kernels NAMESPACE whittle:: FILE whittle-kernels-config.cmake
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/whittle-kernels)
endif()

install(EXPORT whittle NAMESPACE whittle:: FILE whittle-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(${made}/whittle-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/whittle-config.cmake ${made}/whittle-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
list(APPEND pc_libraries ${WHITTLE_CXX_RUNTIME})
list(TRANSFORM pc_libraries PREPEND -l)
list(JOIN pc_libraries " " pc_libraries)
configure_file(cmake/whittle.pc.in ${made}/whittle.pc @ONLY)
install(FILES ${made}/whittle.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    if(WIN32)
        set(CPACK_GENERATOR ZIP)
    elseif(EXISTS /etc/debian_version)
        list(APPEND CPACK_GENERATOR DEB)
    endif()
    set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
    set(CPACK_PACKAGE_CONTACT "The whittle project")
    set(CPACK_PACKAGE_DESCRIPTION "A compiler and optimizer for GLSL and SPIR-V, which can stand in for glslc and spirv-opt.")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libvulkan1, libvulkan-dev")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS llvm-19)
    include(CPack)
endif()
