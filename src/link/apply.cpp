// Rewrites two stages to use the varyings of a plan.
//
// A stage that owns its outputs gathers them, and writes each location whole when a vertex is done. Those of
// a tessellation control or mesh shader are shared, so each keeps a variable of its own, and its stores.
#include "link/plan.hpp"

#include <set>

namespace whittle::link {

using namespace ir;
using spirv::Decoration;

namespace {

Ref type_in(Module& module, const Piece& piece) {
    return module.vector_type(carry_type(piece.scalar, module), static_cast<Index>(piece.channels.size()));
}

Ref cast(Builder& out, Ref value, Ref type) {
    return out.type_of(value) == type ? value : out.emit(Op::Bitcast, type, {value});
}

/// To a new variable, or to one vertex and lane of it.
Ref pointer_to(Builder& out, Ref variable, Ref type, Ref vertex, std::optional<Index> lane = {}) {
    Module& module = out.module();
    Refs chain{variable};
    if (vertex) chain.push_back(vertex);
    if (lane) chain.push_back(module.index_constant(*lane));
    if (chain.size() == 1) return variable;
    return out.emit(Op::AccessChain,
                    module.pointer_type(out.type(variable).storage, lane ? module.lane_type(type) : type),
                    chain);
}

class InputRewriter : public AccessRewriter {
public:
    InputRewriter(Builder& out, const Function& source, const Accesses& loads, const Plan& plan,
                  const Stage& stage)
        : AccessRewriter(out, source, loads, plan.free_inputs),
          plan_(plan),
          is_entry_(module_.global(source.self).bits == stage.entry()) {}

private:
    void visit(Index index) override {
        const auto result = is_entry_ ? plan_.results.find(index) : plan_.results.end();
        if (result == plan_.results.end()) return AccessRewriter::visit(index);
        Scalars lanes;
        for (Index i = 0; i < kLanes; ++i)
            lanes[i] = fetch(result->second[i], module_.lane_type(source_[index].type), {});
        define(index, join(out_, source_[index].type, lanes));
    }

    void read(const Access& access, Index leaf, Scalars& lanes) override {
        for (Index i = 0; i < kLanes; ++i) {
            if (lanes[i])
                lanes[i] =
                    fetch(plan_.channel_of_input[kLanes * leaf + i], out_.type_of(lanes[i]), access.vertex);
        }
    }

    Ref fetch(Index number, Ref type, Ref vertex) {
        if (number == kNoChannel) return {};
        const Channel& channel = plan_.channels[number];
        const Slot& slot = plan_.slots[channel.slot];
        const Ref whole = type_in(module_, slot.held);
        const Attrs attrs{0, (slot.held.kind.input & kRelaxed) != 0 ? Attrs::kRelaxed : std::uint8_t{0}};
        const Ref value = out_.emit(
            Op::Load, whole, {pointer_to(out_, slot.input, whole, vertex ? map(vertex) : Ref())}, attrs);
        return cast(out_, slot.held.channels.size() == 1 ? value : out_.extract(value, channel.slot_lane),
                    type);
    }

    const Plan& plan_;
    bool is_entry_;
};

class OutputRewriter : public AccessRewriter {
public:
    OutputRewriter(Builder& out, const Function& source, const Accesses& stores, const Plan& plan,
                   const Stage& stage, const Motion* motion)
        : AccessRewriter(out, source, stores, plan.free_outputs),
          plan_(plan),
          stage_(stage),
          motion_(motion) {
        if (!plan.gathers || module_.global(source.self).bits != stage.entry()) return;
        vars_.resize(stage.outputs.lane_count());
        for (Index i = 0; i < stage.outputs.leaves.size(); ++i) {
            const Leaf& leaf = stage.outputs.leaves[i];
            // A relaxed phi would make NVIDIA's driver round a value that it passes on as it is.
            for (Index lane = 0; lane < leaf.lanes && plan.free_outputs[leaf.variable]; ++lane)
                vars_[kLanes * i + lane] = out.make_var(module_.lane_type(leaf.type));
        }
    }

private:
    void visit(Index index) override {
        const Op op = source_[index].op;
        if (!vars_.empty() && op == Op::Loop)
            return copy_loop(index, assigned_in({index, source_.end_of(index)}));
        if (!vars_.empty() && op == (stage_.model == ExecutionModel::Geometry ? Op::EmitVertex : Op::Return))
            flush();
        AccessRewriter::visit(index);
    }

    std::vector<Var> assigned_in(Range range) const {
        std::set<Var> assigned;
        for (const Index index : range) {
            const Access* access = accesses_[index];
            if (access == nullptr || !access->is_store) continue;
            const auto first = vars_.begin() + std::ptrdiff_t{kLanes} * access->leaf;
            assigned.insert(first, first + std::ptrdiff_t{kLanes} * count_leaves(module_, access->type));
        }
        assigned.erase(Var{});
        return {assigned.begin(), assigned.end()};
    }

    Scalars held_by(Index leaf) {
        Scalars lanes;
        for (Index i = 0; i < stage_.outputs.leaves[leaf].lanes; ++i)
            lanes[i] = out_.get(vars_[kLanes * leaf + i]);
        return lanes;
    }

    void read(const Access& /*access*/, Index leaf, Scalars& lanes) override { lanes = held_by(leaf); }

    void write(const Access& access, Index leaf, const Scalars& lanes) override {
        for (Index i = 0; i < kLanes && plan_.gathers; ++i) {
            if (lanes[i]) out_.set(vars_[kLanes * leaf + i], lanes[i]);
        }
        for (const Slot& slot : plan_.gathers ? std::span<const Slot>() : plan_.slots) {
            if (plan_.channels[slot.held.channels[0]].number != leaf) continue;
            Scalars kept;
            for (const Index number : slot.held.channels)
                kept.at(plan_.channels[number].slot_lane) = lanes.at(plan_.channels[number].lane);
            const auto first = static_cast<Index>(
                std::ranges::find_if(kept, [](Ref each) { return static_cast<bool>(each); }) - kept.begin());
            if (first == kLanes) continue;
            const Ref type = type_in(module_, slot.held);
            const bool is_part = access.lane && slot.held.channels.size() > 1;
            const Ref pointer =
                pointer_to(out_, slot.output, type, access.vertex ? map(access.vertex) : Ref(),
                           is_part ? std::optional(first) : std::nullopt);
            out_.emit(Op::Store, {}, {pointer, is_part ? kept[first] : join(out_, type, kept)});
        }
    }

    void flush() {
        const std::vector<Ref> results =
            motion_ != nullptr ? motion_->compute(out_, [this](Index leaf) { return held_by(leaf); })
                               : std::vector<Ref>();
        for (const Slot& slot : plan_.slots) {
            const Ref type = type_in(module_, slot.held);
            Scalars lanes;
            for (const Index number : slot.held.channels) {
                const Channel& channel = plan_.channels[number];
                const Ref value = channel.is_result ? split(out_, results[channel.number]).at(channel.lane)
                                                    : out_.get(vars_[kLanes * channel.number + channel.lane]);
                if (out_.op(value) != Op::Undef)
                    lanes.at(channel.slot_lane) = cast(out_, value, module_.lane_type(type));
            }
            if (lanes != Scalars{}) out_.emit(Op::Store, {}, {slot.output, join(out_, type, lanes)});
        }
    }

    const Plan& plan_;
    const Stage& stage_;
    const Motion* motion_;
    std::vector<Var> vars_;  ///< by lane, if the outputs are gathered
};

void annotate(Module& module, Op op, Ref target, spirv::WordSpan words) {
    const auto first = static_cast<Index>(module.words.size());
    module.words.insert(module.words.end(), words.begin(), words.end());
    module.annotations.push_back({op, target, {first, static_cast<Index>(module.words.size())}, {}});
}

Ref declare(Module& module, const Slot& slot, StorageClass storage, Qualifiers qualifiers,
            const std::string& name) {
    Ref type = type_in(module, slot.held);
    if (const Ref vertices =
            storage == StorageClass::Input ? slot.held.input_vertices : slot.held.output_vertices) {
        // An array that the module has already may have a stride.
        type = module.add(Op::TypeArray, {}, Refs{type, vertices});
        module.describe_type(type);
    }
    const Ref variable = module.add(Op::Variable, module.pointer_type(storage, type),
                                    Refs{Ref::literal(static_cast<Index>(storage))});
    module.global(variable).is_kept = true;
    module.entry_points[0].interface.push_back(variable);
    const auto decorate = [&](Decoration kind, auto... operands) {
        annotate(module, Op::Decorate, variable, std::array{static_cast<std::uint32_t>(kind), operands...});
    };
    decorate(Decoration::Location, slot.location);
    if (slot.component != 0) decorate(Decoration::Component, slot.component);
    for (const auto& [qualifier, kind] : kQualifiers) {
        if ((qualifiers & qualifier) != 0) decorate(kind);
    }
    spirv::Words text;
    spirv::append_string(text, name);
    if (!name.empty()) annotate(module, Op::Name, variable, text);
    return variable;
}

/// Drops each store to these variables, whatever its indices are.
class StoreDropper : public Rewriter {
public:
    StoreDropper(Builder& out, const Function& source, const Refs& variables)
        : Rewriter(out, source), variables_(variables) {}

private:
    void visit(Index index) override {
        if (source_[index].op != Op::Store ||
            std::ranges::count(variables_, in_.root(source_.args(index)[0])) == 0)
            copy(index);
    }

    const Refs& variables_;
};

/// "normal_fog", of the names that the producer has for what the slot holds.
std::string slot_name(const Plan& plan, const Slot& slot, const Stage& producer) {
    std::string name;
    Index last = kNoLeaf;
    for (const Index number : slot.held.channels) {
        const Channel& channel = plan.channels[number];
        if (channel.is_result)
            return name + (name.empty() ? "" : "_") + "computed" + std::to_string(slot.location);
        if (std::exchange(last, channel.number) == channel.number) continue;
        if (name_of(producer.decorations(),
                    producer.outputs.variables[producer.outputs.leaves[last].variable])
                .empty())
            return {};
        name += (name.empty() ? "" : "_") + producer.name_of(producer.outputs, last);
    }
    std::erase(name, ']');
    std::ranges::replace_if(
        name, [](char letter) { return letter == '.' || letter == '['; }, '_');
    return name;
}

}  // namespace

void apply(Plan& plan, Seam& seam, const Accesses& stores, const Accesses& loads, const Motion* motion) {
    Stage& producer = seam.producer;
    Stage& consumer = seam.consumer;
    for (Slot& slot : plan.slots) {
        const std::string name = slot_name(plan, slot, producer);
        const Qualifiers invariant = slot.held.is_invariant ? kInvariant : 0;
        slot.output =
            declare(producer.module, slot, StorageClass::Output, slot.held.kind.output | invariant, name);
        slot.input =
            declare(consumer.module, slot, StorageClass::Input, slot.held.kind.input | invariant, name);
    }
    // The moved work is copied from the consumer as it is now.
    producer.rewrite<OutputRewriter>(stores, plan, producer, motion);
    if (!plan.dropped.empty()) producer.rewrite<StoreDropper>(plan.dropped);
    consumer.rewrite<InputRewriter>(loads, plan, consumer);
    for (const Ref variable : plan.dropped) producer.module.global(variable).is_kept = false;
    for (Index i = 0; i < producer.outputs.variables.size(); ++i) {
        if (plan.free_outputs[i]) producer.module.global(producer.outputs.variables[i].ref).is_kept = false;
    }
    for (Index i = 0; i < consumer.inputs.variables.size(); ++i) {
        if (plan.free_inputs[i]) consumer.module.global(consumer.inputs.variables[i].ref).is_kept = false;
    }
}

}  // namespace whittle::link
