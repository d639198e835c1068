#include "astc/decoder.hpp"

#include "astc/tables.hpp"

#include <memory>
#include <new>

namespace whittle::astc {

using kernels::failed;
using kernels::invalid;
using kernels::kDone;

namespace {

enum Binding : std::size_t { kBlocks, kTables, kTexels };
constexpr VkDescriptorType kBuffer = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
constexpr VkDescriptorType kBindings[2][3] = {{kBuffer, kBuffer, kBuffer},
                                              {kBuffer, kBuffer, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE}};

bool is_known(const whittle_astc_output& output) {
    return std::bit_cast<std::uint32_t>(output) <= WHITTLE_ASTC_TO_UNORM_IMAGE;
}

whittle_astc_output output_of(const whittle_astc_job& job) {
    return !job.views                 ? WHITTLE_ASTC_TO_BUFFER
           : job.views_are_unorm != 0 ? WHITTLE_ASTC_TO_UNORM_IMAGE
                                      : WHITTLE_ASTC_TO_IMAGE;
}

whittle_result check(const whittle_astc_format& format, const whittle_astc_output& output) {
    if (const whittle_result result = astc::check(format); failed(result)) return result;
    if (!is_known(output)) return invalid("the output is unknown");
    if (output == WHITTLE_ASTC_TO_UNORM_IMAGE && target_of(format) != WHITTLE_ASTC_NATIVE)
        return invalid("only RGBA8 can be written to UNORM views");
    if (format.block_depth > 1 && is_bc(format.target))
        return kernels::unsupported("only the CPU transcodes 3D footprints to BC");
    return kDone;
}

std::size_t pipeline_index(whittle_astc_format format, whittle_astc_output output) {
    const std::size_t footprint = footprint_index(footprint_of(format)).value_or(0);
    return ((footprint * 3 + format.profile) * 7 + target_of(format)) * 3 + output;
}

}  // namespace

Decoder::~Decoder() {
    for (const std::atomic<VkPipeline>& pipeline : pipelines_) kernels_[0].destroy(pipeline);
}

whittle_result Decoder::open(const whittle_device& device, VkCommandBuffer setup) {
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
        if (const whittle_result result = kernels_[i].open(device, kBindings[i], sizeof(Parameters));
            failed(result))
            return result;
    }
    return kernels_[0].upload(setup, tables());
}

whittle_result Decoder::prepare(whittle_astc_format format, whittle_astc_output output,
                                std::span<const std::uint32_t> spirv) {
    if (const whittle_result result = check(format, output); failed(result)) return result;
    const kernels::Kernel& kernel = kernel_for(output);
    std::atomic<VkPipeline>& slot = pipelines_[pipeline_index(format, output)];
    if (slot != VK_NULL_HANDLE) return kDone;
    const std::array constants = constants_of(format, kernel.widest_group(), tuning_);
    VkPipeline pipeline = VK_NULL_HANDLE;
    if (const whittle_result result = kernel.compile(
            spirv.empty() ? shader_for(target_of(format), output) : spirv, constants, pipeline);
        failed(result))
        return result;
    VkPipeline none = VK_NULL_HANDLE;
    if (!slot.compare_exchange_strong(none, pipeline)) kernel.destroy(pipeline);  // another thread was first
    return kDone;
}

whittle_result Decoder::dispatch(VkCommandBuffer commands, const whittle_astc_job& job,
                                 std::uint32_t index) const {
    if (job.sets[index] == VK_NULL_HANDLE || (job.views && job.views[index] == VK_NULL_HANDLE))
        return invalid("a level's set or view is null");
    const kernels::Kernel& kernel = kernel_for(output_of(job));
    Level level;
    std::array<kernels::Descriptor, std::size(kBindings[0])> bound;
    bound[kTables].buffer = {kernels_[0].buffer(), 0, VK_WHOLE_SIZE};
    if (job.views) bound[kTexels].view = job.views[index];

    whittle_result result = resolve(job.format, job.levels[index], job.blocks_size,
                                    job.views ? std::nullopt : std::optional(job.texels_size), level);
    if (!failed(result)) result = kernel.range_of(job.blocks, level.blocks, bound[kBlocks].buffer);
    if (!failed(result) && !job.views)
        result = kernel.range_of(job.texels, level.texels, bound[kTexels].buffer);
    if (!failed(result)) result = kernel.check_groups(groups_of(level, job.format, tuning_));
    if (!failed(result) && job.format.block_depth > 1 && level.size.depth >> 20 != 0)
        result = kernels::unsupported("the level is too deep for the shader");
    if (failed(result) || !commands) return result;

    const Parameters parameters =
        parameters_of(level, job.format, bound[kBlocks].buffer.offset, bound[kTexels].buffer.offset);
    kernel.dispatch(commands, job.sets[index], bound, &parameters, groups_of(level, job.format, tuning_));
    return kDone;
}

whittle_result Decoder::record(VkCommandBuffer commands, const whittle_astc_job& job) const {
    if (const whittle_result result = check(job.format, output_of(job)); failed(result)) return result;
    if (job.level_count == 0) return kDone;
    if (!job.levels || !job.sets || job.blocks == VK_NULL_HANDLE)
        return invalid("the job lacks its levels, sets or blocks");
    if ((job.texels != VK_NULL_HANDLE) == (job.views != nullptr))
        return invalid("the job needs either a buffer or views to write to");
    VkPipeline pipeline = pipelines_[pipeline_index(job.format, output_of(job))];
    if (pipeline == VK_NULL_HANDLE)
        return invalid("whittle_astc_prepare has not been called for this kind of job");

    for (std::uint32_t i = 0; i < job.level_count; ++i) {
        if (const whittle_result result = dispatch(VK_NULL_HANDLE, job, i); failed(result)) return result;
    }
    kernels_[0].bind(commands, pipeline);
    for (std::uint32_t i = 0; i < job.level_count; ++i) dispatch(commands, job, i);
    return kDone;
}

}  // namespace whittle::astc

struct whittle_astc_decoder : whittle::astc::Decoder {};

namespace {

constexpr whittle_result kNull = whittle::kernels::invalid("an argument is null");

}  // namespace

whittle_result whittle_astc_create(const whittle_device* device, VkCommandBuffer setup,
                                   whittle_astc_decoder** out) {
    if (out) *out = nullptr;
    if (!device || !setup || !out) return kNull;
    std::unique_ptr<whittle_astc_decoder> decoder(new (std::nothrow) whittle_astc_decoder);
    if (!decoder) return whittle::kernels::kOutOfMemory;
    const whittle_result result = decoder->open(*device, setup);
    if (result.status == WHITTLE_OK) *out = decoder.release();
    return result;
}

void whittle_astc_destroy(whittle_astc_decoder* decoder) { delete decoder; }

whittle_result whittle_astc_prepare(whittle_astc_decoder* decoder, whittle_astc_format format,
                                    whittle_astc_output output) {
    return decoder ? decoder->prepare(format, output) : kNull;
}

VkDescriptorSetLayout whittle_astc_set_layout(const whittle_astc_decoder* decoder,
                                              whittle_astc_output output) {
    return decoder && whittle::astc::is_known(output) ? decoder->set_layout(output) : VK_NULL_HANDLE;
}

whittle_result whittle_astc_record(const whittle_astc_decoder* decoder, VkCommandBuffer commands,
                                   const whittle_astc_job* job) {
    return decoder && commands && job ? decoder->record(commands, *job) : kNull;
}

const void* whittle_astc_tables(size_t* size) {
    const std::span<const std::uint32_t> words = whittle::astc::tables();
    if (size) *size = words.size_bytes();
    return words.data();
}
