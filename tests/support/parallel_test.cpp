#include "support/parallel.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <stdexcept>

namespace whittle {
namespace {

TEST(ParallelFor, RunsEachTaskOnce) {
    for (const unsigned threads : {0U, 1U, 3U, 64U}) {
        for (const std::size_t count : {0U, 1U, 1000U}) {
            std::vector<int> runs(count);
            parallel_for(count, threads, [&](std::size_t i) { ++runs[i]; });
            EXPECT_EQ(runs, std::vector<int>(count, 1));
        }
    }
}

TEST(ParallelFor, RethrowsTheLowestFailureOfTasksThatRunTogether) {
    std::latch all_started(3);
    std::atomic<int> started = 0;
    try {
        parallel_for(100, 3, [&](std::size_t i) {
            ++started;
            all_started.arrive_and_wait();
            throw std::runtime_error(std::to_string(i));
        });
        FAIL() << "nothing was thrown";
    } catch (const std::runtime_error& error) {
        EXPECT_STREQ(error.what(), "0");
    }
    EXPECT_EQ(started, 3);
}

}  // namespace
}  // namespace whittle
