add_executable(whittle
    as.cpp
    astc.cpp
    bench.cpp
    build.cpp
    build_comparison.cpp
    build_line.cpp
    check.cpp
    command.cpp
    comparison.cpp
    cost.cpp
    counted_input.cpp
    dis.cpp
    glslang.cpp
    glslc.cpp
    isa.cpp
    link.cpp
    main.cpp
    manual.cpp
    mutate.cpp
    parser.cpp
    passes.cpp
    pipeline_commands.cpp
    prove.cpp
    reflect.cpp
    run.cpp
    shared_options.cpp
    spirv_opt.cpp
    stand_in.cpp
    tune.cpp
    val.cpp
    vic.cpp)
target_link_libraries(whittle PRIVATE
    CLI11::CLI11
    whittle_amdgpu
    whittle_check
    whittle_script
    whittle_cost
    whittle_driver
    whittle_kernel_run
    whittle_mutate
    whittle_prove
    whittle_search
    whittle_tune)
add_executable(whittle::whittle ALIAS whittle)

# The program tells by its name whose command line it is given.
if(WIN32)
    set(second_name copy $<TARGET_FILE:whittle>)
else()
    set(second_name create_symlink $<TARGET_FILE_NAME:whittle>)
endif()
foreach(name glslang glslc opt)
    add_custom_command(TARGET whittle POST_BUILD
        COMMAND ${CMAKE_COMMAND} -E ${second_name} $<TARGET_FILE_DIR:whittle>/whittle-${name}${CMAKE_EXECUTABLE_SUFFIX}
        VERBATIM)
endforeach()

whittle_prepare_program(whittle)
if(NOT MSVC)
    # CLI11 takes long to optimize, and runs once.
    set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
