#include "mutate/campaign.hpp"

#include <whittle/optimize.hpp>

#include "check/random.hpp"
#include "prove/prove.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::mutate {
namespace {

spirv::Words optimized(spirv::WordSpan module) {
    OptimizeResult result = optimize(module, {Level::Speed, true, false, {}});
    return result.outcome == Outcome::Optimized ? std::move(result.words) : spirv::Words{};
}

/// Only a proof with no condition counts, since a test could break the condition.
bool is_proved_same(const check::Shader& shader, const spirv::Words& mutant, const CampaignOptions& options) {
    prove::ProveOptions brief;
    brief.is_strict = true;
    brief.seeks_difference = false;
    brief.most_work = options.proof_work;
    return options.proof_work != 0 &&
           prove::prove(shader, {"the mutant", mutant}, brief).verdict == prove::Verdict::Proved;
}

/// A comment at the end of the line, or alone on the one before it.
bool is_explained(const spirv::SourceTexts& sources, const Mutation& mutation) {
    constexpr std::string_view kMark = "// mutate-ok: ";
    return spirv::source_line(sources, mutation.file, mutation.line).find(kMark) != std::string_view::npos ||
           trim(spirv::source_line(sources, mutation.file, mutation.line - 1)).starts_with(kMark);
}

}  // namespace

std::size_t Campaign::count(Fate fate) const {
    return static_cast<std::size_t>(std::ranges::count(mutants, fate, &Mutant::fate));
}

std::vector<Mutation> choose_mutations(std::vector<Mutation> all, const CampaignOptions& options) {
    check::Random random(options.seed);
    std::vector<Mutation> chosen;
    const std::size_t wanted = options.limit == 0 ? all.size() : options.limit;
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (random.below(all.size() - i) < wanted - chosen.size()) chosen.push_back(std::move(all[i]));
    }
    return chosen;
}

Campaign run_campaign(const check::Shader& shader, spirv::SourceTexts sources, const Test& test,
                      const CampaignOptions& options, const std::function<void(std::size_t total)>& on_done) {
    if (const std::string failure = test(shader.words); !failure.empty())
        throw Error({Severity::Error, "the test fails before any mutation: " + failure, shader.name});
    std::vector<Mutation> all = list_mutations(shader.words);
    Campaign campaign{shader.name, all.size(), {}, false, std::move(sources)};
    for (Mutation& mutation : choose_mutations(std::move(all), options))
        campaign.mutants.push_back({std::move(mutation)});

    const spirv::Words reference = optimized(shader.words);
    parallel_for(campaign.mutants.size(), options.threads, [&](std::size_t i) {
        Mutant& mutant = campaign.mutants[i];
        const spirv::Words words = make_mutant(shader.words, mutant.mutation);
        mutant.fate = !reference.empty() && optimized(words) == reference ? Fate::Equivalent
                      : !test(words).empty()                              ? Fate::Killed
                      : is_proved_same(shader, words, options)            ? Fate::Equivalent
                      : is_explained(campaign.sources, mutant.mutation)   ? Fate::Explained
                                                                          : Fate::Survived;
        on_done(campaign.mutants.size());
    });

    std::vector<std::uint32_t> blocks;
    for (const Mutant& mutant : campaign.mutants) {
        if (mutant.fate == Fate::Survived && (blocks.empty() || blocks.back() != mutant.mutation.block))
            blocks.push_back(mutant.mutation.block);
    }
    const auto trips = [&](std::uint32_t block) { return !test(with_tripwire(shader.words, block)).empty(); };
    campaign.sees_what_ran = blocks.empty() || std::ranges::any_of(entry_blocks(shader.words), trips);
    parallel_for(campaign.sees_what_ran ? blocks.size() : 0, options.threads, [&](std::size_t i) {
        if (trips(blocks[i])) return;
        for (Mutant& mutant : campaign.mutants) {
            if (mutant.mutation.block == blocks[i] && mutant.fate == Fate::Survived)
                mutant.fate = Fate::NeverRan;
        }
    });
    // A test that has broken on the way would have killed everything since.
    if (const std::string failure = test(shader.words); !failure.empty())
        throw Error({Severity::Error, "the test passed the original at first, but no longer does: " + failure,
                     shader.name});
    return campaign;
}

}  // namespace whittle::mutate
