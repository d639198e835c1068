// Lets a vertex or fragment shader run on chosen inputs in an ordinary draw: its inputs and outputs become
// private variables, which a new entry point copies from and to a storage buffer.
#pragma once

#include "check/inputs.hpp"

namespace whittle::check {

/// The first word of an invocation's record.
enum class Progress : std::uint32_t { Skipped, Started, Finished };

/// The buffer has a record for each invocation, with two words for each port.
class Harness {
public:
    /// It takes a binding that `plan` leaves free.
    Harness(const Plan& plan, spirv::ExecutionModel stage, std::span<const exec::Port> ports);

    /// Other inputs that are built in keep their real values. With `clears_outputs`, an unset one is 0.
    spirv::Words wrap(spirv::WordSpan module, const std::string& entry, bool clears_outputs) const;
    /// The GLSL of the other stage.
    std::string partner() const;
    bool is_vertex() const { return stage_ == spirv::ExecutionModel::Vertex; }

    Slot slot() const { return slot_; }
    std::uint32_t record_size() const { return 8 * static_cast<std::uint32_t>(offsets_.size() + 1); }
    /// Within a record, in bytes.
    std::optional<std::uint32_t> offset(spirv::StorageClass storage, const std::string& key) const;
    /// Invocations that faulted are skipped.
    Bytes records(const Case& input, std::span<const exec::Ending> endings) const;

    /// Fragments lie in two rows, so that each four make a quad. Vertices make lines outside the viewport.
    workload::RasterState state() const;
    std::uint32_t vertices() const { return is_vertex() ? kInvocationsPerRun : 3; }

private:
    spirv::ExecutionModel stage_;
    Slot slot_;
    std::map<std::pair<spirv::StorageClass, std::string>, std::uint32_t> offsets_;
};

}  // namespace whittle::check
