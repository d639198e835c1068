// Holds an ASTC shader to the CPU reference, for as long as you like. docs/internals/astc.md describes it.
#include "runners.hpp"
#include "spirv/binary.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/terminal.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cstring>
#include <mutex>

namespace whittle::astc {
namespace {

constexpr const char* kUsage =
    "usage: whittle-astc-check [--on executor|vulkan|cpu] [--blocks N] [--footprint WxH[xD]]...\n"
    "                          [--profile ldr|srgb|hdr]... [--to TARGET]... [--output "
    "buffer|image|unorm]...\n"
    "                          [--plain | --spirv FILE] [-j N] [TEXTURE...]";
constexpr const char* kOutputNames[] = {"buffer", "image", "unorm"};
constexpr std::size_t kChunk = 16384;  // random blocks in one case

class Check {
public:
    explicit Check(std::span<char*> arguments) {
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const std::string name = arguments[i];
            if (name == "--plain") {
                shaders_ = plain_shader_for;
                is_plain_ = true;
            } else if (!name.starts_with('-')) {
                textures_.push_back(media::read_astc(read_file(name), name));
            } else if (++i == arguments.size() || !set(name, arguments[i])) {
                throw Error(kUsage);
            }
        }
        if (footprints_.empty()) {
            footprints_.assign(kFootprints.begin(), kFootprints.end());
            if (!is_plain_)
                footprints_.insert(footprints_.end(), kVolumeFootprints.begin(), kVolumeFootprints.end());
        }
        if (targets_.empty()) targets_ = {WHITTLE_ASTC_NATIVE};
        if (profiles_.empty()) profiles_.assign(std::begin(kProfiles), std::end(kProfiles));
        if (outputs_.empty()) outputs_ = {WHITTLE_ASTC_TO_BUFFER, WHITTLE_ASTC_TO_IMAGE};
    }

    void run() {
        if (on_ == "vulkan") decoder_.emplace(gpu_.emplace(), shaders_, tuning());
        for (const whittle_astc_target target : targets_) {
            for (const whittle_astc_profile profile : profiles_) add_files(profile, target);
        }
        // Each round is larger than the one before, so that a wrong shader fails soon.
        for (std::size_t done = 0, count = 64; done < blocks_;
             done += count, count = std::min(count * 8, kChunk)) {
            count = std::min(count, blocks_ - done);
            for (const Footprint footprint : footprints_) {
                for (const whittle_astc_target target : targets_) {
                    for (const whittle_astc_profile profile : profiles_)
                        add_round({footprint.width, footprint.height, profile, target, footprint.depth}, done,
                                  count);
                }
            }
        }
        if (cases_.empty()) throw Error("no profile and footprint have that target");
        parallel_for(cases_.size(), threads_, [&](std::size_t i) { compare(cases_[i]()); });
        fmt::print(
            "the same as the reference on {}: {} files, and {} random blocks for each of {} footprints\n",
            gpu_ ? gpu_->context().name : "the " + on_, textures_.size(), blocks_, footprints_.size());
    }

private:
    /// Its cases are too small for the library to give a workgroup several tiles.
    Tuning tuning() const { return is_plain_ ? kPlainTuning : Tuning{.tiles = 2}; }

    bool can_run(whittle_astc_format format) const {
        return !kernels::failed(check(format)) && (format.block_depth == 1 || !is_bc(format.target)) &&
               !(is_plain_ && format.target != WHITTLE_ASTC_NATIVE);
    }

    void add_files(whittle_astc_profile profile, whittle_astc_target target) {
        for (media::AstcTexture texture : textures_) {
            texture.profile = profile;
            texture.target = target;
            if (can_run(texture.format()))
                cases_.emplace_back([texture] { return file_case(texture, texture.profile); });
        }
    }

    void add_round(whittle_astc_format format, std::size_t done, std::size_t count) {
        if (!can_run(format)) return;
        cases_.emplace_back([=] { return random_case(format, count, done); });
        if (is_bc(format.target)) cases_.emplace_back([=] { return smooth_case(format, count, done); });
        const bool is_first = footprint_of(format) == footprints_[0];
        if (done == 0) cases_.emplace_back([=] { return grid_case(format); });
        if (done == 0 && is_first) cases_.emplace_back([=] { return extreme_case(format); });
        if (done == (is_first ? 0 : 64))
            cases_.emplace_back([=, this] { return layout_case(format, !is_plain_); });
    }

    template <typename Enum>
    static bool choose(std::span<const char* const> names, const std::string& value,
                       std::vector<Enum>& chosen) {
        const auto found = std::ranges::find(names, value);
        if (found != names.end()) chosen.push_back(static_cast<Enum>(found - names.begin()));
        return found != names.end();
    }

    bool set(const std::string& name, const std::string& value) {
        if (name == "--profile") return choose(kProfileNames, value, profiles_);
        if (name == "--to") return choose(kTargetNames, value, targets_);
        if (name == "--output") return choose(kOutputNames, value, outputs_);
        if (name == "--on" && (value == "executor" || value == "vulkan" || value == "cpu")) {
            on_ = value;
        } else if (name == "--blocks") {
            blocks_ = std::stoul(value);
        } else if (name == "-j") {
            threads_ = static_cast<unsigned>(std::stoul(value));
        } else if (name == "--footprint") {
            Footprint& added = footprints_.emplace_back();
            return std::sscanf(value.c_str(), "%ux%ux%u", &added.width, &added.height, &added.depth) >= 2 &&
                   footprint_index(added);
        } else if (name == "--spirv") {
            const std::string bytes = read_file(value);
            spirv_.resize(bytes.size() / 4);
            std::memcpy(spirv_.data(), bytes.data(), spirv_.size() * 4);
            shaders_ = [this](auto, auto) { return std::span<const std::uint32_t>(spirv_); };
        } else {
            return false;
        }
        return true;
    }

    void compare(const Case& job) {
        const std::string expected = reference_texels(job);
        for (const whittle_astc_output output : outputs_) {
            if (output == WHITTLE_ASTC_TO_UNORM_IMAGE && target_of(job.format) != WHITTLE_ASTC_NATIVE)
                continue;
            std::string actual;
            if (on_ == "cpu") {
                actual = cpu_texels(job);
            } else if (gpu_ && decoder_) {
                const std::lock_guard lock(device_mutex_);
                actual = run_on_device(job, output, *gpu_, *decoder_);
            } else {
                actual = run_on_executor(job, output, shaders_(target_of(job.format), output), 32, tuning());
            }
            const std::string difference = first_difference(job, expected, actual);
            if (!difference.empty()) throw Error(difference);
        }
    }

    std::string on_ = "executor";
    bool is_plain_ = false;
    std::vector<std::function<Case()>> cases_;
    std::vector<whittle_astc_target> targets_;
    std::size_t blocks_ = 4096;
    unsigned threads_ = 0;
    std::vector<Footprint> footprints_;
    std::vector<whittle_astc_profile> profiles_;
    std::vector<whittle_astc_output> outputs_;
    std::vector<media::AstcTexture> textures_;
    spirv::Words spirv_;
    ShaderSource shaders_ = shader_for;
    std::mutex device_mutex_;
    std::optional<kernels::Gpu> gpu_;
    std::optional<DeviceDecoder> decoder_;
};

}  // namespace
}  // namespace whittle::astc

int main(int argc, char** argv) {
    try {
        whittle::astc::Check({argv + 1, argv + argc}).run();
        return 0;
    } catch (const std::exception& error) {
        whittle::report({whittle::Severity::Error, error.what(), "whittle-astc-check"});
        return 1;
    }
}
