// Runs modules through the run-time library, and prints a hash of each result. same_bytes.py compares the
// lines between platforms. Each line of its input is `optimize FILE`, `specialize FILE` or `link FILE FILE`.
#include <whittle/link.hpp>
#include <whittle/optimize.hpp>
#include <whittle/specialize.hpp>

#include <array>
#include <fstream>
#include <iostream>
#include <sstream>

namespace {

using namespace whittle;
using Words = std::vector<std::uint32_t>;

Words read_module(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    Words words;
    for (std::uint32_t word = 0; file.read(reinterpret_cast<char*>(&word), sizeof word);)
        words.push_back(word);
    return words;
}

void print(const std::string& name, const char* way, Outcome outcome, const Words& words) {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const std::uint32_t word : words) hash = (hash ^ hash >> 32 ^ word) * 0x100000001B3;
    std::cout << name << ' ' << way << (outcome == Outcome::Failed ? " failed " : " made ") << words.size()
              << ' ' << hash << '\n';
}

void replay_module(const std::string& path) {
    const Words words = read_module(path);
    const auto run = [&](const char* way, const OptimizeOptions& options) {
        const OptimizeResult result = optimize(words, options);
        print(path, way, result.outcome, result.words);
    };
    run("default", {});
    run("small", {.level = Level::Size, .strip = true, .specializations = {{0, "1"}}});
    run("all", {.fast_math = true,
                .hoist = true,
                .uniform_buffers = true,
                .gather = true,
                .assume_in_bounds = true,
                .tune_for = TuneFor::Literal});
}

void replay_variant(const std::string& path) {
    const PreparedModule prepared(read_module(path), {.tune_for = TuneFor::Amd});
    const std::array<std::uint32_t, 3> values{2, 1, 1};
    const std::array<MapEntry, 3> map{{{0, 0, 4}, {1, 4, 4}, {2, 8, 4}}};
    for (const Effort effort : {Effort::FoldAndPrune, Effort::Full}) {
        const OptimizeResult result = prepared.specialize({effort, map, std::as_bytes(std::span(values))});
        print(path, "variant", result.outcome, result.words);
    }
}

void replay_pipeline(const std::string& first, const std::string& second) {
    const Words a = read_module(first), b = read_module(second);
    const LinkResult result = link_pipeline(std::array<LinkStage, 2>{{{a, first}, {b, second}}});
    if (result.modules.empty()) print(first, "linked", result.outcome, {});
    for (const Words& words : result.modules) print(first, "linked", result.outcome, words);
}

}  // namespace

int main() try {
    for (std::string line; std::getline(std::cin, line);) {
        std::string job, first, second;
        std::istringstream(line) >> job >> first >> second;
        if (job == "optimize") replay_module(first);
        if (job == "specialize") replay_variant(first);
        if (job == "link") replay_pipeline(first, second);
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
