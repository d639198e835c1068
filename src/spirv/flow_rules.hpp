// SPIR-V's rules for structured control flow and for dominance, tested in about linear time.
//
// SPIRV-Tools collects the blocks of every construct, and walks up the dominator tree for each of them and
// for each use of a value. So its time is cubic in the depth of nesting, and quadratic in a function's
// length. It skips both for blocks that cannot be reached, and still holds them to every other rule.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::spirv {

struct CutOff {
    Words words;
    std::vector<std::size_t> added;  ///< the numbers of the instructions that the original lacks, from 1

    /// The number that an instruction has in the original.
    std::size_t original_number(std::size_t instruction) const;
};

/// Tests each function of `least_blocks` or more. One that surely meets the rules gets an OpUnreachable
/// before its first branch. Any other, valid or not, stays as it is. So the result is valid only if the
/// module is.
CutOff cut_off_sound_flow(const Binary& binary, std::size_t least_blocks);

}  // namespace whittle::spirv
