// The extension's tokens and rules, in each command.
#include <whittle/optimize.hpp>

#include "common/scratch.hpp"
#include "coverage/emulate.hpp"
#include "scene.hpp"
#include "spirv/coverage.hpp"

#include <algorithm>

namespace whittle::testing {
namespace {

constexpr const char* kModule = R"(OpCapability FragmentCoverageMESA
OpExtension "SPV_MESA_fragment_coverage_mask"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %mask %o
OpExecutionMode %main OriginUpperLeft
OpName %mask "BuiltIn FragmentCoverageMaskMESA " ; OpCapability FragmentCoverageMESA
OpDecorate %mask BuiltIn FragmentCoverageMaskMESA
OpDecorate %mask Flat
OpDecorate %o Location 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%int = OpTypeInt 32 0
%float = OpTypeFloat 32
%one = OpConstant %int 1
%array = OpTypeArray %int %one
%pointer = OpTypePointer Input %array
%mask = OpVariable %pointer Input
%output = OpTypePointer Output %int
%o = OpVariable %output Output
%main = OpFunction %void None %fn
%entry = OpLabel
%all = OpLoad %array %mask
%word = OpCompositeExtract %int %all 0
OpStore %o %word
OpReturn
OpFunctionEnd
)";

using Edits = std::vector<std::pair<std::string, std::string>>;

std::string edited(const Edits& edits) {
    std::string text = kModule;
    for (const auto& [from, to] : edits) text.replace(text.find(from), from.size(), to);
    return text;
}

const Edits kScalar{{"Input %array", "Input %int"},
                    {"OpLoad %array", "OpLoad %int"},
                    {"OpCompositeExtract %int %all 0", "OpCopyObject %int %all"}};
const Edits kMember{
    {"OpDecorate %mask BuiltIn", "OpDecorate %block Block\nOpMemberDecorate %block 0 BuiltIn"},
    {"%pointer =", "%block = OpTypeStruct %array\n%pointer ="},
    {"Input %array", "Input %block"},
    {"OpLoad %array", "OpLoad %block"},
    {"%all 0", "%all 0 0"}};

spirv::Validation validate(const spirv::Words& words) {
    return spirv::validate(words, {spirv::Api::Vulkan, 3});
}

bool has_words(const spirv::Words& module, const spirv::Words& part) {
    return std::search(module.begin(), module.end(), part.begin(), part.end()) != module.end();
}

TEST(Specification, TheTokensAre4096And4097) {
    const spirv::Words words = compile(kModule);
    EXPECT_TRUE(has_words(words, {0x00020011, 4097}));
    EXPECT_TRUE(has_words(words, {11, 4096}));
    EXPECT_EQ(words, compile(edited({{"OpCapability FragmentCoverageMESA", "OpCapability !4097"},
                                     {"%mask BuiltIn FragmentCoverageMaskMESA", "%mask BuiltIn !4096"}})));
}

TEST(Specification, ItRequiresSpirv10AndItsCapabilityDeclaresShader) {
    spirv::Words words = compile(kModule);
    EXPECT_EQ(words[1], 0x00010000U);
    for (words[1] = 0x00010000; words[1] <= 0x00010600; words[1] += 0x100)
        EXPECT_TRUE(validate(words).valid()) << validate(words).message;
}

TEST(Specification, ItHasNoNewInstructions) {
    const spirv::Words words = compile(fragment("void main() { o = vec4(COVERAGE); }"));
    const spirv::Words plain = compile(fragment("void main() { o = vec4(COVERAGE); }", false));
    EXPECT_TRUE(validate(words).valid()) << validate(words).message;
    EXPECT_EQ(spirv::count_body_instructions(words), spirv::count_body_instructions(plain));
}

TEST(Specification, EachBrokenRuleHasItsOwnMessage) {
    const std::pair<Edits, const char*> cases[] = {
        {{{"OpCapability FragmentCoverageMESA", "OpCapability Shader"}},
         "requires the capability FragmentCoverageMESA"},
        {{{"OpExtension", "; OpExtension"}}, "requires OpExtension \"SPV_MESA_fragment_coverage_mask\""},
        {{{"Fragment %main", "Vertex %main"}}, "is only for the Fragment stage, not Vertex"},
        {{{"Pointer Input", "Pointer Output"}, {"%pointer Input", "%pointer Output"}},
         "storage class Input, not Output"},
        {{{"OpTypeArray %int", "OpTypeArray %float"}}, "must be a 32-bit integer"},
        {{{"OpTypeInt 32", "OpTypeInt 16"}}, "must be a 32-bit integer"},
        {{{"OpTypeArray %int %one", "OpTypeVector %int 2"}}, "must be a 32-bit integer"},
        {{{"%mask Flat", "%mask Location 1"}}, "cannot have a Location"},
        {{{"%mask BuiltIn", "%one BuiltIn"}}, "must decorate a variable"},
        {{{"%o Location 0", "%o BuiltIn FragmentCoverageMaskMESA"},
          {"Pointer Output", "Pointer Input"},
          {"%output Output", "%output Input"}},
         "twice"},
        {{{"OpDecorate %mask BuiltIn FragmentCoverageMaskMESA",
           "OpDecorate %group BuiltIn FragmentCoverageMaskMESA\n%group = OpDecorationGroup\n"
           "OpGroupMemberDecorate %group %array 0\nOpDecorate %array Block"},
          {"OpTypeArray %int %one", "OpTypeStruct %float"}},
         "must be a 32-bit integer"},
        // And spirv-val's own rules still hold.
        {{{"OpStore %o %word", "OpStore %o %all"}}, "OpStore"},
        {{{"OpStore %o %word", "OpStore %mask %all"}}, "read-only"},
        {{{"%mask %o", "%o"}}, "is not listed as an interface"},
    };
    for (const auto& [edits, message] : cases) {
        const spirv::Validation validation = validate(compile(edited(edits)));
        EXPECT_EQ(validation.verdict, spirv::Verdict::Invalid) << message;
        EXPECT_TRUE(contains(validation.message, message));
    }
}

TEST(Module, EachFormIsValidAndSurvivesTextAndTheOptimizer) {
    for (const Edits& form : {Edits{}, kScalar, kMember}) {
        const spirv::Words words = compile(edited(form));
        EXPECT_TRUE(validate(words).valid()) << validate(words).message;
        EXPECT_EQ(compile(spirv::disassemble(words, spirv::IdStyle::Numbers)), words);
        const OptimizeResult result = optimize(words);
        EXPECT_EQ(result.outcome, Outcome::Optimized);
        const std::string text = spirv::disassemble(result.words, spirv::IdStyle::Names);
        EXPECT_TRUE(contains(text, " OpCapability FragmentCoverageMESA\n"));
        EXPECT_TRUE(contains(text, " BuiltIn FragmentCoverageMaskMESA\n"));
        EXPECT_TRUE(contains(text, "OpExtension \"SPV_MESA_fragment_coverage_mask\""));
    }
}

TEST(Module, EmulationLeavesValidStockSpirv) {
    std::vector<spirv::Words> modules{compile(kModule), compile(edited(kScalar))};
    driver::InputOptions options;
    options.glsl.debug_info = true;
    for (const char* environment : {"vulkan1.0", "vulkan1.3"}) {
        options.target.set_environment(environment);
        modules.push_back(compile(fragment("void main() { o = vec4(1); }"), options));
        modules.push_back(compile(fragment("layout(location = 0) in Block { centroid vec2 a; vec2 b; } block;"
                                           "void main() { o = vec4(block.a, block.b) * COVERAGE; }"),
                                  options));
        modules.push_back(compile(fragment(R"(
            struct Pair { float a[2]; mat2 b; };
            layout(location = 0) in Block { sample vec3 smoothly; flat vec2 flatly; flat int whole; } block;
            layout(location = 3) in Pair pair;
            void main() {
                Pair copy = pair;
                o = vec4(block.smoothly + copy.a[block.whole], block.flatly.x) * COVERAGE;
                note(uvec4(gl_SampleMaskIn[0] + PIXEL));
            })"),
                                  options));
    }
    for (std::size_t i = 0; i < 2 * modules.size(); ++i) {
        const spirv::Words words = coverage::emulate(spirv::Binary(modules[i / 2]), i % 2 != 0);
        EXPECT_FALSE(spirv::mentions_coverage(spirv::Binary(words))) << i;
        EXPECT_TRUE(validate(words).valid()) << i << validate(words).message;
        EXPECT_TRUE(validate(optimize(words).words).valid()) << i;
    }
}

TEST(Module, ASampleInputInANestedStructAsksForSamples) {
    const spirv::Words words =
        compile(edited({{"%mask %o", "%mask %o %in"},
                        {"%void =", "OpDecorate %in Location 0\nOpMemberDecorate %inner 0 Sample\n%void ="},
                        {"%array =",
                         "%inner = OpTypeStruct %float\n%outer = OpTypeStruct %inner\n"
                         "%input = OpTypePointer Input %outer\n%in = OpVariable %input Input\n%array ="}}));
    const spirv::Words emulated = coverage::emulate(spirv::Binary(words));
    EXPECT_EQ(spirv::read_emulation(spirv::Binary(emulated)), spirv::Emulation::Sample);
    EXPECT_FALSE(contains(spirv::disassemble(emulated, spirv::IdStyle::Numbers), " 0 Sample\n"));
}

// To Vulkan, a variable in the interface is statically used, and that turns sample shading on.
TEST(Module, TheOptimizerKeepsAnUnreadInputThatAsksForSamples) {
    for (const char* unread : {"gl_SampleID", "gl_SamplePosition.x", "place.x"}) {
        const OptimizeResult result = optimize(
            compile(fragment(std::string(*unread == 'p' ? "layout(location = 0) sample in vec2 place;" : "") +
                             "void main() { float unused = " + unread + "; o = vec4(1); }")));
        ASSERT_FALSE(contains(spirv::disassemble(result.words, spirv::IdStyle::Names), "OpLoad")) << unread;
        const spirv::Words emulated = coverage::emulate(spirv::Binary(result.words));
        EXPECT_EQ(spirv::read_emulation(spirv::Binary(emulated)), spirv::Emulation::Sample) << unread;
    }
}

TEST(Module, EmulationRefusesWhatItCannotEdit) {
    const std::pair<Edits, const char*> cases[] = {
        {kMember, "is a member of a struct"},
        {{{"%void =", "OpDecorate %k SpecId 4097\n%void ="},
          {"%array =", "%k = OpSpecConstant %int 1\n%array ="}},
         "specialization id 4097"},
        {{{"OpExecutionMode", "OpEntryPoint Fragment %main \"other\" %mask %o\nOpExecutionMode"}},
         "a module of its own"},
        {{{"OpConstant %int 1", "OpConstant %int 2"}}, "more than 32 samples"},
    };
    for (const auto& [edits, reason] : cases) {
        try {
            coverage::emulate(spirv::Binary(compile(edited(edits))), true);
            ADD_FAILURE() << reason;
        } catch (const Unsupported& refusal) {
            EXPECT_TRUE(contains(refusal.what(), reason));
        }
    }
}

TEST(Module, TheOptimizerRelatesTheMasks) {
    const auto text_of = [](const std::string& value) {
        const spirv::Words words =
            compile(fragment("void main() { int mask = gl_SampleMaskIn[0], own = 1 << gl_SampleID;"
                             "o = vec4(" +
                             value + "); }"));
        return spirv::disassemble(optimize(words).words, spirv::IdStyle::Names);
    };
    for (const char* same :
         {"(COVERAGE & own) == mask", "(uint(own) & uint(mask)) == mask", "(mask & COVERAGE) == mask",
          "(mask | COVERAGE) == COVERAGE", "(mask | own) == own"})
        EXPECT_FALSE(contains(text_of(same), "OpLoad")) << same;
    for (const char* other :
         {"(COVERAGE | own) == mask", "(COVERAGE & 2 << gl_SampleID) == mask", "own == mask"})
        EXPECT_TRUE(contains(text_of(other), "OpLoad")) << other;
}

TEST(Commands, TakeTheBuiltInInBothModes) {
    const Scratch files;
    files.write("a.frag",
                fragment("layout(location = 0) in vec2 place; void main() {"
                         "o = vec4(place, COVERAGE & 1 << gl_SampleID, COVERAGE + gl_SampleMaskIn[0]); }"));
    files.write("b.frag",
                fragment("layout(location = 0) in vec2 place; void main() {"
                         "o = vec4(place, COVERAGE & 1 << gl_SampleID, 2 * gl_SampleMaskIn[0]); }"));
    for (const char* command :
         {"build a.frag -Werror --check -o native.spv",
          "build a.frag --check --coverage=emulate -o emulated.spv", "val native.spv",
          "check a.frag emulated.spv", "cost native.spv", "cost emulated.spv",
          "build --opengl a.frag -o gl.spv", "build -fauto-map-locations a.frag -o mapped.spv"}) {
        const Ran ran = files.whittle(command);
        EXPECT_EQ(ran.status, 0) << command << ran.err;
    }
    EXPECT_EQ(files.whittle("check b.frag native.spv").status, 1);
    EXPECT_EQ(files.whittle("build a.frag --coverage=both -o x.spv").status, 2);
    EXPECT_TRUE(contains(files.whittle("reflect native.spv").out, "\"FragmentCoverageMaskMESA\""));
    EXPECT_TRUE(contains(files.whittle("reflect emulated.spv").out, "\"whittle_sample_mask\""));
    EXPECT_TRUE(contains(files.whittle("build emulated.spv --coverage=native -o x.spv").err,
                         "error: its coverage mask is emulated"));
    EXPECT_EQ(files.whittle("build emulated.spv -o x.spv").err, "");
    files.write("wrong.spvasm", edited({{"Fragment %main", "Vertex %main"}}));
    EXPECT_TRUE(contains(files.whittle("val wrong.spvasm").err, "wrong.spvasm:4:1: error: "));
}

TEST(Commands, ARefusalNamesItsLine) {
    const Scratch files;
    const std::pair<const char*, const char*> cases[] = {
        {"", "gl_FragCoord.z"},
        {"", "gl_PointCoord.x"},
        {"layout(constant_id = 4096) const float taken = 1;", "taken"}};
    for (const auto& [declaration, value] : cases) {
        files.write(
            "a.frag",
            std::string("#version 450\n#include <whittle/coverage.glsl>\nlayout(location = 0) out float o;") +
                declaration + "\nvoid main() {\no = gl_SampleID + whittle_FragmentCoverageMask[0];\no += " +
                value + ";\n}\n");
        const Ran built = files.whittle("build -g -O0 a.frag -o a.spv");
        if (contains(built.err, "id is too large"))
            GTEST_SKIP() << "this glslang has no specialization id 4096";
        ASSERT_EQ(built.status, 0) << built.err;
        for (const std::string input : {"a.frag", "a.spv"}) {
            EXPECT_TRUE(contains(files.whittle("build --coverage=emulate -o x.spv " + input).err,
                                 "a.frag:6: error: cannot emulate"))
                << value << input;
        }
    }
}

TEST(Commands, TheHeaderIsOnlyForFragmentShaders) {
    const Scratch files;
    for (const std::string version : {"#version 450\n", "#version 310 es\n"}) {
        const std::string text = version + "#include <whittle/coverage.glsl>\nvoid main() {}\n";
        files.write("a.vert", text);
        const Ran ran = files.whittle("build a.vert -o x.spv");
        EXPECT_TRUE(contains(ran.err, "a.vert:2:"));
        EXPECT_TRUE(contains(ran.err, "is only for fragment shaders"));
        files.write("a.glsl", text + "#pragma shader_stage(fragment)\n");
        EXPECT_EQ(files.whittle("build a.glsl -o x.spv").status, 0);
    }
}

TEST(Commands, D3dCoverageTurnsOnlyTheInputMask) {
    const std::string shader = "void main() { o = vec4(gl_SampleID, COVERAGE, %, 0); gl_SampleMask[0] = 5; }";
    const auto with = [&](const char* mask) {
        return std::string(shader).replace(shader.find('%'), 1, mask);
    };
    const Scratch files;
    files.write("want.frag", fragment(with("COVERAGE")));
    for (const bool has_both : {false, true}) {
        files.write("a.frag", fragment(with("gl_SampleMaskIn[0]"), has_both));
        ASSERT_EQ(files.whittle("build -O0 a.frag -o a.spv").status, 0);
        ASSERT_EQ(files.whittle("build --d3d-coverage a.spv -o d3d.spv").status, 0);
        EXPECT_EQ(files.whittle("check want.frag d3d.spv").status, 0);
        EXPECT_EQ(files.whittle("check want.frag a.spv").status, 1);
    }
}

TEST(Commands, TheExampleDrawsTheSameInBothModes) {
    const Scratch files;
    const std::string run = "run " WHITTLE_SOURCE_DIR "/examples/coverage.amber --png picture=";
    EXPECT_EQ(files.whittle(run + "native.png").status, 0);
    EXPECT_EQ(files.whittle(run + "emulated.png --coverage=emulate").status, 0);
    EXPECT_EQ(files.read("native.png"), files.read("emulated.png"));
}

}  // namespace
}  // namespace whittle::testing
