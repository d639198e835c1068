whittle_shader(shaders vic_aligned vic.comp)
whittle_shader(shaders vic_interleaved vic.comp INTERLEAVED)
whittle_shader(shaders vic_aligned_yuv vic.comp TO_YUV)
whittle_shader(shaders vic_unaligned vic.comp UNALIGNED)
whittle_shader(shaders vic_unaligned_yuv vic.comp UNALIGNED TO_YUV)
whittle_kernel(vic
    compositor.cpp config.cpp conversion.cpp cpu.cpp job.cpp library.cpp plan.cpp reference.cpp rows.cpp shaders.cpp
    ${shaders})
if(NOT MSVC)
    set_source_files_properties(cpu.cpp rows.cpp PROPERTIES COMPILE_OPTIONS -O3) # their loops must become vector code
endif()
