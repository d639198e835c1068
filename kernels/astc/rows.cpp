#include "astc/rows.hpp"

#include "common/wide.hpp"

#include <algorithm>

#if defined(WHITTLE_AVX2)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace whittle::astc {
namespace {

template <typename Texel>
void fill(Footprint footprint, const Window& out, const Texel& texel) {
    for (std::size_t z = 0; z < footprint.depth; ++z) {
        for (std::size_t y = 0; y < footprint.height; ++y) {
            std::uint8_t* row = out.first + z * out.slice_pitch + y * out.row_pitch;
            for (std::size_t x = 0; x < footprint.width; ++x)
                std::memcpy(row + x * sizeof(texel), &texel, sizeof(texel));
        }
    }
}

std::array<std::uint8_t, 4> as_bytes(const Texel& texel) {
    const auto byte = [&](std::size_t c) { return static_cast<std::uint8_t>(texel[c]); };
    return {byte(0), byte(1), byte(2), byte(3)};
}

void decode_plainly(const Bits& bits, Footprint footprint, Decoding decoding, const Window& out) {
    Texels texels;
    decode_block(bits, footprint, decoding, texels);
    const Texel* texel = texels.data();
    for (std::size_t row = 0; row < footprint.depth * footprint.height; ++row) {
        std::uint8_t* to =
            out.first + row / footprint.height * out.slice_pitch + row % footprint.height * out.row_pitch;
        for (std::size_t x = 0; x < footprint.width; ++x, ++texel)
            decoding.has_halves ? std::memcpy(to + x * 8, texel, 8)
                                : std::memcpy(to + x * 4, as_bytes(*texel).data(), 4);
    }
}

#if defined(WHITTLE_AVX2) || (defined(__GNUC__) && defined(__aarch64__))
#define WHITTLE_HAS_LOOKUP

#ifdef WHITTLE_AVX2
#define WHITTLE_VECTOR_CODE WHITTLE_AVX2 inline __attribute__((always_inline))
#else
#define WHITTLE_AVX2
#define WHITTLE_VECTOR_CODE inline __attribute__((always_inline))
#endif

using Bytes = std::uint8_t __attribute__((vector_size(16)));
using Lanes = std::uint16_t __attribute__((vector_size(16)));
using Signed = std::int16_t __attribute__((vector_size(16)));
using Words = std::int32_t __attribute__((vector_size(16)));
using Floats = float __attribute__((vector_size(16)));

/// In an index, it gives a byte of 0.
constexpr std::uint16_t kNoHighByte = 0x8000;

/// The bytes of `table` that the bytes of `indices` name.
template <typename Table>
WHITTLE_VECTOR_CODE Lanes lookup(Table table, Lanes indices) {
#ifdef __aarch64__
    return Lanes(vqtbl1q_u8(uint8x16_t(table), uint8x16_t(indices)));
#else
    return Lanes(_mm_shuffle_epi8(__m128i(table), __m128i(indices)));
#endif
}

WHITTLE_VECTOR_CODE Lanes all(std::uint32_t value) { return Lanes{} + static_cast<std::uint16_t>(value); }
WHITTLE_VECTOR_CODE Lanes most(Lanes a, Lanes b) {
    return Lanes(Signed(a) > Signed(b) ? Signed(a) : Signed(b));
}
WHITTLE_VECTOR_CODE Lanes least(Lanes a, Lanes b) {
    return Lanes(Signed(a) < Signed(b) ? Signed(a) : Signed(b));
}

WHITTLE_VECTOR_CODE Bytes load(const std::uint8_t* bytes) {
    Bytes vector;
    std::memcpy(&vector, bytes, sizeof(vector));
    return vector;
}

/// Up to 16 bytes, in whole words.
WHITTLE_VECTOR_CODE void store(std::uint8_t* out, Lanes lanes, std::size_t size) {
    const auto words = Words(lanes);
    const std::int32_t third = words[2];
    if (size >= 16) return static_cast<void>(std::memcpy(out, &lanes, 16));
    size >= 8 ? std::memcpy(out, &lanes, 8) : std::memcpy(out, &lanes, 4);
    if (size == 12) std::memcpy(out + 8, &third, 4);
}

/// A channel of each of four texels is in lanes 0, 2, 4 and 6, and the channel two after it in the others.
struct Half {
    Lanes weights;   ///< the indices of their weights
    Lanes channels;  ///< those of their endpoints in the first partition
};

/// A block's endpoints, by partition and channel.
struct Palette {
    Bytes low{}, high{};            ///< the upper bytes
    Bytes low_rest{}, high_rest{};  ///< the lower ones, for halves
    Bytes is_hdr{};
    bool has_ldr = false;
};

template <bool kHalves>
WHITTLE_VECTOR_CODE Palette palette_of(const std::array<Endpoints, 4>& endpoints, std::uint32_t partitions) {
    std::uint32_t words[5][4] = {};
    Palette palette;
    for (std::size_t p = 0; p < partitions; ++p) {
        const Endpoints& ends = endpoints[p];
        palette.has_ldr |= !ends.hdr_alpha;
#pragma GCC unroll 4
        for (std::size_t c = 0; c < 4; ++c) {
            const bool is_hdr = kHalves && (c == 3 ? ends.hdr_alpha : ends.hdr_colour);
            const auto put = [&](std::size_t table, int byte) {
                words[table][p] |= static_cast<std::uint32_t>(byte) << 8 * c;
            };
            put(0, is_hdr ? ends.low[c] >> 4 : ends.low[c]);
            put(1, is_hdr ? ends.high[c] >> 4 : ends.high[c]);
            if (!kHalves) continue;
            put(2, is_hdr ? ends.low[c] << 4 & 255 : ends.low[c]);
            put(3, is_hdr ? ends.high[c] << 4 & 255 : ends.high[c]);
            put(4, is_hdr ? 1 : 0);
        }
    }
    Bytes* const tables[] = {&palette.low, &palette.high, &palette.low_rest, &palette.high_rest,
                             &palette.is_hdr};
    for (std::size_t i = 0; i < (kHalves ? 5 : 2); ++i) std::memcpy(tables[i], words[i], 16);
    return palette;
}

WHITTLE_VECTOR_CODE Lanes mixed(Bytes low, Bytes high, Lanes ends, Lanes weights) {
    const Lanes from = lookup(low, ends);
    return (from << 6) + (lookup(high, ends) - from) * weights;
}

WHITTLE_VECTOR_CODE Lanes halves_of(const Palette& palette, Lanes ends, Lanes weights) {
    const Lanes value = (mixed(palette.low, palette.high, ends, weights) << 2) +
                        ((mixed(palette.low_rest, palette.high_rest, ends, weights) + 32) >> 6);
    const Lanes m = value & 0x7FF;
    const Lanes sum = (value >> 11 << 10) + (most(m * 3, most(m * 4 - 512, m * 5 - 2048)) >> 3);
    const Lanes logarithm = least(sum, all(0x7BFF));
    if (!palette.has_ldr) return logarithm;
    // A float holds the value exactly, and a half has the top of its bits.
    const auto top = [](Words values) {
        return (Words(__builtin_convertvector(values, Floats)) >> 13) - (128 << 10);
    };
    const auto pairs = Words(value);
    const auto normal = Lanes((top(pairs & 0xFFFF) & 0xFFFF) | top(pairs >> 16 & 0xFFFF) << 16);
    const Lanes linear = value == 0xFFFF ? all(0x3C00) : value < 4 ? value << 8 : normal;
    return lookup(palette.is_hdr, ends) != 0 ? logarithm : linear;
}

/// Eight columns of a block on its grid.
struct Columns {
    Lanes x, left, fraction;
};

std::uint32_t step_of(std::uint32_t side, std::uint32_t points) {
    constexpr std::uint32_t kSteps[] = {0, 0, 1025, 512, 342, 256, 205, 171, 146, 128, 114, 102, 93};
    return kSteps[side] * (points - 1);
}

/// `row` is the grid's row above the texels, and `ft` how far they are below it.
WHITTLE_VECTOR_CODE Lanes bilinear(const std::uint8_t* row, std::uint32_t pitch, const Columns& columns,
                                   std::uint32_t ft) {
    const Lanes fs = columns.fraction, right = columns.left + 1;
    const Bytes upper = load(row), lower = load(row + pitch);
    const Lanes p00 = lookup(upper, columns.left), p10 = lookup(lower, columns.left);
    const Lanes across = lookup(upper, right) - p00;
    const Lanes w11 = (fs * all(ft) + 8) >> 4;
    return ((p00 << 4) + across * fs + (p10 - p00) * all(ft) + (lookup(lower, right) - p10 - across) * w11 +
            8) >>
           4;
}

/// The simplex passes three rows of the grid. In each, it steps right for as much of `fs` as falls in its
/// share.
WHITTLE_VECTOR_CODE Lanes simplex(const std::uint8_t* row, std::uint32_t pitch, std::uint32_t slice,
                                  const Columns& columns, std::uint32_t ft, std::uint32_t fr) {
    const std::uint32_t bounds[] = {16, std::max(ft, fr), std::min(ft, fr), 0};
    const std::uint32_t offsets[] = {0, ft > fr ? pitch : slice, pitch + slice};
    Lanes sum = all(8);
#pragma GCC unroll 3
    for (std::size_t i = 0; i < 3; ++i) {
        const Bytes points = load(row + offsets[i]);
        const Lanes fs = most(least(columns.fraction, all(bounds[i])), all(bounds[i + 1]));
        sum += lookup(points, columns.left) * (all(bounds[i]) - fs) +
               lookup(points, columns.left + 1) * (fs - all(bounds[i + 1]));
    }
    return sum >> 4;
}

WHITTLE_VECTOR_CODE Lanes partitions_of(const Partitioning& partitioning, std::uint32_t count, Lanes x,
                                        std::uint32_t y, std::uint32_t z) {
    Lanes best{};
    for (std::uint32_t p = 0; p < count; ++p) {
        const Partitioning::Plane& plane = partitioning.plane(p);
        const Lanes heights =
            (x * all(plane.per_x) + all(plane.per_y * y + plane.per_z * z + plane.start)) & 63;
        best = most(best, (heights << 2) + all(3 - p));
    }
    return (~best & 3) << 2;
}

template <bool kHalves>
WHITTLE_AVX2 void decode_vectors(const Bits& bits, const Header& header, Footprint footprint,
                                 Decoding decoding, const Window& out) {
    constexpr std::size_t kTexelSize = kHalves ? 8 : 4;
    const Footprint grid = header.mode.grid;
    const bool is_dual = header.mode.planes == 2;
    const Palette palette =
        palette_of<kHalves>(read_endpoints(bits, header, decoding.profile), header.partitions);
    const Partitioning partitioning(header.seed, header.partitions, footprint.size() < 31);

    // The last texels read past a plane, with no share.
    Sequence planes[3] = {};
    read_weights(bits, header.mode.range, header.mode.weight_count(), planes[0]);
    for (std::size_t i = 0; is_dual && i < grid.size(); ++i) {
        planes[1][i] = planes[0][i * 2 + 1];
        planes[0][i] = planes[0][i * 2];
    }
    const std::uint8_t* points = reinterpret_cast<const std::uint8_t*>(planes);

    // A lane of `weights` has the first plane's, and the second's in its high byte.
    const Lanes texels = {0, 0, 2, 2, 4, 4, 6, 6}, even = {0, 2, 0, 2, 0, 2, 0, 2};
    const Half halves[] = {{texels - Lanes(even == all(header.second_plane)) + kNoHighByte, even},
                           {texels - Lanes(even + 1 == all(header.second_plane)) + kNoHighByte, even + 1}};
    const Lanes carried = all(decoding.profile == WHITTLE_ASTC_SRGB ? 0 : 0xFF), bias = ~carried & 32;

    for (std::uint32_t left = 0; left < footprint.width; left += 8) {
        const Lanes x = Lanes{0, 1, 2, 3, 4, 5, 6, 7} + all(left);
        const Lanes gs = (x * all(step_of(footprint.width, grid.width)) + 32) >> 6;
        const Columns columns{x, (gs >> 4) + kNoHighByte, gs & 15};
        const std::uint32_t width = std::min(footprint.width - left, 8U);
        for (std::uint32_t z = 0; z < footprint.depth; ++z) {
            const std::uint32_t gr = (step_of(footprint.depth, grid.depth) * z + 32) >> 6;
            for (std::uint32_t y = 0; y < footprint.height; ++y) {
                const std::uint32_t gt = (step_of(footprint.height, grid.height) * y + 32) >> 6;
                const std::uint8_t* row = points + ((gr >> 4) * grid.height + (gt >> 4)) * grid.width;
                Lanes weights{};
                for (std::uint32_t plane = header.mode.planes; plane-- > 0;) {
                    const std::uint8_t* own = row + plane * sizeof(Sequence);
                    weights = weights << 8 |
                              (footprint.depth == 1 ? bilinear(own, grid.width, columns, gt & 15)
                                                    : simplex(own, grid.width, grid.width * grid.height,
                                                              columns, gt & 15, gr & 15));
                }
                const Lanes parts =
                    header.partitions > 1 ? partitions_of(partitioning, header.partitions, x, y, z) : Lanes{};
                std::uint8_t* to = out.first + z * out.slice_pitch + y * out.row_pitch + left * kTexelSize;
                for (std::uint32_t done = 0; done < width; done += 4, to += 4 * kTexelSize) {
                    const Lanes skip = all(done * 2);
                    const Lanes part = lookup(parts, texels + skip + kNoHighByte) + kNoHighByte;
                    Lanes made[2];
#pragma GCC unroll 2
                    for (std::size_t i = 0; i < 2; ++i) {
                        const Lanes ends = part + halves[i].channels,
                                    own = lookup(weights, halves[i].weights + skip);
                        if (kHalves) {
                            made[i] = halves_of(palette, ends, own);
                        } else {
                            const Lanes sum = mixed(palette.low, palette.high, ends, own);
                            made[i] = (sum + ((sum + 32) >> 8 & carried) + bias) >> 6;
                        }
                    }
                    const std::size_t size = (width - done) * kTexelSize;
                    if (!kHalves) {
                        store(to, made[0] | made[1] << 8, size);
                        continue;
                    }
                    store(to, __builtin_shufflevector(made[0], made[1], 0, 8, 1, 9, 2, 10, 3, 11), size);
                    if (size > 16)
                        store(to + 16, __builtin_shufflevector(made[0], made[1], 4, 12, 5, 13, 6, 14, 7, 15),
                              size - 16);
                }
            }
        }
    }
}

bool has_lookup() {
#ifdef __aarch64__
    return true;
#else
    return kernels::has_avx2();
#endif
}

#endif

}  // namespace

void decode_rows(const Bits& bits, Footprint footprint, Decoding decoding, const Window& out) {
    const std::optional<Header> header = read_header(bits, footprint);
    if (!header) {
        const Texel texel = one_colour(bits, footprint, decoding);
        return decoding.has_halves ? fill(footprint, out, texel) : fill(footprint, out, as_bytes(texel));
    }
#ifdef WHITTLE_HAS_LOOKUP
    if (has_lookup())
        return (decoding.has_halves ? decode_vectors<true> : decode_vectors<false>)(bits, *header, footprint,
                                                                                    decoding, out);
#endif
    decode_plainly(bits, footprint, decoding, out);
}

}  // namespace whittle::astc
