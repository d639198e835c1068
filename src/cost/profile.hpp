// What a shader's invocations paid in some runs on the executor. docs/cost.md says what is counted.
#pragma once

#include "analysis/cost_model.hpp"
#include "analysis/gpu_model.hpp"
#include "check/plan.hpp"
#include "spirv/source_text.hpp"

namespace whittle::script {
struct Script;
}

namespace whittle::cost {

/// Averages for one invocation.
struct Counts {
    std::array<double, analysis::kWorkKinds> of_kind{};
    double divergent_branches = 0;
    double total = 0;
    /// The parts of the total that are the same in all invocations, and else in all of a workgroup's.
    double same_for_job = 0;
    double same_for_workgroup = 0;
    double total_with_idle_lanes = 0;

    void add(const Counts& other);
};

struct Access {
    analysis::Work kind{};
    bool is_write = false;
    std::uint32_t bytes = 0;

    auto operator<=>(const Access&) const = default;  // NOLINT(modernize-use-nullptr): it means the implied 0
};

struct Line {
    std::string file;  ///< empty where the module has no lines
    std::uint32_t number = 0;

    auto operator<=>(const Line&) const = default;  // NOLINT(modernize-use-nullptr): it means the implied 0
};

struct DriverFigure {
    std::string executable;
    std::string name;
    std::string value;
};

struct Advice {
    std::string kind;
    Line line;
    double saving = 0;  ///< of the total, roughly
    std::string message;
};

struct Profile {
    std::string name;
    std::uint32_t runs = 0;
    std::uint64_t invocations = 0;
    bool is_partial = false;  ///< the dearest runs were too long to count
    double output_bytes = 0;  ///< for one invocation
    Counts counts;
    /// For a subgroup, by analysis::Gpu. Empty if there is none.
    std::vector<analysis::Estimate> estimates;
    std::map<Access, double> accesses;
    std::map<Line, Counts> lines;
    std::vector<Advice> advice;
    spirv::SourceTexts sources;
    std::string device;  ///< that gave the driver's figures
    std::vector<DriverFigure> driver;
    std::vector<Diagnostic> warnings;
};

struct CostOptions {
    check::JobOptions job;
    std::uint32_t runs = 8;
    std::uint64_t seed = 0;
    std::uint32_t subgroup_size = 32;
};

/// Runs one or two shaders on the same generated inputs, which meet the ASSUMEs of each. Throws Unsupported
/// if there are none, and Error.
std::vector<Profile> measure(std::span<const check::Shader> shaders, const CostOptions& options);

/// Runs the script with `shader` in place of the one called `replaced`. Throws Error and Unsupported.
Profile measure(const check::Shader& shader, const script::Script& script, const std::string& replaced,
                const CostOptions& options);

/// Adds the figures of the device's compiler. Throws Unsupported if it gives none.
void ask_driver(const vulkan::Device& device, const check::Shader& shader, const check::JobOptions& options,
                Profile& profile);

}  // namespace whittle::cost
