#include "check/given.hpp"

#include "check/blocks.hpp"
#include "exec/sampling.hpp"

#include <fmt/core.h>

#include <cstring>

namespace whittle::check {
namespace {

using spirv::Dim;
using workload::Channel;

[[noreturn]] void refuse(const GivenFile& file, const std::string& cause) {
    throw Error({Severity::Error, cause, file.path});
}

bool is_integer(Channel channel) { return channel == Channel::Sint || channel == Channel::Uint; }

/// Whether the shader can read it as it is, on any device.
bool suits(const workload::Format& format, const workload::Format& usual, bool is_storage) {
    if (format.channels == 3 || format.channel_size == 8 || format.has_depth) return false;
    if (is_storage && (format.is_srgb || format.fields[0].width != 0)) return false;
    return is_integer(usual.channel) ? format.channel == usual.channel : !is_integer(format.channel);
}

/// Each channel keeps its value, except that a normalized one gives an integer its own number.
workload::Bytes converted(workload::Texels& texels, const workload::Format& format, bool is_storage) {
    exec::Descriptor from{{texels.bytes, {}}, texels.image, {}};
    from.image.is_srgb &= !is_storage && !is_integer(format.channel);
    if (is_integer(format.channel) && from.image.channel == Channel::Unorm)
        from.image.channel = Channel::Uint;
    if (is_integer(format.channel) && from.image.channel == Channel::Snorm)
        from.image.channel = Channel::Sint;
    const std::size_t count = texels.image.offset_of(texels.image.levels) / texels.image.texel_size();
    workload::Bytes bytes(count * format.texel_size());
    const exec::Descriptor to{{bytes, {}}, format, {}};
    for (std::size_t i = 0; i < count; ++i)
        exec::write_texel(to, i * format.texel_size(), exec::read_texel(from, i * from.image.texel_size()));
    return bytes;
}

bool has_shape(const workload::Image& image, const spirv::reflection::ImageInfo& wanted) {
    const std::uint32_t faces = wanted.dim == Dim::Cube ? 6 : 1;
    return (wanted.dim == Dim::Dim3D || image.extent[2] == 1) &&
           (wanted.dim != Dim::Dim1D || image.extent[1] == 1) &&
           (wanted.dim != Dim::Cube || image.extent[0] == image.extent[1]) &&
           (wanted.arrayed ? image.layers % faces == 0 : image.layers == faces) && !wanted.multisampled;
}

}  // namespace

std::string slot_name(Slot slot) {
    switch (slot.set) {
    case kPushConstants: return "push constants";
    case exec::kShaderRecordSet: return "the shader record";
    case exec::kAddressedSet: return "a buffer at a device address";
    default: return fmt::format("set {}, binding {}", slot.set, slot.binding);
    }
}

void Given::set(std::uint32_t offset, std::span<const std::byte> bytes) {
    if (bytes.empty()) return;
    bytes_.resize(std::max(bytes_.size(), offset + bytes.size()));
    is_set_.resize(bytes_.size());
    std::memcpy(&bytes_[offset], bytes.data(), bytes.size());
    std::fill_n(is_set_.begin() + offset, bytes.size(), true);
}

void Given::copy_to(std::span<std::uint8_t> bytes) const {
    for (std::size_t i = 0; i < bytes_.size(); ++i) {
        if (is_set_[i]) bytes[i] = bytes_[i];
    }
}

std::uint64_t size_with(const GivenFile& file, const spirv::reflection::Type& block, std::uint64_t declared,
                        Slot slot) {
    const std::uint64_t size = file.bytes.size();
    const bool is_open = ends_in_runtime_array(block);
    const std::uint64_t least = is_open ? block_size(block, 0) : block.size;
    // A host's struct may end in padding.
    const std::uint64_t most = is_open ? size : (declared + 15) / 16 * 16;
    if (size < least || size > most) {
        refuse(file, fmt::format("it has {} bytes, but {} takes {}{}", size, slot_name(slot),
                                 is_open ? "at least " : "", least));
    }
    return is_open ? size : std::max(size, declared);
}

Given adopt_texels(const GivenFile& file, const spirv::reflection::Type& image, Slot slot,
                   workload::Resource& resource) {
    const spirv::reflection::ImageInfo& wanted = image.image;
    Given given;
    if (wanted.dim == Dim::Buffer) {
        const std::size_t texel = resource.format->texel_size();
        if (file.bytes.empty() || file.bytes.size() % texel != 0)
            refuse(file, fmt::format("it has {} bytes, but {} takes whole texels of {}", file.bytes.size(),
                                     slot_name(slot), resource.format->name));
        resource.extent[0] = static_cast<std::uint32_t>(file.bytes.size() / texel);
        given.set(0, std::as_bytes(std::span(file.bytes)));
        return given;
    }
    workload::Texels texels = file.decode(file.bytes, file.path);
    workload::Image& shape = texels.image;
    if (!has_shape(shape, wanted)) {
        refuse(file, fmt::format("its {}x{}x{} texels in {} layer{} do not suit the kind of image at {}",
                                 shape.extent[0], shape.extent[1], shape.extent[2], shape.layers,
                                 shape.layers == 1 ? "" : "s", slot_name(slot)));
    }
    if (wanted.storage) shape.levels = 1;
    texels.bytes.resize(shape.offset_of(shape.levels));
    resource.levels = shape.levels;
    resource.extent = {shape.extent[0], shape.extent[1], shape.extent[2] * shape.layers};
    if (wanted.format == spirv::ImageFormat::Unknown &&
        suits(*texels.format, *resource.format, wanted.storage))
        resource.format = texels.format;
    if (resource.format != texels.format) texels.bytes = converted(texels, *resource.format, wanted.storage);
    given.set(0, std::as_bytes(std::span(texels.bytes)));
    return given;
}

}  // namespace whittle::check
