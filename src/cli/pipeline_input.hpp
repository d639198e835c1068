// What `link` shares with `check`, `cost` and `bench` on a pipeline: its stages, and how to link them.
#pragma once

#include "cli/command.hpp"
#include "driver/pipeline.hpp"

namespace whittle::cli {

struct PipelineInput {
    void declare(Options& options);
    /// Throws UsageError and Error.
    driver::Pipeline load(driver::Diagnostics& diagnostics) const;

    std::vector<std::string> paths;
    driver::InputOptions input;
    LinkOptions link;
};

/// The form of a command that takes a pipeline, if its arguments have --pipeline, or start with two files
/// whose extensions name different graphics stages. Otherwise null.
const CommandInfo* find_pipeline_command(std::span<const std::string> arguments);

}  // namespace whittle::cli
