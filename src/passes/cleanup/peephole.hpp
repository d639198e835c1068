// Rewrites that look at one instruction and what defines its operands. The builder tries them on all that it
// is given.
#pragma once

#include "ir/builder.hpp"

namespace whittle::passes {

ir::Ref peephole(ir::Builder& builder, const ir::Node& node);

// Its parts. Each gives none where it has nothing to offer.
ir::Ref simplify_vector(ir::Builder& builder, const ir::Node& node);
ir::Ref simplify_aggregate(ir::Builder& builder, const ir::Node& node);
ir::Ref simplify_access_chain(ir::Builder& builder, const ir::Node& node);
ir::Ref simplify_load(ir::Builder& builder, const ir::Node& node);

/// Whether `value` is an instruction `op` that may be looked through.
inline bool is_open(const ir::View& view, ir::Ref value, ir::Op op) {
    return value.is_local() && view.op(value) == op && !view.attrs(value).pinned();
}

/// Whether an index is a select between two constants below `lanes`.
bool picks_lane(const ir::View& view, ir::Ref index, ir::Index lanes);

}  // namespace whittle::passes
