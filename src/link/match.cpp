// "Interface Matching" and "Location and Component Assignment" in the Vulkan specification.
#include "link/stage.hpp"

namespace whittle::link {

using namespace ir;

namespace {

bool overlap(const Leaf& a, const Leaf& b) {
    const auto first = [](const Leaf& leaf) {
        return std::uint64_t{leaf.location} * kLanes + leaf.component;
    };
    return first(a) < first(b) + b.components && first(b) < first(a) + a.components;
}

std::string slot_of(const Leaf& leaf) {
    return "location " + std::to_string(leaf.location) +
           (leaf.component != 0 ? ", component " + std::to_string(leaf.component) : "");
}

std::string quoted(const Stage& stage, const Interface& side, Index leaf) {
    return '\'' + stage.name_of(side, leaf) + '\'';
}

void refuse_overlaps(Stage& stage, const Interface& side, const Reporter& reporter) {
    for (Index i = 0; i < side.leaves.size(); ++i) {
        for (Index k = 0; k < i; ++k) {
            if (!overlap(side.leaves[i], side.leaves[k])) continue;
            throw Error(reporter.about(Severity::Error, stage, side, i,
                                       quoted(stage, side, i) + " at " + slot_of(side.leaves[i]) +
                                           " overlaps " + quoted(stage, side, k) + " (" +
                                           reporter.place(stage, side, k) + ')'));
        }
    }
}

/// With maintenance4, an output vector may be longer than the input. Linking cuts it short.
bool is_longer_vector(const Type& output, const Type& input) {
    return output.is_vector() && input.is_vector() && output.count > input.count &&
           output.lane_kind == input.lane_kind && output.width == input.width &&
           output.is_signed == input.is_signed;
}

/// Empty if the two match.
std::string mismatch(const Seam& seam, Index input, Index output, const Reporter& reporter) {
    const Leaf& in = seam.consumer.inputs.leaves[input];
    const Leaf& out = seam.producer.outputs.leaves[output];
    const auto other = [&] {
        return "the output " + quoted(seam.producer, seam.producer.outputs, output) + " (" +
               reporter.place(seam.producer, seam.producer.outputs, output) + ')';
    };
    if (in.location != out.location || in.component != out.component || in.position != out.position)
        return "overlaps only a part of " + other();
    const std::string wanted = spell_type(seam.consumer.module, in.declared);
    const std::string given = spell_type(seam.producer.module, out.declared);
    if (wanted != given &&
        !is_longer_vector(seam.producer.module.type(out.declared), seam.consumer.module.type(in.declared)))
        return "is " + wanted + ", but " + other() + " is " + given;
    for (const auto& [qualifier, word] : {std::pair(kPatch, "per patch"), {kPerPrimitive, "per primitive"}}) {
        if (((in.qualifiers ^ out.qualifiers) & qualifier) == 0) continue;
        return (in.qualifiers & qualifier) != 0 ? std::string("is ") + word + ", but " + other() + " is not"
                                                : std::string("is not ") + word + ", but " + other() + " is";
    }
    return {};
}

std::string missing(const Seam& seam, Index input, const Reporter& reporter) {
    const Interface& outputs = seam.producer.outputs;
    std::string text = "has no output in " + seam.producer.name;
    for (Index i = 0; i < outputs.leaves.size(); ++i) {
        if (seam.producer.name_of(outputs, i) == seam.consumer.name_of(seam.consumer.inputs, input))
            return text + ": the one of that name (" + reporter.place(seam.producer, outputs, i) +
                   ") is at " + slot_of(outputs.leaves[i]);
    }
    return text;
}

}  // namespace

void match(Seam& seam, const Reporter& reporter) {
    const Interface& inputs = seam.consumer.inputs;
    const Interface& outputs = seam.producer.outputs;
    refuse_overlaps(seam.producer, outputs, reporter);
    refuse_overlaps(seam.consumer, inputs, reporter);
    seam.sources.assign(inputs.leaves.size(), kNoLeaf);
    std::optional<std::vector<LaneMask>> read;
    std::vector<Index> reported;  // the first leaves of variables and block members
    for (Index i = 0; i < inputs.leaves.size(); ++i) {
        const Leaf& in = inputs.leaves[i];
        const auto out =
            std::ranges::find_if(outputs.leaves, [&](const Leaf& each) { return overlap(in, each); });
        const auto source = static_cast<Index>(out - outputs.leaves.begin());
        const std::string cause =
            out == outputs.leaves.end() ? missing(seam, i, reporter) : mismatch(seam, i, source, reporter);
        if (cause.empty()) seam.sources[i] = source;
        const Index first = i - in.position;
        if (cause.empty() || std::ranges::count(reported, first) != 0) continue;
        reported.push_back(first);

        Module& module = seam.consumer.module;
        std::vector<std::vector<LaneMask>> needed;
        if (!read) read = read_lanes(module, inputs, Accesses(module, inputs), needed);
        const bool is_read =
            std::ranges::any_of(std::span(*read).subspan(first, count_leaves(module, in.declared)),
                                [](LaneMask lanes) { return lanes != 0; });
        const bool stays = is_read || seam.consumer.level == Level::None;
        reporter.diagnostics.push_back(
            reporter.about(stays ? Severity::Error : Severity::Warning, seam.consumer, inputs, i,
                           "the input " + quoted(seam.consumer, inputs, i) + " at " + slot_of(in) + ' ' +
                               cause + (stays ? "" : "; nothing reads it")));
    }
}

void refuse_unmatched(Seam& seam, const Reporter& reporter) {
    const Interface& inputs = seam.consumer.inputs;
    for (Index i = 0; i < inputs.leaves.size(); ++i) {
        const Ref variable = inputs.variables[inputs.leaves[i].variable].ref;
        if (seam.sources[i] != kNoLeaf || !seam.consumer.module.global(variable).is_kept) continue;
        throw Error(reporter.about(Severity::Error, seam.consumer, inputs, i,
                                   "the input " + quoted(seam.consumer, inputs, i) + " at " +
                                       slot_of(inputs.leaves[i]) + " matches no output of " +
                                       seam.producer.name + ", and its variable cannot be dropped"));
    }
}

bool Seam::can_split(Index input) const {
    const auto can = [](const Stage& stage, const Interface& side, Index leaf) {
        const Type type = stage.module.type(side.leaves[leaf].type);
        return !side.variables[side.leaves[leaf].variable].is_fixed && !type.is_storage_only &&
               type.width <= 32;
    };
    return can(consumer, consumer.inputs, input) &&
           (sources[input] == kNoLeaf || can(producer, producer.outputs, sources[input]));
}

Diagnostic Reporter::about(Severity severity, Stage& stage, const Interface& side, Index leaf,
                           std::string message) const {
    const Index variable = side.leaves[leaf].variable;
    std::pair<std::string, std::uint32_t> at;
    if (locate) at = locate(stage.number, name_of(stage.decorations(), side.variables[variable]));
    // A module has no line for a declaration, but it may have one for a use.
    for (const Access& access : at.second == 0 ? Accesses(stage.module, side).all : std::vector<Access>()) {
        if (access.variable == variable && at.second == 0)
            at = stage.decorations().place(stage.module.functions[access.function][access.index].location);
    }
    return {severity, std::move(message), at.second != 0 ? at.first : stage.name, at.second};
}

std::string Reporter::place(Stage& stage, const Interface& side, Index leaf) const {
    const Diagnostic at = about(Severity::Note, stage, side, leaf, {});
    return at.line != 0 ? at.file + ':' + std::to_string(at.line) : at.file;
}

}  // namespace whittle::link
