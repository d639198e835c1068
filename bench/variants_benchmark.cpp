// whittle-bench-variants FOLDER
// whittle-bench-variants FOLDER DEVICE raw|fold|full|OTHER_FOLDER
//
// Takes each module of the folder that has specialization constants, and gives those their default values.
// The first form prints the time to prepare it and to make a variant with each effort. The second prints how
// long a driver takes to create the pipeline: for the module with specialization data, for a variant, or for
// the file of the same name that another tool has made. Each run times one kind, so that none finds another
// in the driver's caches.
#include <whittle/specialize.hpp>

#include "modules.hpp"
#include "spirv/reflect.hpp"
#include "vulkan/statistics.hpp"

#include <fmt/core.h>

#include <chrono>

namespace whittle::bench {
namespace {

double least_milliseconds(int repeats, const std::function<void()>& work) {
    std::chrono::duration<double, std::milli> least = std::chrono::hours(1);
    for (int i = 0; i < repeats; ++i) {
        const auto start = std::chrono::steady_clock::now();
        work();
        least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
    }
    return least.count();
}

struct Defaults {
    explicit Defaults(spirv::WordSpan words) {
        for (const spirv::reflection::SpecConstant& each : spirv::reflect(words).spec_constants) {
            if (!map.empty() && map.back().constant_id == each.id) continue;
            const bool is_boolean = each.type.kind == spirv::reflection::TypeKind::Bool;
            map.push_back(
                {each.id, static_cast<std::uint32_t>(8 * data.size()), is_boolean ? 4 : each.type.bits / 8});
            data.push_back(each.default_bits);
            if (map.back().size == 4)
                constants.push_back({each.id, static_cast<std::uint32_t>(each.default_bits)});
        }
    }

    spirv::Words variant(const PreparedModule& prepared, Effort effort) const {
        OptimizeResult result = prepared.specialize({effort, map, std::as_bytes(std::span(data))});
        if (result.outcome == Outcome::Failed) throw Error(result.diagnostics.back());
        return std::move(result.words);
    }

    std::vector<MapEntry> map;
    std::vector<std::uint64_t> data;
    std::vector<workload::Constant> constants;
};

std::string time_variants(spirv::WordSpan words, const Defaults& defaults) {
    std::optional<PreparedModule> prepared;
    std::string row = fmt::format("{} bytes, prepare {:.3f} ms", 4 * words.size(),
                                  least_milliseconds(3, [&] { prepared.emplace(words); }));
    for (const Effort effort : {Effort::FoldAndPrune, Effort::Full}) {
        spirv::Words made;
        const double time = least_milliseconds(9, [&] { made = defaults.variant(prepared.value(), effort); });
        row += fmt::format(", {} {:.4f} ms {} bytes", effort == Effort::Full ? "full" : "fold", time,
                           4 * made.size());
    }
    return row;
}

std::string time_pipeline(const vulkan::Device& device, spirv::WordSpan words, const Defaults& defaults,
                          const std::string& kind, const std::filesystem::path& name) {
    const spirv::Words module =
        kind == "raw" ? spirv::Words(words.begin(), words.end())
        : kind == "fold" || kind == "full"
            ? defaults.variant(PreparedModule(words), kind == "full" ? Effort::Full : Effort::FoldAndPrune)
            : read_module(kind / name);
    device.require_valid(module);
    vulkan::Specimen specimen = vulkan::make_specimen(words, "");
    specimen.pipeline.stages[0].words = module;
    if (kind == "raw") specimen.pipeline.stages[0].constants = defaults.constants;
    vulkan::Session session(device, specimen.layout);
    return fmt::format("{:.3f} ms", least_milliseconds(1, [&] { session.load(specimen.pipeline); }));
}

void run(const std::vector<std::string>& arguments) {
    if (arguments.size() != 1 && arguments.size() != 3) throw Error("give FOLDER, or FOLDER DEVICE KIND");
    std::optional<vulkan::Device> device;
    if (arguments.size() == 3) device.emplace(arguments[1]);
    if (device) fmt::print("{}, {}\n", device->name(), device->driver());
    for (const std::string& path : modules_in(arguments[0])) {
        const std::filesystem::path name = std::filesystem::path(path).filename();
        try {
            const spirv::Words words = read_module(path);
            const Defaults defaults(words);
            if (defaults.map.empty()) continue;
            fmt::print("{}: {}\n", name.string(),
                       device ? time_pipeline(*device, words, defaults, arguments[2], name)
                              : time_variants(words, defaults));
        } catch (const Error& error) {
            fmt::print("{}: left out: {}\n", name.string(), error.what());
        }
        std::fflush(stdout);
    }
}

}  // namespace
}  // namespace whittle::bench

int main(int count, char** arguments) try {
    whittle::bench::run({arguments + 1, arguments + count});
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
}
