// The colour arithmetic of a job, folded into 32 bits, for the shader and the CPU's rows alike.
#pragma once

#include "vic/job.hpp"

namespace whittle::vic {

namespace shared {
using uint = std::uint32_t;
using ivec4 = std::array<std::int32_t, 4>;
using uvec4 = std::array<std::uint32_t, 4>;
#include "vic/parameters.glsl"
}  // namespace shared

using shared::Conversion;

/// Whether no sum of a matrix's row can leave 32 bits. The functions below need that.
bool folds(const Job& job);

Conversion slot_conversion(const Job& job, const Slot& slot);
Conversion output_conversion(const Job& job);

/// What gives a word of the output the job's alpha: (word & keep) | fill.
struct AlphaFill {
    std::uint32_t at, keep, fill;
};
AlphaFill alpha_fill(const Job& job);
std::uint32_t background_word(const Job& job);

}  // namespace whittle::vic
