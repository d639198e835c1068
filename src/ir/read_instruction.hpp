#pragma once

#include "ir/read_context.hpp"

namespace whittle::ir {

/// Reads the instructions of a function that are not control flow, and keeps track of their source lines.
class InstructionReader {
public:
    InstructionReader(ReadContext& context, Builder& builder) : context_(context), builder_(builder) {}
    InstructionReader(const InstructionReader&) = delete;
    InstructionReader& operator=(const InstructionReader&) = delete;
    /// Forgets the function's ids, so that no other function can use them.
    ~InstructionReader();

    void read(const spirv::Instruction& inst);
    /// A source location ends with its block.
    void begin_block();
    Ref value(const spirv::Instruction& inst, std::uint32_t id) const {
        return builder_.known(context_.value(inst, id));
    }
    void define(const spirv::Instruction& inst, Ref value);

private:
    void read_generic(const spirv::Instruction& inst, Op op, Index first);
    void read_extended(const spirv::Instruction& inst);
    bool read_debug_info(const spirv::Instruction& inst);
    void read_sighting(const spirv::Instruction& inst);
    void read_variable(const spirv::Instruction& inst);
    bool read_copy(const spirv::Instruction& inst);
    void check_call(const spirv::Instruction& inst, RefSpan args) const;
    void move_location();

    ReadContext& context_;
    Builder& builder_;
    Location location_;
    std::vector<Index> ids_;
};

}  // namespace whittle::ir
