// Times linking against optimizing the stages apart. Usage: whittle-bench-link FOLDER...
// A folder holds pairs of NAME.vert.spv and NAME.frag.spv. Each time is the least of a few runs.
#include <whittle/link.hpp>

#include "modules.hpp"

#include <fmt/core.h>

#include <chrono>

namespace {

double least_seconds(const auto& work) {
    std::chrono::duration<double> least = std::chrono::hours(1);
    for (int i = 0; i < 7; ++i) {
        const auto start = std::chrono::steady_clock::now();
        work();
        least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
    }
    return least.count();
}

}  // namespace

int main(int argc, char** argv) {
    using namespace whittle;
    constexpr std::string_view kVertex = "vert.spv";
    for (const char* folder : std::span(argv + 1, argv + argc)) {
        double apart = 0;
        double linked = 0;
        std::vector<double> ratios;
        for (const std::string& path : bench::modules_in(folder)) {
            if (!path.ends_with(kVertex)) continue;
            const spirv::Words vertex = bench::read_module(path);
            const spirv::Words fragment =
                bench::read_module(path.substr(0, path.size() - kVertex.size()) + "frag.spv");
            const LinkStage stages[] = {{vertex}, {fragment}};
            if (link_pipeline(stages).outcome == Outcome::Failed) continue;
            const double both =
                least_seconds([&] { return std::pair(optimize(vertex), optimize(fragment)); });
            const double together = least_seconds([&] { return link_pipeline(stages); });
            apart += both;
            linked += together;
            ratios.push_back(together / both);
        }
        if (ratios.empty()) continue;
        std::ranges::sort(ratios);
        fmt::print(
            "{}: {} pairs, {:.1f} ms apart, {:.1f} ms linked: {:.2f} times in all, {:.2f} in the median, "
            "{:.2f} at worst\n",
            folder, ratios.size(), 1e3 * apart, 1e3 * linked, linked / apart, ratios[ratios.size() / 2],
            ratios.back());
    }
}
