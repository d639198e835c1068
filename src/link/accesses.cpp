#include "link/accesses.hpp"

#include <algorithm>

namespace whittle::link {

using namespace ir;

namespace {

/// Goes from the variable to what the indices choose. False unless they are constants within their bounds.
bool descend(const Module& module, RefSpan indices, Access& access) {
    for (const Ref index : indices) {
        const std::optional<std::uint64_t> value = module.scalar(index);
        const Ref part = value ? module.element_type(access.type, *value) : Ref();
        if (!value || !part) return false;
        if (module.type(access.type).is_vector()) {
            access.lane = static_cast<Index>(*value);
        } else {
            for (Index i = 0; i < *value; ++i)
                access.leaf += count_leaves(module, module.element_type(access.type, i));
        }
        access.type = part;
    }
    return true;
}

bool resolve(const View& view, const Variable& variable, Ref pointer, Access& access) {
    Refs indices;
    for (; view.is_access_chain(pointer); pointer = view.arg(pointer, 0)) {
        const Refs step = view.args(pointer, 1);
        indices.insert(indices.begin(), step.begin(), step.end());
    }
    if (pointer != variable.ref || (variable.vertices && indices.empty())) return false;
    if (variable.vertices) access.vertex = indices[0];
    access.type = variable.type;
    access.leaf = variable.leaves.first;
    return descend(view.module(), RefSpan(indices).subspan(variable.vertices ? 1 : 0), access);
}

/// An `interpolateAt` is none: on lavapipe, it changes what later loads of its whole variable give.
bool is_plain_access(const Inst& inst) {
    return (inst.op == Op::Load && inst.count == 1 && inst.attrs.extra == 0) ||
           (inst.op == Op::Store && inst.count == 2);
}

/// Marks what is read of `value`, which holds the leaves from `leaf` on.
void note_reads(const View& view, Ref value, Index leaf, const std::vector<LaneMask>& needed,
                std::vector<LaneMask>& lanes) {
    const Module& module = view.module();
    const Ref type = view.type_of(value);
    if (!module.type(type).is_aggregate()) {
        lanes[leaf] |=
            view.type(value).is_vector() || needed[value.index()] == 0 ? needed[value.index()] : LaneMask{1};
        return;
    }
    for (const Index user : view.function().all()) {
        const RefSpan args = view.function().args(user);
        if (std::ranges::count(args, value) == 0) continue;
        Access part{.vertex = {}, .type = type, .leaf = leaf, .lane = {}};
        Refs indices;
        const bool extracts = view.function()[user].op == Op::CompositeExtract;
        for (const Ref index : extracts ? args.subspan(1) : RefSpan())
            indices.push_back(view.module().index_constant(module.word(index)));
        if (!extracts || !descend(module, indices, part) || part.type != view.function()[user].type) {
            std::fill_n(lanes.begin() + leaf, count_leaves(module, type), analysis::kAllLanes);
            return;
        }
        if (part.lane) {
            lanes[part.leaf] |= static_cast<LaneMask>(1U << *part.lane);
        } else {
            note_reads(view, Ref::local(user), part.leaf, needed, lanes);
        }
    }
}

}  // namespace

Accesses::Accesses(Module& module, const Interface& interface) : usage(interface.variables.size()) {
    std::vector<Index> numbers(module.global_count());  // 1 + that of the variable
    for (Index i = 0; i < interface.variables.size(); ++i)
        numbers[interface.variables[i].ref.index()] = i + 1;
    for (Index number = 0; number < module.functions.size(); ++number) {
        const Function& function = module.functions[number];
        const View view(module, function);
        for (const Index index : function.all()) {
            const Inst& inst = function[index];
            const RefSpan args = function.args(index);
            for (Index at = view.is_access_chain(Ref::local(index)) ? 1 : 0; at < args.size(); ++at) {
                const Ref root = view.root(args[at]);
                if (!root.is_global() || numbers[root.index()] == 0) continue;
                Access access{number, index, numbers[root.index()] - 1, {}, {}, 0, {}, inst.op == Op::Store};
                Usage& used = usage[access.variable];
                const bool is_plain = at == 0 && is_plain_access(inst);
                used.is_read |= !is_plain || !access.is_store;
                used.is_written |= !is_plain || access.is_store;
                if (is_plain && resolve(view, interface.variables[access.variable], args[0], access) &&
                    access.type == (access.is_store ? view.type_of(args[1]) : inst.type)) {
                    all.push_back(access);
                } else {
                    used.is_irregular = true;
                }
            }
        }
    }
}

std::vector<LaneMask> read_lanes(Module& module, const Interface& interface, const Accesses& accesses,
                                 std::vector<std::vector<LaneMask>>& needed) {
    std::vector<LaneMask> lanes(interface.leaves.size());
    needed.resize(module.functions.size());
    for (const Access& access : accesses.all) {
        if (access.is_store) continue;
        const View view(module, module.functions[access.function]);
        std::vector<LaneMask>& of_function = needed[access.function];
        if (of_function.empty()) of_function = analysis::needed_lanes(view);
        if (!access.lane) {
            note_reads(view, Ref::local(access.index), access.leaf, of_function, lanes);
        } else if (of_function[access.index] != 0) {
            lanes[access.leaf] |= static_cast<LaneMask>(1U << *access.lane);
        }
    }
    for (Index i = 0; i < lanes.size(); ++i) {
        const Leaf& leaf = interface.leaves[i];
        if (accesses.usage[leaf.variable].is_irregular) lanes[i] = analysis::kAllLanes;
        lanes[i] &= static_cast<LaneMask>(lane_mask(leaf.lanes));
    }
    return lanes;
}

Ref carry_type(const Type& type, Module& to) {
    if (type.lane_kind == TypeKind::Bool) return to.vector_type(to.bool_type(), type.lanes());
    Refs args{Ref::literal(type.width)};
    if (type.lane_kind == TypeKind::Int) args.push_back(Ref::literal(type.is_signed ? 1 : 0));
    const Ref lane = to.intern(type.lane_kind == TypeKind::Int ? Op::TypeInt : Op::TypeFloat, {}, args);
    if (to.type(lane).kind == TypeKind::None) to.describe_type(lane);
    return to.vector_type(lane, type.lanes());
}

Ref join(Builder& out, Ref type, const Scalars& lanes) {
    Module& module = out.module();
    Refs parts;
    for (Index i = 0; i < module.type(type).lanes(); ++i)
        parts.push_back(lanes[i] ? lanes[i] : module.undef(module.lane_type(type)));
    return parts.size() == 1 ? parts[0] : out.emit(Op::CompositeConstruct, type, parts);
}

Scalars split(Builder& out, Ref value) {
    const Type type = out.type(value);
    Scalars lanes{value};
    for (Index i = 0; type.is_vector() && i < type.count; ++i) lanes.at(i) = out.extract(value, i);
    return lanes;
}

AccessRewriter::AccessRewriter(Builder& out, const Function& source, const Accesses& accesses,
                               const std::vector<bool>& chosen)
    : Rewriter(out, source), accesses_(source.size()) {
    for (const Access& access : accesses.all) {
        if (access.function == module_.global(source.self).bits && chosen[access.variable])
            accesses_[access.index] = &access;
    }
}

void AccessRewriter::visit(Index index) {
    const Access* access = accesses_[index];
    if (access == nullptr) return copy(index);
    Index leaf = access->leaf;
    if (access->is_store) return write_part(*access, map(source_.args(index)[1]), leaf);
    copy(index);
    define(index, out_.stand_in(read_part(*access, map(Ref::local(index)), leaf), source_[index].attrs));
}

Ref AccessRewriter::read_part(const Access& access, Ref value, Index& leaf) {
    const Type type = out_.type(value);
    if (type.is_aggregate()) {
        Refs parts;
        for (Index i = 0; i < type.count; ++i)
            parts.push_back(read_part(access, out_.extract(value, i), leaf));
        return out_.emit(Op::CompositeConstruct, out_.type_of(value), parts);
    }
    Scalars lanes = split(out_, value);
    std::swap(lanes[0], lanes.at(access.lane.value_or(0)));
    read(access, leaf++, lanes);
    std::swap(lanes[0], lanes.at(access.lane.value_or(0)));
    return join(out_, out_.type_of(value), lanes);
}

void AccessRewriter::write_part(const Access& access, Ref value, Index& leaf) {
    const Type type = out_.type(value);
    if (type.is_aggregate()) {
        for (Index i = 0; i < type.count; ++i) write_part(access, out_.extract(value, i), leaf);
        return;
    }
    Scalars lanes = split(out_, value);
    std::swap(lanes[0], lanes.at(access.lane.value_or(0)));
    write(access, leaf++, lanes);
}

}  // namespace whittle::link
