// Settings of the whole process, and surviving a fault in a library.
#pragma once

#include <functional>

namespace whittle {

/// For a program's `main`: gives every thread a deep stack, since glslang recurses once for each term of an
/// expression, and makes a write past the file size limit an error, not a signal.
void prepare_process();

/// Calls `work`, and returns false if a processor fault or a failed assertion ends it. Its frames are then
/// dropped without their destructors, so it must hold no lock, and what it was changing must not be used
/// again. Exceptions pass through. Thread-safe. A fault anywhere else ends the process as usual.
bool survives(const std::function<void()>& work);

}  // namespace whittle
