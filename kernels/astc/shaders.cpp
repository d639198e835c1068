#include "astc/decoder.hpp"

#include "astc_bc1_buffer.h"
#include "astc_bc1_image.h"
#include "astc_bc3_buffer.h"
#include "astc_bc3_image.h"
#include "astc_bc6h_buffer.h"
#include "astc_bc6h_image.h"
#include "astc_bc7_buffer.h"
#include "astc_bc7_image.h"
#include "astc_hdr_buffer.h"
#include "astc_hdr_image.h"
#include "astc_ldr_buffer.h"
#include "astc_ldr_image.h"
#include "astc_ldr_unorm.h"
#include "astc_rgb9e5_buffer.h"
#include "astc_rgb9e5_image.h"

namespace whittle::astc {

std::span<const std::uint32_t> shader_for(whittle_astc_target target, whittle_astc_output output) {
    if (output == WHITTLE_ASTC_TO_UNORM_IMAGE) return astc_ldr_unorm;
    const std::span<const std::uint32_t> builds[][2] = {
        {astc_ldr_buffer, astc_ldr_image},       {astc_hdr_buffer, astc_hdr_image},
        {astc_rgb9e5_buffer, astc_rgb9e5_image}, {astc_bc1_buffer, astc_bc1_image},
        {astc_bc3_buffer, astc_bc3_image},       {astc_bc6h_buffer, astc_bc6h_image},
        {astc_bc7_buffer, astc_bc7_image}};
    return builds[target][output];
}

}  // namespace whittle::astc
