// A dispatch or a draw as plain data, with nothing of Vulkan's headers in it.
#pragma once

#include "spirv/reflect.hpp"
#include "workload/raster_state.hpp"

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace whittle::workload {

using Bytes = std::vector<std::uint8_t>;

enum class Descriptor : std::uint8_t {
    StorageBuffer,
    UniformBuffer,
    StorageTexelBuffer,
    UniformTexelBuffer,
    StorageImage,
    SampledImage,
    CombinedImageSampler,
    Sampler,
    // These are not bound through descriptors.
    ColorTarget,
    DepthTarget,
    VertexBuffer,
    IndexBuffer,
};

/// None for an input attachment or an acceleration structure.
std::optional<Descriptor> descriptor_kind(spirv::reflection::DescriptorType type);

/// A texel format. Of depth and stencil, the base describes depth: stencil bytes follow all the depth texels.
struct Format : Image {
    std::string name;  ///< Vulkan's, without VK_FORMAT_
    std::uint32_t vk_format = 0;
    bool has_depth = false;
    bool has_stencil = false;
};

/// Null if it is not one of the uncompressed formats that we read and write.
const Format* find_format(std::string_view name);
const Format* find_format(std::uint32_t vk_format);
/// Throws Unsupported for the packed and the 64-bit formats.
const Format& format_info(spirv::ImageFormat format);

/// The texels of an image file.
struct Texels {
    const Format* format = nullptr;
    Image image;  ///< the faces of a cube count as layers
    Bytes bytes;
};

/// A buffer, an image or a sampler, in one role.
struct Resource {
    Descriptor kind = Descriptor::StorageBuffer;
    std::uint32_t size = 0;  ///< of its bytes in Data
    /// The part of a buffer's bytes that the shader is given. Any multiple of 256 suits as `offset`.
    std::uint32_t offset = 0;
    std::uint32_t range = 0;

    const Format* format = nullptr;  ///< of texels, which are tightly packed
    spirv::Dim dim{};
    bool arrayed = false;
    Extent extent = {1, 1, 1};  ///< the third counts layers, unless the image is 3D
    std::uint32_t levels = 1;
    std::uint32_t base_level = 0;  ///< the first that this role sees
    std::uint32_t samples = 1;
    Sampler sampler{};
    /// Another resource, whose bytes this one shows in another role. It then has none of its own in Data.
    std::optional<std::uint32_t> owner{};

    bool is_image() const {
        return kind >= Descriptor::StorageImage && kind <= Descriptor::DepthTarget &&
               kind != Descriptor::Sampler;
    }
    bool is_buffer() const { return !is_image() && kind != Descriptor::Sampler; }
    /// Whether a run can change its bytes.
    bool is_writable() const {
        using enum Descriptor;
        return kind == StorageBuffer || kind == StorageTexelBuffer || kind == StorageImage ||
               kind == ColorTarget || kind == DepthTarget;
    }
    /// Of an image or a texel buffer, with all its levels.
    Image image() const;
};

struct Binding {
    std::uint32_t set = 0;
    std::uint32_t binding = 0;
    std::vector<std::uint32_t>
        resources;  ///< one for each array element, of one kind; bindings may share them
};

struct Layout {
    std::vector<Resource> resources;
    std::vector<Binding> bindings;
    std::uint32_t push_size = 0;
};

/// What one run starts from.
struct Data {
    /// A resource that is given no bytes keeps what the device has, and none come back. A device fills a
    /// multisampled image with its first texel, and gives back no bytes for it.
    std::vector<Bytes> resources;
    Bytes push;
    Extent groups = {1, 1, 1};
    DrawRange range{};
};

/// The value of a 32-bit specialization constant.
struct Constant {
    std::uint32_t id = 0;
    std::uint32_t bits = 0;
};

struct Stage {
    spirv::ExecutionModel model = spirv::ExecutionModel::GLCompute;
    spirv::WordSpan words;  ///< valid, and with no ASSUME
    std::string entry = "main";
    std::vector<Constant> constants{};
    /// 0 leaves it to the device. kSmallestSubgroup and kLargestSubgroup stand for its limits.
    std::uint32_t subgroup_size = 0;
    bool full_subgroups = false;
    bool varying_subgroups = false;
};

inline constexpr std::uint32_t kSmallestSubgroup = ~1U;
inline constexpr std::uint32_t kLargestSubgroup = ~0U;

struct VertexInput {
    std::uint32_t location = 0;
    std::uint32_t resource = 0;  ///< with the format, and the offset of the first vertex
    std::uint32_t stride = 0;
    bool per_instance = false;
};

struct ColorOutput {
    std::uint32_t location = 0;
    std::uint32_t resource = 0;
    std::optional<std::uint32_t> resolve{};  ///< the resource that gets the mean of the samples
};

struct Graphics {
    RasterState state;
    std::vector<VertexInput> inputs{};
    std::vector<ColorOutput> colors{};
    std::optional<std::uint32_t> depth{};
    std::optional<std::uint32_t> indices{};  ///< the size of its texels is that of an index
};

/// Shaders, and which of a layout's resources they get.
struct Pipeline {
    std::vector<Stage> stages;
    std::vector<Binding> bindings{};
    std::uint32_t push_size = 0;
    std::optional<Graphics> graphics{};
};

}  // namespace whittle::workload
