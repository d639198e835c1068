// What a stage writes to each lane of its outputs.
#pragma once

#include "link/stage.hpp"

namespace whittle::link {

/// A scalar, as a part of the value in which it was computed or loaded.
struct Source {
    Ref whole;
    Path path;

    bool operator==(const Source&) const = default;
};

struct Write {
    Index function = 0;
    /// Counts the runs of code with no branch, call or barrier. 0 is for a store that hides all before it.
    Index stretch = 0;
    Ref vertex;
    Source source;
    bool is_sure = false;  ///< every invocation makes it

    bool operator==(const Write&) const = default;
};

/// By lane, in the order of the code. Two lanes with equal lists hold equal values.
std::vector<std::vector<Write>> find_writes(Stage& stage, const Accesses& accesses);

}  // namespace whittle::link
