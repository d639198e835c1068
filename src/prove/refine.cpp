#include "prove/refine.hpp"

#include "prove/induction.hpp"
#include "prove/solver.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::prove {
namespace {

using Obligations = std::vector<Obligation>;

/// The writes of both shaders to one space, between two points at which others can see it.
struct Stretch {
    Term premise = kTrue;
    std::array<std::span<const Write>, 2> all;  ///< up to its end
    std::array<std::vector<Write>, 2> own;
    std::optional<Obligations> one_by_one{};  ///< enough, but not needed
    std::optional<Obligations> by_place{};
};

std::string short_name(const Event& event) {
    return (event.name.starts_with("Op") ? event.name.substr(0, event.name.find(' ')) : event.name) +
           event.place;
}

class Refiner {
public:
    Refiner(Terms& terms, Memory& memory, Behaviour& a, Behaviour& b)
        : terms_(terms), memory_(memory), a_(a), b_(b) {}

    Refinement run(unsigned most_effort) {
        match_outlines();
        Obligations open = pair_loops(terms_, a_, b_);
        list_events(open);
        list_outputs(open);
        list_faults(open);
        Solver solver(terms_, assumptions_of(terms_, a_));
        for (unsigned effort = 0; effort <= most_effort; ++effort) {
            Answer answer = discharge(solver, open, effort);
            for (auto each = stretches_.begin(); each != stretches_.end() && answer != Answer::Fails;) {
                const Answer own = discharge(solver, *each, effort);
                each = own == Answer::Holds ? stretches_.erase(each) : each + 1;
                if (own != Answer::Holds) answer = own;
            }
            if (answer == Answer::Fails) return {answer, about_, solver.model()};
            if (answer == Answer::Open) continue;
            if (solver.is_vacuous())
                throw Unsupported("the first shader breaks an ASSUME or is undefined on every input");
            return {answer};
        }
        return {Answer::Open, about_};
    }

private:
    void match_outlines() const {
        std::vector<std::string> unshared;
        std::ranges::set_symmetric_difference(a_.state, b_.state, std::back_inserter(unshared));
        if (!unshared.empty()) throw Unsupported("only one of the shaders has " + unshared[0]);
        if (a_.group_size != b_.group_size) throw Unsupported("the workgroups differ in size");
        const auto [first, second] =
            std::ranges::mismatch(a_.events, b_.events, {}, &Event::name, &Event::name);
        if (first != a_.events.end())
            throw Unsupported(short_name(*first) + " has no counterpart in the second shader");
        if (second != b_.events.end())
            throw Unsupported(short_name(*second) + " of the second shader has no counterpart");
    }

    /// Where the first has defined bits, the second has the same.
    void refines(Obligations& into, Term given, Cell a, Cell b, const std::string& about) {
        if (a == b) return;
        Term defined = terms_.invert(a.undefined);
        if (const Term all = terms_.slice(defined, 0, 1);
            defined == terms_.spread(all, terms_.width(defined))) {
            given = terms_.both(given, all);
            defined = terms_.like(defined, ~0ULL);
        }
        into.push_back({given, terms_.both(a.value, defined), terms_.both(b.value, defined), about});
        into.push_back({given, terms_.both(b.undefined, defined), terms_.like(defined, 0),
                        "whether " + about + " is defined"});
    }

    void cut(Spaces spaces, Term premise, std::array<std::size_t, 2> ends) {
        for (const Spaces space : {kShared, kBuffers, kPayloads}) {
            if ((spaces & space) == 0) continue;
            const std::array<std::size_t, 2> starts = std::exchange(cuts_[space], ends);
            Stretch stretch{
                premise, {std::span(a_.writes).first(ends[0]), std::span(b_.writes).first(ends[1])}, {}};
            for (std::size_t side = 0; side < 2; ++side) {
                std::ranges::copy_if(stretch.all[side].subspan(starts[side]),
                                     std::back_inserter(stretch.own[side]), [&](const Write& write) {
                                         return write.place.region != nullptr && write.spaces == space &&
                                                write.guard != kFalse;
                                     });
            }
            if (std::ranges::equal(stretch.own[0], stretch.own[1], [](const Write& x, const Write& y) {
                    return x.place.region == y.place.region;
                }))
                stretch.one_by_one = pair_writes(stretch);
            stretches_.push_back(std::move(stretch));
        }
    }

    Obligations pair_writes(const Stretch& stretch) {
        Obligations list;
        for (std::size_t i = 0; i < stretch.own[0].size(); ++i) {
            const Write& a = stretch.own[0][i];
            const Write& b = stretch.own[1][i];
            const Term given = terms_.both(stretch.premise, a.guard);
            list.insert(list.end(), {{stretch.premise, a.guard, b.guard, {}},
                                     {given, a.place.descriptor, b.place.descriptor, {}},
                                     {given, a.place.address, b.place.address, {}},
                                     {given, a.mask, b.mask, {}}});
            refines(list, given, a.cell, b.cell, {});
        }
        return list;
    }

    /// Each word that either writes ends the same. The second writes no bit that the first does not, since
    /// another invocation may own it.
    Obligations compare_places(const Stretch& stretch) {
        Obligations list;
        for (std::size_t side = 0; side < 2; ++side) {
            for (const Write& write : stretch.own[side]) {
                const std::string about =
                    "what is stored to " +
                    (write.spaces == kShared ? "shared memory" : write.place.region->name);
                const Term runs = terms_.both(stretch.premise, write.guard);
                const Term given = terms_.both(runs, memory_.in_range(write.place));
                const Cell first = memory_.read(stretch.all[0], write.place, write.guard);
                refines(list, given, first, memory_.read(stretch.all[1], write.place, write.guard), about);
                if (side == 1)
                    list.push_back({given,
                                    terms_.both(write.mask, memory_.written(stretch.own[0], write.place)),
                                    write.mask, about});
            }
        }
        return list;
    }

    void list_events(Obligations& list) {
        for (std::size_t i = 0; i < a_.events.size(); ++i) {
            const Event& a = a_.events[i];
            const Event& b = b_.events[i];
            const std::string name = short_name(a);
            if (!std::ranges::equal(a.operands, b.operands, [&](Cell x, Cell y) {
                    return terms_.width(x.value) == terms_.width(y.value);
                }))
                throw Unsupported("the operands of " + name + " differ in type");
            list.push_back({a.premise, a.guard, b.guard, "whether " + name + " runs"});
            for (std::size_t k = 0; k < a.operands.size(); ++k)
                refines(list, terms_.both(a.premise, a.guard), a.operands[k], b.operands[k],
                        "an operand of " + name);
            cut(a.shares, a.premise, {a.writes, b.writes});
        }
        cut(kBuffers | kPayloads, a_.premise, {a_.writes.size(), b_.writes.size()});
    }

    void list_outputs(Obligations& list) {
        list.push_back({a_.premise, a_.ends, b_.ends, "whether it is discarded"});
        for (const auto& [name, cells] : a_.outputs) {
            const auto other = b_.outputs.find(name);
            for (std::size_t i = 0; i < cells.size() && other != b_.outputs.end(); ++i)
                refines(list, terms_.both(a_.premise, a_.ends), cells[i], other->second[i],
                        name.substr(0, name.find(" Type")));
        }
    }

    /// The second may fault only where the first does.
    void list_faults(Obligations& list) {
        std::map<std::pair<Term, std::string>, Term> guards;
        for (const Fault& fault : a_.faults) {
            Term& guard = guards[{fault.condition, fault.cause}];
            guard = terms_.either(guard, fault.guard);
        }
        std::map<std::string, Term> excuses;
        for (const Fault& fault : b_.faults) {
            const auto same = guards.find({fault.condition, fault.cause});
            if (same != guards.end() && terms_.implies(fault.guard, same->second) == kTrue) continue;
            const auto [excuse, is_new] = excuses.try_emplace(fault.cause, kFalse);
            for (const Fault& other : a_.faults) {
                if (is_new && !other.is_fatal && other.cause == fault.cause)
                    excuse->second = terms_.either(excuse->second, terms_.both(other.guard, other.condition));
            }
            list.push_back({terms_.both(fault.premise, fault.guard),
                            terms_.implies(fault.condition, fault.is_fatal ? kFalse : excuse->second), kTrue,
                            "whether " + fault.cause + fault.place + " of the second shader"});
        }
        // Nothing guards a device address, so the second may read only where the first does.
        for (const Access& access : b_.accesses) {
            if (access.place.region->binding) continue;
            Term is_covered = kFalse;
            for (const bool only_plain : {true, false}) {
                for (const Access& other : a_.accesses) {
                    if (other.place.region != access.place.region || other.size < access.size) continue;
                    if (terms_.implies(access.guard, is_covered) == kTrue) break;
                    const Term gap = terms_.subtract(access.place.address, other.place.address);
                    if (only_plain == terms_.known(gap).has_value())
                        is_covered = terms_.either(
                            is_covered,
                            terms_.both(other.guard,
                                        terms_.below(gap, terms_.like(gap, other.size - access.size + 1))));
                }
            }
            list.push_back({access.guard, is_covered, kTrue, "which device addresses are read"});
        }
    }

    /// Leaves those that are open in the list.
    Answer discharge(Solver& solver, Obligations& list, unsigned effort) {
        Answer all = Answer::Holds;
        std::erase_if(list, [&](const Obligation& each) {
            if (all == Answer::Fails) return false;
            const Answer answer = solver.equal(each.given, each.a, each.b, effort);
            if (answer == Answer::Holds) return true;
            all = answer;
            if (!each.about.empty()) about_ = each.about;
            return false;
        });
        return all;
    }

    Answer discharge(Solver& solver, Stretch& stretch, unsigned effort) {
        if (stretch.one_by_one) {
            const Answer answer = discharge(solver, *stretch.one_by_one, effort);
            if (answer == Answer::Holds) return answer;
            if (answer == Answer::Fails) stretch.one_by_one.reset();
            // The long way is seldom easier, so it lags behind.
            if (answer == Answer::Open && effort-- == 0) {
                about_ = "what is stored to " + stretch.own[0][0].place.region->name;
                return answer;
            }
        }
        if (!stretch.by_place) stretch.by_place = compare_places(stretch);
        return discharge(solver, *stretch.by_place, effort);
    }

    Terms& terms_;
    Memory& memory_;
    Behaviour& a_;
    Behaviour& b_;
    std::map<Spaces, std::array<std::size_t, 2>> cuts_;
    std::deque<Stretch> stretches_;
    std::string about_;
};

}  // namespace

Refinement refine(Terms& terms, Memory& memory, Behaviour& a, Behaviour& b, unsigned effort) {
    return Refiner(terms, memory, a, b).run(effort);
}

bool has_wider_access(Terms& terms, const Behaviour& a, const Behaviour& b) {
    return std::ranges::any_of(b.accesses, [&](const Access& access) {
        bool has_narrower = false;
        for (const Access& other : a.accesses) {
            if (other.place.region != access.place.region) continue;
            const auto from = terms.known(other.place.address);
            const auto at = terms.known(access.place.address);
            if (from && at ? *from <= *at && *at + access.size <= *from + other.size
                           : other.size >= access.size)
                return false;
            has_narrower |= other.size < access.size;
        }
        return has_narrower && access.place.region->binding;
    });
}

}  // namespace whittle::prove
