// Times the modules of kernels side by side, for measure.py, which outlives its crashes.
//
// A kernel is a folder that prepare.py wrote. It holds `job.amber`, whose one RUN is timed, the modules
// 0.spv, 1.spv and so on, and `kernel.json`, whose `references` name the module that each must agree with.
// This prints lines of JSON: the device, a `began` and an `ended` around each piece of work, and each result.
#include "../modules.hpp"
#include "check/arena.hpp"
#include "check/timing.hpp"
#include "check/values.hpp"
#include "script/run.hpp"
#include "support/parallel.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

#include <nlohmann/json.hpp>

#include <cmath>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <utility>

namespace whittle {
namespace {

using Json = nlohmann::ordered_json;
using workload::Bytes;

/// A driver may fuse and reorder the floats of each module in its own way.
constexpr double kTolerance = 2e-3;
constexpr double kFirstWarmUpShare = 4;
/// A job is repeated until it has so many workgroups, and takes so long.
constexpr double kLeastGroups = 4096;
constexpr double kLeastNanoseconds = 100e3;
constexpr double kMostRepeats = 65535;
constexpr std::size_t kBatchPerThread = 8;
constexpr unsigned kCompilersPerKernel = 3;

void say(const Json& line) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    std::puts(line.dump(-1, ' ', false, Json::error_handler_t::replace).c_str());
    std::fflush(stdout);
}

/// How many values differ by more than rounding.
std::size_t count_far(const script::DataType& type, const Bytes& expected, const Bytes& written) {
    const bool is_unorm = type.format != nullptr && type.format->channel == workload::Channel::Unorm;
    std::size_t far = 0;
    for (std::size_t at = 0; at + type.stride <= expected.size(); at += type.stride) {
        for (const script::Scalar& scalar : type.scalars) {
            const std::uint64_t a = scalar.load(&expected[at]);
            const std::uint64_t b = scalar.load(&written[at]);
            const check::Scalar meaning{0,
                                        static_cast<std::uint8_t>(scalar.size),
                                        is_unorm ? workload::Channel::Unorm : scalar.kind,
                                        {}};
            far += a != b && !check::close(meaning, a, b, kTolerance, 1) ? 1 : 0;
        }
    }
    return far;
}

class Kernel {
public:
    explicit Kernel(std::string folder) : folder_(std::move(folder)) {}

    /// Does a piece of work. If it fails, that is the kernel's result.
    void attempt(const std::function<void()>& work) {
        if (has_failed_) return;
        say({{"began", folder_}});
        try {
            work();
        } catch (const vulkan::Timeout& timeout) {
            // Other threads find the device busy too, and are not to blame.
            if (std::string_view(timeout.what()).find("did not end") == std::string_view::npos) return;
            say({{"folder", folder_}, {"error", timeout.what()}});
            std::_Exit(3);
        } catch (const Error& error) {
            // After a lost device, only a new process can tell whose fault that was.
            if (std::string_view(error.what()).find("device was lost") != std::string_view::npos)
                std::_Exit(3);
            say({{"folder", folder_}, {"error", error.what()}});
            has_failed_ = true;
        }
        say({{"ended", folder_}});
    }

    /// Makes the inputs, compiles each module, and compares what it writes with the job's own shader.
    void prepare(const vulkan::Device& device, double timeout_seconds) {
        driver::Diagnostics diagnostics;
        const script::Script script = script::load(folder_ + "/job.amber", {}, diagnostics);
        arena_.emplace(device, first_job(script), 0, timeout_seconds);
        if (!arena_->wrote()) throw Error("the job writes nothing");

        const Json plan = Json::parse(read_file(folder_ + "/kernel.json"));
        repeats_ = plan.at("repeats");
        const std::vector<std::size_t> references = plan.at("references");
        const std::size_t count = references.size();
        std::vector<Json> results(count);
        std::vector<std::optional<check::Arena::Contestant>> entered(count);
        parallel_for(count, std::min(kCompilersPerKernel, available_threads()), [&](std::size_t i) {
            try {
                const spirv::Words words = bench::read_module(folder_ + '/' + std::to_string(i) + ".spv");
                std::vector<vulkan::Executable> executables;
                entered[i] = arena_->enter(words, &executables);
                results[i]["statistics"] = Json::object();
                for (const vulkan::Executable& executable : executables) {
                    for (const auto& [name, value] : executable.statistics)
                        results[i]["statistics"][name] = value;
                }
            } catch (const Error& error) {
                results[i]["error"] = error.what();
            }
        });
        std::vector<Bytes> of_form;
        for (std::size_t i = 0; i < count; ++i) {
            const auto contestant = entered[i];
            if (!contestant && references[i] == i) throw Error(results[i]["error"].get<std::string>());
            if (!contestant) continue;
            const std::vector<Bytes>& written = arena_->run(*contestant);
            if (references[i] == i && i != 0) of_form = written;
            compare(script, references[i] == 0 ? arena_->expected() : of_form, written, results[i]);
            contestants_.push_back(*contestant);
        }
        arena_->drop_bytes();
        modules_ = std::move(results);
    }

    /// The job's own shader, which is module 0 compiled once more, shows the noise.
    void time(const check::Pace& pace) {
        if (repeats_ == 0) repeats_ = pace.seconds > 0 ? find_repeats() : 1;
        arena_->repeat(repeats_);
        check::Stopwatch stopwatch(static_cast<std::uint32_t>(contestants_.size()), pace);
        stopwatch.add([&](std::span<const std::uint32_t> order) {
            std::vector<check::Arena::Contestant> contestants;
            for (const std::uint32_t which : order) contestants.push_back(contestants_[which]);
            return arena_->time(contestants);
        });
        std::uint32_t next = 0;
        const auto add_times = [&](Json& result) {
            const check::Times times = stopwatch.times(next++);
            result["median_ns"] = times.median;
            result["quartiles_ns"] = {times.lower_quartile, times.upper_quartile};
        };
        Json again;
        add_times(again);
        for (Json& result : modules_) {
            if (!result.contains("error")) add_times(result);
        }
        say({{"folder", folder_},
             {"samples", stopwatch.samples(0).size()},
             {"repeats", repeats_},
             {"again", again},
             {"modules", modules_}});
    }

private:
    static workload::Job first_job(const script::Script& script) {
        const script::RunOptions options;
        script::Runner runner(script, options);
        if (runner.next() == nullptr) throw Error("the script has no RUN");
        return runner.job();
    }

    std::uint32_t find_repeats() {
        const workload::Extent groups = arena_->job().data.groups;
        double repeats = std::ceil(kLeastGroups / groups[0] / groups[1]);
        // The start of a run takes time too, so the first guess falls short.
        for (int guess = 0; guess < 2; ++guess) {
            arena_->repeat(static_cast<std::uint32_t>(repeats));
            const double time = std::ranges::min(arena_->time(std::array<check::Arena::Contestant, 3>{}));
            if (time >= kLeastNanoseconds) break;
            repeats = std::min(std::ceil(repeats * kLeastNanoseconds / std::max(time, 1.0)), kMostRepeats);
        }
        return static_cast<std::uint32_t>(repeats);
    }

    static void compare(const script::Script& script, const std::vector<Bytes>& expected,
                        const std::vector<Bytes>& written, Json& result) {
        bool is_same = true;
        std::size_t far = 0;
        for (std::size_t i = 0; i < written.size(); ++i) {
            if (written[i] == expected[i]) continue;
            is_same = false;
            far += count_far(script.buffers[script.buffer_of[i].value_or(0)].type, expected[i], written[i]);
        }
        result["bytes"] = is_same ? "same" : far == 0 ? "close" : "different";
        if (far != 0) result["different_values"] = far;
    }

    std::string folder_;
    std::optional<check::Arena> arena_;
    std::vector<check::Arena::Contestant> contestants_{0};
    std::vector<Json> modules_;
    std::uint32_t repeats_ = 0;
    bool has_failed_ = false;
};

void judge(const vulkan::Device& device, double seconds, double timeout, std::size_t batch,
           std::span<const std::string> folders) {
    say({{"device", device.name()}, {"driver", device.driver()}, {"robust", device.is_robust()}});
    // Nothing is compiled or uploaded while a kernel is timed, so the work goes in batches.
    for (; !folders.empty(); folders = folders.subspan(std::min(batch, folders.size()))) {
        std::deque<Kernel> kernels;
        for (const std::string& folder : folders.first(std::min(batch, folders.size())))
            kernels.emplace_back(folder);
        parallel_for(kernels.size(), 0, [&](std::size_t i) {
            kernels[i].attempt([&] { kernels[i].prepare(device, timeout); });
        });
        double warm_up = kFirstWarmUpShare * seconds;
        for (Kernel& kernel : kernels) {
            const check::Pace pace{seconds > 0 ? 9U : 1U, 200, seconds, 1,
                                   std::exchange(warm_up, seconds / 10)};
            kernel.attempt([&] { kernel.time(pace); });
        }
        // Freeing gigabytes of a driver's memory piece by piece takes long.
        if (folders.size() <= batch) std::_Exit(0);
    }
}

}  // namespace
}  // namespace whittle

int main(int argc, char** argv) try {
    using namespace whittle;
    prepare_process();
    std::vector<std::string> arguments(argv + 1, argv + argc);
    const bool assumes_in_bounds = std::erase(arguments, "--assume-in-bounds") != 0;
    const std::size_t batch =
        std::erase(arguments, "--one-by-one") != 0 ? 1 : kBatchPerThread * available_threads();
    const auto number = [&](std::size_t i) {
        const auto value = arguments.size() > 3 ? parse_number<double>(arguments[i]) : std::nullopt;
        if (!value)
            throw Error(
                "usage: whittle-bench-gpu [--assume-in-bounds] [--one-by-one] DEVICE SECONDS TIMEOUT "
                "FOLDER...");
        return *value;
    };
    const double seconds = number(1);
    const double timeout = number(2);
    judge(vulkan::Device(arguments[0], assumes_in_bounds), seconds, timeout, batch,
          std::span(arguments).subspan(3));
    return 0;
} catch (const whittle::Unsupported& missing) {
    std::fprintf(stderr, "%s\n", missing.what());
    return 3;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
