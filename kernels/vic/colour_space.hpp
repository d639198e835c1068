// The VIC matrices that convert between RGB and the YUV of BT.601 and BT.709.
#pragma once

#include "vic/config.hpp"

namespace whittle::vic {

struct ColourSpace {
    enum Kind : std::uint8_t { Rgb, Bt601, Bt709 };

    Kind kind = Rgb;
    bool is_full_range = false;  ///< else luma is 16 to 235 and chroma 16 to 240; RGB is always full

    bool operator==(const ColourSpace&) const = default;
};

/// It rounds to the nearest level of `depth` bits. Primaries and transfer curves are not converted.
/// In RGB of 10 bits white is 1023, and elsewhere a level of 10 bits is four times one of 8.
Matrix matrix_between(ColourSpace from, ColourSpace to, std::uint32_t depth = 8,
                      std::uint32_t source_depth = 8);

/// A configuration's levels for 8-bit RGBA.
Pixel background_in(ColourSpace space, std::uint32_t depth, const Pixel& rgba);

/// It takes 8-bit levels of luma, which for RGB is that of full-range BT.601.
LumaKey key_between(bool is_yuv, std::uint32_t low, std::uint32_t high);

}  // namespace whittle::vic
