// <whittle/filter.glsl> against each filter's definition, on noise of black and white texels.
#include "check/random.hpp"
#include "common/device.hpp"
#include "exec/program.hpp"
#include "glsl/compile.hpp"

#include <cmath>
#include <cstring>
#include <iostream>

namespace whittle {
namespace {

constexpr int kSide = 64;
constexpr std::uint32_t kPoints = 16384;
using Point = std::array<float, 4>;

struct Filter {
    std::string call;
    std::size_t fetches;
    double (*kernel)(double);
    int radius;    ///< of a pass along x; 0 for a bicubic filter
    double limit;  ///< of the error under 8-bit weights, in 255ths
};

double bspline(double x) { return x < 1 ? (4 - 6 * x * x + 3 * x * x * x) / 6 : std::pow(2 - x, 3) / 6; }
double catmull_rom(double x) {
    return x < 1 ? 1.5 * x * x * x - 2.5 * x * x + 1 : -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2;
}

// A weight is off by 1/512 at most along each axis. The limits are that, times the sum of the fetches'
// factors.
const Filter kFilters[] = {
    {"whittle_bspline(image, uv, vec2(64))", 4, bspline, 0, 1},
    {"whittle_catmull_rom(image, uv, vec2(64))", 8, catmull_rom, 0, 1.9},
    {"whittle_gaussian(image, uv, vec2(1.0 / 64, 0), 2.0, 5)", 6,
     [](double x) { return std::exp(-x * x / 8); }, 5, 0.5},
    {"whittle_gaussian(image, uv, vec2(1.0 / 64, 0), 0.05, 4)", 5,
     [](double x) { return std::exp(-x * x * 200); }, 4, 0.5},
    {"whittle_box(image, uv, vec2(1.0 / 64, 0), 4)", 5, [](double) { return 1.0; }, 4, 0.001},
};

constexpr const char* kEightBits = R"(
vec4 fetch(sampler2D image, vec2 uv) {
    vec2 at = round((uv * 64.0 - 0.5) * 256.0) / 256.0, f = fract(at);
    ivec2 a = ivec2(floor(at)) & 63, b = a + 1 & 63;
    return mix(mix(texelFetch(image, a, 0), texelFetch(image, ivec2(b.x, a.y), 0), f.x),
               mix(texelFetch(image, ivec2(a.x, b.y), 0), texelFetch(image, b, 0), f.x), f.y);
}
#define textureLod(image, uv, level) fetch(image, uv)
)";

class Trial {
public:
    Trial(const Filter& filter, const std::string& prelude) : filter_(filter) {
        const glsl::Result compiled =
            glsl::compile("#version 450\n#extension GL_GOOGLE_include_directive : require\n" + prelude + R"(
            #include <whittle/filter.glsl>
            layout(local_size_x = 64) in;
            layout(binding = 0) uniform sampler2D image;
            layout(binding = 1) buffer Points { vec4 points[]; };
            void main() {
                vec2 uv = points[gl_GlobalInvocationID.x].xy;
                points[gl_GlobalInvocationID.x] = )" +
                              filter.call + ";\n}\n",
                          "filter.comp");
        if (!compiled.ok()) throw Error(compiled.diagnostics.back());
        words_ = compiled.words;
        check::Random random(1);
        for (std::uint8_t& channel : texels_) channel = random.percent(50) ? 255 : 0;
        // One coordinate in eight is at the centre of a texel, where some weights vanish.
        for (Point& point : points_) {
            for (float& axis : point) {
                axis = static_cast<float>(random.below(kSide)) + 0.5F;
                if (filter.radius == 0 && random.below(8) != 0)
                    axis += static_cast<float>(random.below(65536)) / 65536;
                axis /= kSide;
            }
        }
    }

    workload::Bytes on_executor() {
        workload::Bytes bytes = point_bytes();
        exec::Resources resources;
        resources.bindings[{0, 0}] = {
            {{texels_, {}}, {workload::Channel::Unorm, 4, 1, {kSide, kSide, 1}}, {true, true}}};
        resources.bindings[{0, 1}] = {{{bytes, {}}, {}, {}}};
        EXPECT_TRUE(exec::Program(words_, "main").dispatch(resources, {kPoints / 64, 1, 1}).faults.empty());
        return bytes;
    }

    workload::Bytes on(const vulkan::Device& device) const {
        constexpr std::uint32_t kBytes = kPoints * sizeof(Point);
        workload::Resource image{
            workload::Descriptor::CombinedImageSampler, kSide * kSide * 4, 0,     kSide * kSide * 4,
            workload::find_format("R8G8B8A8_UNORM"),    spirv::Dim::Dim2D, false, {kSide, kSide, 1}};
        image.sampler = {true, true};
        vulkan::Session session(device, {{image, {workload::Descriptor::StorageBuffer, kBytes, 0, kBytes}},
                                         {{0, 0, {0}}, {0, 1, {1}}}});
        return session.run(session.load(words_), {{texels_, point_bytes()}, {}, {kPoints / 64, 1, 1}})[1];
    }

    /// The largest, in 255ths.
    double error(const workload::Bytes& bytes) const {
        std::vector<Point> results(kPoints);
        std::memcpy(results.data(), bytes.data(), bytes.size());
        double largest = 0;
        for (std::size_t i = 0; i < 4 * results.size(); ++i) {
            const double error = std::abs(255.0 * results[i / 4][i % 4] - expected(points_[i / 4], i % 4));
            largest = std::isnan(error) ? HUGE_VAL : std::max(largest, error);
        }
        return largest;
    }

private:
    workload::Bytes point_bytes() const {
        workload::Bytes bytes(kPoints * sizeof(Point));
        std::memcpy(bytes.data(), points_.data(), bytes.size());
        return bytes;
    }

    double expected(const Point& point, std::size_t channel) const {
        const double u = point[0] * double{kSide} - 0.5;
        const double v = point[1] * double{kSide} - 0.5;
        const int radius = filter_.radius;
        double sum = 0;
        double total = 0;
        for (int row = radius == 0 ? -1 : 0; row <= (radius == 0 ? 2 : 0); ++row) {
            for (int column = radius == 0 ? -1 : -radius; column <= (radius == 0 ? 2 : radius); ++column) {
                const int x = static_cast<int>(std::floor(u)) + column;
                const int y = static_cast<int>(std::floor(v)) + row;
                const double weight = filter_.kernel(std::abs(x - u)) * filter_.kernel(std::abs(y - v));
                sum += weight * texels_[static_cast<std::size_t>((y & 63) * kSide + (x & 63)) * 4 + channel];
                total += weight;
            }
        }
        return sum / total;
    }

    const Filter& filter_;
    spirv::Words words_;
    workload::Bytes texels_ = workload::Bytes(std::size_t{kSide} * kSide * 4);
    std::vector<Point> points_ = std::vector<Point>(kPoints);
};

void expect_error(const Filter& filter, const std::string& where, double error, double limit) {
    std::cout << filter.call << ", " << where << ": " << error << " of 255\n";
    EXPECT_LT(error, limit) << filter.call;
}

TEST(Filters, MeetTheirDefinitionsUnderExactWeights) {
    for (const Filter& filter : kFilters) {
        Trial trial(filter, "");
        expect_error(filter, "exact weights", trial.error(trial.on_executor()), 0.01);
    }
}

TEST(Filters, StayWithinTheirBoundsUnderEightBitWeights) {
    for (const Filter& filter : kFilters) {
        Trial trial(filter, kEightBits);
        expect_error(filter, "8-bit weights", trial.error(trial.on_executor()), filter.limit);
    }
}

TEST(Filters, MakeAsManyFetchesAsTheySay) {
    for (Filter filter : kFilters) {
        filter.call.insert(0, "0.0 * ").append(" + fetches");
        float count = 0;
        const workload::Bytes bytes =
            Trial(filter, "float fetches = 0.0;\n#define textureLod(a, b, c) vec4(++fetches)").on_executor();
        std::memcpy(&count, bytes.data(), sizeof(count));
        EXPECT_EQ(count, static_cast<float>(filter.fetches)) << filter.call;
    }
}

using FiltersOnDevice = testing::OnDevice;

// A device may truncate its weights, and round what it has filtered to 8 bits.
TEST_F(FiltersOnDevice, StayClose) {
    for (const Filter& filter : kFilters) {
        const Trial trial(filter, "");
        expect_error(filter, device().name(), trial.error(trial.on(device())), 2 * filter.limit + 2);
    }
}

}  // namespace
}  // namespace whittle
