// Code that a specialization constant's default switches off.
#pragma once

#include "check/check.hpp"

namespace whittle::check {

using Checker = std::function<Report(const Shader& a, const Shader& b, const CheckOptions& options)>;

/// Checks the two, and if they are the same, checks them briefly again with one of the constants that they
/// share at another value: a boolean's other one, one that a shader tests it for, or its default's neighbour.
/// If too little code ran for a verdict, it first checks them in full with a count that is 1 at 2.
Report check_each_setting(const Shader& a, const Shader& b, const CheckOptions& options,
                          const Checker& check);

/// The shader with the report's constants baked in.
Shader as_reported(const Shader& shader, const Report& report);

}  // namespace whittle::check
