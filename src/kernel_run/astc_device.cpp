#include "kernel_run/astc_device.hpp"

namespace whittle::astc {

DeviceDecoder::DeviceDecoder(kernels::Gpu& gpu, ShaderSource shaders, Tuning tuning)
    : gpu_(gpu), shaders_(std::move(shaders)), decoder_(tuning), objects_(gpu.context()) {
    const auto in_driver = enter_driver();
    kernels::require(decoder_.open(gpu.handles(), gpu.commands()));
    gpu.submit();
    for (const whittle_astc_output output : {WHITTLE_ASTC_TO_BUFFER, WHITTLE_ASTC_TO_IMAGE})
        sets_[output] = gpu.sets(objects_, decoder_.set_layout(output), kMostLevels);
}

void DeviceDecoder::record(whittle_astc_format format, std::span<const whittle_astc_level> levels,
                           const kernels::Buffer& blocks, const kernels::Buffer* texels,
                           const VkImageView* views, bool views_are_unorm) {
    if (levels.size() > kMostLevels) throw Error("a job has too many levels");
    const whittle_astc_output output = texels            ? WHITTLE_ASTC_TO_BUFFER
                                       : views_are_unorm ? WHITTLE_ASTC_TO_UNORM_IMAGE
                                                         : WHITTLE_ASTC_TO_IMAGE;
    const auto shader = shaders_(target_of(format), output);
    const auto in_driver = enter_driver();
    kernels::require(decoder_.prepare(format, output, shader));
    const whittle_astc_job job{format,
                               static_cast<std::uint32_t>(levels.size()),
                               levels.data(),
                               sets_[texels ? 0 : 1].data(),
                               blocks.handle,
                               blocks.size,
                               texels ? texels->handle : VK_NULL_HANDLE,
                               texels ? texels->size : 0,
                               views,
                               views_are_unorm};
    kernels::require(decoder_.record(gpu_.commands(), job));
}

}  // namespace whittle::astc
