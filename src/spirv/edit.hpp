// Edits that need no IR, so they also work at -O0 and on modules that the IR cannot hold.
#pragma once

#include <whittle/optimize.hpp>

#include "spirv/binary.hpp"

#include <map>

namespace whittle::spirv {

/// Without names, source text, line numbers and debug info.
Words strip_debug_info(const Binary& binary);

/// Without NonSemantic instructions and the decorations that only describe HLSL source.
Words strip_non_semantic(const Binary& binary);

bool has_assumptions(const Binary& binary);
/// Without OpAssumeTrueKHR, and without its capability and extension if nothing else needs them.
Words remove_assumptions(const Binary& binary);

/// With these specialization constants turned into plain ones. Warns of an id that the module lacks, and
/// throws Error for a value that does not fit its constant's type.
Words specialize(const Binary& binary, std::span<const Specialization> values,
                 std::vector<Diagnostic>& warnings);
/// The same, but they stay specialization constants, with these values as their defaults.
Words set_defaults(const Binary& binary, std::span<const Specialization> values,
                   std::vector<Diagnostic>& warnings);
struct SpecConstant {
    Instruction type;
    bool is_length = false;  ///< of an array
};

/// The scalar ones, by their SpecId.
std::map<std::uint32_t, SpecConstant> list_spec_constants(const Binary& binary);
/// A value for `specialize` that has these bits in a number of any type. For a boolean, they are 0 or 1.
std::string spell_bits(std::uint64_t bits);
/// The bits of a number as the user writes it, in the forms that `specialize` takes; none if it does not fit.
std::optional<std::uint64_t> parse_integer(std::string_view text, unsigned width, bool is_signed);
std::optional<std::uint64_t> parse_float(std::string_view text, unsigned width);

/// With each scalar specialization constant turned into a plain one of its default value.
Words freeze_constants(const Binary& binary);

}  // namespace whittle::spirv
