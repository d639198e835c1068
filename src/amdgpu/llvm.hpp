// Runs the programs of LLVM 19.
#pragma once

#include "support/shell.hpp"

#include <cstdint>

namespace whittle::amdgpu {

enum class Selector : std::uint8_t { Dag, Global };

struct Compiled {
    Selector selector = Selector::Dag;
    std::string assembly;
    std::uint32_t sgprs = 0;
    std::uint32_t vgprs = 0;
    std::uint32_t scratch_bytes = 0;  ///< of one lane
    std::uint32_t occupancy = 0;      ///< waves on one SIMD
    std::uint32_t code_bytes = 0;
};

/// Its calls throw Unsupported if LLVM is missing, which says what to install, or if it fails.
class Llvm {
public:
    /// `tool` is "llc" or the like. It reads `input` from a file, and what it writes to `-o` is returned.
    std::string run(const std::string& tool, const std::string& flags, std::string_view input) const;

    /// The IR that `compile` gives to the back end.
    std::string clean_up(const std::string& ir) const;
    Compiled compile(const std::string& ir, const std::string& gpu, Selector selector) const;
    /// An ELF object.
    std::string assemble(const std::string& assembly, const std::string& gpu) const;

private:
    TemporaryFolder folder_;
};

}  // namespace whittle::amdgpu
