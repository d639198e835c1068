// The optimizer is proved with the prover, and the prover is tried against `check` on mutants.
#include "common/scratch.hpp"
#include "mutate/campaign.hpp"
#include "passes/modules.hpp"
#include "passes/trace.hpp"
#include "prove/prove.hpp"
#include "random/shader.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

#include <filesystem>
#include <iostream>

namespace whittle::testing {
namespace {

using prove::Verdict;

/// WHITTLE_PROVE_SCALE multiplies the work and the number of shaders, for a long run.
unsigned scale() {
    const char* text = std::getenv("WHITTLE_PROVE_SCALE");  // NOLINT(concurrency-mt-unsafe)
    return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : 1;
}

/// The sources in tests/passes/cases, but for those that need --fast-math.
std::map<std::string, std::string> case_sources() {
    std::map<std::string, std::string> sources;
    for (const auto& file : std::filesystem::directory_iterator(WHITTLE_SOURCE_DIR "/tests/passes/cases")) {
        const std::string text =
            file.path().extension() == ".cases" ? '\n' + read_file(file.path().string()) : "";
        for (std::size_t at = text.find("\n=== "); at != std::string::npos; at = text.find("\n=== ", at)) {
            const auto line = [&] { return text.substr(at + 1, text.find('\n', at + 1) - at); };
            const std::string name = line().substr(4, line().size() - 5);
            // Settings follow the title: some words, and a colon.
            std::string settings;
            do {
                settings += line();
                at += line().size();
            } while (line()[line().find_first_not_of("abcdefghijklmnopqrstuvwxyz -")] == ':');
            if (settings.find("--fast-math") == std::string::npos)
                sources[name] = text.substr(at, text.find("\n--- ", at) - at) + '\n';
        }
    }
    return sources;
}

/// A pass, and the module of a build that stops after it.
using Stage = std::pair<std::string, spirv::Words>;

/// Bisects the steps of a build, for the places at which one pass has changed the module and another takes
/// over.
std::vector<Stage> stages_of(const spirv::Words& source, const OptimizeOptions& options) {
    passes::Trace whole;
    const spirv::Words last = passes::optimize(source, options, {}, whole).words;
    const auto after = [&](std::uint64_t steps) {
        passes::Trace trace;
        spirv::Words words =
            passes::optimize(source, options,
                             {.most_steps = steps, .inlines_sparingly = whole.inlined_sparingly}, trace)
                .words;
        return Stage{trace.last_step
                         ? passes::name_of(trace.last_step->within.value_or(trace.last_step->pass))
                         : "reading",
                     std::move(words)};
    };
    std::vector<Stage> stages{after(0)};
    using Walk = void(std::uint64_t, const std::string&, std::uint64_t, const Stage&);
    const std::function<Walk> walk = [&](std::uint64_t from, const std::string& first, std::uint64_t to,
                                         const Stage& end) {
        if (end.second == stages.back().second) return;
        // A stretch that begins and ends in one pass is taken to be one run of it, unless it is long.
        if (to - from > (first == end.first ? whole.steps / 16 + 1 : 1)) {
            const std::uint64_t half = (from + to) / 2;
            const Stage middle = after(half);
            walk(from, first, half, middle);
            return walk(half, middle.first, to, end);
        }
        if (stages.back().first == end.first) stages.pop_back();
        stages.push_back(end);
    };
    walk(0, "reading", whole.steps, after(whole.steps));
    stages.emplace_back("the last passes", last);
    return stages;
}

struct Score {
    int steps = 0;
    int proved = 0;
};

/// Proves what each pass makes of the module that the one before it left. One that is not proved may be too
/// hard, but none may differ.
void prove_passes(const std::string& name, const spirv::Words& source, Score& score) {
    // This is the setting in which the most passes fire.
    const std::vector<Stage> stages = stages_of(source, {.tune_for = TuneFor::Literal});
    prove::ProveOptions brief;
    brief.most_work = std::uint64_t{250'000} * scale();
    spirv::Words before = source;
    for (const auto& [pass, after] : stages) {
        if (after == before) continue;
        brief.seeks_difference = false;
        prove::Proof proof = prove::prove({name, before}, {pass, after}, brief);
        // A stopped build has lost its ASSUMEs, which later passes count on.
        brief.seeks_difference = after == stages.back().second;
        if (proof.verdict != Verdict::Proved) proof = prove::prove({name, source}, {pass, after}, brief);
        EXPECT_NE(proof.verdict, Verdict::Different)
            << name << ": " << prove::summary({name, pass, "", ""}, proof);
        if (proof.verdict == Verdict::None && scale() > 1)
            std::cout << name << ", " << pass << ": " << proof.reason << '\n';
        ++score.steps;
        score.proved += proof.verdict == Verdict::Proved ? 1 : 0;
        before = after;
    }
}

TEST(Optimizer, IsProvedPassByPassOnItsCases) {
    Score score;
    for (const auto& [name, source] : case_sources()) prove_passes(name, compile(source), score);
    std::cout << score.proved << " of " << score.steps << " runs of a pass are proved\n";
    EXPECT_GE(score.proved, score.steps * 8 / 10);
    EXPECT_GT(score.steps, 300);
}

TEST(Optimizer, IsProvedPassByPassOnRandomShaders) {
    Score score;
    for (unsigned seed = 0; seed < 2 * scale(); ++seed)
        prove_passes("seed " + std::to_string(seed), compile(random::generate_shader(seed, {.size = 1})),
                     score);
    std::cout << score.proved << " of " << score.steps << " runs of a pass are proved\n";
    EXPECT_GE(score.proved, score.steps / 2);
}

// tests/proofs has the rules with products at 8 bits only.
TEST(Optimizer, IsProvedToDivideByConstantsAt32Bits) {
    for (const char* dividend : {"src[ID]", "(src[ID] & 0xFFFFu)"}) {
        std::string code = "void main() {";
        int at = 0;
        for (const unsigned d :
             {3U, 5U, 6U, 7U, 9U, 10U, 12U, 24U, 31U, 60U, 63U, 100U, 127U, 255U, 1000U, 1023U, 65535U})
            code += "dst[" + std::to_string(at++) + "] = " + dividend + " / " + std::to_string(d) + "u;";
        const spirv::Words source = compile(code + '}');
        const spirv::Words built = optimized(source, {.tune_for = TuneFor::Literal});
        EXPECT_EQ(count_of(ir_text(built), "UDiv"), 0U);
        const prove::Proof proof = prove::prove(
            {"A", source}, {"B", built}, {.entry = "main", .most_work = 20'000'000, .most_seconds = {}});
        EXPECT_EQ(proof.verdict, Verdict::Proved) << dividend << ": " << proof.reason;
    }
}

TEST(Prover, ProvesNoMutantThatCheckKills) {
    check::CheckOptions options;
    options.runs = 6;
    options.job.words = 4096;
    options.job.groups = {{1, 1, 1}};
    options.shrinks = options.needs_evidence = false;
    prove::ProveOptions brief;
    brief.seeks_difference = false;
    brief.most_work = 100'000;
    int tried = 0;
    int proved = 0;
    for (const auto& [name, source] : case_sources()) {
        const check::Shader original{name, compile(source)};
        for (const mutate::Mutation& mutation :
             mutate::choose_mutations(mutate::list_mutations(original.words), {.limit = 2 * scale()})) {
            const check::Shader mutant{mutation.change, mutate::make_mutant(original.words, mutation)};
            ++tried;
            if (prove::prove(original, mutant, brief).verdict != Verdict::Proved) continue;
            ++proved;
            try {
                const check::Report report = check::check_on_cpu(original, mutant, options);
                EXPECT_FALSE(report.difference) << check::summary({name, mutation.change, "", ""}, report);
            } catch (const Unsupported&) {
                --proved;  // the executor cannot run it
            }
        }
    }
    std::cout << proved << " of " << tried << " mutants are proved to change nothing\n";
    EXPECT_GT(proved, 10);
}

}  // namespace
}  // namespace whittle::testing
