#include "cases.hpp"

#include "astc/constants.glsl"
#include "astc/reference.hpp"
#include "kernel_run/gpu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <random>

namespace whittle::astc {
namespace {

using kernels::divide_up;

class BlockMaker {
public:
    BlockMaker(Footprint footprint, std::uint64_t seed) : footprint_(footprint), random_(seed) {
        for (std::uint32_t bits = 0; bits < 2048; ++bits) {
            const Footprint grid = mode_of(bits).grid;
            if (grid.width != 0 && grid.width <= footprint.width && grid.height <= footprint.height &&
                grid.depth <= footprint.depth)
                modes_.push_back(bits);
        }
    }

    std::array<std::uint8_t, kBlockSize> make(std::size_t index) {
        if (index % 2 == 0) {
            do {
                fill();
                put(0, 11, modes_[random_() % modes_.size()]);
                put(11, 2, index / 2);
            } while (!read_header(Bits(block_.data()), footprint_));
        } else {
            fill();
            if (index % 8 == 1) make_void_extent();
            if (index % 8 == 3) put(0, 11, modes_[random_() % modes_.size()]);
        }
        return block_;
    }

    /// A whole tile of the grid that reaches furthest in shared memory. Then each number of weight bits,
    /// since it places the bits below the weights, with two partitions whose endpoint modes need those.
    std::string grids() {
        const auto reach = [&](std::uint32_t bits) {
            return std::pair(mode_of(bits).weight_count(), ~mode_of(bits).weight_bits());
        };
        const std::uint32_t furthest = std::ranges::max(modes_, {}, reach);
        std::string blocks;
        for (std::uint32_t i = 0; i < ASTC_TILE_WIDTH * ASTC_TILE_HEIGHT; ++i) {
            fill();
            put(0, 17, furthest);
            blocks.append(block_.begin(), block_.end());
        }
        std::map<std::uint32_t, std::uint32_t> by_size;
        for (const std::uint32_t bits : modes_) by_size.emplace(mode_of(bits).weight_bits(), bits);
        for (const auto& [size, bits] : by_size) {
            for (const std::uint32_t second_mode : {0U, 1U}) {
                fill();
                put(0, 13, bits | 1 << 11);
                put(23, 4, 1);
                put(126 - size, 2, second_mode);
                blocks.append(block_.begin(), block_.end());
            }
        }
        return blocks;
    }

    /// Void extents with one bit wrong. Then endpoints that overflow in each channel, in the LDR mode with
    /// offsets and the direct HDR mode.
    std::string extremes() {
        constexpr std::uint32_t kPairs[] = {0x0000, 0xFFFF, 0x84FF, 0xBFFF, 0x4000,
                                            0x7F00, 0x40FF, 0x7F7F, 0xFF7F, 0x7FFF};
        std::string blocks;
        for (std::uint32_t i = 0; i < 64; ++i) {
            fill();
            put(0, 32, 0xFFFFFDFC);
            put(32, 32, 0xFFFFFFFF);
            block_[i / 8] ^= static_cast<std::uint8_t>(1U << i % 8);
            blocks.append(block_.begin(), block_.end());
        }
        for (std::uint32_t i = 0; i < 2000; ++i) {
            fill();
            put(0, 17, 0x42U | (i < 1000 ? 13U : 15U) << 13);  // few enough weights for colours to be bytes
            for (std::uint32_t pair = 0, digits = i; pair < 3; ++pair, digits /= 10)
                put(17 + 16 * pair, 16, kPairs[digits % 10]);
            blocks.append(block_.begin(), block_.end());
        }
        return blocks;
    }

    /// Each partition's ends are a base and an offset, of RGB or of RGBA. Every eighth block is a void
    /// extent.
    std::array<std::uint8_t, kBlockSize> smooth(std::size_t index) {
        do {
            fill();
            const std::uint32_t partitions = index % 3 == 0 ? 2 : 1, mode = index % 5 == 0 ? 13 : 9;
            put(0, 13, modes_[random_() % modes_.size()] | (partitions - 1) << 11);
            partitions == 1 ? put(13, 4, mode) : put(23, 6, mode << 2);
        } while (!read_header(Bits(block_.data()), footprint_));
        if (index % 8 == 7) {
            put(0, 32, 0xFFFFFDFC);
            put(32, 32, 0xFFFFFFFF);
        }
        return block_;
    }

private:
    BlockMode mode_of(std::uint32_t bits) const {
        return block_mode(bits, footprint_.depth > 1).value_or(BlockMode{});
    }

    /// Some words have few ones or few zeros, since the ends of ranges are where decoders go wrong.
    void fill() {
        for (std::uint32_t first = 0; first < 128; first += 32) {
            const std::uint64_t word = random_();
            const std::uint64_t kind = word >> 61;
            put(first, 32,
                kind == 0   ? word & random_() & random_()
                : kind == 1 ? word | random_() | random_()
                            : word);
        }
    }

    void make_void_extent() {
        put(0, 9, 0x1FC);
        if (random_() % 8 != 0) put(10, 2, 3);
        const std::uint64_t kind = random_() % 4;
        const std::uint64_t near = random_();
        for (std::uint32_t i = 0; i < 4; ++i) {
            if (kind < 2) put(12 + 13 * i, 13, 0x1FFF);
            if (kind == 2) put(12 + 13 * i, 13, (near >> i / 2 * 13) + i % 2 * (random_() % 3));
            if (random_() % 4 == 0) put(64 + 16 * i, 16, random_() % 12 - 3);
        }
        for (std::uint32_t i = 0; i < 6 && kind == 2 && footprint_.depth > 1; ++i)
            put(10 + 9 * i, 9, (near >> i / 2 * 9) + i % 2 * (random_() % 5));
        if (kind == 1) put(12 + static_cast<std::uint32_t>(near % 52), 1, 0);
    }

    void put(std::uint32_t first, std::uint32_t count, std::uint64_t value) {
        std::uint64_t mask = ((std::uint64_t{1} << count) - 1) << first % 8;
        value <<= first % 8;
        for (std::size_t i = first / 8; mask != 0; ++i, mask >>= 8, value >>= 8)
            block_[i] = static_cast<std::uint8_t>((block_[i] & ~mask) | (value & mask));
    }

    Footprint footprint_;
    std::mt19937_64 random_;
    std::vector<std::uint32_t> modes_;
    std::array<std::uint8_t, kBlockSize> block_{};
};

Level resolved(const Case& job, std::size_t index) {
    Level level;
    kernels::require(resolve(job.format, job.levels.at(index), job.blocks.size(), job.texels_size, level));
    return level;
}

/// One tile wide, so that each 32 blocks are a tile.
Case case_of(whittle_astc_format format, std::string blocks) {
    constexpr std::size_t kRow = std::size_t{ASTC_TILE_WIDTH} * kBlockSize;
    const auto rows = static_cast<std::uint32_t>(divide_up(blocks.size(), kRow));
    blocks.resize(rows * kRow);
    Case job;
    job.format = format;
    job.add(ASTC_TILE_WIDTH * format.block_width, rows * format.block_height, footprint_of(format).depth,
            blocks);
    return job;
}

}  // namespace

std::string random_blocks(Footprint footprint, std::size_t count, std::uint64_t seed) {
    BlockMaker maker(footprint, seed * 256 + footprint.width * 16 + footprint.height);
    std::string blocks;
    for (std::size_t i = 0; i < count; ++i) {
        const auto block = maker.make(i);
        blocks.append(block.begin(), block.end());
    }
    return blocks;
}

void Case::add(std::uint32_t width, std::uint32_t height, std::uint32_t layers, std::string_view packed,
               std::uint32_t block_gobs, std::uint32_t block_slices) {
    const whittle_astc_target target = target_of(format);
    const std::uint32_t size = element_size(target);
    const std::uint32_t row_pitch = (elements_in(width, target) + 3) * size;
    const std::uint64_t layer_pitch = std::uint64_t{row_pitch} * (elements_in(height, target) + 2);
    const auto block_pitch = static_cast<std::uint32_t>((divide_up(width, format.block_width * 4) + 1) * 64);
    const bool has_slices = block_slices != 0 || format.block_depth > 1;
    const whittle_astc_level given{width,
                                   height,
                                   has_slices ? 1 : layers,
                                   {blocks.size() + 48, 0, block_pitch, block_gobs, block_slices},
                                   {texels_size + 5 * size, layer_pitch, row_pitch, 0},
                                   has_slices ? layers : 0};
    Level level;
    kernels::require(resolve(format, given, ~std::uint64_t{0}, std::nullopt, level));
    levels.push_back(given);
    texels_size = given.texels.offset + layer_pitch * layers;
    blocks.resize(level.blocks.offset + level.blocks.size, kGuard);
    for (std::size_t i = 0; i < std::size_t{level.count.size()} * level.layers; ++i) {
        const std::size_t row = i / level.count.width, z = row / level.count.height;
        const std::uint64_t at =
            level.blocks.address(i % level.count.width * kBlockSize, row % level.count.height,
                                 has_slices ? 0 : z, static_cast<std::uint32_t>(has_slices ? z : 0));
        packed.copy(&blocks[at], kBlockSize, i * kBlockSize % packed.size());
    }
}

std::string Case::name() const {
    return fmt::format(
        "{}x{}{} {}{}", format.block_width, format.block_height,
        format.block_depth > 1 ? fmt::format("x{}", format.block_depth) : "", kProfileNames[format.profile],
        format.target != WHITTLE_ASTC_NATIVE ? fmt::format(" to {}", kTargetNames[format.target]) : "");
}

Case file_case(const media::AstcTexture& texture, whittle_astc_profile profile) {
    Case job;
    job.format = texture.format();
    job.format.profile = profile;
    const media::Shape& shape = texture.shape;
    for (std::size_t i = 0; i < texture.levels.size(); ++i)
        job.add(shape.width_at(i), shape.height_at(i), shape.images_at(i), texture.levels[i]);
    return job;
}

Case random_case(whittle_astc_format format, std::size_t count, std::uint64_t seed) {
    constexpr std::uint32_t kColumns = 64;
    const auto rows = static_cast<std::uint32_t>(divide_up(count, kColumns));
    Case job;
    job.format = format;
    job.add(kColumns * format.block_width - 1, rows * format.block_height - 1, footprint_of(format).depth,
            random_blocks(footprint_of(format), std::size_t{kColumns} * rows, seed));
    return job;
}

Case grid_case(whittle_astc_format format) {
    return case_of(format, BlockMaker(footprint_of(format), 0).grids());
}

Case extreme_case(whittle_astc_format format) {
    return case_of(format, BlockMaker(footprint_of(format), 0).extremes());
}

Case layout_case(whittle_astc_format format, bool has_deep_blocks) {
    const std::uint32_t w = format.block_width;
    const std::uint32_t h = format.block_height;
    const std::string blocks = random_blocks(footprint_of(format), 600, 1);
    Case job;
    job.format = format;
    job.add(8 * w + 1, 4 * h + 1, 2, blocks);
    job.add(9 * w, 18 * h, 2, blocks, 1);
    job.add(5 * w - 2, 35 * h - 2, 1, blocks, 2);
    job.add(w + 2, 260 * h - 1, 1, blocks, 32);
    job.add(1, 1, 3, blocks);
    job.add(2 * w, 3 * h, 1, blocks);
    if (!has_deep_blocks) return job;
    job.add(5 * w, 9 * h, 4 * footprint_of(format).depth + 1, blocks, 1, 2);
    job.add(5 * w + 1, 2 * h, 1, blocks, 2, 4);
    return job;
}

Case smooth_case(whittle_astc_format format, std::size_t count, std::uint64_t seed) {
    BlockMaker maker(footprint_of(format), seed);
    std::string blocks;
    for (std::size_t i = 0; i < count; ++i) {
        const auto block = maker.smooth(i);
        blocks.append(block.begin(), block.end());
    }
    return case_of(format, blocks);
}

std::string cpu_texels(const Case& job) {
    std::string texels(job.texels_size, kGuard);
    kernels::require(whittle_astc_decode(job.format, job.levels.data(),
                                         static_cast<std::uint32_t>(job.levels.size()), job.blocks.data(),
                                         job.blocks.size(), texels.data(), texels.size()));
    return texels;
}

std::string reference_texels(const Case& job) {
    const whittle_astc_target target = target_of(job.format);
    if (is_bc(target)) return cpu_texels(job);
    const Footprint block = footprint_of(job.format);
    std::string texels(job.texels_size, kGuard);
    for (std::size_t index = 0; index < job.levels.size(); ++index) {
        const Level level = resolved(job, index);
        for (std::uint32_t i = 0; i < level.count.size() * level.layers; ++i) {
            const std::uint32_t column = i % level.count.width,
                                row = i / level.count.width % level.count.height;
            const std::uint32_t slice = i / level.count.width / level.count.height % level.count.depth,
                                layer = i / level.count.size();
            const char* bits =
                &job.blocks[level.blocks.address(std::uint64_t{column} * kBlockSize, row, layer, slice)];
            Texels decoded;
            decode_block(Bits(reinterpret_cast<const std::uint8_t*>(bits)), block,
                         {job.format.profile, has_halves(target)}, decoded);
            for (std::uint32_t t = 0; t < block.size(); ++t) {
                const std::uint32_t x = column * block.width + t % block.width,
                                    y = row * block.height + t / block.width % block.height;
                const std::uint32_t z = slice * block.depth + t / block.width / block.height;
                if (x >= level.size.width || y >= level.size.height || z >= level.size.depth) continue;
                std::uint64_t bytes = 0;
                for (std::size_t c = 0; c < 4; ++c)
                    bytes |= std::uint64_t{decoded[t][c]} << c * (has_halves(target) ? 16 : 8);
                if (target == WHITTLE_ASTC_RGB9E5) bytes = shared_exponent(decoded[t]);
                std::memcpy(
                    &texels[level.texels.address(std::uint64_t{x} * element_size(target), y, layer + z)],
                    &bytes, element_size(target));
            }
        }
    }
    return texels;
}

std::string packed_texels(const Case& job, std::string_view texels, std::size_t index) {
    const Level level = resolved(job, index);
    const whittle_astc_target target = target_of(job.format);
    const std::size_t height = elements_in(level.size.height, target);
    std::string rows;
    for (std::size_t i = 0; i < height * level.layers * level.size.depth; ++i) {
        rows += texels.substr(level.texels.address(0, i % height, i / height),
                              std::size_t{elements_in(level.size.width, target)} * element_size(target));
    }
    return rows;
}

std::string first_difference(const Case& job, std::string_view expected, std::string_view actual) {
    if (expected == actual) return {};
    if (expected.size() != actual.size()) return job.name() + ": the sizes differ";
    const auto at = static_cast<std::size_t>(std::ranges::mismatch(expected, actual).in1 - expected.begin());
    std::size_t index = job.levels.size() - 1;
    while (index > 0 && job.levels[index].texels.offset > at) --index;
    const Level level = resolved(job, index);
    const std::uint64_t within = at - level.texels.offset;
    const std::uint64_t layer = within / level.texels.layer_pitch;
    const whittle_astc_target target = target_of(job.format);
    const std::uint64_t y = within % level.texels.layer_pitch / level.texels.row_pitch * element_side(target);
    const std::uint64_t x = within % level.texels.row_pitch / element_size(target) * element_side(target);
    std::string text =
        fmt::format("{}: byte {} is {:#04x}, not {:#04x}, ", job.name(), at,
                    static_cast<std::uint8_t>(actual[at]), static_cast<std::uint8_t>(expected[at]));
    if (x >= level.size.width || y >= level.size.height || layer >= level.layers * level.size.depth)
        return text + "in a guard";
    text += fmt::format("at ({}, {}) of layer {} of level {}, in the block", x, y, layer, index);
    const std::uint64_t block = level.blocks.address(
        x / job.format.block_width * kBlockSize, y / job.format.block_height, layer % level.layers,
        static_cast<std::uint32_t>(layer % level.size.depth) / footprint_of(job.format).depth);
    for (const char byte : job.blocks.substr(block, kBlockSize))
        text += fmt::format(" {:02x}", static_cast<std::uint8_t>(byte));
    return text;
}

}  // namespace whittle::astc
