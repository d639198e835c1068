// Which differences on a device count. The executor stands in for one, so that the results are known.
#include "check/check.hpp"
#include "check/trial.hpp"
#include "common/scratch.hpp"
#include "shaders.hpp"

namespace whittle::check {
namespace {

/// It runs the first shader that it is given as the executor does, and may run the second in the other order.
class ModelDevice : public Backend {
public:
    explicit ModelDevice(Plan plan) : plan_(std::move(plan)) {}

    bool is_robust() const override { return true; }
    void prepare(const Layout& /*layout*/) override { programs_.clear(); }
    Kernel load(const Program& program) override {
        programs_.emplace_back(program.words, program.entry);
        return static_cast<Kernel>(programs_.size() - 1);
    }
    std::vector<Bytes> run(Kernel kernel, const Data& data) override {
        Case input{data, {}};
        exec::RunOptions options;
        options.is_reversed = kernel == 1;
        options.step_limit = kStepLimit;
        const exec::Outcome outcome = run_in_place(plan_, programs_[kernel], input, options).outcome;
        for (const exec::FaultKind kind : {exec::FaultKind::OutOfBounds, exec::FaultKind::StepLimit})
            EXPECT_EQ(outcome.find(kind), nullptr) << "a real device might have been lost";
        return input.data.resources;
    }

private:
    Plan plan_;
    std::vector<exec::Program> programs_;
};

Report on_model(const std::string& a, const std::string& b, std::optional<double> tolerance = {}) {
    const std::string buffers = R"(
        layout(binding = 0) readonly buffer Source { float x[]; };
        layout(binding = 1) buffer Floats { float f[]; };
        layout(binding = 2) buffer Words { uint count; uint w[]; };)";
    CheckOptions options;
    options.job.words = 2048;
    options.runs = 8;
    options.tolerance = tolerance;
    options.rebinds = false;
    const Shader first = shader(buffers, a);
    const Shader second = shader(buffers, b);
    ModelDevice device(make_plan(first, second, options.job));
    return check(first, second, device, options);
}

// Vulkan lets a device reorder these products, which changes their last bits.
const std::string kLeft = "float p = (x[i] * 0.7) * 1.3; ";
const std::string kRight = "float p = x[i] * (0.7 * 1.3); ";

TEST(Leeway, ExcusesWhatRoundingMagnifies) {
    for (const char* use : {"f[i] = fract(sin(p) * 43758.5);", "w[i] = floatBitsToUint(p) & 1u;"}) {
        const std::string rest = std::string(use) + "w[i + 1024] = i;";
        EXPECT_EQ(on_model(kLeft + rest, kRight + rest, kDefaultTolerance).verdict, Verdict::Different)
            << use;
        const Report report = on_model(kLeft + rest, kRight + rest);
        EXPECT_EQ(report.verdict, Verdict::Same) << use;
        EXPECT_TRUE(testing::contains(report.warnings.at(0), "the rounding that Vulkan allows"));
    }
}

TEST(Leeway, ExcusesNothingElse) {
    EXPECT_EQ(on_model("w[i] = i; f[i] = sin(x[i]);", "w[i] = i; f[i] = sin(x[i]) + 0.1;").verdict,
              Verdict::Different);
    const std::string noise = "f[i] = fract(sin(p) * 43758.5); ";
    const Report report =
        on_model(kLeft + noise + "f[i + 1024] = p;", kRight + noise + "f[i + 1024] = p * 1.001;");
    EXPECT_GE(report.difference.value_or(Difference{}).offset, 4096);
    EXPECT_EQ(on_model("w[i] = uint(abs(x[i]) * 10);", "w[i] = uint(abs(x[i]) * 10 + 0.5);").verdict,
              Verdict::Different);
}

TEST(Leeway, ExcusesNoArithmeticThatNeedsNoRounding) {
    const std::string quarters = "float q = float(i % 64u) * 0.25 + 1.0; ";
    EXPECT_EQ(on_model(quarters + "w[i] = floatBitsToUint(q);", quarters + "w[i] = floatBitsToUint(q) ^ 1u;")
                  .verdict,
              Verdict::Different);
}

TEST(Leeway, HoldsPreciseValuesToTheirBits) {
    const std::string store = "f[i] = p; f[i + 1024] = sqrt(abs(x[i]));";
    EXPECT_EQ(on_model(kLeft + store, kRight + store).verdict, Verdict::Same);
    EXPECT_EQ(on_model("precise " + kLeft + store, "precise " + kRight + store).verdict, Verdict::Different);
    EXPECT_EQ(on_model("precise " + kLeft + store, "precise " + kRight + store, 1e-5).verdict, Verdict::Same);
    EXPECT_EQ(on_model("f[i] = 0.1;", "f[i] = 0.100001;").verdict, Verdict::Different);
}

TEST(Screening, KeepsStrayIndicesAndEndlessLoopsFromADevice) {
    for (const char* body : {"float own[256]; own[count] = x[i]; f[i] = own[count];",
                             "uint k = count; while (k % 2u != 0u) k += 2u; w[i] = k;"})
        EXPECT_EQ(on_model(body, body).verdict, Verdict::Same) << body;
}

TEST(Races, WhatDependsOnTheOrderOfAtomicsIsNotCompared) {
    const std::string append = "w[atomicAdd(count, 1u) % 1024u] = i; ";
    EXPECT_EQ(on_model(append + "f[i] = x[i];", append + "f[i] = x[i];").verdict, Verdict::Same);
    EXPECT_EQ(on_model(append + "f[i] = x[i];", append + "f[i] = -x[i];").verdict, Verdict::Different);
    EXPECT_EQ(on_model(append + "f[i] = 1;", append + "f[i] = 1; atomicAdd(count, 1u);").verdict,
              Verdict::Different);
    EXPECT_EQ(on_model("atomicAdd(count, i);", "atomicAdd(count, i + 1);").verdict, Verdict::Different);
}

TEST(Races, BetweenWorkgroupsAreAvoidedWithOne) {
    const std::string racy = "w[gl_LocalInvocationIndex] = w[gl_LocalInvocationIndex] * 3 + i;";
    EXPECT_EQ(on_model(racy, racy).verdict, Verdict::Same);
    EXPECT_EQ(on_model(racy, racy + "if (count % 2u == 1u) w[gl_LocalInvocationIndex] = 7;").verdict,
              Verdict::Different);
}

}  // namespace
}  // namespace whittle::check
