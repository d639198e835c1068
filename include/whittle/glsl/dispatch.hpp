// A part of <whittle/glsl.hpp>: buffers, the built-in variables, and running a workgroup.
#pragma once

#include <whittle/glsl/vectors.hpp>

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace whittle::glsl {
inline namespace cpp {

/// A buffer's array. An index out of bounds throws std::out_of_range.
template <class T>
struct Buffer {
    std::vector<T> elements;

    T& operator[](std::int64_t index) { return elements.at(static_cast<std::size_t>(index)); }
    int length() const { return static_cast<int>(elements.size()); }
};

// NOLINTBEGIN(readability-identifier-naming)
inline thread_local uvec3 gl_NumWorkGroups, gl_WorkGroupSize, gl_WorkGroupID, gl_LocalInvocationID,
    gl_GlobalInvocationID;
inline thread_local uint gl_LocalInvocationIndex;

namespace detail {

/// Invocations run one at a time, each up to its next barrier. Once one waits there, the next gets a thread.
class Workgroup {
public:
    Workgroup(const uvec3& groups, const uvec3& size, const uvec3& id, const std::function<void()>& main)
        : groups_(groups),
          size_(size),
          id_(id),
          main_(main),
          is_done_(std::size_t{size[0]} * size[1] * size[2]) {}

    void run() {
        run_from(0);
        {
            std::unique_lock<std::mutex> lock(mutex_);
            changed_.wait(lock, [&] { return is_done_[turn_] != 0; });
        }
        for (std::thread& thread : threads_) thread.join();
        if (error_) std::rethrow_exception(error_);
    }

    void barrier() {
        const uint own = gl_LocalInvocationIndex;
        std::unique_lock<std::mutex> lock(mutex_);
        pass_turn(own);
        if (turn_ == started_) threads_.emplace_back([this, next = started_++] { run_from(next); });
        changed_.wait(lock, [&] { return turn_ == own; });
    }

    static inline thread_local Workgroup* current = nullptr;

private:
    void pass_turn(uint from) {
        for (std::size_t i = 1; i <= is_done_.size(); ++i) {
            turn_ = static_cast<uint>((from + i) % is_done_.size());
            if (is_done_[turn_] == 0) break;
        }
        changed_.notify_all();
    }

    void run_from(uint index) {
        current = this;
        gl_NumWorkGroups = groups_;
        gl_WorkGroupSize = size_;
        gl_WorkGroupID = id_;
        for (;; ++index) {
            gl_LocalInvocationIndex = index;
            gl_LocalInvocationID =
                uvec3(index % size_[0], index / size_[0] % size_[1], index / size_[0] / size_[1]);
            gl_GlobalInvocationID = id_ * size_ + gl_LocalInvocationID;
            try {
                main_();
            } catch (...) {
                if (!error_) error_ = std::current_exception();
            }
            const std::lock_guard<std::mutex> lock(mutex_);
            is_done_[index] = 1;
            pass_turn(index);
            if (turn_ != started_) break;
            ++started_;
        }
        current = nullptr;
    }

    uvec3 groups_, size_, id_;
    const std::function<void()>& main_;
    std::vector<std::uint8_t> is_done_;
    std::vector<std::thread> threads_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::exception_ptr error_;
    uint turn_ = 0;
    uint started_ = 1;
};

}  // namespace detail

inline void barrier() {
    if (detail::Workgroup::current == nullptr) throw std::logic_error("barrier() outside dispatch()");
    detail::Workgroup::current->barrier();
}
inline void memoryBarrier() {}
inline void memoryBarrierShared() {}
inline void memoryBarrierBuffer() {}
inline void groupMemoryBarrier() {}
// NOLINTEND(readability-identifier-naming)

/// What ASSUME calls. Throws std::logic_error.
inline void whittle_assume(bool holds, const char* condition) {
    if (!holds) throw std::logic_error(std::string("a broken ASSUME: ") + condition);
}

/// Calls `main` for each invocation, in order and one at a time. An invocation's exception is thrown again
/// once its workgroup has ended.
inline void dispatch(const uvec3& groups, const uvec3& group_size, const std::function<void()>& main) {
    if (std::ranges::count(group_size.lanes, 0U) != 0) throw std::invalid_argument("an empty workgroup");
    for (uint z = 0; z < groups[2]; ++z) {
        for (uint y = 0; y < groups[1]; ++y) {
            for (uint x = 0; x < groups[0]; ++x) detail::Workgroup(groups, group_size, {x, y, z}, main).run();
        }
    }
}

}  // namespace cpp
}  // namespace whittle::glsl
