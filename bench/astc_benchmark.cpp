// Times ASTC decoders on one device, after checking their bytes. docs/internals/astc.md describes it.
#include "astc_peers.hpp"
#include "gpu_timer.hpp"
#include "runners.hpp"
#include "support/files.hpp"
#include "support/terminal.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <list>
#include <sstream>

namespace whittle::bench {
namespace {

constexpr const char* kUsage =
    "usage: whittle-bench-astc [--size N] [--rounds N] [--eden SPV] [--granite FOLDER] [--only decode]\n"
    "                          [--spirv SPV]... [--tuning 'GROUP_SIZE TILES']... TEXTURE...";

/// The blocks of a square image, from a texture's whole blocks, repeated.
std::string tiled(const media::AstcTexture& texture, std::uint32_t size) {
    const std::size_t pitch = kernels::divide_up(texture.shape.width, texture.block_width);
    const std::size_t across = std::max(texture.shape.width / texture.block_width, 1U);
    const std::size_t down = std::max(texture.shape.height / texture.block_height, 1U);
    std::string blocks;
    for (std::size_t y = 0; y * texture.block_height < size; ++y) {
        for (std::size_t x = 0; x * texture.block_width < size; ++x)
            blocks.append(texture.levels[0], (y % down * pitch + x % across) * astc::kBlockSize,
                          astc::kBlockSize);
    }
    return blocks;
}

class Benchmark {
public:
    explicit Benchmark(std::span<char*> arguments) {
        decoders_.emplace_back("tuned", gpu_, astc::shader_for);
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const std::string name = arguments[i];
            if (!name.starts_with('-')) {
                paths_.push_back(name);
            } else if (++i == arguments.size() || !set(name, arguments[i])) {
                throw Error(kUsage);
            }
        }
        if (paths_.empty() || size_ == 0 || size_ % 4 != 0 || rounds_ == 0) throw Error(kUsage);
        if (!only_decodes_) decoders_.emplace_back("plain", gpu_, astc::plain_shader_for, astc::kPlainTuning);
    }

    void run() {
        fmt::print("{}, {}: medians of {} runs\n", gpu_.context().name, gpu_.context().driver, rounds_);
        for (const std::string& path : paths_) {
            const media::AstcTexture texture = media::read_astc(read_file(path), path);
            fmt::print("{} ({}x{}) at {}x{}\n", path, texture.block_width, texture.block_height, size_,
                       size_);
            compare_decoders(texture);
            if (!only_decodes_) time_other_jobs(texture);
        }
    }

private:
    struct Named {
        Named(std::string its_name, kernels::Gpu& gpu, astc::ShaderSource shaders, astc::Tuning tuning = {})
            : name(std::move(its_name)), decoder(gpu, std::move(shaders), tuning) {}
        std::string name;
        astc::DeviceDecoder decoder;
    };

    bool set(const std::string& name, const std::string& value) {
        if (name == "--size") {
            size_ = static_cast<std::uint32_t>(std::stoul(value));
        } else if (name == "--rounds") {
            rounds_ = std::stoul(value);
        } else if (name == "--eden" || name == "--granite") {
            (name == "--eden" ? eden_ : granite_) = value;
        } else if (name == "--only" && value == "decode") {
            only_decodes_ = true;
        } else if (name == "--spirv") {
            decoders_.emplace_back(
                value, gpu_, [words = read_words(value)](auto, auto) { return std::span(words); },
                astc::kPlainTuning);
        } else if (name == "--tuning") {
            astc::Tuning tuning;
            if (!(std::istringstream(value) >> tuning.group_size >> tuning.tiles) || tuning.group_size < 64)
                return false;
            retuned_.push_back(&decoders_.emplace_back(value, gpu_, astc::shader_for, tuning));
        } else {
            return false;
        }
        return true;
    }

    /// The most levels by which a decoder misses the reference.
    int worst_error(const std::function<void()>& decode, const kernels::Image& image,
                    std::string_view expected) {
        const VkClearColorValue black{};
        const VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
        const kernels::Buffer result = gpu_.host_buffer(expected.size());
        const VkBufferImageCopy region = image.region(0, 0);
        vkCmdClearColorImage(gpu_.commands(), image.handle, VK_IMAGE_LAYOUT_GENERAL, &black, 1, &all);
        gpu_.barrier();
        decode();
        gpu_.barrier();
        vkCmdCopyImageToBuffer(gpu_.commands(), image.handle, VK_IMAGE_LAYOUT_GENERAL, result.handle, 1,
                               &region);
        gpu_.submit();
        int worst = 0;
        if (expected == std::string_view(result.bytes, expected.size())) return worst;
        for (std::size_t i = 0; i < expected.size(); ++i)
            worst = std::max(worst, std::abs((expected[i] & 0xFF) - (result.bytes[i] & 0xFF)));
        return worst;
    }

    void compare_decoders(const media::AstcTexture& texture) {
        const std::string packed = tiled(texture, size_);
        astc::Case job;
        job.format = {texture.block_width, texture.block_height, WHITTLE_ASTC_LDR};
        job.blocks.resize(256 - 48);  // so that a peer can bind the level at its start
        job.add(size_, size_, 1, packed, 16);
        const std::string expected = astc::packed_texels(job, astc::cpu_texels(job), 0);
        const kernels::Buffer blocks = gpu_.upload(job.blocks);
        const kernels::Image image = gpu_.image(VK_FORMAT_R8G8B8A8_UNORM, {size_, size_, 1});
        VkImageView view = image.view(VK_FORMAT_R8G8B8A8_UINT, 0);

        std::vector<std::string> names;
        std::vector<std::function<void()>> decodes;
        const auto add = [&](const std::string& name, std::function<void()> decode) {
            const int error = worst_error(decode, image, expected);
            names.push_back(name + (error == 0 ? ", exact" : fmt::format(", off by up to {}", error)));
            decodes.push_back(std::move(decode));
        };
        for (Named& each : decoders_)
            add(each.name, [&] { each.decoder.record(job.format, job.levels, blocks, nullptr, &view); });
        VkImageView unorm = image.view(VK_FORMAT_R8G8B8A8_UNORM, 0);
        astc::DeviceDecoder& tuned = decoders_.front().decoder;
        add("tuned, to UNORM", [&] { tuned.record(job.format, job.levels, blocks, nullptr, &unorm, true); });
        const kernels::Buffer packed_blocks = gpu_.device_buffer(std::size_t{size_} * size_);
        const auto add_transcode = [&](Named& by, whittle_astc_target target) {
            names.push_back(fmt::format("{}, to {}", by.name, astc::kTargetNames[target]));
            decodes.emplace_back([&, target] {
                const whittle_astc_level level{size_, size_, 1, job.levels[0].blocks, {}};
                by.decoder.record({texture.block_width, texture.block_height, WHITTLE_ASTC_LDR, target},
                                  {&level, 1}, blocks, &packed_blocks);
            });
        };
        if (!only_decodes_) {
            for (const whittle_astc_target target :
                 {WHITTLE_ASTC_BC7, WHITTLE_ASTC_BC3, WHITTLE_ASTC_BC1, WHITTLE_ASTC_BC6H})
                add_transcode(decoders_.front(), target);
            for (Named* each : retuned_) add_transcode(*each, WHITTLE_ASTC_BC7);
        }
        const AstcInput input{job, packed, blocks, image};
        if (!eden_.empty()) add("Eden", eden_decoder(gpu_, input, eden_));
        if (!granite_.empty()) add("Granite", granite_decoder(gpu_, input, granite_));
        const std::vector<double> times = time_on_device(gpu_, decodes, rounds_);
        for (std::size_t i = 0; i < times.size(); ++i)
            fmt::print("  {:10.1f} us {:6.2f} x  {}\n", times[i], times[i] / times[0], names[i]);
    }

    /// The tuned shader alone: to a buffer, as HDR, and on a small texture with all its mips.
    void time_other_jobs(const media::AstcTexture& texture) {
        const whittle_astc_format ldr{texture.block_width, texture.block_height, WHITTLE_ASTC_LDR};
        const whittle_astc_format hdr{texture.block_width, texture.block_height, WHITTLE_ASTC_HDR};
        const whittle_astc_level whole{size_, size_, 1, {}, {}};
        const kernels::Buffer blocks = gpu_.upload(tiled(texture, size_));
        const kernels::Buffer texels = gpu_.device_buffer(std::size_t{size_} * size_ * 4);
        const kernels::Image halves = gpu_.image(VK_FORMAT_R16G16B16A16_SFLOAT, {size_, size_, 1});
        VkImageView halves_view = halves.view(VK_FORMAT_R16G16B16A16_UINT, 0);

        astc::Case mips;
        mips.format = ldr;
        const kernels::Image small = gpu_.image(VK_FORMAT_R8G8B8A8_UNORM, {256, 256, 1}, 9);
        std::vector<VkImageView> views;
        for (std::uint32_t level = 0; level < 9; ++level) {
            mips.add(256 >> level, 256 >> level, 1, tiled(texture, 256 >> level));
            views.push_back(small.view(VK_FORMAT_R8G8B8A8_UINT, level));
        }
        const kernels::Buffer mip_blocks = gpu_.upload(mips.blocks);

        astc::DeviceDecoder& tuned = decoders_.front().decoder;
        const std::vector<double> times =
            time_on_device(gpu_,
                           {[&] {
                                tuned.record(ldr, {&whole, 1}, blocks, &texels);
                            },
                            [&] {
                                tuned.record(hdr, {&whole, 1}, blocks, nullptr, &halves_view);
                            },
                            [&] { tuned.record(ldr, mips.levels, mip_blocks, nullptr, views.data()); }},
                           rounds_);
        fmt::print("  tuned: {:.1f} us to a buffer, {:.1f} us as HDR, {:.1f} us for 256x256 and its mips\n",
                   times[0], times[1], times[2]);
    }

    kernels::Gpu gpu_;
    std::list<Named> decoders_;
    std::vector<Named*> retuned_;
    std::uint32_t size_ = 4096;
    std::size_t rounds_ = 31;
    bool only_decodes_ = false;
    std::string eden_;
    std::string granite_;
    std::vector<std::string> paths_;
};

}  // namespace
}  // namespace whittle::bench

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    try {
        whittle::bench::Benchmark({argv + 1, argv + argc}).run();
        return 0;
    } catch (const std::exception& error) {
        whittle::report({whittle::Severity::Error, error.what(), "whittle-bench-astc"});
        return 1;
    }
}
