// Splits a struct, array or matrix variable into one for each part, as far down as constant indices reach.
//
//   S s;  s.a = x;  s.b[i] = y;  S t = s;   =>   A a;  B b[4];  a = x;  b[i] = y;  S t = S(a, b);
#include "ir/sightings.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kMaxElements = 1024;
constexpr Index kMaxLevels = 16;
/// A variable that grows by no more than this for each access does not draw on the budget.
constexpr std::size_t kFreeGrowth = 16;

struct Part {
    Ref type;
    Index root = 0;
    Range children;
    bool is_fixed = false;  // it is indexed by a value, or its address is taken
    Index accesses = 0;     // of it as a whole
    Ref variable;

    bool is_split() const { return !children.empty() && !is_fixed; }
};

struct Parts {
    std::vector<Part> all{{}};
    std::vector<Index> of;  // by instruction: the part that it points to, or the last one on its way

    /// Follows constant indices through the parts that are split. Returns how many it used.
    std::size_t descend(const Module& module, Index& part, RefSpan indices) const {
        std::size_t used = 0;
        for (; used < indices.size() && all[part].is_split(); ++used) {
            part = all[part].children.first + static_cast<Index>(module.scalar(indices[used]).value_or(0));
        }
        return used;
    }
};

class Planner {
public:
    Planner(Context& context, const Function& function)
        : context_(context), module_(context.module), view_(module_, function) {
        parts_.of.resize(function.size());
    }

    /// Nothing if no variable is to be split.
    std::optional<Parts> plan() {
        const Function& function = view_.function();
        for (const Index index : function.all()) {
            if (function[index].op == Op::Variable) declare(index);
            const bool may_take_pointer =
                !traits(function[index].op).is_lanewise || function[index].op == Op::Select;
            if (may_take_pointer && !roots_.empty()) note_uses(index);
        }
        if (roots_.empty()) return std::nullopt;
        for (const Index index : function.all()) {
            if (function[index].op == Op::Phi) note_uses(index);
        }
        bool any = false;
        for (const Index root : roots_) {
            if (!parts_.all[root].is_split()) continue;
            std::size_t accesses = 1;
            const std::size_t growth = growth_of(root, 1, accesses);
            if (growth > accesses * kFreeGrowth && !context_.spend(growth)) parts_.all[root].is_fixed = true;
            any |= parts_.all[root].is_split();
        }
        return any ? std::optional(std::move(parts_)) : std::nullopt;
    }

private:
    void declare(Index index) {
        const Ref type = view_.type(Ref::local(index)).element;
        const Type info = module_.type(type);
        if (!info.is_aggregate() || info.is_storage_only || view_.function()[index].attrs.extra != 0) return;
        const auto root = static_cast<Index>(parts_.all.size());
        parts_.of[index] = root;
        parts_.all.push_back({type, root, {}, false, 0, {}});
        roots_.push_back(root);
    }

    void fix(Index part) {
        parts_.all[part].is_fixed = true;
        // A variable that holds physical pointers needs a decoration that we would have to make up.
        Type type = module_.type(parts_.all[part].type);
        while (type.kind == TypeKind::Array) type = module_.type(type.element);
        if (type.kind == TypeKind::Pointer) parts_.all[parts_.all[part].root].is_fixed = true;
    }

    void expand(Index part, Index count) {
        const auto first = static_cast<Index>(parts_.all.size());
        for (Index i = 0; i < count; ++i) {
            parts_.all.push_back(
                {module_.element_type(parts_.all[part].type, i), parts_.all[part].root, {}, false, 0, {}});
        }
        parts_.all[part].children = {first, first + count};
    }

    void note_chain(Index chain, Index part, RefSpan indices) {
        Index level = 0;
        for (const Ref index : indices) {
            const Type type = module_.type(parts_.all[part].type);
            const std::optional<std::uint64_t> at = module_.scalar(index);
            if (!type.is_aggregate() || parts_.all[part].is_fixed) return;
            if (!at || *at >= type.count || type.count > kMaxElements || ++level > kMaxLevels)
                return fix(part);
            if (parts_.all[part].children.empty()) expand(part, type.count);
            part = parts_.all[part].children.first + static_cast<Index>(*at);
        }
        parts_.of[chain] = part;
    }

    void note_uses(Index index) {
        const Op op = view_.function()[index].op;
        const RefSpan args = view_.function().args(index);
        for (std::size_t i = 0; i < args.size(); ++i) {
            const Index part = args[i].is_local() ? parts_.of[args[i].index()] : 0;
            if (part == 0) continue;
            if (i == 0 && view_.is_access_chain(Ref::local(index)) && view_.op(args[0]) == Op::Variable) {
                note_chain(index, part, args.subspan(1));
            } else if (i == 0 && (op == Op::Load || op == Op::Store) && !is_ordered_access(view_, op, args)) {
                ++parts_.all[part].accesses;
            } else {
                fix(part);
            }
        }
    }

    /// Each leaf is declared, and takes part in every access to what is above it.
    std::size_t growth_of(Index index, std::size_t from_above, std::size_t& accesses) const {
        const Part& part = parts_.all[index];
        accesses += part.accesses;
        if (!part.is_split()) return from_above;
        std::size_t growth = 0;
        for (const Index child : part.children)
            growth += growth_of(child, from_above + part.accesses, accesses);
        return growth;
    }

    Context& context_;
    Module& module_;
    View view_;
    Parts parts_;
    std::vector<Index> roots_;
};

class Splitter : public Rewriter {
public:
    Splitter(Builder& out, const Function& source, Parts parts)
        : Rewriter(out, source), parts_(std::move(parts)), split_(source.size()) {
        for (const Sighting& seen : all_sightings(source)) {
            if (in_.op(seen.value) == Op::Variable && seen.value.is_local())
                sightings_.emplace(seen.value.index(), seen);
        }
    }

private:
    void visit(Index index) override {
        const Inst& inst = source_[index];
        const RefSpan args = source_.args(index);
        if (inst.op == Op::Variable && parts_.all[parts_.of[index]].is_split()) {
            split_[index] = parts_.of[index];
            declare(split_[index], inst);
            for (auto [seen, end] = sightings_.equal_range(index); seen != end; ++seen)
                show(split_[index], seen->second.subject, seen->second.location);
            return;
        }
        Index part = !args.empty() && args[0].is_local() ? split_[args[0].index()] : 0;
        if (part == 0) return copy(index);
        if (inst.op == Op::Load) return define(index, out_.stand_in(load(part), inst.attrs));
        if (inst.op == Op::Store) return store(part, map(args[1]));

        const std::size_t used = parts_.descend(module_, part, args.subspan(1));
        if (parts_.all[part].is_split()) {
            split_[index] = part;
            return;
        }
        Refs chain{parts_.all[part].variable};
        chain.append(map_args(index, static_cast<Index>(1 + used)));
        define(index, chain.size() == 1 ? chain[0] : out_.emit(inst.op, inst.type, chain, inst.attrs));
    }

    void declare(Index index, const Inst& whole) {
        Part& part = parts_.all[index];
        if (!part.is_split()) {
            part.variable =
                out_.declare(Op::Variable, module_.pointer_type(StorageClass::Function, part.type),
                             whole.attrs.only(Attrs::kRelaxed), whole.link);
            return;
        }
        for (const Index child : part.children) declare(child, whole);
    }

    void show(Index index, Ref subject, Index location) {
        const Part& part = parts_.all[index];
        if (!part.is_split()) return sight(out_, subject, part.variable, location);
        for (const Index child : part.children)
            show(child, part_of(module_, subject, child - part.children.first), location);
    }

    Ref load(Index index) {
        const Part& part = parts_.all[index];
        if (!part.is_split()) return out_.emit(Op::Load, part.type, {part.variable});
        Refs values;
        for (const Index child : part.children) values.push_back(load(child));
        return out_.emit(Op::CompositeConstruct, part.type, values);
    }

    void store(Index index, Ref value) {
        const Part& part = parts_.all[index];
        if (!part.is_split()) {
            out_.emit(Op::Store, {}, {part.variable, value});
            return;
        }
        for (const Index child : part.children)
            store(child, out_.extract(value, child - part.children.first));
    }

    Parts parts_;
    std::multimap<Index, Sighting> sightings_;  // by variable
    std::vector<Index>
        split_;  // by instruction: the part that it points to, if that has no variable of its own
};

}  // namespace

bool split_variables(Context& context, Function& function) {
    if (!function.has(Op::Variable)) return false;
    std::optional<Parts> parts = Planner(context, function).plan();
    return parts && rewrite<Splitter>(context, function, std::move(*parts));
}

}  // namespace whittle::passes
