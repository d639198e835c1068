#include "vic/cpu.hpp"

#include "vic/reference.hpp"
#include "vic/rows.hpp"

#include <algorithm>
#include <cstring>

namespace whittle::vic {
namespace {

using kernels::kGobWidth;
using kernels::Surface;
using Byte = std::uint8_t;

constexpr std::int32_t kRun = 1024;  // pixels at a time, so that the scratch rows fit on a stack
using Line = std::array<Byte, (kRun + 2) * 4>;

/// Part of a row.
struct Run {
    std::int32_t x, y, count;

    std::size_t size() const { return static_cast<std::size_t>(count); }
    /// The chroma samples that it touches.
    Run halved() const { return {x / 2, y / 2, (x + count + 1) / 2 - x / 2}; }
    Run times(std::int32_t factor) const { return {x * factor, y, count * factor}; }
};

std::uint64_t address(const Surface& plane, std::int32_t x, std::int32_t y) {
    return plane.address(static_cast<std::uint64_t>(x), static_cast<std::uint64_t>(y));
}

/// Calls `move(address, index, size)` for each stretch of a run of bytes that a block-linear plane keeps
/// whole.
template <typename Move>
void for_each_unit(const Surface plane, Run run, const Move& move) {
    const std::uint64_t row = address(plane, 0, run.y);
    const auto x = static_cast<std::size_t>(run.x);
    std::size_t done = std::min(run.size(), (0 - x) % 16);
    if (done != 0) move(row + plane.column(x), 0, done);
    while (done + 16 <= run.size()) {
        const std::uint64_t at = row + plane.column(x + done);
        if ((x + done) % kGobWidth == 0 && done + kGobWidth <= run.size()) {
            for (std::size_t i = 0; i < kGobWidth; i += 16)
                move(at + Surface{.block_gobs = 1}.column(i), done + i, 16);
            done += kGobWidth;
        } else {
            move(at, done, 16);
            done += 16;
        }
    }
    if (done != run.size()) move(row + plane.column(x + done), done, run.size() - done);
}

class Composer {
public:
    explicit Composer(const Job& job) : job_(job), last_step_(output_conversion(job)) {
        for (std::size_t i = 0; i < job.slot_count; ++i)
            conversions_[i] = slot_conversion(job, job.all_slots[i]);
    }

    void run() {
        const Rect& target = job_.target;
        const Format::Kind kind = job_.output.format->kind;
        for (std::int32_t y = target.top; y < target.bottom;
             y = kind != Format::kWords ? (y | 1) + 1 : y + 1) {
            for (std::int32_t x = target.left; x < target.right; x = (x & ~1) + kRun) {
                const Run run{x, y, std::min((x & ~1) + kRun, target.right) - x};
                kind == Format::kWords       ? store_words(run)
                : kind == Format::kPlanes420 ? store_planes(run)
                                             : store_quads(run);
            }
        }
    }

private:
    /// Bytes of a row of the frame's plane `index`.
    static const Byte* read(const Image& image, std::size_t index, Run run, Line& scratch) {
        const auto y = static_cast<std::uint32_t>(run.y);
        const Plane& plane = image.holder(index, y);
        run.y = static_cast<std::int32_t>(image.rows[index](y));
        if (plane.block_gobs == 0) return plane.bytes() + address(plane, run.x, run.y);
        for_each_unit(plane, run,
                      [from = plane.bytes(), to = scratch.data()](auto at, auto place, std::size_t size) {
                          std::memcpy(to + place, from + at, size);
                      });
        return scratch.data();
    }

    /// `make` writes the bytes of the run to the place that it is given.
    template <typename Make>
    void write(const Plane& plane, Run run, const Make& make) {
        if (plane.block_gobs == 0) return make(plane.written() + address(plane, run.x, run.y));
        make(staged_.data());
        for_each_unit(plane, run,
                      [from = staged_.data(), to = plane.written()](auto at, auto index, std::size_t size) {
                          std::memcpy(to + at, from + index, size);
                      });
    }

    const Byte* read_chroma(const Image& image, Run samples) {
        if (image.format->planes == 2) return read(image, 1, samples.times(2), chroma_);
        interleave(read(image, 1, samples, halves_[0]), read(image, 2, samples, halves_[1]), samples.size(),
                   chroma_.data());
        return chroma_.data();
    }

    /// A row of a source, or after a transposition a column.
    const Byte* read_words(const Image& image, Run run) {
        const Format& format = *image.format;
        if (job_.is_transposed || format.kind == Format::kOther) {
            for (std::size_t c = 0; c < 4; ++c) read_bytes(image, c, run, &words_[format.bytes[c]]);
            return words_.data();
        }
        if (format.kind == Format::kWords) return read(image, 0, run.times(4), words_);
        // A run that starts or ends within a pair has only half of it.
        const std::size_t head = run.x & 1;
        std::memcpy(&padded_[head], read(image, 0, run, luma_), run.size());
        spread_pairs(padded_.data(), read_chroma(image, run.halved()), run.halved().size(), words_.data());
        return &words_[head * 4];
    }

    /// One channel, into every fourth byte.
    void read_bytes(const Image& image, std::size_t channel, Run run, Byte* out) {
        const Field& field = image.format->fields[channel];
        const auto x = static_cast<std::uint32_t>(run.x), y = static_cast<std::uint32_t>(run.y);
        if (job_.is_transposed || field.bits != 8) {
            for (std::uint32_t i = 0; i < run.size(); ++i) {
                out[i * 4] = static_cast<Byte>(job_.is_transposed ? read_channel(image, channel, y, x + i)
                                                                  : read_channel(image, channel, x + i, y));
            }
            return;
        }
        const Run elements{run.x >> field.shift_x, run.y >> field.shift_y,
                           (field.shift_x != 0 ? run.halved() : run).count};
        const Byte* row =
            read(image, field.plane, elements.times(static_cast<std::int32_t>(field.size)), luma_) +
            field.bit / 8;
        for (std::size_t i = 0; i < run.size(); ++i)
            out[i * 4] = row[((i + (x & field.shift_x)) >> field.shift_x) * field.size];
    }

    void draw_direct(const Image& image, const Conversion& conversion, Run run, Byte* out) {
        const auto draw_words = [&](std::int32_t skip, std::int32_t count) {
            const Run part{run.x + skip, run.y, count};
            if (count != 0) convert_words(conversion, read_words(image, part), part.size(), out + skip * 4);
        };
        if (image.format->kind != Format::kPlanes420 || job_.is_transposed) return draw_words(0, run.count);
        const std::int32_t head = run.x & 1;
        const Run pairs{run.x + head, run.y, (run.count - head) & ~1};
        draw_words(0, head);
        if (pairs.count != 0) {
            convert_pairs(conversion, read(image, 0, pairs, luma_), read_chroma(image, pairs.halved()),
                          pairs.size() / 2, out + head * 4);
        }
        draw_words(head + pairs.count, run.count - head - pairs.count);
    }

    /// Filters down and then across, which is exact since nothing is rounded between.
    void filter(const Image& image, const Axis& across, const Axis& down, Run run, Byte* out) {
        const Taps rows = taps_at(down, run.y);
        const std::int32_t most =
            std::max((kRun - 8) * kOne / std::abs(across.step), 1);  // whose taps fit a line
        for (std::int32_t done = 0; done < run.count; done += most) {
            const std::int32_t count = std::min(most, run.count - done);
            const auto first_tap = [&](std::int32_t i) {
                return across.position(run.x + done + i) - across.to_first_tap();
            };
            const std::int32_t left = std::min(first_tap(0), first_tap(count - 1)) >> 16;
            const std::int32_t right = (std::max(first_tap(0), first_tap(count - 1)) >> 16) + 3;
            // The sums of the columns from `left` to `right`, where those beyond an edge repeat it.
            const std::int32_t from = std::clamp(left, across.first, across.last);
            Run source{from, 0, std::clamp(right, across.first, across.last) - from + 1};
            std::int32_t* const inner = sums_.data() + kMargin * 4;
            std::fill_n(inner, source.size() * 4, 0);
            for (std::int32_t j = 0; j < rows.count; ++j) {
                source.y = std::clamp(rows.first + j, down.first, down.last);
                if (rows.weights[j] != 0)
                    add_weighted(read_words(image, source), rows.weights[j], source.size() * 4, inner);
            }
            for (std::int32_t x = left; x < from; ++x) std::copy_n(inner, 4, inner + (x - from) * 4);
            for (std::int32_t x = source.count; x <= right - from; ++x)
                std::copy_n(inner + (x - 1) * 4, 4, inner + x * 4);
            filter_across(inner, first_tap(0) - from * kOne, across.step, across.filter,
                          static_cast<std::size_t>(count), filtered_sums_.data(), out + done * 4);
        }
    }

    void draw_scaled(const Slot& slot, const Conversion& conversion, Run run, Byte* out) {
        const auto& [across, down] = slot.axes;
        filter(slot.image, across.for_chroma(), down.for_chroma(), run, filtered_.data());
        if (across.chroma_shift != 0 || down.chroma_shift != 0) {
            filter(slot.image, across, down, run, second_.data());
            for (std::size_t i = 0; i < run.size(); ++i) filtered_[i * 4 + 1] = second_[i * 4 + 1];
        }
        convert_words(conversion, filtered_.data(), run.size(), out);
    }

    void paint(std::size_t index, Run run, Byte* out) {
        const Slot& slot = job_.all_slots[index];
        const bool blends = slot.paint.blend != Blend::Replace;
        Byte* to = blends ? above_.data() : out;
        if (slot.is_scaled) {
            draw_scaled(slot, conversions_[index], run, to);
        } else {
            draw_direct(slot.image, conversions_[index],
                        {run.x + slot.axes[0].offset(), run.y + slot.axes[1].offset(), run.count}, to);
        }
        if (blends) blend_words(slot.paint, alpha_fill(job_), to, run.size(), out);
    }

    /// Paints the start of a run, as far as the same slots show, and returns how far that is.
    std::int32_t paint_stretch(Run run, Byte* out) {
        std::array<std::size_t, WHITTLE_VIC_SLOTS> showing{};
        std::size_t count = 0;
        bool is_hidden = false;
        for (std::size_t i = job_.slot_count; i-- > 0 && !is_hidden;) {
            // Whether the start of the run is in a rectangle. The run then ends before that changes.
            const auto starts_in = [&](const Rect& rect) {
                if (!rect.has_row(run.y) || run.x >= rect.right) return false;
                run.count = std::min(run.count, (run.x < rect.left ? rect.left : rect.right) - run.x);
                return run.x >= rect.left;
            };
            const Slot& slot = job_.all_slots[i];
            bool shows = starts_in(slot.shown);
            for (std::size_t r = 0; shows && slot.clear_mask >> r != 0; ++r)
                shows = (slot.clear_mask >> r & 1) == 0 || !starts_in(job_.clear_rects[r]);
            if (!shows) continue;
            showing[count++] = i;
            is_hidden = job_.all_slots[i].paint.blend == Blend::Replace;
        }
        if (!is_hidden) fill_words(background_word(job_), run.size(), out);
        while (count > 0) paint(showing[--count], run, out);
        return run.count;
    }

    void compose_words(Run run, Byte* out) {
        Byte* to = last_step_.is_copy != 0 ? out : composed_.data();
        for (std::int32_t done = 0; done < run.count;)
            done += paint_stretch({run.x + done, run.y, run.count - done}, to + done * 4);
        if (to != out) convert_words(last_step_, to, run.size(), out);
    }

    void store_words(Run run) {
        write(job_.output.planes[0], run.times(4), [&](Byte* out) { compose_words(run, out); });
    }

    /// Composes the run's row, and the odd one below it if the target has that, into whole quads. A pixel
    /// outside the target is its neighbour inside. Returns the upper and the lower words.
    std::array<const Byte*, 2> compose_quads(Run run) {
        const std::int32_t rows = std::min((run.y | 1) + 1, job_.target.bottom) - run.y;
        for (std::int32_t i = 0; i < rows; ++i) {
            Byte* words = quads_[i].data() + (run.x & 1) * 4;
            compose_words({run.x, run.y + i, run.count}, words);
            if (run.x % 2 != 0) std::memcpy(words - 4, words, 4);
            std::memcpy(words + run.size() * 4, words + run.size() * 4 - 4, 4);
        }
        return {quads_[0].data(), quads_[rows - 1].data()};
    }

    void store_planes(Run run) {
        const std::array rows = compose_quads(run);
        for (std::int32_t i = 0; i < (rows[0] != rows[1] ? 2 : 1); ++i) {
            write(job_.output.planes[0], {run.x, run.y + i, run.count},
                  [&](Byte* out) { take_luma(quads_[i].data() + (run.x & 1) * 4, run.size(), out); });
        }
        const Run samples = run.halved();
        const auto mean = [&](Byte* out) {
            mean_chroma(rows[job_.sitings[1] == Siting::Second], rows[job_.sitings[1] != Siting::First],
                        job_.sitings[0], samples.size(), out);
        };
        if (job_.output.format->planes == 2) return write(job_.output.planes[1], samples.times(2), mean);
        mean(chroma_.data());
        for (std::size_t i = 0; i < 2; ++i) {
            write(job_.output.planes[1 + i], samples,
                  [&](Byte* out) { take_bytes(&chroma_[i], 2, samples.size(), out); });
        }
    }

    void store_quads(Run run) {
        const std::array rows = compose_quads(run);
        for (std::size_t x = 0; x < run.halved().size(); ++x) {
            std::array<Pixel, 4> quad;
            for (std::size_t i = 0; i < 16; ++i)
                quad[i / 4][i % 4] = rows[i / 8][x * 8 + (i & 4) + job_.output.format->bytes[i % 4]];
            store_quad(job_, (run.x & ~1) + static_cast<std::int32_t>(x) * 2, run.y & ~1, quad);
        }
    }

    static constexpr std::int32_t kMargin = 4;  // of taps before a source's first column

    const Job& job_;
    std::array<Conversion, WHITTLE_VIC_SLOTS> conversions_{};
    Conversion last_step_;
    Line luma_, chroma_, words_, filtered_, second_, above_, composed_, staged_;
    std::array<Byte, kRun + 2> padded_{};
    Line halves_[2], quads_[2];
    std::array<std::int32_t, (kRun + kMargin * 3) * 4> sums_;
    std::array<std::int32_t, kRun * 4> filtered_sums_;
};

/// How many pixels a word of a plane spans.
std::int32_t word_width(const Field& field) {
    return static_cast<std::int32_t>(4 / field.size << field.shift_x);
}

/// A job that only moves bytes, in whole words, is a job for each plane whose pixels are those words.
bool moves_words(const Job& job) {
    const Field& last = job.output.format->field_in(job.output.format->planes - 1);
    const auto is_whole = [&](const Rect& rect) {
        return (rect.left | rect.right) %
                       std::max(word_width(last), word_width(job.output.format->fields[0])) ==
                   0 &&
               ((rect.top | rect.bottom) & static_cast<std::int32_t>(last.shift_y)) == 0;
    };
    return job.moves_bytes() && is_whole(job.target) &&
           std::ranges::all_of(job.slots(), [&](const Slot& slot) {
               return is_whole(slot.shown) && is_whole({slot.axes[0].offset(), slot.axes[1].offset()});
           });
}

Job plane_job(const Job& job, std::size_t plane) {
    const Field& field = job.output.format->field_in(plane);
    const std::int32_t across = word_width(field), down = 1 << field.shift_y;
    const auto shrink = [&](const Rect& rect) {
        return Rect{rect.left / across, rect.top / down, rect.right / across, rect.bottom / down};
    };
    const auto words_of = [&](const Image& image) {
        return Image{format_named("rgba"), {image.planes[plane]}};
    };

    Job words;
    words.output = words_of(job.output);
    words.target = shrink(job.target);
    const std::uint32_t pattern = job.output.format->pattern(plane, job.background);
    words.background = {pattern & 255, pattern >> 8 & 255, pattern >> 16 & 255, pattern >> 24};
    for (const Slot& slot : job.slots()) {
        Slot& moved = words.all_slots[words.slot_count++];
        moved.image = words_of(slot.image);
        moved.shown = shrink(slot.shown);
        moved.axes[0].origin = std::int64_t{slot.axes[0].offset() / across} * kOne;
        moved.axes[1].origin = std::int64_t{slot.axes[1].offset() / down} * kOne;
    }
    return words;
}

}  // namespace

void compose(const Job& job) {
    if (!job.fits_words() || !folds(job)) return compose_reference(job);
    if (!moves_words(job)) return Composer(job).run();
    for (std::size_t i = 0; i < job.output.format->planes; ++i) {
        const Job words = plane_job(job, i);
        Composer(words).run();
    }
}

}  // namespace whittle::vic
