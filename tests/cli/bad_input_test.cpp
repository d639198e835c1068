#include "cli/program.hpp"

#include <filesystem>

namespace whittle::testing {
namespace {

class BadInput : public Program {
protected:
    /// The build must fail with the message, leave the old outputs, and leave no other file.
    void refuses(const std::string& arguments, std::string_view message) const {
        write("old.spv", "old");
        write("old.spv.d", "old");
        const Names before = files();
        exits(1, "build -MD -o old.spv " + arguments, message);
        EXPECT_EQ(read("old.spv") + read("old.spv.d"), "oldold") << arguments;
        EXPECT_EQ(files(), before) << arguments;
    }
};

TEST_F(BadInput, TruncatedModule) {
    // Inside the magic number, the header, a word and an instruction, and between two instructions.
    for (const std::size_t size : {2U, 12U, 42U, 48U, 20U, 84U, 136U}) {
        write("cut.spv", module.substr(0, size));
        for (const std::string flags : {"", "--no-validate ", "--no-validate -O0 "})
            refuses(flags + "cut.spv", "truncated");
        for (const std::string command : {"val", "reflect", "dis"})
            exits(1, command + " cut.spv", "cut.spv: error: ");
    }
}

TEST_F(BadInput, InvalidModule) {
    write("bad.spvasm", module_text({.body = "  %sum = OpIAdd %void %entry %entry"}));
    refuses("bad.spvasm", "bad.spvasm:12:10: error: ");
    succeeds("as bad.spvasm");
    refuses("bad.spv", "bad.spv: error: word 33: ");
    exits(1, "val m.spv bad.spv", "bad.spv: error: word 33: ");
    EXPECT_TRUE(contains(succeeds("dis bad.spv"), "OpIAdd"));
}

TEST_F(BadInput, NotAShader) {
    const std::string cases[][3] = {
        {"empty.comp", "", "empty.comp: error: the file is empty"},
        {"text.spv", "hello", "text.spv: error: word 0: not SPIR-V"},
        {"magic.spv", "x" + module.substr(1), "magic number"},
        {"wide.comp", std::string("#\0v\0e\0", 6), "byte order mark of UTF-16"},
        {"typo.spvasm", "OpCapability Shadr", "typo.spvasm:1:14: error: "},
    };
    for (const auto& [name, bytes, message] : cases) {
        write(name, bytes);
        refuses(name, message);
    }
    refuses("none.comp", "none.comp: error: cannot read: No such file");
    refuses(".", "Is a directory");
}

TEST_F(BadInput, GlslErrorAndMissingInclude) {
    write("bad.comp", "#version 450\nvoid main() { oops; }\n");
    refuses("bad.comp", "bad.comp:2:15: error: 'oops': undeclared identifier\n");
    write("bad.comp", "#version 450\n#include \"gone.glsl\"\n");
    refuses("bad.comp", "bad.comp:2:1: error: cannot find the include 'gone.glsl' in .\n");
    write("bad.comp", "#version 450\n#include \"bad.comp\"\n");
    refuses("bad.comp", "error: ");
}

TEST_F(BadInput, UnwritableOutput) {
    exits(1, "build m.spv -o none/a.spv", "none/a.spv: error: cannot write: No such file");
    exits(1, "build m.spv -o .", "error: cannot write: Is a directory");
    exits(1, "build m.spv --out-dir a.comp", "a.comp: error: cannot make the folder");
    refuses("m.spv -MF none/a.d", "none/a.d: error: cannot write");
    exits(1, "dis m.spv >&-", "<stdout>: error: cannot write");
}

TEST_F(BadInput, AWriteThatFailsHalfWayLeavesTheOldOutput) {
    write("big.spvasm", module_text({.annotations = "OpName %main \"" + std::string(9000, 'x') + '"'}));
    write("old.spv", "old");
    const Names before = files();
    const Ran ran = shell("ulimit -f 2; " + program() + " as big.spvasm -o old.spv");
    EXPECT_EQ(ran.status, 1);
    EXPECT_TRUE(contains(ran.err, "old.spv: error: cannot write: File too large"));
    EXPECT_EQ(read("old.spv"), "old");
    EXPECT_EQ(files(), before);
}

TEST_F(BadInput, NoOutputReplacesASource) {
    write("b.glsl", "\n");
    write("b.comp", "#version 450\n#include \"b.glsl\"\nvoid main() {}");
    std::filesystem::create_symlink("a.comp", path("link"));
    exits(1, "build a.comp -o link", "would replace");
    exits(1, "build b.comp -o b.glsl", "would replace the include b.glsl");
    for (const char* arguments :
         {"build m.spv", "build m.spv --out-dir .", "build m.spv --header m -o m.spv",
          "build a.comp -o x -MF a.comp", "dis m.spv -o ./m.spv", "reflect b.comp -o b.glsl"}) {
        exits(2, arguments, "would replace");
    }
    EXPECT_EQ(read("a.comp") + read("b.glsl") + read("m.spv"), kEmptyShader + ("\n" + module));
}

TEST_F(BadInput, WrongUsageExitsWithTwoAndWritesNothing) {
    write("sub/a.comp", kEmptyShader);
    const Names before = files();
    const std::pair<const char*, const char*> cases[] = {
        {"", "give a command"},
        {"compile", "unknown command 'compile'"},
        {"build", "IN is required"},
        {"build a.comp --fast", "--fast"},
        {"build a.comp -O2", "unknown option -O2"},
        {"build a.comp -MF", ": -MF"},
        {"build a.comp -o ''", "-o: the value is empty"},
        {"build a.comp --strip=false", "takes no value"},
        {"build a.comp m.spv -o x", "-o takes one input"},
        {"build a.comp -o x --out-dir y", "not both"},
        {"build a.comp sub/a.comp --out-dir o", "would both be written to o/a.comp.spv"},
        {"build a.comp m.spv --out-dir o -MF d", "take one input"},
        {"build a.comp -o x -MF x", "are both x"},
        {"build a.comp -o - -MD", "-MF"},
        {"build - <a.comp", "give -o"},
        {"build a.comp -j0", "-j: '0'"},
        {"build a.comp -j many", "-j: 'many'"},
        {"build a.comp --spec 3", "--spec: '3'"},
        {"build a.comp --spec x=1", "--spec: 'x=1'"},
        {"build a.comp --header 'a[1];int b'", "--header"},
        {"build a.comp -D1=2", "-D: '1=2'"},
        {"build a.comp -fshader-stage=pixel", "'pixel'"},
        {"build a.comp -std=999", "'999'"},
        {"val m.spv --target-env metal", "'metal'"},
        {"dis m.spv a.comp", "a.comp"},
    };
    for (const auto& [arguments, message] : cases) exits(2, arguments, message);
    EXPECT_EQ(files(), before);
}

}  // namespace
}  // namespace whittle::testing
