// What the pipeline's state allows at its two ends: vertex attributes that are absent, and colours that reach
// no attachment.
#include "link/stage.hpp"

namespace whittle::link {

using namespace ir;

namespace {

constexpr Index kAlpha = 3;

bool has_plain_scalars(const Stage& stage, const Interface& side, const Variable& variable) {
    return std::ranges::none_of(variable.leaves, [&](Index leaf) {
        return stage.module.type(side.leaves[leaf].type).is_storage_only;
    });
}

class AttributeFiller : public AccessRewriter {
public:
    AttributeFiller(Builder& out, const Function& source, const Accesses& accesses,
                    const std::vector<bool>& chosen, const Interface& inputs,
                    const std::vector<bool>& is_absent)
        : AccessRewriter(out, source, accesses, chosen), inputs_(inputs), is_absent_(is_absent) {}

private:
    void read(const Access& /*access*/, Index number, Scalars& lanes) override {
        const Leaf& leaf = inputs_.leaves[number];
        const Type type = module_.type(leaf.type);
        const std::uint64_t one = type.lane_kind == TypeKind::Float ? encode_float(1, type.width) : 1;
        const Index first = type.width == 64 ? leaf.component / 2 : leaf.component;
        for (Index i = 0; i < leaf.lanes && is_absent_[number]; ++i)
            lanes[i] = module_.constant(module_.lane_type(leaf.type), first + i == kAlpha ? one : 0);
    }

    const Interface& inputs_;
    const std::vector<bool>& is_absent_;
};

class ColorMasker : public AccessRewriter {
public:
    ColorMasker(Builder& out, const Function& source, const Accesses& accesses,
                const std::vector<bool>& chosen, const Interface& outputs, const std::vector<LaneMask>& kept)
        : AccessRewriter(out, source, accesses, chosen), outputs_(outputs), kept_(kept) {}

private:
    void read(const Access& /*access*/, Index /*leaf*/, Scalars& /*lanes*/) override {}

    void write(const Access& access, Index number, const Scalars& given) override {
        const Leaf& leaf = outputs_.leaves[number];
        if ((kept_[number] & (access.lane ? 1U << *access.lane : ~0U)) == 0) return;
        // The peephole would fill an undefined lane with what was there before.
        Scalars lanes;
        for (Index i = 0; i < leaf.lanes; ++i)
            lanes[i] = (kept_[number] >> i & 1) != 0 ? given[i] : module_.zero(module_.lane_type(leaf.type));
        Refs chain{outputs_.variables[leaf.variable].ref};
        for (const Index index : leaf.path) chain.push_back(module_.index_constant(index));
        if (access.lane) chain.push_back(module_.index_constant(*access.lane));
        const Ref value = access.lane ? lanes.at(*access.lane) : join(out_, leaf.type, lanes);
        const Ref pointer = module_.pointer_type(StorageClass::Output, out_.type_of(value));
        out_.emit(Op::Store, {},
                  {chain.size() == 1 ? chain[0] : out_.emit(Op::AccessChain, pointer, chain), value});
    }

    const Interface& outputs_;
    const std::vector<LaneMask>& kept_;
};

}  // namespace

void drop_attributes(Stage& stage, const LinkOptions& options, const Reporter& reporter) {
    const Interface& inputs = stage.inputs;
    if (!inputs.is_known)
        throw Unsupported({Severity::Error, "the locations of its vertex inputs are not known", stage.name});
    const Accesses accesses(stage.module, inputs);
    std::vector<bool> is_absent(inputs.leaves.size());
    std::vector<bool> chosen(inputs.variables.size());
    for (Index i = 0; i < inputs.leaves.size(); ++i) {
        const Leaf& leaf = inputs.leaves[i];
        is_absent[i] = std::ranges::count(options.absent_attributes, leaf.location) != 0;
        if (!is_absent[i]) continue;
        chosen[leaf.variable] = true;
        if (accesses.usage[leaf.variable].is_irregular ||
            !has_plain_scalars(stage, inputs, inputs.variables[leaf.variable]))
            throw Error(reporter.about(
                Severity::Error, stage, inputs, i,
                '\'' + stage.name_of(inputs, i) +
                    "' cannot be absent: it is indexed by a variable, or its type is only for storage"));
    }
    if (std::ranges::count(chosen, true) == 0) return;
    stage.rewrite<AttributeFiller>(accesses, chosen, inputs, is_absent);
    for (const Variable& variable : inputs.variables)
        stage.module.global(variable.ref).is_kept =
            !std::ranges::all_of(variable.leaves, [&](Index leaf) { return is_absent[leaf]; });
}

void mask_colors(Stage& stage, const LinkOptions& options) {
    const Interface& outputs = stage.outputs;
    if (!options.color_masks || !outputs.is_known || stage.runs_per_sample) return;
    const Accesses accesses(stage.module, outputs);
    // A second source may blend with any channel of the first.
    const bool has_fixed = std::ranges::any_of(outputs.variables, &Variable::is_fixed);
    std::vector<LaneMask> kept;
    std::vector<bool> chosen(outputs.variables.size());
    for (const Leaf& leaf : outputs.leaves) {
        std::uint32_t mask =
            leaf.location < options.color_masks->size() ? (*options.color_masks)[leaf.location] : 0;
        // Alpha weighs the other channels, and that of location 0 may become coverage.
        if (!options.no_blending && (mask != 0 || leaf.location == 0)) mask |= 1U << kAlpha;
        kept.push_back(static_cast<LaneMask>(mask >> leaf.component & lane_mask(leaf.lanes)));
        const Usage& usage = accesses.usage[leaf.variable];
        if (kept.back() != lane_mask(leaf.lanes) && !has_fixed && !usage.is_read && !usage.is_irregular &&
            leaf.components == leaf.lanes &&
            has_plain_scalars(stage, outputs, outputs.variables[leaf.variable]))
            chosen[leaf.variable] = true;
    }
    if (std::ranges::count(chosen, true) != 0) stage.rewrite<ColorMasker>(accesses, chosen, outputs, kept);
}

}  // namespace whittle::link
