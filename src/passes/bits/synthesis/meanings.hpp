// What a node computes, whichever way it is spelled: as a map of bits, and as a sum.
#pragma once

#include "passes/bits/synthesis/word_graph.hpp"

#include <functional>
#include <unordered_map>

namespace whittle::passes {

using analysis::BitMap;
using analysis::Move;

/// A linear form modulo 2^32.
struct WordSum {
    struct Term {
        Id atom = 0;
        Word factor = 0;

        bool operator==(const Term&) const = default;
    };
    SmallVector<Term, 4> terms;  ///< by atom
    Word constant = 0;

    void add(const WordSum& other, Word factor);
};

class Meanings {
public:
    /// A node for which `is_opaque` holds is a source of maps, whatever it does.
    explicit Meanings(WordGraph& graph, std::function<bool(Id)> is_opaque = {})
        : graph_(graph), is_opaque_(std::move(is_opaque)) {}

    /// Its sources are nodes. One that does more than move bits is its own source.
    const BitMap& map(Id id);
    bool is_source(Id id) { return !map(id).moves.empty() && map(id).moves.back().source == id; }
    /// A condition as bit 0, if it is a map.
    std::optional<BitMap> truth(Id condition);
    /// It ends at nodes that are narrowed.
    const WordSum& sum(Id id);
    /// The same, but it ends at maps too.
    WordSum sum_of_fields(Id id);
    /// Some node that has this map.
    Id node(const BitMap& map);

private:
    std::optional<BitMap> derive(Id id);
    std::optional<BitMap> derive_field(const WordNode& node);
    std::optional<BitMap> derive_select(const WordNode& node);
    std::optional<BitMap> derive_by_trial(Id id);
    std::optional<BitMap> compare(const WordNode& node);
    std::optional<WordSum> derive_sum(Id id);

    WordGraph& graph_;
    std::function<bool(Id)> is_opaque_;
    std::unordered_map<Id, BitMap> maps_;
    std::unordered_map<Id, WordSum> sums_;
};

}  // namespace whittle::passes
