#include "astc/format.hpp"
#include "common/surface.hpp"
#include "media/texels.hpp"
#include "media/texture.hpp"
#include "support/error.hpp"
#include "support/png.hpp"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <bit>

namespace whittle::media {
namespace {

constexpr std::string_view kAstcMagic = "\x13\xAB\xA1\x5C";
constexpr std::string_view kKtxMagic = "\xABKTX 11\xBB\r\n\x1A\n";
constexpr double kMostTexels = 1 << 30;  // of the first level

class Reader {
public:
    Reader(std::string_view bytes, const std::string& name) : bytes_(bytes), name_(name) {}

    AstcTexture read() {
        if (bytes_.starts_with(kAstcMagic)) {
            read_plain();
        } else if (bytes_.starts_with(kKtxMagic)) {
            read_ktx();
        } else if (bytes_.starts_with(kKtx2Magic)) {
            part(0, 80, "the header");
            read_ktx2_format();
            read_ktx2(number(24));
        } else {
            fail(bytes_.empty() ? "the file is empty" : "this is not a .astc, KTX or KTX2 file");
        }
        return std::move(texture_);
    }

    workload::Texels read_texels() {
        part(0, 80, "the header");
        const workload::Format* format = workload::find_format(number(12));
        if (format == nullptr || format->has_stencil)
            fail(fmt::format(
                "the Vulkan format {} cannot be read: it is compressed, or has packed floats or stencil",
                number(12)));
        set_format({1, 1, 1}, WHITTLE_ASTC_LDR);
        block_size_ = format->texel_size();
        read_ktx2(std::max(number(24), 1U));
        const Shape& shape = texture_.shape;
        workload::Texels texels{format, *format, {}};
        texels.image.extent = {shape.width, shape.height, shape.depth_at(0)};
        texels.image.layers = std::max(shape.layers, 1U) * shape.faces;
        texels.image.levels = static_cast<std::uint32_t>(texture_.levels.size());
        for (const std::string& level : texture_.levels)
            texels.bytes.insert(texels.bytes.end(), level.begin(), level.end());
        return texels;
    }

private:
    [[noreturn]] void fail(const std::string& cause) const { throw Error({Severity::Error, cause, name_}); }

    std::string_view part(std::uint64_t at, std::uint64_t size, const std::string& what) const {
        if (at > bytes_.size() || size > bytes_.size() - at) {
            fail(fmt::format("the file is cut short: {} needs {} bytes from byte {}, and the file has {}",
                             what, size, at, bytes_.size()));
        }
        return bytes_.substr(at, size);
    }

    template <typename Number = std::uint32_t>
    Number number(std::uint64_t at, std::size_t size = sizeof(Number)) const {
        const std::string_view digits = part(at, size, "a header");
        std::uint64_t value = 0;
        for (std::size_t i = 0; i < size; ++i)
            value = value << 8 | static_cast<std::uint8_t>(digits[big_endian_ ? i : size - 1 - i]);
        return static_cast<Number>(value);
    }

    void set_format(astc::Footprint footprint, whittle_astc_profile profile) {
        texture_.block_width = footprint.width;
        texture_.block_height = footprint.height;
        texture_.block_depth = footprint.depth;
        texture_.profile = profile;
    }

    /// Returns the number of levels that the file holds.
    std::uint32_t set_shape(const Shape& shape, std::uint32_t levels) {
        texture_.shape = shape;
        if (shape.width == 0 || shape.height == 0)
            fail(fmt::format("the size is {}x{}, which has no texels", shape.width, shape.height));
        if (shape.faces != 1 && shape.faces != 6)
            fail(fmt::format("there are {} faces, not 1 or 6", shape.faces));
        const double images = 1.0 * std::max(shape.depth, 1U) * std::max(shape.layers, 1U) * shape.faces;
        if (images * shape.width * shape.height > kMostTexels) {
            fail(fmt::format("the size {}x{}x{:.0f} is absurd: the limit is {:.0f} texels", shape.width,
                             shape.height, images, kMostTexels));
        }
        if (levels > static_cast<std::uint32_t>(std::bit_width(shape.width | shape.height | shape.depth)))
            fail(fmt::format("{} levels are too many for the size {}x{}", levels, shape.width, shape.height));
        return std::max(levels, 1U);
    }

    std::uint64_t level_size(std::size_t level) const {
        const Shape& shape = texture_.shape;
        return kernels::divide_up(shape.width_at(level), texture_.block_width) *
               kernels::divide_up(shape.height_at(level), texture_.block_height) *
               kernels::divide_up(shape.depth_at(level), texture_.block_depth) * std::max(shape.layers, 1U) *
               shape.faces * block_size_;
    }

    void require_size(std::size_t level, std::uint64_t given) const {
        if (given != level_size(level))
            fail(fmt::format("level {} has {} bytes, but its blocks need {}", level, given,
                             level_size(level)));
    }

    /// KTX writes "S=r,T=u", and KTX2 "ru".
    void read_orientation(std::string_view value) {
        Shape& shape = texture_.shape;
        shape.right_first = value.find('l') != std::string_view::npos;
        shape.bottom_first = value.find('u') != std::string_view::npos;
        shape.back_first = value.find('o') != std::string_view::npos;
    }

    void read_metadata(std::uint64_t at, std::uint64_t size) {
        part(at, size, "the metadata");
        for (const std::uint64_t end = at + size; at + 4 <= end;) {
            const std::uint64_t length = std::min<std::uint64_t>(number(at), end - at - 4);
            const std::string_view entry = bytes_.substr(at + 4, length);
            const std::string_view key = entry.substr(0, entry.find('\0'));
            std::string_view value = entry.substr(std::min(key.size() + 1, entry.size()));
            value = value.substr(0, value.find('\0'));
            if (key == "KTXorientation") read_orientation(value);
            if (key == "KTXswizzle") {
                if (value.size() != 4 || value.find_first_not_of("rgba01") != std::string_view::npos)
                    fail("KTXswizzle is not four of r, g, b, a, 0 and 1");
                texture_.swizzle = value;
            }
            at += 4 + kernels::round_up(length, 4);
        }
    }

    void read_plain() {
        part(0, 16, "the header");
        const astc::Footprint footprint{number(4, 1), number(5, 1), number(6, 1)};
        if (!astc::footprint_index(footprint))
            fail(fmt::format("{}x{}x{} is not an ASTC footprint", footprint.width, footprint.height,
                             footprint.depth));
        set_format(footprint, WHITTLE_ASTC_LDR);
        texture_.may_be_hdr = true;
        const std::uint32_t depth = number(13, 3);
        if (depth == 0) fail("the depth is 0");
        set_shape({number(7, 3), number(10, 3), depth == 1 ? 0 : depth}, 1);
        texture_.levels.emplace_back(part(16, level_size(0), "the image"));
    }

    void read_ktx() {
        constexpr std::uint32_t kLinear = 0x93B0, kSrgb = 0x93D0;  // OpenGL's first formats; 3D ones follow
        part(0, 64, "the header");
        big_endian_ = number(12) == 0x01020304;
        if (number(12) != 0x04030201) fail("the byte order mark at byte 12 is damaged");
        const std::uint32_t format = number(28);
        const std::uint32_t index = format - (format >= kSrgb ? kSrgb : kLinear);
        const bool is_volume = index - 16 < astc::kVolumeFootprints.size();
        if (!is_volume && index >= astc::kFootprints.size())
            fail(fmt::format("the OpenGL format {:#06x} is not ASTC", format));
        set_format(is_volume ? astc::kVolumeFootprints[index - 16] : astc::kFootprints[index],
                   format >= kSrgb ? WHITTLE_ASTC_SRGB : WHITTLE_ASTC_LDR);
        texture_.may_be_hdr = format < kSrgb;
        const std::uint32_t levels =
            set_shape({number(36), number(40), number(44), number(48), number(52)}, number(56));
        read_metadata(64, number(60));

        // The size before a level of a cube that is no array is that of one face.
        const std::uint64_t sizes_per_level = texture_.shape.layers == 0 ? texture_.shape.faces : 1;
        std::vector<std::string_view> found;
        for (std::uint64_t at = std::uint64_t{64} + number(60); found.size() < levels;
             at += 4 + found.back().size()) {
            const std::size_t level = found.size();
            require_size(level, number(at) * sizes_per_level);
            found.push_back(part(at + 4, level_size(level), fmt::format("level {}", level)));
        }
        texture_.levels.assign(found.begin(), found.end());
    }

    void read_ktx2_format() {
        constexpr std::uint32_t kFirst3d = 1000288000;  // VK_FORMAT_ASTC_3x3x3_UNORM_BLOCK_EXT
        const std::uint32_t format = number(12);
        const std::uint32_t ldr = format - VK_FORMAT_ASTC_4x4_UNORM_BLOCK;
        const std::uint32_t hdr = format - VK_FORMAT_ASTC_4x4_SFLOAT_BLOCK_EXT;
        if (ldr < 2 * astc::kFootprints.size()) {
            set_format(astc::kFootprints[ldr / 2], ldr % 2 != 0 ? WHITTLE_ASTC_SRGB : WHITTLE_ASTC_LDR);
        } else if (hdr < astc::kFootprints.size()) {
            set_format(astc::kFootprints[hdr], WHITTLE_ASTC_HDR);
        } else if (format - kFirst3d < 30) {
            set_format(astc::kVolumeFootprints[(format - kFirst3d) / 3],
                       static_cast<whittle_astc_profile>((format - kFirst3d) % 3));
        } else {
            fail(format == 0 ? "the file has no Vulkan format; transcode a Basis Universal file to ASTC first"
                             : fmt::format("the Vulkan format {} is not ASTC", format));
        }
    }

    void read_ktx2(std::uint32_t height) {
        enum Scheme : std::uint32_t { kNone = 0, kZstd = 2, kZlib = 3 };
        constexpr std::uint64_t kBestRatio = 1 << 15;  // zstd's: 4 bytes for a run of 128 KiB
        const std::uint32_t levels =
            set_shape({number(20), height, number(28), number(32), number(36)}, number(40));
        const std::uint32_t scheme = number(44);
        if (scheme != kNone && scheme != kZstd && scheme != kZlib)
            fail(fmt::format("the supercompression scheme {} is neither zstd nor zlib", scheme));
        read_metadata(number(56), number(60));

        std::vector<std::string_view> found;
        for (std::uint64_t level = 0; level < levels; ++level) {
            const auto entry = [&](std::uint64_t i) {
                return number<std::uint64_t>(80 + level * 24 + i * 8);
            };
            require_size(level, entry(scheme == kNone ? 1 : 2));
            found.push_back(part(entry(0), entry(1), fmt::format("level {}", level)));
            if (level_size(level) > found.back().size() * kBestRatio)
                fail(fmt::format("level {} cannot expand from {} bytes to {}", level, entry(1), entry(2)));
        }
        for (const std::string_view stored : found) {
            texture_.levels.push_back(scheme == kNone ? std::string(stored)
                                                      : expand(stored, scheme == kZstd));
        }
    }

    /// The blocks of the next level.
    std::string expand(std::string_view stored, bool is_zstd) const {
        const std::size_t level = texture_.levels.size();
        std::string blocks(level_size(level), '\0');
        std::size_t size = 0;
        if (is_zstd) {
            size = ZSTD_decompress(blocks.data(), blocks.size(), stored.data(), stored.size());
            if (ZSTD_isError(size) != 0)
                fail(fmt::format("level {} is damaged: {}", level, ZSTD_getErrorName(size)));
        } else {
            auto room = static_cast<uLongf>(blocks.size());
            const int status =
                uncompress(reinterpret_cast<Bytef*>(blocks.data()), &room,
                           reinterpret_cast<const Bytef*>(stored.data()), static_cast<uLong>(stored.size()));
            if (status != Z_OK) fail(fmt::format("level {} is damaged: {}", level, zError(status)));
            size = room;
        }
        require_size(level, size);
        return blocks;
    }

    std::string_view bytes_;
    const std::string& name_;
    bool big_endian_ = false;
    std::uint64_t block_size_ = astc::kBlockSize;
    AstcTexture texture_;
};

}  // namespace

AstcTexture read_astc(std::string_view bytes, const std::string& name) { return Reader(bytes, name).read(); }

workload::Texels read_texels(std::string_view bytes, const std::string& name) {
    if (bytes.starts_with(kKtx2Magic)) return Reader(bytes, name).read_texels();
    if (!bytes.starts_with("\x89PNG")) throw Error({Severity::Error, "this is not a PNG or KTX2 file", name});
    try {
        Picture picture = decode_png(bytes);
        const workload::Format* format = workload::find_format("R8G8B8A8_UNORM");
        workload::Texels texels{format, *format, std::move(picture.rgba)};
        texels.image.extent = {picture.width, picture.height, 1};
        return texels;
    } catch (const Error& error) {
        throw Error({Severity::Error, error.what(), name});
    }
}

}  // namespace whittle::media
