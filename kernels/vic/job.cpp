#include "vic/job.hpp"

#include <algorithm>

namespace whittle::vic {
namespace {

using kernels::failed;
using kernels::invalid;
using kernels::kDone;

/// A rectangle along one axis.
struct Span {
    std::int32_t from, to;
};

/// `shown` loses the pixels whose centres fall outside the `size` pixels of the surface.
Axis axis_of(Span source, Span destination, std::uint32_t size, Filter filter, Span& shown) {
    const std::int32_t count = destination.to - destination.from;
    const std::int32_t step = (source.to - source.from + count / 2) / count;
    Axis axis{source.from + step / 2 - std::int64_t{destination.from} * step, step, source.from >> 16,
              (source.to >> 16) - 1, filter};
    if (axis.last >= std::int64_t{size}) {
        axis.last = static_cast<std::int32_t>(size) - 1;
        const std::int64_t room =
            std::max<std::int64_t>(std::int64_t{size} * kOne - source.from - step / 2, 0);
        shown.to = static_cast<std::int32_t>(
            std::min<std::int64_t>(shown.to, destination.from + (room + step - 1) / step));
    }
    return axis;
}

/// Whether every filter gives each output pixel before `end` one source pixel, and the next the next.
bool is_direct(const Axis& axis, std::int32_t end) {
    return axis.step == kOne && (axis.origin & (kOne - 1)) == kOne / 2 &&
           end - 1 + axis.offset() <= axis.last;
}

/// A field's rectangle counts the frame's rows, unless it can only be meant for the field's.
Rect source_in_frame(const SlotConfig& config) {
    Rect from = config.source;
    const Rect& to = config.destination;
    if (config.scan.kind == Scan::kField && config.surface.height * 2 <= kLongestSide &&
        from.bottom <= std::int64_t{config.surface.height} * kOne &&
        std::int64_t{to.bottom - to.top} * kOne >= std::int64_t{from.bottom - from.top} * 2) {
        from.top *= 2;
        from.bottom *= 2;
    }
    return from;
}

whittle_result aim(const SlotConfig& config, const Rect& target, Slot& slot) {
    const Rect from = source_in_frame(config);
    const Rect& to = config.destination;
    if (from.right - from.left < kOne || from.bottom - from.top < kOne || to.empty())
        return invalid("a slot's source or destination rectangle is empty");
    const Rect shown = common_part(to, target);
    Span across{shown.left, shown.right}, down{shown.top, shown.bottom};
    slot.axes = {
        axis_of({from.left, from.right}, {to.left, to.right}, slot.image.width, config.filters[0], across),
        axis_of({from.top, from.bottom}, {to.top, to.bottom}, slot.image.height, config.filters[1], down)};
    slot.shown = {across.from, down.from, across.to, down.to};
    slot.is_scaled = !is_direct(slot.axes[0], across.to) || !is_direct(slot.axes[1], down.to);
    const Field& chroma = slot.image.format->fields[1];
    for (std::size_t i = 0; i < 2; ++i) {
        Axis& axis = slot.axes[i];
        if (!slot.is_scaled) axis.filter = Filter::Nearest;
        if (axis.filter != Filter::Nearest && (i == 0 ? chroma.shift_x : chroma.shift_y) != 0)
            axis.chroma_shift = (1 - static_cast<std::int32_t>(config.surface.sitings[i])) * (kOne / 2);
    }
    return kDone;
}

bool reads_alpha_below(const std::optional<SlotConfig>& slot) {
    if (!slot || slot->paint.blend != Blend::Factors) return false;
    const Factors& factors = slot->paint.factors;
    return factors.source == Factors::Source::K1Dst || factors.source == Factors::Source::RestOfK1Dst ||
           factors.below == Factors::Below::K1Dst || factors.below == Factors::Below::RestOfK1Dst;
}

/// At the job's depth, and as the simplest blend that gives the same pixels.
Paint simplified(Paint paint, const Format& format, const Job& job, bool alpha_counts) {
    const std::uint32_t drop = 10 - job.depth();
    if (paint.alpha || !format.has_alpha) paint.alpha = paint.alpha.value_or(kFull) >> drop;
    paint.opacity >>= drop;
    paint.k2 >>= drop;
    const auto is = [&](Factors factors) {
        if (!alpha_counts)
            factors = {factors.source, factors.below, paint.factors.source_alpha, paint.factors.below_alpha};
        return paint.blend == Blend::Factors && paint.factors == factors;
    };
    for (const Blend blend : {Blend::Over, Blend::Premultiplied}) {
        if (is(Paint{{}, {}, blend}.all_factors())) paint.blend = blend;
    }
    const bool is_full = paint.opacity == job.full();
    const bool hides = paint.blend == Blend::Factors
                           ? is({Factors::Source::K1, Factors::Below::Zero, Factors::SourceAlpha::K1,
                                 Factors::BelowAlpha::Zero})
                           : paint.alpha == job.full();
    if (is_full && hides) paint.blend = Blend::Replace;
    return paint;
}

/// Gives the fast paths the usual cases of an alpha from one slot.
void simplify_alpha(const Config& config, Job& job) {
    if (job.alpha) job.alpha_from = AlphaFrom::Blending;
    if (job.alpha_from != AlphaFrom::Slot) return;
    Slot& first = job.all_slots[0];
    if (!config.slots[config.alpha_slot]->surface.format->has_alpha) {
        job.alpha = job.full();
    } else if (job.slot_count == 1 && first.gives_alpha && first.paint.blend == Blend::Replace &&
               first.image.format->has_alpha) {
        first.paint.alpha.reset();
    } else {
        return;
    }
    job.alpha_from = AlphaFrom::Blending;
}

/// Moves the rectangles and axes to where the flips and the transposition put their pixels.
void turn(const Config& config, std::int32_t width, std::int32_t height, Job& job) {
    const auto turn_rect = [&](Rect& rect) {
        if (config.flips[0]) rect = {width - rect.right, rect.top, width - rect.left, rect.bottom};
        if (config.flips[1]) rect = {rect.left, height - rect.bottom, rect.right, height - rect.top};
        if (config.transposes) rect = {rect.top, rect.left, rect.bottom, rect.right};
    };
    turn_rect(job.target);
    std::ranges::for_each(job.clear_rects, turn_rect);
    job.is_transposed = config.transposes;
    for (Slot& slot : std::span(job.all_slots).first(job.slot_count)) {
        turn_rect(slot.shown);
        for (std::size_t i = 0; i < 2; ++i) {
            if (!config.flips[i]) continue;
            Axis& axis = slot.axes[i];
            axis.origin += std::int64_t{(i == 0 ? width : height) - 1} * axis.step;
            axis.step = -axis.step;
            slot.is_scaled = true;
        }
        if (config.transposes) std::swap(slot.axes[0], slot.axes[1]);
    }
}

/// Planes with no pointer or buffer overlap only if `share` says that they lie in one memory.
bool overlap(const Plane& a, const Plane& b, bool on_device, bool share) {
    std::uint64_t after = a.offset - b.offset;
    if (on_device ? a.memory.buffer != b.memory.buffer : !share && (!a.bytes() || !b.bytes())) return false;
    if (!on_device)
        after += std::uint64_t{reinterpret_cast<std::uintptr_t>(a.bytes())} -
                 reinterpret_cast<std::uintptr_t>(b.bytes());
    return after < b.size || 0 - after < a.size;
}

whittle_result check_overlaps(const Job& job, bool on_device) {
    whittle_result result = kDone;
    for (const Plane& written : job.output.used()) {
        for (const Plane& other : job.output.used()) {
            if (&other != &written && overlap(written, other, on_device, true))
                return invalid("two output planes overlap");
        }
        for (const Slot& slot : job.slots()) {
            slot.image.each_plane([&](const Plane& read, std::size_t) {
                if (overlap(written, read, on_device, false))
                    result = invalid("an output plane overlaps a source");
            });
        }
    }
    return result;
}

}  // namespace

bool Job::is_cleared(const Slot& slot, std::int32_t x, std::int32_t y) const {
    for (std::size_t i = 0; slot.clear_mask >> i != 0; ++i) {
        if ((slot.clear_mask >> i & 1) != 0 && clear_rects[i].contains(x, y)) return true;
    }
    return false;
}

bool Job::has_memory(bool on_device) const {
    bool has = true;
    const auto check = [&](const Plane& plane, std::size_t) {
        has &= on_device ? plane.memory.buffer != VK_NULL_HANDLE : plane.bytes() != nullptr;
    };
    output.each_plane(check);
    for (const Slot& slot : slots()) slot.image.each_plane(check);
    return has;
}

bool Job::fits_words() const {
    return depth() == 8 && alpha_from == AlphaFrom::Blending &&
           std::ranges::all_of(slots(), [](const Slot& slot) {
               return slot.image.format->depth == 8 && !slot.key && slot.paint.blend != Blend::Factors;
           });
}

bool Job::moves_bytes() const {
    const auto is_moved = [&](const Slot& slot) {
        return slot.image.format == output.format && slot.image.is_progressive() && !slot.is_scaled &&
               slot.clear_mask == 0 && slot.paint.blend == Blend::Replace &&
               slot.paint.colours.change_nothing();
    };
    return output.format->moves_as_bytes() && fits_words() && !is_transposed && colours.change_nothing() &&
           std::ranges::all_of(slots(), is_moved);
}

std::uint32_t row_alignment(const whittle_vic_frame& frame) {
    return frame.row_alignment != 0 ? frame.row_alignment : 256;
}

whittle_result resolve(const Config& config, const whittle_vic_frame& frame, const Buffers& buffers,
                       Job& job) {
    if ((frame.output.width | frame.output.height) != 0)
        return invalid("only a slot can have a size of its own");
    const Placing sources{buffers.sources, row_alignment(frame)};
    if (const whittle_result result =
            place(config.output, frame.output, {buffers.output, sources.row_alignment}, job.output);
        failed(result))
        return result;
    const auto width = static_cast<std::int32_t>(config.transposes ? job.output.height : job.output.width);
    const auto height = static_cast<std::int32_t>(config.transposes ? job.output.width : job.output.height);
    if (config.target.empty()) return invalid("the target rectangle is empty");
    job.target = common_part(config.target, {0, 0, width, height});
    if (job.target.empty()) return invalid("the target rectangle is outside the output");

    const std::uint32_t drop = 10 - job.depth();
    job.sitings = config.output.sitings;
    std::ranges::transform(config.background, job.background.begin(),
                           [&](auto level) { return level >> drop; });
    job.alpha = job.output.format->has_alpha ? config.alpha : kFull;
    if (job.alpha) *job.alpha >>= drop;
    job.alpha_from = config.alpha_from;
    job.colours = {config.matrix};
    std::ranges::transform(config.clear_rects, job.clear_rects.begin(),
                           [&](const Rect& rect) { return common_part(rect, job.target); });
    job.slot_count = 0;
    const bool alpha_counts = !job.alpha || std::ranges::any_of(config.slots, reads_alpha_below);
    for (std::size_t i = 0; i < config.slots.size(); ++i) {
        if (!config.slots[i]) continue;
        const SlotConfig& given = *config.slots[i];
        Slot& slot = job.all_slots[job.slot_count] = {};
        whittle_result result = place(given.surface, frame.slots[i], sources, slot.image);
        if (!failed(result))
            result = deinterlace(given, frame.slots[i], frame.previous[i], sources, slot.image);
        if (!failed(result)) result = aim(given, job.target, slot);
        if (failed(result)) return result;
        if (slot.shown.empty()) continue;
        slot.paint = simplified(given.paint, *slot.image.format, job, alpha_counts);
        slot.key = given.key;
        slot.gives_alpha = config.alpha_from == AlphaFrom::Slot && i == config.alpha_slot;
        for (std::size_t r = 0; r < job.clear_rects.size(); ++r) {
            if (!common_part(slot.shown, job.clear_rects[r]).empty())
                slot.clear_mask |= given.clear_mask & 1U << r;
        }
        ++job.slot_count;
    }
    simplify_alpha(config, job);
    turn(config, width, height, job);
    return check_overlaps(job, buffers.on_device);
}

}  // namespace whittle::vic
