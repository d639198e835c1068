// The search, and its tricks for maps of bits.
#include "passes/bits/synthesis/assemble.hpp"
#include "passes/bits/synthesis/speller.hpp"

#include <set>

namespace whittle::passes {

using namespace analysis;
using ir::Op;

namespace {

constexpr std::size_t kMostKnownTried = 16;
constexpr std::size_t kFewestForStages = 4;
constexpr int kFewestForParity = 4;

Word bits_read(const BitMap& map) {
    Word bits = 0;
    for (const Move& move : map.moves) bits |= move.source_mask();
    return bits;
}

bool reads_a_bit_twice(const BitMap& map) {
    Word seen = 0;
    for (std::size_t i = 0; i < map.moves.size(); ++i) {
        if (i != 0 && map.moves[i].source != map.moves[i - 1].source) seen = 0;
        if ((seen & map.moves[i].source_mask()) != 0) return true;
        seen |= map.moves[i].source_mask();
    }
    return false;
}

/// Whether no bit is an exclusive or.
bool only_picks(const BitMap& map) {
    int count = 0;
    for (const Move& move : map.moves) count += std::popcount(move.mask);
    return count == std::popcount(map.varying());
}

/// Whether it puts the whole bytes of one word in another order.
bool permutes_bytes(const BitMap& map) {
    return map.moves.size() > 1 && only_picks(map) && std::ranges::all_of(map.moves, [&](const Move& move) {
               return move.source == map.moves[0].source && move.shift % 8 == 0 &&
                      (move.mask & 0x01010101) * 0xFF == move.mask;
           });
}

/// `((source & bits) >> before) * factor >> after` has the bits of a map of one source.
struct Product {
    int before = 0;
    Word factor = 0;
    int after = 0;
};

std::optional<Product> as_product(const BitMap& part, int before, bool ends_at_top) {
    const Word bits = bits_read(part);
    const Word filled = part.varying();
    const int room = 32 - width_of_bits(filled);
    const int least = std::max(0, -part.moves[0].shift - before);
    if (least > room) return std::nullopt;
    Product product{before, 0, ends_at_top ? room : least};
    for (const Move& move : part.moves) {
        if ((shifted(bits, move.shift) & filled) != move.mask) return std::nullopt;
        product.factor |= shifted(1, move.shift + before + product.after);
    }
    if ((carries_of_product(bits >> before, product.factor) >> product.after & filled) != 0)
        return std::nullopt;
    return product;
}

/// The moves that differ by `gap` travel together in the first map, and part in the second, whose source is
/// left open.
std::optional<std::pair<BitMap, BitMap>> split_last_step(const BitMap& part, int gap) {
    std::vector<Move> moves(part.moves.begin(), part.moves.end());
    if (gap < 0) std::ranges::reverse(moves);
    BitMap first;
    BitMap last;
    for (Move& move : moves) {
        if (move.mask == 0) continue;
        const auto partner = std::ranges::find(moves, move.shift + gap, &Move::shift);
        const Word late = partner != moves.end() ? std::exchange(partner->mask, 0) : 0;
        const Word early = shifted(late, -gap);
        if (std::popcount(early) != std::popcount(late) || (early & move.mask) != 0 ||
            ((early | move.mask) & first.varying()) != 0)
            return std::nullopt;
        first = first ^ BitMap::of({move.source, move.shift, move.mask | early});
        last = last ^ BitMap::of({0, 0, move.mask}) ^ BitMap::of({0, gap, late});
    }
    if (3 * first.moves.size() > 2 * part.moves.size()) return std::nullopt;
    return std::pair(first, last);
}

BitMap from(Id source, BitMap map) {
    for (Move& move : map.moves) move.source = source;
    return map;
}

}  // namespace

Id Speller::respell(Id root, bool has_kin) {
    if (graph_[root].is_bool) return graph_.cheaper(root, spell_test(root));
    // A GPU has one instruction for that, and its driver finds it more easily byte by byte.
    if (!graph_.has_bit_fields() && permutes_bytes(meanings_.map(root))) return root;
    Id best = root;
    const unsigned cost = graph_.cost(root);
    const auto consider = [&](const BitMap& map) {
        // A hash mixes more bits than it has operations, and no other form comes close.
        if (map.moves.size() >= cost && !only_picks(map)) return;
        best = graph_.cheaper(best, has_kin && map.ones() == map.constant
                                        ? graph_.with(Op::BitwiseOr, spell({map.moves}), map.constant)
                                        : spell(map));
    };
    if (!meanings_.is_source(root)) {
        if (meanings_.map(root).moves.size() > 1) note_held_parts(root);
        consider(meanings_.map(root));
    }
    if (!meanings_.is_source(root) && cost > 2) {
        // The way to the first sources may undo work that is worth keeping.
        Meanings near(graph_, [&](Id id) {
            return graph_.uses(id) != 0 || (id != root && graph_.op(id) == Op::Select);
        });
        if (!near.is_source(root) && near.map(root) != meanings_.map(root)) consider(near.map(root));
    }
    if (graph_.op(root) == Op::Select) {
        best = graph_.cheaper(best, spell_lookup(root));
        best = graph_.cheaper(best, spell_search(root));
    }
    const WordSum& sum = meanings_.sum(root);
    if (sum.terms.size() > 1 && meanings_.is_source(root)) best = graph_.cheaper(best, spell_sum(sum));
    return best;
}

Id Speller::noted(Id node, std::string_view trick) {
    tricks_.emplace(node, trick);
    return node;
}

std::string_view Speller::explain(Id result) {
    std::set<Id> pending{result};
    while (!pending.empty()) {
        const Id id = pending.extract(std::prev(pending.end())).value();
        if (id == 0 || graph_.uses(id) != 0) continue;
        if (const auto found = tricks_.find(id); found != tricks_.end()) return found->second;
        for (const Id arg : graph_[id].args) pending.insert(arg);
    }
    return "bits that travel the same distance are moved together";
}

Id Speller::spell(const BitMap& map, Word wanted) {
    Search search{map & wanted, wanted, 0, {}};
    for (const Known& known : known_) {
        if (known.wanted == wanted && known.map == search.map) return known.node;
    }
    search.best = assemble(graph_, search.map, wanted);
    if (depth_ >= kDeepest) return search.best;
    const BitMap whole = search.map;
    ++depth_;
    while (search.map.moves.size() > 1 && !is_tired()) {
        if (reads_a_bit_twice(search.map)) {
            try_signs(search);
            try_copies(search);
        }
        // Lanes take the longest to try, and leave a map that the other tricks can still work on.
        const Id before = search.best;
        if (packs_lanes_ && !search.better) try_lanes(search);
        if (search.best == before) try_bit_tricks(search);
        if (!search.better) break;
        search.map = *search.better;
        search.better.reset();
    }
    --depth_;
    if (whole.moves.size() > 1) known_.push_back({whole, wanted, search.best});
    return search.best;
}

void Speller::try_bit_tricks(Search& search) {
    try_known(search);
    try_common_steps(search);
    try_parities(search);
    for (const BitMap& part : by_source(search.map)) {
        if (part.moves.size() < 2 || is_tired()) continue;
        try_reversal(search, part);
        try_products(search, part);
        try_stages(search, part);
    }
}

void Speller::offer(Search& search, const BitMap& map) {
    if (map == search.map || is_tired()) return;
    const BitMap wanted = map & search.wanted;
    if (least_cost(graph_, wanted) >= graph_.cost(search.best)) return;
    const Id node = assemble(graph_, wanted, search.wanted);
    if (graph_.cheaper(search.best, node) == search.best) return;
    search.best = node;
    search.better = wanted;
}

/// `map`, with one move in place of a part of it. Shifted, `node` has that part's bits.
BitMap Speller::folded(const BitMap& map, const BitMap& part, Id node, int shift) const {
    return map ^ part ^ BitMap::of({node, shift, part.possible() & shifted(graph_.possible(node), shift)});
}

/// What other code needs anyway is free.
void Speller::note_held_parts(Id root) {
    std::set<Id> pending{root};
    while (!pending.empty() && known_.size() < kMostKnownTried) {
        const Id id = pending.extract(std::prev(pending.end())).value();
        if (id == 0 || meanings_.is_source(id)) continue;
        if (graph_.uses(id) != 0) {
            if (meanings_.map(id).moves.size() > 1) known_.push_back({meanings_.map(id), ~Word{0}, id});
        } else if (graph_.op(id) != Op::Select) {
            for (const Id arg : graph_[id].args) pending.insert(arg);
        }
    }
}

void Speller::try_known(Search& search) {
    const BitMap& map = search.map;
    const auto is_used = [&](const Move& move) {
        return std::ranges::count(map.moves, move.source, &Move::source) != 0;
    };
    for (const Known& known : std::span(known_).last(std::min(known_.size(), kMostKnownTried))) {
        if (is_tired() || !std::ranges::all_of(known.map.moves, is_used)) continue;
        const Move& first = known.map.moves[0];
        for (const Move& move : map.moves) {
            if (move.source != first.source || (move.source_mask() & first.source_mask()) == 0) continue;
            const int shift = move.shift - first.shift;
            const BitMap moved = shifted(known.map, shift);
            for (const Word bits : {map.varying() & ~(map ^ moved).varying(), moved.varying()}) {
                const BitMap other = folded(map, moved & bits, known.node, shift);
                if (other.moves.size() < map.moves.size()) offer(search, other);
            }
        }
    }
}

/// Moves with the same shift, or the same mask, can share it.
void Speller::try_common_steps(Search& search) {
    const BitMap& map = search.map;
    for (const bool by_mask : {false, true}) {
        std::map<std::int64_t, BitMap> groups;
        for (const Move& move : map.moves)
            groups[by_mask ? std::int64_t{move.mask} : move.shift].moves.push_back(move);
        for (const auto& [key, part] : groups) {
            if (part.moves.size() < 2 || is_tired() ||
                (by_mask ? part.moves.size() == map.moves.size() : key == 0))
                continue;
            const int shift = by_mask ? 0 : part.moves[0].shift;
            const BitMap back = shifted(part, -shift);
            offer(search, folded(map, part, assemble(graph_, back, back.varying()), shift));
            if (!by_mask)
                offer(search,
                      folded(map, part, assemble(graph_, back, shifted(search.wanted, -shift)), shift));
        }
    }
}

/// A bit that appears several times is brought to one of its places, and copied from there.
void Speller::try_copies(Search& search) {
    const BitMap moves{search.map.moves};
    std::vector<std::pair<int, BitMap>> bits;
    for (Word rest = moves.varying(); rest != 0; rest &= rest - 1)
        bits.emplace_back(lowest_place(rest), bit_of(moves, lowest_place(rest)));
    for (int way = 0; way < 2 && !is_tired(); ++way) {
        Word kept = 0;
        BitMap copies{{}, search.map.constant};
        for (const auto& [place, bit] : bits) {
            const int origin = std::ranges::find(bits, bit, &std::pair<int, BitMap>::second)->first;
            kept |= shifted(1, origin);
            copies = copies ^ BitMap::of({0, place - origin, shifted(1, place)});
        }
        const BitMap once = moves & kept;
        if (once.moves.size() < 2 || once.moves.size() == moves.moves.size()) return;
        const Id node = spell(from(spell(once), copies), search.wanted);
        search.best = graph_.cheaper(search.best, noted(node, "all fields are widened at once"));
        if (search.best == node) search.better = BitMap::of({node, 0, search.wanted});
        std::ranges::reverse(bits);
    }
}

/// The exclusive or of many bits is the lowest bit of their count.
void Speller::try_parities(Search& search) {
    if (search.map.moves.size() < kFewestForParity || only_picks(search.map)) return;
    BitMap result = search.map;
    for (Word rest = search.map.varying(); rest != 0; rest &= rest - 1) {
        const BitMap part{(search.map & lowest_bit(rest)).moves};
        if (part.moves.size() < kFewestForParity) continue;
        BitMap counted;
        for (const Move& move : part.moves)
            counted = counted ^ BitMap::of({move.source, 0, move.source_mask()});
        const Id count = graph_.make(Op::BitCount, assemble(graph_, counted, ~Word{0}));
        result =
            folded(result, part, noted(count, "an exclusive or of many bits is a count"), lowest_place(rest));
    }
    offer(search, result);
}

/// A field whose top bit is repeated above it is a signed one.
void Speller::try_signs(Search& search) {
    BitMap result = search.map;
    for (int top = 0; top < 30; ++top) {
        const BitMap sign{bit_of(result, top).moves};
        int end = top + 1;
        while (sign.moves.size() == 1 && end < 32 && bit_of(result, end).moves == sign.moves) ++end;
        if (end < top + 3) continue;
        const Id source = sign.moves[0].source;
        const int place = -sign.moves[0].shift;
        int width = 1;
        while (width <= std::min(top, place) &&
               bit_of(result, top - width).moves == BitMap::of({source, width - place, 1}).moves)
            ++width;
        // On NVIDIA, two shifts of a wider field took longer than a test and a subtraction.
        if (!graph_.has_bit_fields() && width > 1) continue;
        const auto word = [&](int number) { return graph_.constant(static_cast<Word>(number)); };
        const bool extracts = graph_.has_bit_fields() && place != 31;
        const Id last = word(extracts ? width : 32 - width);
        const Id node = extracts
                            ? graph_.make(Op::BitFieldSExtract, source, word(place + 1 - width), last)
                            : graph_.make(Op::ShiftRightArithmetic, graph_.shift(source, 31 - place), last);
        const int first = top + 1 - width;
        result = folded(result, {(result & (low_ones(end) & ~low_ones(first))).moves},
                        noted(node, "a field is extended by its sign"), first);
        offer(search, result);
        top = end - 1;
    }
}

void Speller::try_reversal(Search& search, const BitMap& part) {
    if (part.moves.size() < 3 || !only_picks(part)) return;
    BitMap mirror;
    for (const Move& move : part.moves) {
        for (Word rest = move.mask; rest != 0; rest &= rest - 1)
            mirror = mirror ^ BitMap::of({0, 2 * lowest_place(rest) - move.shift - 31, lowest_bit(rest)});
    }
    if (mirror.moves.size() >= part.moves.size()) return;
    const Id reversed = noted(graph_.make(Op::BitReverse, part.moves[0].source), "bits are reversed at once");
    offer(search, search.map ^ part ^ from(reversed, mirror));
}

/// A product makes many moves at once, where its copies do not disturb each other. The source is cut into the
/// longest stretches for which that holds.
void Speller::try_products(Search& search, const BitMap& part) {
    const Id source = part.moves[0].source;
    BitMap all = search.map;
    std::vector<BitMap> changes;
    for (Word rest = bits_read(part); rest != 0 && !is_tired();) {
        const int first = lowest_place(rest);
        Word stretch = rest;
        while (stretch != 0 && !as_product(reading(part, stretch), first, false))
            stretch ^= std::bit_floor(stretch);
        rest &= ~(stretch | lowest_bit(rest));
        const BitMap piece = reading(part, stretch);
        if (piece.moves.size() < 2) continue;

        Id best = 0;
        BitMap move;
        for (int way = 0; way < 4; ++way) {
            const std::optional<Product> product = as_product(piece, (way & 1) * first, way >= 2);
            if (!product || (first == 0 && (way & 1) != 0)) continue;
            const Id field = assemble(
                graph_, BitMap::of({source, -product->before, stretch >> product->before}), ~Word{0});
            const BitMap other = folded(piece, piece,
                                        noted(graph_.with(Op::IMul, field, product->factor),
                                              "one multiplication makes several moves of bits"),
                                        -product->after);
            const Id node = assemble(graph_, other, search.wanted);
            if (graph_.cheaper(best, node) == best) continue;
            best = node;
            move = other;
        }
        changes.push_back(piece ^ move);
        all = all ^ changes.back();
    }
    const Id before = search.best;
    offer(search, all);
    if (search.best != before || changes.size() == 1) return;
    for (const BitMap& change : changes) offer(search, search.map ^ change);
}

Id Speller::in_stages(const BitMap& part) {
    if (part.moves.size() < kFewestForStages) return 0;
    const int near = part.moves[1].shift - part.moves[0].shift;
    const int far = part.moves[(part.moves.size() + 1) / 2].shift - part.moves[0].shift;
    for (const int gap : {near, -far, far, -near}) {
        if (const auto steps = split_last_step(part, gap))
            return noted(spell(from(spell(steps->first), steps->second)),
                         "bits are spread or gathered in steps that halve");
    }
    return 0;
}

/// Each step halves the number of distances. That works best on bits that keep their order.
void Speller::try_stages(Search& search, const BitMap& part) {
    if (part.moves.size() < kFewestForStages || !only_picks(part) || reads_a_bit_twice(part)) return;
    if (const Id node = in_stages(part)) offer(search, folded(search.map, part, node));
    BitMap result = search.map;
    for (Word rest = bits_read(part); rest != 0;) {
        Word run = 0;
        for (Word last = 0; rest != 0 && reading(part, lowest_bit(rest)).varying() > last; rest &= rest - 1) {
            last = reading(part, lowest_bit(rest)).varying();
            run |= lowest_bit(rest);
        }
        const BitMap piece = reading(part, run);
        if (const Id node = piece != part ? in_stages(piece) : 0) result = folded(result, piece, node);
    }
    offer(search, result);
}

}  // namespace whittle::passes
