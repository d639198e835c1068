// Folds and prunes on the words that the writer has made, in time that depends on what changes and hardly on
// the rest. It counts the uses of every instruction and the edges into every block, takes away those that a
// constant makes needless, and copies what is left.
#pragma once

#include "passes/variants/spec_constants.hpp"
#include "spirv/binary.hpp"

namespace whittle::passes {

class Pruner {
public:
    /// `words` are the writer's output for `module`.
    Pruner(spirv::Words words, const ir::Module& module);

    /// None if a construct would have to take another shape, as when a loop no longer repeats, or might get
    /// one that breaks a driver. The IR can do that.
    std::optional<spirv::Words> prune(std::span<const ConstantValue> values) const;

private:
    class Indexer;
    class Run;
    /// Of an instruction, from 1.
    using Number = std::uint32_t;

    struct Item {
        std::uint32_t offset = 0;
        Number last = 0;        ///< of what goes with it: a label's terminator, a function's end, or itself
        Number first_note = 0;  ///< its names and decorations
        Number next_note = 0;   ///< about the same target as this one
        Number named_by = 0;    ///< of a label: the merge instruction that needs its block
        spirv::Op op{};
        std::uint8_t width = 0;  ///< of a scalar result
        bool is_signed = false;
        bool is_removable = false;  ///< once it has no use
        bool is_index = false;      ///< the validator refuses a negative constant here
        bool is_length = false;     ///< it refuses 0 too
        bool is_count = false;      ///< it may refuse any constant
        /// Folding it may make a form that breaks a driver, which only the IR can respell.
        bool is_delicate = false;
    };

    enum class State : std::uint8_t {
        Plain,
        Dead,
        Constant,
        NewDefault,  ///< a specialization constant with no id, so that the validator does not see its value
        Composite,   ///< of constants
        Copy,        ///< of the id in `bits`
        Jump,        ///< to the id in `bits`
        Phi,         ///< that loses or renames some of its parents
        Merged,      ///< a label whose block goes on the one with the id in `bits`
    };

    /// What a variant knows of an instruction.
    struct Cell {
        std::uint64_t bits = 0;
        std::uint32_t uses = 0;
        State state = State::Plain;
        bool is_known = false;
    };

    /// An instruction that the constants may decide.
    struct Step {
        Number number = 0;
        spirv::Op op{};           ///< also of an OpExtInst or OpSpecConstantOp
        std::uint16_t first = 0;  ///< the word of its first operand
        Number block = 0;         ///< its label
    };

    spirv::Words words_;
    std::vector<Item> items_;  // and one for the end
    std::vector<Cell> cells_;
    std::vector<Number> used_;  // by word: the instruction that it counts as a use of, or 0
    std::vector<Number> by_id_;
    std::vector<std::pair<std::uint32_t, Number>> constants_;  // by SpecId
    std::vector<Step> steps_;
    std::vector<Number> labels_;  // of the functions whose branches may be decided
    std::vector<Number> phis_;    // likewise
    /// Branches that leave a selection from further in, which is allowed only while its merge instruction
    /// stays.
    std::vector<std::pair<Number, Number>> early_exits_;
    Number first_function_ = 0;
};

}  // namespace whittle::passes
