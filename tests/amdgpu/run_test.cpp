// The lowering, run on this machine, against the executor. WHITTLE_SEEDS says how many random shaders.
#include "assembly.hpp"
#include "check/random.hpp"
#include "exec/program.hpp"
#include "glsl/compile.hpp"
#include "host.hpp"
#include "random/trial.hpp"

#include <bit>
#include <cmath>

namespace whittle::amdgpu {
namespace {

using Words = std::vector<std::uint32_t>;

/// Every other one is not optimized, so that it has calls and variables.
Options options_for(std::uint64_t seed) {
    Options options{kGpus[seed / 2 % std::size(kGpus)]};
    options.optimizes = seed % 2 == 0;
    return options;
}

class Run : public WithLlvm {
protected:
    /// What 24 invocations write on the executor and on the host. Each reads `a` and `b` and calls `put`.
    std::array<Words, 2> both(const std::string& globals, const std::string& body, const Words& input,
                              std::uint64_t seed) {
        const glsl::Result compiled = glsl::compile(R"(#version 450
            #extension GL_EXT_shader_explicit_arithmetic_types : require
            layout(local_size_x = 3, local_size_y = 2, local_size_z = 2) in;
            layout(binding = 0) readonly buffer Source { uint src[]; };
            layout(binding = 1) buffer Target { uint dst[]; };
            uint at;
            void put(uint x) { dst[at++] = x; }
            void put(int x) { put(uint(x)); }
            void put(float x) { put(floatBitsToUint(x)); }
            void put(vec4 x) { put(x.x); put(x.y); put(x.z); put(x.w); })" +
                                                        globals + R"(
            void main() { uint i = gl_LocalInvocationIndex + 12u * gl_WorkGroupID.y, a = src[2u * i], b = src[2u * i + 1u]; at = 128u * i;)" +
                                                        body + '}',
                                                    "a.comp", {}, {spirv::Api::Vulkan, 1});
        if (!compiled.ok()) throw Error(compiled.diagnostics.at(0));
        std::array<Words, 2> outputs{Words(24 * 128), Words(24 * 128)};
        for (Words& output : outputs) {
            Words source = input;
            const auto bind = [](Words& words) {
                return exec::Descriptor{
                    {{reinterpret_cast<std::uint8_t*>(words.data()), 4 * words.size()}, {}}, {}, {}};
            };
            const exec::Resources resources{
                {{{0, 0}, {bind(source)}}, {{0, 1}, {bind(output)}}, {{0, 2}, {bind(source), bind(source)}}},
                {}};
            if (&output == outputs.data()) {
                for (const exec::Fault& fault :
                     exec::Program(compiled.words, "main").dispatch(resources, {1, 2, 1}).faults)
                    ADD_FAILURE() << to_string(fault.diagnostic);
            } else {
                HostProgram(lower(compiled.words, options_for(seed)), llvm).dispatch(resources, {1, 2, 1});
            }
        }
        return outputs;
    }
};

TEST_F(Run, RandomShadersGiveTheExecutorsBytes) {
    const char* wanted = std::getenv("WHITTLE_SEEDS");  // NOLINT(concurrency-mt-unsafe): nothing sets it
    for (std::uint64_t seed = 0; seed < (wanted != nullptr ? std::stoul(wanted) : 24); ++seed) {
        const spirv::Words words =
            random::with_constants(random::compile_shader(seed, {.edges = false}), seed);
        try {
            const HostProgram program(lower(words, options_for(seed)), llvm);
            random::require_executors_bytes(words, seed,
                                            [&](const exec::Resources& resources, workload::Extent groups) {
                                                program.dispatch(resources, groups);
                                            });
        } catch (const Error& error) {
            ADD_FAILURE() << "seed " << seed << ": " << error.what();
        }
    }
}

TEST_F(Run, SoDoesWhatTheyLack) {
    check::Random random(1);
    Words input(96);
    std::ranges::generate(input, [&] { return random.bits(); });
    for (const std::uint64_t seed : {0U, 7U}) {
        const auto [expected, got] = both(R"(
            layout(binding = 2) readonly buffer Mixed { u16vec4 shorts; u8vec4 bytes; uint16_t odd; u16vec2 pair; layout(row_major) mat2x3 m; uint64_t longs[]; } mixed[2];
            shared uint cell;)",
                                          R"(
            uint64_t wide = mixed[i & 1u].longs[i] * b >> (a & 63u); put(uint(wide >> 32)); put(uint(wide / (b | 1u)));
            put(uint(mixed[0].shorts[i & 3u]) + uint(mixed[1].shorts.z) + uint(mixed[0].bytes.y) + uint(mixed[0].odd) + uint(mixed[0].pair.y)); put(mixed[0].longs.length());
            put(int(int16_t(a) >> 3s) + int(int8_t(b))); put(floatBitsToUint(mixed[0].m[i & 1u].y));
            uint high, low; umulExtended(a, b, high, low); put(high); put(low); int top, bottom; imulExtended(int(a), int(b), top, bottom); put(top);
            put(uaddCarry(a, b, high)); put(high); put(usubBorrow(a, b, high)); put(high);
            put(bitfieldExtract(int(a), int(b & 15u), int(b >> 28))); put(bitfieldExtract(a, 0, 32)); put(bitfieldInsert(a, b, int(b & 15u), int(a >> 28)));
            put(findMSB(int(a) >> (b & 31u))); put(findMSB(a >> (b & 31u) >> 1)); put(findLSB(a << (b & 31u) << 1)); put(bitfieldReverse(a)); put(sign(int(a)));
            vec4 v = unpackSnorm4x8(a), w = vec4(unpackUnorm2x16(b), unpackSnorm2x16(b)); put(v); put(w); put(unpackUnorm4x8(b));
            put(packUnorm4x8(v)); put(packSnorm4x8(w * 1.5)); put(packUnorm2x16(v.xy)); put(packSnorm2x16(v.zw)); put(packHalf2x16(w.xy)); put(unpackHalf2x16(a & 0xBFFFBFFFu).xyxy);
            int exponent; put(frexp(v.x * 9.0, exponent)); put(exponent); put(ldexp(v.y, int(b & 7u))); float whole; put(modf(v.z * 9.0, whole)); put(whole);
            put(mod(v * 7.0, 1.5)); put(smoothstep(-0.5, 0.75, v)); put(mix(v, w, v.yzwx)); put(step(v, w)); put(fract(v * 3.0)); put(sign(v)); put(roundEven(w * 8.0));
            put(inverse(mat2(v) + mat2(3.0))[1].xyxy); put(refract(v, w, 0.5)); put(normalize(w)); put(vec4(dvec4(v) / 3.0lf)); put(vec4(f16vec4(v) * f16vec4(w)));
            put(uint(isnan(v.x / v.x)) + 2u * uint(isinf(1.0 / floor(v.y)))); put(gl_NumWorkGroups.y + gl_GlobalInvocationID.y * 4u + gl_LocalInvocationID.z * 64u);
            if (gl_LocalInvocationIndex == 0u) cell = 5u; barrier();
            atomicCompSwap(cell, 5u, 77u); barrier(); put(cell); put(atomicCompSwap(dst[at + 1u], 0u, a)); at++; put(atomicExchange(dst[at + 1u], b));)",
                                          input, seed);
        const auto differs = std::ranges::mismatch(expected, got).in1;
        EXPECT_EQ(differs, expected.end()) << "word " << (differs - expected.begin()) % 128;
    }
}

TEST_F(Run, ElementaryFunctionsAreClose) {
    Words input;
    for (int i = 0; i < 48; ++i)
        input.push_back(std::bit_cast<std::uint32_t>(static_cast<float>(i * 29 % 48 - 24) / 25 + 0.01F));
    const auto [expected, got] = both("", R"(
        float x = uintBitsToFloat(a), y = uintBitsToFloat(b);
        put(vec4(asin(x), acos(x), atan(x * 9.0), atan(y, x))); put(vec4(sinh(x), cosh(x), tanh(x * 30.0), asinh(x * 9.0)));
        put(vec4(acosh(x + 2.0), atanh(x), tan(x), pow(x + 1.0, y))); put(vec4(exp(x), log(x + 1.0), exp2(x), log2(x + 1.0)));
        put(vec4(sin(x), cos(x), inversesqrt(x + 1.0), radians(x) + degrees(y)));)",
                                      input, 0);
    for (std::size_t i = 0; i < expected.size(); ++i) {
        const auto exact = std::bit_cast<float>(expected[i]);
        ASSERT_NEAR(std::bit_cast<float>(got[i]), exact, 2e-6 * std::max(1.0F, std::fabs(exact)))
            << "function " << i % 128;
    }
}

}  // namespace
}  // namespace whittle::amdgpu
