#include "support/elementary.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <numbers>

#if defined(__FAST_MATH__) || FLT_EVAL_METHOD == 2
#error \
    "whittle folds floats as IEEE 754 says: build it without -ffast-math, and for x86 with -msse2 -mfpmath=sse"
#endif

namespace whittle::elementary {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

/// 1 + t first! / (first + step)! + t^2 first! / (first + 2 step)! + ...
double factorial_series(double t, int first, int step) {
    double sum = 1;
    for (int n = first + 24; n > first; n -= step) sum = 1 + sum * t / (step == 1 ? n : n * (n - 1));
    return sum;
}

/// 1 + t / 3 + t^2 / 5 + ..., for |t| up to 0.05.
double odd_series(double t) {
    double sum = 0;
    for (int n = 27; n > 0; n -= 2) sum = 1.0 / n + sum * t;
    return sum;
}

/// The sine of `x` and some quarters of a turn.
double turned_sine(double x, int quarters) {
    if (!(std::fabs(x) < 0x1p20)) return NAN;
    // The first three have 32 bits each, so their products are exact.
    constexpr double kHalfPi[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104};
    const double whole = std::floor(x * (2 / pi) + 0.5);
    for (const double part : kHalfPi) x -= whole * part;
    quarters += static_cast<int>(whole);
    const double value =
        (quarters & 1) != 0 ? factorial_series(-x * x, 0, 2) : x * factorial_series(-x * x, 1, 2);
    return (quarters & 2) != 0 ? -value : value;
}

/// For `t` from 0 to 1. Its angle is halved twice.
double small_atan(double t) {
    for (int i = 0; i < 2; ++i) t /= 1 + std::sqrt(1 + t * t);
    return 4 * t * odd_series(-t * t);
}

}  // namespace

double exp(double x) {
    if (std::isnan(x)) return x;
    x = std::clamp(x, -700.0, 700.0);
    const double whole = std::floor(x / ln2 + 0.5);
    return std::ldexp(factorial_series(x - whole * ln2, 0, 1), static_cast<int>(whole));
}

double log(double x) {
    if (!(x > 0) || std::isinf(x)) return x == 0 ? -HUGE_VAL : x > 0 ? x : NAN;
    int exponent = 0;
    double fraction = std::frexp(x, &exponent);
    if (fraction < std::numbers::sqrt2 / 2) fraction *= 2, --exponent;
    const double t = (fraction - 1) / (fraction + 1);
    return exponent * ln2 + 2 * t * odd_series(t * t);
}

double pow(double x, double y) {
    if (x == 1 || y == 0) return 1;
    return std::signbit(x) ? NAN : x == 0 && y > 0 ? 0 : exp(y * log(x));
}

double sin(double x) { return x == 0 ? x : turned_sine(x, 0); }
double cos(double x) { return turned_sine(x, 1); }

double atan2(double y, double x) {
    const double across = std::fabs(x), up = std::fabs(y);
    const double angle = up == across  ? pi / 4
                         : up < across ? small_atan(up / across)
                                       : pi / 2 - small_atan(across / up);
    return std::copysign(x < 0 ? pi - angle : angle, y);
}

double sinh(double x) {
    return std::fabs(x) < 1 ? x * factorial_series(x * x, 1, 2) : (exp(x) - exp(-x)) / 2;
}

double tanh(double x) { return 2 * sinh(x) / (exp(x) + exp(-x)); }

double asinh(double x) {
    const double size = std::fabs(x), root = std::sqrt(1 + x * x);
    const double t = size / (1 + root);
    return std::copysign(size < 0.4 ? 2 * t * odd_series(t * t) : log(size + root), x);
}

double fused(double x, double y, double z) {
    const double product = x * y, sum = product + z, part = sum - product;
    const double error = (product - (sum - part)) + (z - part);
    // Of the two doubles around an inexact sum, the odd one is never a tie.
    if (!std::isfinite(sum) || error == 0 || (std::bit_cast<std::uint64_t>(sum) & 1) != 0) return sum;
    return std::nextafter(sum, std::copysign(HUGE_VAL, error));
}

bool has_exact_product(double x, double y) {
    const auto digits = [](double value) {
        return 53 - std::countr_zero(std::bit_cast<std::uint64_t>(value) | std::uint64_t{1} << 52);
    };
    const int most = std::min(digits(x), digits(y)) == 1 ? 54 : 53;
    return x == 0 || y == 0 ||
           (std::fabs(x * y) > DBL_MIN && std::isfinite(x * y) && digits(x) + digits(y) <= most);
}

}  // namespace whittle::elementary
