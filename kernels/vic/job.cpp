#include "vic/job.hpp"

#include <algorithm>

namespace whittle::vic {
namespace {

using kernels::failed;
using kernels::invalid;
using kernels::kDone;
using kernels::Surface;

Axis axis_of(std::int32_t from, std::int32_t to, std::int32_t output_from, std::int32_t output_to,
             Filter filter) {
    const std::int32_t count = output_to - output_from;
    const std::int32_t step = (to - from + count / 2) / count;
    return {from + step / 2 - std::int64_t{output_from} * step, step, from >> 16, (to >> 16) - 1, filter};
}

/// Whether every filter gives each output pixel before `end` one source pixel, and the next the next.
bool is_direct(const Axis& axis, std::int32_t end) {
    return axis.step == kOne && (axis.origin & (kOne - 1)) == kOne / 2 &&
           end - 1 + axis.offset() <= axis.last;
}

whittle_result resolve_slot(const SlotConfig& config, const Rect& target, Slot& slot) {
    const Rect& from = config.source;
    const Rect& to = config.destination;
    if (from.right - from.left < kOne || from.bottom - from.top < kOne || to.empty())
        return invalid("a slot's source or destination rectangle is empty");
    slot.axes = {axis_of(from.left, from.right, to.left, to.right, config.filters[0]),
                 axis_of(from.top, from.bottom, to.top, to.bottom, config.filters[1])};
    if (slot.axes[0].last >= std::int64_t{config.surface.width} ||
        slot.axes[1].last >= std::int64_t{config.surface.height})
        return invalid("a source rectangle is outside its surface");
    slot.shown = common_part(to, target);
    slot.is_scaled =
        !is_direct(slot.axes[0], slot.shown.right) || !is_direct(slot.axes[1], slot.shown.bottom);
    slot.paint = config.paint;
    if (!config.surface.format->has_alpha) slot.paint.alpha = slot.paint.alpha.value_or(255);
    if (slot.paint.alpha == 255U && slot.paint.opacity == 255) slot.paint.blend = Blend::Replace;
    return kDone;
}

/// The buffer of `a` starts `distance` after that of `b`, modulo 2^64.
bool overlap(const Surface& a, const Surface& b, std::uint64_t distance) {
    const std::uint64_t after = a.offset + distance - b.offset;
    return after < b.size || 0 - after < a.size;
}

whittle_result check_overlaps(const Job& job, std::optional<std::uint64_t> distance) {
    for (const Surface& written : job.output.used()) {
        for (const Surface& other : job.output.used()) {
            if (&other != &written && overlap(written, other, 0)) return invalid("two output planes overlap");
        }
        for (const Slot& slot : job.slots()) {
            for (const Surface& read : slot.image.used()) {
                if (distance && overlap(written, read, *distance))
                    return invalid("an output plane overlaps a source");
            }
        }
    }
    return kDone;
}

/// How many pixels of the output a word of a plane spans.
std::int32_t word_width(const Format& format, std::size_t plane) {
    return format.planes == 3 && plane > 0 ? 8 : 4;
}

bool has_whole_words(const Image& image, const Rect& rect) {
    const auto is_aligned = [](const Surface& plane) { return (plane.offset | plane.row_pitch) % 4 == 0; };
    return std::ranges::all_of(image.used(), is_aligned) &&
           (rect.left | rect.right) % word_width(*image.format, 1) == 0 && (rect.top | rect.bottom) % 2 == 0;
}

}  // namespace

whittle_result place(const SurfaceConfig& config, const whittle_vic_surface& where, std::uint64_t buffer_size,
                     Image& image) {
    image = {config.format};
    for (std::size_t i = 0; i < config.format->planes; ++i) {
        const std::uint32_t halved = i > 0 ? 1 : 0;
        const std::uint32_t size = config.format->element_size(i);
        const auto padded = static_cast<std::uint32_t>(kernels::round_up(
            config.padded_widths[halved] * size, config.block_gobs != 0 ? kernels::kGobWidth : 1));
        const std::uint32_t pitch = where.row_pitches[i] != 0 ? where.row_pitches[i] : padded;
        const whittle_result result =
            kernels::resolve({where.offsets[i], 0, pitch, config.block_gobs},
                             {((config.width + halved) >> halved) * size, (config.height + halved) >> halved},
                             buffer_size, image.planes[i]);
        if (failed(result)) return result;
    }
    return kDone;
}

whittle_result resolve(const Config& config, const whittle_vic_frame& frame, const Buffers& buffers,
                       Job& job) {
    if (const whittle_result result = place(config.output, frame.output, buffers.output_size, job.output);
        failed(result))
        return result;
    if (config.target.empty()) return invalid("the target rectangle is empty");
    if (config.target.right > std::int64_t{config.output.width} ||
        config.target.bottom > std::int64_t{config.output.height})
        return invalid("the target rectangle is outside the output");
    job.target = config.target;
    job.background = config.background;
    job.alpha = config.output.format->has_alpha ? config.alpha : 255;
    job.colours = {config.matrix};
    job.slot_count = 0;
    for (std::size_t i = 0; i < config.slots.size(); ++i) {
        if (!config.slots[i]) continue;
        Slot& slot = job.all_slots[job.slot_count];
        whittle_result result =
            place(config.slots[i]->surface, frame.slots[i], buffers.sources_size, slot.image);
        if (!failed(result)) result = resolve_slot(*config.slots[i], job.target, slot);
        if (failed(result)) return result;
        if (!slot.shown.empty()) ++job.slot_count;
    }
    return check_overlaps(job, buffers.distance);
}

bool moves_planes(const Job& job) {
    const Format& format = *job.output.format;
    const auto is_moved = [&](const Slot& slot) {
        return slot.image.format == &format && !slot.is_scaled && slot.paint.blend == Blend::Replace &&
               slot.paint.colours.change_nothing() && has_whole_words(slot.image, slot.shown) &&
               slot.axes[0].offset() % word_width(format, 1) == 0 && slot.axes[1].offset() % 2 == 0;
    };
    return format.is_yuv() && job.colours.change_nothing() && has_whole_words(job.output, job.target) &&
           std::ranges::all_of(job.slots(), is_moved);
}

Job plane_job(const Job& job, std::size_t plane) {
    const Format& format = *job.output.format;
    const std::int32_t across = word_width(format, plane);
    const std::int32_t down = plane > 0 ? 2 : 1;
    const auto shrink = [&](const Rect& rect) {
        return Rect{rect.left / across, rect.top / down, rect.right / across, rect.bottom / down};
    };
    const auto words_of = [&](const Image& image) {
        return Image{format_named("rgba"), {image.planes[plane]}};
    };

    Job words;
    words.output = words_of(job.output);
    words.target = shrink(job.target);
    words.background.fill(job.background[plane]);
    if (format.element_size(plane) == 2) {
        const std::uint32_t word = format.pack(job.background);
        words.background = {word & 255, word >> 16 & 255, word & 255, word >> 16 & 255};
    }
    for (const Slot& slot : job.slots()) {
        Slot& moved = words.all_slots[words.slot_count++];
        moved.image = words_of(slot.image);
        moved.shown = shrink(slot.shown);
        moved.axes[0].origin = std::int64_t{slot.axes[0].offset() / across} * kOne;
        moved.axes[1].origin = std::int64_t{slot.axes[1].offset() / down} * kOne;
    }
    return words;
}

}  // namespace whittle::vic
