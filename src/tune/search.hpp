// Searches the optimizer's choices for the build that a device runs fastest.
#pragma once

#include "driver/recipe.hpp"
#include "passes/trace.hpp"
#include "tune/judge.hpp"

namespace whittle::tune {

using driver::Recipe;

struct Build {
    spirv::Words words;
    passes::Tally tally;
};
/// Builds the input, and counts what each pass did. Several threads call it at once. Throws Error.
using Builder = std::function<Build(const Recipe&)>;

struct Round {
    std::uint32_t number = 0;
    std::size_t builds = 0;  ///< the new ones that it timed
    Recipe best;             ///< of the optimized builds so far
    double ratio = 1;        ///< its time over the input's
};

struct SearchOptions {
    /// No build is compiled after so long. The last measurement comes on top.
    std::chrono::duration<double> budget{60};
    /// Called as each of a round's builds is compiled and checked.
    std::function<void(std::size_t done, std::size_t total)> on_build = [](std::size_t, std::size_t) {};
    std::function<void(const Round&)> on_round = [](const Round&) {};
};

/// The times are medians of the last measurement, in nanoseconds.
struct Result {
    Recipe recipe;  ///< -O0 if nothing is surely faster than the input
    spirv::Words words;
    double time = 0;
    double input_time = 0;
    std::optional<double> default_time;  ///< of -O, unless that was refused
    double noise = 0;                    ///< the relative difference between two pipelines of the input
    std::size_t builds = 0;              ///< the distinct ones that were timed
    bool is_cut_short = false;           ///< by the budget
};

/// Throws Error if the input or its -O cannot be built, and Unsupported if the judge refuses the input. Any
/// other build that fails is left out, with a warning.
Result search(const Builder& build, Judge& judge, const SearchOptions& options,
              driver::Diagnostics& diagnostics);

}  // namespace whittle::tune
