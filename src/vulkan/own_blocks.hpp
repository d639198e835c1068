// The blocks that a pipeline gets from the session itself: the derived block of each hoisted stage, and a
// copy of each buffer that a stage only reads, as a uniform block where a storage buffer is bound or the
// reverse.
#pragma once

#include "spirv/host_program.hpp"
#include "vulkan/resources.hpp"

#include <list>

namespace whittle::vulkan {

class OwnBlocks {
public:
    OwnBlocks(Context& context, const Layout& layout, const Pipeline& pipeline);

    /// The stages read them at bindings that were free. Their resources are numbered after the layout's.
    const Pipeline& pipeline() const { return pipeline_; }
    /// Null if there are none.
    const Resources* resources() const { return resources_.get(); }
    /// Fills them for a job, and records their upload.
    void upload(VkCommandBuffer commands, const Data& data);

private:
    struct Block {
        spirv::HostProgram program;                    // of a derived block
        std::optional<spirv::DescriptorPlace> copied;  // of a copy
    };

    const Resource* bound_at(spirv::DescriptorPlace place) const;
    std::span<const std::uint8_t> bytes_at(spirv::DescriptorPlace place, const Data& data) const;
    void add(Stage& stage, spirv::DescriptorPlace place, Descriptor kind, std::uint32_t size, Block block);

    const Layout& layout_;
    Pipeline pipeline_;
    std::vector<Binding> given_;
    std::map<std::uint32_t, std::uint32_t> next_free_;  // by set
    std::list<spirv::Words> modules_;
    std::vector<Block> blocks_;
    std::vector<Resource> shapes_;
    std::unique_ptr<Resources> resources_;
};

}  // namespace whittle::vulkan
