#pragma once

#include <cstdint>
#include <span>

namespace whittle::astc {

/// The tuned shader's table buffer, made on first use. Throws std::bad_alloc.
std::span<const std::uint32_t> tables();

}  // namespace whittle::astc
