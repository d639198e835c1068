#pragma once

#include "spirv/binary.hpp"

namespace whittle::check {

/// The numbers that shaders spell out. As inputs they reach the branches that test for them.
struct Literals {
    std::vector<std::uint64_t> integers;
    std::vector<double> reals;  ///< those of moderate size
};

/// Keeps both lists sorted and free of repeats.
void add_literals(spirv::WordSpan words, Literals& literals);

}  // namespace whittle::check
