#include "cases.hpp"

#include "kernel_run/gpu.hpp"
#include "media/colour_space.hpp"
#include "vic/conversion.hpp"
#include "vic/reference.hpp"

#include <algorithm>
#include <cstring>

namespace whittle::vic {
namespace {

using kernels::require;
using kernels::round_up;

const std::uint8_t* bytes_of(const std::string& text) {
    return reinterpret_cast<const std::uint8_t*>(text.data());
}

Job resolved(const Case& job, const Config& config) {
    Job made;
    require(resolve(config, job.where, {job.sources.size(), job.output.size()}, made));
    return made;
}

/// What chance seldom makes. Either every sum of a filter is one below a tie, or a source of extremes is
/// scaled so that it overshoots, and then blended.
Case rare_case(std::uint32_t seed) {
    constexpr std::uint32_t kSide = 32;
    Case job = simple_case("rgba", seed % 2 == 0 ? "rgba" : "nv12", kSide, kSide);
    job.name = "job " + std::to_string(seed);
    job.sources = random_bytes(job.sources.size(), seed);
    SlotConfig& slot = *job.config.slots[0];
    slot.paint = {};
    if (seed % 4 < 2) {
        // Its weights are 255 * 255, 255, 255 and 1.
        constexpr char kByParity[] = {127, 64, 0};
        constexpr std::int32_t kFirst = kOne / 2 + kOne / 256;
        for (std::size_t i = 0; i < job.sources.size(); ++i)
            job.sources[i] = kByParity[i / 4 % 2 + i / 4 / kSide % 2];
        slot.source = {kFirst, kFirst, kFirst + 16 * kOne, kFirst + 16 * kOne};
        slot.destination = {0, 0, 8, 8};
        slot.filters.fill(Filter::Bilinear);
    } else {
        for (char& byte : job.sources)
            byte = static_cast<char>(byte % 4 == 0 ? byte : byte % 2 == 0 ? 0 : 255);
        slot.source.right = slot.source.bottom = 23 * kOne + static_cast<std::int32_t>(seed % 1000) * 97;
        slot.filters.fill(Filter::Bicubic);
        slot.paint = {{}, {}, Blend::Over, 254 - seed % 100};
    }
    job.bytes = encode(job.config);
    return job;
}

/// Jobs near the edge of a fast path find the most, so each starts as one of its kind and may then be spoilt.
class Generator {
public:
    Generator(std::uint32_t seed, bool may_be_refused)
        : random_(seed),
          seed_(seed),
          is_wild_(may_be_refused),
          is_tidy_(seed % 3 == 0 || seed % 12 == 1),
          moves_(seed % 12 == 1 || seed % 12 == 2 || seed % 12 == 3),
          is_spoilt_(one_in(4)) {}

    Case make() {
        Case job;
        job.name = "job " + std::to_string(seed_);
        Config& config = job.config;
        const Format* format =
            any_format(moves_ || one_in(is_tidy_ ? 2 : 3), is_tidy_ && !moves_ && !one_in(4));
        grid_ = {is_tidy_ ? 4 : 1, is_tidy_ ? (format->is_yuv() && !moves_ ? 4 : one_in(4) ? 8 : 16) : 1};
        if (moves_) grid_ = {grid_[0] * (format->planes == 3 ? 8 : 4), grid_[1] * 2};

        // Some are wide or tall enough for several workgroups, or for several of the tallest blocks.
        const int shape = between(0, 15);
        int width = shape == 0 ? between(60, 300) + (one_in(4) ? 256 : 0) : between(1, 40);
        int height = shape == 1 ? between(30, 100) : between(1, std::max(20, grid_[1] * 3));
        if (is_wild_ && shape == 2) width = between(1000, 2200), height = between(1, 3);
        const int even = format->is_yuv() && !is_wild_ ? 2 : 1;
        const int left = one_in(2) ? 0 : snap(between(0, one_in(16) ? 600 : 20), 0, even);
        const int top = one_in(2) ? 0 : snap(between(0, one_in(16) ? 600 : 20), 1, even);
        config.target = {
            left, top, left + snap(width, 0, even),
            top + (is_tidy_ && !moves_ ? (height + even - 1) / even * even : snap(height, 1, even))};
        config.output = surface(format, config.target.right, config.target.bottom);
        job.output = random_bytes(place_planes(config.output, 0, job.where.output), random_());
        for (std::uint32_t& channel : config.background) channel = byte();
        if (one_in(3)) config.alpha = one_in(2) ? 255 : config.background[kAlpha];
        if (is_free(6)) config.matrix = matrix();

        std::uint64_t size = 0;
        const int share = between(0, 9);
        for (std::size_t i = 0; i < config.slots.size(); ++i) {
            if (between(1, 8) > share) continue;
            size = place_planes(config.slots[i].emplace(slot(config)).surface, size, job.where.slots[i]);
        }
        job.sources = random_bytes(size, random_());
        job.bytes = encode(config, &random_);
        return job;
    }

private:
    int between(int least, int most) {
        return least + static_cast<int>(random_() % static_cast<std::uint32_t>(most - least + 1));
    }
    bool one_in(int count) { return between(1, count) == 1; }
    /// Whether to leave the grid.
    bool slips() { return is_spoilt_ && one_in(40); }
    /// Whether to use what only the general path has.
    bool is_free(int rarity) { return is_tidy_ || moves_ ? slips() : one_in(rarity); }
    std::uint32_t byte() {
        return static_cast<std::uint32_t>(one_in(4) ? between(0, 1) * 255 : between(0, 255));
    }

    int snap(int value, std::size_t axis, int least = 1) {
        const int unit = std::max(slips() ? std::max(grid_[axis] / 2, 1) : grid_[axis], least);
        return (value + unit - 1) / unit * unit;
    }

    const Format* any_format(bool is_yuv, bool has_pairs = false) {
        return &kFormats[is_yuv ? between(8, has_pairs ? 9 : 10) : between(0, 7)];
    }

    SurfaceConfig surface(const Format* format, int width, int height) {
        const auto spare = [&](int size) {
            return static_cast<std::uint32_t>(size + (one_in(2) ? 0 : between(0, 9)));
        };
        return {format, spare(width), spare(height), one_in(2) ? 0 : 1U << between(0, 5)};
    }

    std::uint64_t place_planes(SurfaceConfig& config, std::uint64_t end, whittle_vic_surface& where) {
        std::uint32_t unit = config.format->is_yuv() && !moves_ ? 1 : 4;
        if (is_tidy_) unit *= slips() ? 2 : 4;
        if (config.block_gobs != 0) unit = 16;
        if (is_wild_ && one_in(8)) unit = 1;
        const bool gives_pitches = one_in(3);
        for (std::uint32_t i = 0; i < config.format->planes; ++i) {
            const std::uint32_t halved = std::min(i, 1U);
            const std::uint32_t size = config.format->element_size(i);
            const std::uint32_t row =
                ((config.width + halved) >> halved) * size + (one_in(2) ? 0 : byte() / 3);
            const auto pitch = static_cast<std::uint32_t>(
                round_up(row, gives_pitches ? (config.block_gobs != 0 ? 64 : unit) : std::max(unit, size)));
            (gives_pitches ? where.row_pitches[i] : config.padded_widths[halved]) =
                gives_pitches ? pitch : pitch / size;
        }
        for (std::uint32_t i = 0; i < config.format->planes; ++i) {
            Image image;
            require(place(config, where, ~std::uint64_t{0}, image));
            where.offsets[i] = round_up(end + (one_in(4) ? 0 : one_in(2) ? byte() / 20 : byte() * 2), unit);
            end = where.offsets[i] + image.planes[i].size;
        }
        return is_wild_ && one_in(4) ? end : round_up(end + (one_in(2) ? 0 : 32), 16);
    }

    Matrix matrix(const Colours& clamp = {}) {
        const auto space = [&] {
            return ColourSpace{static_cast<ColourSpace::Kind>(between(0, 2)), one_in(2)};
        };
        if (one_in(4)) return matrix_between({}, space());
        Job job;
        job.colours = clamp;
        Matrix& made = job.colours.matrix;
        do {
            // Most keep their results within the range, where every bit shows.
            made.shift = static_cast<std::uint32_t>(between(0, 15));
            const int most = one_in(8) ? 1 << 19 : std::min(160 << made.shift, 1 << 19);
            for (std::array<std::int32_t, 4>& row : made.rows) {
                for (std::int32_t& weight : row)
                    weight = one_in(8) ? between(-1, 0) ^ (most - 1) : between(-most, most - 1);
                row[3] = one_in(4) ? between(-(1 << 19), (1 << 19) - 1) : between(0, 1 << 18);
            }
        } while (!is_wild_ && !folds(job));
        return made;
    }

    /// Along one axis: the destination, the source in 16.16, and the size of the source's surface.
    std::array<int, 5> extents(int from, int to, std::size_t axis, bool is_scaled) {
        const int start = one_in(3) ? from : snap(between(std::max(from - 6, 0), to - 1), axis);
        const int end = std::max(one_in(3) ? to : snap(between(start, std::max(start, to) + 6), axis),
                                 snap(start + 1, axis));
        int first = (one_in(2) ? 0 : snap(between(0, one_in(32) ? 300 : 20), axis)) * kOne;
        int size = (end - start) * kOne;
        if (is_scaled && !one_in(5))
            size = between(kOne, one_in(4) ? std::min(size / 2, 900 * kOne) * 5 : size + 1);
        if (is_scaled && one_in(3)) first += between(0, kOne - 1);
        return {start, end, first, first + size, (first + size) / kOne};
    }

    SlotConfig slot(const Config& config) {
        const bool is_scaled = is_free(5);
        const auto across = extents(config.target.left, config.target.right, 0, is_scaled);
        const auto down = extents(config.target.top, config.target.bottom, 1, is_scaled);
        const bool is_copy = moves_ ? !slips() : one_in(4);
        SlotConfig made;
        made.surface = surface(is_copy ? config.output.format : any_format(one_in(2)), across[4], down[4]);
        made.destination = {across[0], down[0], across[1], down[1]};
        made.source = {across[2], down[2], across[3], down[3]};
        for (Filter& filter : made.filters) filter = static_cast<Filter>(between(0, 2));
        Paint& paint = made.paint;
        if (is_copy ? slips() : one_in(3)) {
            paint.colours.low = between(0, one_in(2) ? 7 : 600);
            paint.colours.high = between(one_in(2) ? 1016 : 400, 1023);
        }
        if (!is_copy && !one_in(4)) paint.colours.matrix = matrix(paint.colours);
        if (one_in(3)) paint.alpha = byte();
        if (is_free(4)) {
            paint.blend = one_in(2) ? Blend::Over : Blend::Premultiplied;
            paint.opacity = byte();
        }
        return made;
    }

    std::mt19937 random_;
    std::uint32_t seed_;
    bool is_wild_;
    bool is_tidy_;  ///< for an aligned build
    bool moves_;    ///< plane by plane
    bool is_spoilt_;
    std::array<int, 2> grid_{};
};

}  // namespace

std::string random_bytes(std::size_t size, std::uint64_t seed) {
    std::string bytes(size + 8, '\0');
    for (std::size_t i = 0; i < size; i += 8) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        const std::uint64_t mixed = (seed ^ seed >> 32) * 0xD6E8FEB86659FD93;
        std::memcpy(&bytes[i], &mixed, 8);
    }
    bytes.resize(size);
    return bytes;
}

whittle_vic_frame Case::frame() const {
    whittle_vic_frame made = where;
    made.config = bytes.data();
    return made;
}

Job Case::parsed() const {
    Config read;
    require(parse(bytes, read));
    return resolved(*this, read);
}

Case simple_case(std::string_view from, std::string_view to, std::uint32_t width, std::uint32_t height,
                 std::uint32_t from_gobs, std::uint32_t to_gobs) {
    Case job;
    job.name = std::string(from) + " to " + std::string(to);
    Config& config = job.config;
    config.output = {format_named(to), width, height, to_gobs};
    config.target = {0, 0, static_cast<std::int32_t>(width), static_cast<std::int32_t>(height)};
    SlotConfig& slot = config.slots[0].emplace();
    slot.surface = {format_named(from), width, height, from_gobs};
    slot.source = {0, 0, config.target.right * kOne, config.target.bottom * kOne};
    slot.destination = config.target;
    const auto space = [](const Format* format) {
        return ColourSpace{format->is_yuv() ? ColourSpace::Bt709 : ColourSpace::Rgb};
    };
    slot.paint.colours.matrix = matrix_between(space(slot.surface.format), space(config.output.format));
    job.bytes = encode(config);
    job.sources = random_bytes(pack_planes(slot.surface, 0, job.where.slots[0]), 1);
    job.output.resize(pack_planes(config.output, 0, job.where.output));
    return job;
}

Case random_case(std::uint32_t seed, bool may_be_refused) {
    return seed % 128 / 4 == 3 ? rare_case(seed) : Generator(seed, may_be_refused).make();
}

std::string reference_output(const Case& job) {
    std::string output = job.output;
    compose_reference(resolved(job, job.config), bytes_of(job.sources),
                      reinterpret_cast<std::uint8_t*>(output.data()));
    return output;
}

std::string cpu_output(const Case& job) {
    std::string output = job.output;
    const whittle_vic_frame frame = job.frame();
    require(
        whittle_vic_compose(&frame, job.sources.data(), job.sources.size(), output.data(), output.size()));
    return output;
}

std::string first_difference(const Case& job, std::string_view expected, std::string_view actual) {
    if (expected == actual) return {};
    const auto at = static_cast<std::size_t>(std::ranges::mismatch(expected, actual).in1 - expected.begin());
    return job.name + ": byte " + std::to_string(at) + " is " + std::to_string(actual.at(at) & 255) +
           ", not " + std::to_string(expected.at(at) & 255);
}

}  // namespace whittle::vic
