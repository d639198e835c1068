#include "vic/plan.hpp"

#include "vic_aligned.h"
#include "vic_aligned_yuv.h"
#include "vic_bicubic.h"
#include "vic_bilinear.h"
#include "vic_blending.h"
#include "vic_general.h"
#include "vic_interleaved.h"
#include "vic_magnify.h"
#include "vic_move.h"
#include "vic_move_whole.h"
#include "vic_single_bicubic.h"
#include "vic_unaligned.h"
#include "vic_unaligned_interleaved.h"
#include "vic_unaligned_yuv.h"

namespace whittle::vic {

std::span<const std::uint32_t> shader_for(Build build) {
    const std::span<const std::uint32_t> builds[kBuildCount] = {vic_move_whole,
                                                                vic_move,
                                                                vic_aligned,
                                                                vic_interleaved,
                                                                vic_aligned_yuv,
                                                                vic_unaligned,
                                                                vic_unaligned_interleaved,
                                                                vic_blending,
                                                                vic_unaligned_yuv,
                                                                vic_magnify,
                                                                vic_bilinear,
                                                                vic_single_bicubic,
                                                                vic_bicubic,
                                                                vic_general};
    return builds[build];
}

}  // namespace whittle::vic
