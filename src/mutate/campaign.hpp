// Tries a test on each mutant of a shader, and sorts out those that it lets through.
#pragma once

#include "check/check.hpp"
#include "mutate/mutation.hpp"
#include "spirv/source_text.hpp"

namespace whittle::script {
struct Script;
}

namespace whittle::mutate {

/// Says why a module fails, or nothing if it passes. The first and last calls are with the original, and
/// alone; the others may come from several threads.
using Test = std::function<std::string(spirv::WordSpan module)>;

/// `whittle check` against the original.
Test check_test(const check::Shader& original, const check::CheckOptions& options);
/// On the executor. A fault that the original does not make fails too. `script` must outlive the test.
Test script_test(const script::Script& script, const std::string& replaced, std::uint32_t subgroup_size);
/// The same, and a mutant also fails if any RUN leaves other bytes than with the original.
Test comparing_script_test(const script::Script& script, const std::string& replaced,
                           const check::Shader& original, const check::CheckOptions& options);
/// A shell command, which gets a file's path in place of each {} and as $WHITTLE_MUTANT. Without a time
/// limit, a mutant gets ten times what the original took, and two seconds.
Test command_test(const std::string& command, std::optional<double> seconds);

enum class Fate : std::uint8_t {
    Killed,
    Equivalent,  ///< it optimizes to the same code as the original, or is proved to write the same
    Explained,   ///< its line has a `mutate-ok:` comment
    NeverRan,
    Survived,
};

struct Mutant {
    Mutation mutation;
    Fate fate = Fate::Survived;
};

struct CampaignOptions {
    std::uint32_t limit = 0;  ///< how many to try, chosen by the seed; 0 for all
    std::uint64_t seed = 0;
    unsigned threads = 0;
    std::uint64_t proof_work = 1'000'000;  ///< for each mutant that passes the test; see prove::ProveOptions
};

struct Campaign {
    std::string name;
    std::size_t possible = 0;
    std::vector<Mutant> mutants;
    /// The test notices OpUnreachable, so code that never ran can be told from the rest.
    bool sees_what_ran = false;
    spirv::SourceTexts sources;

    std::size_t count(Fate fate) const;
    bool has_holes() const { return count(Fate::Survived) + count(Fate::NeverRan) != 0; }
};

std::vector<Mutation> choose_mutations(std::vector<Mutation> all, const CampaignOptions& options);

/// Throws Error if the original fails the test. `on_done` is called after each mutant, from its thread.
Campaign run_campaign(const check::Shader& shader, spirv::SourceTexts sources, const Test& test,
                      const CampaignOptions& options, const std::function<void(std::size_t total)>& on_done);

std::string to_text(const Campaign& campaign);
std::string to_json(const Campaign& campaign);

}  // namespace whittle::mutate
