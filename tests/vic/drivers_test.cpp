// Configurations as open drivers and emulators write them, field by field, and the pictures that those
// expect.
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "runners.hpp"

namespace whittle::vic {
namespace {

using namespace std::string_literals;
using kernels::require;

/// What libdrm's tests and FFmpeg write to copy a pitch-linear surface: no factor, and a constant, full
/// alpha.
class Copy {
public:
    Copy(std::uint32_t format, std::uint32_t width, std::uint32_t height) {
        for (const std::size_t surface : {32U, 144U + 64}) {
            set(surface, 0, 7, format);
            for (const std::size_t bit : {32U, 64U}) set(surface, bit, 28, (width - 1) | (height - 1) << 14);
            set(surface, 96, 28, (width - 1) / 2 | (height - 1) / 2 << 14);
        }
        set(16, 80, 14, width - 1).set(16, 112, 14, height - 1);
        slot(0, 1, 1).slot(8, 1, 1).slot(138, 10, 1023).slot(160, 10, 1023).slot(170, 1, 1);
        slot(288, 30, (width - 1) << 16)
            .slot(352, 30, (height - 1) << 16)
            .slot(400, 14, width - 1)
            .slot(432, 14, height - 1);
        frame.config = bytes_.data();
    }
    Copy(const Copy&) = delete;
    Copy& operator=(const Copy&) = delete;

    Copy& set(std::size_t part, std::size_t bit, std::size_t width, std::uint32_t value) {
        for (std::size_t i = 0, at = part * 8 + bit; i < width; ++i, ++at)
            bytes_[at / 8] =
                static_cast<std::uint8_t>((bytes_[at / 8] & ~(1U << at % 8)) | (value >> i & 1) << at % 8);
        return *this;
    }
    Copy& slot(std::size_t bit, std::size_t width, std::uint32_t value) {
        return set(144, bit, width, value);
    }
    /// The output, its target and the slot's destination.
    Copy& output_height(std::uint32_t height) {
        return set(32, 46, 14, height - 1).set(16, 112, 14, height - 1).slot(432, 14, height - 1);
    }

    std::string run(const std::string& source, std::size_t size) const {
        std::string output(size, '.');
        require(whittle_vic_compose(&frame, source.data(), source.size(), output.data(), output.size()));
        return output;
    }

    whittle_vic_frame frame{.row_alignment = 1};

private:
    ConfigBytes bytes_{};
};

constexpr std::uint32_t kL8 = 1, kR5G6B5 = 10, kA8R8G8B8 = 32, kNv12 = 68;

TEST(Drivers, RowsAreRoundedUpTo256Bytes) {
    Copy copy(kL8, 854, 2);
    copy.frame.row_alignment = 0;
    const std::string source = random_bytes(2048, 1), gap(170, '.');
    EXPECT_EQ(copy.run(source, 2048), source.substr(0, 854) + gap + source.substr(1024, 854) + gap);
    copy.frame.row_alignment = 16;
    EXPECT_EQ(copy.run(source, 2048).substr(854, 11), ".........." + source.substr(864, 1));
}

TEST(Drivers, FactorsCountOnlyInTheCompositedMode) {
    Copy copy(kA8R8G8B8, 1, 1);
    const std::string pixel = "\xC8\x64\x00\x66"s;
    copy.set(144 + 160, 32, 16, 0x3354);  // zero of the source and of what is below
    EXPECT_EQ(copy.run(pixel, 4), "\xC8\x64\x00\xFF"s);
    EXPECT_EQ(copy.slot(160, 10, 512).run(pixel, 4), "\x64\x32\x00\xFF"s);  // a fade
    EXPECT_EQ(copy.slot(170, 1, 0).run(pixel, 4), "\x28\x14\x00\xFF"s);     // times the pixel's 0.4
    EXPECT_EQ(copy.set(16, 0, 3, 2).run(pixel, 4), "\x28\x14\x00."s);       // the output keeps its alpha
    EXPECT_EQ(copy.set(16, 0, 3, 4).run(pixel, 4), "\0\0\0\0"s);
}

TEST(Drivers, FfmpegMovesTenBitPlanesAsRgbWithNoLoss) {
    const std::string source = random_bytes(256 * 64 * 4, 1);
    EXPECT_TRUE(Copy(kR5G6B5, 512, 64).run(source, source.size()) == source);
    EXPECT_TRUE(Copy(kA8R8G8B8, 256, 64).set(16, 0, 3, 3).run(source, source.size()) == source);
}

TEST(Drivers, LibdrmFlipsRows) { EXPECT_EQ(Copy(kL8, 2, 3).set(16, 49, 1, 1).run("abcdef", 6), "efcdab"); }

TEST(Drivers, RectanglesAreClippedToTheirSurfaces) {
    Copy copy(kL8, 2, 2);
    copy.slot(352, 30, 7 << 16).output_height(8).set(32, 46, 14, 2).set(16, 16, 10, '-' * 4);
    EXPECT_EQ(copy.run("abcd", 8), "abcd--..");
}

TEST(Drivers, FieldsAreBobbedAndWovenAsRyujinxDoes) {
    Copy field(kL8, 1, 2);
    field.frame.previous[0].offsets[0] = 2;
    field.output_height(4).slot(16, 4, 3).slot(104, 4, 1);
    EXPECT_EQ(field.run("abAB", 4), "aabb");  // with a source rectangle of the field's rows
    EXPECT_EQ(field.slot(352, 30, 3 << 16).run("abAB", 4), "aabb");
    EXPECT_EQ(field.slot(104, 4, 0).slot(9, 1, 1).run("abAB", 4), "aAbB");
    EXPECT_EQ(field.slot(16, 4, 4).run("abAB", 4), "AaBb");
    // Eden holds the whole frame.
    field.frame.slots[0].has_both_fields = 1;
    field.frame.slots[0].height = 4;
    EXPECT_EQ(field.slot(104, 4, 1).run("abcd", 4), "bbdd");

    Copy frame(kL8, 1, 4);
    EXPECT_EQ(frame.slot(16, 4, 1).run("abcd", 4), "abcd");
    EXPECT_EQ(frame.slot(104, 4, 2).run("abcd", 4), "bbdd");
    EXPECT_EQ(frame.slot(6, 1, 1).run("abcd", 4), "aacc");
    EXPECT_EQ(frame.slot(16, 4, 2).run("abcd", 4), "bbdd");
}

/// The struct says block-linear NV12, and the host has three linear planes.
struct HostPlanes {
    HostPlanes() {
        copy.set(144 + 64, 11, 8, 0x11);
        copy.frame.output.offsets[1] = 8;
        copy.frame.slots[0] = {{0, 0, 1},
                               {6, 9, 9},
                               WHITTLE_VIC_I420,
                               {WHITTLE_VIC_LINEAR, WHITTLE_VIC_LINEAR, WHITTLE_VIC_LINEAR}};
        for (std::size_t i = 0; i < 3; ++i) {
            planes[i].resize(16);
            copy.frame.slots[0].sizes[i] = 16;
        }
    }

    Copy copy{kNv12, 4, 2};
    std::string planes[3] = {"abcd--efgh", "uU", "-vV"};
    std::string expected = "abcdefghuvUV....";
};

TEST(Drivers, EachPlaneMayHaveItsOwnPointer) {
    HostPlanes host;
    EXPECT_THROW(host.copy.run("", 16), Error);
    for (std::size_t i = 0; i < 3; ++i) host.copy.frame.slots[0].pointers[i] = host.planes[i].data();
    EXPECT_EQ(host.copy.run("", 16), host.expected);
}

using DriversOnDevice = testing::OnDevice;

TEST_F(DriversOnDevice, EachPlaneMayHaveItsOwnBuffer) {
    kernels::Gpu gpu;
    HostPlanes host;
    const kernels::Buffer planes[] = {gpu.upload(host.planes[0]), gpu.upload(host.planes[1]),
                                      gpu.upload(host.planes[2])};
    for (std::size_t i = 0; i < 3; ++i) host.copy.frame.slots[0].buffers[i] = planes[i].handle;
    Config config;
    using Bytes = std::span<const std::uint8_t, WHITTLE_VIC_CONFIG_SIZE>;
    require(parse(Bytes(static_cast<const std::uint8_t*>(host.copy.frame.config), Bytes::extent), config));

    Compositor compositor;
    require(compositor.open(gpu.handles(), 3));
    vulkan::Objects pool(gpu.context());
    const kernels::Buffer uniforms = gpu.host_buffer(WHITTLE_VIC_UNIFORM_SIZE);
    // The second time, a slot behind it has its luma in another buffer, which only the general build can
    // follow.
    for (const Build build : {kUnalignedYuv, kGeneral}) {
        std::string bytes(16, '.');
        const kernels::Buffer output = gpu.upload(bytes);
        const whittle_vic_job job{&host.copy.frame,
                                  gpu.sets(pool, compositor.set_layout(), 1)[0],
                                  VK_NULL_HANDLE,
                                  0,
                                  output.handle,
                                  output.size,
                                  uniforms.bytes,
                                  uniforms.handle,
                                  0};
        Plan plan;
        require(compositor.plan(config, job, plan));
        EXPECT_EQ(plan.build, build);
        require(compositor.prepare(plan.build));
        require(compositor.record(gpu.commands(), plan, job));
        gpu.download(output, bytes);
        EXPECT_EQ(bytes, host.expected);
        config.slots[1] = config.slots[0];
        host.copy.frame.slots[1] = host.copy.frame.slots[0];
        host.copy.frame.slots[0].buffers[0] = planes[2].handle;
    }
}

TEST(Builder, WritesAStructThatComposesItsScene) {
    whittle_vic_scene scene{};
    scene.output = {WHITTLE_VIC_BGRA, 4, 1, 0, {}, {}};
    scene.background[1] = scene.background[3] = 255;
    scene.flip_x = 1;
    scene.clear_rects[2] = {0, 0, 1, 1};
    whittle_vic_slot& slot = scene.slots[3];
    slot.picture = {WHITTLE_VIC_GRAY, 4, 1, 0, {}, {}};
    slot.blend = WHITTLE_VIC_OVER;
    slot.fade = 51;
    slot.clear_mask = 4;
    slot.has_key = 1;
    slot.key_low = slot.key_high = 100;
    ConfigBytes bytes;
    require(whittle_vic_build(&scene, bytes.data()));
    const whittle_vic_frame frame{.config = bytes.data()};
    std::string output(16, '.');
    require(whittle_vic_compose(&frame, "\xEB\xEB\x64\x10", 4, output.data(), output.size()));
    // 0.8 of black, the key, 0.8 of white and the clear rectangle, over green.
    EXPECT_EQ(output, "\0\x33\0\xFF\0\xFF\0\xFF\xCC\xFF\xCC\xFF\0\xFF\0\xFF"s);

    const ConfigBytes before = bytes;
    slot.clear_mask = 1;
    EXPECT_STREQ(whittle_vic_build(&scene, bytes.data()).cause,
                 "a slot's clear mask names an empty rectangle");
    slot.clear_mask = 0;
    slot.key_low = 101;
    EXPECT_STREQ(whittle_vic_build(&scene, bytes.data()).cause, "a key's low end is above its high end");
    slot.key_low = 0;
    slot.destination = {16384, 0, 1, 1};
    EXPECT_STREQ(whittle_vic_build(&scene, bytes.data()).cause, "a rectangle passes 16384");
    scene.output.format = WHITTLE_VIC_P010;
    EXPECT_TRUE(testing::contains(whittle_vic_build(&scene, bytes.data()).cause, "no such pixel format"));
    EXPECT_EQ(bytes, before);
}

}  // namespace
}  // namespace whittle::vic
