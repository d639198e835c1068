// What a pipeline is tested on: generated vertices and resources, and a target for each output.
#pragma once

#include "check/inputs.hpp"
#include "check/pipeline.hpp"

namespace whittle::check {

class Scene {
public:
    /// The targets are `side` pixels wide and high. Throws Unsupported and Error.
    Scene(const Pipelines& pipelines, const JobOptions& options, std::uint32_t side);

    /// Its last resources are the targets and the vertex buffers.
    const Plan& plan() const { return plan_; }
    const workload::Graphics& graphics() const { return graphics_; }
    /// Half of the runs have transforms near the identity, so that the vertices land in the viewport.
    Data inputs(std::uint64_t seed, std::uint32_t run) const;
    /// Undoes what a draw wrote to channels that are masked off, or that the shader does not have.
    void mask(const Data& before, std::vector<Bytes>& after) const;

    /// The stages of one of the pipelines, as a device takes them.
    workload::Pipeline describe(std::span<const spirv::Words> modules) const;

private:
    std::uint32_t add(workload::Descriptor kind, const workload::Format& format, const std::string& name,
                      std::uint32_t samples = 1);
    void add_attributes(const spirv::reflection::EntryPoint& entry);
    void add_targets(const spirv::reflection::EntryPoint& entry);

    const LinkOptions& state_;
    Plan plan_;
    workload::Graphics graphics_;
    std::map<std::uint32_t, std::uint32_t> channels_;  ///< that count, by target
};

}  // namespace whittle::check
