#include "vic/compositor.hpp"

#include <cstring>

namespace whittle::vic {

using kernels::failed;
using kernels::invalid;

Compositor::~Compositor() {
    for (VkPipeline pipeline : pipelines_) kernel_.destroy(pipeline);
}

whittle_result Compositor::open(const whittle_device& device) {
    whittle_result result = kernel_.open(device, kBindings, 0);
    for (const Build build : kBuilds) {
        if (!failed(result)) result = kernel_.compile(shader_for(build), {}, pipelines_[build]);
    }
    return result;
}

whittle_result Compositor::record(VkCommandBuffer commands, const Config& config,
                                  const whittle_vic_job& given) const {
    if (given.set == VK_NULL_HANDLE || given.output == VK_NULL_HANDLE || given.uniforms == VK_NULL_HANDLE ||
        !given.uniform_bytes)
        return invalid("the job lacks its set, output or uniforms");
    if (given.uniforms_offset % 256 != 0) return invalid("the uniforms' offset is not a multiple of 256");
    Buffers buffers{given.sources != VK_NULL_HANDLE ? given.sources_size : 0, given.output_size};
    if (given.sources == given.output) buffers.distance = 0;

    Job job;
    Plan plan;
    whittle_result result = resolve(config, *given.frame, buffers, job);
    if (!failed(result)) result = make_plan(job, buffers, plan);
    if (failed(result)) return result;

    std::array<kernels::Descriptor, std::size(kBindings)> bound;
    const auto bind = [&](VkBuffer buffer, const Range& range, kernels::Descriptor& descriptor) {
        return kernel_.range_of(buffer, {.offset = range.offset, .size = range.size}, descriptor.buffer);
    };
    bound[0].buffer = {given.uniforms, given.uniforms_offset, sizeof(plan.parameters)};
    result = bind(given.output, output_range(job), bound[2]);
    bound[1] = bound[2];  // with no slot, nothing is read
    if (!failed(result) && job.slot_count != 0) result = bind(given.sources, sources_range(job), bound[1]);
    if (!failed(result)) result = kernel_.check_groups(plan.groups);
    if (failed(result)) return result;

    std::memcpy(given.uniform_bytes, &plan.parameters, plan.parameters_size);
    kernel_.bind(commands, pipelines_[plan.build]);
    kernel_.dispatch(commands, given.set, bound, nullptr, plan.groups);
    return result;
}

}  // namespace whittle::vic
