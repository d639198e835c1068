#include "runners.hpp"

#include "exec/program.hpp"

#include "vic_plain.h"

namespace whittle::vic {

namespace shared {
#include "vic/plain_parameters.glsl"
}

namespace {

using kernels::require;

template <typename Struct>
std::string bytes_of(const Struct& value) {
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

shared::ivec4 sides_of(const Rect& rect) { return {rect.left, rect.top, rect.right, rect.bottom}; }
std::int32_t alpha_of(std::optional<std::uint32_t> alpha) {
    return alpha ? static_cast<std::int32_t>(*alpha) : -1;
}

shared::PlainImage plain(const Image& image, const Range& range) {
    shared::PlainImage made{{}, {}, image.format->bytes, image.format->planes, image.planes[0].block_gobs,
                            0,  0};
    for (std::size_t i = 0; i < made.plane_count; ++i) {
        made.starts[i] = static_cast<std::uint32_t>(image.planes[i].offset - range.offset);
        made.pitches[i] = static_cast<std::uint32_t>(image.planes[i].row_pitch);
    }
    return made;
}

shared::PlainColours plain(const Colours& colours) {
    const auto& rows = colours.matrix.rows;
    return {{rows[0], rows[1], rows[2]},
            colours.matrix.shift,
            static_cast<std::uint32_t>(colours.low),
            static_cast<std::uint32_t>(colours.high),
            0};
}

shared::PlainSlot plain(const Slot& slot, const Range& range) {
    const auto& [across, down] = slot.axes;
    return {plain(slot.image, range),
            plain(slot.paint.colours),
            sides_of(slot.shown),
            {across.position(0), down.position(0), across.step, down.step},
            {across.first, down.first, across.last, down.last},
            {1 << static_cast<int>(across.filter), 1 << static_cast<int>(down.filter)},
            alpha_of(slot.paint.alpha),
            static_cast<std::uint32_t>(slot.paint.blend),
            slot.paint.opacity,
            0};
}

bool is_plain(const Image& image) {
    const Plane& first = image.planes[0];
    return image.format->kind != Format::kOther && image.is_progressive() &&
           (image.format->kind != Format::kWords || (first.offset | first.row_pitch) % 4 == 0) &&
           std::ranges::all_of(image.used(),
                               [&](const Plane& plane) { return plane.block_gobs == first.block_gobs; });
}

bool is_plain(const Job& job) {
    const auto is_plain_slot = [](const Slot& slot) {
        return is_plain(slot.image) && slot.clear_mask == 0 && slot.axes[0].chroma_shift == 0 &&
               slot.axes[1].chroma_shift == 0;
    };
    return job.fits_words() && !job.is_transposed && is_plain(job.output) &&
           (job.output.format->planes == 1 || job.sitings == Job{}.sitings) &&
           std::ranges::all_of(job.slots(), is_plain_slot);
}

}  // namespace

Launch tuned_launch(const Job& job, const Tiling& tiling) {
    Plan plan;
    require(make_plan(job, 1, plan, tiling));
    // What the library does not write holds whatever was there.
    std::string uniforms(plan.parameters.begin(),
                         plan.parameters.begin() + static_cast<std::ptrdiff_t>(plan.parameters_size));
    uniforms += random_bytes(plan.parameters.size() - plan.parameters_size, 2);
    return {shader_for(plan.build), uniforms, plan.groups, plan.sources, plan.output, plan.build};
}

std::optional<Launch> plain_launch(const Job& job) {
    if (!is_plain(job)) return std::nullopt;
    Launch launch = tuned_launch(job);
    launch.spirv = vic_plain;
    shared::PlainJob made{plain(job.output, launch.output),
                          plain(job.colours),
                          sides_of(job.target),
                          job.background,
                          alpha_of(job.alpha),
                          static_cast<std::uint32_t>(job.slot_count),
                          0,
                          0,
                          {}};
    for (std::size_t i = 0; i < job.slot_count; ++i)
        made.slots[i] = plain(job.all_slots[i], launch.sources[0]);
    launch.uniforms = bytes_of(made);
    launch.groups = {static_cast<std::uint32_t>(job.target.right - (job.target.left & ~1) + 31) / 32,
                     static_cast<std::uint32_t>(job.target.bottom - (job.target.top & ~1) + 15) / 16, 1};
    return launch;
}

exec::Outcome execute(const exec::Program& program, const Case& job, Launch launch, std::string& output) {
    std::string sources = job.sources;
    output = job.output;
    exec::Resources resources;
    const auto bind = [&](std::size_t binding, std::string& bytes, const Range& range) {
        resources.bindings[{0, static_cast<std::uint32_t>(binding)}].emplace_back().memory.bytes = {
            reinterpret_cast<std::uint8_t*>(bytes.data()) + range.offset, range.size};
    };
    bind(0, launch.uniforms, {{}, 0, launch.uniforms.size()});
    for (std::size_t i = 0; i < launch.sources.size(); ++i)
        bind(kSourceBindings[i], sources, launch.sources[i]);
    bind(kOutputBinding, output, launch.output);
    exec::Outcome outcome = program.dispatch(resources, {launch.groups.width, launch.groups.height, 1});
    if (!outcome.faults.empty()) throw Error(job.name + ": " + to_string(outcome.faults[0].diagnostic));
    return outcome;
}

std::string ExecutorRunner::run(const Case& job, const Launch& launch) {
    std::unique_lock lock(mutex_);
    std::shared_ptr<const exec::Program>& program = programs_[launch.spirv.data()];
    if (!program) program = std::make_shared<exec::Program>(launch.spirv, "main");
    lock.unlock();

    std::string output;
    execute(*program, job, launch, output);
    return output;
}

DeviceRunner::DeviceRunner(kernels::Gpu& gpu)
    : gpu_(gpu),
      compositor_(nullptr, whittle_vic_destroy),
      objects_(gpu.context()),
      uniforms_(gpu.host_buffer(256 + WHITTLE_VIC_UNIFORM_SIZE)) {
    require(kernel_.open(gpu.handles(), kBindings, 0));
    own_set_ = sets(1)[0];
}

const whittle_vic_compositor* DeviceRunner::compositor() {
    if (!compositor_) {
        const whittle_device device = gpu_.handles();
        whittle_vic_compositor* made = nullptr;
        require(whittle_vic_create(&device, &made));
        compositor_.reset(made);
        library_set_ = gpu_.sets(objects_, whittle_vic_set_layout(made), 1)[0];
    }
    return compositor_.get();
}

DeviceRunner::~DeviceRunner() {
    for (const auto& [spirv, pipeline] : pipelines_) kernel_.destroy(pipeline);
}

std::string DeviceRunner::run(const Case& job) {
    compositor();
    const kernels::Buffer sources = job.sources.empty() ? kernels::Buffer{} : gpu_.upload(job.sources);
    const kernels::Buffer output = gpu_.upload(job.output);
    const whittle_vic_frame frame = job.frame();
    const whittle_vic_job given{
        &frame,      library_set_,          sources.handle,   sources.size, output.handle,
        output.size, uniforms_.bytes + 256, uniforms_.handle, 256};
    require(whittle_vic_record(compositor_.get(), gpu_.commands(), &given));
    std::string result = job.output;
    gpu_.download(output, result);
    return result;
}

std::string DeviceRunner::run(const Case& job, const Launch& launch) {
    const kernels::Buffer sources = gpu_.upload(job.sources + "any buffer has a size");
    const kernels::Buffer output = gpu_.upload(job.output);
    std::ranges::copy(launch.uniforms, uniforms_.bytes);
    record(launch, own_set_, {uniforms_.handle, 0, launch.uniforms.size()}, sources.handle, output.handle);
    std::string result = job.output;
    gpu_.download(output, result);
    return result;
}

void DeviceRunner::record(const Launch& launch, VkDescriptorSet set, const VkDescriptorBufferInfo& uniforms,
                          VkBuffer sources, VkBuffer output) {
    VkPipeline& pipeline = pipelines_[launch.spirv.data()];
    if (pipeline == VK_NULL_HANDLE) require(kernel_.compile(launch.spirv, {}, pipeline));
    const auto source = [&](std::size_t i) {
        return kernels::Descriptor{
            {sources, launch.sources[i].offset, std::max<std::uint64_t>(launch.sources[i].size, 16)}};
    };
    const kernels::Descriptor bound[] = {
        {uniforms}, source(0), {{output, launch.output.offset, launch.output.size}}, source(1), source(2)};
    kernel_.bind(gpu_.commands(), pipeline);
    kernel_.dispatch(gpu_.commands(), set, bound, nullptr, launch.groups);
}

}  // namespace whittle::vic
