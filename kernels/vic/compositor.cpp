#include "vic/compositor.hpp"

#include <cstring>
#include <new>
#include <vector>

namespace whittle::vic {
namespace {

using kernels::failed;
using kernels::invalid;

/// Gives the second and third source the binding of the first.
void share_sources(std::span<std::uint32_t> spirv) {
    constexpr std::uint32_t kHeaderWords = 5, kDecorate = 4 << 16 | 71, kBinding = 33;
    for (std::size_t at = kHeaderWords; at < spirv.size(); at += spirv[at] >> 16) {
        if (spirv[at] == kDecorate && spirv[at + 2] == kBinding && spirv[at + 3] > kOutputBinding)
            spirv[at + 3] = kSourceBindings[0];
    }
}

}  // namespace

Compositor::~Compositor() {
    for (VkPipeline pipeline : pipelines_) kernel_.destroy(pipeline);
}

whittle_result Compositor::open(const whittle_device& device, std::size_t source_count) {
    source_count_ = source_count;
    return kernel_.open(device, std::span(kBindings).first(2 + source_count), 0);
}

whittle_result Compositor::prepare(Build build) {
    if (pipelines_[build] != VK_NULL_HANDLE) return kernels::kDone;
    try {
        std::vector<std::uint32_t> spirv(shader_for(build).begin(), shader_for(build).end());
        if (source_count_ == 1) share_sources(spirv);
        return kernel_.compile(spirv, {}, pipelines_[build]);
    } catch (const std::bad_alloc&) {
        return kernels::kOutOfMemory;
    }
}

whittle_result Compositor::plan(const Config& config, const whittle_vic_job& given, Plan& plan) const {
    if (given.set == VK_NULL_HANDLE || given.uniforms == VK_NULL_HANDLE || !given.uniform_bytes)
        return invalid("the job lacks its set or uniforms");
    if (given.uniforms_offset % 256 != 0) return invalid("the uniforms' offset is not a multiple of 256");
    Job job;
    const whittle_result result = resolve(
        config, *given.frame,
        {{given.sources_size, nullptr, given.sources}, {given.output_size, nullptr, given.output}, true},
        job);
    if (failed(result)) return result;
    if (!job.has_memory(true)) return invalid("a plane lacks its buffer");
    return make_plan(job, source_count_, plan);
}

whittle_result Compositor::record(VkCommandBuffer commands, const Plan& plan,
                                  const whittle_vic_job& given) const {
    std::array<kernels::Descriptor, std::size(kBindings)> bound;
    const auto bind = [&](const Range& range, std::size_t binding) {
        return kernel_.range_of(range.memory.buffer, {.offset = range.offset, .size = range.size},
                                bound[binding].buffer);
    };
    bound[0].buffer = {given.uniforms, given.uniforms_offset, WHITTLE_VIC_UNIFORM_SIZE};
    whittle_result result = bind(plan.output, kOutputBinding);
    // A source that is empty is not read.
    for (std::size_t i = 0; i < source_count_ && !failed(result); ++i)
        result = bind(plan.sources[i].size != 0 ? plan.sources[i] : plan.output, kSourceBindings[i]);
    if (!failed(result)) result = kernel_.check_groups(plan.groups);
    if (failed(result)) return result;

    std::memcpy(given.uniform_bytes, plan.parameters.data(), plan.parameters_size);
    kernel_.bind(commands, pipelines_[plan.build]);
    kernel_.dispatch(commands, given.set, std::span(bound).first(2 + source_count_), nullptr, plan.groups);
    return result;
}

}  // namespace whittle::vic
