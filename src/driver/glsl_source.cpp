#include "driver/glsl_source.hpp"

#include "support/error.hpp"

#include <spirv_cross/spirv_glsl.hpp>

namespace whittle::driver {

std::string glsl_source(spirv::WordSpan words) try {
    spirv_cross::CompilerGLSL compiler(words.data(), words.size());
    if (compiler.get_entry_points_and_stages().size() != 1)
        throw Error("--emit-glsl needs a module with one entry point");
    spirv_cross::CompilerGLSL::Options options;
    options.version = 460;
    options.vulkan_semantics = true;
    // Else it writes a load out again at each use.
    options.force_temporary = true;
    compiler.set_common_options(options);
    return compiler.compile();
} catch (const spirv_cross::CompilerError& error) {
    throw Error(std::string("SPIRV-Cross cannot write it as GLSL: ") + error.what());
}

}  // namespace whittle::driver
