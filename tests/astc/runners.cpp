#include "runners.hpp"

#include "astc/tables.hpp"
#include "exec/program.hpp"
#include "spirv/edit.hpp"

#include "plain_hdr_buffer.h"
#include "plain_hdr_image.h"
#include "plain_ldr_buffer.h"
#include "plain_ldr_image.h"

namespace whittle::astc {
namespace {

/// The depth counts layers.
VkExtent3D image_size(const Case& job, const whittle_astc_level& level) {
    return {level.texels.row_pitch / element_size(target_of(job.format)),
            static_cast<std::uint32_t>(level.texels.layer_pitch / level.texels.row_pitch),
            level.layers * std::max(level.depth, 1U)};
}

std::span<std::uint8_t> bytes_of(void* data, std::size_t size) {
    return {static_cast<std::uint8_t*>(data), size};
}

}  // namespace

VkFormat view_format(whittle_astc_target target) {
    return std::array{VK_FORMAT_R8G8B8A8_UINT, VK_FORMAT_R16G16B16A16_UINT, VK_FORMAT_R32_UINT,
                      VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32B32A32_UINT}[std::min(target, WHITTLE_ASTC_BC3)];
}

std::span<const std::uint32_t> plain_shader_for(whittle_astc_target target, whittle_astc_output output) {
    const std::span<const std::uint32_t> builds[2][2] = {{plain_ldr_buffer, plain_ldr_image},
                                                         {plain_hdr_buffer, plain_hdr_image}};
    return builds[has_halves(target) ? 1 : 0][output];
}

std::string run_on_executor(const Case& job, whittle_astc_output output, std::span<const std::uint32_t> spirv,
                            std::uint32_t subgroup_size, Tuning tuning) {
    const std::array constants = constants_of(job.format, 1024, tuning);
    const Specialization values[] = {
        {0, std::to_string(constants[0])},         {1, std::to_string(constants[1])},
        {2, constants[2] != 0 ? "true" : "false"}, {3, std::to_string(constants[3])},
        {4, std::to_string(constants[4])},         {5, constants[5] != 0 ? "true" : "false"}};
    std::vector<Diagnostic> warnings;
    const exec::Program program(spirv::specialize(spirv::Binary(spirv), values, warnings), "main");

    std::string blocks = job.blocks;
    std::vector<std::uint32_t> table_words(tables().begin(), tables().end());
    std::string texels(job.texels_size, kGuard);
    const whittle_astc_target target = target_of(job.format);
    const std::uint32_t channel_size = target == WHITTLE_ASTC_NATIVE    ? 1
                                       : target == WHITTLE_ASTC_FLOAT16 ? 2
                                                                        : 4;
    for (const whittle_astc_level& given : job.levels) {
        Level level;
        kernels::require(resolve(job.format, given, blocks.size(), texels.size(), level));
        Parameters parameters = parameters_of(level, job.format, 0, 0);
        exec::Resources resources;
        resources.push_constants = bytes_of(&parameters, sizeof(parameters));
        const auto bind = [&](std::uint32_t binding, void* data, std::size_t size) -> exec::Descriptor& {
            exec::Descriptor& descriptor = resources.bindings[{0, binding}].emplace_back();
            descriptor.memory.bytes = bytes_of(data, size);
            return descriptor;
        };
        bind(0, blocks.data(), level.blocks.offset + level.blocks.size);
        bind(1, table_words.data(), tables().size_bytes());
        if (output == WHITTLE_ASTC_TO_BUFFER) {
            bind(2, texels.data(), texels.size());
        } else {
            const VkExtent3D size = image_size(job, given);
            bind(2, &texels[given.texels.offset], given.texels.layer_pitch * size.depth).image = {
                output == WHITTLE_ASTC_TO_IMAGE ? workload::Channel::Uint : workload::Channel::Unorm,
                element_size(target) / channel_size,
                channel_size,
                {size.width, size.height, 1},
                size.depth};
        }
        const VkExtent3D groups = groups_of(level, job.format, tuning);
        exec::RunOptions options;
        options.subgroup_size = subgroup_size;
        const exec::Outcome outcome =
            program.dispatch(resources, {groups.width, groups.height, groups.depth}, options);
        if (!outcome.faults.empty()) throw Error(job.name() + ": " + outcome.faults[0].diagnostic.message);
    }
    return texels;
}

std::string run_on_device(const Case& job, whittle_astc_output output, kernels::Gpu& gpu,
                          DeviceDecoder& decoder) {
    std::string result(job.texels_size, kGuard);
    const kernels::Buffer blocks = gpu.upload(job.blocks);
    const kernels::Buffer texels = gpu.upload(result);
    std::vector<kernels::Image> images;
    if (output == WHITTLE_ASTC_TO_BUFFER) {
        decoder.record(job.format, job.levels, blocks, &texels);
    } else {
        const bool is_unorm = output == WHITTLE_ASTC_TO_UNORM_IMAGE;
        const VkFormat format = is_unorm ? VK_FORMAT_R8G8B8A8_UNORM : view_format(target_of(job.format));
        std::vector<VkImageView> views;
        std::vector<VkBufferImageCopy> regions;
        for (const whittle_astc_level& level : job.levels) {
            const kernels::Image& image = images.emplace_back(gpu.image(format, image_size(job, level)));
            views.push_back(image.view(format, 0));
            regions.push_back(image.region(0, level.texels.offset));
            vkCmdCopyBufferToImage(gpu.commands(), texels.handle, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                                   &regions.back());
        }
        gpu.barrier();
        decoder.record(job.format, job.levels, blocks, nullptr, views.data(), is_unorm);
        gpu.barrier();
        for (std::size_t i = 0; i < images.size(); ++i)
            vkCmdCopyImageToBuffer(gpu.commands(), images[i].handle, VK_IMAGE_LAYOUT_GENERAL, texels.handle,
                                   1, &regions[i]);
    }
    gpu.download(texels, result);
    return result;
}

}  // namespace whittle::astc
