#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

namespace whittle {

/// A list of small values that allocates only once it holds more than N.
template <class T, std::size_t N>
class SmallVector {
public:
    SmallVector() = default;
    SmallVector(std::initializer_list<T> values) { append({values.begin(), values.size()}); }
    explicit SmallVector(std::span<const T> values) { append(values); }

    void push_back(T value) {
        if (size_ < N) {
            inline_[size_] = value;
        } else {
            if (size_ == N) heap_.assign(inline_.begin(), inline_.end());
            heap_.push_back(value);
        }
        ++size_;
    }
    void append(std::span<const T> values) {
        for (const T& value : values) push_back(value);
    }

    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    T* data() { return size_ <= N ? inline_.data() : heap_.data(); }
    const T* data() const { return size_ <= N ? inline_.data() : heap_.data(); }
    T* begin() { return data(); }
    T* end() { return data() + size_; }
    const T* begin() const { return data(); }
    const T* end() const { return data() + size_; }
    T& operator[](std::size_t index) { return data()[index]; }
    const T& operator[](std::size_t index) const { return data()[index]; }

private:
    std::array<T, N> inline_{};
    std::size_t size_ = 0;
    std::vector<T> heap_;
};

}  // namespace whittle
