// Where a command runs a kernel.
#pragma once

#include <cstdint>

namespace whittle::kernels {

enum class Processor : std::uint8_t {
    Best,  ///< a GPU; the CPU if there is none, or if it fails
    Cpu,
    Vulkan,
};

}  // namespace whittle::kernels
