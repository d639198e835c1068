// Runs a compute shader's LLVM IR on this machine, with a model of each of AMD's intrinsics. Its arguments
// are set as a driver would, from the register map alone.
#pragma once

#include "amdgpu/llvm.hpp"
#include "amdgpu/lower.hpp"
#include "exec/resources.hpp"

namespace whittle::amdgpu {

class HostProgram {
public:
    HostProgram(Lowered lowered, const Llvm& llvm);
    HostProgram(const HostProgram&) = delete;
    HostProgram& operator=(const HostProgram&) = delete;
    ~HostProgram();

    /// Each invocation of a workgroup is a thread.
    void dispatch(const exec::Resources& resources, workload::Extent groups) const;

private:
    Lowered lowered_;
    TemporaryFolder folder_;
    void* library_ = nullptr;
};

}  // namespace whittle::amdgpu
