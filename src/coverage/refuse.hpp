// Each of these throws Unsupported, with the reason why the mask cannot be emulated.
#pragma once

#include "spirv/binary.hpp"

namespace whittle::coverage {

[[noreturn]] void refuse(const std::string& reason);
/// With the source line of an instruction, if the module has lines.
[[noreturn]] void refuse_at(const spirv::Binary& module, const spirv::Instruction& inst,
                            const std::string& reason);
/// With that of the first instruction in a function that uses `id`.
[[noreturn]] void refuse_use(const spirv::Binary& module, std::uint32_t id, const std::string& reason);

}  // namespace whittle::coverage
