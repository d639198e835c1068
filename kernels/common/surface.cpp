#include "common/surface.hpp"

#include <algorithm>
#include <bit>

namespace whittle::kernels {

whittle_result resolve(const whittle_layout& layout, const SurfaceShape& shape, std::uint64_t buffer_size,
                       Surface& surface) {
    constexpr std::uint64_t kLargest = std::uint64_t{1} << 31;  // so that no product below overflows
    constexpr whittle_result kOutside = invalid("the rows do not fit in their buffer");
    if (shape.row_size == 0 || shape.rows == 0 || shape.layers == 0)
        return invalid("the width, the height or the number of layers is 0");
    if (shape.row_size > kLargest || shape.rows > kLargest) return invalid("the size is absurd");
    const bool linear = layout.block_gobs == 0;
    if (!linear && (layout.block_gobs > 32 || !std::has_single_bit(layout.block_gobs)))
        return invalid("a block must be 1, 2, 4, 8, 16 or 32 GOBs high");
    const std::uint32_t deep = std::max(layout.block_slices, 1U);
    if (deep > (linear ? 1 : 32) || !std::has_single_bit(deep))
        return invalid("only a block-linear block has depth, of 1, 2, 4, 8, 16 or 32 GOBs");
    if (!linear && layout.row_pitch % kGobWidth != 0)
        return invalid("a block-linear row pitch must be a multiple of 64");
    if ((layout.offset | layout.layer_pitch | layout.row_pitch) % shape.alignment != 0)
        return invalid("an offset or a pitch is not a multiple of the size of an element");

    surface = {0, 0, layout.row_pitch, layout.block_gobs, 0, deep};
    if (layout.row_pitch == 0) surface.row_pitch = round_up(shape.row_size, linear ? 1 : kGobWidth);
    if (surface.row_pitch < shape.row_size) return invalid("the row pitch is less than a row");
    const std::uint64_t slice_size =
        surface.row_pitch * round_up(shape.rows, linear ? 1 : layout.block_gobs * kGobHeight);
    const std::uint64_t slices = round_up(shape.slices, deep);
    if (slices > 1 && slice_size > kLargest * kLargest / slices) return invalid("the size is absurd");
    surface.slab_pitch = slice_size * deep;
    // An address grows with x, y and z, so the last byte of the last row is the last of its layer.
    const std::uint64_t layer_size =
        surface.address(shape.row_size - 1, shape.rows - 1, 0, shape.slices - 1) + 1;
    surface.layer_pitch = layout.layer_pitch != 0 ? layout.layer_pitch : slice_size * slices;
    if (shape.layers > 1 && surface.layer_pitch < layer_size)
        return invalid("the layer pitch is less than a layer");

    if (layout.offset > buffer_size || layer_size > buffer_size - layout.offset) return kOutside;
    if (shape.layers - 1 > (buffer_size - layout.offset - layer_size) / surface.layer_pitch) return kOutside;
    surface.offset = layout.offset;
    surface.size = (shape.layers - 1) * surface.layer_pitch + layer_size;
    return kDone;
}

}  // namespace whittle::kernels
