// Holds the reference to values that are worked out from docs/vic.md, and everything else to the reference.
#include "runners.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace whittle::vic {
namespace {

using Bytes = std::vector<int>;

Case with_source(Case job, const Bytes& bytes) {
    job.sources.assign(bytes.begin(), bytes.end());
    return job;
}

/// By the reference, which the C interface must agree with.
Bytes composed(Case job) {
    job.bytes = encode(job.config);
    const std::string output = reference_output(job);
    EXPECT_EQ(cpu_output(job), output);
    return {reinterpret_cast<const std::uint8_t*>(output.data()),
            reinterpret_cast<const std::uint8_t*>(output.data()) + output.size()};
}

TEST(Reference, OrdersBytesAsAFormatsNameSpellsThem) {
    for (const std::string name : {"rgba", "bgra", "argb", "abgr", "rgbx", "bgrx", "xrgb", "xbgr"}) {
        Bytes spelt;
        for (const char letter : name) spelt.push_back(letter == 'x' ? 255 : letter);
        EXPECT_EQ(composed(with_source(simple_case("rgba", name, 1, 1), {'r', 'g', 'b', 'a'})), spelt);
        EXPECT_EQ(composed(with_source(simple_case(name, "rgba", 1, 1), {name.begin(), name.end()})),
                  (Bytes{'r', 'g', 'b', name.find('a') < 4 ? 'a' : 255}));
    }
    const Bytes nv12 = {1, 2, 3, 4, 5, 6, 7, 8, 'u', 'v', 'U', 'V'};
    EXPECT_EQ(composed(with_source(simple_case("nv12", "i420", 4, 2), nv12)),
              (Bytes{1, 2, 3, 4, 5, 6, 7, 8, 'u', 'U', 'v', 'V'}));
    EXPECT_EQ(composed(with_source(simple_case("nv12", "nv21", 4, 2), nv12)),
              (Bytes{1, 2, 3, 4, 5, 6, 7, 8, 'v', 'u', 'V', 'U'}));
}

TEST(Reference, ShiftsProductsButNotOffsetsAndThenClamps) {
    Case job = with_source(simple_case("rgba", "rgba", 1, 1), {100, 50, 25, 9});
    Colours& colours = job.config.slots[0]->paint.colours;
    // The samples are 400, 200 and 100. The levels are 150 + 10, -1 and 1600.
    colours.matrix = {{{{512, 1024, -1024, 2560}, {0, 0, -1, 0}, {8192, 0, 0, 0}}}, 3};
    EXPECT_EQ(composed(job), (Bytes{40, 0, 255, 9}));
    colours.low = 67;
    colours.high = 940;
    EXPECT_EQ(composed(job), (Bytes{40, 16, 235, 9}));
    job.config.matrix.rows = {{{0, 0, 256, 0}, {0, 128, 0, 0}, {0, 0, 0, 7 << 10}}};
    EXPECT_EQ(composed(job), (Bytes{235, 8, 7, 9}));
}

TEST(Reference, Blends) {
    Case job = with_source(simple_case("rgba", "rgba", 1, 1), {255, 100, 0, 102});
    job.config.background = {0, 800, 1023, 0};
    Paint& paint = job.config.slots[0]->paint;
    paint.blend = Blend::Over;  // 0.4 of it
    EXPECT_EQ(composed(job), (Bytes{102, 160, 153, 102}));
    paint.blend = Blend::Premultiplied;
    EXPECT_EQ(composed(job), (Bytes{255, 220, 153, 102}));
    paint = {{}, kFull, Blend::Over, 204};  // 0.2
    job.config.alpha = kFull;
    EXPECT_EQ(composed(job), (Bytes{51, 180, 204, 255}));
}

TEST(Reference, BlendsByEveryFactor) {
    // The slot's alpha is 0.4, that below it 0.6, K1 0.8 and K2 0.2.
    Case job = with_source(simple_case("rgba", "rgba", 1, 1), {100, 0, 0, 102});
    job.config.background = {0, 400, 0, 612};
    const int source[] = {80, 48, 52, 32, 0}, below[] = {80, 20, 48, 52, 68, 0, 100};
    const double source_alpha[] = {81.6, 20.4, 53.04, 0}, below_alpha[] = {30.6, 104.04, 0, 153};
    for (std::size_t i = 0; i < 5 * 7 * 4 * 4; ++i) {
        const std::size_t a = i % 5, b = i / 5 % 7, c = i / 35 % 4, d = i / 140;
        job.config.slots[0]->paint = {
            {},
            {},
            Blend::Factors,
            816,
            204,
            {static_cast<Factors::Source>(a), static_cast<Factors::Below>(b),
             static_cast<Factors::SourceAlpha>(c), static_cast<Factors::BelowAlpha>(d)}};
        const Bytes pixel = composed(job);
        EXPECT_EQ(Bytes(pixel.begin(), pixel.end() - 1), (Bytes{source[a], below[b], 0})) << i;
        EXPECT_NEAR(pixel[3], source_alpha[c] + below_alpha[d], 1) << i;
    }
}

TEST(Reference, UnpacksEveryKindOfFormat) {
    const auto as = [](const char* to, const char* from, const Bytes& bytes) {
        Case job = with_source(simple_case(from, to, 2, 1), bytes);
        job.config.slots[0]->paint.colours = {};
        return composed(job);
    };
    const Bytes planar = {'y', 'Y', 'u', 'u', 'v', 'v'};
    EXPECT_EQ(as("i444", "yuyv", {'y', 'u', 'Y', 'v'}), planar);
    EXPECT_EQ(as("i444", "vyuy", {'v', 'y', 'u', 'Y'}), planar);
    EXPECT_EQ(as("i444", "nv61", {'y', 'Y', 'v', 'u'}), planar);
    EXPECT_EQ(as("nv24", "i444", planar), (Bytes{'y', 'Y', 'u', 'v', 'u', 'v'}));
    EXPECT_EQ(as("nv12", "gray", {1, 2}), (Bytes{1, 2, 128, 128}));
    EXPECT_EQ(as("rgba", "rgb565", {0x00, 0xF8, 0x10, 0x04}), (Bytes{255, 0, 0, 255, 0, 130, 132, 255}));
    // Red is 1023 and alpha 3; then green is 513 and alpha 1.
    const Bytes deep = {0xFF, 0x03, 0x00, 0xC0, 0x00, 0x04, 0x08, 0x40};
    EXPECT_EQ(as("rgba", "a2bgr10", deep), (Bytes{255, 0, 0, 255, 0, 128, 0, 85}));
    EXPECT_EQ(as("a2rgb10", "a2bgr10", deep), (Bytes{0x00, 0x00, 0xF0, 0xFF, 0x00, 0x04, 0x08, 0x40}));
}

TEST(Reference, FlipsAndThenTransposes) {
    Case job = with_source(simple_case("gray", "gray", 3, 2), {1, 2, 3, 4, 5, 6});
    job.config.flips = {true, false};
    EXPECT_EQ(composed(job), (Bytes{3, 2, 1, 6, 5, 4}));
    job.config.transposes = true;
    std::swap(job.config.output.width, job.config.output.height);
    EXPECT_EQ(composed(job), (Bytes{3, 6, 2, 5, 1, 4}));
}

TEST(Reference, LeavesOutClearRectanglesAndKeyedPixels) {
    Case job = with_source(simple_case("gray", "gray", 6, 1), {10, 20, 30, 40, 50, 60});
    job.config.clear_rects[0] = {0, 0, 1, 1};
    job.config.clear_rects[5] = {4, 0, 5, 1};
    job.config.slots[0]->clear_mask = 1 << 5;
    EXPECT_EQ(composed(job), (Bytes{10, 20, 30, 40, 0, 60}));
    job.config.slots[0]->key = {{256, 0, 0, 0}, 0, 80, 120};
    EXPECT_EQ(composed(job), (Bytes{10, 0, 0, 40, 0, 60}));
}

TEST(Reference, PutsChromaWhereItIsSited) {
    // Two chroma samples, of 0 and 100, moved by half a pixel.
    Case job = with_source(simple_case("nv16", "i444", 4, 1), {0, 0, 0, 0, 0, 0, 100, 0});
    SlotConfig& slot = *job.config.slots[0];
    slot.source = {kOne / 2, 0, kOne * 7 / 2, kOne};
    slot.destination.right = 3;
    slot.filters.fill(Filter::Bilinear);
    const auto u = [&](Siting siting) {
        slot.surface.sitings[0] = siting;
        return composed(job).at(5);  // at 1.5
    };
    EXPECT_EQ(u(Siting::Centre), 50);
    EXPECT_EQ(u(Siting::First), 100);
    EXPECT_EQ(u(Siting::Second), 0);

    job = with_source(simple_case("i444", "nv12", 2, 2), {0, 0, 0, 0, 10, 20, 30, 40, 0, 0, 0, 0});
    job.config.output.sitings = {Siting::First, Siting::First};
    EXPECT_EQ(composed(job).at(4), 10);
    job.config.output.sitings = {Siting::Second, Siting::Centre};
    EXPECT_EQ(composed(job).at(4), 30);
}

TEST(Reference, TakesTheMeanOfChromaWithinTheTarget) {
    Case job =
        with_source(simple_case("rgba", "nv12", 2, 2), {1, 10, 0, 0, 2, 20, 1, 0, 3, 30, 0, 0, 4, 41, 1, 0});
    job.config.slots[0]->paint.colours = {};
    EXPECT_EQ(composed(job), (Bytes{1, 2, 3, 4, 25, 1}));
    job.config.target.left = 1;
    EXPECT_EQ(composed(job), (Bytes{0, 2, 0, 4, 31, 1}));
}

TEST(Reference, ScalesAsTheRealFiltersDo) {
    constexpr int kFrom = 13;
    const auto kernel = [](Filter filter, double d) {
        if (filter == Filter::Nearest) return d < 0.5 ? 1.0 : 0.0;
        if (filter == Filter::Bilinear) return std::max(1 - d, 0.0);
        return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : d < 2 ? ((2.5 - 0.5 * d) * d - 4) * d + 2 : 0;
    };
    for (const Filter filter : {Filter::Nearest, Filter::Bilinear, Filter::Bicubic}) {
        for (const std::uint32_t to : {5U, 13U, 31U}) {
            Case job = simple_case("rgba", "rgba", to, 1);
            job.sources = random_bytes(kFrom * 4, 3);
            SlotConfig& slot = *job.config.slots[0];
            slot.surface.width = kFrom;
            slot.source.right = kFrom * kOne;
            slot.filters.fill(filter);
            const Bytes actual = composed(job);
            for (std::uint32_t i = 0; i < to * 4; ++i) {
                const double centre = ((i >> 2) + 0.5) * kFrom / to - 0.5;
                double sum = 0;
                for (int x = -2; x < kFrom + 2; ++x)
                    sum += kernel(filter, std::abs(x - centre)) *
                           (job.sources[static_cast<std::size_t>(std::clamp(x, 0, kFrom - 1)) * 4 + i % 4] &
                            255);
                EXPECT_NEAR(actual[i], std::clamp(sum, 0.0, 255.0),
                            filter == Filter::Nearest || to == kFrom ? 0 : 2);
            }
        }
    }
}

TEST(Reference, PutsBlockLinearPixelsWhereTheTegraManualDoes) {
    const Case job = simple_case("rgba", "rgba", 32, 24, 0, 2);
    const std::string output = reference_output(job);
    const std::array<std::size_t, 3> places[] = {{0, 1, 16},   {4, 0, 32},  {0, 2, 64},    {8, 0, 256},
                                                 {15, 7, 508}, {0, 8, 512}, {16, 0, 1024}, {0, 16, 2048}};
    for (const auto [x, y, at] : places)
        EXPECT_EQ(output.substr(at, 4), job.sources.substr((y * 32 + x) * 4, 4));
}

void expect_reference(std::uint32_t count, bool may_be_refused,
                      const std::function<std::string(const Case&)>& run) {
    for (std::uint32_t seed = 0; seed < count; ++seed) {
        const Case job = random_case(seed, may_be_refused);
        ASSERT_EQ(first_difference(job, reference_output(job), run(job)), "");
    }
}

TEST(RandomJobs, OnTheCpu) { expect_reference(3000, true, cpu_output); }

TEST(RandomJobs, OnTheExecutor) {
    ExecutorRunner runner;
    std::array<int, kBuildCount> runs{};
    expect_reference(600, false, [&](const Case& job) {
        const Launch launch = tuned_launch(job.parsed());
        ++runs[launch.build];
        return runner.run(job, launch);
    });
    EXPECT_EQ(std::ranges::count(runs, 0), 0) << "a build has no job";
    int plain_runs = 0;
    expect_reference(200, false, [&](const Case& job) {
        const std::optional<Launch> launch = plain_launch(job.parsed());
        plain_runs += launch ? 1 : 0;
        return launch ? runner.run(job, *launch) : cpu_output(job);
    });
    EXPECT_GT(plain_runs, 20);
}

}  // namespace
}  // namespace whittle::vic
