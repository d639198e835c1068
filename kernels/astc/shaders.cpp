#include "astc/decoder.hpp"

#include "astc_hdr_buffer.h"
#include "astc_hdr_image.h"
#include "astc_ldr_buffer.h"
#include "astc_ldr_image.h"

namespace whittle::astc {

std::span<const std::uint32_t> shader_for(whittle_astc_profile profile, whittle_astc_output output) {
    using Words = std::span<const std::uint32_t>;
    const bool to_image = output == WHITTLE_ASTC_TO_IMAGE;
    if (profile == WHITTLE_ASTC_HDR) return to_image ? Words(astc_hdr_image) : Words(astc_hdr_buffer);
    return to_image ? Words(astc_ldr_image) : Words(astc_ldr_buffer);
}

}  // namespace whittle::astc
