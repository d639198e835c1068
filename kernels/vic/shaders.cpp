#include "vic/plan.hpp"

#include "vic_aligned.h"
#include "vic_aligned_yuv.h"
#include "vic_interleaved.h"
#include "vic_unaligned.h"
#include "vic_unaligned_yuv.h"

namespace whittle::vic {

std::span<const std::uint32_t> shader_for(Build build) {
    const std::span<const std::uint32_t> builds[] = {vic_aligned, vic_interleaved, vic_unaligned,
                                                     vic_aligned_yuv, vic_unaligned_yuv};
    return builds[build];
}

}  // namespace whittle::vic
