// Loads the stages of a graphics pipeline, links them, and writes the results.
#pragma once

#include <whittle/link.hpp>

#include "driver/build.hpp"

namespace whittle::driver {

struct PipelineStage {
    Input input;
    spirv::Validation validation;
    spirv::ExecutionModel model{};
};

struct Pipeline {
    InputOptions options;
    std::vector<PipelineStage> stages;  ///< in the order in which they run
};

/// "vert"
std::string stage_extension(spirv::ExecutionModel model);

/// Compiles and validates. With --opengl, the stages are one program. Throws Error.
Pipeline load_pipeline(std::span<const std::string> paths, const InputOptions& options,
                       Diagnostics& diagnostics);

/// Links, and validates the modules. Throws Error.
LinkResult link_pipeline(const Pipeline& pipeline, const LinkOptions& options, Diagnostics& diagnostics);

struct PipelineOutputs {
    std::string folder;   ///< with none, the current one
    std::string header;   ///< the arrays' prefix, if there is one C header in place of the modules
    std::string depfile;  ///< may be empty
};

/// Writes all files or none. Throws UsageError if one would replace an input, and Error.
void write_pipeline(const Pipeline& pipeline, const LinkResult& linked, const PipelineOutputs& outputs);

}  // namespace whittle::driver
