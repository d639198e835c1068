// whittle vic
#include "cases.hpp"
#include "common/device.hpp"
#include "common/scratch.hpp"
#include "support/png.hpp"

namespace whittle::vic {
namespace {

using testing::contains;
using testing::Ran;
using testing::Scratch;

std::string job_text(const std::string& output, const std::string& slots, const std::string& more = "") {
    return R"({"version": 1, "output": {)" + output + R"(}, "slots": [)" + slots + "]" + more + "}";
}

/// Returns the output file.
std::string compose(const Scratch& scratch, const std::string& job, const std::string& output = "out.raw") {
    scratch.write("job.json", job);
    const Ran ran = scratch.whittle("vic job.json --on cpu -o " + output);
    EXPECT_EQ(ran.status, 0);
    EXPECT_EQ(ran.err, "");
    return ran.status == 0 ? scratch.read(output) : "";
}

void expect_smallest_job(const std::string& flags) {
    const Scratch scratch;
    const std::string source = random_bytes(640 * 360 * 4, 1);
    scratch.write("jobs/a.raw", source);
    scratch.write(
        "jobs/job.json",
        R"({"version": 1, "output": {"format": "rgba", "size": [1280, 720]}, "background": [0, 0, 0, 255],
                      "slots": [{"file": "a.raw", "format": "rgba", "size": [640, 360], "at": [17, 9]}]})");
    std::string expected;
    for (int i = 0; i < 1280 * 720; ++i) expected.append("\0\0\0\xFF", 4);
    for (std::size_t y = 0; y < 360; ++y)
        expected.replace(((y + 9) * 1280 + 17) * 4, 2560, source, y * 2560, 2560);
    const Ran ran = scratch.whittle("vic jobs/job.json -o out.raw" + flags);
    ASSERT_EQ(ran.status, 0) << ran.err;
    EXPECT_EQ(ran.err, "");
    EXPECT_TRUE(scratch.read("out.raw") == expected);
}

TEST(Command, ComposesTheSmallestJob) { expect_smallest_job(""); }

TEST(Command, ClipsScalesAndBlendsSlotsInOrder) {
    const Scratch scratch;
    scratch.write("a.raw", "aaaAbbbBcccC");
    const std::string file = R"({"file": "a.raw", "format": "rgba", "size": [3, 1], )";
    EXPECT_EQ(
        compose(scratch,
                job_text(
                    R"("format": "argb", "size": [8, 1])",
                    file + R"("at": [-1, 0]},)" + file +
                        R"("at": [1, 0], "source": [0, 0, 2, 1], "scale_to": [4, 1], "filter": "nearest"},)" +
                        file + R"("at": [6, 0], "alpha": 255, "blend": "over", "opacity": 0})",
                    R"(, "background": [46, 46, 46, 33], "target": [0, 0, 7, 1])")),
        std::string("BbbbAaaaAaaaBbbbBbbb!...!...\0\0\0\0", 32));
}

TEST(Command, TakesLayoutsAndMatrices) {
    const Scratch scratch;
    scratch.write("a.raw", "UV..ab.cd");
    EXPECT_EQ(
        compose(scratch, job_text(R"("format": "rgbx", "size": [2, 2], "pitches": [12])",
                                  R"({"file": "a.raw", "format": "nv12", "size": [2, 2], "pitches": [3, 0],
                                            "offsets": [4, 0], "clamp": [0, 396], "matrix":
                                            {"rows": [[512, 0, 0, 0], [0, 0, 512, 0], [0, 512, 0, 2048]], "shift": 1}})")),
        std::string("aVW\xFF"
                    "bVW\xFF\0\0\0\0"
                    "cVW\xFF"
                    "cVW\xFF\0\0\0\0",
                    24));
}

TEST(Command, ReadsAndWritesPngAndY4m) {
    const Scratch scratch;
    const std::string header = "YUV4MPEG2 W2 H2 F30000:1001 Ip A1:1 C420jpeg XCOLORRANGE=LIMITED\n";
    // The red and the blue of BT.601's colour bars.
    const std::string video = header + "FRAME\nQQQQ\x5A\xF0" + "FRAME\n))))\xF0\x6E";
    scratch.write("a.y4m", video);
    const std::string yuv = R"("format": "nv21", "size": [2, 2])";
    EXPECT_EQ(compose(scratch, job_text(yuv, R"({"file": "a.y4m"})"), "out.y4m"), video);
    EXPECT_EQ(compose(scratch, job_text(yuv, R"({"file": "a.y4m"})")), "QQQQ\xF0\x5A))))\x6E\xF0");
    const Picture blue = decode_png(
        compose(scratch, job_text(R"("format": "bgra", "size": [2, 2])", R"({"file": "a.y4m", "frame": 1})"),
                "blue.png"));
    EXPECT_EQ(std::vector(blue.rgba.begin(), blue.rgba.begin() + 4),
              (std::vector<std::uint8_t>{0, 0, 255, 255}));
    EXPECT_EQ(compose(scratch, job_text(yuv, R"({"file": "blue.png"})")), "))))\x6E\xF0");
    EXPECT_EQ(
        compose(scratch, job_text(yuv + R"(, "standard": "bt709")", "", R"(, "background": [255, 0, 0])")),
        "????\xF0\x66");
}

TEST(Command, TakesAndGivesTheSitingOfAY4m) {
    const Scratch scratch;
    const auto scaled = [&](const std::string& chroma, const std::string& more) {
        scratch.write("a.y4m",
                      "YUV4MPEG2 W4 H4 C" + chroma + "\nFRAME\n" + std::string(16, 'a') + "0z0z00zz");
        return compose(scratch, job_text(R"("format": "i444", "size": [8, 8])",
                                         R"({"file": "a.y4m", "scale_to": [8, 8])" + more + "}"));
    };
    EXPECT_EQ(scaled("420mpeg2", ""), scaled("420jpeg", R"(, "siting": ["left", "centre"])"));
    EXPECT_EQ(scaled("420paldv", ""), scaled("420jpeg", R"(, "siting": ["left", "top"])"));
    EXPECT_NE(scaled("420mpeg2", ""), scaled("420jpeg", ""));
    const std::string left = R"("format": "nv12", "size": [2, 2], "siting": ["left", "centre"])";
    EXPECT_TRUE(contains(compose(scratch, job_text(left, ""), "out.y4m"), " C420mpeg2 "));
}

TEST(Command, WhiteIsWhiteInTenBits) {
    const Scratch scratch;
    const std::string white(4, '\xFF');
    scratch.write("rgba.raw", white);
    scratch.write("a2bgr10.raw", white);
    scratch.write("gray.raw", "\xEB");
    for (const char* format : {"rgba", "a2bgr10", "gray"}) {
        const std::string slot =
            std::string(R"({"size": [1, 1], "file": ")") + format + R"(.raw", "format": ")" + format + "\"}";
        for (const char* output :
             {R"("format": "a2bgr10", "size": [1, 1])", R"("format": "rgba", "size": [1, 1])"})
            EXPECT_EQ(compose(scratch, job_text(output, slot)), white) << format << " to " << output;
    }
}

TEST(Command, RunsABinaryStruct) {
    const Scratch scratch;
    Case job = simple_case("nv12", "bgra", 70, 20, 2, 4);
    std::swap(job.config.slots[0], job.config.slots[5]);
    std::swap(job.where.slots[0], job.where.slots[5]);
    const ConfigBytes bytes = encode(job.config);
    scratch.write("config.bin", std::string(bytes.begin(), bytes.end()));
    scratch.write("a.raw", job.sources);
    EXPECT_TRUE(compose(scratch, R"({"version": 1, "config": "config.bin", "slots": [{"file": "a.raw"}]})") ==
                reference_output(job));
}

TEST(Command, KeepsPackedRowsForAStructUnlessItIsGivenAnAlignment) {
    const Scratch scratch;
    const ConfigBytes bytes = encode(simple_case("gray", "gray", 3, 2).config);
    scratch.write("config.bin", std::string(bytes.begin(), bytes.end()));
    const std::string job = R"({"version": 1, "config": "config.bin", "slots": [{"file": "a.raw"}])";
    scratch.write("a.raw", "abcdef");
    EXPECT_EQ(compose(scratch, job + "}"), "abcdef");
    const std::string guests = "abc" + std::string(253, '\0') + "def" + std::string(253, '\0');
    scratch.write("a.raw", guests);
    EXPECT_EQ(compose(scratch, job + "}"), guests.substr(0, 6));
    EXPECT_EQ(compose(scratch, job + R"(, "row_alignment": 256})"), guests);
}

TEST(Command, TurnsBobsKeysAndClears) {
    const Scratch scratch;
    scratch.write("a.y4m", "YUV4MPEG2 W3 H2 It Cmono\nFRAME\nabcdef");
    const auto with = [&](const std::string& size, const std::string& slot, const std::string& more = "") {
        return compose(scratch, job_text(R"("format": "gray", "size": )" + size,
                                         R"({"file": "a.y4m")" + slot + "}", more));
    };
    EXPECT_EQ(with("[2, 3]", "", R"(, "flip": "y", "transpose": true)"), "daebfc");
    EXPECT_EQ(with("[3, 2]", R"(, "fields": "bottom")"), "defdef");
    EXPECT_EQ(with("[3, 2]", R"(, "luma_key": [98, 99], "clear": [[2, 1, 1, 1]])"), "a\020\020de\020");
    EXPECT_EQ(with("[3, 2]",
                   R"(, "blend": {"source": "k1", "below": "1", "source_alpha": "0", "below_alpha": "1"})"),
              "qrstuv");
}

TEST(Command, NamesThePlaceAndCauseOfAnErrorAndWritesNothing) {
    const Scratch scratch;
    scratch.write("a.raw", std::string(16, 'a'));
    scratch.write("bad.png", "\x89PNG");
    scratch.write("cut.y4m", "YUV4MPEG2 W2 H2\nFRAME\n12345");
    scratch.write("deep.y4m", "YUV4MPEG2 W2 H2 C411\nFRAME\n123456123456");
    scratch.write("out.raw", "old");
    const std::string output = R"("format": "rgba", "size": [2, 2])";
    const auto slot = [&](const std::string& more) {
        return job_text(output, R"({"file": "a.raw", )" + output + more + "}");
    };
    const std::pair<std::string, const char*> cases[] = {
        {"{\n  \"version\": 1,\n}", "job.json:3:1: error: not JSON"},
        {"[]", "expected an object"},
        {std::string(1000, '['), "nested too deeply"},
        {"{}", "the key \"version\" is missing"},
        {R"({"version": 2, "new": 1})", "version: only version 1"},
        {R"({"version": 1e999})", "overflow"},
        {R"({"version": 1, "config": "a.raw"})", "config: the file has 16 bytes"},
        {job_text(R"("format": "y411", "size": [2, 2])", ""), "output.format: expected one of rgba,"},
        {job_text(R"("format": "rgba", "size": [0, 2])", ""),
         "output.size[0]: expected a number from 1 to 16384, not 0"},
        {job_text(output + R"(, "block_gobs": 3)", ""), "output: a block must be"},
        {job_text(output + R"(, "pitches": [1073741824])", ""), "larger than 1 GiB"},
        {job_text(R"("format": "nv12", "size": [2, 2], "offsets": [0, 3])", ""), "planes overlap"},
        {job_text(output, "", R"(, "target": [1, 0, 2, 2])"), "target: the rectangle is outside"},
        {job_text(output, "1,2,3,4,5,6,7,8,9"), "slots: expected a list of 0 to 8"},
        {job_text(output, R"({"file": "none.raw"})"), "slots[0].file: none.raw"},
        {job_text(output, R"({"file": "bad.png"})"), "slots[0].file: not a PNG"},
        {job_text(output, R"({"file": "cut.y4m"})"), "frame 0 of the Y4M is cut short"},
        {slot(R"(, "alfa": 1)"), "slots[0]: the key \"alfa\" is not one of file,"},
        {slot(R"(, "size": [1, 1])"), "\"size\" twice"},
        {slot(R"(, "at": [0.5, 0])"), "slots[0].at[0]: expected a whole number"},
        {slot(R"(, "source": [0.5, 0, 2, 2])"), "slots[0].source: the rectangle is outside"},
        {slot(R"(, "offsets": [1])"), "slots[0]: a plane is outside its file"},
        {slot(R"(, "opacity": 1)"), "slots[0].opacity: it needs"},
        {slot(R"(, "range": "full")"), "slots[0].range: only a YUV"},
    };
    for (const auto& [job, message] : cases) {
        scratch.write("job.json", job);
        const Ran ran = scratch.whittle("vic job.json -o out.raw");
        EXPECT_EQ(ran.status, 1) << job;
        EXPECT_TRUE(ran.err.starts_with("job.json:")) << ran.err;
        EXPECT_TRUE(contains(ran.err, message));
    }
    scratch.write("job.json", job_text(output, R"({"file": "deep.y4m"})"));
    const Ran deep = scratch.whittle("vic job.json -o out.raw");
    EXPECT_EQ(deep.status, 3);
    EXPECT_TRUE(contains(deep.err, "format is C411"));
    EXPECT_EQ(scratch.read("out.raw"), "old");

    scratch.write("job.json", slot(""));
    EXPECT_TRUE(contains(scratch.whittle("vic job.json -o out.y4m").err, "a Y4M file cannot hold rgba"));
    EXPECT_EQ(scratch.whittle("vic job.json -o a.raw").status, 2);
    EXPECT_EQ(scratch.whittle("vic job.json").status, 2);
    EXPECT_EQ(scratch.whittle("vic job.json -o out.raw --device no-such-device").status, 3);
}

using CommandOnDevice = testing::OnDevice;

TEST_F(CommandOnDevice, ComposesTheSmallestJob) { expect_smallest_job(" --on vulkan"); }

TEST_F(CommandOnDevice, ComposesATargetWithAnOddEdge) {
    const Scratch scratch;
    scratch.write("job.json", job_text(R"("format": "i420", "size": [1, 1])", ""));
    const Ran ran = scratch.whittle("vic job.json -o - --on vulkan");
    EXPECT_EQ(ran.out, "\x10\x80\x80");
    EXPECT_EQ(ran.err, "");
}

}  // namespace
}  // namespace whittle::vic
