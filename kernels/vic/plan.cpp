#include "vic/plan.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>

namespace whittle::vic {
namespace {

using kernels::failed;
using kernels::kDone;
using kernels::Surface;
using kernels::unsupported;

static_assert(sizeof(shared::Parameters) <= WHITTLE_VIC_UNIFORM_SIZE);

template <typename Number>
std::uint32_t word(Number number) {
    return static_cast<std::uint32_t>(number);
}

Range joined(Range range, const Image& image) {
    for (const Surface& plane : image.used()) {
        const std::uint64_t start = plane.offset / 256 * 256;
        const std::uint64_t end = kernels::round_up(plane.offset + plane.size, 16);
        if (range.size == 0) range.offset = start;
        const std::uint64_t last = std::max(range.offset + range.size, end);
        range.offset = std::min(range.offset, start);
        range.size = last - range.offset;
    }
    return range;
}

whittle_result check_range(const Range& range, std::uint64_t buffer_size) {
    if (range.size >> 32 != 0) return unsupported("the planes of a buffer span 4 GiB or more");
    if (range.offset + range.size > buffer_size)
        return unsupported("a buffer ends within the last 16 bytes of a plane");
    return kDone;
}

bool starts_rows_at(const Image& image, std::uint64_t unit) {
    return std::ranges::all_of(
        image.used(), [&](const Surface& plane) { return (plane.offset | plane.row_pitch) % unit == 0; });
}

whittle_result check_image(const Image& image) {
    if (image.planes[0].block_gobs != 0 && !starts_rows_at(image, 16))
        return unsupported("a block-linear plane's offset is not a multiple of 16");
    if (!image.format->is_yuv() && !starts_rows_at(image, 4))
        return unsupported("an RGB plane's offset or pitch is not a multiple of 4");
    return kDone;
}

whittle_result check(const Job& job, const Buffers& buffers) {
    const Rect& target = job.target;
    if (!folds(job)) return unsupported("a matrix's shifted offset takes its sums beyond 32 bits");
    if (job.output.format->is_yuv() && (target.left | target.top | target.right | target.bottom) % 2 != 0)
        return unsupported("a 4:2:0 target has an odd edge");
    whittle_result result = check_range(sources_range(job), buffers.sources_size);
    if (!failed(result)) result = check_range(output_range(job), buffers.output_size);
    if (!failed(result)) result = check_image(job.output);
    for (const Slot& slot : job.slots()) {
        if (!failed(result)) result = check_image(slot.image);
    }
    return result;
}

/// Whether one slot or the background fills each block, from whole words or units.
bool is_aligned(const Job& job, std::int32_t band) {
    const auto fits = [&](const Image& image, const Rect& rect) {
        return starts_rows_at(image, image.format->is_yuv() ? 4 : 16) && (rect.left | rect.right) % 4 == 0 &&
               rect.top % band == 0 && (rect.bottom % band == 0 || rect.bottom == job.target.bottom);
    };
    const auto is_simple = [&](const Slot& slot) {
        return fits(slot.image, slot.shown) && !slot.is_scaled && slot.paint.blend == Blend::Replace &&
               slot.axes[0].offset() % 4 == 0 && slot.axes[1].offset() % band == 0;
    };
    return fits(job.output, job.target) && job.output.format->planes != 3 && job.colours.change_nothing() &&
           std::ranges::all_of(job.slots(), is_simple);
}

shared::Box box_of(const Rect& rect) {
    return {word(rect.left), word(rect.top), word(rect.right), word(rect.bottom)};
}

shared::Plane plane_of(const Surface& plane, const Range& range) {
    const bool is_tiled = plane.block_gobs != 0;
    return {word(plane.offset - range.offset), word(plane.row_pitch), word(is_tiled),
            is_tiled ? word(std::countr_zero(plane.block_gobs)) : 0};
}

shared::Sampling sampling_of(const Axis& axis) {
    constexpr std::int32_t kToFirstTap[] = {0, kOne / 2, kOne * 3 / 2};
    return {word(axis.origin - kToFirstTap[word(axis.filter)]), word(axis.step), axis.first, axis.last};
}

shared::Layer layer_of(const Job& job, const Slot& slot, const Range& sources) {
    const auto& [across, down] = slot.axes;
    shared::Layer layer{box_of(slot.shown),         word(across.offset()),   word(down.offset()),
                        slot.image.format->planes,  word(slot.is_scaled),    {},
                        slot_conversion(job, slot), sampling_of(across),     sampling_of(down),
                        1U << word(across.filter),  1U << word(down.filter), word(slot.paint.blend),
                        slot.paint.opacity};
    for (std::size_t i = 0; i < layer.plane_count; ++i)
        layer.planes[i] = plane_of(slot.image.planes[i], sources);
    if (layer.plane_count == 2) {
        layer.planes[2] = layer.planes[1];
        ++layer.planes[2].start;
    }
    return layer;
}

struct Planner {
    Plan& plan;
    Tiling tiling;
    Range sources, output;
    std::uint32_t layers = 0;

    void add(const Job& job, shared::Pass& pass) {
        const std::uint32_t band = tiling.band(plan.build);
        const std::uint32_t width = tiling.columns * 4;
        const std::uint32_t height = band * tiling.bands;
        pass.target = box_of(job.target);
        pass.plane = plane_of(job.output.planes[0], output);
        pass.background = background_word(job);
        pass.first_layer = layers;
        for (const Slot& slot : job.slots()) plan.parameters.layers[layers++] = layer_of(job, slot, sources);
        pass.end_layer = layers;

        const std::uint32_t top = pass.target.top / band * band;
        pass.first_group = plan.groups.height;
        pass.x = pass.target.left / 4 * 4;
        pass.y = top - pass.first_group * height;
        plan.groups.width =
            std::max(plan.groups.width, word(kernels::divide_up(pass.target.right - pass.x, width)));
        plan.groups.height += word(kernels::divide_up(pass.target.bottom - top, height));

        const AlphaFill alpha = alpha_fill(job);
        plan.parameters.alpha_at = alpha.at;
        plan.parameters.keep = alpha.keep;
        plan.parameters.fill = alpha.fill;
        plan.parameters.conversion = output_conversion(job);
    }
};

}  // namespace

Range sources_range(const Job& job) {
    Range range;
    for (const Slot& slot : job.slots()) range = joined(range, slot.image);
    return range;
}

Range output_range(const Job& job) { return joined({}, job.output); }

whittle_result make_plan(const Job& job, const Buffers& buffers, Plan& plan, const Tiling& tiling) {
    if (const whittle_result result = check(job, buffers); failed(result)) return result;
    const std::uint32_t planes = job.output.format->planes;
    const bool by_plane = moves_planes(job);
    plan = {kAligned, {0, 0, 1}};
    Planner planner{plan, tiling, sources_range(job), output_range(job)};
    shared::Parameters& parameters = plan.parameters;
    for (shared::Pass& pass : parameters.passes) pass.first_group = ~0U;
    const auto each_pass = [&](const auto& visit) {
        if (!by_plane) visit(job, parameters.passes[0]);
        for (std::size_t i = 0; by_plane && i < planes; ++i) visit(plane_job(job, i), parameters.passes[i]);
    };
    const auto can_do = [&](Build build) {
        bool can = (build >= kAlignedYuv) == (planes > 1 && !by_plane);
        if (build != kUnaligned && build != kUnalignedYuv)
            each_pass([&](const Job& each, auto&) {
                can = can && is_aligned(each, static_cast<std::int32_t>(tiling.band(build)));
            });
        return can;
    };
    const auto is_tiled = [](const Image& image) { return image.planes[0].block_gobs != 0; };
    const bool has_tiles = is_tiled(job.output) || std::ranges::any_of(job.slots(), is_tiled, &Slot::image);
    const Build first = tiling.build.value_or(has_tiles ? kInterleaved : kAligned);
    plan.build = can_do(first) ? first : *std::ranges::find_if(kBuilds, can_do);
    each_pass([&](const Job& each, shared::Pass& pass) { planner.add(each, pass); });

    for (std::size_t i = 1; i < planes; ++i)
        parameters.chroma[i - 1] = plane_of(job.output.planes[i], planner.output);
    parameters.is_planar = word(planes == 3);
    parameters.last_word = word(planner.sources.size / 4 - 1);
    plan.parameters_size = offsetof(shared::Parameters, layers) + planner.layers * sizeof(shared::Layer);
    return kDone;
}

}  // namespace whittle::vic
