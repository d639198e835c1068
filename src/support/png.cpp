#include "support/png.hpp"

#include "support/error.hpp"

#include <png.h>

namespace whittle {
namespace {

constexpr std::uint64_t kMostPixels = 1U << 28;

class PngImage : public png_image {
public:
    PngImage() : png_image() { version = PNG_IMAGE_VERSION; }
    ~PngImage() { png_image_free(this); }
    PngImage(const PngImage&) = delete;
    PngImage& operator=(const PngImage&) = delete;

    void expect(int succeeded, const char* what) const {
        if (succeeded == 0) throw Error(std::string(what) + message);
    }
};

std::string encode(const void* rgba, std::uint32_t width, std::uint32_t height, png_uint_32 flags) {
    PngImage image;
    image.width = width;
    image.height = height;
    image.format = PNG_FORMAT_RGBA;
    image.flags = flags;
    // What deflate may need for noise, and each row's filter byte. libpng's own bound wraps at 32 bits.
    png_alloc_size_t size = (std::size_t{width} * 5 + 2) * height + 4096;
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&image, bytes.data(), &size, 0, rgba, 0, nullptr) == 0) {
        throw Error("a PNG of " + std::to_string(width) + 'x' + std::to_string(height) +
                    " cannot be written: " + image.message);
    }
    bytes.resize(size);
    return bytes;
}

}  // namespace

std::string encode_png(const Picture& picture) {
    if (picture.rgba.size() != std::uint64_t{picture.width} * picture.height * 4)
        throw Error("the pixels do not fill the picture");
    return encode(picture.rgba.data(), picture.width, picture.height, 0);
}

std::string encode_png_fast(std::string_view rows, std::uint32_t width, bool is_srgb) {
    return encode(rows.data(), width, static_cast<std::uint32_t>(rows.size() / 4 / width),
                  PNG_IMAGE_FLAG_FAST | (is_srgb ? 0 : PNG_IMAGE_FLAG_COLORSPACE_NOT_sRGB));
}

Picture decode_png(std::string_view bytes) {
    PngImage image;
    image.expect(png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()), "not a PNG: ");
    if (std::uint64_t{image.width} * image.height > kMostPixels)
        throw Error("the PNG has more than 2^28 pixels");
    image.format = PNG_FORMAT_RGBA;
    image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // 16-bit values are scaled, and not taken for linear light
    Picture picture{image.width, image.height,
                    std::vector<std::uint8_t>(std::size_t{image.width} * image.height * 4)};
    image.expect(png_image_finish_read(&image, nullptr, picture.rgba.data(), 0, nullptr), "a damaged PNG: ");
    return picture;
}

}  // namespace whittle
