#pragma once

// GCC takes the copy of an empty list's storage for a use of it.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <absl/container/inlined_vector.h>
#pragma GCC diagnostic pop

#include <span>

namespace whittle {

/// Abseil's list that allocates only once it holds more than N, which also takes spans.
/// Only its header is used: `at` would need a library to link.
template <class T, std::size_t N>
struct SmallVector : absl::InlinedVector<T, N> {
    SmallVector() = default;
    SmallVector(std::initializer_list<T> values) : absl::InlinedVector<T, N>(values) {}
    explicit SmallVector(std::span<const T> values)
        : absl::InlinedVector<T, N>(values.begin(), values.end()) {}

    void append(std::span<const T> values) {
        for (const T& value : values) this->push_back(value);
    }
};

}  // namespace whittle
