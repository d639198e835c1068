#include "astc/transcode.hpp"

#include "astc/constants.glsl"
#include "astc/tables.hpp"

#include <whittle/glsl/functions.hpp>
#include <whittle/portable.glsl>

namespace whittle::astc {
namespace {

using namespace glsl;

#define UNROLL
#define NO_UNROLL

/// The shader's variables and functions are its members.
struct Encoder {
    const std::uint32_t* tables;

#include "astc/bc/source.glsl"

#include "astc/bc/line.glsl"

#include "astc/bc/bc1.glsl"
#include "astc/bc/bc6h.glsl"
#include "astc/bc/bc7.glsl"
};

}  // namespace

std::array<std::uint32_t, 4> encode(const BcSource& source, whittle_astc_target target) {
    Encoder encoder{tables().data(), {}, {}, source.other_partitions, source.second_plane};
    for (std::size_t i = 0; i < 16; ++i) {
        const Texel& texel = source.texels[i];
        encoder.even[i] = texel[0] | std::uint32_t{texel[2]} << 16;
        encoder.odd[i] = texel[1] | std::uint32_t{texel[3]} << 16;
    }
    const uvec4 block = target == WHITTLE_ASTC_BC1 ? uvec4(encoder.encode_bc1(true), 0U, 0U)
                        : target == WHITTLE_ASTC_BC3
                            ? uvec4(encoder.encode_bc3_alpha(), encoder.encode_bc1(false))
                        : target == WHITTLE_ASTC_BC6H ? encoder.encode_bc6h()
                                                      : encoder.encode_bc7();
    return {block[0], block[1], block[2], block[3]};
}

}  // namespace whittle::astc
