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
    Composer(const Job& job, const Byte* sources, Byte* output)
        : job_(job), sources_(sources), output_(output), last_step_(output_conversion(job)) {
        for (std::size_t i = 0; i < job.slot_count; ++i)
            conversions_[i] = slot_conversion(job, job.all_slots[i]);
    }

    void run() {
        const Rect& target = job_.target;
        const bool is_yuv = job_.output.format->is_yuv();
        for (std::int32_t y = target.top; y < target.bottom; y = is_yuv ? (y | 1) + 1 : y + 1) {
            for (std::int32_t x = target.left; x < target.right; x = (x & ~1) + kRun) {
                const Run run{x, y, std::min((x & ~1) + kRun, target.right) - x};
                is_yuv ? store_yuv(run) : store_words(run);
            }
        }
    }

private:
    const Byte* read(const Surface& plane, Run run, Line& scratch) const {
        if (plane.block_gobs == 0) return sources_ + address(plane, run.x, run.y);
        for_each_unit(plane, run,
                      [from = sources_, to = scratch.data()](auto at, auto index, std::size_t size) {
                          std::memcpy(to + index, from + at, size);
                      });
        return scratch.data();
    }

    /// `make` writes the bytes of the run to the place that it is given.
    template <typename Make>
    void write(const Surface& plane, Run run, const Make& make) {
        if (plane.block_gobs == 0) return make(output_ + address(plane, run.x, run.y));
        make(staged_.data());
        for_each_unit(plane, run,
                      [from = staged_.data(), to = output_](auto at, auto index, std::size_t size) {
                          std::memcpy(to + at, from + index, size);
                      });
    }

    const Byte* read_chroma(const Image& image, Run samples) {
        if (image.format->planes == 2) return read(image.planes[1], samples.times(2), chroma_);
        interleave(read(image.planes[1], samples, halves_[0]), read(image.planes[2], samples, halves_[1]),
                   samples.size(), chroma_.data());
        return chroma_.data();
    }

    const Byte* read_words(const Image& image, Run run) {
        if (!image.format->is_yuv()) return read(image.planes[0], run.times(4), words_);
        const Byte* luma = read(image.planes[0], run, luma_);
        const Byte* chroma = read_chroma(image, run.halved());
        for (std::size_t i = 0; i < run.size(); ++i) {
            const Byte* pair = chroma + (i + (run.x & 1)) / 2 * 2;
            const Byte word[] = {pair[0], luma[i], pair[1], 0};
            std::memcpy(&words_[i * 4], word, 4);
        }
        return words_.data();
    }

    void draw_direct(const Image& image, const Conversion& conversion, Run run, Byte* out) {
        const auto draw_words = [&](std::int32_t skip, std::int32_t count) {
            const Run part{run.x + skip, run.y, count};
            if (count != 0) convert_words(conversion, read_words(image, part), part.size(), out + skip * 4);
        };
        if (!image.format->is_yuv()) return draw_words(0, run.count);
        const std::int32_t head = run.x & 1;
        const Run pairs{run.x + head, run.y, (run.count - head) & ~1};
        draw_words(0, head);
        if (pairs.count != 0) {
            convert_pairs(conversion, read(image.planes[0], pairs, luma_), read_chroma(image, pairs.halved()),
                          pairs.size() / 2, out + head * 4);
        }
        draw_words(head + pairs.count, run.count - head - pairs.count);
    }

    /// Filters down and then across, which is exact since nothing is rounded between.
    void draw_scaled(const Slot& slot, const Conversion& conversion, Run run, Byte* out) {
        const Axis& across = slot.axes[0];
        const Axis& down = slot.axes[1];
        const auto column = [&](std::int32_t x) { return std::clamp(x, across.first, across.last); };
        const Taps rows = taps_at(down, run.y);
        const std::int32_t most = std::max((kRun - 8) * kOne / across.step, 1);  // whose taps fit a line
        for (std::int32_t done = 0; done < run.count; done += most) {
            const std::int32_t end = std::min(done + most, run.count);
            const std::int32_t left = column(taps_at(across, run.x + done).first);
            Run source{left, 0, column(taps_at(across, run.x + end - 1).first + 3) - left + 1};
            std::fill_n(sums_.begin(), source.size() * 4, 0);
            for (std::int32_t j = 0; j < rows.count; ++j) {
                source.y = std::clamp(rows.first + j, down.first, down.last);
                add_weighted(read_words(slot.image, source), rows.weights[j], source.size() * 4,
                             sums_.data());
            }
            for (std::int32_t x = done; x < end; ++x) {
                const Taps taps = taps_at(across, run.x + x);
                std::int32_t sum[4] = {};
                for (std::int32_t i = 0; i < taps.count; ++i) {
                    const std::int32_t* tap = sums_.data() + (column(taps.first + i) - left) * 4;
                    for (std::size_t c = 0; c < 4; ++c) sum[c] += tap[c] * taps.weights[i];
                }
                Byte* word = filtered_.data() + x * 4;
                for (const std::int32_t each : sum)
                    *word++ = static_cast<Byte>(std::clamp((each + (1 << 15)) >> 16, 0, 255));
            }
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
            const Rect& shown = job_.all_slots[i].shown;
            if (!shown.has_row(run.y) || run.x >= shown.right) continue;
            run.count = std::min(run.count, (run.x < shown.left ? shown.left : shown.right) - run.x);
            if (run.x < shown.left) continue;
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

    /// The run's row, the odd one below it if the target has that, and their chroma.
    void store_yuv(Run run) {
        const std::int32_t rows = std::min((run.y | 1) + 1, job_.target.bottom) - run.y;
        for (std::int32_t i = 0; i < rows; ++i) {
            const Run row{run.x, run.y + i, run.count};
            Byte* words = quads_[i].data() + (run.x & 1) * 4;
            compose_words(row, words);
            write(job_.output.planes[0], row, [&](Byte* out) { take_bytes(words + 1, 4, row.size(), out); });
            if (run.x % 2 != 0) std::memcpy(words - 4, words, 4);
            std::memcpy(words + run.size() * 4, words + run.size() * 4 - 4, 4);
        }
        const Run samples = run.halved();
        const auto mean = [&](Byte* out) {
            mean_chroma(quads_[0].data(), quads_[rows - 1].data(), samples.size(), out);
        };
        if (job_.output.format->planes == 2) return write(job_.output.planes[1], samples.times(2), mean);
        mean(chroma_.data());
        for (std::size_t i = 0; i < 2; ++i) {
            write(job_.output.planes[1 + i], samples,
                  [&](Byte* out) { take_bytes(&chroma_[i], 2, samples.size(), out); });
        }
    }

    const Job& job_;
    const Byte* sources_;
    Byte* output_;
    std::array<Conversion, WHITTLE_VIC_SLOTS> conversions_{};
    Conversion last_step_;
    Line luma_, chroma_, words_, filtered_, above_, composed_, staged_;
    Line halves_[2], quads_[2];
    std::array<std::int32_t, kRun * 4> sums_;
};

}  // namespace

void compose(const Job& job, const std::uint8_t* sources, std::uint8_t* output) {
    if (!folds(job)) return compose_reference(job, sources, output);
    const bool by_plane = moves_planes(job);
    for (std::size_t i = 0; i < (by_plane ? job.output.format->planes : 1); ++i)
        Composer(by_plane ? plane_job(job, i) : job, sources, output).run();
}

}  // namespace whittle::vic
