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

/// It rounds to the nearest 8-bit level. Primaries and transfer curves are not converted.
Matrix matrix_between(ColourSpace from, ColourSpace to);

}  // namespace whittle::vic
