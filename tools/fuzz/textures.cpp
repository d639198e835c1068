// .astc, KTX and KTX2, and the decoder on the smallest level.
#include "fuzz.hpp"
#include "media/texture.hpp"

void whittle::fuzz(std::string_view bytes) {
    const media::AstcTexture texture = media::read_astc(bytes, "a.ktx");
    require(!texture.levels.empty(), "a texture has a level");
    const std::size_t last = texture.levels.size() - 1;
    const std::string& blocks = texture.levels[last];
    if (blocks.size() > 1024) return;
    const media::Shape& shape = texture.shape;
    const bool is_volume = texture.block_depth > 1;
    const whittle_astc_level level{shape.width_at(last),
                                   shape.height_at(last),
                                   is_volume ? 1 : shape.images_at(last),
                                   {},
                                   {},
                                   is_volume ? shape.depth_at(last) : 1};
    std::vector<std::uint64_t> texels(std::size_t{level.width} * level.height * level.layers * level.depth);
    const whittle_result result =
        whittle_astc_decode(texture.format(), &level, 1, blocks.data(), blocks.size(), texels.data(),
                            texels.size() * sizeof texels[0]);
    require(result.status == WHITTLE_OK, "what the reader accepts can be decoded");
}
