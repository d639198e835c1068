// Makes the input of a difference as plain as it can.
#pragma once

#include "check/inputs.hpp"

#include <functional>

namespace whittle::check {

/// Returns an input with fewer workgroups, more zeros and fewer bits, for which `differs` still holds. It
/// asks a bounded number of times, and the last yes was for the result.
Case shrink(const Plan& plan, Case input, const std::function<bool(const Case&)>& differs);

struct NamedValue {
    std::string name;  ///< "Source.src[3]"
    std::string value;
};

/// The first `most` scalars of an input that are not 0, and how many there are.
std::pair<std::vector<NamedValue>, std::size_t> nonzero_values(const Plan& plan, const Case& input,
                                                               std::size_t most);

}  // namespace whittle::check
