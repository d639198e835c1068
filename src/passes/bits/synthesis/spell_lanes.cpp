// Where the sources of a map do the same work, they do it at once, as the lanes of one word.
//
//   (a & 0xFF) * k >> 6 | ((a >> 16 & 0xFF) * k >> 6) << 16   =>   (a & 0xFF00FF) * k >> 6 & 0x3FF03FF
//
// A packed word is the sum of its lanes, each shifted to its place, modulo 2^32. So sums and products of such
// words are always right, whatever carries on the way. A lane needs room only where bits are taken from it.
#include "passes/bits/synthesis/lane_forms.hpp"
#include "passes/bits/synthesis/speller.hpp"

namespace whittle::passes {

using namespace analysis;
using ir::Op;

namespace {

/// Lanes that lack room are dealt out to at most this many words.
constexpr std::size_t kMostWords = 4;
constexpr std::string_view kTrick = "several lanes of a word share each operation";

/// `map`, with other maps in place of some sources.
BitMap substituted(const BitMap& map, const std::map<Id, BitMap>& others) {
    BitMap result{{}, map.constant};
    for (const Move& move : map.moves) {
        const auto found = others.find(move.source);
        result = result ^
                 (found != others.end() ? shifted(found->second, move.shift) & move.mask : BitMap::of(move));
    }
    return result;
}

bool carries(const WordGraph& graph, Id id) {
    const auto kind = static_cast<Op>(Speller::lane_kind(graph, id));
    return kind == Op::IAdd || kind == Op::IMul;
}

}  // namespace

int Speller::lane_kind(const WordGraph& graph, Id id) {
    id = graph.bare(id);
    switch (const Op op = graph.op(id)) {
    case Op::IMul: return static_cast<int>(graph.value(graph.arg(id, 1)) ? Op::IAdd : op);
    case Op::IAdd:
    case Op::ISub:
    case Op::SNegate: return static_cast<int>(Op::IAdd);
    case Op::GlslSMin: return static_cast<int>(Op::GlslUMin);
    case Op::GlslSMax: return static_cast<int>(Op::GlslUMax);
    case Op::BitwiseAnd:
    case Op::BitwiseOr:
    case Op::Select:
    case Op::UDiv:
    case Op::GlslUMin:
    case Op::GlslUMax:
    case Op::GlslUClamp:
    case Op::GlslSClamp: return static_cast<int>(op);
    default: return 0;
    }
}

void Speller::try_lanes(Search& search) {
    std::map<int, Lanes> kinds;
    for (const BitMap& part : by_source(search.map)) {
        Lane lane{part.moves[0].source, part.moves[0].shift, 0};
        for (const Move& move : part.moves) lane.needed |= move.source_mask();
        const int kind = lane_kind(graph_, lane.value);
        if (kind != 0 && graph_.uses(graph_.bare(lane.value)) == 0) kinds[kind].push_back(lane);
    }
    for (auto& [kind, lanes] : kinds) {
        if (lanes.size() < 2) continue;
        std::ranges::stable_sort(lanes, {}, &Lane::place);
        // The fewest words that hold them are best.
        std::size_t words = 0;
        for (bool is_done = false;
             !is_done && ++words <= kMostWords && words < lanes.size() && !is_tired();) {
            BitMap result = search.map;
            is_done = true;
            for (std::size_t word = 0; word < words; ++word) {
                Lanes some;
                for (std::size_t i = word; i < lanes.size(); i += words) some.push_back(lanes[i]);
                if (some.size() < 2) continue;
                const BitMap before = std::exchange(result, with_lanes_packed(result, some));
                is_done &= result != before;
            }
            offer(search, result);
        }
        if (words != 1 && !is_tired()) try_rewording(search, lanes);
    }
}

void Speller::try_rewording(Search& search, const Lanes& lanes) {
    const WordNode first = graph_[graph_.bare(lanes[0].value)];
    const bool has_same_sides = std::ranges::all_of(lanes, [&](const Lane& lane) {
        const Id id = graph_.bare(lane.value);
        return graph_.arg(id, 1) == first.args[1] && graph_.arg(id, 2) == first.args[2];
    });
    const bool are_sums = lane_kind(graph_, lanes[0].value) == static_cast<int>(Op::IAdd);
    std::map<Id, BitMap> others;
    int room = 0;
    for (std::size_t i = 0; i < lanes.size(); ++i) {
        const Lane& lane = lanes[i];
        // The last lane is treated like the one before it, so that they stay alike.
        if (i + 1 < lanes.size()) room = lanes[i + 1].place - lane.place;
        if (are_sums && width_of_bits(graph_.possible(lane.value)) <= room) continue;
        const std::optional<BitMap> other =
            are_sums ? in_fewer_bits(graph_, meanings_, lane.value, lane.needed, room)
                     : without_choices(graph_, meanings_, lane.value, has_same_sides);
        if (other) others[lane.value] = *other;
    }
    if (others.size() < 2) return;
    BitMap part;
    for (const Move& move : search.map.moves) {
        if (others.contains(move.source)) part.moves.push_back(move);
    }
    const BitMap other = substituted(part, others);
    const Id node = noted(spell(other, part.varying()), kTrick);
    offer(search, folded(search.map, part, node));
}

/// A lane's place comes as the shift of one of its moves.
BitMap Speller::with_lanes_packed(const BitMap& map, Lanes lanes) {
    // Lanes may stay where they will end up, or start at bit 0.
    const int lowest = lanes[0].place;
    Id best = 0;
    std::map<Id, BitMap> others;
    for (const int first : {0, lowest}) {
        const bool is_bitwise = !carries(graph_, lanes[0].value);
        if (first < 0 || (is_bitwise && first != std::max(lowest, 0))) continue;
        const int by = first - lanes[0].place;
        for (Lane& lane : lanes) lane.place += by;
        const Id node = pack_operation(lanes);
        if (node == 0 || graph_.cheaper(best, node) == best) continue;
        best = noted(node, kTrick);
        for (const Lane& lane : lanes) others[lane.value] = BitMap::of({node, -lane.place, lane.needed});
    }
    return substituted(map, others);
}

/// A word that has the needed bits of each lane, or none.
Id Speller::pack_operation(const Lanes& lanes) {
    const auto kind = static_cast<Op>(lane_kind(graph_, lanes[0].value));
    const bool is_arithmetic = carries(graph_, lanes[0].value);
    Word taken = 0;
    Lanes whole;
    for (const Lane& lane : lanes) {
        if (lane.place + width_of_bits(lane.needed) > 32) return 0;
        const Word bits =
            shifted(is_arithmetic ? smear(graph_.possible(lane.value)) : lane.needed, lane.place);
        if ((taken & bits) != 0) return 0;
        taken |= bits;
        whole.push_back({lane.value, lane.place});
    }
    if (!is_arithmetic) return pack_bitwise(lanes);
    const Id node = kind == Op::IAdd ? pack(whole) : pack_products(whole);
    Bounds bounds = anything(Word{});
    for (const Lane& lane : lanes) bounds.zeros |= shifted(graph_.possible(lane.value), lane.place);
    bounds.zeros = ~bounds.zeros;
    return node != 0 ? graph_.narrowed(node, bounds) : 0;
}

/// Also for selects on one condition.
Id Speller::pack_bitwise(const Lanes& lanes) {
    const WordNode first = graph_[graph_.bare(lanes[0].value)];
    const bool selects = first.op == Op::Select;
    if (!selects && first.op != Op::BitwiseAnd && first.op != Op::BitwiseOr) return 0;
    std::array<BitMap, 2> sides;
    Word wanted = 0;
    for (const Lane& lane : lanes) {
        const WordNode node = graph_[graph_.bare(lane.value)];
        if (selects && node.args[0] != first.args[0]) return 0;
        std::array<BitMap, 2> own;
        for (std::size_t i = 0; i < 2; ++i)
            own[i] = shifted(meanings_.map(node.args[selects ? i + 1 : i]) & lane.needed, lane.place);
        // The operands are paired so that the most moves merge, or else the most of one kind meet.
        const auto mismatch = [&](const BitMap& side, const BitMap& more) {
            const bool is_alike =
                side.moves.empty() || more.moves.empty() ||
                lane_kind(graph_, side.moves.back().source) == lane_kind(graph_, more.moves.back().source);
            return (side ^ more).moves.size() + (is_alike ? 0 : 1);
        };
        if (!selects && mismatch(sides[0], own[1]) + mismatch(sides[1], own[0]) <
                            mismatch(sides[0], own[0]) + mismatch(sides[1], own[1]))
            std::swap(own[0], own[1]);
        for (std::size_t i = 0; i < 2; ++i) sides[i] = sides[i] ^ own[i];
        wanted |= shifted(lane.needed, lane.place);
    }
    const Id a = spell(sides[0], wanted);
    graph_.hold(a);
    const Id b = spell(sides[1], wanted);
    graph_.release(a);
    return selects ? graph_.make(Op::Select, first.args[0], a, b) : graph_.make(first.op, a, b);
}

/// None unless they have a factor in common.
Id Speller::pack_products(const Lanes& lanes) {
    for (std::size_t side = 0; side < 2; ++side) {
        const Id common = graph_.arg(graph_.bare(lanes[0].value), side);
        Lanes others;
        for (const Lane& lane : lanes) {
            const WordNode node = graph_[graph_.bare(lane.value)];
            if (node.op != Op::IMul || (node.args[0] != common && node.args[1] != common)) break;
            others.push_back({node.args[node.args[0] == common ? 1 : 0], lane.place});
        }
        if (others.size() == lanes.size()) return graph_.make(Op::IMul, pack(others), common);
    }
    return 0;
}

/// Like terms are packed, one from each lane that has such a term.
Id Speller::pack_sums(const Lanes& lanes) {
    std::vector<WordSum> sums;
    WordSum total;
    for (const Lane& lane : lanes) {
        sums.push_back(meanings_.sum_of_fields(graph_.bare(lane.value)));
        total.constant += shifted(sums.back().constant, lane.place);
    }
    // What a term is made of, apart from the places of its bits.
    const auto likeness = [&](Id a, Id b) {
        const BitMap& x = meanings_.map(a);
        const BitMap& y = meanings_.map(b);
        if (x.moves.empty() || y.moves.empty()) return 0;
        const WordNode p = graph_[graph_.bare(x.moves[0].source)];
        const WordNode q = graph_[graph_.bare(y.moves[0].source)];
        if (p.op != q.op) return 0;
        if (x.moves[0].source == y.moves[0].source) return 4;
        const auto is_shared = [&](Id arg) { return arg != 0 && std::ranges::count(q.args, arg) != 0; };
        return 1 + (std::ranges::any_of(p.args, is_shared) ? 2 : 0) + (p.depth == q.depth ? 1 : 0);
    };
    SmallVector<Id, 8> held;
    for (std::size_t first = 0; first < lanes.size(); ++first) {
        for (const WordSum::Term& model : sums[first].terms) {
            Lanes column{{model.atom, lanes[first].place}};
            Word factors = shifted(model.factor, lanes[first].place);
            for (std::size_t i = first + 1; i < lanes.size(); ++i) {
                auto& terms = sums[i].terms;
                auto* same = std::ranges::find(terms, model.atom, &WordSum::Term::atom);
                auto* like = std::ranges::max_element(terms, {}, [&](const WordSum::Term& term) {
                    return term.factor == model.factor ? likeness(model.atom, term.atom) : -1;
                });
                if (same != terms.end() && column.size() == 1) {
                    factors += shifted(same->factor, lanes[i].place);
                    terms.erase(same);
                } else if (like != terms.end() && like->factor == model.factor &&
                           factors == shifted(model.factor, lanes[first].place)) {
                    column.push_back({like->atom, lanes[i].place});
                    terms.erase(like);
                }
            }
            held.push_back(column.size() == 1 ? model.atom : pack(column));
            graph_.hold(held.back());
            total.add({{{held.back(), 1}}}, column.size() == 1 ? factors : model.factor);
        }
    }
    for (const Id id : held) graph_.release(id);
    return add_up(graph_, total);
}

Id Speller::pack(const Lanes& lanes) {
    if (const auto found = packed_.find(lanes); found != packed_.end()) return found->second;
    WordSum plain;
    BitMap map;
    bool fits = true;
    bool has_sum = false;
    for (const Lane& lane : lanes) {
        plain.add({{{lane.value, 1}}}, shifted(1, lane.place));
        const BitMap moved = shifted(meanings_.map(lane.value), lane.place);
        fits &= (map.possible() & moved.possible()) == 0;
        map = map ^ moved;
        has_sum |=
            meanings_.is_source(lane.value) && lane_kind(graph_, lane.value) == static_cast<int>(Op::IAdd);
    }
    // Until it is done, a search that comes back to these lanes gets the plain form.
    Id best = packed_[lanes] = add_up(graph_, plain);
    if (depth_ >= kDeepest || is_tired()) return best;
    ++depth_;
    best = graph_.cheaper(best, has_sum ? pack_sums(lanes) : fits ? spell(map) : pack_products(lanes));
    --depth_;
    return packed_[lanes] = best;
}

}  // namespace whittle::passes
