add_executable(whittle
    as.cpp
    astc.cpp
    bench.cpp
    build.cpp
    check.cpp
    command.cpp
    comparison.cpp
    cost.cpp
    counted_input.cpp
    dis.cpp
    isa.cpp
    main.cpp
    mutate.cpp
    parser.cpp
    reflect.cpp
    run.cpp
    shared_options.cpp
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
    whittle_mutate)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS WHITTLE_VERSION="${PROJECT_VERSION}")
if(MSVC)
    target_link_options(whittle PRIVATE /STACK:67108864) # see prepare_process
else()
    # CLI11 takes long to optimize, and runs once.
    set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
