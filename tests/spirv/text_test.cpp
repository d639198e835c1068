#include "spirv/text.hpp"

#include "common/modules.hpp"
#include "common/scratch.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::testing {
namespace {

using namespace spirv;

TEST(Assemble, GivesTheWordsOfTheSpecification) {
    Words words = assemble(module_text());
    words[2] = 0;  // the generator
    EXPECT_EQ(words, module_words());
}

TEST(Assemble, TakesLinesThatEndInAReturn) {
    const std::string clean = "; Version: 1.4\n" + module_text();
    std::string text = clean;
    std::ranges::replace(text, '\n', '\r');
    EXPECT_EQ(assemble(text), assemble(clean));
}

TEST(Assemble, ChoosesTheVersion) {
    const Target vulkan12{Api::Vulkan, 2};
    const std::string stated = "; SPIR-V\r\n; Version: 1.4\r\n" + module_text();
    EXPECT_EQ(assemble(stated, {}, {Api::Vulkan, 2, 0x10100})[1], 0x10100U);
    EXPECT_EQ(assemble(stated, {}, vulkan12)[1], 0x10400U);
    EXPECT_EQ(assemble(module_text(), {}, vulkan12)[1], 0x10500U);
    EXPECT_EQ(assemble(module_text({.top = "OpCapability GroupNonUniform"}))[1], 0x10300U);
}

TEST(Assemble, NamesTheLineAndColumnOfAnError) {
    try {
        assemble("OpCapability Shader\n  OpNoSuchThing", "a.spvasm");
        FAIL() << "it assembled";
    } catch (const Error& error) {
        EXPECT_TRUE(contains(to_string(error.diagnostic()), "a.spvasm:2:3: error: "));
    }
    EXPECT_THROW(assemble("; only a comment"), Error);
    EXPECT_THROW(assemble("OpSourceExtension \"no end"), Error);
}

TEST(Disassemble, RawIdsComeBackAsTheyWere) {
    Words words = module_words();
    words[3] = 78;
    words[32] = 77;  // the label
    Words again = assemble(disassemble(words, IdStyle::Numbers));
    again[2] = 0;
    EXPECT_EQ(again, words);
}

TEST(Disassemble, CarriesAnUnknownSourceLanguage) {
    const std::string sources = "%s = OpString \"x\n OpSource Unknown\"\nOpSource Unknown 1\nOpSource !900 2";
    const Words words = assemble(module_text({.annotations = sources}));
    const std::string text = disassemble(words, IdStyle::Numbers);
    EXPECT_TRUE(contains(text, "OpSource !900 2"));
    EXPECT_EQ(assemble(text), words);
}

TEST(Disassemble, HasNoVerdictOnAnUnknownInstruction) {
    EXPECT_THROW(disassemble(module_with_unknown_opcode()), Unsupported);
}

TEST(FindOpcodes, SkipsCommentsStringsAndNames) {
    const auto places = find_opcodes("; OpNop\n%OpA = OpString \"\\\" OpNop\n\" ; \"\n OpNop");
    ASSERT_EQ(places.size(), 2U);
    EXPECT_EQ(std::pair(places[0].line, places[0].column), std::pair(2U, 8U));
    EXPECT_EQ(std::pair(places[1].line, places[1].column), std::pair(4U, 2U));
}

}  // namespace
}  // namespace whittle::testing
