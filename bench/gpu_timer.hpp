// Times recorded work on a device, by its own timestamps.
#pragma once

#include "kernel_run/gpu.hpp"

#include <algorithm>
#include <chrono>

namespace whittle::bench {

/// The median microseconds of each job. They run in turn, one to a submission, after a round to warm up.
inline std::vector<double> time_on_device(kernels::Gpu& gpu, const std::vector<std::function<void()>>& jobs,
                                          std::size_t rounds) {
    vulkan::Context& context = gpu.context();
    if (context.timestamp_bits == 0) throw Unsupported(context.name + " has no timestamps");
    vulkan::Objects objects(context);
    auto info = vulkan::structure<VkQueryPoolCreateInfo>(VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO);
    info.queryType = VK_QUERY_TYPE_TIMESTAMP;
    info.queryCount = 2;
    VkQueryPool pool = objects.create(vkCreateQueryPool, vkDestroyQueryPool, info, "creating a query pool");

    // A job's first run may compile it. A GPU that idles so lowers its clock, and short jobs may not raise
    // it.
    for (const std::function<void()>& job : jobs) {
        job();
        gpu.submit();
    }
    const auto warm =
        std::chrono::steady_clock::now() + std::chrono::milliseconds(gpu.is_software() ? 0 : 500);
    while (std::chrono::steady_clock::now() < warm) {
        const kernels::Buffer scratch = gpu.device_buffer(64 << 20);
        for (int i = 0; i < 1000; ++i) vkCmdFillBuffer(gpu.commands(), scratch.handle, 0, VK_WHOLE_SIZE, 0);
        gpu.submit();
    }

    std::vector<std::vector<double>> times(jobs.size());
    for (std::size_t i = 0; i < (rounds + 1) * jobs.size(); ++i) {
        vkCmdResetQueryPool(gpu.commands(), pool, 0, 2);
        vkCmdWriteTimestamp(gpu.commands(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
        jobs[i % jobs.size()]();
        vkCmdWriteTimestamp(gpu.commands(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 1);
        gpu.submit();
        std::uint64_t ticks[2];
        vulkan::expect(
            vkGetQueryPoolResults(context.device, pool, 0, 2, sizeof(ticks), ticks, sizeof(ticks[0]),
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
            "reading timestamps");
        const std::uint64_t taken =
            (ticks[1] - ticks[0]) & ~std::uint64_t{0} >> (64 - context.timestamp_bits);
        if (i >= jobs.size())
            times[i % jobs.size()].push_back(static_cast<double>(taken) * context.limits().timestampPeriod /
                                             1000);
    }
    std::vector<double> medians;
    for (std::vector<double>& each : times) {
        std::ranges::sort(each);
        medians.push_back(each[each.size() / 2]);
    }
    return medians;
}

}  // namespace whittle::bench
