#include "support/decimal.hpp"

#include <fast_float/fast_float.h>

#include <cmath>

#if defined(__GXX_WEAK__) && !__GXX_WEAK__
// With -fno-weak, GCC leaves out a template's static data unless it is asked for.
template struct fast_float::powers_template<void>;
#endif

namespace whittle {

template <class Real>
std::optional<Real> parse_decimal(std::string_view text) {
    Real value = 0;
    const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    // Only later versions of fast_float report a number that is out of range.
    const bool is_nonzero = text.find_first_of("123456789") < text.find_first_of("eE");
    return is_nonzero && (value == 0 || std::isinf(value)) ? std::nullopt : std::optional(value);
}

template std::optional<float> parse_decimal(std::string_view);
template std::optional<double> parse_decimal(std::string_view);

}  // namespace whittle
