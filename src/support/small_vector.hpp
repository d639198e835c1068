#pragma once

// GCC takes the copy of an empty list's storage for a use of it.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <absl/container/inlined_vector.h>
#pragma GCC diagnostic pop

#include <span>
#include <stdexcept>

namespace whittle {

/// Abseil's list that allocates only once it holds more than N, which also takes spans. The optimizer
/// must be safe on any words, so an index is checked.
/// Only its header is used: `at` would need a library to link.
template <class T, std::size_t N>
struct SmallVector : absl::InlinedVector<T, N> {
    SmallVector() = default;
    SmallVector(std::initializer_list<T> values) : absl::InlinedVector<T, N>(values) {}
    explicit SmallVector(std::span<const T> values)
        : absl::InlinedVector<T, N>(values.begin(), values.end()) {}

    T& operator[](std::size_t index) { return this->data()[checked(index)]; }
    const T& operator[](std::size_t index) const { return this->data()[checked(index)]; }
    void append(std::span<const T> values) {
        for (const T& value : values) this->push_back(value);
    }

private:
    std::size_t checked(std::size_t index) const {
        if (index >= this->size()) throw std::out_of_range("an index is past the end of a list");
        return index;
    }
};

}  // namespace whittle
