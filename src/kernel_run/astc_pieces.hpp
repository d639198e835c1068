// Cuts a level of a texture into parts that a thread, or one dispatch, can decode.
#pragma once

#include "media/texture.hpp"

#include <span>

namespace whittle::astc {

/// Some whole images or slabs of slices, or some rows of one image.
struct Piece {
    whittle_astc_level level;
    std::string_view blocks;
    std::span<char> texels;
};

/// It sizes `texels` for the texture's target. Each piece has about `size` bytes of those, or as few as it
/// can.
std::vector<Piece> cut(const media::AstcTexture& texture, std::size_t index, std::string& texels,
                       std::size_t size);

}  // namespace whittle::astc
