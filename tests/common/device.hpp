// The Vulkan device that a test program shares.
#pragma once

#include "vulkan/device.hpp"

#include <gtest/gtest.h>

namespace whittle::testing {

/// Its tests skip on a machine with no device.
class OnDevice : public ::testing::Test {
protected:
    void SetUp() override {
        try {
            device();
        } catch (const Unsupported& error) {
            GTEST_SKIP() << error.what();
        }
    }

    static const vulkan::Device& device() {
        static const vulkan::Device* const shared = new vulkan::Device;  // outlives the driver's own statics
        return *shared;
    }
};

}  // namespace whittle::testing
