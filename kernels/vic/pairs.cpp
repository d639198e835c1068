#include "vic/pairs.hpp"

#include "common/wide.hpp"

#include <bit>

#if defined(WHITTLE_AVX2)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace whittle::vic {

using Byte = std::uint8_t;

#if defined(WHITTLE_AVX2) || defined(__aarch64__)
namespace {

constexpr std::size_t kPairs = 8;  // in a step

/// The channels of a conversion in the order of their bytes. Alpha is before them or after them.
struct Order {
    explicit Order(const Conversion& c) {
        is_alpha_first = ((c.places[0] | c.places[1] | c.places[2]) & 1) == 0;
        for (std::size_t i = 0; i < 3; ++i)
            channels[static_cast<std::size_t>(std::countr_zero(c.places[i])) / 8 - (is_alpha_first ? 1 : 0)] =
                i;
    }

    std::array<std::size_t, 3> channels{};
    bool is_alpha_first;
};

#ifdef WHITTLE_AVX2

using Vector = __m256i;

/// Two 16-bit numbers in each word.
WHITTLE_AVX2 Vector halves(std::int32_t low, std::int32_t high) {
    return _mm256_set1_epi32((low & 0xFFFF) | high << 16);
}

WHITTLE_AVX2 Vector widened(const Byte* bytes) {
    return _mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)));
}

/// A coefficient has 20 bits, so its low 7 multiply the sample and the rest 128 times the sample. With
/// kIsUsual, the three channels weigh luma alike, nothing is clamped, and alpha is last.
template <bool kIsUsual>
WHITTLE_AVX2 void convert(const Conversion& c, const Order& order, const Byte* luma, const Byte* chroma,
                          std::size_t pairs, Byte* out) {
    Vector low[3], high[3], offsets[3], of_luma[3];
    for (std::size_t i = 0; i < 3; ++i) {
        const std::size_t channel = order.channels[i];
        low[i] = halves(c.columns[0][channel] & 127, c.columns[2][channel] & 127);
        high[i] = halves(c.columns[0][channel] >> 7, c.columns[2][channel] >> 7);
        offsets[i] = _mm256_set1_epi32(c.offsets[channel]);
        of_luma[i] = _mm256_set1_epi32(c.columns[1][channel]);
    }
    const Vector shift = _mm256_set1_epi32(static_cast<int>(c.shift));
    const Vector alpha = _mm256_set1_epi16(static_cast<short>(kIsUsual ? c.fill >> 24 : 0));
    const Vector range = _mm256_set1_epi8(static_cast<char>(c.range));
    const Vector fill = _mm256_set1_epi32(static_cast<int>(c.fill));
    const Vector place = _mm256_set1_epi32(order.is_alpha_first ? 8 : 0);
    // From the even and the odd pixels of two channels, to those two channels of each pixel.
    const Vector zip =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 8, 4, 12, 1, 9, 5, 13, 2, 10, 6, 14, 3, 11, 7, 15));
    for (std::size_t done = 0; done < pairs; done += kPairs, out += kPairs * 8) {
        const Vector uv = widened(chroma + done * 2), scaled_uv = _mm256_slli_epi16(uv, 7);
        const Vector y = widened(luma + done * 2);
        const Vector even = _mm256_and_si256(y, halves(-1, 0)), odd = _mm256_srli_epi32(y, 16);
        Vector levels[3];
#pragma GCC unroll 3
        for (std::size_t i = 0; i < 3; ++i) {
            const Vector terms = _mm256_add_epi32(_mm256_add_epi32(_mm256_madd_epi16(uv, low[i]), offsets[i]),
                                                  _mm256_madd_epi16(scaled_uv, high[i]));
            const Vector weight = of_luma[kIsUsual ? 0 : i];
            levels[i] = _mm256_packs_epi32(
                _mm256_srav_epi32(_mm256_add_epi32(terms, _mm256_mullo_epi32(even, weight)), shift),
                _mm256_srav_epi32(_mm256_add_epi32(terms, _mm256_mullo_epi32(odd, weight)), shift));
        }
        const Vector front = _mm256_shuffle_epi8(_mm256_packus_epi16(levels[0], levels[1]), zip);
        const Vector back = _mm256_shuffle_epi8(_mm256_packus_epi16(levels[2], alpha), zip);
        Vector first = _mm256_unpacklo_epi16(front, back), second = _mm256_unpackhi_epi16(front, back);
        if (!kIsUsual) {
            first = _mm256_add_epi32(_mm256_sllv_epi32(_mm256_min_epu8(first, range), place), fill);
            second = _mm256_add_epi32(_mm256_sllv_epi32(_mm256_min_epu8(second, range), place), fill);
        }
        auto* units = reinterpret_cast<__m128i*>(out);
        __builtin_prefetch(out + 2048, 1);
        _mm_storeu_si128(units, _mm256_castsi256_si128(first));
        _mm_storeu_si128(units + 1, _mm256_castsi256_si128(second));
        _mm_storeu_si128(units + 2, _mm256_extracti128_si256(first, 1));
        _mm_storeu_si128(units + 3, _mm256_extracti128_si256(second, 1));
    }
}

#else

int32x4_t words_of(uint16x4_t samples) { return vreinterpretq_s32_u32(vmovl_u16(samples)); }

/// A channel's levels, before the clamp's low end is added, of the eight even or the eight odd pixels.
uint8x8_t levels_of(const Conversion& c, std::size_t channel, uint8x8_t luma, const int32x4_t (&terms)[2]) {
    const uint16x8_t y = vmovl_u8(luma);
    const int32x4_t shift = vdupq_n_s32(-static_cast<std::int32_t>(c.shift));
    const auto half = [&](uint16x4_t samples, int32x4_t sums) {
        return vqmovun_s32(vshlq_s32(vmlaq_n_s32(sums, words_of(samples), c.columns[1][channel]), shift));
    };
    return vmin_u8(
        vqmovn_u16(vcombine_u16(half(vget_low_u16(y), terms[0]), half(vget_high_u16(y), terms[1]))),
        vdup_n_u8(static_cast<Byte>(c.range)));
}

template <bool kIsAlphaFirst>
void convert(const Conversion c, const Order order, const Byte* luma, const Byte* chroma, std::size_t pairs,
             Byte* out) {
    for (std::size_t done = 0; done < pairs; done += kPairs) {
        const uint8x8x2_t y = vld2_u8(luma + done * 2), uv = vld2_u8(chroma + done * 2);
        const uint16x8_t u = vmovl_u8(uv.val[0]), v = vmovl_u8(uv.val[1]);
        uint8x16x4_t bytes;
#pragma GCC unroll 4
        for (std::size_t i = 0; i < 4; ++i) {
            bytes.val[i] = vdupq_n_u8(static_cast<Byte>(c.fill >> i * 8));
            if (i == (kIsAlphaFirst ? 0 : 3)) continue;
            const std::size_t channel = order.channels[kIsAlphaFirst ? i - 1 : i];
            const auto term = [&](uint16x4_t first, uint16x4_t second) {
                return vmlaq_n_s32(
                    vmlaq_n_s32(vdupq_n_s32(c.offsets[channel]), words_of(first), c.columns[0][channel]),
                    words_of(second), c.columns[2][channel]);
            };
            const int32x4_t terms[] = {term(vget_low_u16(u), vget_low_u16(v)),
                                       term(vget_high_u16(u), vget_high_u16(v))};
            const uint8x8x2_t levels =
                vzip_u8(levels_of(c, channel, y.val[0], terms), levels_of(c, channel, y.val[1], terms));
            bytes.val[i] = vaddq_u8(bytes.val[i], vcombine_u8(levels.val[0], levels.val[1]));
        }
        vst4q_u8(out + done * 8, bytes);
    }
}

#endif

}  // namespace

std::size_t convert_whole_vectors(const Conversion& c, const Byte* luma, const Byte* chroma,
                                  std::size_t pairs, Byte* out) {
    const Order order(c);
    pairs -= pairs % kPairs;
#ifdef WHITTLE_AVX2
    if (!kernels::has_avx2()) return 0;
    const shared::ivec4& weights = c.columns[1];
    const bool is_usual =
        weights[0] == weights[1] && weights[0] == weights[2] && c.range == 255 && !order.is_alpha_first;
    (is_usual ? convert<true> : convert<false>)(c, order, luma, chroma, pairs, out);
#else
    (order.is_alpha_first ? convert<true> : convert<false>)(c, order, luma, chroma, pairs, out);
#endif
    return pairs;
}
#else
std::size_t convert_whole_vectors(const Conversion&, const Byte*, const Byte*, std::size_t, Byte*) {
    return 0;
}
#endif

}  // namespace whittle::vic
