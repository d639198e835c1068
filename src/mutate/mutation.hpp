// Small deliberate breaks of a module.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::mutate {

enum class Kind : std::uint8_t { Shift, Mask, Constant, Bound, Parity, Operator, Store, Barrier };

const char* kind_name(Kind kind);

struct Mutation {
    Kind kind = Kind::Operator;
    std::string change;  ///< "`<` to `<=`"
    std::string file;    ///< empty where the module has no lines
    std::uint32_t line = 0;
    std::uint32_t offset = 0;  ///< of the instruction in the module
    std::uint32_t block = 0;   ///< the offset of the first instruction in its block that can follow a call

    spirv::Words declarations;  ///< new constants, with ids from the module's bound on
    spirv::Words replacement;   ///< of the instruction
};

/// In the order of the code. What only works out an ASSUME is left alone. The module must be valid.
std::vector<Mutation> list_mutations(spirv::WordSpan module);

spirv::Words make_mutant(spirv::WordSpan module, const Mutation& mutation);

/// The module, but running into OpUnreachable where a block begins.
spirv::Words with_tripwire(spirv::WordSpan module, std::uint32_t block);

/// Whether it may stand among the instructions that must come first in a block.
bool opens_block(const spirv::Instruction& inst);

/// The first block of each entry point.
std::vector<std::uint32_t> entry_blocks(spirv::WordSpan module);

}  // namespace whittle::mutate
