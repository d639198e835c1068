#include "vulkan/commands.hpp"

namespace whittle::vulkan {

class Session::State : public Commands {
public:
    using Commands::Commands;
};

Session::Session(const Device& device, const Layout& layout, std::chrono::duration<double> timeout)
    : state_(std::make_unique<State>(device, layout, timeout)) {}

Session::~Session() = default;

Session::Kernel Session::load(spirv::WordSpan module, const std::string& entry,
                              std::span<const Constant> constants) {
    const Constants values(constants);
    auto info = structure<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.stage = state_->stage(VK_SHADER_STAGE_COMPUTE_BIT, module, entry.c_str(), values);
    info.layout = state_->resources.pipeline_layout();
    VkPipeline pipeline = VK_NULL_HANDLE;
    expect(vkCreateComputePipelines(state_->context.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
           "compiling the shader");
    return state_->keep(pipeline);
}

std::vector<Bytes> Session::run(Kernel kernel, const Data& data) {
    State& state = *state_;
    state.begin(data);
    state.bind(kernel);
    state.dispatch(data.groups);
    return state.finish();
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
