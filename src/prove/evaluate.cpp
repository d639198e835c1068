#include "prove/evaluate.hpp"

#include "exec/machine.hpp"
#include "spirv/evaluate.hpp"

#include <algorithm>

namespace whittle::prove {
namespace {

using Word = std::uint64_t;
using Demands = std::map<Term, Word>;

constexpr std::size_t kBlock = 256;
/// So many operations on one lane are a unit of work.
constexpr Word kLanesPerUnit = 1500;

bool evaluate_row(const Terms& terms, const Node& node, std::span<const Word* const> args, Word* out,
                  std::size_t lanes) {
    bool is_exact = true;
    spirv::Scalars scalars{};
    for (std::size_t k = 0; k < args.size(); ++k) scalars[k].width = terms.width(node.args[k]);
    const bool gives_float = spirv::has_trait(node.op(), spirv::Operation::kFloat);
    for (std::size_t i = 0; i < lanes; ++i) {
        for (std::size_t k = 0; k < args.size(); ++k) scalars[k].bits = args[k][i];
        const spirv::Computed result = spirv::compute(node.op(), node.width, scalars);
        out[i] = result.bits;
        is_exact &= result.certainty == spirv::Certainty::Exact;
        if (gives_float && std::isnan(decode_float(result.bits, node.width)))
            out[i] = lane_mask(node.width - 1);
    }
    return is_exact && node.value >> 16 == 0 && !spirv::has_trait(node.op(), spirv::Operation::kApproximate);
}

/// Returns whether all devices agree on each result.
template <std::size_t kLanes>
bool evaluate(const Terms& terms, const Node& node, std::span<const Word* const> args, Word* __restrict out) {
    // An enumeration leaves out the bits that cannot matter, so it could break a range that others count on.
    const Word all = lane_mask(static_cast<unsigned>(std::bit_width(node.high)));
    const auto each = [&](auto function) {
        const Word* a = args[0];
        const Word* b = args[1];
        const Word* c = args.back();
        for (std::size_t i = 0; i < kLanes; ++i) out[i] = function(a[i], b[i], c[i]) & all;
        return true;
    };
    switch (node.kind) {
    case Kind::Row: return evaluate_row(terms, node, args, out, kLanes);
    case Kind::And: return each([](Word a, Word b, Word) { return a & b; });
    case Kind::Or: return each([](Word a, Word b, Word) { return a | b; });
    case Kind::Xor: return each([](Word a, Word b, Word) { return a ^ b; });
    case Kind::Choice: return each([](Word a, Word b, Word c) { return c ^ ((b ^ c) & (0 - a)); });
    case Kind::Equal: return each([](Word a, Word b, Word) { return Word{a == b}; });
    case Kind::Below: return each([](Word a, Word b, Word) { return Word{a < b}; });
    case Kind::Least: return each([](Word a, Word b, Word) { return std::min(a, b); });
    case Kind::ShiftLeft: return each([](Word a, Word b, Word) { return a << b; });
    case Kind::ShiftRight: return each([](Word a, Word b, Word) { return a >> b; });
    case Kind::Quotient: return each([](Word a, Word b, Word) { return b == 0 ? 0 : a / b; });
    case Kind::Remainder: return each([](Word a, Word b, Word) { return b == 0 ? a : a % b; });
    default: break;
    }
    std::fill_n(out, kLanes, node.kind == Kind::Product ? 1 : node.value);
    for (std::size_t k = 0; k < (node.kind == Kind::Wires ? node.data.size() : args.size()); ++k) {
        if (node.kind == Kind::Wires) {
            const Run run = node.run(k);
            const Word* a = args[run.operand];
            const Word mask = lane_mask(run.length);
            const Word flip = run.is_inverted != 0 ? mask : 0;
            for (std::size_t i = 0; i < kLanes; ++i)
                out[i] |= ((a[i] >> run.from & mask) ^ flip) << run.to & all;
        } else if (const Word* a = args[k]; node.kind == Kind::Sum) {
            const Word coefficient = node.data[k];
            for (std::size_t i = 0; i < kLanes; ++i) out[i] = (out[i] + a[i] * coefficient) & all;
        } else {
            for (std::size_t i = 0; i < kLanes; ++i) out[i] = out[i] * a[i] & all;
        }
    }
    return true;
}

WHITTLE_OVER_LANES bool evaluate_block(const Terms& terms, const Node& node,
                                       std::span<const Word* const> args, Word* out) {
    return evaluate<kBlock>(terms, node, args, out);
}

/// The lanes differ in style: any bits, small numbers, moderate floats, edges, and a mix of those.
Word random_value(Word hash, unsigned width, std::size_t lane) {
    const Word bits = scramble(hash, lane);
    switch (lane % 8 >= 6 ? bits >> 58 & 7 : lane % 8) {
    case 0: return bits % 4;
    case 1: return bits % 67;
    case 2: return width < 16 ? bits : encode_float(static_cast<double>(bits % 4096) / 1024 - 1, width);
    case 3: return (Word{1} << (bits >> 8) % width) - bits % 3;
    case 4: return bits >> (bits % 64);
    default: return bits;
    }
}

bool is_free(const Node& node) {
    return node.is_unknown() ||
           (node.kind == Kind::Row && spirv::has_trait(node.op(), spirv::Operation::kApproximate));
}

/// Notes which bits of its operands the `wanted` bits of a node depend on.
void demand(const Terms& terms, const Node& node, Word wanted, Demands& demands) {
    const auto want = [&](Term term, Word bits) {
        bits &= lane_mask(static_cast<unsigned>(std::bit_width(terms[term].high)));
        if (bits != 0 && !terms.known(term)) demands[term] |= bits;
    };
    const Word up_to = lane_mask(static_cast<unsigned>(std::bit_width(wanted)));
    for (std::size_t i = 0; i < (node.kind == Kind::Wires ? node.data.size() : node.args.size()); ++i) {
        switch (node.kind) {
        case Kind::Wires: {
            const Run run = node.run(i);
            want(node.args[run.operand], (wanted >> run.to & lane_mask(run.length)) << run.from);
            break;
        }
        case Kind::Sum: want(node.args[i], up_to >> std::countr_zero(node.data[i])); break;
        case Kind::Product: want(node.args[i], up_to); break;
        case Kind::And:
        case Kind::Or:
        case Kind::Xor: want(node.args[i], wanted); break;
        case Kind::Choice: want(node.args[i], i == 0 ? 1 : wanted); break;
        default: want(node.args[i], ~Word{0});
        }
    }
}

unsigned count_bits(const Demands& demands) {
    unsigned count = 0;
    for (const auto& entry : demands) count += static_cast<unsigned>(std::popcount(entry.second));
    return count;
}

/// `inner` begins with the claim, and has operands after their users.
bool enumerate(Terms& terms, const TermList& inner, const Demands& inputs, Word cost) {
    using Block = std::array<Word, kBlock>;
    std::unordered_map<Term, Block> blocks;
    std::vector<std::vector<const Word*>> operands;
    for (const Term term : inner) {
        operands.emplace_back();
        for (const Term arg : terms[term].args) {
            const auto [entry, is_new] = blocks.try_emplace(arg);
            if (is_new) entry->second.fill(terms.known(arg).value_or(0));
            operands.back().push_back(entry->second.data());
        }
    }
    std::vector<Word*> results;
    for (const Term term : inner) results.push_back(blocks[term].data());
    std::vector<std::pair<Word*, unsigned>> bits;
    for (const auto& [term, mask] : inputs) {
        for (Word rest = mask; rest != 0; rest &= rest - 1)
            bits.emplace_back(blocks[term].data(), std::countr_zero(rest));
    }
    const auto holds = [&] {
        terms.budget.spend(cost * kBlock / kLanesPerUnit + 1);
        for (std::size_t i = inner.size(); i-- > 0;) {
            if (!evaluate_block(terms, terms[inner[i]], operands[i], results[i])) return false;
        }
        return std::count(results[0], results[0] + kBlock, 0U) == 0;
    };
    const auto flip = [&](std::size_t bit, auto in_lane) {
        for (std::size_t i = 0; i < kBlock; ++i) bits[bit].first[i] ^= (in_lane(i) & 1) << bits[bit].second;
    };
    // The first eight bits count through a block. The others start at random, which finds most failures at
    // once, and follow a Gray code.
    for (std::size_t bit = 0; bit < bits.size(); ++bit)
        flip(bit, [&](std::size_t lane) { return bit < 8 ? Word{lane >> bit} : scramble(bit, lane); });
    for (Word step = 1; holds(); ++step) {
        const std::size_t bit = 8U + static_cast<unsigned>(std::countr_zero(step));
        if (bit >= bits.size()) return true;
        flip(bit, [](std::size_t) { return Word{1}; });
    }
    return false;
}

std::vector<Word> key_of(const Node& unknown, std::vector<Word> args) {
    args.push_back(unknown.value << 8 | unknown.width);
    return args;
}

}  // namespace

std::pair<Word, bool> value_of(const Terms& terms, const Node& node, std::span<const Word> args) {
    std::vector<const Word*> pointers;
    for (const Word& arg : args) pointers.push_back(&arg);
    Word result = 0;
    const bool is_exact = evaluate<1>(terms, node, pointers, &result);
    return {result, is_exact};
}

void Model::set(const Node& unknown, std::vector<Word> args, Word value) {
    table_.emplace(key_of(unknown, std::move(args)), value);
}

Word Model::get(const Node& unknown, std::vector<Word> args) const {
    const auto found = table_.find(key_of(unknown, std::move(args)));
    return found != table_.end() ? found->second : 0;
}

std::unordered_map<Term, Word> Model::values(Terms& terms, std::span<const Term> roots) const {
    std::unordered_map<Term, Word> result;
    for (const Term term : terms.cone(roots)) {
        const Node& node = terms[term];
        std::vector<Word> args;
        for (const Term arg : node.args) args.push_back(result.at(arg));
        result[term] = node.is_unknown() ? get(node, std::move(args)) : value_of(terms, node, args).first;
    }
    terms.budget.spend(result.size() / 2);
    return result;
}

const Simulation::Values& Simulation::values(Term term) {
    if (const auto found = values_.find(term); found != values_.end()) return found->second;
    for (const Term each : terms_.cone({&term, 1}, [&](Term t) { return values_.contains(t); })) {
        if (values_.contains(each)) continue;
        terms_.budget.spend(2);
        const Node& node = terms_[each];
        std::vector<const Word*> args;
        for (const Term arg : node.args) args.push_back(values_.at(arg).data());
        Values& out = values_[each];
        if (!node.is_unknown()) evaluate<kLanes>(terms_, node, args, out.data());
        for (std::size_t lane = 0; node.is_unknown() && lane < kLanes; ++lane) {
            Word hash = node.value;
            for (const Word* arg : args) hash = scramble(hash, arg[lane]);
            out[lane] = random_value(hash, node.width, lane) & lane_mask(node.width);
        }
    }
    return values_.at(term);
}

Word Simulation::lanes(Term term) {
    Word result = 0;
    for (const Word value : values(term)) result = result >> 1 | value << 63;
    return result;
}

Word Simulation::signature(Term term) {
    Word hash = terms_.width(term);
    for (const Word value : values(term)) hash = scramble(hash, value);
    return hash;
}

Model Simulation::model(std::span<const Term> roots, std::size_t lane) {
    Model model;
    for (const Term term : terms_.cone(roots)) {
        if (!terms_[term].is_unknown()) continue;
        std::vector<Word> args;
        for (const Term arg : terms_[term].args) args.push_back(values(arg)[lane]);
        model.set(terms_[term], std::move(args), values(term)[lane]);
    }
    return model;
}

bool holds_on_all(Terms& terms, Term claim, Word most_work, std::span<const Term> stops) {
    constexpr std::size_t kMostInner = 2000;
    constexpr unsigned kMostBits = 32;
    constexpr Word kRowCost = 40;
    constexpr unsigned kMostTries = 10;
    constexpr unsigned kManyBits = 4;
    if (claim <= kTrue) return claim == kTrue;
    // Terms are opened from the claim down. Those that are still closed are taken to have any value.
    Demands closed{{claim, 1}};
    TermList inner;
    Word cost = 0;
    unsigned tries = 0;
    while (inner.size() < kMostInner) {
        const auto next = std::find_if(closed.rbegin(), closed.rend(), [&](const auto& entry) {
            return !is_free(terms[entry.first]) && !std::ranges::binary_search(stops, entry.first);
        });
        const unsigned bits = count_bits(closed);
        terms.budget.spend(1 + closed.size() / 16);
        if (bits > 16 * kMostBits) return false;
        const bool fits = !inner.empty() && bits <= kMostBits && (cost << bits) / kLanesPerUnit <= most_work;
        if (next == closed.rend()) return fits && enumerate(terms, inner, closed, cost);
        const auto [term, wanted] = *next;
        const Node& node = terms[term];
        const Demands before = fits ? closed : Demands{};
        closed.erase(term);
        demand(terms, node, wanted, closed);
        // A term that hides many bits behind few is a good place to stop.
        if (fits && count_bits(closed) > bits + kManyBits && tries++ < kMostTries &&
            enumerate(terms, inner, before, cost))
            return true;
        inner.push_back(term);
        cost += node.kind == Kind::Row ? kRowCost : node.kind >= Kind::Quotient ? 8 : 1 + node.data.size();
    }
    return false;
}

std::optional<Demands> support_of(Terms& terms, Term term, unsigned most) {
    constexpr unsigned kMostSteps = 48;
    Demands open{{term, lane_mask(terms.width(term))}};
    Demands leaves;
    for (unsigned step = 0; !open.empty(); ++step) {
        const auto [top, wanted] = *open.rbegin();
        open.erase(top);
        is_free(terms[top]) ? static_cast<void>(leaves[top] = wanted)
                            : demand(terms, terms[top], wanted, open);
        if (step == kMostSteps || count_bits(leaves) > most) return std::nullopt;
    }
    return leaves;
}

}  // namespace whittle::prove
