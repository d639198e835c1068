#include "exec/sampling.hpp"
#include "script/launcher.hpp"
#include "support/number.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace whittle::script {
namespace {

/// Of a float, relative to the expected value.
constexpr double kDefaultTolerance = 1e-6;
/// A channel that is finer than 8 bits may lie half a step from the nearest of 256 values.
constexpr double kHalfStep = 0.51;

const Bytes& bytes_of(const Script& script, std::uint32_t index, const std::vector<Bytes>& buffers) {
    if (buffers[index].empty())
        throw Unsupported("a device gives no bytes for " + script.buffers[index].name +
                          ", which is multisampled: resolve it");
    return buffers[index];
}

double allowance(const Tolerance& tolerance, double expected) {
    return tolerance.is_percent ? tolerance.amount / 100 * std::fabs(expected) : tolerance.amount;
}

bool holds(workload::Compare compare, const ExpectValues::Value& expected, std::uint64_t bits) {
    const Scalar& scalar = expected.scalar;
    const double actual = scalar.value(bits);
    const double wanted = scalar.value(expected.bits);
    if (scalar.kind != Channel::Float) {
        // With the sign bit flipped, signed values are in the order of unsigned ones.
        const std::uint64_t flip = scalar.kind == Channel::Sint ? 1ULL << (8 * scalar.size - 1) : 0;
        const std::uint64_t a = bits ^ flip;
        const std::uint64_t b = expected.bits ^ flip;
        if (expected.tolerance)
            return static_cast<double>(std::max(a, b) - std::min(a, b)) <=
                   allowance(*expected.tolerance, wanted);
        return exec::passes(compare, a > b ? 1 : 0, a < b ? 1 : 0);
    }
    if (compare != workload::Compare::Equal && compare != workload::Compare::NotEqual)
        return exec::passes(compare, actual, wanted);
    const double allowed =
        allowance(expected.tolerance.value_or(Tolerance{100 * kDefaultTolerance, true}), wanted);
    const bool is_equal = actual == wanted || (std::isnan(actual) && std::isnan(wanted)) ||
                          (std::isfinite(wanted) && std::fabs(actual - wanted) <= allowed);
    return is_equal == (compare == workload::Compare::Equal);
}

std::string and_more(std::size_t wrong, std::size_t all, const char* what) {
    return wrong > 1 ? fmt::format(" ({} of {} {} are wrong)", wrong, all, what) : "";
}

std::string show_color(std::span<const double> color) {
    std::string text;
    for (const double channel : color) text += fmt::format("{}{:.5g}", text.empty() ? "" : " ", channel);
    return text;
}

/// The earth mover's distance between the histograms, from 0 to 1, in the channel where it is largest.
double histogram_distance(const DataType& type, const Bytes& one, const Bytes& other) {
    const std::size_t elements = one.size() / type.stride;
    double largest = 0;
    for (const Scalar& scalar : type.scalars) {
        std::array<double, 256> excess{};
        for (std::size_t i = 0; i < elements; ++i) {
            ++excess[one[i * type.stride + scalar.offset]];
            --excess[other[i * type.stride + scalar.offset]];
        }
        double carried = 0;
        double moved = 0;
        for (const double count : excess) {
            carried += count;
            moved += std::fabs(carried);
        }
        largest = std::max(largest, moved / static_cast<double>(elements * excess.size()));
    }
    return largest;
}

}  // namespace

std::array<double, 4> read_pixel(const workload::Image& image, const Bytes& bytes, std::size_t texel) {
    std::array<std::uint8_t, 32> copy{};
    std::copy_n(&bytes[texel * image.texel_size()], image.texel_size(), copy.begin());
    exec::Descriptor source{{copy, {}}, image, {}};
    source.image.is_srgb = false;
    exec::Texel pixel = exec::read_texel(source, 0);
    if (image.channel == Channel::Uint || image.channel == Channel::Sint) return pixel;
    for (double& channel : pixel) channel *= 255;
    return pixel;
}

std::optional<std::string> test(const Script& script, const ExpectValues& expect, const Result& result) {
    static constexpr const char* kRelations[] = {"",           "less than ",    "",         "at most ",
                                                 "more than ", "anything but ", "at least "};
    const Bytes& bytes = bytes_of(script, expect.buffer, result.buffers);
    std::string first;
    std::size_t wrong = 0;
    for (const ExpectValues::Value& value : expect.values) {
        const std::uint64_t bits = value.scalar.load(bytes.data());
        const Bytes& marks = result.undefined[expect.buffer];
        const bool is_defined = marks.empty() || value.scalar.load(marks.data()) == 0;
        if ((is_defined && holds(expect.compare, value, bits)) || ++wrong > 1) continue;
        first = fmt::format("{} has {} at byte {}, and {}{} was expected", script.buffers[expect.buffer].name,
                            is_defined ? value.scalar.show(bits) : "an undefined value", value.scalar.offset,
                            kRelations[static_cast<int>(expect.compare)], value.scalar.show(value.bits));
    }
    return wrong == 0 ? std::nullopt : std::optional(first + and_more(wrong, expect.values.size(), "values"));
}

std::optional<std::string> test(const Script& script, const ExpectPixels& expect, const Result& result) {
    const Buffer& buffer = script.buffers[expect.buffer];
    const Bytes& bytes = bytes_of(script, expect.buffer, result.buffers);
    const workload::Image image = buffer.image.value_or(workload::Image{});
    const auto matches = [&](const std::array<double, 4>& pixel) {
        for (std::size_t i = 0; i < expect.color.size(); ++i) {
            const double allowed =
                i < expect.tolerances.size() ? allowance(expect.tolerances[i], expect.color[i]) : 0;
            if (!(std::fabs(pixel[i] - expect.color[i]) <= std::max(allowed + 1e-9, kHalfStep))) return false;
        }
        return true;
    };
    const Bytes& marks = result.undefined[expect.buffer];
    const auto is_defined = [&](std::size_t texel) {
        for (std::size_t i = 0; i < expect.color.size() && !marks.empty(); ++i) {
            const workload::BitField field = exec::field_of(image, i);
            if (field.width != 0 && marks[texel * image.texel_size() + field.shift / 8] != 0) return false;
        }
        return true;
    };
    std::string first;
    std::size_t wrong = 0;
    for (std::size_t y = expect.corner[1]; y < expect.corner[1] + expect.size[1]; ++y) {
        for (std::size_t x = expect.corner[0]; x < expect.corner[0] + expect.size[0]; ++x) {
            for (std::size_t sample = 0; sample < image.samples; ++sample) {
                const std::size_t texel = (y * image.extent[0] + x) * image.samples + sample;
                const auto pixel = read_pixel(image, bytes, texel);
                if (is_defined(texel) && matches(pixel)) continue;
                if (++wrong == 1) {
                    first = fmt::format("{} has {} at pixel ({}, {}), and {} was expected", buffer.name,
                                        is_defined(texel)
                                            ? show_color(std::span(pixel).first(expect.color.size()))
                                            : "an undefined value",
                                        x, y, show_color(expect.color));
                }
                break;
            }
        }
    }
    return wrong == 0 ? std::nullopt
                      : std::optional(
                            first + and_more(wrong, std::size_t{expect.size[0]} * expect.size[1], "pixels"));
}

std::optional<std::string> test(const Script& script, const ExpectBuffers& expect, const Result& result) {
    using Measure = ExpectBuffers::Measure;
    const Bytes& one = bytes_of(script, expect.buffer, result.buffers);
    const Bytes& other = bytes_of(script, expect.other, result.buffers);
    const Buffer& buffer = script.buffers[expect.buffer];
    const std::string& other_name = script.buffers[expect.other].name;
    for (const std::uint32_t index : {expect.buffer, expect.other}) {
        const Bytes& marks = result.undefined[index];
        const auto marked = std::ranges::find_if(marks, [](std::uint8_t mark) { return mark != 0; });
        if (marked != marks.end())
            return fmt::format("{} has an undefined value at byte {}", script.buffers[index].name,
                               marked - marks.begin());
    }
    std::string first;
    std::size_t wrong = 0;
    std::size_t all = 0;
    double squares = 0;
    for (std::size_t at = 0; at < one.size(); at += buffer.type.stride) {
        for (Scalar scalar : buffer.type.scalars) {
            if (at + scalar.offset >= one.size()) break;
            // Stencil bytes, and those of a binary file, may end inside an element.
            if (at + scalar.offset + scalar.size > one.size())
                scalar = {scalar.offset, static_cast<std::uint32_t>(one.size() - at - scalar.offset),
                          Channel::Uint};
            ++all;
            const std::uint64_t a = scalar.load(&one[at]);
            const std::uint64_t b = scalar.load(&other[at]);
            if (a == b) continue;
            squares += std::pow(scalar.value(a) - scalar.value(b), 2);
            if (++wrong > 1) continue;
            first = fmt::format("{} has {} at byte {}, and {} has {}", buffer.name, scalar.show(a),
                                at + scalar.offset, other_name, scalar.show(b));
        }
    }
    if (expect.measure == Measure::Equal)
        return wrong == 0 ? std::nullopt : std::optional(first + and_more(wrong, all, "values"));
    const bool is_histogram = expect.measure == Measure::Histogram;
    const double distance = is_histogram ? histogram_distance(buffer.type, one, other)
                                         : std::sqrt(squares / static_cast<double>(all));
    if (distance <= expect.tolerance) return std::nullopt;
    return fmt::format("the {} between {} and {} is {:.6g}, and at most {} was expected",
                       is_histogram ? "distance of the histograms" : "root mean square error", buffer.name,
                       other_name, distance, expect.tolerance);
}

}  // namespace whittle::script
