// The reference's bytes, a row at a time.
#pragma once

#include "vic/job.hpp"

namespace whittle::vic {

/// Every plane must have a pointer.
void compose(const Job& job);

}  // namespace whittle::vic
