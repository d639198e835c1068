// The files are built by the PNG specification, without libpng.
#include "support/png.hpp"

#include "support/error.hpp"

#include <gtest/gtest.h>
#include <zlib.h>

namespace whittle {
namespace {

using namespace std::string_literals;
using Pixels = std::vector<std::uint8_t>;

enum Colour : char { kGrey = 0, kRgb = 2, kPalette = 3, kGreyAlpha = 4, kRgba = 6 };

std::string big_endian(std::size_t word) {
    return {char(word >> 24), char(word >> 16), char(word >> 8), char(word)};
}

std::string chunk(const std::string& type, const std::string& data) {
    const std::string both = type + data;
    return big_endian(data.size()) + both +
           big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(both.data()), both.size()));
}

/// Two pixels side by side. Each row starts with its filter's byte.
std::string file(Colour colour, char depth, const std::string& rows, const std::string& chunks = "",
                 char interlace = 0) {
    std::string packed(100, '\0');
    uLongf size = 100;
    compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(rows.data()),
             static_cast<uLong>(rows.size()));
    return "\x89PNG\r\n\x1A\n" +
           chunk("IHDR", big_endian(2) + big_endian(1) + std::string{depth, colour, 0, 0, interlace}) +
           chunks + chunk("IDAT", packed.substr(0, size)) + chunk("IEND", "");
}

TEST(Png, GivesTheStoredValuesOfEveryKindWhateverTheGamma) {
    const Pixels opaque{0x33, 0x33, 0x33, 0xFF, 0x66, 0x66, 0x66, 0xFF};
    const Pixels faint{0x33, 0x33, 0x33, 0x11, 0x66, 0x66, 0x66, 0xFF};
    const std::string palette = chunk("PLTE", "\x66\x66\x66\x33\x33\x33");
    for (const std::string& gamma :
         {""s, chunk("gAMA", big_endian(100000)), chunk("gAMA", big_endian(55555))}) {
        EXPECT_EQ(decode_png(file(kGrey, 4, "\0\x36"s, gamma)).rgba, opaque);
        EXPECT_EQ(decode_png(file(kGrey, 8, "\0\x33\0\x66"s, gamma, 1)).rgba, opaque);
        EXPECT_EQ(decode_png(file(kGrey, 16, "\0\x33\x33\x66\x66"s, gamma)).rgba, opaque);
        EXPECT_EQ(decode_png(file(kRgb, 8, "\0\x33\x33\x33\x66\x66\x66"s, gamma)).rgba, opaque);
        EXPECT_EQ(decode_png(file(kPalette, 1, "\0\x80"s, gamma + palette)).rgba, opaque);
        EXPECT_EQ(decode_png(file(kPalette, 8, "\0\1\0"s, gamma + palette + chunk("tRNS", "\xFF\x11"))).rgba,
                  faint);
        EXPECT_EQ(decode_png(file(kGreyAlpha, 8, "\0\x33\x11\x66\xFF"s, gamma)).rgba, faint);
        EXPECT_EQ(decode_png(file(kRgba, 8, "\0\1\2\3\4\5\6\7\0"s, gamma)).rgba,
                  (Pixels{1, 2, 3, 4, 5, 6, 7, 0}));
    }
}

TEST(Png, RefusesAFileThatEndsBeforeItsPixels) {
    const std::string whole = file(kGrey, 8, "\0\x33\x66"s);
    const std::size_t last_chunk = 12;
    for (std::size_t size = 0; size < whole.size() - last_chunk; ++size)
        EXPECT_THROW(decode_png(whole.substr(0, size)), Error) << size;
    EXPECT_THROW(decode_png(file(kGrey, 8, "\0\x33"s)), Error);
}

}  // namespace
}  // namespace whittle
