#pragma once

#include "ir/sightings.hpp"
#include "ir/write_context.hpp"

namespace whittle::ir {

/// Writes the instructions of a function that are not control flow, with their decorations and source lines.
class ValueWriter {
public:
    ValueWriter(WriteContext& context, const Function& function, spirv::Words& out);

    /// The id of an instruction's result, or of the block that a marker begins.
    std::uint32_t id(Index index) {
        if (ids_[index] == 0) ids_[index] = context_.fresh_id();
        return ids_[index];
    }
    std::uint32_t word(Ref operand) {
        if (operand.is_literal()) return context_.module.word(operand);
        return operand && operand.is_local() ? id(operand.index()) : context_.id(operand);
    }

    /// The label of the block being written.
    std::uint32_t block() const { return block_; }
    void begin_block(std::uint32_t label);
    void write_parameters();
    /// All the function's variables, wherever they are declared.
    void write_variables();
    /// Writes an instruction, unless its place is elsewhere.
    void write(Index index);
    void decorate(Index index);
    void locate(Index index) { move_to(function_[index].location); }
    /// Those that come before an instruction.
    void write_sightings(Index index);

private:
    void choose_sightings();
    void move_to(Index location);
    bool defines_function(Index index) const;
    bool is_written_at_use(Index index) const;
    bool must_hide(Op op, Index position, Ref operand) const;
    bool has_odd_precision(Index select, Index position) const;
    void write_here(Index index, Index depth);
    void write_debug(DebugOp op, RefSpan args);

    WriteContext& context_;
    const Function& function_;
    View view_;
    spirv::Words& out_;
    std::vector<std::uint32_t> ids_;
    /// The block that an image was last written in; for a store, whether it has become an initializer.
    std::vector<std::uint32_t> written_in_;
    std::uint32_t block_ = 0;
    bool has_image_phis_ = false;
    Location location_;
    std::vector<Sighting> sightings_;
};

}  // namespace whittle::ir
