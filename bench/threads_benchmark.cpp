// whittle-bench-threads [--benchmark_...] FOLDER...
//
// Optimizes every module in the folders, in memory and without validation, on one thread and on two.
#include <whittle/optimize.hpp>

#include "support/parallel.hpp"
#include "worker.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <filesystem>
#include <iostream>

namespace whittle::bench {
namespace {

/// Largest first, so that no thread is left alone with a long job at the end.
std::vector<spirv::Words> read_folders(std::span<char* const> folders) {
    std::vector<spirv::Words> modules;
    for (const char* folder : folders) {
        for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
            if (entry.path().extension() == ".spv") modules.push_back(read_module(entry.path().string()));
        }
    }
    std::ranges::sort(modules, std::greater(), &spirv::Words::size);
    std::erase_if(modules,
                  [](const spirv::Words& words) { return optimize(words).outcome != Outcome::Optimized; });
    if (modules.empty()) throw std::runtime_error("give folders with .spv files that whittle can optimize");
    return modules;
}

void optimize_all(benchmark::State& state, const std::vector<spirv::Words>* modules) {
    for ([[maybe_unused]] const auto iteration : state) {
        parallel_for(modules->size(), static_cast<unsigned>(state.range(0)),
                     [&](std::size_t i) { benchmark::DoNotOptimize(optimize((*modules)[i])); });
    }
    std::size_t bytes = 0;
    for (const spirv::Words& words : *modules) bytes += words.size() * 4;
    state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(bytes));
    state.SetLabel(std::to_string(modules->size()) + " modules");
}

}  // namespace
}  // namespace whittle::bench

int main(int argc, char** argv) {
    try {
        benchmark::Initialize(&argc, argv);
        const auto modules = whittle::bench::read_folders({argv + 1, argv + argc});
        benchmark::RegisterBenchmark("optimize", whittle::bench::optimize_all, &modules)
            ->ArgName("threads")
            ->Arg(1)
            ->Arg(2)
            ->UseRealTime()
            ->Unit(benchmark::kMillisecond)
            ->Repetitions(5)
            ->DisplayAggregatesOnly();
        benchmark::RunSpecifiedBenchmarks();
        benchmark::Shutdown();
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << '\n';
        return 1;
    }
}
