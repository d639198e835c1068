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

}  // namespace

std::string encode_png(const Picture& picture) {
    if (picture.rgba.size() != std::uint64_t{picture.width} * picture.height * 4)
        throw Error("the pixels do not fill the picture");
    PngImage image;
    image.width = picture.width;
    image.height = picture.height;
    image.format = PNG_FORMAT_RGBA;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::string bytes(size, '\0');
    image.expect(png_image_write_to_memory(&image, bytes.data(), &size, 0, picture.rgba.data(), 0, nullptr),
                 "cannot make a PNG: ");
    bytes.resize(size);
    return bytes;
}

Picture decode_png(std::string_view bytes) {
    PngImage image;
    image.expect(png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()), "not a PNG: ");
    if (std::uint64_t{image.width} * image.height > kMostPixels) throw Error("the PNG is too large");
    image.format = PNG_FORMAT_RGBA;
    image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // 16-bit values are scaled, and not taken for linear light
    Picture picture{image.width, image.height,
                    std::vector<std::uint8_t>(std::size_t{image.width} * image.height * 4)};
    image.expect(png_image_finish_read(&image, nullptr, picture.rgba.data(), 0, nullptr), "a damaged PNG: ");
    return picture;
}

}  // namespace whittle
