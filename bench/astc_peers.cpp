#include "astc_peers.hpp"

#include "support/files.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>

namespace whittle::bench {
namespace {

using kernels::divide_up;
using vulkan::structure;

/// One dispatch of any shader.
class Dispatch {
public:
    explicit Dispatch(kernels::Gpu& gpu) : gpu_(gpu), objects_(gpu.context()) {}

    /// These add the next binding of the last set.
    void add_buffer(const VkDescriptorBufferInfo& buffer) {
        sets_.back().push_back({VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, buffer, {}, {}});
    }
    void add_image(VkImageView view, VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) {
        sets_.back().push_back({type, {}, {VK_NULL_HANDLE, view, VK_IMAGE_LAYOUT_GENERAL}, {}});
    }
    void add_texel_buffer(VkFormat format, std::string_view bytes) {
        auto info = structure<VkBufferViewCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO);
        info.buffer = buffers_.emplace_back(gpu_.upload(bytes)).handle;
        info.format = format;
        info.range = VK_WHOLE_SIZE;
        sets_.back().push_back(
            {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
             {},
             {},
             objects_.create(vkCreateBufferView, vkDestroyBufferView, info, "creating a view")});
    }
    void add_texture(VkFormat format, VkExtent3D size, std::string_view bytes) {
        const kernels::Image& image = images_.emplace_back(gpu_.image(format, size));
        const kernels::Buffer source = gpu_.upload(bytes);
        const VkBufferImageCopy region = image.region(0, 0);
        vkCmdCopyBufferToImage(gpu_.commands(), source.handle, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                               &region);
        gpu_.submit();
        add_image(image.view(format, 0, VK_IMAGE_VIEW_TYPE_2D), VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
    }
    void next_set() { sets_.emplace_back(); }

    void compile(const std::string& path, std::span<const std::uint32_t> constants) {
        std::vector<VkDescriptorSetLayout> layouts;
        for (const std::vector<Binding>& set : sets_) layouts.push_back(make_set(set));
        const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, 128};
        const VkPipelineLayoutCreateInfo layout{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                                nullptr,
                                                0,
                                                static_cast<std::uint32_t>(layouts.size()),
                                                layouts.data(),
                                                1,
                                                &push};
        layout_ =
            objects_.create(vkCreatePipelineLayout, vkDestroyPipelineLayout, layout, "creating a layout");

        const std::vector<std::uint32_t> words = read_words(path);
        const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                            words.size() * 4, words.data()};
        const VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}};
        const VkSpecializationInfo values{static_cast<std::uint32_t>(constants.size()), entries,
                                          constants.size_bytes(), constants.data()};
        auto info = structure<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
        info.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      nullptr,
                      0,
                      VK_SHADER_STAGE_COMPUTE_BIT,
                      objects_.create(vkCreateShaderModule, vkDestroyShaderModule, code, "loading a peer"),
                      "main",
                      &values};
        info.layout = layout_;
        vulkan::expect(
            vkCreateComputePipelines(gpu_.context().device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_),
            "compiling a peer");
        objects_.own(pipeline_, vkDestroyPipeline);
    }

    void record(std::span<const std::uint32_t> push, std::uint64_t across, std::uint64_t down) {
        VkCommandBuffer commands = gpu_.commands();
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0,
                                static_cast<std::uint32_t>(handles_.size()), handles_.data(), 0, nullptr);
        vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           static_cast<std::uint32_t>(push.size_bytes()), push.data());
        vkCmdDispatch(commands, static_cast<std::uint32_t>(across), static_cast<std::uint32_t>(down), 1);
    }

private:
    struct Binding {
        VkDescriptorType type;
        VkDescriptorBufferInfo buffer;
        VkDescriptorImageInfo image;
        VkBufferView texels;
    };

    VkDescriptorSetLayout make_set(const std::vector<Binding>& set) {
        const auto count = static_cast<std::uint32_t>(set.size());
        std::vector<VkDescriptorSetLayoutBinding> entries(count);
        for (std::uint32_t i = 0; i < count; ++i)
            entries[i] = {i, set[i].type, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
        const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                   nullptr, 0, count, entries.data()};
        VkDescriptorSetLayout layout = objects_.create(
            vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, info, "creating a layout");
        handles_.push_back(gpu_.sets(objects_, layout, 1)[0]);
        for (std::uint32_t i = 0; i < count; ++i) {
            const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                             nullptr,
                                             handles_.back(),
                                             i,
                                             0,
                                             1,
                                             set[i].type,
                                             &set[i].image,
                                             &set[i].buffer,
                                             &set[i].texels};
            vkUpdateDescriptorSets(gpu_.context().device, 1, &write, 0, nullptr);
        }
        return layout;
    }

    kernels::Gpu& gpu_;
    std::vector<kernels::Buffer> buffers_;
    std::vector<kernels::Image> images_;
    vulkan::Objects objects_;
    std::vector<std::vector<Binding>> sets_{1};
    std::vector<VkDescriptorSet> handles_;
    VkPipelineLayout layout_ = VK_NULL_HANDLE;
    VkPipeline pipeline_ = VK_NULL_HANDLE;
};

}  // namespace

std::vector<std::uint32_t> read_words(const std::string& path) {
    const std::string bytes = read_file(path);
    std::vector<std::uint32_t> words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), words.size() * 4);
    return words;
}

std::function<void()> eden_decoder(kernels::Gpu& gpu, const AstcInput& input, const std::string& spirv_path) {
    const whittle_astc_level level = input.job.levels[0];
    const astc::Footprint block = astc::footprint_of(input.job.format);
    const auto dispatch = std::make_shared<Dispatch>(gpu);
    dispatch->add_buffer({input.blocks.handle, level.blocks.offset, VK_WHOLE_SIZE});
    dispatch->add_image(input.image.view(VK_FORMAT_R8G8B8A8_UNORM, 0));
    dispatch->compile(spirv_path, {});
    const std::uint32_t gobs = level.blocks.block_gobs;
    const auto shift = static_cast<std::uint32_t>(std::countr_zero(gobs));
    const std::array push{
        block.width, block.height, 0U,      level.blocks.row_pitch * kernels::kGobHeight * gobs,
        9 + shift,   shift,        gobs - 1};
    return [=] {
        dispatch->record(push, divide_up(level.width, 8 * block.width),
                         divide_up(level.height, 8 * block.height));
    };
}

std::function<void()> granite_decoder(kernels::Gpu& gpu, const AstcInput& input, const std::string& folder) {
    const whittle_astc_level level = input.job.levels[0];
    const astc::Footprint block = astc::footprint_of(input.job.format);
    const auto dispatch = std::make_shared<Dispatch>(gpu);
    dispatch->add_image(input.image.view(VK_FORMAT_R8G8B8A8_UINT, 0, VK_IMAGE_VIEW_TYPE_2D));
    dispatch->add_texture(VK_FORMAT_R32G32B32A32_UINT,
                          {static_cast<std::uint32_t>(divide_up(level.width, block.width)),
                           static_cast<std::uint32_t>(divide_up(level.height, block.height)), 1},
                          input.packed);
    dispatch->next_set();
    int binding = 0;
    for (const VkFormat format : {VK_FORMAT_R16G16B16A16_UINT, VK_FORMAT_R8_UINT, VK_FORMAT_R8G8B8A8_UINT,
                                  VK_FORMAT_R8_UINT, VK_FORMAT_R16_UINT})
        dispatch->add_texel_buffer(format, read_file(fmt::format("{}/{}.bin", folder, binding++)));
    dispatch->add_texture(VK_FORMAT_R8_UINT, {32 * block.width, 32 * block.height, 1},
                          read_file(fmt::format("{}/{}x{}.bin", folder, block.width, block.height)));
    const std::uint32_t constants[] = {block.width, block.height, 1};
    dispatch->compile(folder + "/astc.spv", constants);
    const std::array push{0xFFU, 0U, 0xFFU, 0xFFU, level.width, level.height};
    return [=] {
        dispatch->record(push, divide_up(level.width, 2 * block.width),
                         divide_up(level.height, 2 * block.height));
    };
}

}  // namespace whittle::bench
