// What dispatching and drawing share: resources, pipelines and one command buffer.
#pragma once

#include "vulkan/device.hpp"
#include "vulkan/resources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>

namespace whittle::vulkan {

/// Specialization constants, as a pipeline takes them.
struct Constants {
    explicit Constants(std::span<const Constant> values) {
        for (const Constant& constant : values) {
            const std::size_t offset = entries.size() * sizeof(Constant) + offsetof(Constant, bits);
            entries.push_back({constant.id, static_cast<std::uint32_t>(offset), sizeof(constant.bits)});
        }
        info = {static_cast<std::uint32_t>(entries.size()), entries.data(), values.size_bytes(),
                values.data()};
    }

    std::vector<VkSpecializationMapEntry> entries;
    VkSpecializationInfo info{};
};

class Commands {
public:
    Commands(const Device& on, const Layout& layout, std::chrono::duration<double> limit,
             VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_COMPUTE)
        : device(on),
          context(*on.context_),
          resources(context, layout, point),
          objects(context),
          timeout(limit) {
        auto pool = structure<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
        pool.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
        pool.queueFamilyIndex = context.family;
        auto buffer = structure<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
        buffer.commandPool =
            objects.create(vkCreateCommandPool, vkDestroyCommandPool, pool, "creating a command pool");
        buffer.commandBufferCount = 1;
        expect(vkAllocateCommandBuffers(context.device, &buffer, &commands), "allocating a command buffer");
        fence = objects.create(vkCreateFence, vkDestroyFence,
                               structure<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO),
                               "creating a fence");
    }

    VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, spirv::WordSpan module,
                                          const char* entry, const Constants& constants) {
        device.require(module);
        auto code = structure<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
        code.codeSize = module.size_bytes();
        code.pCode = module.data();
        auto info =
            structure<VkPipelineShaderStageCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO);
        info.stage = kind;
        info.module = objects.create(vkCreateShaderModule, vkDestroyShaderModule, code, "loading the module");
        info.pName = entry;
        info.pSpecializationInfo = constants.entries.empty() ? nullptr : &constants.info;
        return info;
    }

    /// Returns the pipeline's number.
    std::uint32_t keep(VkPipeline pipeline) {
        objects.own(pipeline, vkDestroyPipeline);
        pipelines.push_back(pipeline);
        return static_cast<std::uint32_t>(pipelines.size() - 1);
    }

    /// Starts a command buffer that uploads and binds everything.
    void begin(const Data& data) {
        if (context.stuck) throw Timeout(context.name + " is still busy with an earlier run");
        if (!std::ranges::equal(data.groups, context.limits().maxComputeWorkGroupCount, std::less_equal())) {
            throw Unsupported(
                fmt::format("cannot run on {}: more workgroups than maxComputeWorkGroupCount", context.name));
        }
        resources.write_host(data);
        auto info = structure<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
        info.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
        expect(vkBeginCommandBuffer(commands, &info), "recording commands");
        for (std::uint32_t i = 0; i < resources.count(); ++i) resources.upload(commands, i);
        resources.bind(commands, data);
        barrier();
    }

    void barrier() const {
        auto memory = structure<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
        memory.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
        memory.dstAccessMask =
            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT;
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                             VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory,
                             0, nullptr, 0, nullptr);
    }

    void bind(std::uint32_t pipeline) const {
        vkCmdBindPipeline(commands, resources.bind_point(), pipelines.at(pipeline));
    }

    void dispatch(const Extent& groups) const { vkCmdDispatch(commands, groups[0], groups[1], groups[2]); }

    /// Waits for as long as `runs` runs may take.
    void submit(std::size_t runs) {
        expect(vkEndCommandBuffer(commands), "recording commands");
        expect(vkResetFences(context.device, 1, &fence), "resetting a fence");
        auto info = structure<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
        info.commandBufferCount = 1;
        info.pCommandBuffers = &commands;
        expect(vkQueueSubmit(context.queue, 1, &info, fence), "submitting a run");
        const double nanoseconds = std::min(timeout.count() * static_cast<double>(runs) * 1e9, 1e18);
        const VkResult result =
            vkWaitForFences(context.device, 1, &fence, VK_TRUE, static_cast<std::uint64_t>(nanoseconds));
        if (result == VK_TIMEOUT) {
            context.stuck = true;
            throw Timeout(fmt::format("a run on {} did not end within {} s", context.name, timeout.count()));
        }
        expect(result, "waiting for a run");
    }

    /// Submits one run, and returns the bytes of each resource after it.
    std::vector<Bytes> finish() {
        barrier();
        for (std::uint32_t i = 0; i < resources.count(); ++i) resources.download(commands, i);
        barrier();
        submit(1);
        return resources.read_host();
    }

    Device device;  // keeps the context alive
    Context& context;
    Resources resources;
    Objects objects;
    std::chrono::duration<double> timeout;
    VkCommandBuffer commands = VK_NULL_HANDLE;
    VkFence fence = VK_NULL_HANDLE;
    std::vector<VkPipeline> pipelines;
};

}  // namespace whittle::vulkan
