#include "support/text.hpp"

#include "support/error.hpp"
#include "support/terminal.hpp"

#include <gtest/gtest.h>

namespace whittle {
namespace {

using namespace std::string_view_literals;

TEST(Text, SplitsAndTrims) {
    std::string_view text = "a\r\n\n b ";
    EXPECT_EQ(take_line(text), "a");
    EXPECT_EQ(take_line(text), "");
    EXPECT_EQ(trim(take_line(text)), "b");
    EXPECT_TRUE(text.empty());
    EXPECT_EQ(trim(" \t"), "");
}

TEST(Text, KnowsIdentifiersAndNumbers) {
    for (const char* good : {"a", "_0", "Z9_z"}) EXPECT_TRUE(is_identifier(good)) << good;
    for (const char* bad : {"", "0a", "a b", "a-b", "\xC3\xA9", "a;"})
        EXPECT_FALSE(is_identifier(bad)) << bad;
    EXPECT_EQ(parse_number<std::uint32_t>("4294967295"), 0xFFFFFFFFU);
    for (const char* bad : {"", "4294967296", "-1", "1 ", "1x"})
        EXPECT_FALSE(parse_number<std::uint32_t>(bad)) << bad;
}

TEST(Text, DropsAByteOrderMarkAndRefusesOtherEncodings) {
    EXPECT_EQ(as_text("\xEF\xBB\xBFx\0"sv, "f"), "x");
    EXPECT_THROW(as_text("\xFF\xFEx\0"sv, "f"), Error);
    EXPECT_THROW(as_text("x\0y"sv, "f"), Error);
}

TEST(Terminal, ColoursTheLabelAndHidesControlCharacters) {
    const Diagnostic diagnostic{Severity::Error, "bad \033[2J", "a.comp", 3, 7};
    EXPECT_EQ(render(diagnostic, false), "a.comp:3:7: error: bad ?[2J");
    EXPECT_EQ(render(diagnostic, true), "\033[1ma.comp:3:7: \033[1;31merror: \033[0mbad ?[2J");
}

}  // namespace
}  // namespace whittle
