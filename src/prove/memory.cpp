#include "prove/memory.hpp"

namespace whittle::prove {

Region binding_region(std::uint32_t set, std::uint32_t binding) {
    return {"set " + std::to_string(set) + ", binding " + std::to_string(binding), kBuffers,
            std::pair(set, binding)};
}

Region push_constants() { return {"the push constants", kBuffers, {}, true, true}; }

Term Memory::size_in_bytes(const Place& place) {
    return terms_.unknown("size of " + place.region->name, 32, {place.descriptor});
}

Term Memory::in_range(const Place& place) {
    if (!place.region->binding) return kTrue;
    const Term bytes = terms_.resize(size_in_bytes(place), 64);
    return terms_.below(
        place.address,
        terms_.shift(Kind::ShiftRight, terms_.add(bytes, terms_.like(bytes, 3)), terms_.like(bytes, 2)));
}

Term Memory::same_word(const Place& a, const Place& b) {
    const Region& x = *a.region;
    const Region& y = *b.region;
    if (&x == &y && a.descriptor == b.descriptor) return terms_.equal(a.address, b.address);
    if (&x != &y && (x.space != kBuffers || y.space != kBuffers || is_constant(x) || is_constant(y) ||
                     (x.is_restrict && y.is_restrict)))
        return kFalse;
    has_used_overlap_ |= x.is_read_only || y.is_read_only;
    if (overlap_ == Overlap::Whole) {
        const Term shares =
            &x == &y ? terms_.equal(a.descriptor, b.descriptor) : terms_.both(is_joined(x), is_joined(y));
        return terms_.both(shares, terms_.equal(a.address, b.address));
    }
    const auto absolute = [&](const Place& place) {
        return terms_.add(terms_.unknown("start of " + place.region->name, 64, {place.descriptor}),
                          place.address);
    };
    const Term first = absolute(a);
    return terms_.equal(first, absolute(b));
}

Term Memory::seen_from(Term here, Term guard) {
    const Term joint = terms_.both(here, guard);
    return joint == kFalse ? kFalse : joint == here ? kTrue : guard;
}

Term Memory::epoch(std::span<const Write> writes, Spaces space, Term guard) {
    std::vector<std::pair<Term, Term>> changes;
    for (std::size_t i = writes.size(); i-- > 0 && (changes.empty() || changes.back().first != kTrue);) {
        if (writes[i].place.region == nullptr && (writes[i].spaces & space) != 0)
            changes.emplace_back(seen_from(guard, writes[i].guard), writes[i].cell.value);
    }
    Term result = terms_.constant(32, 0);
    for (std::size_t i = changes.size(); i-- > 0;)
        result = terms_.choose(changes[i].first, changes[i].second, result);
    return result;
}

Cell Memory::read(std::span<const Write> writes, const Place& place, Term guard) {
    const Region& region = *place.region;
    if (region.is_constant) writes = {};
    terms_.budget.spend(writes.size() / 8);
    std::vector<std::pair<Term, const Write*>> hits;
    Term is_current = kTrue;
    for (std::size_t i = writes.size(); i-- > 0 && is_current != kFalse;) {
        const Write& write = writes[i];
        if ((write.spaces & region.space) == 0) continue;
        if (write.place.region == nullptr) {
            if (is_constant(region)) continue;
            has_used_overlap_ |= region.is_read_only;
            is_current = terms_.both(is_current, terms_.invert(seen_from(guard, write.guard)));
            continue;
        }
        Term hit = seen_from(guard, write.guard);
        if (hit != kFalse) hit = terms_.both(terms_.both(is_current, hit), same_word(place, write.place));
        if (hit == kFalse) continue;
        if (write.place.region != &region || write.place.descriptor != place.descriptor)
            hit = terms_.both(hit, in_range(write.place));
        hits.emplace_back(hit, &write);
        if (hit == kTrue && terms_.known(write.mask) == lane_mask(32)) break;
    }
    const Term time = is_constant(region) ? terms_.constant(32, 0) : epoch(writes, region.space, guard);
    Cell word = defined(terms_, terms_.unknown(region.name, 32, {place.descriptor, place.address, time}));
    for (std::size_t i = hits.size(); i-- > 0;) {
        const Write& write = *hits[i].second;
        const auto merge = [&](Term old, Term fresh) {
            const Term kept = terms_.both(old, terms_.invert(write.mask));
            return terms_.either(kept, terms_.both(fresh, write.mask));
        };
        word =
            choose(terms_, hits[i].first,
                   {merge(word.value, write.cell.value), merge(word.undefined, write.cell.undefined)}, word);
    }
    // What nothing writes is any function of its address, which includes one that is 0 out of range.
    if (is_constant(region)) return word;
    return choose(terms_, in_range(place), word, defined(terms_, terms_.constant(32, 0)));
}

Term Memory::written(std::span<const Write> writes, const Place& place) {
    Term mask = terms_.constant(32, 0);
    for (const Write& write : writes) {
        if (write.place.region != place.region) continue;
        const Term hit =
            terms_.both(write.guard, terms_.both(terms_.equal(write.place.descriptor, place.descriptor),
                                                 terms_.equal(write.place.address, place.address)));
        if (hit != kFalse) mask = terms_.either(mask, terms_.both(terms_.spread(hit, 32), write.mask));
    }
    return mask;
}

}  // namespace whittle::prove
