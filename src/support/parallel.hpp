#pragma once

#include <cstddef>
#include <functional>

namespace whittle {

/// How many threads this process can run at once; at least 1.
unsigned available_threads();

/// Calls `task(0)` to `task(count - 1)` on up to `threads` threads, the caller's among them; 0 means all that
/// are available. Tasks start in order. If one throws, no more start, and the exception of the lowest task is
/// rethrown once the others have ended.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& task);

}  // namespace whittle
