// Runs the files in cases/. Adding a test is adding a few lines to one:
//
//   === what it shows
//   options: -Os                     or --fast-math or --assume-in-bounds; optional
//   tune for: any                    optional; without it, a case is tuned for a literal driver
//   force: stage_tables              optional
//   passes: simplify make_selects    only these run; optional
//   not on the executor: the reason  optional
//   GLSL or SPIR-V text              see `compile` for what may be left out
//   --- 2 Load                       the optimized IR has this text twice
//   --- order IMul | Loop            it has these in this order
//   --- spirv 2 OpSampledImage       the disassembly has this text twice
//
// Every result must be valid, with the same interface. It must also give the same results on the executor
// and, if it is a compute shader, on a device. On the executor, so must its builds for GPUs.
#include "check/check.hpp"
#include "common/scratch.hpp"
#include "passes/modules.hpp"
#include "passes/trace.hpp"
#include "spirv/text.hpp"
#include "support/files.hpp"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <set>
#include <sstream>

namespace whittle::testing {
namespace {

struct Case {
    std::string name;
    OptimizeOptions options;
    std::string source;
    std::vector<std::string> expectations;
    bool suits_executor = true;
};

// So that cases cannot drop out unseen.
constexpr int kLeastOnExecutor = 185;
constexpr int kLeastOnDevice = 150;

std::vector<std::string> all_passes_but(const std::string& names) {
    std::vector<std::string> rest;
    for (const PassInfo& pass : list_passes()) rest.emplace_back(pass.name);
    std::istringstream words(names);
    for (std::string name; words >> name;) EXPECT_EQ(std::erase(rest, name), 1U) << name;
    return rest;
}

std::vector<Case> read_cases() {
    std::set<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::directory_iterator(WHITTLE_SOURCE_DIR "/tests/passes/cases")) {
        if (entry.path().extension() == ".cases") files.insert(entry.path());
    }
    std::vector<Case> cases;
    for (const std::filesystem::path& file : files) {
        std::istringstream text(read_file(file.string()));
        for (std::string line; std::getline(text, line);) {
            if (line.starts_with("=== ")) {
                cases.push_back(
                    {file.stem().string() + ": " + line.substr(4), {.tune_for = TuneFor::Literal}, {}, {}});
            } else if (line.starts_with("--- ")) {
                cases.back().expectations.push_back(line.substr(4));
            } else if (line == "options: -Os") {
                cases.back().options.level = Level::Size;
            } else if (line == "options: --fast-math") {
                cases.back().options.fast_math = true;
            } else if (line == "options: --assume-in-bounds") {
                cases.back().options.assume_in_bounds = true;
            } else if (line.starts_with("tune for: ")) {
                cases.back().options.tune_for = passes::parse_tune_for(line.substr(10)).value();
            } else if (line.starts_with("force: ")) {
                cases.back().options.force_passes.push_back(line.substr(7));
            } else if (line.starts_with("passes: ")) {
                cases.back().options.skip_passes = all_passes_but(line.substr(8));
            } else if (line.starts_with("not on the executor: ")) {
                cases.back().suits_executor = false;
            } else {
                cases.back().source += line + '\n';
            }
        }
    }
    return cases;
}

bool holds(std::string_view expectation, const std::string& text) {
    const std::string_view kind = expectation.substr(0, expectation.find(' '));
    expectation.remove_prefix(kind.size() + 1);
    if (kind != "order") return std::to_string(count_of(text, expectation)) == kind;
    for (std::size_t at = 0; !expectation.empty(); ++at) {
        const std::string_view part = expectation.substr(0, expectation.find(" | "));
        expectation.remove_prefix(std::min(expectation.size(), part.size() + 3));
        at = text.find(part, at);
        if (at == std::string::npos) return false;
    }
    return true;
}

TEST(Cases, GiveTheExpectedCode) {
    const std::vector<Case> cases = read_cases();
    ASSERT_FALSE(cases.empty());
    for (const Case& one : cases) {
        SCOPED_TRACE(one.name);
        EXPECT_FALSE(one.expectations.empty());
        for (const char* target : {"vulkan1.1", "vulkan1.3"}) {
            if (one.source.find("OpLabel") != std::string::npos && target != std::string("vulkan1.1"))
                continue;
            const spirv::Words words = optimized(compile(one.source, target), one.options);
            for (const std::string& expectation : one.expectations) {
                const bool is_spirv = expectation.starts_with("spirv ");
                const std::string text = is_spirv ? spirv::disassemble(words) : ir_text(words);
                EXPECT_TRUE(holds(std::string_view(expectation).substr(is_spirv ? 6 : 0), text))
                    << expectation << '\n'
                    << text;
            }
        }
    }
}

TEST(Cases, GiveTheSameResultsOnTheExecutor) {
    check::CheckOptions options;
    options.runs = 8;
    options.job.words = 4096;
    options.job.groups = {{1, 1, 1}};
    int compared = 0;
    for (const Case& one : read_cases()) {
        if (one.options.fast_math || !one.suits_executor) continue;
        ++compared;
        options.job.assumes_in_bounds = one.options.assume_in_bounds;
        SCOPED_TRACE(one.name);
        const spirv::Words before = compile(one.source);
        std::set<spirv::Words> builds;
        for (const TuneFor target : {one.options.tune_for, TuneFor::Any, TuneFor::Nvidia}) {
            OptimizeOptions own = one.options;
            own.tune_for = target;
            builds.insert(optimized(before, own));
        }
        for (const spirv::Words& after : builds) {
            const check::Report report = check::check_on_cpu({"before", before}, {"after", after}, options);
            EXPECT_EQ(report.verdict, check::Verdict::Same) << report.reason;
        }
    }
    EXPECT_GE(compared, kLeastOnExecutor);
}

TEST(Cases, WriteTheSameBytes) {
    // This one fails with no device, so that a run in which all others of its kind were skipped is not green.
    check::VulkanBackend backend(vulkan::Device(), 60);
    int compared = 0;
    check::CheckOptions options;
    options.runs = 6;
    options.job.words = 4096;
    options.job.groups = {{1, 1, 1}};
    for (const Case& one : read_cases()) {
        if (one.source.find("shader_stage") != std::string::npos || one.options.fast_math) continue;
        SCOPED_TRACE(one.name);
        options.job.assumes_in_bounds = one.options.assume_in_bounds;
        const spirv::Words before = compile(one.source);
        try {
            check::check({"before", before}, {"before", before}, backend, options);
        } catch (const Unsupported& reason) {
            // Older drivers refuse some valid control flow.
            std::cout << "not run, since the driver refuses the original: " << one.name << ": "
                      << reason.what() << '\n';
            continue;
        }
        const check::Report report =
            check::check({"before", before}, {"after", optimized(before, one.options)}, backend, options);
        EXPECT_EQ(report.verdict, check::Verdict::Same) << report.reason;
        ++compared;
    }
    EXPECT_GE(compared, kLeastOnDevice);
}

}  // namespace
}  // namespace whittle::testing
