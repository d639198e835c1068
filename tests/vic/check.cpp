// Holds the VIC shaders and the CPU to the reference, on as many random jobs as you like.
// docs/internals/vic.md describes it.
#include "runners.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/terminal.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cstring>

namespace whittle::vic {
namespace {

constexpr const char* kUsage =
    "usage: whittle-vic-check [--on executor|vulkan|cpu] [--jobs N] [--seed S] [-j N]\n"
    "                         [--plain | --spirv FILE --build BUILD]";

class Check {
public:
    explicit Check(std::span<char*> arguments) {
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const std::string name = arguments[i];
            if (name == "--plain") {
                is_plain_ = true;
            } else if (++i == arguments.size() || !set(name, arguments[i])) {
                throw Error(kUsage);
            }
        }
        if (spirv_.empty() == only_.has_value()) throw Error(kUsage);
    }

    void run() {
        if (on_ == "vulkan") device_.emplace(gpu_.emplace());
        parallel_for(jobs_, gpu_ ? 1 : threads_, [&](std::size_t i) {
            check(random_case(seed_ + static_cast<std::uint32_t>(i), on_ == "cpu"));
        });
        fmt::print("the same as the reference on {}: {} jobs", gpu_ ? gpu_->context().name : "the " + on_,
                   jobs_);
        for (std::size_t i = 0; i < runs_.size(); ++i) {
            if (runs_[i] != 0) fmt::print(", {} {}", runs_[i].load(), kBuildNames[i]);
        }
        fmt::print("\n");
    }

private:
    bool set(const std::string& name, const std::string& value) {
        const auto number = [&] { return static_cast<std::uint32_t>(std::stoul(value)); };
        const auto* build = std::ranges::find(kBuildNames, value);
        if (name == "--on" && (value == "executor" || value == "vulkan" || value == "cpu")) {
            on_ = value;
        } else if (name == "--jobs" || name == "--seed" || name == "-j") {
            (name == "--jobs" ? jobs_ : name == "--seed" ? seed_ : threads_) = number();
        } else if (name == "--build" && build != std::end(kBuildNames)) {
            only_ = static_cast<Build>(build - kBuildNames);
        } else if (name == "--spirv") {
            const std::string bytes = read_file(value);
            spirv_.resize(bytes.size() / 4);
            std::memcpy(spirv_.data(), bytes.data(), spirv_.size() * 4);
        } else {
            return false;
        }
        return true;
    }

    void check(const Case& job) {
        std::string expected;
        const auto compare = [&](const std::string& actual, const std::string& by = {}) {
            if (expected.empty()) expected = reference_output(job);
            if (expected != actual) throw Error(first_difference(job, expected, actual) + by);
        };
        const auto run = [&](const Launch& launch) {
            return device_ ? device_->run(job, launch) : executor_.run(job, launch);
        };
        if (on_ == "cpu") return compare(cpu_output(job));
        if (is_plain_) {
            if (const std::optional<Launch> launch = plain_launch(job.parsed())) compare(run(*launch));
            return;
        }

        // Every build that can do the job does it. On a device, the library runs the one that it chooses.
        const Job parsed = job.parsed();
        const Build chosen = tuned_launch(parsed).build;
        for (std::size_t i = 0; i < kBuildCount; ++i) {
            const auto build = static_cast<Build>(i);
            if (only_.value_or(build) != build) continue;
            Launch launch = tuned_launch(parsed, {.build = build});
            if (launch.build != build) continue;
            if (only_) launch.spirv = spirv_;
            compare(device_ && !only_ && build == chosen ? device_->run(job) : run(launch),
                    ", by the build " + std::string(kBuildNames[build]));
            ++runs_[build];
        }
    }

    std::string on_ = "executor";
    std::uint32_t jobs_ = 1000;
    std::uint32_t seed_ = 0;
    std::uint32_t threads_ = 0;
    bool is_plain_ = false;
    std::vector<std::uint32_t> spirv_;
    std::optional<Build> only_;
    std::array<std::atomic<std::size_t>, kBuildCount> runs_{};
    ExecutorRunner executor_;
    std::optional<kernels::Gpu> gpu_;
    std::optional<DeviceRunner> device_;
};

}  // namespace
}  // namespace whittle::vic

int main(int argc, char** argv) {
    try {
        whittle::vic::Check({argv + 1, argv + argc}).run();
        return 0;
    } catch (const std::exception& error) {
        whittle::report({whittle::Severity::Error, error.what(), "whittle-vic-check"});
        return 1;
    }
}
