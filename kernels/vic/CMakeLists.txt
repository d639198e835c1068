whittle_shader(shaders vic_move_whole move.comp WHOLE)
whittle_shader(shaders vic_move move.comp)
whittle_shader(shaders vic_aligned vic.comp)
whittle_shader(shaders vic_interleaved vic.comp INTERLEAVED)
whittle_shader(shaders vic_aligned_yuv vic.comp TO_YUV)
whittle_shader(shaders vic_unaligned vic.comp UNALIGNED)
whittle_shader(shaders vic_unaligned_interleaved vic.comp UNALIGNED INTERLEAVED)
whittle_shader(shaders vic_blending vic.comp UNALIGNED BLENDS)
whittle_shader(shaders vic_unaligned_yuv vic.comp UNALIGNED BLENDS TO_YUV)
whittle_shader(shaders vic_magnify magnify.comp)
whittle_shader(shaders vic_bilinear scale.comp TAPS=2u)
whittle_shader(shaders vic_single_bicubic scale.comp TAPS=4u SINGLE)
whittle_shader(shaders vic_bicubic scale.comp TAPS=4u)
whittle_shader(shaders vic_general general.comp)
whittle_kernel(vic
    build.cpp colour_space.cpp compositor.cpp config.cpp conversion.cpp cpu.cpp format.cpp image.cpp job.cpp library.cpp
    pairs.cpp parameters.cpp plan.cpp reference.cpp rows.cpp shaders.cpp
    ${shaders})
if(NOT MSVC)
    set_source_files_properties(cpu.cpp rows.cpp PROPERTIES COMPILE_OPTIONS -O3) # their loops must become vector code
endif()
