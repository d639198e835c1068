# whittle_astc_shader(LIST NAME TARGET [DEFINE...]) builds NAME.comp for a buffer and for an image.
macro(whittle_astc_shader list name target)
    set(source ${PROJECT_SOURCE_DIR}/kernels/astc/${name}.comp)
    whittle_shader(${list} ${name}_${target}_buffer ${source} ${ARGN})
    whittle_shader(${list} ${name}_${target}_image ${source} ${ARGN} TO_IMAGE)
endmacro()

whittle_astc_shader(shaders astc ldr)
whittle_astc_shader(shaders astc hdr HDR)
whittle_astc_shader(shaders astc rgb9e5 HDR RGB9E5)
whittle_astc_shader(shaders astc bc1 BC=1)
whittle_astc_shader(shaders astc bc3 BC=3)
whittle_astc_shader(shaders astc bc6h HDR BC=6)
whittle_astc_shader(shaders astc bc7 BC=7)
whittle_shader(shaders astc_ldr_unorm astc.comp TO_IMAGE UNORM)
whittle_kernel(astc
    cpu.cpp decoder.cpp endpoints.cpp format.cpp guest.cpp level.cpp reference.cpp rows.cpp sequence.cpp shaders.cpp
    tables.cpp transcode.cpp
    ${shaders})
if(NOT MSVC AND NOT WHITTLE_SANITIZE)
    set_source_files_properties(transcode.cpp PROPERTIES COMPILE_OPTIONS -O3) # its loops over four lanes must unroll
endif()
