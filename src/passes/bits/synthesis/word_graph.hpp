// Expressions over 32-bit words, in which a search can try many forms without touching the function. Equal
// expressions are one node, and the graph counts uses, so it knows what a form would add to the code.
#pragma once

#include "analysis/bit_map.hpp"
#include "ir/inst.hpp"

#include <array>
#include <optional>
#include <vector>

namespace whittle::passes {

using analysis::Word;

/// Names a node. 0 is none.
using Id = std::uint32_t;

struct WordNode {
    /// A value from outside the graph.
    static constexpr ir::Op kInput = ir::Op::FunctionParameter;
    /// Its operand, of which more is known than the operand's own form shows.
    static constexpr ir::Op kNarrowed = ir::Op::CopyObject;
    /// An entry of the table that `bits` numbers. Its operands are the indices.
    static constexpr ir::Op kLookup = ir::Op::Load;

    ir::Op op = ir::Op::Nop;
    std::array<Id, 4> args{};
    Word bits = 0;  ///< a constant's value, or the caller's name for an input
    bool is_bool = false;
    /// No input leaves it undefined. A select hides an undefined operand, and arithmetic does not.
    bool is_defined = true;
    /// 1 for a lookup, and one more for each of the next few operations on what it gives; else 0.
    std::uint8_t since_lookup = 0;
    std::uint32_t depth = 0;
    analysis::Bounds bounds{};
    Id replacement = 0;
};

/// A constant array of words, or of such arrays.
struct WordTable {
    static constexpr std::size_t kMostIndices = 3;

    Word name = 0;            ///< the caller's
    std::vector<Word> sizes;  ///< from the outermost in
    std::vector<Word> entries;
};

class WordGraph {
public:
    enum class Machine : std::uint8_t {
        Literal,  ///< every instruction costs the same
        Gpu,      ///< bit fields are shifts and masks, and products, counts and reversals are slow
    };

    explicit WordGraph(Machine machine) : machine_(machine) {}

    /// Whether a node may have this operation.
    static bool knows(ir::Op op);
    /// Of any operation but a division.
    static unsigned price(ir::Op op, Machine machine);
    Machine machine() const { return machine_; }
    bool has_bit_fields() const { return machine_ == Machine::Literal; }

    /// A copy, since making a node moves the others.
    WordNode operator[](Id id) const { return nodes_[id]; }
    Id size() const { return static_cast<Id>(nodes_.size()); }
    ir::Op op(Id id) const { return nodes_[id].op; }
    Id arg(Id id, std::size_t index) const { return nodes_[id].args[index]; }
    analysis::Bounds bounds(Id id) const { return nodes_[id].bounds; }
    Word possible(Id id) const { return ~nodes_[id].bounds.zeros; }
    std::optional<Word> value(Id id) const {
        return op(id) == ir::Op::Constant ? std::optional(nodes_[id].bits) : std::nullopt;
    }
    /// The node that computes it.
    Id bare(Id id) const {
        while (op(id) == WordNode::kNarrowed) id = arg(id, 0);
        return id;
    }

    Id input(Word name, bool is_bool, bool is_defined);
    Id constant(Word bits, bool is_bool = false);
    /// The bounds must hold wherever the new node is used.
    Id narrowed(Id id, const analysis::Bounds& bounds);
    /// Folds constants, and drops an operation that changes nothing.
    Id make(ir::Op op, Id a, Id b = 0, Id c = 0, Id d = 0);
    Id with(ir::Op op, Id a, Word b) { return make(op, a, constant(b)); }
    Id shift(Id id, int by);
    /// Returns its number.
    Word add_table(WordTable table);
    const WordTable& table(Word number) const { return tables_[number]; }
    /// None unless the indices are known to stay within the table.
    Id look_up(Word table, const std::array<Id, 4>& indices);
    /// What a node that is no input gives for these operands; none if that is undefined.
    std::optional<Word> evaluate(const WordNode& node, const std::array<Word, 4>& operands) const;

    void hold(Id id, std::uint32_t times = 1);
    void release(Id id, std::uint32_t times = 1);
    std::uint32_t uses(Id id) const { return marks_[id].uses; }
    unsigned price(const WordNode& node) const;
    /// The price of the nodes that it needs and that nothing holds.
    unsigned cost(std::span<const Id> ids);
    unsigned cost(Id id) { return cost({&id, 1}); }
    /// `a`, unless that is none or `b` costs less.
    Id cheaper(Id a, Id b) { return a == 0 || (b != 0 && b != a && cost(b) < cost(a)) ? b : a; }
    /// From now on `id`, which nothing holds, stands for `by`. Refused if `by` needs it. Nodes must be
    /// replaced from the latest to the earliest.
    bool replace(Id id, Id by);

    /// The steps taken so far, by which a search limits itself.
    std::uint64_t work() const { return work_; }

private:
    struct Mark {
        std::uint32_t uses = 0;
        std::uint32_t stamp = 0;
        Id next = 0;  // in its bucket
    };

    Id simplify(ir::Op op, Id a, Id b, Id c);
    Id find(const WordNode& node) const;
    Id add(WordNode node);
    /// Calls `visit` on `id`, and goes on to the operands of each node for which it returns true.
    template <class Visit>
    void walk(Id id, const Visit& visit);

    Machine machine_;
    std::vector<WordNode> nodes_{{}};
    std::vector<Mark> marks_{{}};
    std::vector<Id> buckets_ = std::vector<Id>(256);
    std::vector<WordTable> tables_;
    std::vector<Id> pending_;
    std::uint32_t stamp_ = 0;
    std::uint64_t work_ = 0;
};

}  // namespace whittle::passes
