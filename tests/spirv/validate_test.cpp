#include "spirv/validate.hpp"

#include "common/modules.hpp"
#include "common/scratch.hpp"
#include "spirv/text.hpp"

namespace whittle::testing {
namespace {

using namespace spirv;

constexpr Target kVulkan10{Api::Vulkan, 0};
constexpr const char* kWrongAdd = "%sum = OpIAdd %void %entry %entry";

Validation validate_parts(const ModuleParts& parts, const Target& target = {}) {
    return validate(assemble(module_text(parts)), target);
}

TEST(Validate, AcceptsAValidModuleForEveryTarget) {
    for (const char* name : {"vulkan", "vulkan1.1", "vulkan1.1spv1.4", "vulkan1.2", "vulkan1.3", "vulkan1.4",
                             "opengl", "spv1.0", "spv1.6"}) {
        Target target;
        ASSERT_TRUE(target.set_environment(name));
        const Validation validation = validate(module_words(), target);
        EXPECT_TRUE(validation.valid()) << name;
        EXPECT_EQ(validation.message, "");
    }
    for (const char* name : {"", "vulkan1.5", "vulkan1.10", "spv1.7", "metal"})
        EXPECT_FALSE(Target().set_environment(name));
}

TEST(Validate, NamesTheInstructionAtFault) {
    const Validation validation = validate_parts({.body = kWrongAdd});
    EXPECT_EQ(validation.verdict, Verdict::Invalid);
    EXPECT_EQ(validation.instruction, 9U);
    EXPECT_TRUE(contains(validation.message, "word 33: "));
    EXPECT_TRUE(contains(validation.message, "OpIAdd"));
}

TEST(Validate, RefusesEveryTruncation) {
    for (const Words& whole : {module_words(), module_with_unknown_opcode()}) {
        for (std::size_t size = 0; size < whole.size(); ++size) {
            EXPECT_EQ(validate(WordSpan(whole).first(size)).verdict, Verdict::Invalid) << size;
        }
    }
}

TEST(Validate, HoldsAModuleToTheStatedTarget) {
    Words words = module_words();
    words[1] = version_word(1, 3);
    EXPECT_EQ(validate(words, kVulkan10).verdict, Verdict::Invalid);
    EXPECT_TRUE(validate(words, {Api::Vulkan, 1}).valid());
    EXPECT_TRUE(validate(words).valid());
}

TEST(Validate, WithNoTargetVulkansRulesOnlyWarn) {
    // Vulkan lets shared memory start with nothing but zeros.
    const ModuleParts parts{.declarations =
                                "%uint = OpTypeInt 32 0\n%one = OpConstant %uint 1\n"
                                "%p = OpTypePointer Workgroup %uint\n%v = OpVariable %p Workgroup %one"};
    EXPECT_EQ(validate_parts(parts, kVulkan10).verdict, Verdict::Invalid);
    const Validation validation = validate_parts(parts);
    EXPECT_TRUE(validation.valid());
    EXPECT_EQ(validation.target.api, Api::Universal);
    EXPECT_TRUE(contains(validation.message, "not for Vulkan"));
}

TEST(Validate, TellsTheApiFromTheModule) {
    const std::string plain_uniform =
        "%float = OpTypeFloat 32\n%p = OpTypePointer UniformConstant %float\n%v = OpVariable %p "
        "UniformConstant";
    EXPECT_EQ(validate_parts({}).target.api, Api::Vulkan);
    for (const auto& [parts, api] : {std::pair(ModuleParts{.declarations = plain_uniform}, Api::OpenGL),
                                     std::pair(ModuleParts{.top = "OpCapability Linkage"}, Api::Universal)}) {
        const Validation validation = validate_parts(parts);
        EXPECT_EQ(validation.target.api, api);
        EXPECT_EQ(validation.message, "");
    }
}

TEST(Validate, AcceptsScalarLayoutButNoMisalignedMember) {
    const auto with_offset = [](const std::string& offset) {
        return validate_parts(
            {.annotations = "OpDecorate %b Block\nOpMemberDecorate %b 0 Offset 0\n"
                            "OpDecorate %v DescriptorSet 0\nOpDecorate %v Binding 0\n"
                            "OpMemberDecorate %b 1 Offset " +
                            offset,
             .declarations = "%f = OpTypeFloat 32\n%v3 = OpTypeVector %f 3\n%b = OpTypeStruct %v3 %v3\n"
                             "%p = OpTypePointer Uniform %b\n%v = OpVariable %p Uniform"},
            kVulkan10);
    };
    EXPECT_TRUE(with_offset("12").valid());
    EXPECT_EQ(with_offset("14").verdict, Verdict::Invalid);
}

TEST(Validate, JudgesAModuleWithAnUnknownSourceLanguage) {
    EXPECT_TRUE(validate_parts({.annotations = "OpSource !900 1"}).valid());
    EXPECT_EQ(validate_parts({.annotations = "OpSource !900 1", .body = kWrongAdd}).verdict,
              Verdict::Invalid);
}

TEST(Validate, HasNoVerdictOnWhatIsNewerThanTheValidator) {
    Words next_version = module_words();
    next_version[1] = version_word(1, 7);
    Words unknown_mask = module_words();
    unknown_mask[29] = 1U << 30;  // the function's control
    const std::pair<Validation, const char*> cases[] = {
        {validate(module_with_unknown_opcode()), "opcode 9999"},
        {validate(next_version), "SPIR-V 1.7"},
        {validate(unknown_mask), "function control"},
        {validate_parts({.top = "OpCapability !60000"}), "capability operand 60000"},
        {validate_parts({.annotations = "OpDecorate %main !60000"}), "decoration operand 60000"},
        {validate_parts({.top = "OpExtension \"SPV_KHR_next\"", .body = kWrongAdd}), "SPV_KHR_next"},
    };
    for (const auto& [validation, cause] : cases) {
        EXPECT_EQ(validation.verdict, Verdict::Unknown) << validation.message;
        EXPECT_TRUE(contains(validation.message, cause));
    }
}

TEST(Validate, DoesNotTakeDamageForNews) {
    Words bad_version = module_words();
    bad_version[1] = 0xDEADBEEF;
    EXPECT_EQ(validate(bad_version).verdict, Verdict::Invalid);
    EXPECT_EQ(validate_parts({.top = "OpCapability !123456789"}).verdict, Verdict::Invalid);
    EXPECT_EQ(validate_parts({.top = "OpExtension \"SPV_KHR_8bit_storage\"", .body = kWrongAdd}).verdict,
              Verdict::Invalid);
}

}  // namespace
}  // namespace whittle::testing
