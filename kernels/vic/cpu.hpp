// The reference's bytes, a row at a time.
#pragma once

#include "vic/job.hpp"

namespace whittle::vic {

void compose(const Job& job, const std::uint8_t* sources, std::uint8_t* output);

}  // namespace whittle::vic
