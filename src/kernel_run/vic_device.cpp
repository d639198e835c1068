#include "kernel_run/vic_device.hpp"

namespace whittle::vic {

DeviceCompositor::DeviceCompositor(kernels::Gpu& gpu)
    : gpu_(gpu), objects_(gpu.context()), uniforms_(gpu.host_buffer(WHITTLE_VIC_UNIFORM_SIZE)) {
    const auto in_driver = enter_driver();
    kernels::require(compositor_.open(gpu.handles(), 1));
    set_ = gpu.sets(objects_, compositor_.set_layout(), 1)[0];
}

whittle_result DeviceCompositor::compose(const Config& config, const whittle_vic_frame& frame,
                                         std::string_view sources, std::span<char> output) {
    const kernels::Buffer from = sources.empty() ? kernels::Buffer{} : gpu_.upload(sources);
    const kernels::Buffer to = gpu_.upload({output.data(), output.size()});
    const auto in_driver = enter_driver();
    const whittle_vic_job job{
        &frame, set_, from.handle, from.size, to.handle, to.size, uniforms_.bytes, uniforms_.handle, 0};
    Plan plan;
    whittle_result result = compositor_.plan(config, job, plan);
    if (!kernels::failed(result)) result = compositor_.prepare(plan.build);
    if (!kernels::failed(result)) result = compositor_.record(gpu_.commands(), plan, job);
    if (!kernels::failed(result)) gpu_.download(to, output);
    return result;
}

}  // namespace whittle::vic
