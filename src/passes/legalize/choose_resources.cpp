// No value may be one of several resources. So a choice among them becomes a number, and each use a switch.
//
//   t = c ? a : all[i];  use(t);
//   =>   t = c ? (0, 0) : (1, i);  switch (t.x) { case 0: use(a); break; default: use(all[t.y]); }
//
// Selects and indexed variables first become phis, and phis of structs and arrays those of their parts.
#include "passes/legalize/steps.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kLongestArray = 1024;
/// The words of a number: which resource, and the indices that lead to it.
constexpr Index kNumberLanes = 4;
constexpr int kLongestPath = 8;

/// A switch with a case for each of the numbers, the last of which is the default. Returns the value that
/// `make` gives in the case that is taken.
template <class Make>
Ref emit_cases(Builder& out, Ref selector, std::span<const Index> numbers, const Inst& inst,
               const Make& make) {
    if (numbers.size() == 1) return make(numbers[0]);
    Module& module = out.module();
    const bool has_result = inst.type && module.type(inst.type).kind != TypeKind::Void;
    const Var result = has_result ? out.make_var(inst.type, inst.attrs.only(Attrs::kRelaxed)) : Var{};
    const Label end = out.begin_switch(selector, Ref::literal(0));
    for (const Index number : numbers) {
        const bool is_last = number == numbers.back();
        out.begin_case(is_last, is_last ? Refs{} : Refs{module.constant(out.type_of(selector), number)});
        const Ref value = make(number);
        if (has_result) out.set(result, value);
        out.jump(end);
    }
    out.end();
    return has_result ? out.take(result) : Ref();
}

/// In the chain of a load or a store: the first varying index into a variable's array of resources, and the
/// length of that array.
std::optional<std::pair<Index, Index>> find_index(const View& view, Index access,
                                                  const ResourceTypes& types) {
    const Module& module = view.module();
    const Op op = view.function()[access].op;
    const Ref chain = op == Op::Load || op == Op::Store ? view.function().args(access)[0] : Ref();
    if (!view.is_access_chain(chain) || !view.arg(chain, 0).is_local() ||
        view.op(view.arg(chain, 0)) != Op::Variable)
        return std::nullopt;
    Ref type = view.type(view.arg(chain, 0)).element;
    for (Index i = 1; i < view.arg_count(chain) && types.holds_resource(type); ++i) {
        const std::optional<std::uint64_t> index = module.scalar(view.arg(chain, i));
        const Index length = module.type(type).count;
        if (!index)
            return length != 0 && length <= kLongestArray ? std::optional(std::pair(i, length))
                                                          : std::nullopt;
        type = module.element_type(type, *index);
    }
    return std::nullopt;
}

/// With variable pointers, a module may choose among some pointers by itself.
bool is_choice(const View& view, Ref value, const ResourceTypes& types) {
    const Module& module = view.module();
    if ((view.op(value) != Op::Phi && view.op(value) != Op::Select) ||
        !types.holds_resource(view.type_of(value)))
        return false;
    const StorageClass storage = view.type(value).storage;
    if (storage != StorageClass::StorageBuffer && storage != StorageClass::Workgroup) return true;
    for (const Annotation& annotation : module.annotations) {
        if (annotation.op != Op::Capability) break;
        const auto capability = static_cast<spirv::Capability>(module.words[annotation.words.first]);
        if (capability == spirv::Capability::VariablePointers ||
            (capability == spirv::Capability::VariablePointersStorageBuffer &&
             storage == StorageClass::StorageBuffer))
            return false;
    }
    return true;
}

class Brancher : public Rewriter {
public:
    Brancher(Builder& out, const Function& source, const ResourceTypes& types)
        : Rewriter(out, source), types_(types) {}

private:
    void visit(Index index) override {
        const Inst& inst = source_[index];
        if (inst.op == Op::Select && is_choice(in_, Ref::local(index), types_)) {
            const Refs args = map_args(index);
            const Var chosen = out_.make_var(inst.type, inst.attrs);
            out_.begin_if(args[0], false);
            out_.set(chosen, args[1]);
            out_.begin_else();
            out_.set(chosen, args[2]);
            out_.end();
            return define(index, out_.take(chosen));
        }
        const auto found = find_index(in_, index, types_);
        if (!found) return copy(index);
        const Ref pointer = source_.args(index)[0];
        Refs chain = map_args(pointer.index());
        Refs args = map_args(index);
        const Range elements{0, found->second};
        define(index,
               emit_cases(out_, chain[found->first], std::vector<Index>(elements.begin(), elements.end()),
                          inst, [&](Index element) {
                              chain[found->first] = module_.index_constant(element);
                              args[0] = out_.emit(Op::AccessChain, in_.type_of(pointer), chain);
                              return out_.emit(inst.op, inst.type, args, inst.attrs);
                          }));
    }

    const ResourceTypes& types_;
};

/// Keeps some phis in variables, in another form.
class Demoter : public Rewriter {
public:
    Demoter(Builder& out, const Function& source, const std::vector<Index>& phis) : Rewriter(out, source) {
        for (const Index phi : phis) variables_[phi];
    }

protected:
    virtual Refs types_for(Index phi) = 0;
    /// From a value of the source.
    virtual Refs encode(Ref value) = 0;
    virtual void decode(Index phi, RefSpan parts) = 0;
    virtual void rewrite(Index index) { copy(index); }

private:
    void visit(Index index) final {
        if (index == body().first) declare();
        for (Index phi = index - 1; source_[phi].op == Op::Phi; --phi) {
            if (!variables_.contains(phi)) continue;
            Refs parts;
            for (const Ref variable : variables_[phi])
                parts.push_back(out_.emit(Op::Load, out_.type(variable).element, {variable}));
            decode(phi, parts);
        }
        const Inst& inst = source_[index];
        if (inst.op == Op::Loop) pass(index, 0);
        if (inst.op == Op::Repeat) pass(source_[inst.link].link, 1);
        if (inst.op == Op::Jump || (inst.op == Op::Repeat && in_.can_exit(index)))
            pass(inst.link, source_.edge(index));
        for (Index one = index + 1; inst.op == Op::Switch && source_[one].op == Op::Case;
             one = source_[one].link)
            pass(one, 0);
        rewrite(index);
    }

    void declare() {
        for (auto& [phi, variables] : variables_) {
            for (const Ref type : types_for(phi))
                variables.push_back(
                    out_.declare(Op::Variable, module_.pointer_type(StorageClass::Function, type), {}, 0));
        }
    }

    void pass(Index marker, Index edge) {
        for (const Index phi : source_.phis(marker)) {
            const Ref value = source_.args(phi)[edge];
            if (!variables_.contains(phi) || in_.op(value) == Op::Undef) continue;
            const Refs parts = encode(value);
            for (Index i = 0; i < parts.size(); ++i) out_.emit(Op::Store, {}, {variables_[phi][i], parts[i]});
        }
    }

    std::map<Index, Refs> variables_;
};

class PhiSplitter : public Demoter {
public:
    using Demoter::Demoter;

private:
    Refs types_for(Index phi) override {
        Refs types;
        for (Index i = 0; i < in_.type(Ref::local(phi)).count; ++i)
            types.push_back(module_.element_type(source_[phi].type, i));
        return types;
    }
    Refs encode(Ref value) override {
        Refs parts;
        for (Index i = 0; i < in_.type(value).count; ++i) parts.push_back(out_.extract(map(value), i));
        return parts;
    }
    void decode(Index phi, RefSpan parts) override {
        define(phi, out_.emit(Op::CompositeConstruct, source_[phi].type, parts));
    }
};

/// Whether it is a resource that follows from its operands.
bool is_path(const View& view, Ref value, const ResourceTypes& types) {
    const Op op = view.op(value);
    return value.is_local() && types.holds_resource(view.type_of(value)) &&
           (view.is_access_chain(value) || op == Op::SampledImage || op == Op::Image ||
            op == Op::CopyObject || op == Op::ImageTexelPointer ||
            (op == Op::Load && view.type(view.arg(value, 0)).storage == StorageClass::UniformConstant));
}

/// The resources that each phi may be. Those that differ only in their varying indices have one number.
struct Candidates {
    struct Origin {
        Index number;
        Refs indices;
    };
    std::vector<Ref> examples;                // by number
    std::map<std::uint32_t, Origin> origins;  // by the bits of an operand of a phi
    std::map<Index, std::set<Index>> of_phi;
};

bool describe(const View& view, Ref value, const ResourceTypes& types, std::vector<std::uint32_t>& shape,
              Refs& indices, int depth) {
    if (!value.is_local()) return shape.push_back(value.bits()), true;
    shape.push_back(view.attrs(value).only(Attrs::kNonUniform).flags);
    if (view.type(value).kind == TypeKind::Int && view.type(value).width == 32)
        return indices.push_back(value), indices.size() < kNumberLanes;
    if (!is_path(view, value, types) || depth == 0) return false;
    shape.insert(shape.end(), {static_cast<std::uint32_t>(view.op(value)), view.type_of(value).bits(),
                               view.arg_count(value)});
    return std::ranges::all_of(
        view.args(value), [&](Ref arg) { return describe(view, arg, types, shape, indices, depth - 1); });
}

/// None if some resource cannot be made again from a number.
std::optional<Candidates> find_candidates(const View& view, const std::vector<Index>& phis,
                                          const ResourceTypes& types) {
    Candidates found;
    std::map<std::vector<std::uint32_t>, Index> numbers;
    std::multimap<Index, Index> users;
    std::vector<std::pair<Index, Index>> pending;  // a phi, and a number that it may have
    for (const Index phi : phis) {
        for (const Ref value : view.function().args(phi)) {
            if (view.op(value) == Op::Phi) users.emplace(value.index(), phi);
            if (view.op(value) == Op::Phi || view.op(value) == Op::Undef) continue;
            std::vector<std::uint32_t> shape;
            Refs indices;
            if (!describe(view, value, types, shape, indices, kLongestPath)) return std::nullopt;
            const auto [entry, is_new] = numbers.try_emplace(shape, static_cast<Index>(numbers.size()));
            if (is_new) found.examples.push_back(value);
            found.origins.try_emplace(value.bits(), Candidates::Origin{entry->second, indices});
            pending.emplace_back(phi, entry->second);
        }
    }
    while (!pending.empty()) {
        const auto [phi, number] = pending.back();
        pending.pop_back();
        if (!found.of_phi[phi].insert(number).second) continue;
        for (auto [user, end] = users.equal_range(phi); user != end; ++user)
            pending.emplace_back(user->second, number);
    }
    return found.of_phi.size() == phis.size() ? std::optional(std::move(found)) : std::nullopt;
}

class Numberer : public Demoter {
public:
    Numberer(Builder& out, const Function& source, const std::vector<Index>& phis,
             const Candidates& candidates, const ResourceTypes& types)
        : Demoter(out, source, phis),
          candidates_(candidates),
          types_(types),
          word_(module_.int_type(false)),
          is_chosen_(source.size()) {}

private:
    Refs types_for(Index /*phi*/) override { return Refs(std::vector<Ref>(kNumberLanes, word_)); }

    Refs encode(Ref value) override {
        if (in_.op(value) == Op::Phi) return numbers_.at(value.index());
        const Candidates::Origin& origin = candidates_.origins.at(value.bits());
        Refs parts{module_.constant(word_, origin.number)};
        for (const Ref index : origin.indices) parts.push_back(out_.emit(Op::Bitcast, word_, {map(index)}));
        return parts;
    }

    void decode(Index phi, RefSpan parts) override {
        numbers_[phi] = Refs(parts);
        is_chosen_[phi] = true;
    }

    bool is_chosen(Ref value) const { return value.is_local() && is_chosen_[value.index()]; }

    void rewrite(Index index) override {
        if (source_[index].effect == Effect::Control ||
            std::ranges::none_of(source_.args(index), [&](Ref arg) { return is_chosen(arg); }))
            return copy(index);
        is_chosen_[index] = is_path(in_, Ref::local(index), types_);
        is_chosen_[index] ? copy(index) : define(index, use(index));
    }

    /// A phi that an instruction's resources come from, and that is not yet decided; or 0.
    Index open_choice(Index index) const {
        for (const Ref arg : source_.args(index)) {
            if (!is_chosen(arg) || decided_.contains(arg.index())) continue;
            if (const Index phi = in_.op(arg) == Op::Phi ? arg.index() : open_choice(arg.index())) return phi;
        }
        return 0;
    }

    Ref use(Index index) {
        const Index phi = open_choice(index);
        if (phi == 0) return rebuild(index);
        const std::set<Index>& numbers = candidates_.of_phi.at(phi);
        return emit_cases(out_, numbers_[phi][0], std::vector(numbers.begin(), numbers.end()), source_[index],
                          [&](Index number) {
                              Index lane = 0;
                              decided_[phi] = remake(candidates_.examples[number], numbers_[phi], lane);
                              const Ref value = use(index);
                              decided_.erase(phi);
                              return value;
                          });
    }

    Ref rebuild(Index index) {
        if (source_[index].op == Op::Phi) return decided_.at(index);
        Refs args;
        for (const Ref arg : source_.args(index))
            args.push_back(is_chosen(arg) ? rebuild(arg.index()) : map(arg));
        return out_.emit(source_[index].op, source_[index].type, args, source_[index].attrs);
    }

    /// A resource like `example`, with the indices in the lanes of a number after `lane`.
    Ref remake(Ref example, RefSpan number, Index& lane) {
        if (!example.is_local()) return example;
        if (in_.type(example).kind == TypeKind::Int) return out_.stand_in(number[++lane], in_.attrs(example));
        Refs args = in_.args(example);
        for (Ref& arg : args) arg = remake(arg, number, lane);
        return out_.emit(in_.op(example), in_.type_of(example), args, in_.attrs(example));
    }

    const Candidates& candidates_;
    const ResourceTypes& types_;
    const Ref word_;
    std::vector<bool> is_chosen_;  // by instruction: it is one of the phis, or a path from one
    std::map<Index, Refs> numbers_;
    std::map<Index, Ref> decided_;
};

}  // namespace

bool has_choice(const View& view, const ResourceTypes& types) {
    return std::ranges::any_of(view.function().all(), [&](Index index) {
        return is_choice(view, Ref::local(index), types) || find_index(view, index, types);
    });
}

bool choose_resources(Context& context, Function& function, const ResourceTypes& types) {
    if (rewrite<Brancher>(context, function, types)) return true;
    const View view(context.module, function);
    std::vector<Index> aggregates;
    std::vector<Index> phis;
    for (const Index index : function.all()) {
        if (is_choice(view, Ref::local(index), types))
            (view.type(Ref::local(index)).is_aggregate() ? aggregates : phis).push_back(index);
    }
    if (!aggregates.empty()) return rewrite<PhiSplitter>(context, function, aggregates);
    const std::optional<Candidates> candidates =
        phis.empty() ? std::nullopt : find_candidates(view, phis, types);
    return candidates && rewrite<Numberer>(context, function, phis, *candidates, types);
}

}  // namespace whittle::passes
