#include "vic/image.hpp"

#include <bit>

namespace whittle::vic {
namespace {

using kernels::failed;
using kernels::invalid;
using kernels::kDone;

}  // namespace

whittle_result place(const SurfaceConfig& config, const whittle_vic_surface& where, const Placing& placing,
                     Image& image) {
    const auto code = std::bit_cast<std::uint32_t>(where.format);
    image = {code != 0 ? format_numbered(code) : config.format,
             {},
             where.width != 0 ? where.width : config.width,
             where.height != 0 ? where.height : config.height};
    if (!image.format) return invalid("a surface's own pixel format is unknown");
    if (std::max(image.width, image.height) > kLongestSide) return invalid("a side is longer than 16384");
    // The struct's padding is that of its own picture.
    const bool is_padded = image.format == config.format && image.width == config.width;
    for (std::size_t i = 0; i < image.format->planes; ++i) {
        Plane& plane = image.planes[i];
        if (where.sizes[i] == 0 && (where.pointers[i] != nullptr || where.buffers[i] != VK_NULL_HANDLE))
            return invalid("a plane has its own pointer or buffer, but no size");
        plane.memory = where.sizes[i] != 0 ? Memory{where.sizes[i], where.pointers[i], where.buffers[i]}
                                           : placing.shared;
        const std::uint32_t given = where.block_gobs[i];
        const std::uint32_t gobs = given == 0 ? config.block_gobs : given == WHITTLE_VIC_LINEAR ? 0 : given;
        const std::uint32_t row = image.format->row_size(i, image.width);
        const std::uint32_t elements = is_padded ? config.padded_widths[std::min<std::size_t>(i, 1)] : 0;
        std::uint32_t padded = elements * image.format->field_in(i).size;
        if (elements == 0 || elements == image.width) padded = std::max(padded, row);
        const auto pitch = static_cast<std::uint32_t>(
            kernels::round_up(padded, gobs != 0 ? kernels::kGobWidth : placing.row_alignment));
        const whittle_result result = kernels::resolve(
            {where.offsets[i], 0, where.row_pitches[i] != 0 ? where.row_pitches[i] : pitch, gobs},
            {row, image.format->row_count(i, image.height)}, plane.memory.size, plane);
        if (failed(result)) return result;
    }
    return kDone;
}

whittle_result deinterlace(const SlotConfig& config, const whittle_vic_surface& where,
                           const whittle_vic_surface& previous, const Placing& placing, Image& image) {
    const Scan& scan = config.scan;
    if (scan.kind == Scan::kProgressive) return kDone;
    const bool is_field = scan.kind == Scan::kField && where.has_both_fields == 0;
    Image other;
    if (is_field && scan.has_previous && (scan.weaves[0] || scan.weaves[1])) {
        if (const whittle_result result = place(config.surface, previous, placing, other); failed(result))
            return result;
        if (other.format != image.format || other.width != image.width || other.height != image.height)
            return invalid("a previous field differs from its slot in format or size");
    }
    for (std::size_t i = 0; i < image.format->planes; ++i) {
        const std::uint32_t parity = scan.is_top[std::min<std::size_t>(i, 1)] ? 0 : 1;
        const bool weaves = scan.weaves[std::min<std::size_t>(i, 1)];
        RowMap& rows = image.rows[i];
        if (is_field) {
            rows.shift = 1;
            if (!weaves || !other.format) continue;
            rows.previous_parity = 1 - parity;
            image.previous[i] = other.planes[i];
        } else if (!weaves) {
            rows = {0, ~1U, parity, image.format->row_count(i, image.height) - 1};
        }
    }
    if (is_field) image.height *= 2;
    return kDone;
}

}  // namespace whittle::vic
