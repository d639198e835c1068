// A comparison of a shader with another, or with its own build.
#pragma once

#include "cli/comparison.hpp"

namespace whittle::cli {

class BuildComparison : public Comparison {
protected:
    /// B, and the flags that say how to build it if it is left out.
    void declare_second(Options& options);
    driver::BuildOptions build() const { return {.input = input_, .optimize = optimize_, .fixes = fixes_}; }

    std::optional<driver::Input> source_;  ///< if B is its build

private:
    std::pair<check::Shader, check::Shader> shaders() override;

    std::optional<Level> level_;
    OptimizeOptions optimize_;
    std::vector<std::string> fixes_;
};

}  // namespace whittle::cli
