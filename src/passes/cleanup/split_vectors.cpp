// Does a vector operation lane by lane where that leaves fewer: a lane is unused, constant, or the same as
// another. Vectors of words are always split, which costs nothing, so that what is known of each lane can be
// used.
//
//   (vec4(a, a, 1, b) * vec4(c, c, 2, d)).xyz   =>   t = a * c;  vec3(t, t, 2)
#include "analysis/lanes.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;
using analysis::LaneMask;

namespace {

/// A lane of a value; a scalar is its own lane 0.
struct Lane {
    Ref value;
    Index number = 0;

    bool operator==(const Lane&) const = default;
};

/// Where a lane comes from, through the instructions that only move lanes.
Lane origin(const View& view, Lane lane) {
    Module& module = view.module();
    for (int depth = 0; depth < 8; ++depth) {
        const Ref value = lane.value;
        if (!view.type(value).is_vector()) {
            const bool is_lane = is_open(view, value, Op::CompositeExtract) && view.arg_count(value) == 2 &&
                                 view.type(view.arg(value, 0)).is_vector();
            if (!is_lane) return {value};
            lane = {view.arg(value, 0), module.word(view.arg(value, 1))};
        } else if (module.is_constant(value) || view.op(value) == Op::Undef) {
            return {module.element(value, lane.number)};
        } else if (is_open(view, value, Op::VectorShuffle)) {
            const Index from = module.word(view.arg(value, 2 + lane.number));
            const Index size = view.type(view.arg(value, 0)).lanes();
            if (from >= size + view.type(view.arg(value, 1)).lanes()) return lane;
            lane = from < size ? Lane{view.arg(value, 0), from} : Lane{view.arg(value, 1), from - size};
        } else if (is_open(view, value, Op::CompositeInsert)) {
            lane = module.word(view.arg(value, 2)) == lane.number ? Lane{view.arg(value, 0)}
                                                                  : Lane{view.arg(value, 1), lane.number};
        } else if (is_open(view, value, Op::CompositeConstruct)) {
            Index part = 0;
            for (; lane.number >= view.type(view.arg(value, part)).lanes(); ++part)
                lane.number -= view.type(view.arg(value, part)).lanes();
            lane.value = view.arg(value, part);
        } else {
            break;
        }
    }
    return lane;
}

bool can_split(const View& view, Index index) {
    const Inst& inst = view.function()[index];
    const Type type = view.module().type(inst.type);
    // Pairs of 16-bit lanes share an operation.
    const bool keeps_lanes =
        traits(inst.op).is_lanewise ||
        (inst.op == Op::Bitcast && view.type(view.function().args(index)[0]).lanes() == type.count);
    return keeps_lanes && type.is_vector() && type.count <= 4 && type.is_plain && !type.is_storage_only &&
           !inst.attrs.pinned() && inst.effect <= Effect::Partial && type.width != 16 && type.width != 8 &&
           std::ranges::none_of(view.function().args(index),
                                [&](Ref arg) { return view.type(arg).is_storage_only; });
}

bool is_identity(const View& view, Op op, Ref operand) {
    const std::optional<std::uint64_t> bits = view.module().scalar(operand);
    return (op == Op::FMul || op == Op::VectorTimesScalar) &&
           bits == encode_float(1, view.type(operand).width);
}

bool is_worth_splitting(const View& view, const Node& node, LaneMask needed) {
    const Index count = view.module().type(node.type).count;
    const Type first = view.type(node.args[0]);
    const Type result = view.module().type(node.type);
    if (first.lane_kind != TypeKind::Float && result.lane_kind != TypeKind::Float &&
        std::max(first.width, result.width) == 32)
        return true;
    if (node.op == Op::Bitcast) return false;
    if (result.lane_kind == TypeKind::Bool &&
        std::ranges::all_of(node.args, [&](Ref arg) { return view.op(arg) == Op::CompositeConstruct; }))
        return true;
    if ((needed & lane_mask(count)) != lane_mask(count)) return true;
    std::array<std::array<Lane, 4>, 4> lanes{};  // by lane, then by operand
    for (Index lane = 0; lane < count; ++lane) {
        bool is_constant = true;
        for (std::size_t i = 0; i < node.args.size() && i < 4; ++i) {
            const Lane from = lanes[lane][i] = origin(view, {node.args[i], lane});
            is_constant &= view.module().is_constant(from.value);
            if (is_identity(view, node.op, from.value)) return true;
        }
        if (is_constant || (node.op == Op::Select && lanes[lane][1] == lanes[lane][2]) ||
            std::find(lanes.begin(), lanes.begin() + lane, lanes[lane]) != lanes.begin() + lane)
            return true;
    }
    return false;
}

class Splitter : public Rewriter {
public:
    Splitter(Builder& out, const Function& source, const std::vector<LaneMask>& needed)
        : Rewriter(out, source), needed_(needed) {}

private:
    void visit(Index index) override {
        const Inst& inst = source_[index];
        if ((inst.op == Op::All || inst.op == Op::Any) &&
            out_.op(map(source_.args(index)[0])) == Op::CompositeConstruct) {
            const Ref lanes = map(source_.args(index)[0]);
            Ref result = out_.extract(lanes, 0);
            for (Index lane = 1; lane < out_.type(lanes).count; ++lane)
                result = out_.emit(inst.op == Op::All ? Op::LogicalAnd : Op::LogicalOr, inst.type,
                                   {result, out_.extract(lanes, lane)});
            return define(index, result);
        }
        if (!can_split(in_, index)) return copy(index);
        const Refs args = map_args(index);
        if (!is_worth_splitting(out_, {inst.op, inst.type, args, {}}, needed_[index])) return copy(index);
        const Ref type = module_.lane_type(inst.type);
        Refs lanes;
        for (Index lane = 0; lane < module_.type(inst.type).count; ++lane) {
            Refs operands;
            for (const Ref arg : args)
                operands.push_back(out_.type(arg).is_vector() ? out_.extract(arg, lane) : arg);
            const bool is_needed = (needed_[index] >> lane & 1) != 0;
            lanes.push_back(is_needed ? out_.emit(inst.op == Op::VectorTimesScalar ? Op::FMul : inst.op, type,
                                                  operands, inst.attrs)
                                      : module_.undef(type));
        }
        define(index, out_.emit(Op::CompositeConstruct, inst.type, lanes, inst.attrs.only(Attrs::kRelaxed)));
    }

    const std::vector<LaneMask>& needed_;
};

}  // namespace

bool split_vectors(Context& context, Function& function) {
    const View view(context.module, function);
    const std::vector<LaneMask> needed = analysis::needed_lanes(view);
    const bool any = std::ranges::any_of(function.all(), [&](Index index) {
        return can_split(view, index) &&
               is_worth_splitting(view, {function[index].op, function[index].type, function.args(index), {}},
                                  needed[index]);
    });
    return any && rewrite<Splitter>(context, function, needed);
}

}  // namespace whittle::passes
