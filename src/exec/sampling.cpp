#include "exec/sampling.hpp"

#include "support/number.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace whittle::exec {

using spirv::Dim;

namespace {

/// Far outside any image, and a NaN too, is as good as anywhere.
std::int64_t whole(double value) {
    return std::fabs(value) < 0x1p40 ? static_cast<std::int64_t>(std::floor(value)) : 0;
}

/// For each face of a cube: the axis and sign of its normal, of its s, and of its t.
struct Axis {
    std::size_t index;
    double sign;
};
constexpr std::array<std::array<Axis, 3>, 6> kFaces{{{{{0, 1}, {2, -1}, {1, -1}}},
                                                     {{{0, -1}, {2, 1}, {1, -1}}},
                                                     {{{1, 1}, {0, 1}, {2, 1}}},
                                                     {{{1, -1}, {0, 1}, {2, -1}}},
                                                     {{{2, 1}, {0, 1}, {1, -1}}},
                                                     {{{2, -1}, {0, -1}, {1, -1}}}}};

std::size_t face_of(const Point& direction) {
    const auto size = [&](std::size_t i) { return std::fabs(direction[i]); };
    const std::size_t axis = size(2) >= size(1) && size(2) >= size(0) ? 2 : size(1) >= size(0) ? 1 : 0;
    return axis * 2 + (direction[axis] < 0 ? 1 : 0);
}

double along(const Point& direction, std::size_t face, std::size_t which) {
    return direction[kFaces[face][which].index] * kFaces[face][which].sign;
}

Point on_face(const Point& direction, std::size_t face) {
    const double depth = along(direction, face, 0);
    return {0.5 * along(direction, face, 1) / depth + 0.5, 0.5 * along(direction, face, 2) / depth + 0.5, 0};
}

std::int64_t wrapped(std::int64_t at, std::int64_t size, Wrap wrap) {
    const auto modulo = [&](std::int64_t period) { return (at % period + period) % period; };
    switch (wrap) {
    case Wrap::Repeat: return modulo(size);
    case Wrap::Mirror: return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
    case Wrap::Clamp: return std::clamp<std::int64_t>(at, 0, size - 1);
    case Wrap::MirrorOnce: return std::min(at < 0 ? -1 - at : at, size - 1);
    default: return at;
    }
}

double from_srgb(double value) {
    return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

double to_srgb(double value) {
    return value <= 0.0031308 ? value * 12.92 : 1.055 * std::pow(value, 1 / 2.4) - 0.055;
}

/// The texels of one level of one layer, or of one cube.
class Surface {
public:
    Surface(const Descriptor& image, const Sampler& sampler, const Lookup& lookup, std::uint32_t level)
        : image_(image),
          sampler_(sampler),
          lookup_(lookup),
          extent_(image.image.extent_of(level)),
          level_(level) {
        const bool is_cube = lookup.dim == Dim::Cube;
        const std::int64_t layers = image.image.layers / (is_cube ? 6 : 1);
        layer_ = std::max<std::int64_t>(std::min(whole(std::nearbyint(lookup.layer)), layers - 1), 0) *
                 (is_cube ? 6 : 1);
        face_ = is_cube ? face_of(lookup.at) : 0;
        at = is_cube ? on_face(lookup.at, face_) : lookup.at;
        count = is_cube ? 2 : dimensions(lookup.dim);
        for (std::size_t i = 0; i < count; ++i) {
            at[i] = at[i] * (lookup.dim == Dim::Rect || sampler.is_unnormalized ? 1 : extent_[i]) +
                    static_cast<double>(lookup.offset[i]);
        }
    }

    Texel texel(std::array<std::int64_t, 3> where) const {
        if (lookup_.dim == Dim::Cube) return cube_texel(where[0], where[1]);
        for (std::size_t i = 0; i < count; ++i) where[i] = wrapped(where[i], extent_[i], sampler_.wrap[i]);
        return fetch({where, layer_, level_, 0});
    }

    Texel nearest() const {
        std::array<std::int64_t, 3> where{};
        for (std::size_t i = 0; i < count; ++i) {
            where[i] =
                lookup_.dim == Dim::Cube ? wrapped(whole(at[i]), extent_[i], Wrap::Clamp) : whole(at[i]);
        }
        return texel(where);
    }

    Texel linear() const {
        Texel sum{};
        for (unsigned corner = 0; corner < 1U << count; ++corner) {
            std::array<std::int64_t, 3> where{};
            double weight = 1;
            for (std::size_t i = 0; i < count; ++i) {
                const double fraction = at[i] - 0.5 - std::floor(at[i] - 0.5);
                where[i] = whole(at[i] - 0.5) + (corner >> i & 1);
                weight *= (corner >> i & 1) != 0 ? fraction : 1 - fraction;
            }
            if (weight == 0) continue;
            const Texel value = texel(where);
            for (std::size_t i = 0; i < 4; ++i) sum[i] += weight * value[i];
        }
        return sum;
    }

    Point at{};  // in texels
    std::size_t count = 0;

private:
    Texel fetch(const TexelAddress& address) const {
        const std::optional<std::size_t> offset = texel_offset(image_.image, address);
        if (offset && lookup_.texels != nullptr) lookup_.texels->push_back(*offset);
        const std::array<float, 4>& border = sampler_.border;
        Texel value =
            offset ? read_texel(image_, *offset) : Texel{border[0], border[1], border[2], border[3]};
        if (lookup_.reference)
            value = {passes(sampler_.compare, *lookup_.reference, value[0]) ? 1.0 : 0.0, 0, 0, 1};
        return value;
    }

    /// Past an edge lies the next face; past a corner, the mean of the three texels that meet there.
    Texel cube_texel(std::int64_t x, std::int64_t y) const {
        const std::int64_t size = extent_[0];
        const std::int64_t inner_x = wrapped(x, size, Wrap::Clamp);
        const std::int64_t inner_y = wrapped(y, size, Wrap::Clamp);
        if (x != inner_x && y != inner_y) {
            Texel sum{};
            for (const Texel& part :
                 {cube_texel(inner_x, inner_y), cube_texel(x, inner_y), cube_texel(inner_x, y)}) {
                for (std::size_t i = 0; i < 4; ++i) sum[i] += part[i] / 3;
            }
            return sum;
        }
        std::size_t face = face_;
        if (x != inner_x || y != inner_y) {
            const Point local{1, (2 * static_cast<double>(x) + 1) / extent_[0] - 1,
                              (2 * static_cast<double>(y) + 1) / extent_[0] - 1};
            Point direction{};
            for (std::size_t i = 0; i < 3; ++i)
                direction[kFaces[face_][i].index] = kFaces[face_][i].sign * local[i];
            face = face_of(direction);
            x = wrapped(whole(on_face(direction, face)[0] * extent_[0]), size, Wrap::Clamp);
            y = wrapped(whole(on_face(direction, face)[1] * extent_[0]), size, Wrap::Clamp);
        }
        return fetch({{x, y, 0}, layer_ + static_cast<std::int64_t>(face), level_, 0});
    }

    const Descriptor& image_;
    const Sampler& sampler_;
    const Lookup& lookup_;
    Extent extent_;
    std::int64_t level_;
    std::int64_t layer_ = 0;
    std::size_t face_ = 0;
};

}  // namespace

bool passes(Compare compare, double reference, double depth) {
    const unsigned relation = reference < depth ? 1 : reference == depth ? 2 : reference > depth ? 4 : 0;
    return (static_cast<unsigned>(compare) & relation) != 0;
}

workload::BitField field_of(const Image& format, std::size_t channel) {
    if (format.fields[0].width != 0) return format.fields[channel];
    const std::size_t width = channel < format.channels ? 8 * format.channel_size : 0;
    return {static_cast<std::uint8_t>(channel * width), static_cast<std::uint8_t>(width)};
}

std::size_t dimensions(Dim dim) {
    return dim == Dim::Dim1D || dim == Dim::Buffer ? 1 : dim == Dim::Dim3D || dim == Dim::Cube ? 3 : 2;
}

std::optional<std::size_t> texel_offset(const Image& image, const TexelAddress& address) {
    if (address.level < 0 || address.level >= image.levels) return std::nullopt;
    const auto level = static_cast<std::uint32_t>(address.level);
    const Extent extent = image.extent_of(level);
    const std::array<std::pair<std::int64_t, std::uint32_t>, 5> steps{{{address.layer, image.layers},
                                                                       {address.at[2], extent[2]},
                                                                       {address.at[1], extent[1]},
                                                                       {address.at[0], extent[0]},
                                                                       {address.sample, image.samples}}};
    std::size_t texel = 0;
    for (const auto& [at, size] : steps) {
        if (at < 0 || at >= size) return std::nullopt;
        texel = texel * size + static_cast<std::size_t>(at);
    }
    return image.offset_of(level) + texel * image.channels * image.channel_size;
}

Texel read_texel(const Descriptor& image, std::size_t offset) {
    const Image& format = image.image;
    if (format.channel == Channel::Float && format.channel_size == 4 && format.channels == 4) {
        std::array<float, 4> floats{};
        std::memcpy(floats.data(), &image.memory.bytes[offset], sizeof floats);
        return {floats[0], floats[1], floats[2], floats[3]};
    }
    Texel texel{0, 0, 0, 1};
    for (std::size_t i = 0; i < 4; ++i) {
        const workload::BitField field = field_of(format, i);
        const unsigned width = field.width;
        if (width == 0) break;
        std::uint64_t bits = 0;
        std::memcpy(&bits, &image.memory.bytes[offset + field.shift / 8], (field.shift % 8 + width + 7) / 8);
        bits = bits >> field.shift % 8 & lane_mask(width);
        const auto as_signed = static_cast<double>(sign_extend(bits, width));
        switch (format.channel) {
        case Channel::Float: texel[i] = decode_float(bits, width); break;
        case Channel::Unorm:
            texel[i] = static_cast<double>(bits) / static_cast<double>(lane_mask(width));
            break;
        case Channel::Snorm:
            texel[i] = std::max(as_signed / static_cast<double>(lane_mask(width - 1)), -1.0);
            break;
        case Channel::Sint: texel[i] = as_signed; break;
        case Channel::Uint: texel[i] = static_cast<double>(bits); break;
        }
        if (format.is_srgb && i < 3) texel[i] = from_srgb(texel[i]);
    }
    return texel;
}

void write_texel(const Descriptor& image, std::size_t offset, const Texel& texel) {
    const Image& format = image.image;
    for (std::size_t i = 0; i < 4; ++i) {
        const workload::BitField field = field_of(format, i);
        const unsigned width = field.width;
        if (width == 0) break;
        double value = format.is_srgb && i < 3 ? to_srgb(texel[i]) : texel[i];
        if (format.channel == Channel::Unorm)
            value = std::clamp(value, 0.0, 1.0) * static_cast<double>(lane_mask(width));
        if (format.channel == Channel::Snorm)
            value = std::clamp(value, -1.0, 1.0) * static_cast<double>(lane_mask(width - 1));
        const std::uint64_t bits = format.channel == Channel::Float
                                       ? encode_float(value, width)
                                       : static_cast<std::uint64_t>(whole(std::nearbyint(value)));
        std::uint8_t* const first = &image.memory.bytes[offset + field.shift / 8];
        const unsigned shift = field.shift % 8;
        std::uint64_t stored = 0;
        std::memcpy(&stored, first, (shift + width + 7) / 8);
        stored = (stored & ~(lane_mask(width) << shift)) | (bits & lane_mask(width)) << shift;
        std::memcpy(first, &stored, (shift + width + 7) / 8);
    }
}

double level_of_detail(const Image& image, const Lookup& lookup, const Point& along_x, const Point& along_y) {
    double largest = 0;
    for (Point change : {along_x, along_y}) {
        if (lookup.dim == Dim::Cube) {
            const std::size_t face = face_of(lookup.at);
            const double depth = along(lookup.at, face, 0);
            const auto slope = [&](std::size_t which) {
                return 0.5 *
                       (depth * along(change, face, which) -
                        along(lookup.at, face, which) * along(change, face, 0)) /
                       (depth * depth);
            };
            change = {slope(1), slope(2), 0};
        }
        for (std::size_t i = 0; i < 3 && lookup.dim != Dim::Rect; ++i) change[i] *= image.extent[i];
        largest = std::max(largest, change[0] * change[0] + change[1] * change[1] + change[2] * change[2]);
    }
    return std::log2(largest) / 2;
}

Texel sample(const Descriptor& image, const Sampler& sampler, const Lookup& lookup, double level) {
    const bool is_integer = image.image.channel == Channel::Sint || image.image.channel == Channel::Uint;
    level = std::min<double>(level > sampler.min_level ? level : sampler.min_level, sampler.max_level);
    const bool is_linear =
        !is_integer && (level > 0 ? sampler.minifies_linearly : sampler.magnifies_linearly);
    const auto filter = [&](double at) {
        const Surface surface(image, sampler, lookup, static_cast<std::uint32_t>(at));
        return is_linear ? surface.linear() : surface.nearest();
    };
    level = level > 0 ? std::min<double>(level, image.image.levels - 1) : 0;
    if (!sampler.blends_levels || is_integer) return filter(std::ceil(level + 0.5) - 1);
    Texel result = filter(std::floor(level));
    const double fraction = level - std::floor(level);
    if (fraction == 0) return result;
    const Texel smaller = filter(std::floor(level) + 1);
    for (std::size_t i = 0; i < 4; ++i) result[i] = (1 - fraction) * result[i] + fraction * smaller[i];
    return result;
}

Texel gather(const Descriptor& image, const Sampler& sampler, const Lookup& lookup, std::size_t channel) {
    const Surface surface(image, sampler, lookup, 0);
    const std::int64_t x = whole(surface.at[0] - 0.5);
    const std::int64_t y = whole(surface.at[1] - 0.5);
    const auto at = [&](std::int64_t right, std::int64_t down) {
        return surface.texel({x + right, y + down, 0})[channel];
    };
    return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
}

}  // namespace whittle::exec
