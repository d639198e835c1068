// STRUCT, BUFFER, IMAGE and SAMPLER.
#include "exec/sampling.hpp"
#include "script/parser.hpp"
#include "support/error.hpp"
#include "support/number.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace whittle::script {
namespace {

/// Reads values up to END, or with no `start` up to the end of the text.
Bytes read_values(Lexer& in, const DataType& type, std::optional<Place> start) {
    Bytes bytes;
    std::size_t next = 0;
    while (start ? in.in_block(*start, "DATA") : in.next_line()) {
        if (bytes.size() > kLargestBuffer) in.fail("a buffer is at most 1 GiB");
        if (next == 0) bytes.resize(bytes.size() + type.stride);
        const Scalar& scalar = type.scalars[next];
        scalar.store(&bytes[bytes.size() - type.stride], in.value(scalar));
        next = (next + 1) % type.scalars.size();
    }
    if (next != 0)
        in.fail(fmt::format("the last element has {} of its {} values", next, type.scalars.size()));
    return bytes;
}

/// FILL, or SERIES_FROM.
Bytes generate(Lexer& in, const DataType& type, std::uint64_t elements, bool is_series) {
    const auto for_each_scalar = [&] {
        std::vector<std::uint64_t> values;
        values.reserve(type.scalars.size());
        for (const Scalar& scalar : type.scalars) values.push_back(Lexer(in).value(scalar));
        in.word("a value");
        return values;
    };
    const std::vector<std::uint64_t> first = for_each_scalar();
    if (is_series) in.expect("INC_BY");
    const std::vector<std::uint64_t> step = is_series ? for_each_scalar() : first;
    Bytes bytes(elements * type.stride);
    std::uint64_t count = 0;
    for (std::size_t at = 0; at < bytes.size(); at += type.stride) {
        for (std::size_t i = 0; i < first.size(); ++i, ++count) {
            const Scalar& scalar = type.scalars[i];
            scalar.store(&bytes[at], !is_series ? first[i]
                                     : scalar.kind != Channel::Float
                                         ? first[i] + count * step[i]
                                         : encode_float(scalar.value(first[i]) + static_cast<double>(count) *
                                                                                     scalar.value(step[i]),
                                                        8 * scalar.size));
        }
    }
    return bytes;
}

/// RANDOM. The standard fixes the engine's numbers, so they are the same on every machine.
Bytes randomize(Lexer& in, const DataType& type, std::uint64_t elements, std::uint64_t seed) {
    struct Range {
        Scalar scalar;
        std::uint64_t low = 0;
        std::uint64_t count = 0;  ///< of integers; 0 for all 2^64
        double from = 0;
        double width = 0;
    };
    std::vector<Range> ranges;
    ranges.reserve(type.scalars.size());
    for (const Scalar& scalar : type.scalars) ranges.push_back({scalar, Lexer(in).value(scalar)});
    in.word("the lowest value");
    for (Range& range : ranges) {
        const Scalar& scalar = range.scalar;
        const std::uint64_t high = Lexer(in).value(scalar);
        range.count = ((high - range.low) & ~std::uint64_t{0} >> (64 - 8 * scalar.size)) + 1;
        range.from = scalar.value(range.low);
        range.width = scalar.value(high) - range.from;
        if (!(range.width >= 0) || std::isinf(range.width))
            in.fail("RANDOM needs two finite values, the lower one first");
    }
    in.word("the highest value");

    std::mt19937_64 random(seed);
    Bytes bytes(elements * type.stride);
    for (std::size_t at = 0; at < bytes.size(); at += type.stride) {
        for (const auto& [scalar, low, count, from, width] : ranges) {
            const std::uint64_t bits = random();
            scalar.store(&bytes[at],
                         scalar.kind == Channel::Float
                             ? encode_float(from + width * (static_cast<double>(bits >> 11) * 0x1p-53),
                                            8 * scalar.size)
                             : low + (count != 0 ? bits % count : bits));
        }
    }
    return bytes;
}

}  // namespace

void Parser::structure() {
    const Place start = in_.place();
    const std::string name(in_.word("the name of the struct"));
    if (find_type(name, false, structs_)) in_.fail("there is already a type called " + name);
    Struct declared;
    if (in_.accept("STRIDE")) declared.stride = in_.integer("a stride", 1);
    in_.end_line();
    while (in_.in_block(start, "STRUCT")) {
        Struct::Member& member = declared.members.emplace_back();
        member.type = in_.word("a type");
        if (!find_type(member.type, false, structs_)) in_.expected("a type");
        in_.word("the member's name");
        while (!in_.at_line_end()) {
            switch (in_.choice("OFFSET ARRAY_STRIDE MATRIX_STRIDE")) {
            case 0: member.offset = in_.integer("an offset"); break;
            case 1: member.array_stride = in_.integer("a stride", 1); break;
            default: member.matrix_stride = in_.integer("a stride", 1);
            }
        }
    }
    std::array<DataType, 2> layouts;
    try {
        layouts[0] = lay_out(declared, false, structs_);
    } catch (const Error& error) {
        in_.fail(start, error.what());
    }
    try {
        layouts[1] = lay_out(declared, true, structs_);
    } catch (const Error&) {
        layouts[1] = layouts[0];  // its own offsets and strides are too tight for std140, and they decide
    }
    structs_[name] = std::move(layouts);
}

const workload::Format& Parser::format() {
    const std::string_view name = in_.word("a format");
    if (const workload::Format* format = workload::find_format(name)) return *format;
    for (const char* mark : {"SCALED", "UFLOAT", "_BLOCK"}) {
        if (name.find(mark) != std::string_view::npos) in_.unsupported("the format " + std::string(name));
    }
    in_.expected("a format such as R8G8B8A8_UNORM");
}

std::size_t Parser::shape(Buffer& buffer, const workload::Image& size, Place place) {
    const workload::Format* format = buffer.type.format;
    if (format == nullptr || format->texel_size() != buffer.type.stride)
        in_.fail(place, "the type of " + buffer.name + " cannot be that of a texel");
    const std::uint32_t longest = std::max({size.extent[0], size.extent[1], size.extent[2]});
    if (size.levels > 32U - static_cast<unsigned>(std::countl_zero(longest)))
        in_.fail(place, fmt::format("{} is too small for {} levels", buffer.name, size.levels));
    if (size.samples > 1 && (size.levels > 1 || buffer.dim != spirv::Dim::Dim2D))
        in_.fail(place, "a multisampled image is 2D and has one level");
    if (size.layers > 1 && buffer.dim == spirv::Dim::Dim3D) in_.fail(place, "a 3D image has no layers");
    workload::Image& image = buffer.image.emplace(*format);
    image.extent = size.extent;
    image.layers = size.layers;
    image.levels = size.levels;
    image.samples = size.samples;
    std::size_t bytes = image.offset_of(image.levels);
    if (format->has_depth && format->has_stencil) bytes += bytes / image.texel_size();
    if (bytes > kLargestBuffer) in_.fail(place, "an image is at most 1 GiB");
    return bytes;
}

void Parser::load_png(Buffer& buffer) {
    const auto [path, bytes] = read_named_file();
    Picture picture;
    try {
        picture = decode_png(bytes);
    } catch (const Error& error) {
        in_.fail(path + ": " + error.what());
    }
    workload::Image size;
    size.extent = {picture.width, picture.height, 1};
    buffer.bytes.resize(shape(buffer, size, in_.place()));
    exec::Descriptor target{{buffer.bytes, {}}, buffer.image.value_or(size), {}};
    target.image.is_srgb = false;
    const double scale =
        target.image.channel == Channel::Uint || target.image.channel == Channel::Sint ? 1 : 255;
    for (std::size_t i = 0; i < picture.rgba.size() / 4; ++i) {
        const std::uint8_t* pixel = &picture.rgba[4 * i];
        exec::write_texel(target, i * buffer.type.stride,
                          {pixel[0] / scale, pixel[1] / scale, pixel[2] / scale, pixel[3] / scale});
    }
}

void Parser::initialize(Buffer& buffer, std::optional<std::uint64_t> elements) {
    const DataType& type = buffer.type;
    const std::size_t form = in_.choice("DATA FILE FILL SERIES_FROM RANDOM");
    const Place place = in_.place();
    if (elements.value_or(0) * type.stride > kLargestBuffer) in_.fail("a buffer is at most 1 GiB");
    if (form == 0) {
        buffer.bytes = read_values(in_, type, place);
    } else if (form > 1) {
        if (!elements) in_.fail("give the buffer's SIZE before this");
        buffer.bytes = form == 4 ? randomize(in_, type, *elements, script_.buffers.size())
                                 : generate(in_, type, *elements, form == 3);
    } else {
        const std::size_t kind = in_.choice("BINARY TEXT PNG");
        if (kind == 2) return load_png(buffer);
        const auto [path, bytes] = read_named_file();
        const std::string utf8 = kind == 1 ? as_text(bytes, path) : "";
        Lexer text(utf8, path);
        buffer.bytes = kind == 1 ? read_values(text, type, std::nullopt) : Bytes(bytes.begin(), bytes.end());
    }
    if (elements && buffer.bytes.size() != *elements * type.stride) {
        in_.fail(place, fmt::format("{} has {} elements of {} bytes, but this gives {} bytes", buffer.name,
                                    *elements, type.stride, buffer.bytes.size()));
    }
    if (buffer.bytes.empty()) in_.fail(place, buffer.name + " gets no values");
}

void Parser::buffer(bool is_image) {
    const Place start = in_.place();
    const auto index = static_cast<std::uint32_t>(script_.buffers.size());
    Buffer& buffer = script_.buffers.emplace_back();
    buffer.name = declare(buffer_names_, "buffer", index);
    const bool has_format = in_.choice("DATA_TYPE FORMAT") == 1;
    if (has_format) {
        buffer.type = type_of(format());
    } else {
        const std::string_view name = in_.word("a type");
        if (!find_type(name, false, structs_))
            in_.expected("a type such as uint32, vec4<float> or a STRUCT's name");
        const bool std140 = !in_.accept("STD430") && in_.accept("STD140");
        buffer.type = find_type(name, std140, structs_).value_or(DataType{});
    }

    std::optional<std::uint64_t> elements;
    workload::Image size;
    std::array<bool, 3> has_side{};
    for (;;) {
        if (in_.accept("SIZE")) {
            elements = in_.integer("a size", 1);
        } else if (in_.accept("MIP_LEVELS")) {
            size.levels = in_.integer("a count of levels", 1, 15);
        } else if (in_.accept("SAMPLES")) {
            size.samples = 1U << in_.choice("1 2 4 8 16 32 64");
        } else if (in_.accept("LAYERS")) {
            size.layers = in_.integer("a count of layers", 1, 2048);
        } else if (in_.peek().starts_with("DIM_")) {
            buffer.dim = in_.choice_of<spirv::Dim>("DIM_1D DIM_2D DIM_3D");
        } else if (in_.peek() == "WIDTH" || in_.peek() == "HEIGHT" || in_.peek() == "DEPTH") {
            const std::size_t axis = in_.choice("WIDTH HEIGHT DEPTH");
            size.extent[axis] = in_.integer("a size", 1, kLargestSide);
            has_side[axis] = true;
        } else {
            break;
        }
    }
    std::size_t image_bytes = 0;
    if (is_image || has_side[0] || has_side[1]) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const char* side = std::array{"WIDTH", "HEIGHT", "DEPTH"}[axis];
            if (axis < exec::dimensions(buffer.dim) ? !has_side[axis] : size.extent[axis] != 1)
                in_.fail(start, fmt::format("a {}D image {} {}", exec::dimensions(buffer.dim),
                                            has_side[axis] ? "has no" : "needs a", side));
        }
        image_bytes = shape(buffer, size, start);
        elements = buffer.image.value_or(size).offset_of(size.levels) / buffer.type.stride;
    }
    if (!in_.at_line_end() || (!has_format && !buffer.image)) {
        initialize(buffer, elements);
    } else if (!buffer.image) {
        if (elements) in_.expected("DATA, FILE, FILL, SERIES_FROM or RANDOM");
        unsized_[index] = size;
    }
    buffer.bytes.resize(std::max(buffer.bytes.size(), image_bytes));
}

void Parser::sampler() {
    const Place start = in_.place();
    declare(sampler_names_, "sampler", samplers_.size());
    workload::Sampler& sampler = samplers_.emplace_back();
    sampler.max_level = 1;
    sampler.compare = workload::Compare::Never;
    const auto is_linear = [&] { return in_.choice("nearest linear") == 1; };
    while (!in_.at_line_end()) {
        const std::size_t option = in_.choice(
            "ADDRESS_MODE_U ADDRESS_MODE_V ADDRESS_MODE_W MAG_FILTER MIN_FILTER MIPMAP_FILTER BORDER_COLOR "
            "MIN_LOD "
            "MAX_LOD COMPARE COMPARE_OP NORMALIZED_COORDS UNNORMALIZED_COORDS");
        switch (option) {
        case 0:
        case 1:
        case 2:
            sampler.wrap[option] = in_.choice_of<workload::Wrap>(
                "repeat mirrored_repeat clamp_to_edge clamp_to_border mirrored_clamp_to_edge");
            break;
        case 3: sampler.magnifies_linearly = is_linear(); break;
        case 4: sampler.minifies_linearly = is_linear(); break;
        case 5: sampler.blends_levels = is_linear(); break;
        case 6: {
            const std::size_t color = in_.choice(
                "float_transparent_black int_transparent_black float_opaque_black int_opaque_black "
                "float_opaque_white int_opaque_white");
            sampler.border.fill(color >= 4 ? 1 : 0);
            sampler.border[3] = color >= 2 ? 1 : 0;
            sampler.has_integer_border = color % 2 == 1;
            break;
        }
        case 7: sampler.min_level = in_.single("a level"); break;
        case 8: sampler.max_level = in_.single("a level"); break;
        case 9: sampler.compares = in_.on_or_off(); break;
        case 10: sampler.compare = in_.choice_of<workload::Compare>(kCompareNames); break;
        default: sampler.is_unnormalized = option == 12;
        }
    }
    if (sampler.is_unnormalized) sampler.min_level = sampler.max_level = 0;
    if (sampler.min_level > sampler.max_level) in_.fail(start, "MIN_LOD is above MAX_LOD");
}

}  // namespace whittle::script
