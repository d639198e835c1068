// How far BC blocks are from the texels that they were made of.
#pragma once

#include "astc/reference.hpp"

#include <string>
#include <string_view>

namespace whittle::media {

/// It knows only the modes that whittle writes, and throws Error for another. BC6H gives the bits of halves.
std::array<astc::Texel, 16> decode_bc(const std::uint8_t* block, whittle_astc_target target);

struct BcError {
    double colour = 0;  ///< sums of squares
    double alpha = 0;
    double colour_count = 0;  ///< of samples
    double alpha_count = 0;

    /// Adds an image. `exact` has its packed RGBA8 texels, or for BC6H its halves. The colour of a texel that
    /// BC1 makes transparent does not count.
    void add(std::string_view blocks, std::string_view exact, std::uint32_t width, std::uint32_t height,
             whittle_astc_target target);
    BcError& operator+=(const BcError& other);

    /// Of red, green and blue, in dB. For BC6H, it is that of the halves' bits, which are nearly logarithms.
    double psnr(whittle_astc_target target) const;
    /// With that of alpha, unless it is exact.
    std::string report(whittle_astc_target target) const;
};

}  // namespace whittle::media
