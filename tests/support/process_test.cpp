#include "support/process.hpp"

#include "support/parallel.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

namespace whittle {
namespace {

TEST(Survives, ReportsAFaultOnEveryThreadAndEveryTime) {
    std::atomic<int> wrong = 0;
    parallel_for(60, 3, [&](std::size_t i) {
        const bool survived = survives([i] {
            if (i % 3 == 1) std::raise(SIGSEGV);
            if (i % 3 == 2) std::abort();
        });
        wrong += survived != (i % 3 == 0) ? 1 : 0;
    });
    EXPECT_EQ(wrong, 0);
}

TEST(SurvivesDeathTest, LeavesExceptionsAndOtherFaultsAlone) {
    EXPECT_THROW(survives([] { throw std::runtime_error("x"); }), std::runtime_error);
    EXPECT_DEATH(std::abort(), "");
}

}  // namespace
}  // namespace whittle
