#pragma once

#include <optional>
#include <string_view>

namespace whittle {

/// The float or double nearest to all of `text`, as std::from_chars reads it. libc++ 19 lacks that function.
template <class Real>
std::optional<Real> parse_decimal(std::string_view text);

}  // namespace whittle
