// Runs shaders on a Vulkan device. The Vulkan loader is opened on first use, so a machine without one
// can still run every other command.
//
// A missing loader, device or feature, and any failure of the driver, throws Unsupported.
#pragma once

#include "spirv/binary.hpp"
#include "support/error.hpp"
#include "workload/workload.hpp"

#include <chrono>
#include <memory>
#include <span>
#include <string>

namespace whittle::vulkan {

using namespace workload;

struct Context;

/// The device is still busy with a run. Nothing can stop it, so its objects are never freed, and the process
/// should end without running static destructors: a software driver's threads may be using them.
class Timeout : public Unsupported {
public:
    using Unsupported::Unsupported;
};

/// Threads may each have sessions of their own on one device. Their runs take turns.
class Device {
public:
    /// `choice` is an index, a part of a name, or empty for a discrete GPU before an integrated one before
    /// the rest. With `assumes_in_bounds`, robust access is off, so the driver compiles no bounds checks.
    explicit Device(const std::string& choice = {}, bool assumes_in_bounds = false);

    const std::string& name() const;
    /// The driver's name and version.
    const std::string& driver() const;
    /// Throws Unsupported, naming the feature, unless the device has all that the module declares.
    void require(spirv::WordSpan module) const;
    /// The same, and that the module meets Vulkan's rules. A driver may crash on one that does not.
    void require_valid(spirv::WordSpan module) const;
    /// An extension, or a feature that is enabled: "VK_KHR_8bit_storage", "shaderInt64". What stands before a
    /// dot is the name of a feature's structure.
    bool offers(std::string_view name) const;
    /// Whether it has robustBufferAccess2 and robustImageAccess, which are then on: outside a buffer or an
    /// image, a load gives zero and a store is dropped.
    bool is_robust() const;
    void require_group_size(const Extent& size) const;

private:
    friend class Session;
    std::shared_ptr<Context> context_;
};

/// What a driver made of one or more stages.
struct Executable {
    std::string name;
    std::vector<spirv::ExecutionModel> stages;
    /// In the driver's order. Their names and meanings are its own; a boolean is 0 or 1.
    std::vector<std::pair<std::string, double>> statistics;
};

/// The resources of one layout, and the shaders that run on them. Several threads may `load` at once, which
/// spreads the driver's compiling over them, also during a `run`. All else is for one thread at a time.
class Session {
public:
    using Kernel = std::uint32_t;

    Session(const Device& device, const Layout& layout,
            std::chrono::duration<double> timeout = std::chrono::seconds(20));
    ~Session();
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    /// The module must be valid, and its interface a part of the layout.
    Kernel load(spirv::WordSpan module, const std::string& entry = "main",
                std::span<const Constant> constants = {});
    /// With bindings and push constants of its own, in place of the layout's.
    Kernel load(const Pipeline& pipeline);
    /// The same, with what VK_KHR_pipeline_executable_properties says of it.
    Kernel load(const Pipeline& pipeline, std::vector<Executable>& executables);
    std::vector<Executable> describe(const Pipeline& pipeline);
    /// Returns the bytes of each resource after one dispatch or draw, in the memory of `spare` if it has any.
    std::vector<Bytes> run(Kernel kernel, const Data& data, std::vector<Bytes> spare = {});
    /// Runs the kernels in order, in one submission, and returns the nanoseconds of each. The resources named
    /// in `written` are restored before each run, outside its time.
    std::vector<double> time(std::span<const Kernel> kernels, const Data& data,
                             std::span<const std::uint32_t> written);

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace whittle::vulkan
