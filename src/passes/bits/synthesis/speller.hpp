// Searches for the cheapest code with a node's meaning.
//
// A map of bits can always be assembled, move by move. Each trick offers the same map with fewer moves, over
// new nodes that do the work of several: a product, say, or a word whose lanes hold several sums. The search
// takes the best offer, and asks again until none is better. spell_maps.cpp has the tricks for bits,
// spell_lanes.cpp those for lanes, spell_sums.cpp those for sums, and spell_choices.cpp those for selects.
#pragma once

#include "passes/bits/synthesis/meanings.hpp"

#include <map>
#include <string_view>

namespace whittle::passes {

/// The plain code for a sum.
Id add_up(WordGraph& graph, const WordSum& sum);

/// One is made for each node, since what it builds may rest on facts that hold only there.
class Speller {
public:
    /// It tries no more tricks once the graph's work has reached `most_work`.
    Speller(WordGraph& graph, Meanings& meanings, std::uint64_t most_work, bool packs_lanes)
        : graph_(graph), meanings_(meanings), most_work_(most_work), packs_lanes_(packs_lanes) {}

    /// An equal node, which may be `root` itself. Nothing may hold `root`. With `has_kin`, other nodes differ
    /// from it by a constant alone, which is then applied last, so that they can share the rest.
    Id respell(Id root, bool has_kin = false);
    /// What the result does, in a few words.
    std::string_view explain(Id result);

    /// Sources of the same kind may share a word. 0 for a node that cannot.
    static int lane_kind(const WordGraph& graph, Id id);

private:
    /// How many searches may be nested.
    static constexpr int kDeepest = 16;

    struct Search {
        BitMap map;
        Word wanted = 0;
        Id best = 0;
        std::optional<BitMap> better;
    };
    /// A node that agrees with a map in some bits.
    struct Known {
        BitMap map;
        Word wanted = 0;
        Id node = 0;
    };
    struct Lane {
        Id value = 0;
        int place = 0;
        Word needed = ~Word{0};  ///< of the value's bits

        auto operator<=>(const Lane&) const = default;  // NOLINT(modernize-use-nullptr)
    };
    using Lanes = std::vector<Lane>;

    bool is_tired() const { return graph_.work() >= most_work_; }
    Id noted(Id node, std::string_view trick);

    // spell_maps.cpp
    Id spell(const BitMap& map, Word wanted = ~Word{0});
    void try_bit_tricks(Search& search);
    void offer(Search& search, const BitMap& map);
    BitMap folded(const BitMap& map, const BitMap& part, Id node, int shift = 0) const;
    void note_held_parts(Id root);
    void try_known(Search& search);
    void try_common_steps(Search& search);
    void try_copies(Search& search);
    void try_parities(Search& search);
    void try_signs(Search& search);
    void try_reversal(Search& search, const BitMap& part);
    void try_products(Search& search, const BitMap& part);
    void try_stages(Search& search, const BitMap& part);
    Id in_stages(const BitMap& part);

    // spell_lanes.cpp
    void try_lanes(Search& search);
    void try_rewording(Search& search, const Lanes& lanes);
    BitMap with_lanes_packed(const BitMap& map, Lanes lanes);
    Id pack_operation(const Lanes& lanes);
    Id pack_bitwise(const Lanes& lanes);
    Id pack_products(const Lanes& lanes);
    Id pack_sums(const Lanes& lanes);
    Id pack(const Lanes& lanes);

    // spell_choices.cpp
    Id spell_test(Id root);
    Id spell_lookup(Id root);
    Id spell_search(Id root);

    // spell_sums.cpp
    Id spell_sum(WordSum sum);
    void count_bits(WordSum& sum);
    void join_fields(WordSum& sum);

    WordGraph& graph_;
    Meanings& meanings_;
    const std::uint64_t most_work_;
    const bool packs_lanes_;
    int depth_ = 0;
    std::vector<Known> known_;
    std::map<Lanes, Id> packed_;
    std::map<Id, std::string_view> tricks_;
};

}  // namespace whittle::passes
