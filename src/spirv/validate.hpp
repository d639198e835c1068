// Validation through SPIRV-Tools.
#pragma once

#include "spirv/binary.hpp"
#include "spirv/target.hpp"

#include <string>

namespace whittle::spirv {

enum class Verdict : std::uint8_t {
    Valid,
    Invalid,
    Unknown,  ///< the module is newer than the linked validator, or more than it can handle
};

struct Validation {
    Verdict verdict = Verdict::Invalid;
    /// Why it is not valid, with the word offset where known. With Verdict::Valid it is empty, or names a
    /// rule of Vulkan that a module with no stated target breaks.
    std::string message;
    /// The number of the instruction that `message` is about, from 1; 0 if it is about none.
    std::size_t instruction = 0;
    /// The rules that a valid module passed. What is made from it must pass them too.
    Target target;

    bool valid() const { return verdict == Verdict::Valid; }
};

/// Whatever a device feature can allow is accepted, such as scalar block layout. With no API in `target`,
/// only SPIR-V's own rules can make a module invalid. Thread-safe. Only a worker process outlives a
/// crash of SPIRV-Tools.
Validation validate(WordSpan words, const Target& target = {});

/// Catches a file cut between two instructions, in any version of SPIR-V and at little cost. Throws Error.
void require_complete(const Binary& binary);

/// "2026.2"
std::string spirv_tools_version();

}  // namespace whittle::spirv
