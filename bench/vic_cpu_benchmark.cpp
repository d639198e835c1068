// Times the VIC's CPU fallback on one thread, against libyuv. docs/vic.md describes it.
#include "cpu_timer.hpp"
#include "vic_scenes.hpp"

#include <fmt/core.h>
#include <libyuv/convert_argb.h>

namespace {

using namespace whittle;

constexpr int kWidth = 3840, kHeight = 2160;

}  // namespace

int main() {
    const std::string sources = vic::random_bytes(std::size_t{64} << 20, 1);
    const auto* luma = reinterpret_cast<const std::uint8_t*>(sources.data());
    std::vector<std::uint8_t> output(sources.size());
    const auto peer = [&] {
        libyuv::NV12ToABGR(luma, kWidth, luma + kWidth * kHeight, kWidth, output.data(), kWidth * 4, kWidth,
                           kHeight);
    };
    fmt::print("ms for {}x{}, and the ratio to libyuv's NV12ToABGR\n", kWidth, kHeight);
    for (const bench::Scene& scene : bench::vic_scenes(kWidth, kHeight)) {
        const vic::ConfigBytes bytes = vic::encode(scene.config);
        whittle_vic_frame frame{.config = bytes.data(), .row_alignment = 1};
        vic::pack_planes(scene.config.output, 0, frame.output);
        for (whittle_vic_surface& slot : frame.slots)
            vic::pack_planes(scene.config.slots[0]->surface, 0, slot);
        const auto own = [&] {
            kernels::require(whittle_vic_compose(&frame, luma, sources.size(), output.data(), output.size()));
        };
        const std::vector<double> times = bench::time_each({own, peer}, scene.config.slots[0]->key ? 1 : 7);
        fmt::print("{:8.2f} {:8.2f} {:6.2f} x  {}\n", times[0], times[1], times[0] / times[1], scene.name);
    }
}
