// <whittle/glsl.hpp>: one body gives the same words through the C++ compiler and through glslang.
#include <whittle/execute.hpp>
#include <whittle/glsl.hpp>

#include "glsl/compile.hpp"

#include <gtest/gtest.h>

#include <random>

namespace {

namespace shader {
using namespace whittle::glsl::cpp;
Buffer<uint> src;
Buffer<uint> dst;
#include "portable/body.glsl"
}  // namespace shader

TEST(GlslAsCpp, GivesWhatGlslangAndTheExecutorDo) {
    constexpr std::uint32_t kGroups = 25;
    std::mt19937 random(1);
    shader::src.elements.resize(std::size_t{kGroups} * 8 * 4);
    std::ranges::generate(shader::src.elements, [&] { return static_cast<std::uint32_t>(random()); });
    shader::dst.elements.resize(std::size_t{kGroups} * 8 * 24);
    std::vector<std::uint32_t> expected = shader::dst.elements;
    whittle::glsl::dispatch({kGroups, 1, 1}, {8, 1, 1}, shader::main);

    const whittle::glsl::Result compiled =
        whittle::glsl::compile(R"(#version 450
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer S { uint src[]; };
        layout(binding = 1) buffer D { uint dst[]; };
        #include "body.glsl")",
                               WHITTLE_SOURCE_DIR "/tests/portable/a.comp", {}, {});
    ASSERT_TRUE(compiled.ok()) << to_string(compiled.diagnostics.at(0));
    const whittle::ExecuteResult result =
        whittle::execute(compiled.words, {{{0, 0, std::as_writable_bytes(std::span(shader::src.elements))},
                                           {0, 1, std::as_writable_bytes(std::span(expected))}},
                                          {kGroups, 1, 1}});
    ASSERT_EQ(result.status, whittle::ExecuteResult::Status::Done);
    for (std::size_t i = 0; i < expected.size(); ++i)
        ASSERT_EQ(shader::dst.elements[i], expected[i]) << "word " << i % 24 << " of invocation " << i / 24;
}

TEST(GlslAsCpp, ThrowsForAFault) {
    shader::dst.elements.resize(std::size_t{8} * 24);
    shader::src.elements.resize(30);
    EXPECT_THROW(whittle::glsl::dispatch({1, 1, 1}, {8, 1, 1}, shader::main), std::out_of_range);
    shader::src.elements.clear();
    try {
        whittle::glsl::dispatch({1, 1, 1}, {8, 1, 1}, shader::main);
        FAIL();
    } catch (const std::logic_error& error) {
        EXPECT_STREQ(error.what(), "a broken ASSUME: src.length() >= 4");
    }
}

}  // namespace
