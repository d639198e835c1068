// Lets one stage load the uniform that another loads, if the pipeline's layout is sure to allow that.
#pragma once

#include "link/stage.hpp"

namespace whittle::link {

/// The way to a scalar or vector in a uniform block or in the push constants.
struct UniformPath {
    Ref variable;
    Path path;
    Ref type;
};

/// The same bytes in `to` as `value` loads in a function of `from`. None unless it is such a load, and `to`
/// uses that binding or those push constants already, or `is_shared` and it declares them.
std::optional<UniformPath> find_uniform(const Stage& from, const ir::View& view, Ref value, Stage& to,
                                        bool is_shared);

Ref load_uniform(ir::Builder& out, const UniformPath& uniform);

}  // namespace whittle::link
