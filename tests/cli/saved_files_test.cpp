// Files as people save them give what the clean file gives.
#include "cli/program.hpp"

#include <algorithm>

namespace whittle::testing {
namespace {

constexpr std::string_view kSource =
    "#version 450\n#include \"lib/value.glsl\"\n#define SUM \\\n VALUE + 1u\n"
    "layout(binding = 0) buffer B { uint word; };\nvoid main() { word = SUM; }\n";
constexpr std::string_view kInclude = "#define VALUE 7u\n";

std::string replaced(std::string_view text, char c, std::string_view with) {
    std::string out;
    for (const char each : text) out += each == c ? with : std::string_view(&each, 1);
    return out;
}

std::string utf16(std::string_view text, bool is_big_endian) {
    std::string out = is_big_endian ? "\xFE\xFF" : "\xFF\xFE";
    for (const char c : text) out += is_big_endian ? std::string{'\0', c} : std::string{c, '\0'};
    return out;
}

std::vector<std::string> spellings(std::string_view text) {
    const std::string windows = replaced(text, '\n', "\r\n");
    return {"\xEF\xBB\xBF" + std::string(text),
            windows,
            replaced(text, '\n', "\r"),
            std::string(text.substr(0, text.size() - 1)),
            utf16(windows, false),
            utf16(text, true)};
}

class SavedFiles : public Program {
protected:
    SavedFiles() {
        write("lib/value.glsl", kInclude);
        write("s.comp", kSource);
        clean = succeeds("build s.comp -o -");
    }

    std::string clean;
};

TEST_F(SavedFiles, EncodingsAndLineEndings) {
    const std::vector<std::string> sources = spellings(kSource);
    const std::vector<std::string> includes = spellings(kInclude);
    for (std::size_t i = 0; i < sources.size(); ++i) {
        write("s.comp", sources[i]);
        write("lib/value.glsl", includes[i]);
        EXPECT_EQ(succeeds("build s.comp -o -"), clean) << i;
    }
    write("m.spvasm", module_text({}));
    write("wide.spvasm", utf16(module_text({}), false));
    EXPECT_EQ(succeeds("build wide.spvasm -o -"), succeeds("build m.spvasm -o -"));
    write("lines", utf16("s.comp -o 1.spv\r\n", false));
    succeeds("build --batch lines");
    EXPECT_EQ(read("1.spv"), clean);
}

TEST_F(SavedFiles, ExtensionsAndBackslashes) {
    for (const std::string name : {"S.COMP", "s.comp.glsl", "s.Comp.GLSL", "s.v2.comp"}) {
        write(name, replaced(kSource, '/', "\\"));
        EXPECT_EQ(succeeds("build " + name + " -o -"), clean) << name;
    }
}

TEST_F(SavedFiles, SpacesAndOtherScriptsInPaths) {
    write("mój katalog/影 #1.comp", kSource);
    write("mój katalog/lib/value.glsl", kInclude);
    succeeds("build 'mój katalog/影 #1.comp' -MD");
    EXPECT_EQ(read("影 #1.comp.spv"), clean);
    EXPECT_EQ(read("影 #1.comp.spv.d"),
              "影\\ \\#1.comp.spv: mój\\ katalog/影\\ \\#1.comp mój\\ katalog/lib/value.glsl\n");
}

TEST_F(SavedFiles, BigEndianModules) {
    std::string swapped = module;
    for (auto word = swapped.begin(); word != swapped.end(); word += 4) std::reverse(word, word + 4);
    write("big.spv", swapped);
    for (const std::string command : {"build -o - ", "dis ", "reflect "})
        EXPECT_EQ(succeeds(command + "big.spv"), succeeds(command + "m.spv"));
}

TEST_F(SavedFiles, NoNameBecomesCodeInAHeader) {
    write("x*/BAD(;/*.comp", R"(#version 450
#include <whittle/assume.glsl>
layout(push_constant) uniform Job { uint width, scale; } job;
layout(binding = 0) buffer B { uint words[]; };
void main() { ASSUME(job.width < 9u); words[gl_GlobalInvocationID.x] = job.width * job.scale * job.scale + 3u; }
)");
    succeeds("build -g -O0 'x*/BAD(;/*.comp' --header from_source -o source.h");
    succeeds("build --hoist -g 'x*/BAD(;/*.comp' --header hoisted -o hoisted.h");
    std::string text = succeeds("dis 'x*/BAD(;/*.comp'");
    for (const std::string name : {"\"width\"", "\"Job\"", "\"job\""})
        text.replace(text.find(name), name.size(), "\"*/ BAD(; \n#error \\\\\"");
    write("names.spvasm", text);
    succeeds("build --hoist names.spvasm --header named -o named.h");
    EXPECT_TRUE(contains(read("named.h"), "named_accepts"));
    write("use.c", "#include \"source.h\"\n#include \"hoisted.h\"\n#include \"named.h\"\n");
    const Ran ran = shell(WHITTLE_C_COMPILER " -E -P use.c");
    EXPECT_EQ(ran.err, "");
    EXPECT_FALSE(contains(ran.out, "BAD("));
    EXPECT_EQ(shell(WHITTLE_C_COMPILER " -c use.c").err, "");
}

}  // namespace
}  // namespace whittle::testing
