#include "check/fit.hpp"

#include "check/random.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::check {
namespace {

constexpr std::uint64_t kMostSampledGroups = 128;
/// "Nearly all" is all but one in so many.
constexpr std::uint64_t kShare = 10;

struct Sample {
    exec::Outcome sum;
    std::uint64_t groups = 0;
    std::uint64_t busy_groups = 0;
};

/// Runs workgroups from all over the job, and its last.
Sample sample(const Plan& plan, const exec::Program& program, Case& input) {
    const Extent& groups = input.data.groups;
    const std::uint64_t all = plan.is_compute ? std::uint64_t{groups[0]} * groups[1] * groups[2] : 1;
    Sample result{{}, std::min(all, kMostSampledGroups)};
    Random random(all);
    for (std::uint64_t i = 0; i < result.groups; ++i) {
        const std::uint64_t index = all == result.groups ? i : i == 0 ? all - 1 : random.bits64() % all;
        exec::RunOptions options;
        options.step_limit = 4 * kStepLimit;
        options.first_group = {static_cast<std::uint32_t>(index % groups[0]),
                               static_cast<std::uint32_t>(index / groups[0] % groups[1]),
                               static_cast<std::uint32_t>(index / groups[0] / groups[1])};
        options.most_groups = 1;
        const exec::Outcome outcome = run_and_undo(plan, program, input, options).outcome;
        const auto has_landed = [](const exec::StoreCount& store) { return store.landed != 0; };
        result.busy_groups += std::ranges::any_of(outcome.stores, has_landed) ? 1 : 0;
        result.sum.add(outcome);
    }
    return result;
}

std::string show(const Extent& size, char separator) {
    return fmt::format("{1}{0}{2}{3}", separator, size[0], size[1],
                       size[2] > 1 ? separator + std::to_string(size[2]) : "");
}

/// Why the input does not fit, or nothing.
std::string misfit(const Plan& plan, const exec::Program& program, Case& input) {
    const Sample seen = sample(plan, program, input);
    const auto image = std::ranges::find(plan.layout.resources, workload::Descriptor::StorageImage,
                                         &workload::Resource::kind);
    const bool has_image = image != plan.layout.resources.end();
    if (mostly_dropped(seen.sum.stores)) {
        const exec::StoreCount worst = std::ranges::max(seen.sum.stores, {}, &exec::StoreCount::dropped);
        if (!worst.is_texel || !has_image) {
            return fmt::format(
                "nearly all of its stores fall outside their buffer: give --words {}, or other --groups or "
                "--data",
                worst.needed[0] != 0 ? std::to_string(worst.needed[0]) : "N");
        }
        Extent size = image->extent;
        std::ranges::transform(size, worst.needed, size.begin(), std::ranges::max);
        return fmt::format(
            "nearly all of its stores fall outside their {} image: give --image-size {}, or other --groups "
            "or --data",
            show(image->extent, 'x'), show(size, ','));
    }
    // A shader that tests the image's size does not come to its stores at all.
    Extent size{};
    std::ranges::transform(input.data.groups, program.group_size(), size.begin(), std::multiplies());
    const auto volume = [](const Extent& extent) {
        return static_cast<double>(extent[0]) * extent[1] * extent[2];
    };
    if (!has_image || seen.busy_groups * kShare >= seen.groups ||
        volume(size) <= kShare * volume(image->extent))
        return {};
    return fmt::format(
        "nearly all of its workgroups lie outside their {} image, and write nothing: give --image-size {}, "
        "or other --groups or --data",
        show(image->extent, 'x'), show(size, ','));
}

}  // namespace

bool mostly_dropped(std::span<const exec::StoreCount> stores) {
    std::uint64_t landed = 0;
    std::uint64_t dropped = 0;
    for (const exec::StoreCount& store : stores) {
        landed += store.landed;
        dropped += store.dropped;
    }
    return landed * kShare < landed + dropped;
}

void require_fit(const Plan& plan, const exec::Program& program, std::span<Case> inputs,
                 const std::string& name) {
    std::string first;
    for (Case& input : inputs) {
        const std::string cause = misfit(plan, program, input);
        if (cause.empty()) return;
        if (first.empty()) first = cause;
    }
    if (!first.empty()) throw Unsupported({Severity::Error, first, name});
}

}  // namespace whittle::check
