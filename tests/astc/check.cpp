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
    "usage: whittle-astc-check [--on executor|vulkan] [--blocks N] [--footprint WxH]... [--profile "
    "ldr|srgb|hdr]...\n"
    "                          [--output buffer|image]... [--plain | --spirv FILE] [-j N] [TEXTURE...]";
constexpr std::size_t kChunk = 16384;  // random blocks in one case

class Check {
public:
    explicit Check(std::span<char*> arguments) {
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const std::string name = arguments[i];
            if (name == "--plain") {
                shaders_ = plain_shader_for;
            } else if (!name.starts_with('-')) {
                textures_.push_back(media::read_astc(read_file(name), name));
            } else if (++i == arguments.size() || !set(name, arguments[i])) {
                throw Error(kUsage);
            }
        }
        if (footprints_.empty()) footprints_.assign(kFootprints.begin(), kFootprints.end());
        if (profiles_.empty()) profiles_.assign(std::begin(kProfiles), std::end(kProfiles));
        if (outputs_.empty()) outputs_ = {WHITTLE_ASTC_TO_BUFFER, WHITTLE_ASTC_TO_IMAGE};
    }

    void run() {
        if (on_device_) decoder_.emplace(gpu_.emplace(), shaders_);
        std::vector<std::function<Case()>> cases;
        for (const whittle_astc_profile profile : profiles_) {
            for (const media::AstcTexture& texture : textures_)
                cases.emplace_back([&texture, profile] { return file_case(texture, profile); });
        }
        // Each round is larger than the one before, so that a wrong shader fails soon.
        for (std::size_t done = 0, count = 64; done < blocks_;
             done += count, count = std::min(count * 8, kChunk)) {
            count = std::min(count, blocks_ - done);
            for (const Footprint footprint : footprints_) {
                for (const whittle_astc_profile profile : profiles_) {
                    const whittle_astc_format format{footprint.width, footprint.height, profile};
                    cases.emplace_back([=] { return random_case(format, count, done); });
                    const bool is_first = footprint == footprints_[0];
                    if (done == 0) cases.emplace_back([=] { return grid_case(format); });
                    if (done == 0 && is_first) cases.emplace_back([=] { return extreme_case(format); });
                    if (done == (is_first ? 0 : 64)) cases.emplace_back([=] { return layout_case(format); });
                }
            }
        }
        parallel_for(cases.size(), threads_, [&](std::size_t i) { compare(cases[i]()); });
        fmt::print(
            "the same as the reference on {}: {} files, and {} random blocks for each of {} footprints\n",
            gpu_ ? gpu_->context().name : "the executor", textures_.size(), blocks_, footprints_.size());
    }

private:
    bool set(const std::string& name, const std::string& value) {
        if (name == "--on" && (value == "executor" || value == "vulkan")) {
            on_device_ = value == "vulkan";
        } else if (name == "--blocks") {
            blocks_ = std::stoul(value);
        } else if (name == "-j") {
            threads_ = static_cast<unsigned>(std::stoul(value));
        } else if (name == "--footprint") {
            footprints_.push_back(
                {static_cast<std::uint32_t>(std::stoul(value)),
                 static_cast<std::uint32_t>(std::stoul(value.substr(value.find('x') + 1)))});
            return footprint_index(footprints_.back()).has_value();
        } else if (const auto* found = std::ranges::find(kProfileNames, value);
                   name == "--profile" && found != std::end(kProfileNames)) {
            profiles_.push_back(kProfiles[found - kProfileNames]);
        } else if (name == "--output" && (value == "buffer" || value == "image")) {
            outputs_.push_back(value == "image" ? WHITTLE_ASTC_TO_IMAGE : WHITTLE_ASTC_TO_BUFFER);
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
            std::string actual;
            if (gpu_ && decoder_) {
                const std::lock_guard lock(device_mutex_);
                actual = run_on_device(job, output, *gpu_, *decoder_);
            } else {
                actual = run_on_executor(job, output, shaders_(job.format.profile, output));
            }
            const std::string difference = first_difference(job, expected, actual);
            if (!difference.empty()) throw Error(difference);
        }
    }

    bool on_device_ = false;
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
