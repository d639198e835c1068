// Removes loads whose value is at hand, and stores that change nothing or that another overwrites unread.
//
//   s[i] = x;  s[i + 1] = y;  z = s[i];  s[i] = w;   =>   s[i + 1] = y;  z = x;  s[i] = w;
//
// Robust access drops a store that is out of a buffer's range, and the load after it gives zero. So there a
// stored value is forwarded only if the difference cannot show.
#include "analysis/memory.hpp"
#include "passes/memory/bounded_accesses.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;
using analysis::Space;

namespace {

// How far back a load or store looks. These keep the pass linear.
constexpr std::size_t kMaxWritesChecked = 48;
constexpr std::size_t kMaxUnreadStores = 24;

/// By value: the pointer of the stores that are all that it leads to, if there is just one.
std::vector<Ref> find_destinations(const View& view) {
    const Ref anywhere = Ref::literal(0);
    const Function& function = view.function();
    std::vector<Ref> destinations(function.size());
    const auto leads = [&](Ref value, Ref to) {
        if (!value.is_local()) return;
        Ref& known = destinations[value.index()];
        known = !known || known == to ? to : anywhere;
    };
    // In another round of a loop, the pointer may be another.
    for (const Index index : function.all()) {
        for (const Index phi : function[index].op == Op::Loop ? function.phis(index) : Range{}) {
            for (const Ref arg : function.args(phi)) leads(arg, anywhere);
        }
    }
    for (Index index = function.size(); index-- > 1;) {
        const Inst& inst = function[index];
        const RefSpan args = function.args(index);
        const Ref onward = inst.effect == Effect::Pure || inst.op == Op::Phi ? destinations[index] : anywhere;
        for (std::size_t i = 0; i < args.size(); ++i)
            leads(args[i], inst.op == Op::Store && i == 1 ? args[0] : onward);
    }
    return destinations;
}

class Forwarder {
public:
    Forwarder(Context& context, Function& function)
        : function_(function),
          view_(context.module, function),
          content_numbers_(function.size() + context.module.global_count()) {
        const auto may_be_dropped = [&](Index index) {
            return function[index].op == Op::Store && may_be_out_of_range(view_, function.args(index)[0]);
        };
        const auto may_be_forwarded = [&](Index index) {
            return function[index].op == Op::Load && function[index].effect == Effect::Reads &&
                   may_be_out_of_range(view_, function.args(index)[0]);
        };
        if (std::ranges::none_of(function.all(), may_be_dropped)) return;
        if (function.has(Op::ArrayLength)) bounded_ = find_bounded_accesses(context, function);
        // Only a load through a pointer that is stored to asks where its value goes.
        std::vector<bool> is_stored(function.size());
        for (const Index index : function.all()) {
            if (!may_be_dropped(index) && !may_be_forwarded(index)) continue;
            const Ref pointer = operand(index, 0);
            const Index slot = pointer.is_local() ? pointer.index() : 0;
            if (function[index].op == Op::Store) {
                is_stored[slot] = true;
            } else if (is_stored[slot]) {
                destinations_ = find_destinations(view_);
                return;
            }
        }
    }

    bool run() {
        for (const Index index : function_.all()) {
            if (function_[index].effect >= Effect::Reads) visit(index);
        }
        return changed_;
    }

private:
    /// What a place held when its space had seen `time` writes.
    struct Content {
        Ref value;
        Index scope = 0;
        Index time = 0;
        bool is_relaxed = false;  // the load that gave it may have lost precision
        bool is_unsure = false;   // the store that put it there may have been dropped
    };
    struct UnreadStore {
        Index index;
        Index scope;
    };

    /// The places written, in order. None stands for the whole space.
    std::vector<Ref>& writes(Space space) { return writes_[static_cast<std::size_t>(space)]; }
    std::vector<Ref>& writes(Ref place) { return writes(analysis::space_of(view_, place)); }
    Ref operand(Index index, std::size_t at) const { return view_.skip_copies(function_.args(index)[at]); }

    void open_scope() {
        scopes_.push_back(static_cast<Index>(is_open_.size()));
        is_open_.push_back(true);
    }

    void close_scope() {
        is_open_[scopes_.back()] = false;
        scopes_.pop_back();
    }

    void visit(Index index) {
        const Inst& inst = function_[index];
        switch (inst.op) {
        case Op::Loop:
            // Whatever the loop writes may have been written before any of it runs.
            for (const Index inner : Range{index, function_.end_of(index)}) {
                if (function_[inner].effect == Effect::Writes) note_writes(inner);
            }
            return open_scope();
        case Op::If:
        case Op::Switch: return open_scope();
        case Op::Else:
        case Op::Continue:
        case Op::Case: close_scope(); return open_scope();
        case Op::End: return close_scope();
        case Op::AssumeTrueKHR: return;
        case Op::Jump:
            if (function_[inst.link].op != Op::End || function_[function_[inst.link].link].op != Op::If)
                unread_.clear();
            return;
        default: break;
        }
        if (inst.op == Op::Load && inst.effect == Effect::Reads) return load(index);
        if (analysis::is_plain_store(view_, index)) return store(index);
        if (inst.effect == Effect::Reads) return fetch(index);
        if (inst.effect == Effect::Writes) unread_.clear();
        note_writes(index);
    }

    void note_writes(Index index) {
        if (function_[index].effect != Effect::Writes || traits(function_[index].op).is_terminator) return;
        const RefSpan args = function_.args(index);
        if (analysis::is_plain_write(view_, index)) return writes(args[0]).push_back(args[0]);
        for (const Ref arg : args) {
            if (view_.type(arg).kind == TypeKind::Pointer) writes(arg).push_back(arg);
        }
        for (std::size_t space = 0; space < analysis::kSpaceCount; ++space) {
            if (analysis::can_reach(view_, index, static_cast<Space>(space))) writes_[space].emplace_back();
        }
    }

    bool is_current(const Content& content, Ref place) {
        const std::vector<Ref>& written = writes(place);
        return is_open_[content.scope] && written.size() - content.time <= kMaxWritesChecked &&
               std::all_of(written.begin() + content.time, written.end(),
                           [&](Ref other) { return other && !analysis::may_alias(view_, other, place); });
    }

    /// It has no value if that is not known.
    Content content_of(Ref pointer, bool may_be_relaxed) {
        const Content& known = contents_[number_of(pointer)];
        return known.value && (may_be_relaxed || !known.is_relaxed) && is_current(known, pointer) ? known
                                                                                                  : Content{};
    }

    Index& number_of(Ref pointer) {
        return content_numbers_.at(pointer.index() + (pointer.is_local() ? 0 : function_.size()));
    }

    Content& remember(Ref pointer, Ref value) {
        Index& number = number_of(pointer);
        if (number == 0) {
            number = static_cast<Index>(contents_.size());
            contents_.emplace_back();
        }
        return contents_[number] = now(pointer, value);
    }

    Content now(Ref place, Ref value) {
        return {value, scopes_.back(), static_cast<Index>(writes(place).size())};
    }

    bool is_in_range(Index access) const {
        return !may_be_out_of_range(view_, operand(access, 0)) ||
               (!bounded_.empty() && bounded_[access] == Bounded::ByRange);
    }

    /// Whether a load may give a value whose store was dropped: it is zero anyway, or all that comes of it is
    /// stored to the same word, and dropped too.
    bool hides_drop(Index load, Ref value) const {
        const Type type = view_.type(value);
        return view_.module().splat_value(value) == 0U ||
               (type.lanes() == 1 && type.width <= 32 && !destinations_.empty() &&
                destinations_[load] == operand(load, 0));
    }

    void note_read(Ref place) {
        std::erase_if(unread_, [&](const UnreadStore& store) {
            return analysis::may_alias(view_, operand(store.index, 0), place);
        });
    }

    void fetch(Index index) {
        const Inst& inst = function_[index];
        const Ref image = operand(index, 0);
        std::vector<std::uint32_t> key{static_cast<std::uint32_t>(inst.op), inst.type.bits(),
                                       inst.attrs.extra, inst.attrs.flags};
        for (Index i = 0; i < inst.count; ++i) key.push_back(operand(index, i).bits());
        Content& content = texels_[key];
        if (content.value && is_current(content, image)) return reuse(index, content.value);
        content = now(image, Ref::local(index));
        note_read(image);
    }

    void reuse(Index index, Ref value) {
        replace(function_, index, Op::CopyObject, Refs{value});
        changed_ = true;
    }

    /// Takes a part out of a variable whose whole is at hand.
    bool extract_from_whole(Index index, Ref pointer) {
        if (!view_.is_access_chain(pointer) || view_.effect(pointer) != Effect::Pure ||
            view_.arg_count(pointer) < 2 || may_be_out_of_range(view_, pointer))
            return false;
        const Ref whole =
            content_of(view_.arg(pointer, 0), function_[index].attrs.has(Attrs::kRelaxed)).value;
        if (!whole || !view_.type(whole).is_plain) return false;
        Refs args{whole};
        for (const Ref at : view_.args(pointer, 1))
            args.push_back(Ref::literal(static_cast<Index>(view_.module().global(at).bits)));
        replace(function_, index, Op::CompositeExtract, args);
        return true;
    }

    void load(Index index) {
        const Ref pointer = operand(index, 0);
        const bool is_relaxed = function_[index].attrs.has(Attrs::kRelaxed);
        const Content known = content_of(pointer, is_relaxed);
        if (known.value && view_.type_of(known.value) == function_[index].type &&
            (!known.is_unsure || is_in_range(index) || hides_drop(index, known.value)))
            return reuse(index, known.value);
        if (extract_from_whole(index, pointer)) {
            changed_ = true;
        } else {
            note_read(pointer);
        }
        remember(pointer, Ref::local(index)).is_relaxed = is_relaxed;
    }

    void remove(Index store) {
        function_.code[store] = {};
        changed_ = true;
    }

    void store(Index index) {
        const Ref pointer = operand(index, 0);
        const Ref value = operand(index, 1);
        if (content_of(pointer, false).value == value) return remove(index);
        std::erase_if(unread_, [&](const UnreadStore& store) {
            const Ref earlier = operand(store.index, 0);
            const bool is_dead = store.scope == scopes_.back() && analysis::covers(view_, pointer, earlier) &&
                                 (earlier == pointer || is_in_range(index));
            if (is_dead) remove(store.index);
            return is_dead || !is_open_[store.scope];
        });
        if (unread_.size() == kMaxUnreadStores) unread_.erase(unread_.begin());
        unread_.push_back({index, scopes_.back()});
        writes(pointer).push_back(pointer);
        // A conversion with a rounding mode may be used by stores alone.
        if (view_.attrs(value).extra == 0) remember(pointer, value).is_unsure = !is_in_range(index);
    }

    Function& function_;
    View view_;
    std::array<std::vector<Ref>, analysis::kSpaceCount> writes_;
    std::vector<Index> content_numbers_;  // by pointer: the locals, then the globals
    std::vector<Content> contents_{{}};
    std::map<std::vector<std::uint32_t>, Content> texels_;  // by the words of the instruction that read them
    std::vector<Ref> destinations_;
    std::vector<Bounded> bounded_;
    std::vector<UnreadStore> unread_;
    std::vector<Index> scopes_{0};
    std::vector<bool> is_open_{true};
    bool changed_ = false;
};

}  // namespace

bool forward_memory(Context& context, Function& function) {
    const auto accesses = std::count_if(function.code.begin(), function.code.end(), [](const Inst& inst) {
        return inst.op == Op::Store || inst.effect == Effect::Reads;
    });
    return accesses > 1 && Forwarder(context, function).run() && settle(context, function, true);
}

}  // namespace whittle::passes
