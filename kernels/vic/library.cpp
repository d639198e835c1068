// The C interface.
#include "vic/compositor.hpp"
#include "vic/cpu.hpp"

#include <memory>
#include <new>

using namespace whittle::vic;
using whittle::kernels::failed;

struct whittle_vic_compositor : Compositor {};

namespace {

constexpr whittle_result kNull = whittle::kernels::invalid("an argument is null");

whittle_result parse_frame(const whittle_vic_frame* frame, Config& config) {
    if (!frame || !frame->config) return kNull;
    using Bytes = std::span<const std::uint8_t, WHITTLE_VIC_CONFIG_SIZE>;
    return parse(Bytes(static_cast<const std::uint8_t*>(frame->config), Bytes::extent), config);
}

whittle_result measure(const SurfaceConfig& config, whittle_vic_surface where, const whittle_vic_frame& frame,
                       std::span<std::uint64_t, 3> sizes) {
    std::ranges::fill(where.offsets, 0);
    std::ranges::fill(where.sizes, 0);
    Image image;
    const whittle_result result = place(config, where, {{~std::uint64_t{0}}, row_alignment(frame)}, image);
    std::ranges::transform(image.planes, sizes.begin(), &Plane::size);
    return result;
}

whittle_result create(const whittle_device* device, std::size_t source_count, whittle_vic_compositor** out) {
    if (out) *out = nullptr;
    if (!device || !out) return kNull;
    std::unique_ptr<whittle_vic_compositor> compositor(new (std::nothrow) whittle_vic_compositor);
    whittle_result result =
        compositor ? compositor->open(*device, source_count) : whittle::kernels::kOutOfMemory;
    for (int build = 0; build < kBuildCount && !failed(result); ++build)
        result = compositor->prepare(static_cast<Build>(build));
    if (!failed(result)) *out = compositor.release();
    return result;
}

}  // namespace

whittle_result whittle_vic_measure(const whittle_vic_frame* frame, whittle_vic_sizes* sizes) {
    Config config;
    whittle_vic_sizes found{};
    whittle_result result = sizes ? parse_frame(frame, config) : kNull;
    if (!failed(result)) result = measure(config.output, frame->output, *frame, found.output);
    for (std::size_t i = 0; i < config.slots.size() && !failed(result); ++i) {
        if (config.slots[i])
            result = measure(config.slots[i]->surface, frame->slots[i], *frame, found.slots[i]);
    }
    if (!failed(result)) *sizes = found;
    return result;
}

whittle_result whittle_vic_compose(const whittle_vic_frame* frame, const void* sources, size_t sources_size,
                                   void* output, size_t output_size) {
    Config config;
    Job job;
    whittle_result result = parse_frame(frame, config);
    if (!failed(result))
        result = resolve(config, *frame, {{sources_size, sources}, {output_size, output}}, job);
    if (failed(result)) return result;
    if (!job.has_memory(false)) return whittle::kernels::invalid("a plane's pointer is null");
    compose(job);
    return result;
}

whittle_result whittle_vic_create(const whittle_device* device, whittle_vic_compositor** out) {
    return create(device, 1, out);
}

whittle_result whittle_vic_create_for_planes(const whittle_device* device, whittle_vic_compositor** out) {
    return create(device, std::size(kSourceBindings), out);
}

void whittle_vic_destroy(whittle_vic_compositor* compositor) { delete compositor; }

VkDescriptorSetLayout whittle_vic_set_layout(const whittle_vic_compositor* compositor) {
    return compositor ? compositor->set_layout() : VK_NULL_HANDLE;
}

whittle_result whittle_vic_record(const whittle_vic_compositor* compositor, VkCommandBuffer commands,
                                  const whittle_vic_job* job) {
    Config config;
    Plan plan;
    whittle_result result = compositor && commands && job ? parse_frame(job->frame, config) : kNull;
    if (!failed(result)) result = compositor->plan(config, *job, plan);
    return failed(result) ? result : compositor->record(commands, plan, *job);
}
