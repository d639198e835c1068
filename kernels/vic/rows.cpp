#include "vic/rows.hpp"

#include "common/wide.hpp"
#include "vic/pairs.hpp"
#include "vic/reference.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace whittle::vic {
namespace {

static_assert(std::endian::native == std::endian::little);

using Byte = std::uint8_t;
using Word = std::uint32_t;

using kernels::run_wide;

template <typename Number>
Word load(const Byte* bytes, std::size_t index) {
    Number number;
    std::memcpy(&number, bytes + index * sizeof(number), sizeof(number));
    return number;
}

void store(Byte* bytes, std::size_t index, Word word) { std::memcpy(bytes + index * 4, &word, 4); }

/// The three colour bytes of a source's word, as a word of the output that lacks the source's alpha.
Word colours(const Conversion& c, Word first, Word second, Word third) {
    Word word = c.fill;
    for (std::size_t i = 0; i < 3; ++i) {
        const auto term = [&](std::size_t column, Word byte) {
            return c.columns[column][i] * static_cast<std::int32_t>(byte);
        };
        const std::int32_t sum = c.offsets[i] + term(0, first) + term(2, third) + term(1, second);
        word += static_cast<Word>(std::max(std::min(sum >> c.shift, c.range), 0))
                << std::countr_zero(c.places[i]);
    }
    return word;
}

void words_loop(const Conversion* given, const Byte* __restrict words, std::size_t count,
                Byte* __restrict out) {
    const Conversion c = *given;
    for (std::size_t i = 0; i < count; ++i) {
        const Word word = load<Word>(words, i);
        const Word bytes = word >> c.colours_at;
        store(out, i,
              colours(c, bytes & 255, bytes >> 8 & 255, bytes >> 16 & 255) |
                  (word >> c.alpha_at & 255) * c.places[kAlpha]);
    }
}

void pairs_loop(const Conversion* given, const Byte* __restrict luma, const Byte* __restrict chroma,
                std::size_t pairs, Byte* __restrict out) {
    const Conversion c = *given;
    for (std::size_t i = 0; i < pairs; ++i) {
        const Word y = load<std::uint16_t>(luma, i);
        const Word uv = load<std::uint16_t>(chroma, i);
        store(out, i * 2, colours(c, uv & 255, y & 255, uv >> 8));
        store(out, i * 2 + 1, colours(c, uv & 255, y >> 8, uv >> 8));
    }
}

/// min((sum + 127) / 255, 255)
Word level_of(Word sum) {
    const Word rounded = std::min(sum, 255U * 255) + 128;
    return (rounded + (rounded >> 8)) >> 8;
}

void blend_loop(Word over_mask, Word opacity, AlphaFill alpha, const Byte* __restrict above,
                std::size_t count, Byte* __restrict below) {
    const Word opaque = 255U << alpha.at & over_mask;
    for (std::size_t i = 0; i < count; ++i) {
        const Word top = load<Word>(above, i);
        const Word bottom = load<Word>(below, i);
        const Word cover = level_of((top >> alpha.at & 255) * opacity);
        const Word factor = (cover & over_mask) | (opacity & ~over_mask);
        const auto channel = [&](Word at) {
            return level_of(((top | opaque) >> at & 255) * factor + (bottom >> at & 255) * (255 - cover))
                   << at;
        };
        store(below, i, ((channel(0) | channel(8) | channel(16) | channel(24)) & alpha.keep) | alpha.fill);
    }
}

void weighted_loop(const Byte* __restrict bytes, std::int32_t weight, std::size_t count,
                   std::int32_t* __restrict sums) {
    for (std::size_t i = 0; i < count; ++i) sums[i] += bytes[i] * weight;
}

using Weights = std::array<std::int32_t, 4>;

/// By filter and phase.
const std::array<std::array<Weights, 256>, 3>& weight_table() {
    static const auto table = [] {
        std::array<std::array<Weights, 256>, 3> made{};
        for (std::size_t i = 0; i < 3 * 256; ++i) {
            const Axis axis{kOne / 2, 256, 0, 0, static_cast<Filter>(i / 256)};
            std::ranges::copy(taps_at(axis, static_cast<std::int32_t>(i % 256)).weights,
                              made[i / 256][i % 256].begin());
        }
        return made;
    }();
    return table;
}

template <std::size_t kTaps>
void across_loop(const std::int32_t* __restrict sums, std::int32_t position, std::int32_t step,
                 const Weights* table, std::size_t count, std::int32_t* __restrict out) {
    for (std::size_t x = 0; x < count; ++x, out += 4) {
        const std::int32_t at = position + static_cast<std::int32_t>(x) * step;
        const std::int32_t* taps = sums + (at >> 16) * 4;
        const Weights& weights = table[at >> 8 & 255];
        std::int32_t sum[4] = {};
        for (std::size_t k = 0; k < kTaps; ++k) {
            for (std::size_t c = 0; c < 4; ++c) sum[c] += taps[k * 4 + c] * weights[k];
        }
        std::memcpy(out, sum, sizeof(sum));
    }
}

void rounding_loop(const std::int32_t* __restrict sums, std::size_t count, Byte* __restrict out) {
    for (std::size_t i = 0; i < count; ++i)
        out[i] = static_cast<Byte>(std::clamp((sums[i] + 32768) >> 16, 0, 255));
}

void spreading_loop(const Byte* __restrict luma, const Byte* __restrict chroma, std::size_t pairs,
                    Byte* __restrict out) {
    for (std::size_t i = 0; i < pairs; ++i) {
        const Word y = load<std::uint16_t>(luma, i);
        const Word uv = load<std::uint16_t>(chroma, i);
        const Word outer = (uv & 255) | (uv & 0xFF00) << 8;
        store(out, i * 2, outer | (y & 255) << 8);
        store(out, i * 2 + 1, outer | (y & 0xFF00));
    }
}

void luma_loop(const Byte* __restrict words, std::size_t count, Byte* __restrict out) {
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<Byte>(load<Word>(words, i) >> 8);
}

void mean_loop(const Byte* upper, const Byte* lower, Word left, Word right, std::size_t pairs,
               Byte* __restrict out) {
    for (std::size_t i = 0; i < pairs; ++i) {
        const auto column = [&](std::size_t at) {
            return (load<Word>(upper, at) & 0xFF00FF) + (load<Word>(lower, at) & 0xFF00FF);
        };
        const Word means = (column(i * 2) * left + column(i * 2 + 1) * right + 0x20002) >> 2;
        const auto pair = static_cast<std::uint16_t>((means & 255) | (means >> 8 & 0xFF00));
        std::memcpy(out + i * 2, &pair, 2);
    }
}

}  // namespace

void filter_across(const std::int32_t* sums, std::int32_t position, std::int32_t step, Filter filter,
                   std::size_t count, std::int32_t* scratch, Byte* out) {
    const Weights* table = weight_table()[static_cast<std::size_t>(filter)].data();
    filter == Filter::Bicubic ? run_wide<across_loop<4>>(sums, position, step, table, count, scratch)
                              : run_wide<across_loop<2>>(sums, position, step, table, count, scratch);
    run_wide<rounding_loop>(scratch, count * 4, out);
}

void spread_pairs(const Byte* luma, const Byte* chroma, std::size_t pairs, Byte* out) {
    run_wide<spreading_loop>(luma, chroma, pairs, out);
}

void take_luma(const Byte* words, std::size_t count, Byte* out) { run_wide<luma_loop>(words, count, out); }

void fill_words(Word word, std::size_t count, Byte* out) {
    for (std::size_t i = 0; i < count; ++i) store(out, i, word);
}

void convert_words(const Conversion& conversion, const Byte* words, std::size_t count, Byte* out) {
    if (conversion.is_copy == 0) return run_wide<words_loop>(&conversion, words, count, out);
    const Word keep = conversion.keep, fill = conversion.fill;
    for (std::size_t i = 0; i < count; ++i) store(out, i, (load<Word>(words, i) & keep) | fill);
}

void convert_pairs(const Conversion& conversion, const Byte* luma, const Byte* chroma, std::size_t pairs,
                   Byte* out) {
    const std::size_t done = convert_whole_vectors(conversion, luma, chroma, pairs, out);
    if (done != pairs)
        pairs_loop(&conversion, luma + done * 2, chroma + done * 2, pairs - done, out + done * 8);
}

void blend_words(const Paint& paint, AlphaFill alpha, const Byte* above, std::size_t count, Byte* below) {
    run_wide<blend_loop>(paint.blend == Blend::Over ? ~0U : 0U, paint.opacity, alpha, above, count, below);
}

void interleave(const Byte* first, const Byte* second, std::size_t count, Byte* out) {
    for (std::size_t i = 0; i < count; ++i) {
        out[i * 2] = first[i];
        out[i * 2 + 1] = second[i];
    }
}

void take_bytes(const Byte* bytes, std::size_t step, std::size_t count, Byte* out) {
    for (std::size_t i = 0; i < count; ++i) out[i] = bytes[i * step];
}

void mean_chroma(const Byte* upper, const Byte* lower, Siting across, std::size_t pairs, Byte* out) {
    const auto right = static_cast<Word>(across);
    run_wide<mean_loop>(upper, lower, 2 - right, right, pairs, out);
}

void add_weighted(const Byte* bytes, std::int32_t weight, std::size_t count, std::int32_t* sums) {
    run_wide<weighted_loop>(bytes, weight, count, sums);
}

}  // namespace whittle::vic
