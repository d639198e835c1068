// What a driver says of a shader that it has compiled, through VK_KHR_pipeline_executable_properties.
#pragma once

#include "vulkan/device.hpp"

namespace whittle::vulkan {

/// For a valid compute, vertex or fragment shader; `entry` may be empty if it has only one. A vertex shader
/// is linked to a fragment shader that reads all its outputs, and a fragment shader to a vertex shader that
/// writes all its inputs. Throws Unsupported if the device lacks the extension, or what the shader needs.
std::vector<Executable> statistics(const Device& device, spirv::WordSpan module,
                                   const std::string& entry = {});

/// The pipeline that `statistics` compiles, and what it rests on.
struct Specimen {
    Layout layout;
    Pipeline pipeline;  ///< its first stage is the shader
    std::vector<spirv::Words> modules;
};

Specimen make_specimen(spirv::WordSpan module, const std::string& entry);

}  // namespace whittle::vulkan
