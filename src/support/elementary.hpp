// Elementary functions that give the same bits on every platform, which those of C libraries do not: they use
// only the operations that IEEE 754 defines. For operands and results in the range of a float, the relative
// error is below 2^-43.
#pragma once

namespace whittle::elementary {

double exp(double x);
double log(double x);
/// A NaN for an `x` with a minus sign.
double pow(double x, double y);
/// These two give a NaN from 2^20 on.
double sin(double x);
double cos(double x);
double atan2(double y, double x);
double sinh(double x);
double tanh(double x);
double asinh(double x);

/// x y + z for three floats, as a double that rounds to the same float or half as the exact value does.
/// MinGW's fma rounds twice.
double fused(double x, double y, double z);
/// Whether x y is sure to need no rounding.
bool has_exact_product(double x, double y);

}  // namespace whittle::elementary
