// Where a check runs its shaders.
#pragma once

#include "spirv/binary.hpp"
#include "vulkan/device.hpp"

#include <memory>

namespace whittle::check {

using workload::Bytes;
using workload::Data;
using workload::Extent;
using workload::Layout;

struct Program {
    spirv::Words words;  ///< valid, and with no ASSUME
    std::string entry;
    Extent group_size{};
    spirv::ExecutionModel stage = spirv::ExecutionModel::GLCompute;
};

/// What it cannot do throws Unsupported.
class Backend {
public:
    using Kernel = std::uint32_t;

    virtual ~Backend() = default;
    /// See vulkan::Device.
    virtual bool is_robust() const { return false; }
    /// Forgets all kernels. Later ones run on these resources.
    virtual void prepare(const Layout& layout) = 0;
    virtual Kernel load(const Program& program) = 0;
    /// Returns the bytes of each resource after one dispatch.
    virtual std::vector<Bytes> run(Kernel kernel, const Data& data) = 0;
};

class VulkanBackend : public Backend {
public:
    VulkanBackend(vulkan::Device device, double timeout_seconds)
        : device_(std::move(device)), timeout_(timeout_seconds) {}

    bool is_robust() const override { return device_.is_robust(); }
    void prepare(const Layout& layout) override;
    Kernel load(const Program& program) override;
    std::vector<Bytes> run(Kernel kernel, const Data& data) override { return session().run(kernel, data); }

    const vulkan::Device& device() const { return device_; }
    vulkan::Session& session() { return *session_; }

private:
    vulkan::Device device_;
    std::chrono::duration<double> timeout_;
    std::unique_ptr<vulkan::Session> session_;
};

}  // namespace whittle::check
