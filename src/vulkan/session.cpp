#include "spirv/reflect.hpp"
#include "vulkan/device.hpp"
#include "vulkan/graphics.hpp"
#include "vulkan/own_blocks.hpp"
#include "workload/replays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <list>
#include <set>

namespace whittle::vulkan {
namespace {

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

/// What a stage's description points to.
struct StageParts {
    Constants constants;
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{};
};

struct Loaded {
    std::unique_ptr<OwnBlocks> own;
    Descriptors descriptors;
    std::optional<Drawing> drawing;
    std::vector<VkPipeline> pipelines{};  ///< one, but for an emulated coverage mask
};

Extent group_size(const Stage& stage) {
    for (const spirv::reflection::EntryPoint& entry : spirv::reflect(stage.words).entry_points) {
        if (entry.name != stage.entry || !entry.workgroup) continue;
        Extent size = entry.workgroup->size;
        for (const Constant& constant : stage.constants) {
            for (std::size_t i = 0; i < 3; ++i)
                size[i] = entry.workgroup->spec_ids[i] == constant.id ? constant.bits : size[i];
        }
        return size;
    }
    return {1, 1, 1};
}

}  // namespace

class Session::State {
public:
    State(const Device& on, const Layout& of, std::chrono::duration<double> limit)
        : device(on),
          context(*on.context_),
          layout(of),
          resources(context, of.resources),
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

    VkPipelineShaderStageCreateInfo describe(const Stage& stage, StageParts& parts) {
        device.require(stage.words);
        if (stage.model == spirv::ExecutionModel::GLCompute) device.require_group_size(group_size(stage));
        auto code = structure<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
        code.codeSize = stage.words.size_bytes();
        code.pCode = stage.words.data();
        auto info =
            structure<VkPipelineShaderStageCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO);
        info.stage = static_cast<VkShaderStageFlagBits>(1U << static_cast<unsigned>(stage.model));
        info.module = objects.create(vkCreateShaderModule, vkDestroyShaderModule, code, "loading the module");
        info.pName = stage.entry.c_str();
        info.pSpecializationInfo = stage.constants.empty() ? nullptr : &parts.constants.info;
        if (stage.full_subgroups) {
            context.require("computeFullSubgroups");
            info.flags |= VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
        }
        if (stage.varying_subgroups || stage.subgroup_size != 0) context.require("subgroupSizeControl");
        if (stage.subgroup_size == 0) {
            if (stage.varying_subgroups)
                info.flags |= VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT;
            return info;
        }
        const VkPhysicalDeviceVulkan13Properties& limits = context.features.properties13();
        const std::uint32_t size =
            std::clamp(stage.subgroup_size == kSmallestSubgroup ? 0 : stage.subgroup_size,
                       limits.minSubgroupSize, limits.maxSubgroupSize);
        if ((stage.subgroup_size < kSmallestSubgroup && size != stage.subgroup_size) ||
            (limits.requiredSubgroupSizeStages & info.stage) == 0)
            throw Unsupported(fmt::format("cannot run on {}: it has no subgroups of that size for this stage",
                                          context.name));
        parts.subgroups = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
                           nullptr, size};
        info.pNext = &parts.subgroups;
        return info;
    }

    VkPipeline compile(const VkPipelineShaderStageCreateInfo& stage, VkPipelineLayout pipeline_layout,
                       VkPipelineCreateFlags flags) const {
        auto info = structure<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
        info.flags = flags;
        info.stage = stage;
        info.layout = pipeline_layout;
        VkPipeline pipeline = VK_NULL_HANDLE;
        const auto in_driver = enter_driver();
        expect(vkCreateComputePipelines(context.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
               "compiling the shader");
        return pipeline;
    }

    Kernel load(const Pipeline& given, VkPipelineCreateFlags flags) {
        auto own = std::make_unique<OwnBlocks>(context, layout, given);
        std::unique_lock lock(loading);
        const Pipeline& pipeline = own->pipeline();
        const Resources* more = own->resources();
        const Replays replays = replays_of(pipeline);
        std::list<StageParts> parts;
        std::vector<std::vector<VkPipelineShaderStageCreateInfo>> draws;
        for (const std::vector<Stage>& stages : replays.draws) {
            draws.emplace_back();
            for (const Stage& stage : stages)
                draws.back().push_back(
                    describe(stage, parts.emplace_back(StageParts{Constants(stage.constants)})));
        }
        Loaded made{std::move(own), {context, objects, resources, more, pipeline}, {}};
        if (replays.graphics)
            made.drawing.emplace(context, objects, resources, *replays.graphics, replays.restores_depth);
        for (const auto& stages : draws) {
            VkPipelineLayout pipeline_layout = made.descriptors.pipeline_layout();
            lock.unlock();
            made.pipelines.push_back(made.drawing ? made.drawing->compile(stages, pipeline_layout, flags)
                                                  : compile(stages.at(0), pipeline_layout, flags));
            lock.lock();
            objects.own(made.pipelines.back(), vkDestroyPipeline);
        }
        kernels.push_back(std::move(made));
        return static_cast<Kernel>(kernels.size() - 1);
    }

    void require_idle() const {
        if (context.stuck) throw Timeout(context.name + " is still busy with an earlier run");
    }

    /// Starts a command buffer that uploads everything for these kernels.
    void begin(const Data& data, std::span<const Kernel> used) {
        require_idle();
        if (!std::ranges::equal(data.groups, context.limits().maxComputeWorkGroupCount, std::less_equal())) {
            throw Unsupported(
                fmt::format("cannot run on {}: more workgroups than maxComputeWorkGroupCount", context.name));
        }
        resources.write_host(data);
        auto info = structure<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
        info.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
        expect(vkBeginCommandBuffer(commands, &info), "recording commands");
        for (std::uint32_t i = 0; i < resources.count(); ++i) resources.upload(commands, i);
        for (const Kernel kernel : std::set(used.begin(), used.end()))
            kernels.at(kernel).own->upload(commands, data);
        barrier();
    }

    void barrier() const { full_barrier(commands); }

    void bind(Kernel kernel, const Data& data) const {
        const Loaded& loaded = kernels.at(kernel);
        vkCmdBindPipeline(commands, loaded.descriptors.bind_point(), loaded.pipelines[0]);
        loaded.descriptors.bind(commands, data);
    }

    void launch(Kernel kernel, const Data& data) const {
        const auto in_driver = enter_driver();
        if (const std::optional<Drawing>& drawing = kernels.at(kernel).drawing)
            return drawing->record(commands, kernels[kernel].pipelines, data.range);
        vkCmdDispatch(commands, data.groups[0], data.groups[1], data.groups[2]);
    }

    /// Waits for as long as `runs` runs may take.
    void submit(std::size_t runs) {
        const std::lock_guard turn(context.turn);
        require_idle();
        const auto in_driver = enter_driver();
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
    std::vector<Bytes> finish(std::vector<Bytes> spare) {
        barrier();
        for (std::uint32_t i = 0; i < resources.count(); ++i) resources.download(commands, i);
        barrier();
        submit(1);
        return resources.read_host(std::move(spare));
    }

    Device device;  // keeps the context alive
    Context& context;
    Layout layout;
    Resources resources;
    Objects objects;
    std::chrono::duration<double> timeout;
    VkCommandBuffer commands = VK_NULL_HANDLE;
    VkFence fence = VK_NULL_HANDLE;
    std::mutex loading;  ///< guards `objects` and `kernels` while threads load
    std::vector<Loaded> kernels;
};

Session::Session(const Device& device, const Layout& layout, std::chrono::duration<double> timeout)
    : state_(std::make_unique<State>(device, layout, timeout)) {}

Session::~Session() = default;

Session::Kernel Session::load(spirv::WordSpan module, const std::string& entry,
                              std::span<const Constant> constants) {
    const Stage stage{spirv::ExecutionModel::GLCompute, module, entry, {constants.begin(), constants.end()}};
    return load({{stage}, state_->layout.bindings, state_->layout.push_size});
}

Session::Kernel Session::load(const Pipeline& pipeline) { return state_->load(pipeline, 0); }

std::vector<Executable> Session::describe(const Pipeline& pipeline) {
    std::vector<Executable> executables;
    load(pipeline, executables);
    return executables;
}

Session::Kernel Session::load(const Pipeline& pipeline, std::vector<Executable>& executables) {
    state_->context.require("VK_KHR_pipeline_executable_properties");
    const Kernel kernel = state_->load(pipeline, VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR);
    const std::lock_guard lock(state_->loading);
    VkDevice device = state_->context.device;
    const auto list = [&](auto get, const auto& of, auto blank) {
        std::uint32_t count = 0;
        expect(get(device, &of, &count, nullptr), "describing a pipeline");
        std::vector items(count, blank);
        expect(get(device, &of, &count, items.data()), "describing a pipeline");
        return items;
    };
    const VkPipelineInfoKHR whole{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr,
                                  state_->kernels[kernel].pipelines[0]};
    executables.clear();
    for (const auto& properties : list(vkGetPipelineExecutablePropertiesKHR, whole,
                                       structure<VkPipelineExecutablePropertiesKHR>(
                                           VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR))) {
        const VkPipelineExecutableInfoKHR part{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                               whole.pipeline,
                                               static_cast<std::uint32_t>(executables.size())};
        Executable& executable = executables.emplace_back(Executable{properties.name, {}, {}});
        for (const Stage& stage : pipeline.stages) {
            if ((properties.stages >> static_cast<unsigned>(stage.model) & 1) != 0)
                executable.stages.push_back(stage.model);
        }
        for (const auto& figure : list(vkGetPipelineExecutableStatisticsKHR, part,
                                       structure<VkPipelineExecutableStatisticKHR>(
                                           VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR))) {
            const VkPipelineExecutableStatisticValueKHR& value = figure.value;
            executable.statistics.emplace_back(
                figure.name, figure.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR ? value.b32
                             : figure.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR
                                 ? static_cast<double>(value.i64)
                             : figure.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR
                                 ? static_cast<double>(value.u64)
                                 : value.f64);
        }
    }
    return kernel;
}

std::vector<Bytes> Session::run(Kernel kernel, const Data& data, std::vector<Bytes> spare) {
    const std::lock_guard no_loading(state_->loading);
    State& state = *state_;
    state.begin(data, {&kernel, 1});
    state.bind(kernel, data);
    state.launch(kernel, data);
    return state.finish(std::move(spare));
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

    state.begin(data, kernels);
    vkCmdResetQueryPool(state.commands, queries, 0, pool.queryCount);
    std::uint32_t query = 0;
    for (const Kernel kernel : kernels) {
        for (const std::uint32_t resource : written) state.resources.upload(state.commands, resource);
        state.bind(kernel, data);
        state.barrier();
        vkCmdWriteTimestamp(state.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, query++);
        state.launch(kernel, data);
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
