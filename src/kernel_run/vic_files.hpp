// Composes a VIC job, from its files into a file.
#pragma once

#include <whittle/diagnostic.hpp>

#include "kernel_run/processor.hpp"

#include <vector>

namespace whittle::vic {

struct Request {
    std::string job;
    std::string output;
    kernels::Processor processor = kernels::Processor::Best;
    std::string device;
};

/// A job that the shader refuses goes to the CPU, with a note. Throws Error; Unsupported if Vulkan is asked
/// for and there is no device; and std::invalid_argument if the output would replace an input.
void compose_files(const Request& request, std::vector<Diagnostic>& diagnostics);

}  // namespace whittle::vic
