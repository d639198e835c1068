// A varying that holds a constant or a uniform becomes that value in the stage that reads it.
//
//   flat out int n;  n = 4;    ...    flat in int n;  use(n);   =>   use(4);
//
// Vulkan does not bound the error of interpolation, so equal values at the vertices need not give that value
// between them. Zero does, whatever the weights are.
#include "link/values.hpp"

#include "link/uniforms.hpp"

#include <cmath>

namespace whittle::link {

using namespace ir;

namespace {

constexpr int kLongestTrace = 64;

Path literals(const View& view, Ref value, Index first) {
    Path path;
    for (const Ref literal : view.args(value, first)) path.push_back(view.module().word(literal));
    return path;
}

/// The part of a vector that is made of scalars and vectors.
std::optional<Source> lane_among(const View& view, RefSpan parts, Index lane) {
    for (const Ref part : parts) {
        const Type type = view.type(part);
        if (lane < type.lanes()) return Source{part, type.is_vector() ? Path{lane} : Path{}};
        lane -= type.lanes();
    }
    return std::nullopt;
}

std::optional<Source> step_back(const View& view, const Source& source) {
    const Ref whole = source.whole;
    const Path& path = source.path;
    if (view.attrs(whole).extra != 0) return std::nullopt;
    if (view.op(whole) == Op::CompositeExtract) {
        Source outer{view.arg(whole, 0), literals(view, whole, 1)};
        outer.path.append(path);
        return outer;
    }
    if (path.empty()) return std::nullopt;
    const auto inner = [&](Ref part, std::size_t taken) {
        return Source{part, Path(std::span(path).subspan(taken))};
    };
    switch (view.op(whole)) {
    case Op::CompositeConstruct:
        return view.type(whole).is_vector() ? lane_among(view, view.args(whole), path[0])
                                            : inner(view.arg(whole, path[0]), 1);
    case Op::VectorShuffle:
        return lane_among(view, Refs{view.arg(whole, 0), view.arg(whole, 1)},
                          view.module().word(view.arg(whole, 2 + path[0])));
    case Op::CompositeInsert: {
        const Path at = literals(view, whole, 2);
        const bool is_within = at.size() <= path.size() && std::equal(at.begin(), at.end(), path.begin());
        return is_within ? inner(view.arg(whole, 0), at.size()) : inner(view.arg(whole, 1), 0);
    }
    default:
        const Ref element = view.module().element(whole, path[0]);
        return element ? std::optional(inner(element, 1)) : std::nullopt;
    }
}

Source trace(const View& view, Source source) {
    for (int i = 0; i < kLongestTrace; ++i) {
        std::optional<Source> earlier = step_back(view, source);
        if (!earlier) break;
        source = std::move(*earlier);
    }
    return source;
}

void note_store(const View& view, const Access& access, const Write& store, Ref type_ref, Index& leaf,
                std::vector<std::vector<Write>>& writes) {
    const Type type = view.module().type(type_ref);
    for (Index i = 0; i < (type.is_aggregate() ? type.count : type.lanes()); ++i) {
        Write part = store;
        if (type.is_aggregate() || type.is_vector()) part.source.path.push_back(i);
        if (type.is_aggregate()) {
            note_store(view, access, part, view.module().element_type(type_ref, i), leaf, writes);
            continue;
        }
        part.source = trace(view, part.source);
        std::vector<Write>& list = writes[kLanes * leaf + access.lane.value_or(i)];
        if (part.stretch == 0) list.clear();
        list.push_back(std::move(part));
    }
    if (!type.is_aggregate()) ++leaf;
}

/// What a lane is replaced with.
struct Value {
    std::optional<std::uint64_t> bits;
    std::optional<UniformPath> uniform;
    Index lane = 0;  ///< of that
};

class Substituter : public AccessRewriter {
public:
    Substituter(Builder& out, const Function& source, const Accesses& accesses,
                const std::vector<bool>& chosen, const std::vector<Value>& values)
        : AccessRewriter(out, source, accesses, chosen), values_(values) {}

private:
    void read(const Access& /*access*/, Index leaf, Scalars& lanes) override {
        for (Index i = 0; i < kLanes; ++i) {
            const Value& value = values_[kLanes * leaf + i];
            if (lanes[i] && value.bits) lanes[i] = module_.constant(out_.type_of(lanes[i]), *value.bits);
            if (lanes[i] && value.uniform)
                lanes[i] = split(out_, load_uniform(out_, *value.uniform)).at(value.lane);
        }
    }

    const std::vector<Value>& values_;
};

class ValueFinder {
public:
    explicit ValueFinder(Seam& seam)
        : stores(seam.producer.module, seam.producer.outputs),
          values(seam.consumer.inputs.lane_count()),
          seam_(seam),
          writes_(find_writes(seam.producer, stores)) {}

    /// Says whether a lane of the input may be replaced.
    bool find(Index input) {
        const Leaf& leaf = seam_.consumer.inputs.leaves[input];
        const Index first = kLanes * seam_.sources[input];
        const std::span<Value> own = std::span(values).subspan(std::size_t{kLanes} * input, leaf.lanes);
        // One load of a uniform may take the place of the input's, but two may not.
        Ref loaded;
        bool needs_more = false;
        for (Index i = 0; i < leaf.lanes; ++i) {
            own[i] = value_of(writes_[first + i]);
            if (own[i].bits) continue;
            const Ref whole = writes_[first + i][0].source.whole;
            needs_more |= !own[i].uniform || (loaded && loaded != whole);
            loaded = whole;
        }
        bool found = false;
        for (Index i = 0; i < leaf.lanes; ++i) {
            Value& value = own[i];
            if (needs_more) value.uniform.reset();
            if (!value.bits && !value.uniform) continue;
            Fate& fate = seam_.fates[first + i];
            const std::string what = value.bits ? "a constant" : "a uniform";
            if (survives(leaf, value)) {
                fate.text = writes_[first + i].empty() ? "is never written, and becomes 0"
                                                       : "is " + what + ", and becomes that";
                found = true;
            } else {
                fate.remark = "it is " + what + ", but interpolation may change it unless it is flat";
                value = {};
            }
        }
        return found;
    }

    const Accesses stores;
    std::vector<Value> values;  ///< by the consumer's lane

private:
    /// Where nothing is written the value is undefined, so it may as well be what is written elsewhere.
    Value value_of(const std::vector<Write>& writes) const {
        if (writes.empty()) return {0, {}};
        const Write& first = writes[0];
        if (!std::ranges::all_of(writes, [&](const Write& each) {
                return each.source == first.source &&
                       (first.source.whole.is_global() || each.function == first.function);
            }))
            return {};
        Module& module = seam_.producer.module;
        // A descriptor that the producer may not reach may be unbound.
        if (!first.source.whole.is_local() || !first.is_sure) return {module.scalar(first.source.whole), {}};
        return {{},
                find_uniform(seam_.producer, View(module, module.functions[first.function]),
                             first.source.whole, seam_.consumer, seam_.options.shared_uniforms),
                first.source.path.empty() ? 0 : first.source.path[0]};
    }

    bool survives(const Leaf& input, const Value& value) const {
        if (!seam_.interpolates(input) || value.bits == 0U) return true;
        const Module& module = seam_.consumer.module;
        return module.fast_math &&
               std::isfinite(decode_float(value.bits.value_or(0), module.type(input.type).width));
    }

    Seam& seam_;
    std::vector<std::vector<Write>> writes_;
};

}  // namespace

std::vector<std::vector<Write>> find_writes(Stage& stage, const Accesses& accesses) {
    std::vector<std::vector<Write>> writes(stage.outputs.lane_count());
    const bool last_store_wins =
        (stage.model == ExecutionModel::Vertex || stage.model == ExecutionModel::TessellationEvaluation) &&
        std::ranges::all_of(accesses.all,
                            [&](const Access& access) { return access.function == stage.entry(); });
    auto access = accesses.all.begin();
    for (Index number = 0; number < stage.module.functions.size(); ++number) {
        const Function& function = stage.module.functions[number];
        const View view(stage.module, function);
        Index stretch = 1;
        Index depth = 0;
        bool may_have_left = number != stage.entry();
        for (Index index = 1; access != accesses.all.end() && access->function == number; ++index) {
            const Inst& inst = function[index];
            if (inst.effect >= Effect::Writes && inst.op != Op::Store) ++stretch;
            if (opens_construct(inst.op)) ++depth;
            if (inst.op == Op::End) --depth;
            may_have_left |= inst.op == Op::Return;
            if (access->index != index) continue;
            const bool is_sure = depth == 0 && !may_have_left;
            if (Index leaf = access->leaf; access->is_store) {
                const Write store{number,
                                  is_sure && last_store_wins ? 0 : stretch,
                                  access->vertex,
                                  {function.args(index)[1], {}},
                                  is_sure};
                note_store(view, *access, store, access->type, leaf, writes);
            }
            ++access;
        }
    }
    return writes;
}

bool pass_values(Seam& seam) {
    Stage& consumer = seam.consumer;
    if (consumer.keeps_values()) return false;
    ValueFinder finder(seam);
    std::vector<bool> chosen(consumer.inputs.variables.size());
    std::optional<Accesses> loads;
    std::vector<LaneMask> read;
    bool changes = false;
    for (Index i = 0; i < seam.sources.size(); ++i) {
        const Index source = seam.sources[i];
        if (source == kNoLeaf || !seam.can_split(i) ||
            finder.stores.usage[seam.producer.outputs.leaves[source].variable].is_irregular ||
            !finder.find(i))
            continue;
        std::vector<std::vector<LaneMask>> needed;
        if (!loads)
            read = read_lanes(consumer.module, consumer.inputs,
                              loads.emplace(consumer.module, consumer.inputs), needed);
        const Leaf& leaf = consumer.inputs.leaves[i];
        // The other members of a block must be taken apart with it.
        const bool can_change = !loads->usage[leaf.variable].is_irregular &&
                                std::ranges::all_of(consumer.inputs.variables[leaf.variable].leaves,
                                                    [&](Index each) { return seam.can_split(each); });
        for (Index lane = 0; lane < leaf.lanes; ++lane) {
            const Value& value = finder.values[kLanes * i + lane];
            if (can_change && (read[i] >> lane & 1) != 0 && (value.bits || value.uniform)) {
                changes = chosen[leaf.variable] = true;
            } else {
                seam.fates[kLanes * source + lane].text.clear();
            }
        }
    }
    if (changes && loads) consumer.rewrite<Substituter>(*loads, chosen, finder.values);
    return changes;
}

}  // namespace whittle::link
