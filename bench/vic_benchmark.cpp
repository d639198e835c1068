// Times the VIC shaders on one device against a copy, after checking their bytes. docs/vic.md describes it.
#include "gpu_timer.hpp"
#include "modules.hpp"
#include "support/terminal.hpp"
#include "vic/cpu.hpp"
#include "vic_scenes.hpp"

#include "vic_copy.h"

#include <fmt/core.h>

#include <cstdio>
#include <sstream>

namespace whittle::bench {
namespace {

using namespace vic;

constexpr const char* kUsage =
    "usage: whittle-bench-vic [--height N] [--frames N] [--rounds N] [--only TEXT]\n"
    "                         [--plain FILE.spv]... [--tiling 'BUILD ROWS COLUMNS FILE.spv']...";

/// A build with another VIC_ROWS and VIC_COLUMNS. It is timed on each job that it can do.
struct Variant {
    std::string name;
    Tiling tiling;
    std::vector<std::uint32_t> spirv;
};

class Benchmark {
public:
    explicit Benchmark(std::span<char*> arguments) {
        for (std::size_t i = 0; i < arguments.size(); i += 2) {
            if (i + 1 == arguments.size() || !set(arguments[i], arguments[i + 1])) throw Error(kUsage);
        }
        if (height_ < 180 || frames_ == 0 || rounds_ == 0) throw Error(kUsage);
    }

    void run() {
        const std::uint32_t width = height_ * 16 / 9;
        stride_ = kernels::round_up(std::uint64_t{width + 64} * (height_ + 256) * 4, 1 << 16);
        surface_ = random_bytes(stride_, 1);
        const kernels::Buffer first = gpu_.upload(surface_);
        sources_ = gpu_.device_buffer(stride_ * frames_);
        output_ = gpu_.device_buffer(stride_ * frames_);
        for (std::uint32_t i = 0; i < frames_; ++i) {
            const VkBufferCopy region{0, i * stride_, stride_};
            vkCmdCopyBuffer(gpu_.commands(), first.handle, sources_.handle, 1, &region);
        }
        gpu_.submit();
        sets_ = runner_.sets(frames_);
        kernels::require(copier_.open(gpu_.handles(), std::span(kBindings).subspan(1, 2), 0));
        copy_sets_ = gpu_.sets(objects_, copier_.set_layout(), frames_);

        fmt::print("{}, {}: us for a frame of {}x{}, medians of {} runs of {} frames\n", gpu_.context().name,
                   gpu_.context().driver, width, height_, rounds_, frames_);
        for (const Scene& scene : vic_scenes(width, height_)) {
            if (scene.name.find(only_) != std::string::npos) time(scene);
        }
    }

private:
    using Work = std::function<void()>;

    bool set(const std::string& name, const std::string& value) {
        std::istringstream words(value);
        if (name == "--height") return !!(words >> height_);
        if (name == "--frames") return !!(words >> frames_);
        if (name == "--only") return !!std::getline(words, only_);
        if (name == "--rounds") return !!(words >> rounds_);
        if (name == "--plain") return !plain_builds_.emplace_back(value, read_module(value)).second.empty();
        Tiling tiling;
        std::string build, path;
        words >> build >> tiling.rows >> tiling.columns >> path;
        const auto* found = std::ranges::find(kBuildNames, build);
        if (name != "--tiling" || !words || found == std::end(kBuildNames)) return false;
        tiling.build = static_cast<Build>(found - kBuildNames);
        variants_.push_back({path, tiling, read_module(path)});
        return true;
    }

    /// Each frame has its own output, and each of its slots its own source. All sources hold the same bytes.
    Job job_of(const Config& config, std::uint32_t frame, std::uint64_t stride,
               const char* output = nullptr) const {
        whittle_vic_frame where{.row_alignment = 1};
        pack_planes(config.output, frame * stride, where.output);
        for (std::uint32_t i = 0; i < config.slots.size(); ++i) {
            if (config.slots[i])
                pack_planes(config.slots[i]->surface, (frame + i * frames_ / 8) % frames_ * stride,
                            where.slots[i]);
        }
        Job job;
        kernels::require(
            resolve(config, where,
                    {{sources_.size, output ? surface_.data() : nullptr}, {output_.size, output}}, job));
        return job;
    }

    /// All frames, with no barrier between them. It throws unless the first gets the expected bytes.
    Work composing(const Config& config, const std::string& expected, bool from_host,
                   const std::function<Launch(const Job&)>& launch_of) {
        std::vector<Launch> launches;
        std::string bytes;
        for (std::uint32_t i = 0; i < frames_; ++i) {
            bytes += launches.emplace_back(launch_of(job_of(config, i, stride_))).uniforms;
            bytes.resize(std::size_t{i + 1} * WHITTLE_VIC_UNIFORM_SIZE);
        }
        const auto uniforms = std::make_shared<kernels::Buffer>(from_host ? gpu_.host_buffer(bytes.size())
                                                                          : gpu_.upload(bytes));
        if (from_host) std::ranges::copy(bytes, uniforms->bytes);
        Work work = [this, launches, uniforms] {
            for (std::size_t i = 0; i < launches.size(); ++i) {
                runner_.record(launches[i], sets_[i],
                               {uniforms->handle, i * WHITTLE_VIC_UNIFORM_SIZE, launches[i].uniforms.size()},
                               sources_.handle, output_.handle);
            }
        };
        vkCmdFillBuffer(gpu_.commands(), output_.handle, 0, stride_, 0);
        gpu_.barrier();
        work();
        std::string actual(expected.size(), '\0');
        gpu_.download(output_, actual);
        if (actual != expected) throw Error("a shader's bytes are not the CPU's");
        return work;
    }

    /// Moves `size` bytes for each frame, counting reads and writes: in one dispatch, or in one for each.
    Work copying(std::uint64_t size, std::uint32_t units, bool at_once) {
        VkPipeline pipeline = VK_NULL_HANDLE;
        kernels::require(copier_.compile(vic_copy, {&units, 1}, pipeline));
        objects_.own(pipeline, vkDestroyPipeline);
        const auto groups = static_cast<std::uint32_t>(size / 2 / 16 / 128 / units);
        return [=, this] {
            copier_.bind(gpu_.commands(), pipeline);
            for (std::uint32_t i = 0; i < (at_once ? 1 : frames_); ++i) {
                const kernels::Descriptor bound[] = {{{sources_.handle, i * stride_, VK_WHOLE_SIZE}},
                                                     {{output_.handle, i * stride_, VK_WHOLE_SIZE}}};
                copier_.dispatch(gpu_.commands(), copy_sets_[i], bound, nullptr,
                                 {groups, at_once ? frames_ : 1, 1});
            }
        };
    }

    void time(const Scene& scene) {
        std::string expected(stride_, '\0');
        compose(job_of(scene.config, 0, 0, expected.data()));
        const auto tuned = [](const Job& job) { return tuned_launch(job); };
        const Job first = job_of(scene.config, 0, 0);
        std::vector<std::string> names = {std::string(kBuildNames[tuned(first).build]),
                                          "uniforms in host memory"};
        std::vector<Work> work = {composing(scene.config, expected, false, tuned),
                                  composing(scene.config, expected, true, tuned)};
        if (plain_launch(first)) {
            names.emplace_back("plain");
            work.push_back(composing(scene.config, expected, false,
                                     [](const Job& job) { return plain_launch(job).value(); }));
            for (const auto& build : plain_builds_) {
                names.push_back(build.first);
                work.push_back(composing(scene.config, expected, false, [&](const Job& job) {
                    Launch launch = plain_launch(job).value();
                    launch.spirv = build.second;
                    return launch;
                }));
            }
        }
        for (const Variant& variant : variants_) {
            if (tuned_launch(first, variant.tiling).build != variant.tiling.build) continue;
            names.push_back(variant.name);
            work.push_back(composing(scene.config, expected, false, [&](const Job& job) {
                Launch launch = tuned_launch(job, variant.tiling);
                launch.spirv = variant.spirv;
                return launch;
            }));
        }
        for (const bool at_once : {true, false}) {
            for (const std::uint32_t units : {1U, 2U, 4U})
                work.push_back(copying(scene.size(), units, at_once));
        }

        std::vector<double> times = time_on_device(gpu_, work, rounds_);
        for (double& each : times) each /= frames_;
        const double copy = *std::ranges::min_element(std::span(times).subspan(names.size()));
        fmt::print("{}: the fastest copy {:.2f} ({:.2f} TB/s), by frame {:.2f}\n ", scene.name, copy,
                   static_cast<double>(scene.size()) / copy / 1e6,
                   *std::ranges::min_element(std::span(times).last(3)));
        for (std::size_t i = 0; i < names.size(); ++i)
            fmt::print(" {}: {:.2f} ({:.0f}%);", names[i], times[i], 100 * copy / times[i]);
        fmt::print("\n");
    }

    std::uint32_t height_ = 2160;
    std::uint32_t frames_ = 48;
    std::uint32_t rounds_ = 15;
    std::string only_;  ///< a part of the names of the scenes to time
    std::vector<Variant> variants_;
    std::vector<std::pair<std::string, std::vector<std::uint32_t>>> plain_builds_;
    kernels::Gpu gpu_;
    DeviceRunner runner_{gpu_};
    kernels::Kernel copier_;
    vulkan::Objects objects_{gpu_.context()};
    std::vector<VkDescriptorSet> sets_, copy_sets_;
    std::uint64_t stride_ = 0;  ///< from one frame's surface to the next
    std::string surface_;
    kernels::Buffer sources_, output_;
};

}  // namespace
}  // namespace whittle::bench

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    try {
        whittle::bench::Benchmark({argv + 1, argv + argc}).run();
        return 0;
    } catch (const std::exception& error) {
        whittle::report({whittle::Severity::Error, error.what(), "whittle-bench-vic"});
        return 1;
    }
}
