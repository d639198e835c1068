// Loads or stores two or four neighbouring scalars of a buffer as one vector, where their index is known to
// be aligned. NVIDIA's driver never does. The array is declared anew as one of vectors, with its bytes where
// they were.
//
//   float a[];  use(a[4 * i], …, a[4 * i + 3])   =>   vec4 a[];  use(a[i])
//
// It needs the promise that no access is out of range. Where a range ends within a vector, NVIDIA's driver
// gives 0 for all of its lanes, even to a load of one lane.
#include "analysis/memory.hpp"
#include "passes/bits/word_rewriter.hpp"
#include "passes/memory/retype.hpp"

#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace whittle::passes {

using namespace ir;
using analysis::Word;

namespace {

constexpr Index kDirect = ~Index{0};
constexpr Word kWidestAccess = 16;

/// An array of scalars that is a member of a block, or of the structs in a runtime array that is.
struct Place {
    std::uint32_t buffer = 0;
    Index member = 0;
    Index inner = kDirect;

    auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr): it means the implied 0
};

struct Access {
    Index at = 0;
    Ref element;  // of the array of structs
    Ref base;
    Word offset = 0;
    Word zeros = 0;  // of the base
};

/// By lane.
using Group = SmallVector<Index, 4>;

struct Array {
    std::vector<Access> accesses;
    Word lanes = 0;
    std::vector<Group> groups;
};

struct Survey {
    std::map<Place, Array> arrays;
    /// The buffers of which more than a scalar or vector is accessed at once, and the members whose length is
    /// used.
    std::set<std::uint32_t> unfit;
    std::set<Place> measured;
};

bool is_buffer(const View& view, Ref root) {
    const Type pointer = view.type(root);
    const Type block = view.module().type(pointer.element);
    return root.is_global() && view.op(root) == Op::Variable && block.kind == TypeKind::Struct &&
           (pointer.storage == StorageClass::StorageBuffer ||
            (pointer.storage == StorageClass::Uniform && block.is_buffer_block));
}

/// The array that a chain picks a scalar of.
std::optional<Place> place_of(const View& view, Ref chain) {
    const Module& module = view.module();
    const Index count = view.is_access_chain(chain) ? view.arg_count(chain) : 0;
    if ((count != 3 && count != 5) || !is_buffer(view, view.arg(chain, 0))) return std::nullopt;
    Place place{view.arg(chain, 0).bits(), static_cast<Index>(module.scalar(view.arg(chain, 1)).value_or(0))};
    Ref array = module.element_type(view.type(view.arg(chain, 0)).element, place.member);
    if (count == 5) {
        const Ref element = module.type(array).element;
        if (module.op(array) != Op::TypeRuntimeArray || module.type(element).kind != TypeKind::Struct)
            return std::nullopt;
        place.inner = static_cast<Index>(module.scalar(view.arg(chain, 3)).value_or(0));
        array = module.element_type(element, place.inner);
    }
    const Type scalar = module.type(module.type(array).element);
    const bool is_sized =
        count == 3 ? module.op(array) == Op::TypeRuntimeArray : module.type(array).count != 0;
    return module.type(array).kind == TypeKind::Array && is_sized && scalar.lanes() == 1
               ? std::optional(place)
               : std::nullopt;
}

class Surveyor : public WordRewriter {
public:
    Surveyor(Builder& out, const Function& source, Context& context, Survey& survey)
        : WordRewriter(out, source, context), survey_(survey) {}

private:
    void rewrite(Index index) override {
        for (const Ref arg : source_.args(index)) {
            if (!arg.is_literal() && is_buffer(in_, in_.root(arg))) note(index, arg);
        }
        copy(index);
    }

    void note(Index index, Ref pointer) {
        const Inst& inst = source_[index];
        if (inst.op == Op::ArrayLength && pointer.is_global()) {
            survey_.measured.insert({pointer.bits(), module_.word(source_.args(index)[1])});
        } else if (in_.is_access_chain(Ref::local(index))) {
            if (!pointer.is_global() || module_.type(module_.type(inst.type).element).lanes() == 0)
                survey_.unfit.insert(in_.root(pointer).bits());
        } else if (!in_.is_access_chain(pointer)) {
            survey_.unfit.insert(in_.root(pointer).bits());
        } else if (const std::optional<Place> place = place_of(in_, pointer)) {
            const Refs chain = in_.args(pointer);
            const bool is_plain = (inst.op == Op::Load && inst.effect == Effect::Reads && inst.count == 1) ||
                                  (analysis::is_plain_store(in_, index) && inst.count == 2);
            if (!is_plain || !inst.attrs.empty() || !in_.attrs(pointer).empty() ||
                !analysis::is_word(in_.type(chain.back())) || !analysis::is_word(in_.type(chain[2])))
                survey_.measured.insert(*place);
            const auto [base, offset] = analysis::split_constant(in_, chain.back());
            survey_.arrays[*place].accesses.push_back({index, chain.size() == 5 ? chain[2] : Ref(), base,
                                                       offset, base ? facts_.of(map(base)).zeros : ~Word{0}});
        }
    }

    Survey& survey_;
};

/// The types on the way to an array, from its block on.
struct Layout {
    Layout(const Module& module, Ref buffer_type, const Place& place)
        : block(buffer_type),
          outer(module.element_type(block, place.member)),
          element(module.type(outer).element),
          array(place.inner == kDirect ? outer : module.element_type(element, place.inner)),
          scalar(module.type(array).element) {}

    Ref block;
    Ref outer;
    Ref element;
    Ref array;
    Ref scalar;
};

/// Whether vectors of so many lanes would lie as the scalars do, and be aligned.
bool allows(Context& context, const Layout& layout, const Place& place, Word lanes) {
    using spirv::Decoration;
    const Type scalar = context.module.type(layout.scalar);
    const Decorations& decorations = context.decorations();
    const Word bytes = scalar.width / 8U * lanes;
    Word alignments = decorations.find(layout.block, Decoration::Offset, place.member).value_or(1);
    if (place.inner != kDirect) {
        alignments |= decorations.find(layout.outer, Decoration::ArrayStride).value_or(1) |
                      decorations.find(layout.element, Decoration::Offset, place.inner).value_or(1);
    }
    return !scalar.is_storage_only && bytes != 0 && bytes <= kWidestAccess && alignments % bytes == 0 &&
           context.module.type(layout.array).count % lanes == 0 &&
           decorations.find(layout.array, Decoration::ArrayStride) == scalar.width / 8U;
}

/// Empty if a store would be left over: a driver may write the whole of a vector for one of its lanes.
std::vector<Group> find_groups(const View& view, const Array& array, Word lanes) {
    const Function& function = view.function();
    std::vector<Group> groups;
    std::map<std::tuple<Op, std::uint32_t, std::uint32_t, Word>, Group> open;
    std::ptrdiff_t stores_left = 0;
    for (const Access& access : array.accesses) {
        const Op op = function[access.at].op;
        stores_left += op == Op::Store ? 1 : 0;
        if ((access.zeros & (lanes - 1)) != lanes - 1) continue;
        Group& group = open[{op, access.element.bits(), access.base.bits(), access.offset / lanes}];
        if (group.empty() || group[access.offset % lanes] != 0) group.assign(lanes, 0);
        group[access.offset % lanes] = access.at;
        if (std::ranges::count(group, 0) != 0 || !can_merge(view, group)) continue;
        stores_left -= op == Op::Store ? lanes : 0;
        groups.push_back(std::exchange(group, {}));
    }
    return stores_left == 0 ? groups : std::vector<Group>{};
}

Ref retype(Context& context, Ref block, const Place& place, Word lanes) {
    Module& module = context.module;
    const Layout layout(module, block, place);
    Ref type =
        declare_array(context, module.vector_type(layout.scalar, lanes),
                      module.type(layout.array).count / lanes, module.type(layout.scalar).width / 8U * lanes);
    if (place.inner != kDirect) {
        const Word stride =
            context.decorations().find(layout.outer, spirv::Decoration::ArrayStride).value_or(0);
        type = declare_array(context, with_member(context, layout.element, place.inner, type), 0, stride);
    }
    return with_member(context, block, place.member, type);
}

class Vectorizer : public WordRewriter {
public:
    Vectorizer(Builder& out, const Function& source, Context& context, const Survey& survey,
               const std::map<std::uint32_t, Ref>& buffers)
        : WordRewriter(out, source, context), survey_(survey), buffers_(buffers) {
        for (const auto& [place, array] : survey.arrays) {
            for (const Group& group : array.groups) {
                for (const Index access : group) groups_[access] = &group;
            }
        }
    }

private:
    void rewrite(Index index) override {
        const Inst& inst = source_[index];
        if (const auto found = groups_.find(index); found != groups_.end()) {
            const Group& group = *found->second;
            if (index == (inst.op == Op::Load ? std::ranges::min(group) : std::ranges::max(group)))
                access(group, index);
            return;
        }
        const auto buffer = inst.count != 0 ? buffers_.find(source_.args(index)[0].bits()) : buffers_.end();
        if (buffer == buffers_.end()) return copy(index);
        Refs args = map_args(index);
        args[0] = buffer->second;
        const std::optional<Place> place = place_of(in_, Ref::local(index));
        const auto array = place ? survey_.arrays.find(*place) : survey_.arrays.end();
        if (array != survey_.arrays.end() && array->second.lanes != 0) {
            const Ref at = args.back();
            args.back() = vector_at(at, array->second.lanes);
            args.push_back(emit(Op::BitwiseAnd, at, word(array->second.lanes - 1)));
        }
        define(index, out_.emit(inst.op, inst.type, args, inst.attrs));
    }

    Ref vector_at(Ref index, std::size_t lanes) {
        return emit(Op::ShiftRightLogical, index, word(lanes == 2 ? 1 : 2));
    }

    void access(const Group& group, Index index) {
        out_.explain("neighbouring accesses become one vector");
        const Ref own = source_.args(index)[0];
        Refs chain = map_args(own.index());
        chain[0] = buffers_.at(chain[0].bits());
        // Each lane's own index gives the vector's. That of the first shares most with other groups.
        const auto lane = static_cast<Word>(std::ranges::find(group, index) - group.begin());
        chain.back() = vector_at(emit(Op::ISub, chain.back(), word(lane)), group.size());
        const Ref vector = module_.vector_type(in_.type(own).element, static_cast<Index>(group.size()));
        const Ref pointer =
            out_.emit(Op::AccessChain, module_.pointer_type(out_.type(chain[0]).storage, vector), chain);
        if (source_[index].op == Op::Load) {
            const Ref whole = out_.emit(Op::Load, vector, {pointer});
            for (Index i = 0; i < group.size(); ++i) define(group[i], out_.extract(whole, i));
            return;
        }
        Refs values;
        for (const Index store : group) values.push_back(map(source_.args(store)[1]));
        out_.emit(Op::Store, {}, {pointer, out_.emit(Op::CompositeConstruct, vector, values)});
    }

    const Survey& survey_;
    const std::map<std::uint32_t, Ref>& buffers_;  // the new variables, by the old ones
    std::map<Index, const Group*> groups_;         // by access
};

/// Whether some access to an array of scalars has the index of a neighbour.
bool has_neighbours(const View& view) {
    return std::ranges::any_of(view.function().all(), [&](Index index) {
        const Ref chain = Ref::local(index);
        return place_of(view, chain) &&
               analysis::split_constant(view, view.args(chain).back()).second % 2 == 1;
    });
}

}  // namespace

bool vectorize_accesses(Context& context, Function& function) {
    Module& module = context.module;
    const View view(module, function);
    // All the uses of the variables must be in sight.
    if (!module.assumes_in_bounds || module.debug_set || !is_only_function(module) || !has_neighbours(view) ||
        !is_shallow(function))
        return false;
    Survey survey;
    survey.unfit = find_irreplaceable(view);
    rewritten<Surveyor>(context, function, context, survey);

    std::map<std::uint32_t, Ref> buffers;  // first their new types
    for (auto& [place, array] : survey.arrays) {
        if (survey.unfit.contains(place.buffer) || survey.measured.contains(place)) continue;
        const Ref old_block = view.type(Ref::from_bits(place.buffer)).element;
        const auto saved = [](const std::vector<Group>& groups, Word lanes) {
            return groups.size() * (lanes - 1);
        };
        for (const Word lanes : {4U, 2U}) {
            if (!allows(context, {module, old_block, place}, place, lanes)) continue;
            std::vector<Group> groups = find_groups(view, array, lanes);
            if (saved(groups, lanes) <= saved(array.groups, array.lanes)) continue;
            array.groups = std::move(groups);
            array.lanes = lanes;
        }
        if (array.lanes == 0) continue;
        Ref& block = buffers.try_emplace(place.buffer, old_block).first->second;
        block = retype(context, block, place, array.lanes);
    }
    for (auto& [variable, block] : buffers) block = replace_buffer(context, Ref::from_bits(variable), block);
    return !buffers.empty() && rewrite<Vectorizer>(context, function, context, survey, buffers);
}

}  // namespace whittle::passes
