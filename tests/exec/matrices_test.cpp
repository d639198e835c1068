// Cooperative matrices, tensors, dot products and raw access chains, against values worked out from their
// specifications.
#include "exec/program.hpp"
#include "glsl/compile.hpp"
#include "spirv/text.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace whittle::testing {
namespace {

using Words = std::vector<std::uint32_t>;

/// Runs on 64 words that count from 0, and returns `count` of the 64 that it writes, which start as 99.
Words run(const spirv::Words& module, std::size_t count) {
    Words from(64);
    Words to(64, 99);
    std::iota(from.begin(), from.end(), 0);
    exec::Resources resources;
    resources.bindings[{0, 0}] = {{{{reinterpret_cast<std::uint8_t*>(from.data()), 256}, {}}, {}, {}}};
    resources.bindings[{0, 1}] = {{{{reinterpret_cast<std::uint8_t*>(to.data()), 256}, {}}, {}, {}}};
    for (const exec::Fault& fault : exec::Program(module, "main").dispatch(resources, {1, 1, 1}).faults)
        ADD_FAILURE() << to_string(fault.diagnostic);
    to.resize(count);
    return to;
}

glsl::Result compile(const std::string& globals, const std::string& body) {
    return glsl::compile(R"(#version 460
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_NV_cooperative_matrix2 : require
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_integer_dot_product : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer From { uint from[]; };
        layout(binding = 1) buffer To { uint to[]; };
        #define SUM(T, R, C) coopmat<T, gl_ScopeSubgroup, R, C, gl_MatrixUseAccumulator>
        )" + globals + "\nvoid main() {" +
                             body + "}",
                         "a.comp", {}, {spirv::Api::Vulkan, 3});
}

class Matrices : public ::testing::Test {
protected:
    void SetUp() override {
        if (!compile("", "").ok()) GTEST_SKIP() << "this glslang lacks the extensions";
    }

    static void expect(const std::string& body, const Words& expected, const std::string& globals = "") {
        const glsl::Result result = compile(globals, body);
        ASSERT_TRUE(result.ok()) << to_string(result.diagnostics.at(0));
        EXPECT_EQ(run(result.words, expected.size()), expected) << body;
    }
};

TEST_F(Matrices, MultiplyAndAdd) {
    // (0 1 2; 4 5 6) times the columns (8 9 10) and (16 17 18), plus 1000.
    for (const std::string type : {"uint", "float"}) {
        expect("\n#define T " + type + R"(
            coopmat<uint, gl_ScopeSubgroup, 2, 3, gl_MatrixUseA> a; coopmat<uint, gl_ScopeSubgroup, 3, 2, gl_MatrixUseB> b;
            coopMatLoad(a, from, 0, 4, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(b, from, 8, 8, gl_CooperativeMatrixLayoutColumnMajor);
            SUM(T, 2, 2) c = coopMatMulAdd(coopmat<T, gl_ScopeSubgroup, 2, 3, gl_MatrixUseA>(a),
                                           coopmat<T, gl_ScopeSubgroup, 3, 2, gl_MatrixUseB>(b), SUM(T, 2, 2)(1000));
            coopMatStore(SUM(uint, 2, 2)(c), to, 0, 3, gl_CooperativeMatrixLayoutRowMajor);)",
               {1029, 1053, 99, 1137, 1257, 99});
    }
}

TEST_F(Matrices, StridesCountTheArraysElements) {
    expect(R"(uint i = gl_LocalInvocationIndex; pairs[i] = uvec2(2 * i, 2 * i + 1); barrier();
              SUM(uint, 8, 8) m; coopMatLoad(m, pairs, 0, 4, gl_CooperativeMatrixLayoutColumnMajor);
              for (int k = 0; k < m.length(); k++) m[k] += 100;
              coopMatStore(m, to, 0, 8, gl_CooperativeMatrixLayoutRowMajor);)",
           {100, 108, 116, 124, 132, 140, 148, 156, 101, 109}, "shared uvec2 pairs[32];");
}

const std::string kStore = "coopMatStore(m, to, 0, 4, gl_CooperativeMatrixLayoutRowMajor);";

TEST_F(Matrices, TensorsAreSlicedAndClamped) {
    const auto load = [](const std::string& mode) {
        return "tensorLayoutNV<2, " + mode + "> t = createTensorLayoutNV(2, " + mode + R"();
            t = setTensorLayoutClampValueNV(setTensorLayoutDimensionNV(t, 4, 5), 77);
            SUM(uint, 2, 4) m; coopMatLoadTensorNV(m, from, 0, sliceTensorLayoutNV(t, 1, 2, 3, 4));)" +
               kStore;
    };
    expect(load("1"), {8, 9, 77, 77, 13, 14, 77, 77});
    expect(load("2"), {8, 9, 9, 9, 13, 14, 14, 14});
    expect(load("3"), {8, 9, 5, 6, 13, 14, 10, 11});
    expect(load("4"), {8, 9, 8, 7, 13, 14, 13, 12});
}

TEST_F(Matrices, ViewsTransposeAndClip) {
    const std::string layout =
        "tensorLayoutNV<2> t = setTensorLayoutDimensionNV(createTensorLayoutNV(2), 4, 2);";
    expect(layout +
               "SUM(uint, 2, 4) m; coopMatLoadTensorNV(m, from, 0, t, createTensorViewNV(2, false, 1, 0));" +
               kStore,
           {0, 2, 4, 6, 1, 3, 5, 7});
    expect(layout + R"(SUM(uint, 2, 4) m = SUM(uint, 2, 4)(50);
        coopMatLoadTensorNV(m, from, 0, t, setTensorViewClipNV(createTensorViewNV(2), 0, 2, 1, 2));)" +
               kStore,
           {50, 0, 1, 50, 50, 2, 3, 50});
    expect(R"(tensorLayoutNV<2, 1> t = setTensorLayoutDimensionNV(createTensorLayoutNV(2, 1), 2, 3);
              SUM(uint, 2, 4) m; coopMatLoad(m, from, 0, 4, gl_CooperativeMatrixLayoutRowMajor);
              coopMatStoreTensorNV(m, to, 0, sliceTensorLayoutNV(t, 0, 2, 0, 4));)",
           {0, 1, 2, 4, 5, 6, 99});
}

TEST_F(Matrices, BlocksAreDecoded) {
    expect(
        R"(tensorLayoutNV<2> t = setTensorLayoutDimensionNV(setTensorLayoutBlockSizeNV(createTensorLayoutNV(2), 1, 2), 2, 4);
              SUM(uint, 2, 4) m; coopMatLoadTensorNV(m, from, 0, t, decode);)" +
            kStore,
        {200, 201, 510, 511, 1800, 1801, 2110, 2111},
        R"(layout(buffer_reference, buffer_reference_align = 4) buffer Block { uint a, b, c; };
              uint decode(const in Block block, const in uint at[2], const in uint within[2]) {
                  return at[0] * 1000 + block.c * 100 + at[1] * 10 + within[1]; })");
}

TEST_F(Matrices, AreReducedMappedAndTransposed) {
    const std::string load =
        "SUM(uint, 2, 4) a, m; coopMatLoad(a, from, 0, 4, gl_CooperativeMatrixLayoutRowMajor);";
    const std::string add = "float add(const in float a, const in float b) { return a + b; }";
    const auto reduce = [&](const std::string& mode) {
        return load +
               "SUM(float, 2, 4) r; coopMatReduceNV(r, SUM(float, 2, 4)(a), gl_CooperativeMatrixReduce" +
               mode + "NV, add); m = SUM(uint, 2, 4)(r);" + kStore;
    };
    expect(reduce("Row"), {6, 6, 6, 6, 22, 22, 22, 22}, add);
    expect(reduce("Column"), {4, 6, 8, 10, 4, 6, 8, 10}, add);
    expect(reduce("RowAndColumn"), Words(8, 28), add);
    expect(load + "coopMatPerElementNV(m, a, mark, 1000u);" + kStore,
           {1000, 1011, 1022, 1033, 1104, 1115, 1126, 1137},
           "uint mark(const in uint r, const in uint c, const in uint e, const in uint k) { return k + r * "
           "100 + c * 10 + e; }");
    expect(load + R"(coopmat<uint, gl_ScopeSubgroup, 4, 2, gl_MatrixUseB> b; coopMatTransposeNV(b, a);
                     coopMatStore(b, to, 0, 2, gl_CooperativeMatrixLayoutRowMajor);)",
           {0, 4, 1, 5, 2, 6, 3, 7});
}

TEST_F(Matrices, IntegerDotProducts) {
    // The bytes are (255, 2, 0, 128) and (3, 254, 9, 1), or as signed ones (-1, 2, 0, -128) and (3, -2, 9,
    // 1).
    expect(R"(uint a = 0x800002FFu + from[0], b = 0x0109FE03u + from[0];
              to[0] = dotPacked4x8EXT(a, b); to[1] = -dotPacked4x8EXT(int(a), int(b)); to[2] = dotPacked4x8EXT(int(a), b);
              to[3] = dotPacked4x8AccSatEXT(a, b, 0xFFFFFF00u); to[4] = dotPacked4x8AccSatEXT(int(a), int(b), -2147483600);
              to[5] = -dotEXT(i16vec2(-300, from[2]), i16vec2(300, 5));)",
           {1401, 135, 377, 0xFFFFFFFF, 0x80000000, 89990});
}

TEST(RawAccessChains, AddAStrideAndAnOffset) {
    if (spirv::op_from_name("RawAccessChainNV") == spirv::Op::Unknown)
        GTEST_SKIP() << "this grammar lacks them";
    EXPECT_EQ(run(spirv::assemble(R"(OpCapability Shader
        OpCapability RawAccessChainsNV
        OpExtension "SPV_NV_raw_access_chains"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %from %to
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %array ArrayStride 4
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %block Block
        OpDecorate %from Binding 0
        OpDecorate %to Binding 1
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %array = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %array
        %buffer = OpTypePointer StorageBuffer %block
        %word = OpTypePointer StorageBuffer %uint
        %from = OpVariable %buffer StorageBuffer
        %to = OpVariable %buffer StorageBuffer
        %c0 = OpConstant %uint 0
        %c4 = OpConstant %uint 4
        %c12 = OpConstant %uint 12
        %main = OpFunction %void None %function
        %1 = OpLabel
        %2 = OpRawAccessChainNV %word %from %c12 %c12 %c4
        %3 = OpLoad %uint %2 Aligned 4
        %4 = OpRawAccessChainNV %word %to %c0 %c0 %c4
        OpStore %4 %3 Aligned 4
        OpReturn
        OpFunctionEnd)",
                                  "raw.spvasm", {spirv::Api::Vulkan, 3}),
                  3),
              (Words{99, 37, 99}));
}

}  // namespace
}  // namespace whittle::testing
