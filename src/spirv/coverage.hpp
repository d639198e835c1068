// SPV_MESA_fragment_coverage_mask: its tokens, and the record that an emulated module carries as an
// OpSourceExtension, which --strip keeps.
//
//   whittle.coverage 1 pixel|sample|rate
#pragma once

#include "spirv/binary.hpp"

#include <optional>

namespace whittle::spirv {

inline constexpr std::string_view kCoverageExtension = "SPV_MESA_fragment_coverage_mask";
inline constexpr BuiltIn kCoverageMask{4096};
inline constexpr Capability kCoverageCapability{4097};
/// The first of the four specialization constants that say which sample a replayed shader stands for.
inline constexpr std::uint32_t kFirstReplayId = 4096;

/// The instruction declares the capability or the extension.
bool declares_coverage(const Instruction& inst);
/// The word that holds the built-in, if the instruction decorates something with `which`; else 0.
std::size_t built_in_word(const Instruction& inst, BuiltIn which);
/// Whether it has any token of the extension.
bool mentions_coverage(const Binary& binary);

enum class Emulation : std::uint8_t {
    None,
    Pixel,   ///< the built-in became SampleMask
    Sample,  ///< the shader asks for each sample, and is drawn once for each
    Rate,    ///< the same, for a pipeline whose minSampleShading splits the pixel
};

bool is_emulation_record(const Instruction& inst);
/// Throws Unsupported if the record is of a later version.
Emulation read_emulation(const Binary& binary);
void append_emulation_record(Words& out, Emulation emulation);

}  // namespace whittle::spirv
