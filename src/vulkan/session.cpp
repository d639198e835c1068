#include "vulkan/device.hpp"
#include "vulkan/resources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>

namespace whittle::vulkan {

class Session::State {
public:
    State(const Device& on, const Layout& layout, std::chrono::duration<double> limit)
        : device(on), context(*on.context_), resources(context, layout), objects(context), timeout(limit) {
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

    void bind(Kernel kernel) const {
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines.at(kernel));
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

    Device device;  // keeps the context alive
    Context& context;
    Resources resources;
    Objects objects;
    std::chrono::duration<double> timeout;
    VkCommandBuffer commands = VK_NULL_HANDLE;
    VkFence fence = VK_NULL_HANDLE;
    std::vector<VkPipeline> pipelines;
};

Session::Session(const Device& device, const Layout& layout, std::chrono::duration<double> timeout)
    : state_(std::make_unique<State>(device, layout, timeout)) {}

Session::~Session() = default;

Session::Kernel Session::load(spirv::WordSpan module, const std::string& entry,
                              std::span<const Constant> constants) {
    state_->device.require(module);
    auto code = structure<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    code.codeSize = module.size_bytes();
    code.pCode = module.data();

    std::vector<VkSpecializationMapEntry> entries;
    for (const Constant& constant : constants) {
        const std::size_t offset = entries.size() * sizeof(Constant) + offsetof(Constant, bits);
        entries.push_back({constant.id, static_cast<std::uint32_t>(offset), sizeof(constant.bits)});
    }
    const VkSpecializationInfo specialization{static_cast<std::uint32_t>(entries.size()), entries.data(),
                                              constants.size_bytes(), constants.data()};

    auto info = structure<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    info.stage.module =
        state_->objects.create(vkCreateShaderModule, vkDestroyShaderModule, code, "loading the module");
    info.stage.pName = entry.c_str();
    info.stage.pSpecializationInfo = constants.empty() ? nullptr : &specialization;
    info.layout = state_->resources.pipeline_layout();
    VkPipeline pipeline = VK_NULL_HANDLE;
    expect(vkCreateComputePipelines(state_->context.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
           "compiling the shader");
    state_->objects.own(pipeline, vkDestroyPipeline);
    state_->pipelines.push_back(pipeline);
    return static_cast<Kernel>(state_->pipelines.size() - 1);
}

std::vector<Bytes> Session::run(Kernel kernel, const Data& data) {
    State& state = *state_;
    state.begin(data);
    state.bind(kernel);
    state.dispatch(data.groups);
    state.barrier();
    for (std::uint32_t i = 0; i < state.resources.count(); ++i) state.resources.download(state.commands, i);
    state.barrier();
    state.submit(1);
    return state.resources.read_host();
}

std::vector<double> Session::time(std::span<const Kernel> kernels, const Data& data,
                                  std::span<const std::uint32_t> written) {
    State& state = *state_;
    Context& context = state.context;
    if (context.timestamp_bits == 0) throw Unsupported(context.name + " has no timestamp queries");
    if (kernels.empty()) return {};
    Objects objects(context);
    auto pool = structure<VkQueryPoolCreateInfo>(VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO);
    pool.queryType = VK_QUERY_TYPE_TIMESTAMP;
    pool.queryCount = static_cast<std::uint32_t>(2 * kernels.size());
    VkQueryPool queries =
        objects.create(vkCreateQueryPool, vkDestroyQueryPool, pool, "creating a query pool");

    state.begin(data);
    vkCmdResetQueryPool(state.commands, queries, 0, pool.queryCount);
    std::uint32_t query = 0;
    for (const Kernel kernel : kernels) {
        for (const std::uint32_t resource : written) state.resources.upload(state.commands, resource);
        state.bind(kernel);
        state.barrier();
        vkCmdWriteTimestamp(state.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, query++);
        state.dispatch(data.groups);
        vkCmdWriteTimestamp(state.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, query++);
        state.barrier();
    }
    state.submit(kernels.size());

    std::vector<std::uint64_t> ticks(pool.queryCount);
    expect(vkGetQueryPoolResults(context.device, queries, 0, pool.queryCount, ticks.size() * sizeof(ticks[0]),
                                 ticks.data(), sizeof(ticks[0]),
                                 VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
           "reading timestamps");
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - context.timestamp_bits);
    std::vector<double> nanoseconds;
    for (std::size_t i = 0; i < ticks.size(); i += 2) {
        nanoseconds.push_back(static_cast<double>((ticks[i + 1] - ticks[i]) & mask) *
                              context.limits().timestampPeriod);
    }
    return nanoseconds;
}

}  // namespace whittle::vulkan
