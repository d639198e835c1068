#include "vic/rows.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace whittle::vic {
namespace {

static_assert(std::endian::native == std::endian::little);

using Byte = std::uint8_t;
using Word = std::uint32_t;

// x86 multiplies vectors of words only in its extensions, so there a loop is compiled a second time for AVX2.
#if defined(__GNUC__) && defined(__x86_64__)
template <auto loop, typename... Arguments>
__attribute__((target("avx2"), flatten)) void run_wide(Arguments... arguments) {
    loop(arguments...);
}

template <auto loop, typename... Arguments>
void run(Arguments... arguments) {
    __builtin_cpu_supports("avx2") ? run_wide<loop>(arguments...) : loop(arguments...);
}
#else
template <auto loop, typename... Arguments>
void run(Arguments... arguments) {
    loop(arguments...);
}
#endif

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

}  // namespace

void fill_words(Word word, std::size_t count, Byte* out) {
    for (std::size_t i = 0; i < count; ++i) store(out, i, word);
}

void convert_words(const Conversion& conversion, const Byte* words, std::size_t count, Byte* out) {
    if (conversion.is_copy == 0) return run<words_loop>(&conversion, words, count, out);
    const Word keep = conversion.keep, fill = conversion.fill;
    for (std::size_t i = 0; i < count; ++i) store(out, i, (load<Word>(words, i) & keep) | fill);
}

void convert_pairs(const Conversion& conversion, const Byte* luma, const Byte* chroma, std::size_t pairs,
                   Byte* out) {
    run<pairs_loop>(&conversion, luma, chroma, pairs, out);
}

void blend_words(const Paint& paint, AlphaFill alpha, const Byte* above, std::size_t count, Byte* below) {
    run<blend_loop>(paint.blend == Blend::Over ? ~0U : 0U, paint.opacity, alpha, above, count, below);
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

void mean_chroma(const Byte* upper, const Byte* lower, std::size_t pairs, Byte* out) {
    for (std::size_t i = 0; i < pairs; ++i) {
        Word sums = 0x20002;
        for (const Byte* row : {upper, lower})
            sums += (load<Word>(row, i * 2) & 0xFF00FF) + (load<Word>(row, i * 2 + 1) & 0xFF00FF);
        out[i * 2] = static_cast<Byte>(sums >> 2);
        out[i * 2 + 1] = static_cast<Byte>(sums >> 18);
    }
}

void add_weighted(const Byte* bytes, std::int32_t weight, std::size_t count, std::int32_t* sums) {
    run<weighted_loop>(bytes, weight, count, sums);
}

}  // namespace whittle::vic
