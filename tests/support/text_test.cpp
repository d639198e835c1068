#include "support/text.hpp"

#include "support/arguments.hpp"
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

TEST(Text, DropsAByteOrderMarkAndRefusesBinaryData) {
    EXPECT_EQ(as_text("\xEF\xBB\xBFx\0"sv, "f"), "x");
    EXPECT_THROW(as_text("x\0y"sv, "f"), Error);
}

TEST(Text, ReadsUtf16AndUtf32) {
    // x, U+00E9, U+20AC and U+1F600, as iconv encodes them.
    const std::string utf8 = "x\xC3\xA9\xE2\x82\xAC\xF0\x9F\x98\x80";
    EXPECT_EQ(as_text("\xFF\xFEx\0\xE9\0\xAC\x20\x3D\xD8\0\xDE"sv, "f"), utf8);
    EXPECT_EQ(as_text("\xFE\xFF\0x\0\xE9\x20\xAC\xD8\x3D\xDE\0"sv, "f"), utf8);
    EXPECT_EQ(as_text("\xFF\xFE\0\0x\0\0\0\xE9\0\0\0\xAC\x20\0\0\0\xF6\x01\0"sv, "f"), utf8);
    for (const std::string_view broken : {"\xFF\xFEx"sv, "\xFF\xFE\x3D\xD8x\0"sv, "\xFF\xFE\0\xDE"sv,
                                          "\xFF\xFE\x3D\xD8"sv, "\xFF\xFE\0\0\0\0\x11\0"sv})
        EXPECT_THROW(as_text(broken, "f"), Error);
}

TEST(Arguments, AreSplitAsAShellDoesButKeepWindowsPaths) {
    using List = std::vector<std::string>;
#ifdef _WIN32
    EXPECT_EQ(split_arguments(R"( it's  "b c"d\" C:\(x)\ "" # no)"),
              (List{"it's", "b cd\"", R"(C:\(x)\)", ""}));
    EXPECT_EQ(split_arguments(R"("a b\\" c\\\"d)"), (List{R"(a b\)", R"(c\"d)"}));
#else
    EXPECT_EQ(split_arguments(R"( a  'b c'"d\"" e\ f '' -DX=f\(1\) # no)"),
              (List{"a", "b cd\"", "e f", "", "-DX=f(1)"}));
    EXPECT_THROW(split_arguments("a 'b"), Error);
#endif
    EXPECT_EQ(split_arguments(R"(C:\a\..\b.comp "\\host\my dir\x" a#b $HOME)"),
              (List{R"(C:\a\..\b.comp)", R"(\\host\my dir\x)", "a#b", "$HOME"}));
    EXPECT_THROW(split_arguments("a \"b"), Error);
}

TEST(Terminal, ColoursTheLabelAndHidesControlCharacters) {
    const Diagnostic diagnostic{Severity::Error, "bad \033[2J", "a.comp", 3, 7};
    EXPECT_EQ(render(diagnostic, false), "a.comp:3:7: error: bad ?[2J");
    EXPECT_EQ(render(diagnostic, true), "\033[1ma.comp:3:7: \033[1;31merror: \033[0mbad ?[2J");
}

}  // namespace
}  // namespace whittle
