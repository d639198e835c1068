// Reading, writing and filtering texels, by the Vulkan specification's "Image Operations", with exact
// weights.
#pragma once

#include "exec/resources.hpp"

namespace whittle::exec {

/// Four channels. A double holds every 32-bit integer too.
using Texel = std::array<double, 4>;
using Point = std::array<double, 3>;

struct TexelAddress {
    std::array<std::int64_t, 3> at{};
    std::int64_t layer = 0;
    std::int64_t level = 0;
    std::int64_t sample = 0;
};

/// Nothing if it is outside the image.
std::optional<std::size_t> texel_offset(const Image& image, const TexelAddress& address);
/// Where a channel lies in a texel, in bits. One that the format lacks has no width.
workload::BitField field_of(const Image& format, std::size_t channel);
Texel read_texel(const Descriptor& image, std::size_t offset);
void write_texel(const Descriptor& image, std::size_t offset, const Texel& texel);

struct Lookup {
    spirv::Dim dim = spirv::Dim::Dim2D;
    Point at{};  ///< after projection
    double layer = 0;
    std::optional<double> reference;
    std::array<std::int64_t, 3> offset{};
    std::vector<std::size_t>* texels = nullptr;  ///< gets the offset of each texel that is read
};

/// The level of detail for these changes of the coordinates from one pixel to the next.
double level_of_detail(const Image& image, const Lookup& lookup, const Point& along_x, const Point& along_y);
Texel sample(const Descriptor& image, const Sampler& sampler, const Lookup& lookup, double level);
Texel gather(const Descriptor& image, const Sampler& sampler, const Lookup& lookup, std::size_t channel);

bool passes(Compare compare, double reference, double depth);

/// How many coordinates address a layer.
std::size_t dimensions(spirv::Dim dim);

}  // namespace whittle::exec
