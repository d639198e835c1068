#include "support/png.hpp"

#include "support/error.hpp"

#include <png.h>

#include <new>

namespace whittle {
namespace {

constexpr std::uint64_t kMostPixels = 1U << 28;

/// Reads the values that a file stores. libpng's simple interface would convert them by the file's gamma.
class Reader {
public:
    explicit Reader(std::string_view bytes) : rest_(bytes) {
        if (info_ == nullptr) throw std::bad_alloc();
        png_set_read_fn(png_, this, take);
    }
    ~Reader() { png_destroy_read_struct(&png_, &info_, nullptr); }
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    /// libpng leaves the step by longjmp, so the step must own nothing.
    template <class Step>
    void attempt(const char* failure, Step step) {
        if (setjmp(png_jmpbuf(png_)) != 0) throw Error(failure + cause_);
        step(png_, info_);
    }

private:
    static void take(png_structp png, png_bytep to, std::size_t size) {
        std::string_view& rest = static_cast<Reader*>(png_get_io_ptr(png))->rest_;
        if (size > rest.size()) png_error(png, "the file is cut short");
        rest.remove_prefix(rest.copy(reinterpret_cast<char*>(to), size));
    }

    static void fail(png_structp png, const char* cause) {
        static_cast<Reader*>(png_get_error_ptr(png))->cause_ = cause;
        png_longjmp(png, 1);
    }

    std::string_view rest_;
    std::string cause_;
    png_structp png_ =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, const char*) {});
    png_infop info_ = png_create_info_struct(png_);
};

std::string encode(const void* rgba, std::uint32_t width, std::uint32_t height, png_uint_32 flags) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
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
    Reader reader(bytes);
    Picture picture;
    reader.attempt("not a PNG: ", [&](png_structp png, png_infop info) {
        png_read_info(png, info);
        picture.width = png_get_image_width(png, info);
        picture.height = png_get_image_height(png, info);
    });
    if (std::uint64_t{picture.width} * picture.height > kMostPixels)
        throw Error("the PNG has more than 2^28 pixels");
    const std::size_t row = std::size_t{picture.width} * 4;
    picture.rgba.resize(row * picture.height);
    reader.attempt("a damaged PNG: ", [&](png_structp png, png_infop info) {
        png_set_expand(png);
        png_set_scale_16(png);
        png_set_gray_to_rgb(png);
        png_set_add_alpha(png, 0xFF, PNG_FILLER_AFTER);
        const int passes = png_set_interlace_handling(png);
        png_read_update_info(png, info);
        for (int pass = 0; pass < passes; ++pass) {
            for (std::size_t y = 0; y < picture.height; ++y)
                png_read_row(png, &picture.rgba[y * row], nullptr);
        }
    });
    return picture;
}

}  // namespace whittle
