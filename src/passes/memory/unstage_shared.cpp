// Shared memory that only holds a copy of what cannot change is read where that came from. If no shared
// memory is left in use, the barriers go too.
//
//   if (id < 4) tile[id] = job.w[id];  barrier();  use(tile[k]);   =>   use(job.w[k]);
//
// A table that each lane indexes differently stays, unless its entries are plain arithmetic: shared memory is
// the fastest place for it.
#include "analysis/cost_model.hpp"
#include "analysis/memory.hpp"
#include "analysis/patterns.hpp"
#include "analysis/stored_elements.hpp"
#include "analysis/uniformity.hpp"
#include "passes/rewrite.hpp"

#include <map>
#include <set>
#include <utility>

namespace whittle::passes {

using namespace ir;

namespace {

/// About what the shared access costs that it replaces.
constexpr std::uint64_t kDearestCopy = 6;
constexpr std::size_t kLongestCopy = 24;
/// Each takes a walk of the function, or of the workgroup.
constexpr std::size_t kMostStores = 64;
constexpr std::size_t kMostStoresFollowed = 256;
/// The memory semantics that name buffers, images and outputs.
constexpr std::uint64_t kOtherMemory = 0x40 | 0x200 | 0x400 | 0x800 | 0x1000;

struct Staging {
    std::vector<Index> loads;
    std::vector<Index> stores;
    bool is_other = false;  // it is used in some other way
};

/// How a load is made again: `steps` in order, with the load's indices in place of the store's.
struct Recipe {
    Index load = 0;
    std::vector<std::pair<Ref, Ref>> indices;
    std::vector<Index> steps;
    Ref value;
    Refs rest;  // the load's indices into what was stored
};

Refs path_of(const View& view, Ref pointer) {
    return view.is_access_chain(pointer) ? view.args(pointer, 1) : Refs{};
}

class Planner {
public:
    Planner(Context& context, const Function& function)
        : context_(context), view_(context.module, function), function_(function) {
        for (const Index index : function.all()) {
            const Inst& inst = function[index];
            if (inst.effect == Effect::Writes) writes_.push_back(index);
            if (view_.is_access_chain(Ref::local(index)) && !function.args(index)[0].is_local()) continue;
            for (const Ref arg : function.args(index)) {
                if (arg.is_literal() || view_.type(arg).kind != TypeKind::Pointer ||
                    view_.type(arg).storage != StorageClass::Workgroup)
                    continue;
                Staging& staging = variables_[view_.root(arg).bits()];
                const bool is_load = inst.op == Op::Load && inst.effect == Effect::Reads;
                const bool is_store =
                    analysis::is_plain_store(view_, index) && arg == function.args(index)[0];
                (is_load ? staging.loads : staging.stores).push_back(index);
                staging.is_other |= (!is_load && !is_store) || view_.op(view_.root(arg)) != Op::Variable;
            }
        }
    }

    std::map<Index, Recipe> recipes;
    std::set<Index> dropped;

    void plan() {
        std::size_t gone = 0;
        for (const auto& [variable, staging] : variables_) {
            // Blocks in shared memory overlay each other.
            if (view_.op(Ref::from_bits(variable)) != Op::Variable ||
                context_.decorations().find(view_.type(Ref::from_bits(variable)).element,
                                            spirv::Decoration::Block))
                return;
        }
        for (const auto& [variable, staging] : variables_) {
            std::map<Index, Recipe> own;
            const auto find = [&, &staging = staging](Index load) {
                return find_recipe(load, staging, own[load]);
            };
            if (staging.is_other || view_.arg_count(Ref::from_bits(variable)) > 1 ||
                staging.stores.size() > kMostStores || !std::ranges::all_of(staging.loads, find))
                continue;
            recipes.merge(own);
            dropped.insert(staging.stores.begin(), staging.stores.end());
            ++gone;
        }
        if (gone != 0 && gone == variables_.size()) drop_barriers();
    }

private:
    bool find_recipe(Index load, const Staging& staging, Recipe& recipe) {
        const Ref pointer = function_.args(load)[0];
        Index store = 0;
        for (const Index other : staging.stores) {
            // Equal values in two invocations need not be equal numbers, so only constants tell places apart.
            const Refs a = path_of(view_, pointer);
            const Refs b = path_of(view_, function_.args(other)[0]);
            bool is_apart = false;
            for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
                const std::optional<std::uint64_t> x = context_.module.scalar(a[i]);
                const std::optional<std::uint64_t> y = context_.module.scalar(b[i]);
                is_apart |= x && y && x != y;
            }
            if (!is_apart && std::exchange(store, other) != 0) return false;
        }
        if (store == 0) return false;
        const Refs read = path_of(view_, pointer);
        const Refs written = path_of(view_, function_.args(store)[0]);
        if (written.size() > read.size()) return false;
        for (std::size_t i = 0; i < read.size(); ++i) {
            if (i >= written.size()) {
                if (!context_.module.scalar(read[i])) return false;
                recipe.rest.push_back(
                    Ref::literal(static_cast<Index>(context_.module.scalar(read[i]).value_or(0))));
            } else if (written[i].is_local()) {
                if (!analysis::is_word(view_.type(written[i])) || !analysis::is_word(view_.type(read[i])))
                    return false;
                recipe.indices.emplace_back(analysis::skip_sign_casts(view_, written[i]), read[i]);
            }
        }
        recipe.load = load;
        recipe.value = function_.args(store)[1];
        std::uint64_t cost = 0;
        if (view_.attrs(recipe.value).extra != 0 || !add_steps(recipe.value, recipe, cost)) return false;
        const auto is_harmless = [&](Index step) { return function_[step].effect == Effect::Pure; };
        return std::ranges::all_of(recipe.steps, is_harmless) ||
               is_stored(store, {staging.loads.front(), staging.loads.back() + 1}, pointer, written.size());
    }

    const analysis::Uniformities& uniformities() {
        return uniformities_ ? *uniformities_ : uniformities_.emplace(view_, context_.decorations());
    }

    /// Whether `store` has written each element that `pointer` can lead to. Only then has the source run the
    /// steps for it: an element that was never set may be read, if its value is not used.
    bool is_stored(Index store, Range loads, Ref pointer, std::size_t depth) {
        if (!stored_.contains(store)) {
            if (stored_.size() == kMostStoresFollowed) return false;
            stored_[store] =
                analysis::stored_elements(view_, context_.decorations(), uniformities(), store, loads);
        }
        const Refs path = path_of(view_, pointer);
        std::vector<std::pair<std::uint64_t, std::uint64_t>> spans;  // the first and the last index
        std::uint64_t wanted = 1;
        Ref type = view_.type(view_.root(pointer)).element;
        for (const Ref index : RefSpan(path).first(depth)) {
            const std::optional<std::uint64_t> fixed = context_.module.scalar(index);
            const Index count = fixed ? 1 : context_.module.type(type).count;
            spans.emplace_back(fixed.value_or(0), fixed.value_or(count - 1));
            wanted = std::min<std::uint64_t>(wanted * count, ~Index{0});
            type = context_.module.element_type(type, fixed.value_or(0));
        }
        const auto is_wanted = [&](const analysis::Element& element) {
            return std::ranges::equal(element, spans, [](std::uint64_t at, const auto& span) {
                return at >= span.first && at <= span.second;
            });
        };
        return wanted != 0 && std::cmp_equal(std::ranges::count_if(stored_[store], is_wanted), wanted);
    }

    /// Whether a load gives the same in any invocation of the workgroup, at any time, and a subgroup would
    /// agree on its address.
    bool is_steady(Index load, const Recipe& recipe) {
        const Ref pointer = function_.args(load)[0];
        const StorageClass storage = view_.type(pointer).storage;
        if (storage == StorageClass::Input) {
            const std::optional<spirv::BuiltIn> built_in =
                context_.decorations().built_in(view_.root(pointer));
            return built_in == spirv::BuiltIn::WorkgroupId || built_in == spirv::BuiltIn::NumWorkgroups;
        }
        // An array of push constants or of blocks may be indexed only by what is uniform.
        const bool needs_uniform_index =
            storage == StorageClass::PushConstant ||
            context_.module.type(view_.type(view_.root(pointer)).element).kind == TypeKind::Array;
        const auto widest = needs_uniform_index && storage != StorageClass::Private
                                ? analysis::Uniformity::Workgroup
                                : analysis::Uniformity::Subgroup;
        for (const auto& [own, other] : recipe.indices) {
            if (view_.effect(pointer) != Effect::Pure && other.is_local() &&
                uniformities().of(other, recipe.load) > widest)
                return false;
        }
        if (function_[load].effect <= Effect::Partial) return true;
        return function_[load].effect == Effect::Reads &&
               analysis::space_of(view_, pointer) == analysis::Space::Resource && is_unwritten(pointer);
    }

    bool is_barrier(Index index) const {
        return function_[index].op == Op::ControlBarrier || function_[index].op == Op::MemoryBarrier;
    }

    /// Whether no invocation writes the variable or image that a place lies in, nor one that may be the same.
    bool is_unwritten(Ref place) {
        const Ref whole = view_.root(place);
        const auto [entry, is_new] = unwritten_.try_emplace(whole.bits());
        if (!is_new) return entry->second;
        return entry->second = std::ranges::none_of(writes_, [&](Index write) {
                   return !is_barrier(write) && analysis::may_change(view_, write, whole);
               });
    }

    bool add_steps(Ref value, Recipe& recipe, std::uint64_t& cost) {
        if (!value.is_local() ||
            std::ranges::count(recipe.indices, value, &std::pair<Ref, Ref>::first) != 0 ||
            std::ranges::count(recipe.steps, value.index()) != 0) {
            return true;
        }
        const Inst& inst = function_[value.index()];
        cost += analysis::price_of(view_, value.index());
        if (cost > kDearestCopy || recipe.steps.size() > kLongestCopy || inst.attrs.pinned()) return false;
        if (inst.op == Op::Load ? !is_steady(value.index(), recipe) : inst.effect > Effect::Partial)
            return false;
        if (!std::ranges::all_of(function_.args(value.index()),
                                 [&](Ref arg) { return add_steps(arg, recipe, cost); }))
            return false;
        recipe.steps.push_back(value.index());
        return true;
    }

    /// In practice a barrier also orders other memory, so before the last one none may be written, and only
    /// what the shader never writes may be read.
    void drop_barriers() {
        std::set<Index> barriers;
        std::ranges::copy_if(writes_, std::inserter(barriers, barriers.end()),
                             [&](Index index) { return is_barrier(index); });
        const bool orders_only_shared = std::ranges::all_of(barriers, [&](Index barrier) {
            return (context_.module.scalar(function_.args(barrier).back()).value_or(kOtherMemory) &
                    kOtherMemory) == 0;
        });
        std::set<Index> remade;
        for (const auto& [load, recipe] : recipes) {
            remade.insert(load);
            remade.insert(recipe.steps.begin(), recipe.steps.end());
        }
        Index last = *barriers.rbegin();
        for (Index index = 1; index < last; ++index) {
            const Inst& inst = function_[index];
            if (inst.op == Op::Loop) last = std::max(last, function_.end_of(index));
            if (inst.effect != Effect::Reads && inst.effect != Effect::Writes) continue;
            const Ref place =
                inst.effect == Effect::Reads || inst.op == Op::Store ? function_.args(index)[0] : Ref();
            const bool is_quiet_read =
                inst.effect == Effect::Reads &&
                (remade.contains(index) || (orders_only_shared && is_unwritten(place)));
            const bool is_harmless = is_quiet_read ||
                                     analysis::space_of(view_, place) == analysis::Space::Function ||
                                     inst.op == Op::AssumeTrueKHR || traits(inst.op).is_terminator ||
                                     barriers.contains(index) || dropped.contains(index);
            if (!is_harmless) return;
        }
        dropped.merge(barriers);
    }

    Context& context_;
    View view_;
    const Function& function_;
    std::map<std::uint32_t, Staging> variables_;
    std::vector<Index> writes_;
    std::map<std::uint32_t, bool> unwritten_;
    std::map<Index, std::set<analysis::Element>> stored_;
    std::optional<analysis::Uniformities> uniformities_;
};

class Unstager : public Rewriter {
public:
    Unstager(Builder& out, const Function& source, const Planner& plan)
        : Rewriter(out, source), plan_(plan) {}

private:
    void visit(Index index) override {
        if (plan_.dropped.contains(index)) {
            return out_.explain(source_[index].op == Op::Store
                                    ? "a copy in shared memory is read where it came from"
                                    : "a barrier has nothing left to order");
        }
        const auto found = plan_.recipes.find(index);
        if (found == plan_.recipes.end()) return copy(index);
        const Recipe& recipe = found->second;
        std::map<std::uint32_t, Ref> made;
        for (const auto& [own, other] : recipe.indices)
            made[own.bits()] = out_.emit(Op::Bitcast, in_.type_of(own), {map(other)});
        const auto again = [&](Ref value) { return value.is_local() ? made.at(value.bits()) : value; };
        for (const Index step : recipe.steps) {
            Refs args;
            for (const Ref arg : source_.args(step)) args.push_back(again(arg));
            made[Ref::local(step).bits()] =
                out_.emit(source_[step].op, source_[step].type, args, source_[step].attrs);
        }
        Ref value = again(recipe.value);
        for (const Ref part : recipe.rest) value = out_.extract(value, part.index());
        define(index, value);
    }

    const Planner& plan_;
};

}  // namespace

bool unstage_shared(Context& context, Function& function) {
    // All the uses of the variables must be in sight.
    if (!function.has(Op::ControlBarrier) || !is_only_function(context.module)) return false;
    Planner planner(context, function);
    planner.plan();
    return !planner.dropped.empty() && rewrite<Unstager>(context, function, planner);
}

}  // namespace whittle::passes
