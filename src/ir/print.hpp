#pragma once

#include "ir/module.hpp"

#include <string>

namespace whittle::ir {

/// For --print-after and tests. Constants and types are spelled out where they are used.
std::string print(const Module& module, const Function& function);

}  // namespace whittle::ir
