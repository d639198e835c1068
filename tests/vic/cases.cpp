#include "cases.hpp"

#include "kernel_run/gpu.hpp"
#include "vic/colour_space.hpp"
#include "vic/conversion.hpp"
#include "vic/reference.hpp"

#include <algorithm>
#include <cstring>

namespace whittle::vic {
namespace {

using kernels::require;
using kernels::round_up;

Job resolved(const Case& job, const Config& config, const std::string& output) {
    Job made;
    require(resolve(config, job.where,
                    {{job.sources.size(), job.sources.data()}, {output.size(), output.data()}}, made));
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
        slot.paint = {{}, {}, Blend::Over, 1019 - seed % 100 * 4};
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
          is_spoilt_(one_in(4)),
          is_rich_(seed % 12 >= 7 || seed % 24 == 2),
          scales_(seed % 24 == 4 || seed % 12 == 5) {}

    Case make() {
        Case job;
        job.name = "job " + std::to_string(seed_);
        Config& config = job.config;
        const Format* format =
            any_format(moves_ || one_in(is_tidy_ ? 2 : 3), is_tidy_ && !moves_ && !one_in(4));
        grid_ = {is_tidy_ ? 4 : 1, is_tidy_ ? (format->is_yuv && !moves_ ? 4 : one_in(4) ? 8 : 16) : 1};
        if (moves_ && one_in(2)) grid_ = {grid_[0] * (format->planes == 3 ? 8 : 4), grid_[1] * 2};

        // Some are wide or tall enough for several workgroups, or for several of the tallest blocks.
        const int shape = between(0, 15);
        int width = shape == 0 ? between(60, 300) + (one_in(4) ? 256 : 0) : between(1, 40);
        int height = shape == 1 ? between(30, 100) : between(1, std::max(20, grid_[1] * 3));
        if (is_wild_ && shape == 2) width = between(1000, 2200), height = between(1, 3);
        const int even = format->is_yuv && !is_wild_ && !is_rare(3) ? 2 : 1;
        const int left = one_in(2) ? 0 : snap(between(0, one_in(16) ? 600 : 20), 0, even);
        const int top = one_in(2) ? 0 : snap(between(0, one_in(16) ? 600 : 20), 1, even);
        config.target = {
            left, top, left + snap(width, 0, even),
            top + (is_tidy_ && !moves_ ? (height + even - 1) / even * even : snap(height, 1, even))};
        config.flips = {is_rare(4) || (scales_ && one_in(5)), is_rare(4) || (scales_ && one_in(5))};
        config.transposes = is_rare(5);
        config.output = config.transposes ? surface(format, config.target.bottom, config.target.right)
                                          : surface(format, config.target.right, config.target.bottom);
        if (is_rare(8)) config.target.right += between(1, 20), config.target.bottom += between(0, 20);
        if (is_rare(6)) job.where.row_alignment = one_in(2) ? 0 : 16;
        job.output = random_bytes(place_planes(job, config.output, 0, job.where.output), random_());
        for (std::uint32_t& channel : config.background) channel = level();
        if (one_in(3)) config.alpha = one_in(2) ? kFull : config.background[kAlpha];
        if (is_free(scales_ ? 30 : 6)) config.matrix = matrix();
        if (!config.alpha && is_rare(3)) config.alpha_from = one_in(3) ? AlphaFrom::Output : AlphaFrom::Slot;
        for (Rect& rect : config.clear_rects) {
            rect = {between(0, config.target.right), between(0, config.target.bottom)};
            rect.right = rect.left + between(1, 20);
            rect.bottom = rect.top + between(1, 20);
        }

        std::uint64_t size = 0;
        const int share = scales_ && (format->is_yuv || one_in(2)) ? 1 : between(0, 9);
        for (std::size_t i = 0; i < config.slots.size(); ++i) {
            if (between(1, 8) > share && !(scales_ && size == 0 && i == 7)) continue;
            SlotConfig& added = config.slots[i].emplace(slot(config));
            whittle_vic_surface& where = job.where.slots[i];
            if (is_rare(6)) hold_in_another_form(added.surface, where);
            size = place_planes(job, added.surface, size, where);
            if (added.scan.has_previous) {
                job.where.previous[i] = where;
                for (std::uint64_t& offset : job.where.previous[i].offsets)
                    offset += round_up(size, 16) - where.offsets[0] / 16 * 16;
                size += round_up(size, 16) - where.offsets[0] / 16 * 16;
            }
            if (one_in(2) || !config.slots[config.alpha_slot]) config.alpha_slot = i;
        }
        if (config.alpha_from == AlphaFrom::Slot && size == 0) config.alpha_from = AlphaFrom::Output;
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
    /// Whether to use a feature that no fast path may have.
    bool is_rare(int rarity) { return is_rich_ && !moves_ && one_in(rarity); }
    std::uint32_t byte() { return level() >> 2; }
    std::uint32_t level() {
        return static_cast<std::uint32_t>(one_in(4) ? between(0, 1) * 1023 : between(0, 1023));
    }
    template <typename Enum>
    Enum any_up_to(int last) {
        return static_cast<Enum>(between(0, last));
    }

    int snap(int value, std::size_t axis, int least = 1) {
        const int unit = std::max(slips() ? std::max(grid_[axis] / 2, 1) : grid_[axis], least);
        return (value + unit - 1) / unit * unit;
    }

    const Format* any_format(bool is_yuv, bool has_pairs = false) {
        const auto pick = [&](int least, int most) {
            return &formats()[static_cast<std::size_t>(between(least, most))];
        };
        const Format* format =
            pick(0, static_cast<int>(formats().size()) - 3);  // the struct cannot name the last two
        if (is_rich_ && (moves_ ? format->moves_as_bytes() : one_in(2))) return format;
        return is_yuv ? pick(8, has_pairs ? 9 : 10) : pick(0, 7);
    }

    SurfaceConfig surface(const Format* format, int width, int height) {
        const auto spare = [&](int size) {
            return static_cast<std::uint32_t>(size + (one_in(2) ? 0 : between(0, 9)));
        };
        return {format,
                spare(width),
                spare(height),
                one_in(2) ? 0 : 1U << between(0, 5),
                {},
                {any_up_to<Siting>(2), any_up_to<Siting>(2)}};
    }

    void hold_in_another_form(const SurfaceConfig& config, whittle_vic_surface& where) {
        const Format* format = any_format(true);
        where.format = static_cast<whittle_vic_format>(one_in(2) && !format->has_alpha ? format->code
                                                                                       : 128 + random_() % 2);
        for (std::uint32_t& gobs : where.block_gobs)
            gobs = one_in(3) ? 0 : one_in(2) ? WHITTLE_VIC_LINEAR : 2;
        if (one_in(2))
            where.width = config.width + byte() / 32, where.height = config.height * 2 - byte() % 2;
        where.has_both_fields = byte() % 2;
    }

    std::uint64_t place_planes(const Case& job, SurfaceConfig& config, std::uint64_t end,
                               whittle_vic_surface& where) {
        std::uint32_t unit = config.format->kind != Format::kWords && !moves_ && !scales_ ? 1 : 4;
        if (is_tidy_ || moves_) unit *= slips() ? 2 : 4;
        if (config.block_gobs != 0) unit = 16;
        if ((is_wild_ && one_in(8)) || is_rare(8)) unit = 1;
        const bool gives_pitches = one_in(3);
        for (std::uint32_t i = 0; i < config.format->planes && where.format == WHITTLE_VIC_NO_FORMAT; ++i) {
            const std::uint32_t size = config.format->field_in(i).size;
            const std::uint32_t row = config.format->row_size(i, config.width) + (one_in(2) ? 0 : byte() / 3);
            const auto pitch = static_cast<std::uint32_t>(
                round_up(row, gives_pitches ? (config.block_gobs != 0 ? 64 : unit) : std::max(unit, size)));
            (gives_pitches ? where.row_pitches[i] : config.padded_widths[std::min(i, 1U)]) =
                gives_pitches ? pitch : pitch / size;
        }
        Image image;
        require(place(config, where, {{~std::uint64_t{0}}, row_alignment(job.where)}, image));
        for (std::uint32_t i = 0; i < image.format->planes; ++i) {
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
        } while (!is_wild_ && !is_rich_ && !folds(job));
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
        const bool is_scaled = is_free(5) || (scales_ && !one_in(4));
        const auto across = extents(config.target.left, config.target.right, 0, is_scaled);
        const auto down = extents(config.target.top, config.target.bottom, 1, is_scaled);
        const bool is_copy = moves_ ? !slips() : one_in(4);
        SlotConfig made;
        if (is_rare(4) || (scales_ && one_in(8))) made.scan = scan();
        const int height = made.scan.kind == Scan::kField ? (down[4] + 1) / 2 : down[4];
        const bool is_cut = is_rare(8);
        made.surface =
            surface(is_copy ? config.output.format : any_format(one_in(2) || (scales_ && one_in(2))),
                    is_cut ? between(1, across[4]) : across[4], is_cut ? between(1, height) : height);
        if (is_rare(5)) made.clear_mask = byte();
        if (is_rare(5)) {
            const Matrix weights = matrix();
            made.key = {weights.rows[0], weights.shift, between(0, 600), between(300, 1023)};
        }
        made.destination = {across[0], down[0], across[1], down[1]};
        made.source = {across[2], down[2], across[3], down[3]};
        for (Filter& filter : made.filters) filter = any_up_to<Filter>(scales_ && seed_ % 24 == 5 ? 1 : 2);
        Paint& paint = made.paint;
        if (is_copy ? slips() : one_in(3)) {
            paint.colours.low = between(0, one_in(2) ? 7 : 600);
            paint.colours.high = between(one_in(2) ? 1016 : 400, 1023);
        }
        if (!is_copy && !one_in(4)) paint.colours.matrix = matrix(paint.colours);
        if (one_in(3)) paint.alpha = level();
        if (is_free(4)) {
            paint.blend = one_in(2) ? Blend::Over : Blend::Premultiplied;
            paint.opacity = level();
        }
        if (is_rare(3)) {
            paint = {paint.colours,
                     paint.alpha,
                     Blend::Factors,
                     level() | 1,
                     level(),
                     {any_up_to<Factors::Source>(4), any_up_to<Factors::Below>(6),
                      any_up_to<Factors::SourceAlpha>(3), any_up_to<Factors::BelowAlpha>(3)}};
        }
        if (config.alpha || config.alpha_from != AlphaFrom::Blending) {
            if (paint.alpha || paint.blend == Blend::Replace) paint.alpha = kFull;
            paint.blend = Blend::Over;
        }
        return made;
    }

    Scan scan() {
        if (one_in(2)) return {Scan::kInterlaced, {one_in(2), one_in(2)}};
        const int weaving = between(0, 2);
        return {Scan::kField, {one_in(2), one_in(2)}, {weaving > 0, weaving > 1}, !one_in(4)};
    }

    std::mt19937 random_;
    std::uint32_t seed_;
    bool is_wild_;
    bool is_tidy_;  ///< for an aligned build
    bool moves_;    ///< plane by plane
    bool is_spoilt_;
    bool is_rich_;  ///< in features
    bool scales_;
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
    return resolved(*this, read, output);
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
        return ColourSpace{format->is_yuv ? ColourSpace::Bt709 : ColourSpace::Rgb};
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
    compose_reference(resolved(job, job.config, output));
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
