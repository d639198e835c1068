#include "driver/uniform_header.hpp"

#include "spirv/opengl_records.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::driver {
namespace {

/// `bytes` grows up to the last that an initializer sets.
void add_initial_bytes(const spirv::reflection::Type& block, std::vector<std::uint8_t>& bytes) {
    for (const spirv::reflection::Field& member : block.members) {
        if (member.initial.empty()) continue;
        const std::vector<spirv::ScalarPlace> places = spirv::scalars_of(member, member.initial.size());
        for (std::size_t i = 0; i < places.size(); ++i) {
            const auto [offset, size] = places[i];
            bytes.resize(std::max<std::size_t>(bytes.size(), offset + size));
            for (std::uint32_t byte = 0; byte < std::min(size, 8U); ++byte)
                bytes[offset + byte] = static_cast<std::uint8_t>(member.initial[i] >> 8 * byte);
        }
    }
}

}  // namespace

std::string uniform_header(const std::string& name, std::span<const spirv::WordSpan> stages) {
    std::optional<spirv::DescriptorPlace> place;
    std::vector<std::uint8_t> bytes(1);
    std::uint64_t size = 0;
    for (const spirv::WordSpan words : stages) {
        const std::optional<spirv::DescriptorPlace> own =
            spirv::read_opengl_records(spirv::Binary(words)).block;
        if (!own) continue;
        for (const spirv::reflection::Descriptor& block : spirv::reflect(words).descriptors) {
            if (block.set != own->set || block.binding != own->binding) continue;
            place = own;
            size = std::max<std::uint64_t>(size, block.type.size);
            add_initial_bytes(block.type, bytes);
        }
    }
    if (!place) return {};
    std::string text = fmt::format(
        "\n#define {0}_UNIFORMS_SET {1}\n#define {0}_UNIFORMS_BINDING {2}\n\n"
        "/* The block of loose uniforms as OpenGL starts it: each has its initializer, or zeros. */\n"
        "static const uint8_t {0}_uniforms[{3}] = {{",
        name, place->set, place->binding, (size + 15) / 16 * 16);
    for (std::size_t i = 0; i < bytes.size(); ++i)
        text += fmt::format("{}{:#04x},", i % 16 == 0 ? "\n    " : " ", bytes[i]);
    return text + "\n};\n";
}

}  // namespace whittle::driver
