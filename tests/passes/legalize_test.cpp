// --legalize-hlsl, -x hlsl and --graphics-robust-access. Each result is compared with a twin in plain GLSL.
#include "passes/legalize/legalize.hpp"

#include "check/check.hpp"
#include "common/scratch.hpp"
#include "driver/input.hpp"
#include "passes/modules.hpp"
#include "spirv/text.hpp"

namespace whittle::testing {
namespace {

void expect_same(const spirv::Words& twin, const spirv::Words& words) {
    const spirv::Validation validation = spirv::validate(words, {spirv::Api::Vulkan, 1});
    ASSERT_TRUE(validation.valid()) << validation.message;
    check::CheckOptions options;
    options.runs = 12;
    options.job.words = 256;
    options.job.groups = {2, 1, 1};
    options.job.image_size = {8, 8, 1};
    options.needs_evidence = options.presses_on = options.rebinds = false;
    const check::Report report = check::check_on_cpu({"twin", twin}, {"result", words}, options);
    EXPECT_EQ(report.verdict, check::Verdict::Same) << report.reason << spirv::disassemble(words);
}

// As DXC declares them, a buffer in a variable is a pointer to it.
constexpr const char* kDxcHead = R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id
OpExecutionMode %main LocalSize 8 1 1
OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %Words ArrayStride 4
OpDecorate %Buffer BufferBlock
OpMemberDecorate %Buffer 0 Offset 0
OpDecorate %a DescriptorSet 0
OpDecorate %a Binding 0
OpDecorate %b DescriptorSet 0
OpDecorate %b Binding 1
OpDecorate %all DescriptorSet 0
OpDecorate %all Binding 2
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%uvec3 = OpTypeVector %uint 3
%c0 = OpConstant %uint 0
%c1 = OpConstant %uint 1
%c2 = OpConstant %uint 2
%Words = OpTypeRuntimeArray %uint
%Buffer = OpTypeStruct %Words
%Buffers = OpTypeArray %Buffer %c2
%Ref = OpTypePointer Uniform %Buffer
%Refs = OpTypeArray %Ref %c2
%Held = OpTypeStruct %Ref %uint
%ToBuffers = OpTypePointer Uniform %Buffers
%ToWord = OpTypePointer Uniform %uint
%ToId = OpTypePointer Input %uvec3
%LocalWord = OpTypePointer Function %uint
%LocalRef = OpTypePointer Function %Ref
%LocalRefs = OpTypePointer Function %Refs
%LocalHeld = OpTypePointer Function %Held
%StaticRef = OpTypePointer Private %Ref
%Main = OpTypeFunction %void
%Choose = OpTypeFunction %Held %LocalWord
%Bump = OpTypeFunction %void %LocalWord
%id = OpVariable %ToId Input
%a = OpVariable %Ref Uniform
%b = OpVariable %Ref Uniform
%all = OpVariable %ToBuffers Uniform
%static = OpVariable %StaticRef Private
%choose = OpFunction %Held DontInline %Choose
%key = OpFunctionParameter %LocalWord
%choose0 = OpLabel
%keyed = OpLoad %uint %key
%is_zero = OpIEqual %bool %keyed %c0
OpSelectionMerge %choose2 None
OpBranchConditional %is_zero %choose1 %choose2
%choose1 = OpLabel
%first = OpCompositeConstruct %Held %a %c1
OpReturnValue %first
%choose2 = OpLabel
%second = OpCompositeConstruct %Held %b %c2
OpReturnValue %second
OpFunctionEnd
%bump = OpFunction %void DontInline %Bump
%word = OpFunctionParameter %LocalWord
%bump0 = OpLabel
%old = OpLoad %uint %word
%new = OpIAdd %uint %old %c1
OpStore %word %new
OpReturn
OpFunctionEnd
%main = OpFunction %void None %Main
%entry = OpLabel
%argument = OpVariable %LocalWord Function
%local = OpVariable %LocalRef Function
%locals = OpVariable %LocalRefs Function
%held = OpVariable %LocalHeld Function
%ids = OpLoad %uvec3 %id
%x = OpCompositeExtract %uint %ids 0
%low = OpBitwiseAnd %uint %x %c1
%is_even = OpIEqual %bool %low %c0
)";

constexpr const char* kTwinHead = R"(#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer A { uint a[]; };
layout(binding = 1) buffer B { uint b[]; };
layout(binding = 2) buffer All { uint at[]; } all_[2];
void main() { uint x = gl_GlobalInvocationID.x; )";

/// `body` leaves a buffer in %r and a word in %v, which the shader then stores there.
spirv::Words expect_legalized(const std::string& body, const std::string& twin) {
    const spirv::Words illegal = spirv::assemble(
        kDxcHead + body +
            "\n%to = OpAccessChain %ToWord %r %c0 %x\nOpStore %to %v\nOpReturn\nOpFunctionEnd\n",
        {}, {spirv::Api::Vulkan, 0});
    EXPECT_FALSE(spirv::validate(illegal).valid());
    spirv::Words legal = passes::legalize_hlsl(spirv::Binary(illegal));
    expect_same(compile(kTwinHead + twin + '}', "vulkan1.0"), legal);
    return legal;
}

TEST(Legalize, FollowsABufferThroughStaticsStructsAndCalls) {
    const spirv::Words words = expect_legalized(R"(
        OpStore %argument %c1
        %result = OpFunctionCall %Held %choose %argument
        OpStore %held %result
        %member = OpAccessChain %LocalRef %held %c0
        %copied = OpLoad %Ref %member
        OpStore %static %copied
        %r = OpLoad %Ref %static
        %v = OpCompositeExtract %uint %result 1)",
                                                "b[x] = 2u;");
    EXPECT_FALSE(contains(spirv::disassemble(words), "OpSelectionMerge"));
}

TEST(Legalize, SwitchesOverTheBuffersThatAResultMayHold) {
    expect_legalized(R"(
        OpStore %argument %low
        %result = OpFunctionCall %Held %choose %argument
        %r = OpCompositeExtract %Ref %result 0
        %v = OpCompositeExtract %uint %result 1)",
                     "if (x % 2u == 0u) a[x] = 1u; else b[x] = 2u;");
}

TEST(Legalize, CarriesTheIndexOfADescriptorThroughAChoice) {
    expect_legalized(R"(
        %half = OpShiftRightLogical %uint %x %c1
        %which = OpBitwiseAnd %uint %half %c1
        %one = OpAccessChain %Ref %all %which
        %r = OpSelect %Ref %is_even %a %one
        %v = OpCopyObject %uint %x)",
                     "if (x % 2u == 0u) a[x] = x; else all_[x >> 1 & 1u].at[x] = x;");
}

TEST(Legalize, IndexesALocalArrayOfBuffers) {
    expect_legalized(R"(
        %both = OpCompositeConstruct %Refs %a %a
        OpStore %locals %both
        %slot = OpAccessChain %LocalRef %locals %low
        OpStore %slot %b
        %last = OpAccessChain %LocalRef %locals %c1
        %r = OpLoad %Ref %last
        %v = OpCopyObject %uint %x)",
                     "if (x % 2u == 0u) a[x] = x; else b[x] = x;");
}

TEST(Legalize, SwapsBuffersInALoopOfUnknownLength) {
    expect_legalized(R"(
        OpBranch %head
        %head = OpLabel
        %r = OpPhi %Ref %a %entry %other %next
        %other = OpPhi %Ref %b %entry %r %next
        %v = OpPhi %uint %c0 %entry %more %next
        %goes_on = OpULessThan %bool %v %x
        OpLoopMerge %done %next None
        OpBranchConditional %goes_on %next %done
        %next = OpLabel
        %more = OpIAdd %uint %v %c1
        OpBranch %head
        %done = OpLabel)",
                     "if (x % 2u == 0u) a[x] = x; else b[x] = x;");
}

TEST(Legalize, GivesAPointerTheStorageClassOfItsBase) {
    expect_legalized(R"(
        %element = OpAccessChain %LocalWord %a %c0 %x
        %nothing = OpFunctionCall %void %bump %element
        %r = OpCopyObject %Ref %b
        %v = OpLoad %uint %element)",
                     "b[x] = ++a[x];");
}

class Hlsl : public ::testing::Test {
protected:
    static spirv::Words built(const std::string& source, const driver::InputOptions& options = {}) {
        driver::Diagnostics diagnostics;
        const driver::Input input = driver::parse_input(source, "a.frag.hlsl", options, diagnostics);
        driver::validate_input(input, {}, diagnostics);
        return input.words;
    }

    void SetUp() override {
        try {
            built("float4 main() : SV_Target { return 1; }");
        } catch (const Error& error) {
            ASSERT_TRUE(contains(error.what(), "was built without HLSL"));
            GTEST_SKIP() << error.what();
        }
    }
};

constexpr const char* kTextures = R"(
Texture2D one : register(t0); Texture2D two : register(t1); SamplerState nearest : register(s2);
struct Pair { Texture2D image; SamplerState filter; };
float4 look(Pair pair, float2 at, int2 offset) { return pair.image.SampleLevel(pair.filter, at, 0, offset); }
)";

constexpr const char* kTwinTextures = R"(#version 450
layout(binding = 0) uniform texture2D one; layout(binding = 1) uniform texture2D two;
layout(binding = 2) uniform sampler nearest;
layout(location = 0) in vec2 at; layout(location = 0) out vec4 colour;
#define LOOK(image, x) textureLodOffset(sampler2D(image, nearest), at, 0.0, ivec2(x, 0))
)";

TEST_F(Hlsl, TexturesPassThroughStructsAndOffsetsBecomeConstant) {
    const spirv::Words words = built(kTextures + std::string(R"(
        float4 main(float2 at : A) : SV_Target {
            Pair pair; pair.filter = nearest;
            if (at.x < 0.5) pair.image = one; else pair.image = two;
            float4 sum = 0;
            [unroll] for (int i = 1; i < 3; i++) sum += look(pair, at, int2(i, 0));
            return sum;
        })"));
    expect_same(compile("#version 450\n#pragma shader_stage(fragment)\n//" + std::string(kTwinTextures) +
                        "void main() { colour = at.x < 0.5 ? 0.0 + LOOK(one, 1) + LOOK(one, 2) : 0.0 + "
                        "LOOK(two, 1) + LOOK(two, 2); }"),
                words);
    EXPECT_FALSE(contains(spirv::disassemble(words), "Lod|Offset"));
}

TEST_F(Hlsl, ABufferThatIsPassedOnHasACounterOnlyIfItCounts) {
    for (const auto& [index, bindings] : {std::pair{"0", 1}, {"into.IncrementCounter()", 2}}) {
        const spirv::Words words =
            built(std::string("RWStructuredBuffer<uint> words : register(u1);\n"
                              "void put(RWStructuredBuffer<uint> into, uint word) { into[") +
                  index +
                  "] = word; }\n"
                  "float4 main() : SV_Target { put(words, 1); return 1; }");
        int found = 0;
        for (const spirv::Instruction inst : spirv::Binary(words))
            found += inst.op == spirv::Op::Decorate &&
                             spirv::Decoration{inst.word(2)} == spirv::Decoration::Binding
                         ? 1
                         : 0;
        EXPECT_EQ(found, bindings);
    }
}

TEST_F(Hlsl, ABufferMayBeTheOnlyArgument) {
    expect_same(
        compile(
            "#version 450\n#pragma shader_stage(fragment)\nlayout(binding = 1) buffer B { uint words[]; };\n"
            "layout(location = 0) out vec4 colour; void main() { colour = vec4(words[2]); }"),
        built("RWStructuredBuffer<uint> words : register(u1);\n"
              "uint third(RWStructuredBuffer<uint> from) { return from[2]; }\n"
              "float4 main() : SV_Target { return third(words); }"));
}

TEST_F(Hlsl, ArraysOfDescriptorsGetOneDimension) {
    expect_same(compile(R"(#version 450
        #pragma shader_stage(fragment)
        #extension GL_EXT_samplerless_texture_functions : require
        layout(binding = 0) uniform texture2D grid[6];
        layout(location = 0) flat in uint key; layout(location = 0) out vec4 colour;
        void main() { colour = texelFetch(grid[key % 2u * 3u + key % 3u], ivec2(1), 0); })"),
                built(R"(Texture2D grid[2][3] : register(t0);
        float4 main(nointerpolation uint key : A) : SV_Target { return grid[key % 2][key % 3].Load(int3(1, 1, 0)); })"));
}

TEST_F(Hlsl, AnAtomicReachesAnImageThroughAParameter) {
    expect_same(compile(R"(#version 450
        #pragma shader_stage(fragment)
        layout(binding = 0, r32ui) uniform uimage2D one; layout(binding = 1, r32ui) uniform uimage2D two;
        layout(location = 0) flat in uint key;
        void main() { if (key % 2u == 0u) imageAtomicAdd(one, ivec2(1), key); else imageAtomicAdd(two, ivec2(1), key); })"),
                built(R"(RWTexture2D<uint> one : register(u0); RWTexture2D<uint> two : register(u1);
        void add(RWTexture2D<uint> to, uint key) { InterlockedAdd(to[int2(1, 1)], key); }
        void main(nointerpolation uint key : A) { RWTexture2D<uint> to = two; if (key % 2 == 0) to = one; add(to, key); })"));
}

TEST_F(Hlsl, InterpolationReadsTheInputItself) {
    const std::string text = spirv::disassemble(built(R"(
        float2 centred(float4 value) { return EvaluateAttributeAtCentroid(value.zx); }
        float4 main(float4 given : A) : SV_Target { return centred(given).xyxy; })"));
    EXPECT_TRUE(contains(text, "InterpolateAtCentroid %given"));
}

TEST_F(Hlsl, FlagsPlaceTheRegisters) {
    driver::InputOptions options;
    options.glsl.entry_point = "shade";
    options.glsl.hlsl.places = {{{}, "t1", "3", "9"}};
    options.glsl.binding_bases = {{glsl::Resource::Sampler, {}, 20}};
    const std::string text = spirv::disassemble(built(
        kTextures + std::string("float4 shade() : SV_Target { return two.Sample(nearest, 0.5); }"), options));
    for (const char* part : {"\"shade\"", "%two DescriptorSet 3", "%two Binding 9", "%nearest Binding 22"})
        EXPECT_TRUE(contains(text, part));
}

TEST(Legalize, AnInterlockBeginsAndEndsOnce) {
    const spirv::Words words = passes::legalize_hlsl(spirv::Binary(compile(R"(#version 450
        #pragma shader_stage(fragment)
        #extension GL_EXT_spirv_intrinsics : require
        spirv_execution_mode(extensions = ["SPV_EXT_fragment_shader_interlock"], capabilities = [5378], 5366);
        spirv_instruction(id = 5364) void begin();
        spirv_instruction(id = 5365) void end();
        layout(binding = 0) coherent buffer Words { uint words[]; };
        void add(int at) { begin(); words[at]++; end(); }
        void main() { words[0] = 1u; if (gl_FragCoord.x > 1.0) add(1); add(2); words[3] = 2u; })")));
    const std::string text = ir_text(words);
    EXPECT_EQ(count_of(text, "InvocationInterlock"), 2U) << text;
    const std::size_t begin = text.find("BeginInvocation");
    const std::size_t end = text.find("EndInvocation");
    EXPECT_LT(begin, text.find("If"));
    EXPECT_EQ(count_of(text.substr(begin, end - begin), "Store"), 2U) << text;
}

spirv::Words clamped(const std::string& body) { return passes::clamp_indices(spirv::Binary(compile(body))); }

TEST(RobustAccess, ClampsEachKindOfIndex) {
    expect_same(compile(R"(
        uint at(uint i, int length) { return uint(clamp(int(i), 0, length - 1)); }
        void main() {
            uint i = src[at(ID, src.length())];
            uint own[3] = uint[](i, 5u, 6u);
            own[at(i >> 2, 3)] = job.table[at(i, 4)] + job.v[at(i >> 1, 4)];
            dst[at(ID, dst.length())] = own[at(i, 3)] + src[at(i, src.length())];
        })"),
                clamped(R"(void main() {
            uint i = src[ID];
            uint own[3] = uint[](i, 5u, 6u);
            own[i >> 2] = job.table[i] + job.v[i >> 1];
            dst[ID] = own[i] + src[i];
        })"));
}

TEST(RobustAccess, LeavesOutOnlyTheClampsThatAreDeadForEveryInput) {
    const std::pair<const char*, std::size_t> cases[] = {
        {"r = job.table[job.a & 3u] + job.table[2] + job.table[job.b >> 30];", 0},
        {"if (job.a < 4u) r = job.table[job.a];", 0},
        {"for (int i = 0; i < 4; i++) r += job.table[i];", 0},
        {"if (job.a < src.length()) r = src[job.a];", 0},
        {"r = job.table[gl_LocalInvocationID.x / 2u];", 0},
        {"r = job.table[job.a % ((job.b & 3u) + 1u)];", 0},
        {"r = job.table[job.a & 7u];", 1},
        {"for (int i = 0; i <= 4; i++) r += job.table[i];", 1},
        {"if (int(job.a) < 4) r = job.table[job.a];", 1},
        // A device may give anything for these.
        {"r = job.table[job.a % (job.b & 3u)];", 1},
        {"if (job.a < job.b % (job.n & 3u)) r = job.table[job.a];", 1},
        {"r = job.table[3u >> job.a];", 1},
        {"ASSUME(job.a < 4u); r = job.table[job.a];", 1}};
    for (const auto& [statement, count] : cases) {
        const std::string text =
            ir_text(clamped(std::string("shared uint r; void main() {") + statement + '}'));
        EXPECT_EQ(count_of(text, "SClamp"), count) << statement << '\n' << text;
    }
}

TEST(RobustAccess, RefusesWhatHasNoKnownBounds) {
    EXPECT_THROW(clamped(R"(#version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) buffer Any { uint word; } any_[];
        void main() { any_[gl_WorkGroupID.x].word = 1u; })"),
                 Unsupported);
    EXPECT_THROW(clamped(R"(#version 450
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Far { uint word; };
        layout(push_constant) uniform Push { Far far; };
        void main() { far.word = 1u; })"),
                 Unsupported);
}

}  // namespace
}  // namespace whittle::testing
