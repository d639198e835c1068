#include <whittle/execute.hpp>

#include "glsl/compile.hpp"
#include "support/error.hpp"

#include <gtest/gtest.h>

#include <csignal>

namespace whittle {
namespace {

using Status = ExecuteResult::Status;

spirv::Words compile(const std::string& source, const std::string& name) {
    const glsl::Result result = glsl::compile("#version 450\n" + source, name, {}, {});
    if (!result.ok()) throw Error(result.diagnostics.at(0));
    return result.words;
}

template <class Values>
std::span<std::byte> bytes(Values& values) {
    return std::as_writable_bytes(std::span(values));
}

#ifndef _WIN32
// It comes first, since a library might install its handlers only once.
TEST(Execute, LeavesEverySignalAsItWas) {
    const auto dispositions = [] {
        std::vector<std::pair<const void*, int>> all;
        for (int signal = 1; signal < NSIG; ++signal) {
            struct sigaction action {};
            sigaction(signal, nullptr, &action);
            all.emplace_back(reinterpret_cast<const void*>(action.sa_handler), action.sa_flags);
        }
        stack_t stack{};
        sigaltstack(nullptr, &stack);
        all.emplace_back(stack.ss_sp, stack.ss_flags);
        return all;
    };
    const auto before = dispositions();
    const spirv::Words words = compile("void main() {}", "a.comp");
    EXPECT_EQ(optimize(words).outcome, Outcome::Optimized);
    EXPECT_EQ(execute(words, {}).status, Status::Done);
    EXPECT_EQ(execute(std::span(words).first(20), {}).status, Status::Failed);
    EXPECT_EQ(dispositions(), before);
}
#endif

TEST(Execute, RunsAComputeShader) {
    const spirv::Words words = compile(R"(
        layout(binding = 1) buffer B { uint w[]; };
        layout(push_constant) uniform P { uint add; };
        layout(constant_id = 4) const uint kScale = 1;
        void main() { w[gl_WorkGroupID.x] = w[gl_WorkGroupID.x] * kScale + add; })",
                                       "a.comp");
    std::array<std::uint32_t, 3> values{1, 2, 3};
    std::array<std::uint32_t, 1> push{5};
    ExecuteOptions options{{{0, 1, bytes(values)}}, {3, 1, 1}, bytes(push), {{4, "10"}}};
    EXPECT_EQ(execute(words, options).status, Status::Done);
    EXPECT_EQ(values, (std::array<std::uint32_t, 3>{15, 25, 35}));

    // The fourth workgroup is past the end.
    options.groups = {4, 1, 1};
    EXPECT_EQ(execute(words, options).status, Status::Done);
    EXPECT_EQ(values, (std::array<std::uint32_t, 3>{155, 255, 355}));
    options.assume_in_bounds = true;
    EXPECT_EQ(execute(words, options).status, Status::Faulted);
    options.bindings.clear();
    EXPECT_EQ(execute(words, options).diagnostics.at(0).message, "nothing is bound to set 0, binding 1");
    EXPECT_EQ(execute(std::span(words).first(40), options).status, Status::Failed);
    EXPECT_EQ(
        execute(compile("layout(points) in; layout(points, max_vertices = 1) out; void main() {}", "a.geom"),
                {})
            .status,
        Status::Unsupported);
}

TEST(Execute, ShadesFragments) {
    const spirv::Words words = compile(R"(
        layout(location = 1) in vec2 uv;
        layout(location = 0) out vec2 colour;
        layout(binding = 0) uniform sampler2D picture;
        void main() { colour = vec2(textureLod(picture, uv, 0).r, gl_FragCoord.x); if (uv.y > 0.75) discard; })",
                                       "a.frag");
    std::array<float, 2> texels{10, 20};
    std::array<float, 6> uv{0.25, 0.5, 0.5, 0.5, 0, 1};
    std::array<float, 3> x{7, 8, 9};
    std::array<float, 6> colours{};
    ExecuteOptions options{
        {{0, 0, bytes(texels), ImageLayout{{2, 1, 1}, ImageLayout::Channel::Float, 1, 4}, {true}}}};
    options.invocations = 3;
    options.inputs = {{"location 1", 2, bytes(uv)}, {"FragCoord", 1, bytes(x)}};
    options.outputs = {{"location 0", 2, bytes(colours)}};
    const ExecuteResult result = execute(words, options);
    EXPECT_EQ(result.status, Status::Done);
    EXPECT_EQ(colours, (std::array<float, 6>{10, 7, 15, 8, 0, 0}));
    EXPECT_EQ(result.discarded, (std::vector{false, false, true}));
    options.outputs[0].name = "colour";
    EXPECT_EQ(execute(words, options).status, Status::Failed);
    options.outputs.clear();
    options.invocations = 4;
    EXPECT_EQ(execute(words, options).status, Status::Failed);
}

}  // namespace
}  // namespace whittle
