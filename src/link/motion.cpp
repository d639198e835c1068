#include "link/motion.hpp"

#include "analysis/cost_model.hpp"

#include <bit>

namespace whittle::link {

using namespace ir;

namespace {

/// Opcodes from here on are those of extensions, which the producer may not have.
constexpr std::uint32_t kFirstExtension = 400;

bool is_simple(const Type& type) {
    return type.lanes() != 0 && type.lanes() <= kLanes &&
           (type.width == 32 || type.lane_kind == TypeKind::Bool);
}

bool only_moves_lanes(Op op) {
    return op == Op::CompositeExtract || op == Op::CompositeConstruct || op == Op::CompositeInsert ||
           op == Op::VectorShuffle;
}

bool has_float_modes(const Module& module) {
    return std::ranges::any_of(module.annotations, [&](const Annotation& each) {
        if (each.op != Op::ExecutionMode && each.op != Op::ExecutionModeId) return false;
        const spirv::ExecutionMode mode{module.words[each.words.first]};
        return (mode >= spirv::ExecutionMode::DenormPreserve &&
                mode <= spirv::ExecutionMode::RoundingModeRTZ) ||
               mode == spirv::ExecutionMode::FPFastMathDefault;
    });
}

Ref carry_constant(Module& from, Ref constant, Builder& out) {
    const Type type = from.type(from.global(constant).inst.type);
    const Ref carried = carry_type(type, out.module());
    if (from.op(constant) == Op::Undef) return out.module().undef(carried);
    if (const std::optional<std::uint64_t> bits = from.scalar(constant))
        return out.module().constant(carried, *bits);
    Scalars lanes;
    for (Index i = 0; i < type.count; ++i) lanes.at(i) = carry_constant(from, from.element(constant, i), out);
    return join(out, carried, lanes);
}

bool is_simple_constant(Module& module, Ref value) {
    const Type type = module.type(module.global(value).inst.type);
    if (!is_simple(type)) return false;
    for (Index i = 0; type.is_vector() && i < type.count; ++i) {
        const Ref lane = module.element(value, i);
        if (!lane || !is_simple_constant(module, lane)) return false;
    }
    return type.is_vector() || module.scalar(value) || module.op(value) == Op::Undef;
}

}  // namespace

Motion::Motion(Seam& seam, const Accesses& loads, const std::vector<bool>& is_free,
               std::vector<LaneMask>& needed)
    : seam_(seam), view_(seam.consumer.module, seam.consumer.module.functions[seam.consumer.entry()]) {
    const Module& producer = seam.producer.module;
    const Module& consumer = seam.consumer.module;
    const Function& function = view_.function();
    std::vector<Index> first_loads(seam.sources.size());
    for (const Access& load : loads.all) {
        const Leaf& leaf = seam.consumer.inputs.leaves[load.leaf];
        const Index source = seam.sources[load.leaf];
        if (load.function != seam.consumer.entry() || !is_free[load.variable] || source == kNoLeaf ||
            !is_simple(consumer.type(load.type)) ||
            ((leaf.qualifiers | seam.producer.outputs.leaves[source].qualifiers) & (kRelaxed | kSample)) !=
                0 ||
            (seam.interpolates(leaf) && !(producer.fast_math && consumer.fast_math)))
            continue;
        items_.resize(function.size());
        if (first_loads[load.leaf] == 0) first_loads[load.leaf] = load.index;
        const Qualifiers qualifiers = seam.interpolates(leaf) ? leaf.qualifiers & kInterpolation : kFlat;
        items_[load.index] = {Item::Varies, qualifiers, first_loads[load.leaf], &load};
    }
    if (items_.empty() || producer.version < consumer.version || has_float_modes(producer) ||
        has_float_modes(consumer))
        return;
    // Only what every fragment runs, unless it is discarded.
    const auto first_return =
        static_cast<Index>(std::ranges::find(function.code, Op::Return, &Inst::op) - function.code.begin());
    for (Index index = 1; index < first_return; index = function.next(index)) classify(index);
    choose(needed);
}

void Motion::classify(Index index) {
    const Inst& inst = view_.function()[index];
    Item& item = items_[index];
    if (item.load != nullptr || !is_simple(view_.type(Ref::local(index)))) return;
    if (inst.op == Op::Load) {
        if (auto uniform = find_uniform(seam_.consumer, view_, Ref::local(index), seam_.producer,
                                        seam_.options.shared_uniforms)) {
            uniforms_.emplace(index, std::move(*uniform));
            item.kind = Item::Steady;
        }
        return;
    }
    // It will also run for vertices whose values no fragment gets, so it must be defined for any.
    if (inst.effect != Effect::Pure || inst.attrs.pinned() || inst.attrs.has(Attrs::kRelaxed) ||
        spirv::info(inst.op).opcode >= kFirstExtension)
        return;
    SmallVector<Index, 4> varying;
    for (const Ref arg : view_.function().args(index)) {
        if (arg.is_global() ? !is_simple_constant(view_.module(), arg)
                            : arg.is_local() && items_[arg.index()].kind == Item::Stays)
            return;
        if (arg.is_local() && items_[arg.index()].kind == Item::Varies) varying.push_back(arg.index());
    }
    if (varying.empty()) {
        item.kind = Item::Steady;
        return;
    }
    const Qualifiers qualifiers = items_[varying[0]].qualifiers;
    if (std::ranges::any_of(varying, [&](Index each) { return items_[each].qualifiers != qualifiers; }) ||
        (qualifiers != kFlat && !is_linear(index)))
        return;
    item = {Item::Varies, qualifiers, index};
    for (const Index each : varying) items_[group_of(each)].group = index;
}

/// The weights of interpolation sum to 1, so adding a steady value commutes with it too.
bool Motion::is_linear(Index index) const {
    const Inst& inst = view_.function()[index];
    const auto is_steady = [&](Index operand) {
        const Ref arg = view_.arg(Ref::local(index), operand);
        return !arg.is_local() || items_[arg.index()].kind == Item::Steady;
    };
    if (inst.attrs.has(Attrs::kNoContraction)) return false;
    switch (inst.op) {
    case Op::FAdd:
    case Op::FSub:
    case Op::FNegate: return true;
    case Op::FMul:
    case Op::VectorTimesScalar:
    case Op::Dot:
    case Op::GlslFma: return is_steady(0) || is_steady(1);
    case Op::FDiv: return is_steady(1);
    case Op::GlslFMix: return is_steady(2) || (is_steady(0) && is_steady(1));
    default: return only_moves_lanes(inst.op);
    }
}

Index Motion::group_of(Index index) {
    while (items_[index].group != index) index = items_[index].group = items_[items_[index].group].group;
    return index;
}

void Motion::choose(std::vector<LaneMask>& needed) {
    const Function& function = view_.function();
    // What the code that stays reads of the rest.
    std::vector<LaneMask> kept(function.size());
    const auto keep_operands = [&](Index index, LaneMask lanes) {
        for (Index i = 0; i < function[index].count; ++i) {
            const Ref arg = function.args(index)[i];
            if (arg.is_local()) kept[arg.index()] |= analysis::lanes_of_operand(view_, index, i, lanes);
        }
    };
    for (const Index index : function.all()) {
        if (items_[index].kind != Item::Varies) keep_operands(index, needed[index]);
    }
    std::vector<Result> wanted;
    std::map<Index, int> growth;                      // in components, by group
    std::map<Index, std::array<LaneMask, 2>> inputs;  // by the first load of a leaf: before and after
    std::map<Index, Index> first_loads;
    for (Index index = function.size(); index-- > 1;) {
        const Item& item = items_[index];
        if (item.kind != Item::Varies) continue;
        const Type type = view_.type(Ref::local(index));
        const auto own = [&](LaneMask lanes) {
            return static_cast<LaneMask>(type.is_vector() ? lanes & lane_mask(type.count)
                                         : lanes != 0     ? 1
                                                          : 0);
        };
        if (item.load != nullptr) {
            std::array<LaneMask, 2>& lanes =
                inputs[first_loads.try_emplace(item.load->leaf, index).first->second];
            lanes[0] |= static_cast<LaneMask>(own(needed[index]) << item.load->lane.value_or(0));
            lanes[1] |= static_cast<LaneMask>(own(kept[index]) << item.load->lane.value_or(0));
        } else if (own(kept[index]) == 0) {
            continue;
        } else if (type.lane_kind == TypeKind::Bool || analysis::price_of(view_, index) == 0) {
            keep_operands(index, kept[index]);
        } else {
            wanted.push_back({index, own(kept[index]), item.qualifiers});
            growth[group_of(index)] += std::popcount(wanted.back().lanes);
        }
    }
    for (const auto& [load, lanes] : inputs)
        growth[group_of(load)] += std::popcount(lanes[1]) - std::popcount(lanes[0]);
    std::erase_if(wanted, [&](const Result& each) { return growth[group_of(each.index)] > 0; });
    results.assign(wanted.rbegin(), wanted.rend());
    for (const Result& result : results) items_[result.index].moves = true;
    for (Index index = function.size(); index-- > 1;) {
        if (!items_[index].moves) continue;
        for (const Ref arg :
             items_[index].load == nullptr && !uniforms_.contains(index) ? function.args(index) : RefSpan()) {
            if (arg.is_local()) items_[arg.index()].moves = true;
        }
        if (items_[index].load != nullptr) needed[index] = kept[index];
    }
}

std::vector<Ref> Motion::compute(Builder& out, const std::function<Scalars(Index)>& output) const {
    if (results.empty()) return {};
    const Function& function = view_.function();
    std::vector<Ref> values(function.size());
    for (const Index index : function.all()) {
        const Item& item = items_[index];
        if (!item.moves) continue;
        const Ref type = carry_type(view_.type(Ref::local(index)), out.module());
        if (item.load != nullptr) {
            Scalars lanes = output(seam_.sources[item.load->leaf]);
            lanes[0] = lanes.at(item.load->lane.value_or(0));
            values[index] = join(out, type, lanes);
        } else if (const auto uniform = uniforms_.find(index); uniform != uniforms_.end()) {
            values[index] = load_uniform(out, uniform->second);
        } else {
            Refs args;
            for (const Ref arg : function.args(index)) {
                args.push_back(arg.is_local()    ? values[arg.index()]
                               : arg.is_global() ? carry_constant(view_.module(), arg, out)
                                                 : out.module().literal(view_.module().word(arg)));
            }
            values[index] = out.emit(function[index].op, type, args, function[index].attrs);
        }
    }
    std::vector<Ref> computed;
    for (const Result& result : results) computed.push_back(values[result.index]);
    return computed;
}

}  // namespace whittle::link
