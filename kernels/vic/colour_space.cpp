#include "vic/colour_space.hpp"

#include "vic/reference.hpp"

#include <algorithm>
#include <cmath>

namespace whittle::vic {
namespace {

using Levels = std::array<double, 3>;

struct Encoding {
    explicit Encoding(ColourSpace space)
        : red(space.kind == ColourSpace::Bt601 ? 0.299 : 0.2126),
          blue(space.kind == ColourSpace::Bt601 ? 0.114 : 0.0722),
          black(space.is_full_range ? 0 : 16),
          luma_scale(space.is_full_range ? 1 : 219.0 / 255),
          chroma_scale(space.is_full_range ? 1 : 224.0 / 255) {}

    Levels encode(const Levels& rgb) const {
        const double y = red * rgb[0] + (1 - red - blue) * rgb[1] + blue * rgb[2];
        return {black + y * luma_scale, 128 + (rgb[2] - y) / (2 - 2 * blue) * chroma_scale,
                128 + (rgb[0] - y) / (2 - 2 * red) * chroma_scale};
    }

    Levels decode(const Levels& yuv) const {
        const double y = (yuv[0] - black) / luma_scale;
        const double b = y + (yuv[1] - 128) / chroma_scale * (2 - 2 * blue);
        const double r = y + (yuv[2] - 128) / chroma_scale * (2 - 2 * red);
        return {r, (y - red * r - blue * b) / (1 - red - blue), b};
    }

    double red, blue;  ///< their shares of luma
    double black, luma_scale, chroma_scale;
};

}  // namespace

Matrix matrix_between(ColourSpace from, ColourSpace to, std::uint32_t depth, std::uint32_t source_depth) {
    const auto white = [](ColourSpace space, std::uint32_t bits) {
        return space.kind == ColourSpace::Rgb && bits == 10 ? 1023.0 / 4 : 255.0;
    };
    // A job of 8 bits reads only as many of a source.
    const double scale = white(to, depth) / white(from, std::min(source_depth, depth));
    Matrix matrix;
    if (from == to && scale == 1) return matrix;
    const auto convert = [&](Levels levels) {
        if (from.kind != ColourSpace::Rgb) levels = Encoding(from).decode(levels);
        for (double& level : levels) level *= scale;
        return to.kind != ColourSpace::Rgb ? Encoding(to).encode(levels) : levels;
    };
    const Levels offsets = convert({});
    matrix.shift = 8;
    for (std::size_t row = 0; row < 3; ++row) {
        for (std::size_t column = 0; column < 3; ++column) {
            Levels unit{};
            unit[column] = 1;
            matrix.rows[row][column] =
                static_cast<std::int32_t>(std::lround((convert(unit)[row] - offsets[row]) * 65536));
        }
        matrix.rows[row][3] =
            static_cast<std::int32_t>(std::lround(offsets[row] * 1024 + (depth == 8 ? 512 : 128)));
    }
    return matrix;
}

Pixel background_in(ColourSpace space, std::uint32_t depth, const Pixel& rgba) {
    Pixel levels = convert({matrix_between({}, space, depth)}, rgba, 8, 10);
    for (std::size_t c = space.kind == ColourSpace::Rgb ? 0 : kAlpha; c < 4; ++c)
        levels[c] = widened(rgba[c]);
    return levels;
}

LumaKey key_between(bool is_yuv, std::uint32_t low, std::uint32_t high) {
    const Matrix matrix = is_yuv ? Matrix{} : matrix_between({}, {ColourSpace::Bt601, true});
    return {matrix.rows[0], matrix.shift, static_cast<std::int32_t>(low * 4),
            static_cast<std::int32_t>(high * 4 + 3)};
}

}  // namespace whittle::vic
