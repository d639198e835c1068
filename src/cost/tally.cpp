#include "cost/tally.hpp"

#include "analysis/assumed.hpp"
#include "analysis/uniformity.hpp"

namespace whittle::cost {

using analysis::Uniformity;

void Counts::add(const Counts& other) {
    for (std::size_t kind = 0; kind < of_kind.size(); ++kind) of_kind[kind] += other.of_kind[kind];
    divergent_branches += other.divergent_branches;
    total += other.total;
    same_for_job += other.same_for_job;
    same_for_workgroup += other.same_for_workgroup;
    total_with_idle_lanes += other.total_with_idle_lanes;
}

Profile tally(const check::Shader& shader, const exec::Program& program, const exec::Outcome& outcome) {
    ir::Module& module = program.module();
    const ir::Decorations decorations(module);
    const std::vector<analysis::Uniformities> uniformities = analysis::find_uniformities(module, decorations);
    std::vector<std::vector<bool>> is_assumed;
    for (const ir::Function& function : module.functions)
        is_assumed.push_back(analysis::find_assumed_code({module, function}));

    Profile profile;
    profile.name = shader.name;
    profile.invocations = outcome.invocations;
    profile.sources = spirv::embedded_sources(spirv::Binary(shader.words));
    const auto average = [&](std::uint64_t sum) {
        return static_cast<double>(sum) / static_cast<double>(outcome.invocations);
    };
    profile.output_bytes = average(outcome.output_bytes);
    for (std::size_t i = 0; i < outcome.counts.size(); ++i) {
        const auto [function, index] = program.counted()[i];
        const exec::Count& count = outcome.counts[i];
        const ir::View view(module, module.functions[function]);
        const analysis::Charges charges = analysis::work_of(view, index);
        if (count.runs == 0 || charges.empty() || is_assumed[function][index]) continue;

        Counts counts;
        for (const analysis::Charge& charge : charges) {
            counts.of_kind[static_cast<std::size_t>(charge.kind)] += average(count.runs * charge.count);
            if (charge.bytes != 0)
                profile.accesses[{charge.kind, charge.is_write, charge.bytes}] +=
                    average(count.runs * charge.count);
        }
        counts.divergent_branches = average(count.divergent);
        counts.total = average(count.runs * analysis::price(charges));
        counts.total_with_idle_lanes = average(count.lanes * analysis::price(charges));
        // An effect is no repeat, even if its operands are.
        const bool has_effect =
            view.function()[index].effect == ir::Effect::Writes && charges[0].kind != analysis::Work::Scratch;
        const Uniformity level = has_effect ? Uniformity::Lane : uniformities[function].at(index);
        counts.same_for_job = level == Uniformity::Job ? counts.total : 0;
        counts.same_for_workgroup = level == Uniformity::Workgroup ? counts.total : 0;

        const auto [file, line] = decorations.place(view.function()[index].location);
        profile.lines[{file, line}].add(counts);
        profile.counts.add(counts);
    }
    return profile;
}

}  // namespace whittle::cost
