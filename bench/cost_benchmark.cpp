// What modules execute after whittle's -O, against what they do after a peer.
//
//   whittle-bench-cost [--hoist] [--fast-math] FOLDER PEER_FOLDER [FOLDER PEER_FOLDER]...
//
// PEER_FOLDER has the peer's outputs under the same names.
#include <whittle/optimize.hpp>

#include "cost/profile.hpp"
#include "modules.hpp"
#include "support/process.hpp"

#include <fmt/core.h>

#include <cmath>

namespace whittle {
namespace {

struct Mean {
    double logarithms = 0;
    int count = 0;
    int dearer = 0;

    void add(double ratio) {
        logarithms += std::log(ratio);
        ++count;
        dearer += ratio > 1.02 ? 1 : 0;
    }
    void print(const std::string& name) const {
        fmt::print("= {}: {:.3f} of the peer's total over {} modules; {} over 2% dearer\n", name,
                   std::exp(logarithms / count), count, dearer);
    }
};

/// None if the executor cannot count both.
std::optional<double> ratio(const std::string& path, const std::string& peer_path,
                            const OptimizeOptions& options) {
    try {
        const std::array shaders{check::Shader{path, optimize(bench::read_module(path), options).words},
                                 check::Shader{peer_path, bench::read_module(peer_path)}};
        const std::vector<cost::Profile> profiles = cost::measure(shaders, {{{}, {}, 4096, {}}, 4, 0, 32});
        const double ours = profiles[0].counts.total;
        const double theirs = profiles[1].counts.total;
        fmt::print("{:.4f} {:.1f} {:.1f} {}\n", theirs == 0 ? 1 : ours / theirs, ours, theirs, path);
        return ours != 0 && theirs != 0 ? std::optional(ours / theirs) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace
}  // namespace whittle

int main(int argc, char** argv) try {
    using namespace whittle;
    prepare_process();
    std::vector<std::string> arguments(argv + 1, argv + argc);
    OptimizeOptions options{.tune_for = TuneFor::Literal};
    options.hoist = std::erase(arguments, "--hoist") != 0;
    options.fast_math = std::erase(arguments, "--fast-math") != 0;
    if (arguments.empty() || arguments.size() % 2 != 0)
        throw Error("usage: whittle-bench-cost [--hoist] [--fast-math] FOLDER PEER_FOLDER...");
    Mean all;
    for (std::size_t i = 0; i < arguments.size(); i += 2) {
        Mean mean;
        for (const std::string& path : bench::modules_in(arguments[i + 1])) {
            const std::optional<double> found =
                ratio(arguments[i] + path.substr(path.find_last_of("/\\")), path, options);
            if (!found) continue;
            mean.add(*found);
            all.add(*found);
        }
        mean.print(arguments[i]);
    }
    all.print("all");
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
