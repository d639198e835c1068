#include "media/bc_error.hpp"

#include "astc/level.hpp"
#include "astc/tables.hpp"
#include "support/error.hpp"

#include <fmt/core.h>

#include <cmath>

namespace whittle::media {
namespace {

using Block = std::array<astc::Texel, 16>;
using Colour = std::array<std::uint32_t, 4>;

class Stream {
public:
    explicit Stream(const std::uint8_t* block) : bits_(block) {}

    std::uint32_t take(std::uint32_t count) {
        at_ += count;
        return count == 0 ? 0 : bits_.get(at_ - count, count);
    }
    /// Sixteen weights in 64ths. The first index, and that of `anchor`, are a bit shorter.
    std::array<std::uint32_t, 16> weights(std::uint32_t bits, std::uint32_t anchor = 0) {
        const std::uint32_t steps = (1U << bits) - 1;
        std::array<std::uint32_t, 16> all{};
        for (std::uint32_t i = 0; i < 16; ++i)
            all[i] = (take(bits - (i == 0 || i == anchor ? 1 : 0)) * 64 + steps / 2) / steps;
        return all;
    }

private:
    astc::Bits bits_;
    std::uint32_t at_ = 0;
};

std::uint32_t expanded(std::uint32_t code, std::uint32_t bits) {
    return code << (8 - bits) | code << (8 - bits) >> bits;
}
std::uint32_t between(std::uint32_t low, std::uint32_t high, std::uint32_t weight) {
    return (low * (64 - weight) + high * weight + 32) >> 6;
}

Block decode_colours(const std::uint8_t* block, bool may_have_holes) {
    const std::uint32_t ends[] = {block[0] + block[1] * 256U, block[2] + block[3] * 256U};
    const bool has_holes = may_have_holes && ends[0] <= ends[1];
    Block texels{};
    for (std::size_t i = 0; i < 16; ++i) {
        const std::uint32_t index = block[4 + i / 4] >> i % 4 * 2 & 3;
        if (has_holes && index == 3) continue;
        const std::uint32_t steps = has_holes ? 2 : 3, step = index == 0 ? 0 : index == 1 ? steps : index - 1;
        const auto channel = [&](std::uint32_t high, std::uint32_t low) {
            const auto end = [&](std::size_t e) {
                return expanded(astc::field(ends[e], high, low), high - low + 1);
            };
            return static_cast<std::uint16_t>((end(0) * (steps - step) + end(1) * step + steps / 2) / steps);
        };
        texels[i] = {channel(15, 11), channel(10, 5), channel(4, 0), 255};
    }
    return texels;
}

Block decode_bc3(const std::uint8_t* block) {
    Block texels = decode_colours(block + 8, false);
    Stream stream(block);
    const std::uint32_t first = stream.take(8), second = stream.take(8);
    for (astc::Texel& texel : texels) {
        const std::uint32_t index = stream.take(3), step = index == 0 ? 0 : index == 1 ? 7 : index - 1;
        if (first <= second && index > 1)
            throw Error("a BC3 block has six alphas, which whittle does not write");
        texel[3] = static_cast<std::uint16_t>((first * (7 - step) + second * step + 3) / 7);
    }
    return texels;
}

Block decode_bc6h(const std::uint8_t* block) {
    Stream stream(block);
    const std::uint32_t mode = stream.take(5);
    if (mode % 4 != 3 || mode > 15) throw Error("a BC6H block has a mode that whittle does not write");
    const std::uint32_t bits = mode == 15 ? 16 : 10 + mode / 4, most = (1U << bits) - 1;
    Colour ends[2] = {{stream.take(10), stream.take(10), stream.take(10)}};
    for (std::size_t c = 0; c < 3; ++c) {
        const std::uint32_t second = stream.take(20 - bits), sign = 1U << (19 - bits);
        for (std::uint32_t bit = bits; bit-- > 10;) ends[0][c] |= stream.take(1) << bit;
        ends[1][c] = mode == 3 ? second : (ends[0][c] + (second ^ sign) - sign) & most;
        for (Colour& end : ends) {
            if (bits != 16 && end[c] != 0)
                end[c] = end[c] == most ? 0xFFFF : ((end[c] << 16) + 0x8000) >> bits;
        }
    }
    const std::array weights = stream.weights(4);
    Block texels{};
    for (std::size_t i = 0; i < 16 * 3; ++i)
        texels[i / 3][i % 3] =
            static_cast<std::uint16_t>(between(ends[0][i % 3], ends[1][i % 3], weights[i / 3]) * 31 >> 6);
    return texels;
}

Block decode_bc7(const std::uint8_t* block) {
    struct Mode {
        std::uint32_t subsets, colour_bits, alpha_bits, p_bits, index_bits, second_index_bits;
    };
    constexpr Mode kModes[] = {{},
                               {2, 6, 0, 2, 3, 0},
                               {},
                               {2, 7, 0, 4, 2, 0},
                               {1, 5, 6, 0, 2, 3},
                               {1, 7, 8, 0, 2, 2},
                               {1, 7, 7, 2, 4, 0},
                               {2, 5, 5, 4, 2, 0},
                               {}};
    const auto number = static_cast<std::uint32_t>(std::countr_zero(block[0]));
    const Mode& mode = kModes[number];
    if (mode.subsets == 0) throw Error("a BC7 block has a mode that whittle does not write");
    Stream stream(block);
    stream.take(number + 1);
    const std::uint32_t shape = stream.take(mode.subsets == 2 ? 6 : 0);
    const std::uint32_t rotation = stream.take(mode.second_index_bits != 0 ? 2 : 0);
    const bool is_swapped = stream.take(number == 4 ? 1 : 0) != 0;

    std::array<Colour, 4> ends{};
    const std::uint32_t count = mode.subsets * 2;
    for (std::uint32_t i = 0; i < 4 * count; ++i)
        ends[i % count][i / count] = stream.take(i / count < 3 ? mode.colour_bits : mode.alpha_bits);
    const std::uint32_t p = stream.take(mode.p_bits), more = mode.p_bits != 0 ? 1 : 0;
    for (std::uint32_t i = 0; i < 4 * count; ++i) {
        const std::uint32_t bits = i / count < 3 ? mode.colour_bits : mode.alpha_bits;
        std::uint32_t& end = ends[i % count][i / count];
        end =
            bits == 0 ? 255 : expanded(end << more | (p >> i % count * mode.p_bits / count & 1), bits + more);
    }
    std::array colour = stream.weights(mode.index_bits, mode.subsets == 2 ? astc::kBc7Anchors[shape] : 0);
    std::array alpha = mode.second_index_bits != 0 ? stream.weights(mode.second_index_bits) : colour;
    if (is_swapped) std::swap(colour, alpha);
    Block texels{};
    for (std::size_t i = 0; i < 16; ++i) {
        const std::size_t first = mode.subsets == 2 ? (astc::kBc7Masks[shape] >> i & 1) * 2 : 0;
        for (std::size_t c = 0; c < 4; ++c)
            texels[i][c] = static_cast<std::uint16_t>(
                between(ends[first][c], ends[first + 1][c], (c < 3 ? colour : alpha)[i]));
        if (rotation != 0) std::swap(texels[i][rotation - 1], texels[i][3]);
    }
    return texels;
}

double decibels(double squares, double count, double peak) {
    return 10 * std::log10(peak * peak * std::max(count, 1.0) / squares);
}

}  // namespace

Block decode_bc(const std::uint8_t* block, whittle_astc_target target) {
    if (target == WHITTLE_ASTC_BC1) return decode_colours(block, true);
    return target == WHITTLE_ASTC_BC3    ? decode_bc3(block)
           : target == WHITTLE_ASTC_BC6H ? decode_bc6h(block)
                                         : decode_bc7(block);
}

void BcError::add(std::string_view blocks, std::string_view exact, std::uint32_t width, std::uint32_t height,
                  whittle_astc_target target) {
    const bool has_halves = target == WHITTLE_ASTC_BC6H;
    const auto* block = reinterpret_cast<const std::uint8_t*>(blocks.data());
    const auto sample = [&](std::size_t index) {
        const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(exact[at]); };
        if (!has_halves) return int{byte(index)};
        return byte(index * 2 + 1) < 0x80 ? std::min(byte(index * 2) + byte(index * 2 + 1) * 256, 0x7BFF) : 0;
    };
    for (std::size_t top = 0; top < height; top += 4) {
        for (std::size_t left = 0; left < width; left += 4, block += astc::element_size(target)) {
            const Block texels = decode_bc(block, target);
            for (std::size_t i = 0; i < 16 * 4; ++i) {
                const std::size_t x = left + i / 4 % 4, y = top + i / 16, c = i % 4;
                const bool is_hole = target == WHITTLE_ASTC_BC1 && texels[i / 4][3] == 0;
                if (x >= width || y >= height || (c == 3 ? has_halves : is_hole)) continue;
                const double miss = texels[i / 4][c] - sample((y * width + x) * 4 + c);
                (c == 3 ? alpha : colour) += miss * miss;
                ++(c == 3 ? alpha_count : colour_count);
            }
        }
    }
}

BcError& BcError::operator+=(const BcError& other) {
    return *this = {colour + other.colour, alpha + other.alpha, colour_count + other.colour_count,
                    alpha_count + other.alpha_count};
}

double BcError::psnr(whittle_astc_target target) const {
    return decibels(colour, colour_count, target == WHITTLE_ASTC_BC6H ? 0x7BFF : 255);
}

std::string BcError::report(whittle_astc_target target) const {
    const std::string text = colour == 0 ? "PSNR infinite" : fmt::format("PSNR {:.2f} dB", psnr(target));
    return alpha == 0 ? text
                      : text + fmt::format(", and of alpha {:.2f} dB", decibels(alpha, alpha_count, 255));
}

}  // namespace whittle::media
