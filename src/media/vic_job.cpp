#include "media/vic_job.hpp"

#include "media/json_value.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/png.hpp"
#include "support/text.hpp"
#include "vic/colour_space.hpp"

#include <algorithm>
#include <cmath>

namespace whittle::vic {
namespace {

namespace fs = std::filesystem;
using media::JsonValue;
using Names = std::vector<std::string_view>;

constexpr Memory kAnySize{~std::uint64_t{0}};
constexpr std::uint32_t kGuestAlignment = 256;
constexpr std::int32_t kLargestFile = 1 << 30;

std::string size_text(const SurfaceConfig& surface) {
    return std::to_string(surface.width) + 'x' + std::to_string(surface.height) + ' ' +
           std::string(surface.format->name);
}

/// Calls `work`, and puts the value's place before the cause of a failure.
template <typename Work>
auto within(const JsonValue& value, const Work& work) {
    const auto placed = [&](const Error& error) {
        const Diagnostic& cause = error.diagnostic();
        return value.diagnostic(Severity::Error,
                                (cause.file.empty() ? "" : cause.file + ": ") + cause.message);
    };
    try {
        return work();
    } catch (const Unsupported& error) {
        throw Unsupported(placed(error));
    } catch (const Error& error) {
        throw Error(placed(error));
    }
}

std::array<std::int32_t, 2> read_pair(const JsonValue& value, std::int32_t least, std::int32_t most) {
    const std::vector<JsonValue> items = value.list(2, 2);
    return {items[0].integer(least, most), items[1].integer(least, most)};
}

/// [x, y, width, height], within a surface. With a `unit` over 1, they may have fractions.
Rect read_rect(const JsonValue& value, const SurfaceConfig& surface, std::int32_t unit) {
    const std::vector<JsonValue> items = value.list(4, 4);
    const auto side = [&](std::size_t i) {
        const std::int32_t least = i < 2 ? 0 : 1;
        return unit == 1 ? items[i].integer(least, kLongestSide) : items[i].number(least, kLongestSide);
    };
    const double right = side(0) + side(2), bottom = side(1) + side(3);
    if (right > surface.width || bottom > surface.height)
        value.fail("the rectangle is outside the surface, which is " + size_text(surface));
    const auto fixed = [&](double number) { return static_cast<std::int32_t>(std::lround(number * unit)); };
    return {fixed(side(0)), fixed(side(1)), fixed(right), fixed(bottom)};
}

Matrix read_matrix(const JsonValue& value) {
    Matrix matrix;
    if (value.is_text() && value.choice(Names{"off"}) == 0) return matrix;
    value.allow(Names{"rows", "shift"});
    const std::vector<JsonValue> rows = value.at("rows").list(3, 3);
    for (std::size_t i = 0; i < 3; ++i) {
        std::ranges::transform(rows[i].list(4, 4), matrix.rows[i].begin(),
                               [](const JsonValue& item) { return item.integer(-(1 << 19), (1 << 19) - 1); });
    }
    if (const auto shift = value.find("shift")) matrix.shift = shift->natural(0, 15);
    return matrix;
}

ColourSpace read_space(const JsonValue& value, const Format& format, bool is_full_range) {
    const auto standard = value.find("standard");
    const auto range = value.find("range");
    if (!format.is_yuv) {
        if (standard || range) (standard ? standard : range)->fail("only a YUV format has this key");
        return {};
    }
    return {
        standard && standard->choice(Names{"bt601", "bt709"}) == 1 ? ColourSpace::Bt709 : ColourSpace::Bt601,
        range ? range->choice(Names{"limited", "full"}) == 1 : is_full_range};
}

/// If `surface` has a format already, its format and size are those of a file.
void read_surface(const JsonValue& value, SurfaceConfig& surface) {
    const SurfaceConfig known = surface;
    if (!known.format || value.find("format")) {
        Names names;
        for (const Format& format : formats()) names.push_back(format.name);
        surface.format = &formats()[value.at("format").choice(names)];
    }
    if (!known.format || value.find("size")) {
        const auto [width, height] = read_pair(value.at("size"), 1, kLongestSide);
        surface.width = static_cast<std::uint32_t>(width);
        surface.height = static_cast<std::uint32_t>(height);
    }
    if (known.format && size_text(known) != size_text(surface))
        value.fail("the file holds " + size_text(known) + ", not " + size_text(surface));
    if (std::max(surface.width, surface.height) > kLongestSide) value.fail("a side is longer than 16384");
    if (const auto gobs = value.find("block_gobs")) surface.block_gobs = gobs->natural(0, 32);
    if (const auto siting = value.find("siting")) {
        if (!surface.format->is_yuv) siting->fail("only a YUV format has this key");
        const std::vector<JsonValue> axes = siting->list(2, 2);
        surface.sitings = {static_cast<Siting>(axes[0].choice(Names{"left", "centre", "right"})),
                           static_cast<Siting>(axes[1].choice(Names{"top", "centre", "bottom"}))};
    }
}

/// Returns where the planes end: with their last pixel, and with their padding.
std::array<std::uint64_t, 2> read_planes(const JsonValue& value, const SurfaceConfig& surface, FileKind kind,
                                         std::uint32_t row_alignment, whittle_vic_surface& where) {
    const std::size_t count = surface.format->planes;
    for (const char* key : {"block_gobs", "pitches", "offsets"}) {
        if (kind != FileKind::Raw && value.find(key)) value.at(key).fail("only a raw file has this key");
    }
    const auto read = [&](const char* key, auto* numbers) {
        if (const auto list = value.find(key)) {
            for (const JsonValue& item : list->list(count, count)) *numbers++ = item.natural(0, kLargestFile);
        }
    };
    read("pitches", where.row_pitches);
    within(value, [&] { pack_planes(surface, 0, where, row_alignment); });
    read("offsets", where.offsets);
    Image image;
    place(surface, where, {kAnySize, row_alignment}, image);
    std::array<std::uint64_t, 2> ends{};
    for (const kernels::Surface& plane : image.used())
        ends = {std::max(ends[0], plane.offset + plane.size),
                std::max(ends[1], plane.offset + plane.layer_pitch)};
    return ends;
}

void read_factors(const JsonValue& value, Paint& paint) {
    value.allow(Names{"source", "below", "source_alpha", "below_alpha", "k2"});
    paint.blend = Blend::Factors;
    paint.factors = {
        static_cast<Factors::Source>(
            value.at("source").choice(Names{"k1", "k1*dst", "1-k1*dst", "k1*src", "0"})),
        static_cast<Factors::Below>(
            value.at("below").choice(Names{"k1", "k2", "k1*dst", "1-k1*dst", "1-k1*src", "0", "1"})),
        static_cast<Factors::SourceAlpha>(
            value.at("source_alpha").choice(Names{"k1", "k2", "1-k1*dst", "0"})),
        static_cast<Factors::BelowAlpha>(value.at("below_alpha").choice(Names{"k2", "1-k1*src", "0", "1"}))};
    if (const auto k2 = value.find("k2")) paint.k2 = widened(k2->natural(0, 255));
}

void read_paint(const JsonValue& value, Paint& paint) {
    if (const auto matrix = value.find("matrix")) paint.colours.matrix = read_matrix(*matrix);
    if (const auto clamp = value.find("clamp")) {
        const auto [low, high] = read_pair(*clamp, 0, 1023);
        if (low > high) clamp->fail("the low end is above the high end");
        paint.colours.low = low;
        paint.colours.high = high;
    }
    if (const auto alpha = value.find("alpha")) paint.alpha = widened(alpha->natural(0, 255));
    if (const auto blend = value.find("blend"); blend && blend->is_text()) {
        paint.blend = static_cast<Blend>(blend->choice(Names{"replace", "over", "premultiplied"}));
    } else if (blend) {
        read_factors(*blend, paint);
    }
    if (const auto opacity = value.find("opacity")) {
        if (paint.blend == Blend::Replace) opacity->fail("it needs \"blend\": \"over\" or \"premultiplied\"");
        paint.opacity = widened(opacity->natural(0, 255));
    }
}

void read_placement(const JsonValue& value, SlotConfig& slot) {
    slot.source = {0, 0, static_cast<std::int32_t>(slot.surface.width) * kOne,
                   static_cast<std::int32_t>(slot.surface.height) * kOne};
    if (const auto source = value.find("source")) slot.source = read_rect(*source, slot.surface, kOne);
    std::array<std::int32_t, 2> at{};
    std::array size{(slot.source.right - slot.source.left + kOne / 2) / kOne,
                    (slot.source.bottom - slot.source.top + kOne / 2) / kOne};
    if (const auto given = value.find("at")) at = read_pair(*given, -kLongestSide, kLongestSide);
    if (const auto given = value.find("scale_to")) size = read_pair(*given, 1, kLongestSide);
    slot.destination = {at[0], at[1], at[0] + size[0], at[1] + size[1]};
    slot.filters.fill(Filter::Bilinear);
    if (const auto filter = value.find("filter")) {
        const std::vector<JsonValue> axes =
            filter->is_list() ? filter->list(2, 2) : std::vector{*filter, *filter};
        for (std::size_t i = 0; i < 2; ++i)
            slot.filters[i] = static_cast<Filter>(axes[i].choice(Names{"nearest", "bilinear", "bicubic"}));
    }
}

/// What hides some of a slot's pixels. Equal rectangles of several slots are one of the struct's eight.
void read_holes(const JsonValue& value, const SurfaceConfig& canvas, SlotConfig& slot,
                std::span<Rect> clear_rects) {
    if (const auto key = value.find("luma_key")) {
        const auto [low, high] = read_pair(*key, 0, 255);
        if (low > high) key->fail("the low end is above the high end");
        slot.key = key_between(slot.surface.format->is_yuv, static_cast<std::uint32_t>(low),
                               static_cast<std::uint32_t>(high));
    }
    const auto clear = value.find("clear");
    for (const JsonValue& item : clear ? clear->list(0, clear_rects.size()) : std::vector<JsonValue>{}) {
        const Rect rect = read_rect(item, canvas, 1);
        const auto place =
            std::ranges::find_if(clear_rects, [&](const Rect& each) { return each == rect || each.empty(); });
        if (place == clear_rects.end()) item.fail("a job can have only 8 different clear rectangles");
        *place = rect;
        slot.clear_mask |= 1U << (place - clear_rects.begin());
    }
}

class Reader {
public:
    Reader(std::string_view text, const std::string& path, FileKind output, std::vector<Diagnostic>& warnings)
        : root_(JsonValue::parse(text, input_name(path))),
          folder_(to_path(path).parent_path()),
          output_(output),
          warnings_(warnings) {}

    JobFile read() {
        const JsonValue version = root_.at("version");
        if (version.natural(0, kLargestFile) != 1) version.fail("only version 1 is known");
        const auto config = root_.find("config");
        const auto slots = root_.find("slots");
        const std::vector<JsonValue> values =
            slots ? slots->list(0, WHITTLE_VIC_SLOTS) : std::vector<JsonValue>{};
        job_.where.row_alignment = 1;
        config ? read_binary(*config, values) : read_described(values);
        return std::move(job_);
    }

private:
    std::string path_of(const JsonValue& value) const {
        const std::string path = (folder_ / to_path(value.text())).string();
        return path == kStandardStream ? "./-" : path;
    }

    void read_binary(const JsonValue& name, const std::vector<JsonValue>& slots) {
        root_.allow(Names{"version", "config", "output", "slots", "row_alignment"});
        const std::string bytes =
            within(name, [&] { return read_file(job_.other_paths.emplace_back(path_of(name))); });
        using Bytes = std::span<const std::uint8_t, WHITTLE_VIC_CONFIG_SIZE>;
        if (bytes.size() != Bytes::extent)
            name.fail("the file has " + std::to_string(bytes.size()) +
                      " bytes, and VIC 4.0's struct has 1552");
        const whittle_result result =
            parse(Bytes(reinterpret_cast<const std::uint8_t*>(bytes.data()), Bytes::extent), job_.config);
        if (result.status == WHITTLE_UNIMPLEMENTED)
            throw Unsupported(name.diagnostic(Severity::Error, result.cause));
        if (kernels::failed(result)) name.fail(result.cause);

        const auto enabled =
            std::ranges::count_if(job_.config.slots, [](const auto& slot) { return !!slot; });
        if (enabled != std::ssize(slots))
            name.fail("it enables " + std::to_string(enabled) + " slots, and the job lists " +
                      std::to_string(slots.size()));
        std::vector<std::size_t> indices;
        for (std::size_t i = 0; i < WHITTLE_VIC_SLOTS; ++i) {
            if (!job_.config.slots[i]) continue;
            const JsonValue& value = slots[indices.size()];
            value.allow(Names{"file", "pitches", "offsets", "previous"});
            load(value.at("file"), job_.sources[i]);
            indices.push_back(i);
        }
        if (const auto given = root_.find("row_alignment"))
            job_.where.row_alignment = given->natural(1, 4096);
        const auto output = root_.find("output");
        if (output) output->allow(Names{"pitches", "offsets"});
        place_output(output.value_or(root_));
        for (std::size_t i = 0; i < slots.size(); ++i) {
            place_source(slots[i], indices[i], FileKind::Raw);
            read_previous(slots[i], indices[i]);
        }
    }

    /// The field that a slot weaves with lies as the slot's own does, and is kept after it.
    void read_previous(const JsonValue& value, std::size_t index) {
        const Scan& scan = job_.config.slots[index]->scan;
        if (scan.kind != Scan::kField || !scan.has_previous || !scan.weaves[0]) {
            if (const auto name = value.find("previous"))
                name->fail("the slot does not weave with a previous field");
            return;
        }
        Source& source = job_.sources[index];
        Source previous;
        load(value.at("previous"), previous);
        if (previous.bytes.size() < source.frame_size)
            value.at("previous").fail("a plane is outside its file");
        job_.other_paths.push_back(previous.path);
        source.bytes.resize(kernels::round_up(source.frame_size, kGuestAlignment));
        job_.where.previous[index] = job_.where.slots[index];
        for (std::uint64_t& offset : job_.where.previous[index].offsets) offset += source.bytes.size();
        source.bytes.append(previous.bytes, 0, source.frame_size);
        source.frame_size = source.bytes.size();
    }

    void read_described(const std::vector<JsonValue>& slots) {
        root_.allow(
            Names{"version", "output", "background", "target", "slots", "config", "flip", "transpose"});
        Config& config = job_.config;
        const JsonValue output = root_.at("output");
        output.allow(Names{"format", "size", "block_gobs", "pitches", "offsets", "standard", "range",
                           "siting", "matrix", "alpha"});
        read_surface(output, config.output);
        if (const auto flip = root_.find("flip")) {
            const std::size_t axes = flip->choice(Names{"none", "x", "y", "xy"});
            config.flips = {(axes & 1) != 0, (axes & 2) != 0};
        }
        if (const auto transpose = root_.find("transpose")) config.transposes = transpose->boolean();
        canvas_ = config.output;
        if (config.transposes) std::swap(canvas_.width, canvas_.height);
        space_ = read_space(output, *config.output.format, false);
        job_.video.is_full_range = space_.is_full_range;
        if (const auto matrix = output.find("matrix")) {
            config.matrix = read_matrix(*matrix);
            if (!matrix->is_text()) space_ = {};
        }
        config.target = {0, 0, static_cast<std::int32_t>(canvas_.width),
                         static_cast<std::int32_t>(canvas_.height)};
        if (const auto target = root_.find("target")) config.target = read_rect(*target, canvas_, 1);

        config.background = {0, 0, 0, 255};
        if (const auto background = root_.find("background")) {
            std::ranges::transform(background->list(3, 4), config.background.begin(),
                                   [](const JsonValue& item) { return item.natural(0, 255); });
        }
        place_output(output);
        config.background = background_in(space_, config.output.format->depth, config.background);
        if (const auto alpha = output.find("alpha")) {
            const std::size_t mode = alpha->choice(Names{"composed", "opaque", "background"});
            if (mode != 0) config.alpha = mode == 1 ? kFull : config.background[kAlpha];
        }
        for (std::size_t i = 0; i < slots.size(); ++i) read_slot(slots[i], i);
    }

    void place_output(const JsonValue& value) {
        SurfaceConfig& surface = job_.config.output;
        if (output_ != FileKind::Raw) {
            const bool is_y4m = output_ == FileKind::Y4m;
            const Format& format = *surface.format;
            const std::string_view held = is_y4m             ? media::y4m_format(format)
                                          : format.is_yuv    ? ""
                                          : format.has_alpha ? "rgba"
                                                             : "rgbx";
            if (held.empty())
                value.fail(std::string(is_y4m ? "a Y4M" : "a PNG") + " file cannot hold " +
                           std::string(format.name));
            surface = {format_named(held), surface.width, surface.height, 0, {}, surface.sitings};
            job_.video.format = held;
            job_.video.sitings = surface.sitings;
        }
        const std::uint32_t alignment = output_ == FileKind::Raw ? job_.where.row_alignment : 1;
        const std::uint64_t size = read_planes(value, surface, output_, alignment, job_.where.output)[1];
        for (std::size_t i = 0; i < surface.format->planes && output_ != FileKind::Raw; ++i)
            job_.where.output.row_pitches[i] = surface.format->row_size(i, surface.width);
        if (size > kLargestFile) value.fail("a frame is larger than 1 GiB");
        job_.output_size = size;
        job_.video.width = surface.width;
        job_.video.height = surface.height;
    }

    void load(const JsonValue& name, Source& source) const {
        source.path = path_of(name);
        source.bytes = within(name, [&] { return read_file(source.path); });
        source.frames = {0};
    }

    void read_slot(const JsonValue& value, std::size_t index) {
        value.allow(Names{"file",     "format", "size",     "block_gobs", "pitches", "offsets",
                          "standard", "range",  "frame",    "source",     "at",      "scale_to",
                          "filter",   "matrix", "clamp",    "alpha",      "blend",   "opacity",
                          "siting",   "fields", "luma_key", "clear"});
        SlotConfig& slot = job_.config.slots[index].emplace();
        Source& source = job_.sources[index];
        load(value.at("file"), source);
        const FileKind kind = source.bytes.starts_with("\x89PNG\r\n\x1A\n") ? FileKind::Png
                              : source.bytes.starts_with(media::kY4mMagic)  ? FileKind::Y4m
                                                                            : file_kind(source.path);
        media::Y4mHeader video;
        if (kind == FileKind::Png) {
            const Picture picture = within(value.at("file"), [&] { return decode_png(source.bytes); });
            source.bytes.assign(picture.rgba.begin(), picture.rgba.end());
            slot.surface = {format_named("rgba"), picture.width, picture.height};
        } else if (kind == FileKind::Y4m) {
            source.frames.clear();
            video = within(value.at("file"), [&] { return media::read_y4m(source.bytes, source.frames); });
            slot.surface = {format_named(video.format), video.width, video.height};
            slot.surface.sitings = video.sitings;
            if (job_.frame_count == 1) job_.video.rate = video.rate;
        }
        read_surface(value, slot.surface);
        place_source(value, index, kind);
        read_placement(value, slot);
        slot.paint.colours.matrix =
            matrix_between(read_space(value, *slot.surface.format, video.is_full_range), space_,
                           job_.config.output.format->depth, slot.surface.format->depth);
        read_paint(value, slot.paint);
        read_holes(value, canvas_, slot, job_.config.clear_rects);
        if (const auto fields = value.find("fields")) {
            const std::size_t shown = fields->choice(Names{"weave", "top", "bottom"});
            if (shown != 0) slot.scan = {Scan::kInterlaced, {shown == 1, shown == 1}};
        }
        if (common_part(slot.destination, job_.config.target).empty())
            warnings_.push_back(value.diagnostic(Severity::Warning, "all of it is outside the target"));
    }

    void place_source(const JsonValue& value, std::size_t index, FileKind kind) {
        Source& source = job_.sources[index];
        const SurfaceConfig& surface = job_.config.slots[index]->surface;
        const auto [least, padded] =
            read_planes(value, surface, kind, job_.where.row_alignment, job_.where.slots[index]);
        const std::string sizes = source.path + " has " + std::to_string(source.bytes.size()) +
                                  " bytes, and " + size_text(surface) + " takes " + std::to_string(least);
        if (source.bytes.size() < least) value.fail("a plane is outside its file: " + sizes);
        if (kind == FileKind::Raw && source.bytes.size() > padded && !value.find("offsets") &&
            !root_.find("config"))
            warnings_.push_back(value.diagnostic(Severity::Warning, sizes + "; the rest is not read"));
        source.frame_size = least;

        const std::size_t count = source.frames.size();
        if (const auto frame = value.find("frame")) {
            source.frames = {source.frames[frame->natural(0, static_cast<std::int32_t>(count - 1))]};
        } else if (count > 1) {
            if (output_ == FileKind::Png)
                value.fail("a PNG cannot hold its " + std::to_string(count) +
                           " frames; choose one with \"frame\"");
            if (job_.frame_count > 1 && job_.frame_count != count)
                value.fail("it has " + std::to_string(count) + " frames, and an earlier slot has " +
                           std::to_string(job_.frame_count));
            job_.frame_count = count;
        }
    }

    JsonValue root_;
    fs::path folder_;
    FileKind output_;
    std::vector<Diagnostic>& warnings_;
    JobFile job_;
    SurfaceConfig canvas_;  ///< the output before it is transposed
    ColourSpace space_;     ///< in which the slots are composed
};

}  // namespace

std::uint64_t pack_planes(const SurfaceConfig& config, std::uint64_t start, whittle_vic_surface& where,
                          std::uint32_t row_alignment) {
    Image image;
    if (const whittle_result result = place(config, where, {kAnySize, row_alignment}, image);
        kernels::failed(result))
        throw Error(result.cause);
    for (std::size_t i = 0; i < image.format->planes; ++i) {
        where.offsets[i] = start;
        start += image.planes[i].layer_pitch;
    }
    return start;
}

FileKind file_kind(const std::string& path) {
    const std::string extension = lower_case(to_path(path).extension().string());
    return extension == ".png" ? FileKind::Png : extension == ".y4m" ? FileKind::Y4m : FileKind::Raw;
}

JobFile parse_job(std::string_view text, const std::string& path, FileKind output,
                  std::vector<Diagnostic>& warnings) {
    return Reader(text, path, output, warnings).read();
}

}  // namespace whittle::vic
