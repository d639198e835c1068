// --on and --device, for the commands that run a kernel.
#pragma once

#include "cli/command.hpp"
#include "kernel_run/processor.hpp"

namespace whittle::cli {

inline void declare_processor(Options& options, kernels::Processor& processor, std::string& device) {
    options.option("--on", "WHERE", "cpu or vulkan (default: a GPU if there is one)",
                   [&processor](const std::string& text) {
                       if (text != "cpu" && text != "vulkan")
                           throw UsageError("'" + text + "' is not cpu or vulkan");
                       processor = text == "cpu" ? kernels::Processor::Cpu : kernels::Processor::Vulkan;
                   });
    options.option("--device", "DEVICE", "The Vulkan device's index, or a part of its name", device);
}

/// Once all options are read.
inline void settle_processor(kernels::Processor& processor, const std::string& device) {
    if (device.empty()) return;
    if (processor == kernels::Processor::Cpu) throw UsageError("--device is for --on vulkan");
    processor = kernels::Processor::Vulkan;
}

}  // namespace whittle::cli
