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
    return {level.texels.row_pitch / texel_size(job.format.profile),
            static_cast<std::uint32_t>(level.texels.layer_pitch / level.texels.row_pitch), level.layers};
}

std::span<std::uint8_t> bytes_of(void* data, std::size_t size) {
    return {static_cast<std::uint8_t*>(data), size};
}

}  // namespace

std::span<const std::uint32_t> plain_shader_for(whittle_astc_profile profile, whittle_astc_output output) {
    const std::span<const std::uint32_t> builds[2][2] = {{plain_ldr_buffer, plain_ldr_image},
                                                         {plain_hdr_buffer, plain_hdr_image}};
    return builds[profile == WHITTLE_ASTC_HDR ? 1 : 0][output];
}

std::string run_on_executor(const Case& job, whittle_astc_output output, std::span<const std::uint32_t> spirv,
                            std::uint32_t subgroup_size) {
    const std::array<std::uint32_t, 4> constants = constants_of(job.format, 1024);
    const Specialization values[] = {{0, std::to_string(constants[0])},
                                     {1, std::to_string(constants[1])},
                                     {2, constants[2] != 0 ? "true" : "false"},
                                     {3, std::to_string(constants[3])}};
    std::vector<Diagnostic> warnings;
    const exec::Program program(spirv::specialize(spirv::Binary(spirv), values, warnings), "main");

    std::string blocks = job.blocks;
    std::vector<std::uint32_t> table_words(tables().begin(), tables().end());
    std::string texels(job.texels_size, kGuard);
    const bool is_hdr = job.format.profile == WHITTLE_ASTC_HDR;
    for (const whittle_astc_level& given : job.levels) {
        Level level;
        kernels::require(resolve(job.format, given, blocks.size(), texels.size(), level));
        Parameters parameters = parameters_of(level, job.format.profile, 0, 0);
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
            bind(2, &texels[given.texels.offset], given.texels.layer_pitch * given.layers).image = {
                workload::Channel::Uint, 4, is_hdr ? 2U : 1U, {size.width, size.height, 1}, size.depth};
        }
        const VkExtent3D groups = groups_of(level);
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
        const bool is_hdr = job.format.profile == WHITTLE_ASTC_HDR;
        std::vector<VkImageView> views;
        std::vector<VkBufferImageCopy> regions;
        for (const whittle_astc_level& level : job.levels) {
            const kernels::Image& image = images.emplace_back(gpu.image(
                is_hdr ? VK_FORMAT_R16G16B16A16_SFLOAT : VK_FORMAT_R8G8B8A8_UNORM, image_size(job, level)));
            views.push_back(image.view(is_hdr ? VK_FORMAT_R16G16B16A16_UINT : VK_FORMAT_R8G8B8A8_UINT, 0));
            regions.push_back(image.region(0, level.texels.offset));
            vkCmdCopyBufferToImage(gpu.commands(), texels.handle, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                                   &regions.back());
        }
        gpu.barrier();
        decoder.record(job.format, job.levels, blocks, nullptr, views.data());
        gpu.barrier();
        for (std::size_t i = 0; i < images.size(); ++i)
            vkCmdCopyImageToBuffer(gpu.commands(), images[i].handle, VK_IMAGE_LAYOUT_GENERAL, texels.handle,
                                   1, &regions[i]);
    }
    gpu.download(texels, result);
    return result;
}

}  // namespace whittle::astc
