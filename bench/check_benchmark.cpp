// How much of a corpus `whittle check` can run, whether it stays right with each pass skipped, and how many
// mutants `check` catches.
//
//   whittle-bench-check corpus FOLDER...
//   whittle-bench-check skips FOLDER...
//   whittle-bench-check mutants COUNT FOLDER...
#include "check/random.hpp"
#include "modules.hpp"
#include "mutate/campaign.hpp"
#include "passes/trace.hpp"
#include "spirv/validate.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <set>

namespace whittle {
namespace {

using Paths = std::vector<std::string>;

/// None unless it is a valid compute, vertex or fragment shader.
std::optional<check::Shader> load(const std::string& path) {
    using enum spirv::ExecutionModel;
    check::Shader shader{path, bench::read_module(path)};
    if (!spirv::validate(shader.words).valid()) return std::nullopt;
    for (const auto& entry : spirv::reflect(shader.words).entry_points) {
        if (entry.model == GLCompute || entry.model == Vertex || entry.model == Fragment) return shader;
    }
    return std::nullopt;
}

std::string verdict(const check::Shader& a, spirv::Words b, std::uint32_t runs) {
    check::CheckOptions options;
    options.runs = runs;
    options.shrinks = false;
    try {
        const check::Report report = check::check_on_cpu(a, {"b", std::move(b)}, options);
        return report.difference                        ? "different"
               : report.verdict == check::Verdict::Same ? "same"
                                                        : "no verdict: " + report.reason;
    } catch (const Error& error) {
        return "cannot run: " + error.diagnostic().message;
    }
}

void check_corpus(std::span<const std::string> folders) {
    for (const std::string& folder : folders) {
        std::map<std::string, int> counts;
        for (const std::string& path : bench::modules_in(folder)) {
            const std::optional<check::Shader> shader = load(path);
            if (!shader) continue;
            const std::string result =
                verdict(*shader, optimize(shader->words).words, check::CheckOptions{}.runs);
            ++counts[result.substr(0, result.find(':'))];
            if (result != "same") fmt::print("{}: {}\n", path, result);
            std::fflush(stdout);
        }
        for (const auto& [result, count] : counts) fmt::print("= {}: {} {}\n", folder, count, result);
        std::fflush(stdout);
    }
}

/// Every valid module must come out valid. Those that `check` can run get its first few inputs.
bool check_skips(std::span<const std::string> folders) {
    check::CheckOptions quick;
    quick.job.groups = {{2, 1, 1}};
    quick.job.words = 4096;
    quick.runs = 3;
    quick.shrinks = quick.rebinds = quick.needs_evidence = quick.presses_on = false;
    std::map<std::string, int> counts;
    for (const std::string& folder : folders) {
        for (const std::string& path : bench::modules_in(folder)) {
            const check::Shader shader{path, bench::read_module(path)};
            const spirv::Validation before = spirv::validate(shader.words);
            if (!before.valid()) continue;
            std::set<spirv::Words> seen;
            for (const PassInfo& pass : list_passes()) {
                passes::Trace trace;
                const OptimizeResult result =
                    passes::optimize(shader.words, {.skip_passes = {pass.name}}, {.verifies = true}, trace);
                if (!seen.insert(result.words).second) continue;
                std::string verdict = "valid, but not run";
                if (result.outcome != Outcome::Optimized) {
                    verdict = "wrong: " + result.diagnostics.back().message;
                } else if (const spirv::Validation after = spirv::validate(result.words, before.target);
                           !after.valid()) {
                    verdict = "wrong: " + after.message;
                } else
                    try {
                        const check::Report report = check::check_on_cpu(shader, {"b", result.words}, quick);
                        if (report.verdict != check::Verdict::None)
                            verdict = report.difference ? "wrong: different" : "same";
                    } catch (const Error&) {
                    }
                ++counts[verdict.substr(0, verdict.find(':'))];
                if (verdict.starts_with("wrong")) fmt::print("{} without {}: {}\n", path, pass.name, verdict);
                std::fflush(stdout);
            }
            ++counts["modules"];
        }
    }
    for (const auto& [verdict, count] : counts) fmt::print("= {} {}\n", count, verdict);
    return !counts.contains("wrong");
}

/// Each shader is as likely as any other, and so is each mutant of the one that is drawn.
void check_mutants(int wanted, std::span<const std::string> folders) {
    Paths paths;
    for (const std::string& folder : folders)
        std::ranges::copy(bench::modules_in(folder), std::back_inserter(paths));
    const std::uint32_t runs = check::CheckOptions{}.runs;
    check::Random random(1);
    int caught = 0;
    int missed = 0;
    for (int tried = 1; caught + missed < wanted;) {
        const std::optional<check::Shader> shader = load(paths[random.below(paths.size())]);
        const std::vector<mutate::Mutation> all =
            shader ? mutate::list_mutations(shader->words) : std::vector<mutate::Mutation>{};
        if (!shader || all.empty()) continue;
        const mutate::Mutation mutation = random.pick(all);
        const spirv::Words mutant = mutate::make_mutant(shader->words, mutation);
        const std::string result = verdict(*shader, mutant, runs);
        if (result == "different") {
            ++caught;
        } else if (result == "same" && optimize(mutant).words != optimize(shader->words).words &&
                   verdict(*shader, mutant, 100 * runs) == "different") {
            ++missed;
            fmt::print("{}: word {}: {}\n", shader->name, mutation.offset, mutation.change);
        }
        if (tried++ % 50 == 0 || caught + missed == wanted)
            fmt::print("= {} tried: {} caught, {} caught only by the long run\n", tried - 1, caught, missed);
        std::fflush(stdout);
    }
}

}  // namespace
}  // namespace whittle

int main(int argc, char** argv) try {
    using namespace whittle;
    prepare_process();
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() > 1 && arguments[0] == "corpus") {
        check_corpus(std::span(arguments).subspan(1));
    } else if (arguments.size() > 1 && arguments[0] == "skips") {
        return check_skips(std::span(arguments).subspan(1)) ? 0 : 1;
    } else if (arguments.size() > 2 && arguments[0] == "mutants") {
        check_mutants(parse_number<int>(arguments[1]).value_or(0), std::span(arguments).subspan(2));
    } else {
        throw Error("usage: whittle-bench-check (corpus | skips | mutants COUNT) FOLDER...");
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
