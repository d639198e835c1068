// A compute dispatch as plain data, with nothing of Vulkan's headers in it.
#pragma once

#include "exec/resources.hpp"
#include "spirv/grammar.hpp"

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace whittle::vulkan {

using Bytes = std::vector<std::uint8_t>;
using Extent = std::array<std::uint32_t, 3>;

enum class Descriptor : std::uint8_t {
    StorageBuffer,
    UniformBuffer,
    StorageTexelBuffer,
    UniformTexelBuffer,
    StorageImage,
    SampledImage,
    CombinedImageSampler,
    Sampler,
};

/// A buffer, an image with one level, or a sampler.
struct Resource {
    Descriptor kind = Descriptor::StorageBuffer;
    std::uint32_t size = 0;  ///< of its bytes in Data
    /// The part of a buffer's bytes that the shader is given. `offset` is a multiple of 256.
    std::uint32_t offset = 0;
    std::uint32_t range = 0;

    spirv::ImageFormat format = spirv::ImageFormat::Unknown;  ///< of texels, which are tightly packed
    spirv::Dim dim{};
    bool arrayed = false;
    Extent extent = {1, 1, 1};  ///< the third counts layers, unless the image is 3D
    bool is_target = false;     ///< an image that can be drawn into

    bool is_image() const { return kind >= Descriptor::StorageImage && kind != Descriptor::Sampler; }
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
    std::vector<Bytes> resources;
    Bytes push;
    Extent groups = {1, 1, 1};
};

/// The value of a 32-bit specialization constant.
struct Constant {
    std::uint32_t id = 0;
    std::uint32_t bits = 0;
};

using exec::Channel;

struct FormatInfo {
    spirv::ImageFormat format;
    std::uint32_t channels;
    std::uint32_t channel_size;
    Channel channel;
    std::uint32_t vk_format;
};

/// Throws Unsupported for the packed and the 64-bit formats.
const FormatInfo& format_info(spirv::ImageFormat format);

}  // namespace whittle::vulkan
