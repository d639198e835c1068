// One command line of `whittle build`, or of a program that whittle stands in for.
#pragma once

#include "cli/command.hpp"

namespace whittle::cli {

class BuildLine {
public:
    /// The options set this object, so it must outlive them.
    void declare(Options& options);
    /// Reads further arguments. False after --help. Throws UsageError.
    bool parse(const std::string& program, std::vector<std::string> arguments);
    /// Throws UsageError if there is no input.
    driver::Batch finish() const;

    driver::Batch batch;
    unsigned threads = 0;
    bool compiles_only = false;  ///< -c

private:
    void declare_outputs(Options& options);
    void declare_binding_bases(Options& options);
    void declare_hlsl(Options& options);

    bool hides_warnings_ = false;
};

/// glslc and spirv-opt read 010 as 8. Throws UsageError.
void refuse_octal(std::string_view number);

/// Builds, prints the messages, and says how it went.
Exit run_batches(std::span<const driver::Batch> batches, unsigned threads);

}  // namespace whittle::cli
