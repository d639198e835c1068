// A script's pipelines on a Vulkan device. Buffers live on the host, and travel for each RUN that uses them.
#include "script/launcher.hpp"
#include "spirv/edit.hpp"

#include <algorithm>

namespace whittle::script {
namespace {

class DeviceLauncher : public Launcher {
public:
    DeviceLauncher(const Script& script, const RunOptions& options)
        : script_(script),
          options_(options),
          session_(*options.device, script.layout,
                   std::chrono::duration<double>(script.timeout_seconds.value_or(options.timeout_seconds))),
          kernels_(script.pipelines.size()) {}

    void launch(const Launch& launch, Result& result) override {
        const BoundPipeline& bound = script_.pipelines[launch.pipeline];
        std::optional<vulkan::Session::Kernel>& kernel = kernels_[launch.pipeline];
        if (!kernel) kernel = load(bound, options_);
        std::vector<Bytes> after = session_.run(*kernel, data_for(script_, launch, result));
        std::vector<bool> is_taken(after.size());
        for (const std::uint32_t index : bound.resources) {
            const workload::Resource& resource = script_.layout.resources[index];
            const std::uint32_t owner = resource.owner.value_or(index);
            if (!resource.is_writable() || is_taken[owner]) continue;
            is_taken[owner] = true;
            result.buffers[script_.buffer_of[index].value_or(0)] = std::move(after[owner]);
        }
    }

    std::vector<double> time(const Launch& launch, const Result& result, const RunOptions& other,
                             std::span<const std::uint32_t> order) override {
        const BoundPipeline& bound = script_.pipelines[launch.pipeline];
        if (!rivals_.contains(launch.pipeline))
            rivals_[launch.pipeline] = {load(bound, options_), load(bound, other)};
        std::vector<vulkan::Session::Kernel> kernels;
        for (const std::uint32_t which : order) kernels.push_back(rivals_[launch.pipeline].at(which));
        std::vector<std::uint32_t> written;
        for (const std::uint32_t index : bound.resources) {
            const workload::Resource& resource = script_.layout.resources[index];
            const std::uint32_t owner = resource.owner.value_or(index);
            if (resource.is_writable() && std::ranges::count(written, owner) == 0) written.push_back(owner);
        }
        return session_.time(kernels, data_for(script_, launch, result), written);
    }

private:
    vulkan::Session::Kernel load(const BoundPipeline& bound, const RunOptions& options) {
        workload::Pipeline pipeline = complete(script_, bound, options);
        std::vector<spirv::Words> modules;
        for (workload::Stage& stage : pipeline.stages) {
            stage.words = modules.emplace_back(spirv::remove_assumptions(spirv::Binary(stage.words)));
            options.device->require_valid(stage.words);
        }
        return session_.load(pipeline);
    }

    const Script& script_;
    const RunOptions& options_;
    vulkan::Session session_;
    std::vector<std::optional<vulkan::Session::Kernel>> kernels_;  ///< by bound pipeline
    std::map<std::uint32_t, std::array<vulkan::Session::Kernel, 2>> rivals_;
};

}  // namespace

workload::Data data_for(const Script& script, const Launch& launch, const Result& result) {
    const BoundPipeline& bound = script.pipelines[launch.pipeline];
    workload::Data data{std::vector<Bytes>(script.layout.resources.size()),
                        bound.push ? result.buffers[*bound.push] : Bytes{}, launch.groups, launch.range};
    data.push.resize(bound.pipeline.push_size);
    for (const std::uint32_t index : bound.resources) {
        const workload::Resource& resource = script.layout.resources[index];
        const std::optional<std::uint32_t> buffer = script.buffer_of[index];
        if (!buffer) continue;
        const bool has_corners =
            resource.kind == workload::Descriptor::VertexBuffer && !launch.corners.empty();
        data.resources[resource.owner.value_or(index)] =
            has_corners ? launch.corners : result.buffers[*buffer];
    }
    return data;
}

std::unique_ptr<Launcher> make_device_launcher(const Script& script, const RunOptions& options) {
    for (const auto& [name, place] : script.device_needs) {
        if (!options.device->offers(name))
            throw Unsupported(script.at(place, "cannot run on " + options.device->name() + ": it lacks " +
                                                   name + ", or whittle cannot enable it"));
    }
    try {
        return std::make_unique<DeviceLauncher>(script, options);
    } catch (const Error&) {
        driver::rethrow_in(script.name);
    }
}

}  // namespace whittle::script
