// What the C interface refuses, and which build a job gets.
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "runners.hpp"

namespace whittle::vic {
namespace {

using testing::contains;
using Change = std::function<void(Case&)>;

Case changed(const Change& change) {
    Case job = simple_case("nv12", "rgba", 16, 16);
    change(job);
    job.bytes = encode(job.config);
    return job;
}

void expect_refusal(Case job, whittle_status status, const char* cause) {
    const std::string before = job.output;
    const whittle_vic_frame frame = job.frame();
    const whittle_result result = whittle_vic_compose(&frame, job.sources.data(), job.sources.size(),
                                                      job.output.data(), job.output.size());
    EXPECT_EQ(result.status, status) << cause;
    EXPECT_TRUE(contains(result.cause, cause));
    EXPECT_EQ(job.output, before);
}

TEST(Library, RefusesABadFrameAndWritesNothing) {
    const std::pair<Change, const char*> cases[] = {
        {[](Case& job) { job.sources.pop_back(); }, "do not fit"},
        {[](Case& job) { job.output.pop_back(); }, "do not fit"},
        {[](Case& job) { job.where.slots[0].offsets[1] = ~std::uint64_t{0}; }, "do not fit"},
        {[](Case& job) { job.where.slots[0].pointers[0] = job.sources.data(); }, "but no size"},
        {[](Case& job) { job.where.output.row_pitches[0] = 60; }, "less than a row"},
        {[](Case& job) { job.config.output.block_gobs = 64; }, "GOBs"},
        {[](Case& job) {
             job.config.target = {16, 0, 20, 4};
         },
         "outside the output"},
        {[](Case& job) { job.config.target.left = 16; }, "target rectangle is empty"},
        {[](Case& job) { job.where.slots[0].format = static_cast<whittle_vic_format>(2); },
         "format is unknown"},
        {[](Case& job) { job.config.slots[0]->source.top = 15 * kOne + 1; }, "is empty"},
        {[](Case& job) { job.config.slots[0]->destination.left = 20; }, "is empty"},
        {[](Case& job) { job.config.output.format = format_named("nv12"); }, "output planes overlap"},
    };
    for (const auto& [change, cause] : cases) expect_refusal(changed(change), WHITTLE_INVALID, cause);
    EXPECT_TRUE(contains(whittle_vic_compose(nullptr, nullptr, 0, nullptr, 0).cause, "null"));
}

TEST(Library, NamesAFeatureThatItLacks) {
    constexpr std::size_t kOutput = 16 * 8, kSlot = 144 * 8;
    const std::pair<std::size_t, const char*> bits[] = {
        {kOutput + 47, "regamma"},   {32 * 8 + 6, "pixel format"}, {32 * 8 + 12, "neither pitch"},
        {kSlot + 35, "panoramic"},   {kSlot + 171, "stereo"},      {kSlot + 183, "degamma"},
        {kSlot + 186, "compressed"}, {kSlot + 1151, "gamut"},      {kSlot + 1395, "masks"},
        {kSlot + 1, "noise"},        {kSlot + 2, "noise"},         {kSlot + 64, "noise"},
        {kSlot + 103, "detail"},
    };
    for (const auto& [bit, cause] : bits) {
        Case job = changed([](Case& each) { each.config.slots[1] = each.config.slots[0]; });
        job.bytes[bit / 8] ^= static_cast<std::uint8_t>(1 << bit % 8);
        const bool is_in_surface = bit / 8 / 16 == 2;
        expect_refusal(job, is_in_surface ? WHITTLE_INVALID : WHITTLE_UNIMPLEMENTED, cause);
    }
}

TEST(Library, SurvivesAnyBitOfTheStruct) {
    const Case whole = simple_case("nv12", "nv12", 16, 4);
    int composed = 0;
    for (std::size_t bit = 0; bit < (144 + 176) * 8; ++bit) {
        Case job = whole;
        job.bytes[bit / 8] ^= static_cast<std::uint8_t>(1 << bit % 8);
        try {
            job.config = {};
            const std::string actual = cpu_output(job);
            parse(job.bytes, job.config);
            EXPECT_EQ(actual, reference_output(job)) << bit;
            ++composed;
        } catch (const Error&) {
        }
    }
    EXPECT_GT(composed, 2000);
}

TEST(Library, SharesOneBufferUnlessPlanesOverlap) {
    Case job = simple_case("nv12", "rgba", 16, 16);
    std::string memory = job.sources + job.output;
    whittle_vic_frame frame = job.frame();
    const auto compose_at = [&](std::size_t at) {
        return whittle_vic_compose(&frame, memory.data(), memory.size(), &memory[at], job.output.size());
    };
    EXPECT_TRUE(contains(compose_at(job.sources.size() - 1).cause, "overlaps a source"));
    EXPECT_EQ(compose_at(job.sources.size()).status, WHITTLE_OK);
    EXPECT_EQ(memory, job.sources + reference_output(job));
}

TEST(Library, MeasuresPlanes) {
    Case job = simple_case("i420", "rgba", 21, 9, 0, 1);
    job.where.slots[0].row_pitches[2] = 100;
    const whittle_vic_frame frame = job.frame();
    whittle_vic_sizes sizes;
    ASSERT_EQ(whittle_vic_measure(&frame, &sizes).status, WHITTLE_OK);
    EXPECT_EQ(std::vector(sizes.slots[0], sizes.slots[0] + 3), (std::vector<std::uint64_t>{189, 55, 411}));
    EXPECT_EQ(sizes.slots[1][0], 0U);
    EXPECT_EQ(sizes.output[0], 3 * 512 + 32 + 4U);  // the second unit of the fourth GOB
}

TEST(Plan, SaysWhyNoShaderCan) {
    const Case job = simple_case("rgba", "rgba", 3, 3);
    Plan plan;
    const whittle_result result = make_plan(job.parsed(), 1, plan);
    EXPECT_EQ(result.status, WHITTLE_UNSUPPORTED);
    EXPECT_TRUE(contains(result.cause, "last 16 bytes"));
}

TEST(Plan, GivesTheGeneralBuildWhatTheOthersAssumeAway) {
    const Change changes[] = {
        [](Case& job) {
            job.config.matrix = {{{{0, 0, 0, 1 << 18}}}, 15};
        },
        [](Case& job) { job = simple_case("nv12", "nv12", 32, 15); },
        [](Case& job) { job.output.resize(2048), job.where.output.offsets[0] = 2; },
        [](Case& job) {
            job.output.resize(2048), job.where.output.offsets[0] = 8, job.config.output.block_gobs = 1;
        },
    };
    ExecutorRunner runner;
    for (const Change& change : changes) {
        const Case job = changed(change);
        const Launch launch = tuned_launch(job.parsed());
        EXPECT_EQ(launch.build, kGeneral);
        EXPECT_EQ(runner.run(job, launch), reference_output(job));
    }
}

TEST(Plan, GivesUsualFramesTheFastestBuild) {
    for (const char* to : {"rgba", "nv12"}) {
        for (const std::uint32_t gobs : {0U, 16U})
            EXPECT_EQ(tuned_launch(simple_case("nv12", to, 1920, 1080, gobs, gobs).parsed()).build,
                      to[0] == 'n' ? kMoveWhole
                      : gobs != 0  ? kInterleaved
                                   : kAligned);
    }
}

void expect_a_whole_job_or_nothing(kernels::Gpu& gpu, DeviceRunner& runner) {
    const Case job = simple_case("nv12", "rgba", 16, 16);
    std::string bytes = job.sources + job.output;
    const kernels::Buffer memory = gpu.upload(bytes);
    const kernels::Buffer uniforms = gpu.host_buffer(WHITTLE_VIC_UNIFORM_SIZE);
    vulkan::Objects pool(gpu.context());
    whittle_vic_frame frame = job.frame();
    whittle_vic_job given{&frame,
                          gpu.sets(pool, whittle_vic_set_layout(runner.compositor()), 1)[0],
                          memory.handle,
                          memory.size,
                          memory.handle,
                          memory.size,
                          nullptr,
                          uniforms.handle,
                          0};
    const auto record = [&] { return whittle_vic_record(runner.compositor(), gpu.commands(), &given); };
    EXPECT_TRUE(contains(record().cause, "lacks"));
    given.uniform_bytes = uniforms.bytes;
    EXPECT_TRUE(contains(record().cause, "overlaps a source"));
    given.output_size = frame.output.offsets[0] = std::uint64_t{1} << 40;
    EXPECT_TRUE(contains(record().cause, "do not fit"));
    frame.output.offsets[0] = job.sources.size() + 2;
    given.output_size = memory.size + 2;
    EXPECT_EQ(record().status, WHITTLE_UNSUPPORTED);
    gpu.download(memory, bytes);
    EXPECT_EQ(bytes, job.sources + job.output);

    frame.output.offsets[0] = job.sources.size();
    EXPECT_EQ(record().status, WHITTLE_OK);
    gpu.download(memory, bytes);
    EXPECT_EQ(bytes, job.sources + reference_output(job));
}

using LibraryOnDevice = testing::OnDevice;

// They are one test, since a software device is slow to compile the builds.
TEST_F(LibraryOnDevice, RecordsAWholeJobOrNothingAndRunsRandomJobs) {
    kernels::Gpu gpu;
    DeviceRunner runner(gpu);
    expect_a_whole_job_or_nothing(gpu, runner);
    for (std::uint32_t seed = 0; seed < 500; ++seed) {
        const Case job = random_case(seed);
        ASSERT_EQ(first_difference(job, reference_output(job), runner.run(job)), "");
    }
}

}  // namespace
}  // namespace whittle::vic
