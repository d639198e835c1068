# whittle_astc_shaders(LIST NAME) builds NAME.comp in its four forms.
macro(whittle_astc_shaders list name)
    set(source ${PROJECT_SOURCE_DIR}/kernels/astc/${name}.comp)
    whittle_shader(${list} ${name}_ldr_buffer ${source})
    whittle_shader(${list} ${name}_ldr_image ${source} TO_IMAGE)
    whittle_shader(${list} ${name}_hdr_buffer ${source} HDR)
    whittle_shader(${list} ${name}_hdr_image ${source} HDR TO_IMAGE)
endmacro()

whittle_astc_shaders(shaders astc)
whittle_kernel(astc
    cpu.cpp decoder.cpp endpoints.cpp format.cpp level.cpp reference.cpp sequence.cpp shaders.cpp tables.cpp
    ${shaders})
