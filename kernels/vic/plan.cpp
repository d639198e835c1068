#include "vic/plan.hpp"

#include <algorithm>

namespace whittle::vic {
namespace {

using kernels::failed;
using kernels::kDone;
using kernels::unsupported;

/// False if the range is of another buffer.
bool join(Range& range, const Plane& plane) {
    const std::uint64_t start = plane.offset / 256 * 256;
    if (range.size == 0) range = {plane.memory, start};
    const std::uint64_t end =
        std::max(range.offset + range.size, kernels::round_up(plane.offset + plane.size, 16));
    range.memory.size = std::max(range.memory.size, plane.memory.size);
    range.offset = std::min(range.offset, start);
    range.size = end - range.offset;
    return range.memory.buffer == plane.memory.buffer;
}

whittle_result check_range(const Range& range) {
    if (range.size >> 32 != 0) return unsupported("the planes of a buffer span 4 GiB or more");
    if (range.offset + range.size > range.memory.size)
        return unsupported("a buffer ends within the last 16 bytes of a plane");
    return kDone;
}

whittle_result bind(const Job& job, std::size_t source_count, Plan& plan) {
    const auto join_all = [&](bool by_plane) {
        plan.sources = {};
        plan.is_by_plane = by_plane;
        bool fits = true;
        for (const Slot& slot : job.slots()) {
            slot.image.each_plane([&](const Plane& plane, std::size_t index) {
                fits &= join(plan.sources[source_count == 1 ? 0 : plan.source_of(plane, index)], plane);
            });
        }
        return fits;
    };
    if (!join_all(true) && !join_all(false)) {
        return unsupported(
            source_count == 1
                ? "the sources are in several buffers, which needs whittle_vic_create_for_planes"
                : "the sources are in more than three buffers");
    }
    if (source_count == 1) plan.sources[1] = plan.sources[2] = plan.sources[0];
    for (const Plane& plane : job.output.used()) {
        if (!join(plan.output, plane)) return unsupported("the output's planes are in several buffers");
    }
    whittle_result result = check_range(plan.output);
    for (const Range& range : plan.sources) {
        if (!failed(result)) result = check_range(range);
    }
    return result;
}

bool starts_rows_at(const Plane& plane, std::uint64_t unit) {
    return (plane.offset | plane.row_pitch) % unit == 0;
}

bool starts_rows_at(const Image& image, std::uint64_t unit) {
    return std::ranges::all_of(image.used(), [&](const Plane& plane) { return starts_rows_at(plane, unit); });
}

bool is_tiled(const Image& image) {
    return std::ranges::any_of(image.used(), [](const Plane& plane) { return plane.block_gobs != 0; });
}

bool has_planes(const Image& image) { return image.format->kind == Format::kPlanes420; }

/// Whether vic.comp and scale.comp know its format, and no word of it spans two units of 16 bytes.
bool is_usual(const Image& image) {
    return image.format->kind != Format::kOther && starts_rows_at(image, is_tiled(image)     ? 16
                                                                         : has_planes(image) ? 1
                                                                                             : 4);
}

template <typename Test>
bool all_images(const Job& job, const Test& test) {
    return test(job.output) && std::ranges::all_of(job.slots(), test, &Slot::image);
}

bool can_move(const Job& job) {
    return job.moves_bytes() && all_images(job, [](const Image& image) { return starts_rows_at(image, 16); });
}

/// Whether each block of each plane is within one slot or none, and starts on a unit of its source.
bool moves_whole(const Job& job, std::int32_t band) {
    return std::ranges::all_of(job.output.format->fields, [&](const Field& field) {
        if (field.bits == 0) return true;
        const auto width = static_cast<std::int32_t>(16 / field.size << field.shift_x);
        const std::int32_t height = band << field.shift_y;
        return (job.target.left | job.target.right) % width == 0 &&
               std::ranges::all_of(job.slots(), [&](const Slot& slot) {
                   const Rect& shown = slot.shown;
                   return (shown.left | shown.right | slot.axes[0].offset()) % width == 0 &&
                          slot.axes[1].offset() % 2 == 0 && shown.top % height == 0 &&
                          (shown.bottom % height == 0 || shown.bottom == job.target.bottom) &&
                          shown.bottom % 2 == 0;
               });
    });
}

/// Whether one slot or the background fills each block, from whole words or units.
bool is_aligned(const Job& job, std::int32_t band) {
    const auto fits = [&](const Image& image, const Rect& rect) {
        return starts_rows_at(image, has_planes(image) ? 4 : 16) && (rect.left | rect.right) % 4 == 0 &&
               rect.top % band == 0 && (rect.bottom % band == 0 || rect.bottom == job.target.bottom);
    };
    return fits(job.output, job.target) && job.output.format->planes != 3 &&
           std::ranges::all_of(job.slots(), [&](const Slot& slot) {
               return fits(slot.image, slot.shown) && slot.axes[0].offset() % 4 == 0 &&
                      slot.axes[1].offset() % band == 0;
           });
}

bool can_scale(const Job& job, Filter widest) {
    const auto fits = [&](const Slot& slot) {
        const Image& image = slot.image;
        return std::max(slot.axes[0].filter, slot.axes[1].filter) <= widest && image.previous[0].size == 0 &&
               image.previous[1].size == 0 &&
               (image.format->planes != 3 || image.planes[1].block_gobs == image.planes[2].block_gobs);
    };
    return job.slot_count != 0 && (job.slot_count == 1 || !has_planes(job.output)) &&
           job.colours.change_nothing() &&
           all_images(job, [](const Image& image) { return starts_rows_at(image, 4); }) &&
           std::ranges::all_of(job.slots(), fits);
}

bool can_do(const Job& job, Build build, std::uint32_t band) {
    if (build == kGeneral) return true;
    const Field& chroma = job.output.format->fields[1];
    const Rect& target = job.target;
    if ((chroma.shift_x != 0 && (target.left | target.right) % 2 != 0) ||
        (chroma.shift_y != 0 && (target.top | target.bottom) % 2 != 0))
        return false;
    if (build <= kMove)
        return can_move(job) && (build == kMove || moves_whole(job, static_cast<std::int32_t>(band)));
    const auto all_slots = [&](const auto& test) { return std::ranges::all_of(job.slots(), test); };
    if (!job.fits_words() || job.is_transposed || !folds(job) || !all_images(job, is_usual) ||
        !all_slots([](const Slot& slot) { return slot.clear_mask == 0; }))
        return false;
    const auto is_magnified = [](const Slot& slot) {
        return has_planes(slot.image) &&
               std::max(std::abs(slot.axes[0].step), std::abs(slot.axes[1].step)) <= kOne;
    };
    if ((build == kMagnify || build == kSingleBicubic) && job.slot_count != 1) return false;
    if (build == kMagnify && !all_slots(is_magnified)) return false;
    if (build >= kMagnify) return can_scale(job, build > kBilinear ? Filter::Bicubic : Filter::Bilinear);

    const auto is_direct = [](const Slot& slot) {
        const Image& image = slot.image;
        return !slot.is_scaled && image.is_progressive() &&
               (image.format->planes != 2 || starts_rows_at(image.planes[1], 2));
    };
    if (!all_slots(is_direct) || has_planes(job.output) != (build == kAlignedYuv || build == kUnalignedYuv))
        return false;
    if (build >= kBlending) return true;
    return job.colours.change_nothing() &&
           all_slots([](const Slot& slot) { return slot.paint.blend == Blend::Replace; }) &&
           (build >= kUnaligned || is_aligned(job, static_cast<std::int32_t>(band)));
}

std::uint32_t band_of(const Job& job, Build build, const Tiling& tiling) {
    // A walk is longer, and starts less often, if enough invocations are left to fill a large GPU.
    const std::int64_t pixels =
        std::int64_t{job.target.right - job.target.left} * (job.target.bottom - job.target.top);
    std::uint32_t rows = build == kGeneral       ? VIC_GENERAL_ROWS
                         : build >= kMagnify     ? (pixels >> 22 != 0   ? 32
                                                    : pixels >> 20 != 0 ? 16
                                                                        : 8)
                         : build <= kInterleaved ? VIC_WORD_ROWS
                                                 : VIC_FEW_ROWS;
    if (tiling.build == build && tiling.rows != 0) rows = tiling.rows;
    const bool takes_turns = build == kInterleaved || build == kUnalignedInterleaved ||
                             (build == kMoveWhole && is_tiled(job.output));
    return rows * (build == kMove ? 4 : takes_turns ? 2 : 1);
}

Build choose(const Job& job, const Plan& plan, const Tiling& tiling) {
    const auto can = [&](Build build) { return can_do(job, build, band_of(job, build, tiling)); };
    if (!plan.is_by_plane) return kGeneral;
    if (tiling.build && can(*tiling.build)) return *tiling.build;
    auto build = kMoveWhole;
    while (!can(build)) build = static_cast<Build>(build + 1);
    const bool has_tiles = !all_images(job, [](const Image& image) { return !is_tiled(image); });
    if (build == kAligned && has_tiles && can(kInterleaved)) return kInterleaved;
    return build == kUnaligned && is_tiled(job.output) ? kUnalignedInterleaved : build;
}

}  // namespace

std::uint32_t Plan::source_of(const Plane& plane, std::size_t index) const {
    if (is_by_plane) return static_cast<std::uint32_t>(index);
    std::uint32_t i = 0;
    while (i < 2 && sources[i].size != 0 && sources[i].memory.buffer != plane.memory.buffer) ++i;
    return i;
}

whittle_result make_plan(const Job& job, std::size_t source_count, Plan& plan, const Tiling& tiling) {
    plan.output = {};
    plan.groups = {0, 0, 1};
    if (const whittle_result result = bind(job, source_count, plan); failed(result)) return result;
    plan.build = choose(job, plan, tiling);
    plan.band = band_of(job, plan.build, tiling);
    plan.columns = tiling.build == plan.build ? tiling.columns : VIC_COLUMNS;
    write_parameters(job, plan);
    return kDone;
}

}  // namespace whittle::vic
