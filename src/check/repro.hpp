// A difference as an AmberScript.
#pragma once

#include "check/check.hpp"

namespace whittle::check {

/// A script that runs B on the input of the report's difference, and expects what A wrote. It needs no other
/// file. Throws Unsupported for what AmberScript cannot say.
std::string write_repro(const Shader& a, const Shader& b, const CheckOptions& options, const Report& report,
                        bool ran_on_device);

}  // namespace whittle::check
