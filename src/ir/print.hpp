#pragma once

#include "ir/module.hpp"

#include <string>

namespace whittle::ir {

/// The functions as text, for tests and debugging. Constants and types are spelled out where they are used.
std::string print(const Module& module);

}  // namespace whittle::ir
