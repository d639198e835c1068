// Where a debugger finds the variables of the source: DebugDeclare and DebugValue.
//
// They are no instructions, so they keep nothing alive, and no pass decides otherwise because of them. They
// lie among a function's operands, where its first Nop points, so they are copied and renumbered with it.
#pragma once

#include "ir/builder.hpp"

namespace whittle::ir {

/// From just before an instruction on, a variable or a part of it has this value, or lies at this pointer.
struct Sighting {
    Index position = 0;
    Index location = 0;
    Ref subject;
    Ref value;  ///< none once it is optimized out
};

/// A subject is a global that is never written. `operands` are the DebugLocalVariable, the DebugExpression
/// and the indices of the part. `type` is that of the value, or of what the pointer points to.
Ref make_subject(Module& module, DebugOp op, Ref type, RefSpan operands);
/// DebugOp::Declare or DebugOp::Value.
DebugOp op_of_subject(const Module& module, Ref subject);
Refs operands_of_subject(const Module& module, Ref subject);
/// The same variable, as a value.
Ref as_value(Module& module, Ref subject);
/// One of its elements or members.
Ref part_of(Module& module, Ref subject, Index element);

/// They are in the order of their positions.
Index count_sightings(const Function& function);
Sighting sighting_at(const Function& function, Index number);
/// The number of the first one that is at this position or after it.
Index find_sighting(const Function& function, Index position);
std::vector<Sighting> all_sightings(const Function& function);
void set_sightings(Function& function, std::span<const Sighting> sightings);

/// Adds one before the next instruction that is built.
void sight(Builder& builder, Ref subject, Ref value, Index location);

}  // namespace whittle::ir
