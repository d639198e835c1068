// Counts what a pixel of each VIC scene costs, as `whittle cost` does. docs/internals/vic.md describes it.
#include "cost/tally.hpp"
#include "vic_scenes.hpp"

#include <fmt/core.h>

namespace {

using namespace whittle;

constexpr std::uint32_t kWidth = 1024, kHeight = 576;

cost::Counts per_pixel(const vic::Case& job, const vic::Launch& launch) {
    const check::Shader shader{"vic", {launch.spirv.begin(), launch.spirv.end()}};
    const exec::Program program(launch.spirv, "main", exec::Probe::Counts);
    std::string output;
    cost::Profile profile = cost::tally(shader, program, vic::execute(program, job, launch, output));
    const double share = static_cast<double>(profile.invocations) / (kWidth * kHeight);
    for (double& count : profile.counts.of_kind) count *= share;
    profile.counts.total *= share;
    return profile.counts;
}

}  // namespace

int main() {
    using analysis::Work;
    fmt::print(
        "For a pixel of {}x{}: loads, stores, multiplications, other arithmetic, the total, and plain's\n",
        kWidth, kHeight);
    for (const bench::Scene& scene : bench::vic_scenes(kWidth, kHeight)) {
        vic::Case job{scene.name,
                      scene.config,
                      vic::encode(scene.config),
                      {.row_alignment = 1},
                      vic::random_bytes(4 << 20, 1),
                      {}};
        job.output.resize(vic::pack_planes(scene.config.output, 0, job.where.output));
        for (whittle_vic_surface& slot : job.where.slots)
            vic::pack_planes(scene.config.slots[0]->surface, 0, slot);
        const cost::Counts tuned = per_pixel(job, vic::tuned_launch(job.parsed()));
        for (const Work kind : {Work::Load, Work::Store, Work::Multiplication, Work::Arithmetic})
            fmt::print("{:8.2f}", tuned.of_kind[static_cast<std::size_t>(kind)]);
        const std::optional<vic::Launch> plain = vic::plain_launch(job.parsed());
        fmt::print("{:8.1f}{:>8}  {}\n", tuned.total,
                   plain ? fmt::format("{:.0f}", per_pixel(job, *plain).total) : "-", scene.name);
    }
}
