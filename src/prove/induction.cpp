#include "prove/induction.hpp"

#include "prove/solver.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::prove {
namespace {

/// The unknowns of loops that `roots` depend on, on any turn. With `follows_loops`, so does all that decides
/// how often such a loop turns.
std::set<Term> live_variables(Terms& terms, const Behaviour& behaviour, TermList roots, bool follows_loops) {
    std::set<Term> live;
    for (std::size_t count = ~std::size_t{0}; std::exchange(count, live.size()) != live.size();) {
        const TermList cone = terms.cone(roots);
        for (const Loop& loop : behaviour.loops) {
            for (const Loop::Variable& each : loop.variables) {
                if (!std::ranges::binary_search(cone, each.unknown) || !live.insert(each.unknown).second)
                    continue;
                roots.insert(roots.end(), {each.first, each.next});
                if (follows_loops) roots.insert(roots.end(), {loop.entered, loop.repeats});
            }
        }
    }
    return live;
}

TermList terms_of(Behaviour behaviour) {
    TermList all;
    for (Loop& loop : behaviour.loops) loop.variables.clear();
    transform(behaviour, [&](Term term) { return all.emplace_back(term); });
    return all;
}

/// The first shader's loops, but for those that the second may have dropped.
std::vector<const Loop*> loops_to_pair(Terms& terms, const Behaviour& a, std::size_t wanted) {
    Behaviour seen = a;
    seen.faults.clear();
    seen.accesses.clear();
    seen.premise = kTrue;
    std::erase_if(seen.loops, [](const Loop& loop) { return !loop.first_event; });
    for (Event& event : seen.events) event.premise = kTrue;
    for (Loop& loop : seen.loops) loop.premise = loop.later_premise = kTrue;
    const std::set<Term> live = live_variables(terms, a, terms_of(std::move(seen)), true);
    std::vector<const Loop*> loops;
    for (const Loop& loop : a.loops) {
        if (a.loops.size() == wanted || loop.first_event ||
            std::ranges::any_of(loop.variables,
                                [&](const Loop::Variable& each) { return live.contains(each.unknown); }))
            loops.push_back(&loop);
    }
    return loops;
}

struct Member {
    Loop::Variable variable;
    const Loop* loop;  ///< of the first shader
    bool is_first;
    std::uint64_t group;
};

/// All start in one group for each loop and width, and groups split until nothing tells their members apart.
class Groups {
public:
    explicit Groups(Terms& terms) : terms_(terms), simulation_(terms) {}

    /// The first shader's come first.
    std::vector<Member> members;

    Substitution merging() {
        Substitution merged(terms_, true);
        leaders_.clear();
        for (const Member& member : members)
            merged.replace(member.variable.unknown,
                           leaders_.try_emplace(member.group, &member).first->second->variable.unknown);
        return merged;
    }

    void refine(const TermList& assumptions) {
        for (std::size_t count = 0;;) {
            Substitution merged = merging();
            const bool is_stable = std::exchange(count, leaders_.size()) == leaders_.size();
            if (is_stable && !split_by_proof(merged, assumptions)) return;
            for (Member& member : members) {
                for (const Term term : {member.variable.first, member.variable.next})
                    member.group = scramble(member.group, simulation_.signature(merged(term)));
            }
        }
    }

    /// After `merging`: those of one member.
    std::array<Obligation, 2> obligations(const Member& member, Substitution& merged) const {
        const Loop::Variable& leader = leaders_.at(member.group)->variable;
        const Loop& loop = *member.loop;
        return {{{merged(terms_.both(loop.premise, loop.entered)), merged(leader.first),
                  merged(member.variable.first), "a value at the start of the loop" + loop.place},
                 {merged(terms_.both(loop.later_premise, loop.repeats)), merged(leader.next),
                  merged(member.variable.next), "a value after a turn of the loop" + loop.place}}};
    }

private:
    bool split_by_proof(Substitution& merged, TermList assumptions) {
        for (Term& assumption : assumptions) assumption = merged(assumption);
        Solver solver(terms_, std::move(assumptions));
        std::vector<std::pair<Member*, Term>> strays;
        for (Member& member : members) {
            const auto [start, step] = obligations(member, merged);
            // The assumptions speak of the first shader's variables, so they cannot show that two start
            // equal.
            if (member.is_first ? start.a != start.b
                                : solver.equal(start.given, start.a, start.b, 0) == Answer::Fails)
                strays.emplace_back(&member, start.b);
            else if (solver.equal(step.given, step.a, step.b, 0) == Answer::Fails)
                strays.emplace_back(&member, step.b);
        }
        for (const auto& [member, term] : strays) member->group = scramble(member->group, term);
        return !strays.empty();
    }

    Terms& terms_;
    Simulation simulation_;
    std::map<std::uint64_t, const Member*> leaders_;
};

}  // namespace

std::vector<Obligation> pair_loops(Terms& terms, Behaviour& a, Behaviour& b) {
    if (a.loops.empty() && b.loops.empty()) return {};
    const std::vector<const Loop*> loops = loops_to_pair(terms, a, b.loops.size());
    for (std::size_t i = 0; i < std::max(loops.size(), b.loops.size()); ++i) {
        if (i >= std::min(loops.size(), b.loops.size()) || loops[i]->depth != b.loops[i].depth ||
            loops[i]->first_event != b.loops[i].first_event)
            throw Unsupported(
                "the loop" +
                (i < loops.size() ? loops[i]->place : b.loops[i].place + " of the second shader") +
                " has no small bound, and no counterpart in the other shader");
    }
    Groups groups(terms);
    for (const Behaviour* side : {&a, &b}) {
        const std::set<Term> live = live_variables(terms, *side, terms_of(*side), false);
        for (std::size_t i = 0; i < loops.size(); ++i) {
            for (const Loop::Variable& each : side == &a ? loops[i]->variables : b.loops[i].variables) {
                if (live.contains(each.unknown))
                    groups.members.push_back(
                        {each, loops[i], side == &a, i << 8 | terms.width(each.unknown)});
            }
        }
    }
    groups.refine(assumptions_of(terms, a));

    Substitution merged = groups.merging();
    std::vector<Obligation> obligations;
    for (std::size_t i = 0; i < loops.size(); ++i) {
        const Loop& loop = *loops[i];
        obligations.push_back({merged(loop.premise), merged(loop.entered), merged(b.loops[i].entered),
                               "whether the loop" + loop.place + " is entered"});
        obligations.push_back({merged(loop.later_premise), merged(loop.repeats), merged(b.loops[i].repeats),
                               "whether the loop" + loop.place + " goes on"});
    }
    for (const Member& member : groups.members)
        std::ranges::move(groups.obligations(member, merged), std::back_inserter(obligations));
    for (Behaviour* side : {&a, &b}) {
        for (Loop& loop : side->loops) loop.variables.clear();
        transform(*side, std::ref(merged));
    }
    return obligations;
}

}  // namespace whittle::prove
