// Removes loads whose value is at hand, and stores that change nothing or that another overwrites unread.
//
//   b[i] = x;  b[i + 1] = y;  z = b[i];  b[i] = w;   =>   b[i + 1] = y;  z = x;  b[i] = w;
#include "analysis/memory.hpp"
#include "passes/rewrite.hpp"

#include <unordered_map>

namespace whittle::passes {

using namespace ir;
using analysis::Space;

namespace {

// How far back a load or store looks. These keep the pass linear.
constexpr std::size_t kMaxWritesChecked = 48;
constexpr std::size_t kMaxUnreadStores = 24;

class Forwarder {
public:
    Forwarder(Module& module, Function& function) : function_(function), view_(module, function) {}

    bool run() {
        for (const Index index : function_.all()) visit(index);
        return changed_;
    }

private:
    /// What a pointer held when its space had seen `time` writes.
    struct Content {
        Ref value;
        Index scope = 0;
        Index time = 0;
        bool is_relaxed = false;  // the load that gave it may have lost precision
    };
    struct UnreadStore {
        Index index;
        Index scope;
    };

    /// The pointers written, in order. None stands for the whole space.
    std::vector<Ref>& writes(Space space) { return writes_[static_cast<std::size_t>(space)]; }
    std::vector<Ref>& writes(Ref pointer) { return writes(analysis::space_of(view_, pointer)); }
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
            for (const Index inner : Range{index, function_.end_of(index)}) note_writes(inner);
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
        if (inst.effect == Effect::Reads || inst.effect == Effect::Writes) unread_.clear();
        note_writes(index);
    }

    void note_writes(Index index) {
        if (function_[index].effect != Effect::Writes || traits(function_[index].op).is_terminator) return;
        for (const Ref arg : function_.args(index)) {
            if (view_.type(arg).kind == TypeKind::Pointer) writes(arg).push_back(arg);
            if (function_[index].op == Op::Store) break;
        }
        if (analysis::is_plain_store(view_, index)) return;
        for (std::size_t space = 0; space < analysis::kSpaceCount; ++space) {
            if (analysis::can_reach(view_, index, static_cast<Space>(space))) writes_[space].emplace_back();
        }
    }

    Ref content_of(Ref pointer, bool may_be_relaxed) {
        const auto found = contents_.find(pointer.bits());
        if (found == contents_.end() || !is_open_[found->second.scope]) return {};
        if (found->second.is_relaxed && !may_be_relaxed) return {};
        const std::vector<Ref>& written = writes(pointer);
        if (written.size() - found->second.time > kMaxWritesChecked) return {};
        for (std::size_t i = found->second.time; i < written.size(); ++i) {
            if (!written[i] || analysis::may_alias(view_, written[i], pointer)) return {};
        }
        return found->second.value;
    }

    void remember(Ref pointer, Ref value, bool is_relaxed) {
        contents_[pointer.bits()] = {value, scopes_.back(), static_cast<Index>(writes(pointer).size()),
                                     is_relaxed};
    }

    /// Takes a part out of a variable whose whole is at hand.
    bool extract_from_whole(Index index, Ref pointer) {
        if (!view_.is_access_chain(pointer) || view_.effect(pointer) != Effect::Pure ||
            view_.arg_count(pointer) < 2)
            return false;
        const Ref whole = content_of(view_.arg(pointer, 0), function_[index].attrs.has(Attrs::kRelaxed));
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
        const Ref known = content_of(pointer, is_relaxed);
        if (known && view_.type_of(known) == function_[index].type) {
            replace(function_, index, Op::CopyObject, Refs{known});
            changed_ = true;
            return;
        }
        if (extract_from_whole(index, pointer)) {
            changed_ = true;
        } else {
            std::erase_if(unread_, [&](const UnreadStore& store) {
                return analysis::may_alias(view_, operand(store.index, 0), pointer);
            });
        }
        remember(pointer, Ref::local(index), is_relaxed);
    }

    void remove(Index store) {
        function_.code[store] = {};
        changed_ = true;
    }

    void store(Index index) {
        const Ref pointer = operand(index, 0);
        const Ref value = operand(index, 1);
        if (content_of(pointer, false) == value) return remove(index);
        std::erase_if(unread_, [&](const UnreadStore& store) {
            const bool is_dead =
                store.scope == scopes_.back() && analysis::covers(view_, pointer, operand(store.index, 0));
            if (is_dead) remove(store.index);
            return is_dead || !is_open_[store.scope];
        });
        if (unread_.size() == kMaxUnreadStores) unread_.erase(unread_.begin());
        unread_.push_back({index, scopes_.back()});
        writes(pointer).push_back(pointer);
        // A conversion with a rounding mode may be used by stores alone.
        if (view_.attrs(value).extra == 0) remember(pointer, value, false);
    }

    Function& function_;
    View view_;
    std::array<std::vector<Ref>, analysis::kSpaceCount> writes_;
    std::unordered_map<std::uint32_t, Content> contents_;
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
    return accesses > 1 && Forwarder(context.module, function).run() && settle(context, function, true);
}

}  // namespace whittle::passes
