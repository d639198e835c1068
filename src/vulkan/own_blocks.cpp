#include "vulkan/own_blocks.hpp"

#include "hoist/operations.hpp"
#include "spirv/editor.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::vulkan {
namespace {

using spirv::DescriptorPlace;

spirv::Words rebound(spirv::WordSpan module, DescriptorPlace from, std::uint32_t binding) {
    spirv::Editor editor(module);
    for (const spirv::Instruction& variable : editor.declared().variables) {
        if (editor.declared().place(variable.word(2)) == from)
            editor.redecorate({variable.word(2)}, spirv::Decoration::Binding, binding);
    }
    return editor.write();
}

}  // namespace

OwnBlocks::OwnBlocks(Context& context, const Layout& layout, const Pipeline& pipeline)
    : layout_(layout), pipeline_(pipeline), given_(pipeline.bindings) {
    const auto take = [&](std::uint32_t set, std::uint32_t binding) {
        next_free_[set] = std::max(next_free_[set], binding + 1);
    };
    for (const Binding& binding : given_) take(binding.set, binding.binding);
    for (Stage& stage : pipeline_.stages) {
        const spirv::HostDuties duties = spirv::read_host_duties(spirv::Binary(stage.words));
        std::map<DescriptorPlace, spirv::reflection::Descriptor> declared;
        for (const spirv::reflection::Descriptor& one : spirv::reflect(stage.words).descriptors) {
            declared[{one.set, one.binding.value_or(0)}] = one;
            take(one.set, one.binding.value_or(0));
        }
        for (const auto& [place, one] : declared) {
            const Descriptor kind = descriptor_kind(one.descriptor_type).value_or(Descriptor::Sampler);
            const Resource* bound = bound_at(place);
            if (place == duties.block) {
                add(stage, place, Descriptor::UniformBuffer, duties.block_size(), {duties.program, {}});
            } else if (bound != nullptr && bound->kind != kind && kind <= Descriptor::UniformBuffer &&
                       !one.writable && one.count == 1) {
                const std::uint64_t most =
                    kind == Descriptor::UniformBuffer ? (one.type.size + 15) / 16 * 16 : bound->range;
                add(stage, place, kind,
                    static_cast<std::uint32_t>(std::min<std::uint64_t>(most, bound->range)), {{}, place});
            }
        }
    }
    if (!shapes_.empty()) resources_ = std::make_unique<Resources>(context, shapes_);
}

/// Null unless it is a buffer.
const Resource* OwnBlocks::bound_at(DescriptorPlace place) const {
    for (const Binding& binding : given_) {
        const Resource& resource = layout_.resources.at(binding.resources.at(0));
        if (DescriptorPlace{binding.set, binding.binding} == place &&
            resource.kind <= Descriptor::UniformBuffer)
            return &resource;
    }
    return nullptr;
}

std::span<const std::uint8_t> OwnBlocks::bytes_at(DescriptorPlace place, const Data& data) const {
    if (place == spirv::kPushPlace) return data.push;
    const Resource* resource = bound_at(place);
    if (resource == nullptr) return {};
    const Bytes& bytes = data.resources.at(resource->owner.value_or(resource - layout_.resources.data()));
    if (bytes.empty()) throw Unsupported("a block that the host must read was left on the device");
    return std::span(bytes).subspan(resource->offset, resource->range);
}

void OwnBlocks::add(Stage& stage, DescriptorPlace place, Descriptor kind, std::uint32_t size, Block block) {
    const std::uint32_t binding = next_free_[place.set]++;
    stage.words = modules_.emplace_back(rebound(stage.words, place, binding));
    pipeline_.bindings.push_back(
        {place.set, binding, {static_cast<std::uint32_t>(layout_.resources.size() + shapes_.size())}});
    shapes_.push_back({kind, size, 0, size});
    blocks_.push_back(std::move(block));
}

void OwnBlocks::upload(VkCommandBuffer commands, const Data& data) {
    if (!resources_) return;
    Data own;
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
        const Block& block = blocks_[i];
        const std::span copy = block.copied ? bytes_at(*block.copied, data).first(shapes_[i].size)
                                            : std::span<const std::uint8_t>();
        own.resources.push_back(block.copied ? Bytes(copy.begin(), copy.end())
                                             : hoist::run(block.program, [&](DescriptorPlace place) {
                                                   return bytes_at(place, data);
                                               }));
    }
    resources_->write_host(own);
    for (std::uint32_t i = 0; i < resources_->count(); ++i) resources_->upload(commands, i);
}

}  // namespace whittle::vulkan
