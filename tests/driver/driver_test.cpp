#include "common/modules.hpp"
#include "common/scratch.hpp"
#include "driver/batch.hpp"
#include "driver/c_header.hpp"
#include "driver/depfile.hpp"
#include "support/files.hpp"

#include <algorithm>

namespace whittle::testing {
namespace {

using namespace driver;

Input parse(std::string_view bytes, const std::string& name) {
    Diagnostics warnings;
    return parse_input(bytes, name, {}, warnings);
}

TEST(Input, ContentTellsTheKindBeforeTheExtension) {
    EXPECT_EQ(detect_kind(as_bytes(module_words()), "a.comp"), InputKind::Binary);
    EXPECT_EQ(detect_kind(module_text(), "a.spv"), InputKind::Text);
    EXPECT_EQ(detect_kind("\xEF\xBB\xBF\r\n; SPIR-V", "a.txt"), InputKind::Text);
    EXPECT_EQ(detect_kind("!0x00020011 !1", "A.SPVASM"), InputKind::Text);
    EXPECT_EQ(detect_kind(kEmptyShader, "a"), InputKind::Glsl);
    for (const char* name : {"a.spv", "a.wgsl"}) EXPECT_THROW(detect_kind(kEmptyShader, name), Error);
}

TEST(Input, ReadsTheOtherByteOrder) {
    std::string bytes(as_bytes(module_words()));
    for (auto word = bytes.begin(); word != bytes.end(); word += 4) std::reverse(word, word + 4);
    EXPECT_EQ(parse(bytes, "a.spv").words, module_words());
}

TEST(Build, AnInvalidOutputIsAnInternalError) {
    const Input input = parse(as_bytes(module_words()), "a.spv");
    const spirv::Validation passed = spirv::validate(input.words);
    spirv::Words output = input.words;
    output[18] = 2;  // another workgroup size
    EXPECT_NO_THROW(validate_output(input, passed, output, {}));
    output.erase(output.begin() + 15, output.begin() + 21);  // none, which only Vulkan forbids
    try {
        validate_output(input, passed, output, {});
        FAIL() << "the output passed";
    } catch (const Error& error) {
        EXPECT_TRUE(contains(to_string(error.diagnostic()), "a.spv: error: internal error"));
    }
}

TEST(Depfile, EscapesWhatMakeWouldRead) {
    const std::string paths[] = {"a b", "#$", "x\\ y", "C:/d", "e:f", "g\\h"};
    EXPECT_EQ(depfile("$(OUT)", paths), R"($(OUT): a\ b \#$$ x\\\ y C:/d e\:f g\h)"
                                        "\n");
    EXPECT_THROW(escape_for_make("a\nb"), Error);
}

TEST(CHeader, TwoShadersUnderOneNameHaveTwoGuards) {
    const auto guard = [](const spirv::Words& words) {
        const std::string text = c_header("same", words);
        return text.substr(0, text.find("#define"));
    };
    EXPECT_NE(guard({1, 2}), guard({2, 1}));
}

TEST(CHeader, TakesOnlyNamesThatCAndCxxAllow) {
    for (const char* good : {"blur_spv", "_x", "Int"}) EXPECT_TRUE(is_c_name(good)) << good;
    for (const char* bad : {"", "1a", "a.b", "a[1];int b", "int", "class", "uint32_t"}) {
        EXPECT_THROW(c_header(bad, module_words()), Error) << bad;
    }
}

TEST(Plan, NamesTheOutputs) {
    Batch batch;
    for (const char* path : {"x/a.comp", "x/b.spv", "c.SPV", "d.spvasm", "x/../x/a.comp"})
        batch.inputs.push_back({path, {}});
    batch.output_dir = "out";
    const auto outputs = [&] {
        std::string text;
        for (const Task& task : plan_tasks({&batch, 1}, 1)) text += task.output + ' ';
        return text;
    };
    EXPECT_EQ(outputs(), "out/a.comp.spv out/b.spv out/c.SPV out/d.spvasm.spv ");
    batch.header = "code";
    EXPECT_EQ(outputs(), "out/a.comp.spv.h out/b.spv.h out/c.SPV.h out/d.spvasm.spv.h ");
    batch.inputs.push_back({"y/a.comp.spv", {}});
    EXPECT_THROW(outputs(), UsageError);
}

}  // namespace
}  // namespace whittle::testing
