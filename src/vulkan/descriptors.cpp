#include "vulkan/resources.hpp"

#include <stdexcept>

namespace whittle::vulkan {
namespace {

struct Slots {
    const Resources& first;
    const Resources* more;

    const Resources::Slot& operator[](std::uint32_t index) const {
        return index < first.count() || more == nullptr ? first[index] : (*more)[index - first.count()];
    }
};

void check_limits(const Context& context, const Slots& resources, const Pipeline& pipeline) {
    const VkPhysicalDeviceLimits& limits = context.limits();
    context.require(pipeline.push_size, limits.maxPushConstantsSize, "maxPushConstantsSize");
    std::map<Descriptor, std::uint64_t> used;
    using enum Descriptor;
    for (const Binding& binding : pipeline.bindings) {
        context.require(binding.set + std::uint64_t{1}, limits.maxBoundDescriptorSets,
                        "maxBoundDescriptorSets");
        for (const std::uint32_t index : binding.resources) {
            const Resource& resource = resources[index].resource;
            ++used[resource.kind];
            if (resource.kind == UniformBuffer)
                context.require(resource.range, limits.maxUniformBufferRange, "maxUniformBufferRange");
            if (resource.kind == StorageBuffer)
                context.require(resource.range, limits.maxStorageBufferRange, "maxStorageBufferRange");
        }
    }
    context.require(used[StorageBuffer], limits.maxPerStageDescriptorStorageBuffers,
                    "maxPerStageDescriptorStorageBuffers");
    context.require(used[UniformBuffer], limits.maxPerStageDescriptorUniformBuffers,
                    "maxPerStageDescriptorUniformBuffers");
    context.require(used[StorageImage] + used[StorageTexelBuffer], limits.maxPerStageDescriptorStorageImages,
                    "maxPerStageDescriptorStorageImages");
    context.require(used[SampledImage] + used[CombinedImageSampler] + used[UniformTexelBuffer],
                    limits.maxPerStageDescriptorSampledImages, "maxPerStageDescriptorSampledImages");
    context.require(used[Sampler] + used[CombinedImageSampler], limits.maxPerStageDescriptorSamplers,
                    "maxPerStageDescriptorSamplers");
}

}  // namespace

Descriptors::Descriptors(Context& context, Objects& objects, const Resources& given, const Resources* more,
                         const Pipeline& of)
    : push_size_(of.push_size),
      point_(of.graphics ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE),
      stages_(of.graphics ? VK_SHADER_STAGE_ALL_GRAPHICS : VK_SHADER_STAGE_COMPUTE_BIT) {
    const Slots resources{given, more};
    check_limits(context, resources, of);
    std::vector<std::vector<VkDescriptorSetLayoutBinding>> bindings;
    std::vector<VkDescriptorPoolSize> pool_sizes;
    for (const Binding& binding : of.bindings) {
        const VkDescriptorType type = info(resources[binding.resources.at(0)].resource.kind).type;
        const auto count = static_cast<std::uint32_t>(binding.resources.size());
        if (binding.set >= bindings.size()) bindings.resize(binding.set + 1);
        bindings[binding.set].push_back({binding.binding, type, count, stages_, nullptr});
        pool_sizes.push_back({type, count});
    }
    std::vector<VkDescriptorSetLayout> set_layouts;
    for (const auto& of_set : bindings) {
        auto set =
            structure<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
        set.bindingCount = static_cast<std::uint32_t>(of_set.size());
        set.pBindings = of_set.data();
        set_layouts.push_back(objects.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, set,
                                             "creating a set layout"));
    }
    const auto set_count = static_cast<std::uint32_t>(set_layouts.size());
    const VkPushConstantRange push{stages_, 0, push_size_};
    auto pipeline = structure<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    pipeline.setLayoutCount = set_count;
    pipeline.pSetLayouts = set_layouts.data();
    pipeline.pushConstantRangeCount = push_size_ > 0 ? 1 : 0;
    pipeline.pPushConstantRanges = &push;
    pipeline_layout_ = objects.create(vkCreatePipelineLayout, vkDestroyPipelineLayout, pipeline,
                                      "creating a pipeline layout");
    if (set_count == 0) return;

    auto pool = structure<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
    pool.maxSets = set_count;
    pool.poolSizeCount = static_cast<std::uint32_t>(pool_sizes.size());
    pool.pPoolSizes = pool_sizes.data();
    auto sets = structure<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
    sets.descriptorPool =
        objects.create(vkCreateDescriptorPool, vkDestroyDescriptorPool, pool, "creating a descriptor pool");
    sets.descriptorSetCount = set_count;
    sets.pSetLayouts = set_layouts.data();
    sets_.resize(set_count);
    expect(vkAllocateDescriptorSets(context.device, &sets, sets_.data()), "allocating descriptor sets");

    for (const Binding& binding : of.bindings) {
        auto write = structure<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
        write.dstSet = sets_[binding.set];
        write.dstBinding = binding.binding;
        write.descriptorCount = 1;
        for (const std::uint32_t index : binding.resources) {
            const Resources::Slot& slot = resources[index];
            write.descriptorType = info(slot.resource.kind).type;
            write.pBufferInfo = &slot.buffer;
            write.pTexelBufferView = &slot.texels;
            write.pImageInfo = &slot.view;
            vkUpdateDescriptorSets(context.device, 1, &write, 0, nullptr);
            ++write.dstArrayElement;
        }
    }
}

void Descriptors::bind(VkCommandBuffer commands, const Data& data) const {
    if (data.push.size() != push_size_) throw std::invalid_argument("the data does not match the pipeline");
    if (!sets_.empty()) {
        vkCmdBindDescriptorSets(commands, point_, pipeline_layout_, 0,
                                static_cast<std::uint32_t>(sets_.size()), sets_.data(), 0, nullptr);
    }
    if (push_size_ > 0)
        vkCmdPushConstants(commands, pipeline_layout_, stages_, 0, push_size_, data.push.data());
}

}  // namespace whittle::vulkan
