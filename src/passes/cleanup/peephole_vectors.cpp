// Traces each lane of a vector back to where it was computed, then builds the vector anew in one instruction.
//
//   extract(insert(x, v, 1), 1)                         =>  x
//   construct(extract(v, 0), extract(v, 1), 1.0)        =>  construct(v, 1.0)
//   insert(extract(a, 0), insert(extract(a, 1), v, 0), 1)  =>  shuffle(a, v, 1, 0, ...)
#include "passes/cleanup/peephole.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

constexpr Index kMaxTraceSteps = 24;

/// A lane is known as part of a vector, as a scalar, or as both. With neither it is undefined.
struct Lane {
    Ref vector;
    Index at = 0;
    Ref scalar;

    bool is_undefined() const { return !vector && !scalar; }
    bool fits(Ref source, Index position) const {
        return is_undefined() || (vector == source && at == position);
    }
};

using Lanes = SmallVector<Lane, 4>;

Lane from_scalar(const Builder& builder, Ref scalar) {
    if (builder.op(scalar) == Op::Undef) return {};
    if (is_open(builder, scalar, Op::CompositeExtract) && builder.arg_count(scalar) == 2) {
        const Ref vector = builder.arg(scalar, 0);
        const Index at = builder.module().word(builder.arg(scalar, 1));
        if (builder.type(vector).is_vector() && at < builder.type(vector).count) return {vector, at, scalar};
    }
    return {{}, 0, scalar};
}

/// Lane `at` of the operands of a construct or shuffle, laid end to end.
Lane pick(const Builder& builder, RefSpan parts, Index at) {
    for (const Ref part : parts) {
        const Type type = builder.type(part);
        if (at < type.lanes()) return type.is_vector() ? Lane{part, at, {}} : from_scalar(builder, part);
        at -= type.lanes();
    }
    return {};
}

/// One step back, from lane `at` of what an instruction makes. None if it computes rather than moves.
std::optional<Lane> step(const Builder& builder, Op op, RefSpan args, Index at) {
    const Module& module = builder.module();
    switch (op) {
    case Op::CompositeConstruct: return pick(builder, args, at);
    case Op::VectorShuffle:
        return at + 2 < args.size() ? pick(builder, args.first(2), module.word(args[at + 2])) : Lane{};
    case Op::CompositeInsert:
        if (args.size() != 3) return std::nullopt;
        return module.word(args[2]) == at ? from_scalar(builder, args[0])
                                          : pick(builder, args.subspan(1, 1), at);
    default: return std::nullopt;
    }
}

Lane trace(const Builder& builder, Lane lane, Index steps) {
    for (; !lane.scalar && lane.vector; --steps) {
        if (lane.vector.is_global()) {
            const bool is_listed = builder.op(lane.vector) == Op::SpecConstantComposite;
            const Ref element = is_listed ? builder.arg(lane.vector, lane.at)
                                          : builder.module().element(lane.vector, lane.at);
            return element ? from_scalar(builder, element) : lane;
        }
        const Inst& inst = builder.function()[lane.vector.index()];
        if (steps == 0 || inst.attrs.pinned()) break;
        const std::optional<Lane> earlier =
            step(builder, inst.op, builder.function().args(lane.vector.index()), lane.at);
        if (!earlier) break;
        lane = *earlier;
    }
    return lane;
}

class Gatherer {
public:
    Gatherer(Builder& builder, const Node& node, const Lanes& lanes)
        : builder_(builder),
          module_(builder.module()),
          node_(node),
          lanes_(lanes),
          count_(static_cast<Index>(lanes.size())) {}

    /// The vector in at most one new instruction, if there is a way. Those that need no extracts come first.
    Ref gather() {
        if (const Ref whole = whole_vector_at(0); whole && builder_.type_of(whole) == node_.type)
            return whole;
        if (const Ref made = constant()) return made;
        if (const Ref made = construct(false)) return made;
        if (const Ref made = shuffle()) return made;
        if (const Ref made = insert()) return made;
        return construct(true);
    }

private:
    Ref keep(Op op, RefSpan args) { return builder_.keep({op, node_.type, args, node_.attrs}); }
    bool is_constant(const Lane& lane) const { return module_.is_constant(lane.scalar); }

    /// The vector whose lanes, all in order, stand from `first` on.
    Ref whole_vector_at(Index first) const {
        Index known = first;
        while (known < count_ && lanes_[known].is_undefined()) ++known;
        if (known == count_ || !lanes_[known].vector || lanes_[known].at != known - first) return {};
        const Ref vector = lanes_[known].vector;
        const Index size = builder_.type(vector).count;
        for (Index i = 0; i < size; ++i) {
            if (first + i >= count_ || !lanes_[first + i].fits(vector, i)) return {};
        }
        return vector;
    }

    /// The constant lanes, with zeros between.
    Ref constant_lanes() {
        Refs parts;
        for (const Lane& lane : lanes_) {
            parts.push_back(is_constant(lane) ? lane.scalar : module_.zero(module_.lane_type(node_.type)));
        }
        return module_.intern(Op::ConstantComposite, node_.type, parts);
    }

    Ref constant() {
        bool is_defined = false;
        for (const Lane& lane : lanes_) {
            if (!lane.is_undefined() && !is_constant(lane)) return {};
            is_defined |= !lane.is_undefined();
        }
        return is_defined ? constant_lanes() : module_.undef(node_.type);
    }

    Ref construct(bool may_use_extracts) {
        Refs parts;
        for (Index i = 0; i < count_;) {
            const Lane& lane = lanes_[i];
            if (const Ref whole = whole_vector_at(i)) {
                parts.push_back(whole);
                i += builder_.type(whole).count;
                continue;
            }
            if (lane.vector && (!lane.scalar || !may_use_extracts)) return {};
            parts.push_back(lane.scalar ? lane.scalar : module_.undef(module_.lane_type(node_.type)));
            ++i;
        }
        return parts.size() < 2 ? Ref() : keep(Op::CompositeConstruct, parts);
    }

    Ref shuffle() {
        Refs args{{}, {}};
        Index first_size = 0;
        for (Index i = 0; i < count_; ++i) {
            const Lane& lane = lanes_[i];
            if (lane.is_undefined()) {
                args.push_back(Ref::literal(0));
                continue;
            }
            if (!lane.vector && !is_constant(lane)) return {};
            const Ref source = lane.vector ? lane.vector : constant_lanes();
            if (!args[0]) {
                args[0] = source;
                first_size = builder_.type(source).count;
            } else if (!args[1] && source != args[0]) {
                args[1] = source;
            }
            if (source != args[0] && source != args[1]) return {};
            args.push_back(Ref::literal((source == args[0] ? 0 : first_size) + (lane.vector ? lane.at : i)));
        }
        if (!args[1]) args[1] = args[0];
        return keep(Op::VectorShuffle, args);
    }

    Ref insert() {
        for (Index changed = 0; changed < count_; ++changed) {
            Ref base;
            bool fits = static_cast<bool>(lanes_[changed].scalar);
            for (Index i = 0; i < count_ && fits; ++i) {
                if (i == changed || lanes_[i].is_undefined()) continue;
                if (!base) base = lanes_[i].vector;
                fits = base && lanes_[i].fits(base, i);
            }
            if (fits && builder_.type_of(base) == node_.type) {
                return keep(Op::CompositeInsert, Refs{lanes_[changed].scalar, base, Ref::literal(changed)});
            }
        }
        return {};
    }

    Builder& builder_;
    Module& module_;
    const Node& node_;
    const Lanes& lanes_;
    Index count_;
};

Ref simplify_extract(Builder& builder, const Node& node) {
    if (node.args.size() != 2) return {};
    const Lane lane = trace(builder, pick(builder, node.args.first(1), builder.module().word(node.args[1])),
                            kMaxTraceSteps);
    if (lane.is_undefined()) return builder.module().undef(node.type);
    if (lane.scalar) return lane.scalar;
    return builder.keep({node.op, node.type, Refs{lane.vector, Ref::literal(lane.at)}, node.attrs});
}

Ref simplify_dynamic(Builder& builder, const Node& node) {
    const std::optional<std::uint64_t> index = builder.module().scalar(node.args.back());
    if (node.op == Op::VectorExtractDynamic && is_open(builder, node.args[1], Op::Select) &&
        picks_lane(builder, node.args[1], builder.type(node.args[0]).lanes())) {
        const auto lane = [&](Index side) {
            return builder.emit(node.op, node.type, {node.args[0], builder.arg(node.args[1], side)},
                                node.attrs);
        };
        const Ref first = lane(1);
        return builder.emit(Op::Select, node.type, {builder.arg(node.args[1], 0), first, lane(2)},
                            node.attrs);
    }
    if (!index || *index >= builder.type(node.args[0]).lanes()) return {};
    const Ref at = Ref::literal(static_cast<Index>(*index));
    if (node.op == Op::VectorExtractDynamic)
        return builder.emit(Op::CompositeExtract, node.type, {node.args[0], at}, node.attrs);
    return builder.emit(Op::CompositeInsert, node.type, {node.args[1], node.args[0], at}, node.attrs);
}

}  // namespace

bool picks_lane(const View& view, Ref index, Index lanes) {
    const auto is_lane = [&](Index side) {
        return view.module().scalar(view.arg(index, side)).value_or(lanes) < lanes;
    };
    return view.op(index) == Op::Select && is_lane(1) && is_lane(2);
}

Ref simplify_vector(Builder& builder, const Node& node) {
    if (node.op == Op::CompositeExtract) return simplify_extract(builder, node);
    if (node.op == Op::VectorExtractDynamic || node.op == Op::VectorInsertDynamic)
        return simplify_dynamic(builder, node);
    const Type type = builder.module().type(node.type);
    if (!type.is_vector()) return {};
    for (const Ref arg : node.args) {
        if (!arg.is_literal() && builder.type(arg).lanes() == 0) return {};
    }
    // Tracing all the way can scatter the lanes over too many sources; the operands themselves may still do.
    for (const Index steps : {kMaxTraceSteps, Index{0}}) {
        Lanes lanes;
        for (Index i = 0; i < type.count; ++i) {
            const std::optional<Lane> lane = step(builder, node.op, node.args, i);
            if (!lane) return {};
            lanes.push_back(trace(builder, *lane, steps));
        }
        if (const Ref made = Gatherer(builder, node, lanes).gather()) return made;
    }
    return {};
}

}  // namespace whittle::passes
