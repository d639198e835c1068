// Colour conversions against FFmpeg's libswscale and libyuv.
#include "cases.hpp"
#include "vic/colour_space.hpp"

#include <gtest/gtest.h>

#include <libyuv.h>
extern "C" {
#include <libswscale/swscale.h>
}

namespace whittle::vic {
namespace {

constexpr int kSide = 512, kArea = kSide * kSide;

std::uint8_t* bytes_of(std::string& text) { return reinterpret_cast<std::uint8_t*>(text.data()); }

Case converting(const char* from, const char* to, ColourSpace space) {
    Case job = simple_case(from, to, kSide, kSide);
    job.config.slots[0]->paint.colours.matrix =
        format_named(to)->is_yuv ? matrix_between({}, space) : matrix_between(space, {});
    job.bytes = encode(job.config);
    return job;
}

void expect_close(const std::string& name, const std::string& expected, const std::string& actual) {
    int worst = 0;
    for (std::size_t i = 0; i < actual.size(); ++i)
        worst = std::max(worst, std::abs((expected.at(i) & 255) - (actual[i] & 255)));
    ::testing::Test::RecordProperty(name, worst);
    EXPECT_LE(worst, 2) << name;
}

/// Between RGBA and planar 4:4:4, so that no filter of its own comes in.
std::string swscale(std::string from, ColourSpace space, bool to_yuv) {
    const AVPixelFormat formats[] = {AV_PIX_FMT_YUV444P, AV_PIX_FMT_RGBA};
    const std::unique_ptr<SwsContext, void (*)(SwsContext*)> context(
        sws_getContext(kSide, kSide, formats[to_yuv], kSide, kSide, formats[!to_yuv],
                       SWS_POINT | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP, nullptr,
                       nullptr, nullptr),
        sws_freeContext);
    const int* table = sws_getCoefficients(space.kind == ColourSpace::Bt709 ? SWS_CS_ITU709 : SWS_CS_ITU601);
    sws_setColorspaceDetails(context.get(), table, space.is_full_range, table, space.is_full_range, 0,
                             1 << 16, 1 << 16);
    std::string to(kArea * 4 + 64, '\0');
    from.resize(to.size());
    std::uint8_t* const in[4] = {bytes_of(from), bytes_of(from) + kArea, bytes_of(from) + 2 * kArea};
    std::uint8_t* const out[4] = {bytes_of(to), bytes_of(to) + kArea, bytes_of(to) + 2 * kArea};
    const int pitches[2][4] = {{kSide, kSide, kSide}, {kSide * 4}};
    EXPECT_EQ(sws_scale(context.get(), in, pitches[to_yuv], 0, kSide, out, pitches[!to_yuv]), kSide);
    return to;
}

std::string with_full_chroma(const std::string& planar) {
    std::string full = planar.substr(0, kArea);
    for (std::size_t i = 0; i < 2 * kArea; ++i)
        full += planar[kArea + i / kSide / 2 * (kSide / 2) + i % kSide / 2];
    return full;
}

TEST(Peers, Swscale) {
    for (const ColourSpace::Kind kind : {ColourSpace::Bt601, ColourSpace::Bt709}) {
        for (const bool is_full : {false, true}) {
            const ColourSpace space{kind, is_full};
            const std::string name =
                std::string(kind == ColourSpace::Bt601 ? "bt601" : "bt709") + (is_full ? "_full" : "");
            Case job = converting("i420", "rgba", space);
            // Its sums wrap for levels outside the limited range.
            for (std::size_t i = 0; i < kArea * 3 / 2 && !is_full; ++i)
                job.sources[i] =
                    static_cast<char>(std::clamp(job.sources[i] & 255, 16, i < kArea ? 235 : 240));
            expect_close(name + "_to_rgb", swscale(with_full_chroma(job.sources), space, false),
                         cpu_output(job));

            job = converting("rgba", "i420", space);
            for (std::size_t i = 0; i < kArea * 4; ++i)
                job.sources[i] = job.sources[i & ~std::size_t{4 | kSide * 4}];  // flat quads
            expect_close(name + "_to_yuv", swscale(job.sources, space, true),
                         with_full_chroma(cpu_output(job)));
        }
    }
}

// libyuv cuts the weight of U in blue down to 2, so only full ranges, which need less, can come close in RGB.
TEST(Peers, Libyuv) {
    std::string peer(kArea * 4, '\0');
    for (const ColourSpace::Kind kind : {ColourSpace::Bt601, ColourSpace::Bt709}) {
        Case job = converting("nv12", "bgra", {kind, true});
        libyuv::NV12ToARGBMatrix(
            bytes_of(job.sources), kSide, bytes_of(job.sources) + kArea, kSide, bytes_of(peer), kSide * 4,
            kind == ColourSpace::Bt601 ? &libyuv::kYuvJPEGConstants : &libyuv::kYuvF709Constants, kSide,
            kSide);
        expect_close(kind == ColourSpace::Bt601 ? "bt601_full_to_rgb" : "bt709_full_to_rgb", peer,
                     cpu_output(job));
    }
    Case job = converting("bgra", "nv12", {ColourSpace::Bt601});
    libyuv::ARGBToNV12(bytes_of(job.sources), kSide * 4, bytes_of(peer), kSide, bytes_of(peer) + kArea, kSide,
                       kSide, kSide);
    expect_close("bt601_to_yuv", peer, cpu_output(job));
}

}  // namespace
}  // namespace whittle::vic
