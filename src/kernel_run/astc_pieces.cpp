#include "kernel_run/astc_pieces.hpp"

#include "astc/level.hpp"

namespace whittle::astc {

std::vector<Piece> cut(const media::AstcTexture& texture, std::size_t index, std::string& texels,
                       std::size_t size) {
    using kernels::divide_up;
    constexpr std::size_t kMostGroups = 65535;  // along one axis, on any device
    const whittle_astc_target target = target_of(texture.format());
    const std::uint32_t width = texture.shape.width_at(index), height = texture.shape.height_at(index);
    const std::uint32_t images = texture.shape.images_at(index);
    const std::size_t row_size = std::size_t{elements_in(width, target)} * element_size(target);
    const std::size_t image_size = row_size * elements_in(height, target);
    texels.resize(image_size * images);

    // The slices of a 3D block go together, and its volumes apart.
    const bool is_volume = texture.block_depth > 1;
    const std::uint32_t run = is_volume ? texture.shape.depth_at(index) : images;
    const std::size_t band = std::size_t{texture.block_height} * element_side(target);
    const std::size_t most_rows =
        is_volume ? height
                  : std::clamp<std::size_t>(size / row_size / texture.block_height, 1, kMostGroups) * band;
    const std::size_t most_images =
        most_rows < height
            ? 1
            : std::clamp<std::size_t>(size / image_size / texture.block_depth, 1, kMostGroups) *
                  texture.block_depth;

    std::vector<Piece> pieces;
    std::string_view blocks = texture.levels[index];
    std::span<char> out = texels;
    for (std::size_t image = 0; image < images;) {
        const auto count = static_cast<std::uint32_t>(std::min(most_images, run - image % run));
        for (std::size_t y = 0; y < height; y += most_rows) {
            const auto rows = static_cast<std::uint32_t>(std::min(most_rows, height - y));
            const std::size_t in_size = divide_up(width, texture.block_width) *
                                        divide_up(rows, texture.block_height) *
                                        divide_up(count, texture.block_depth) * kBlockSize;
            pieces.push_back({{width, rows, is_volume ? 1 : count, {}, {}, is_volume ? count : 1},
                              blocks.substr(0, in_size),
                              out.first(row_size * elements_in(rows, target) * count)});
            blocks.remove_prefix(in_size);
            out = out.subspan(pieces.back().texels.size());
        }
        image += count;
    }
    return pieces;
}

}  // namespace whittle::astc
