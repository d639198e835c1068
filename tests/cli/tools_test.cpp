#include "cli/program.hpp"

namespace whittle::testing {
namespace {

using Tools = Program;

TEST_F(Tools, DisassemblesAndAssemblesAgain) {
    succeeds("dis --raw-id m.spv -o t.spvasm");
    EXPECT_TRUE(contains(read("t.spvasm"), "OpEntryPoint GLCompute %1 \"main\""));
    succeeds("as t.spvasm");
    // All but the generator's word.
    EXPECT_EQ(read("t.spv").erase(8, 4), std::string(module).erase(8, 4));
    EXPECT_EQ(succeeds("as - -o - <t.spvasm"), read("t.spv"));
    exits(1, "as m.spv -o x", "binary already");
}

TEST_F(Tools, ValGivesTheWorstVerdict) {
    write("new.spv", as_bytes(module_with_unknown_opcode()));
    EXPECT_EQ(succeeds("val m.spv a.comp"), "");
    exits(3, "val m.spv new.spv", "new.spv: warning: no verdict: ");
    exits(1, "val new.spv none.spv", "none.spv: error: ");
    exits(3, "dis new.spv", "new.spv: error: cannot disassemble");
}

TEST_F(Tools, ReflectGivesOneInterfaceBeforeAndAfterABuild) {
    const std::string example = "\"" WHITTLE_SOURCE_DIR "/examples/blur.comp\"";
    succeeds("build " + example + " -o blur.spv");
    const std::string json = succeeds("reflect " + example);
    EXPECT_TRUE(json.starts_with("{\n  \"version\": 1,"));
    EXPECT_TRUE(contains(json, "\"descriptor_type\": \"storage_buffer\""));
    EXPECT_EQ(succeeds("reflect blur.spv"), json);
}

TEST_F(Tools, VersionAndHelp) {
    EXPECT_TRUE(succeeds("--version").starts_with("whittle "));
    EXPECT_TRUE(contains(succeeds("--help"), "reflect"));
    EXPECT_TRUE(contains(succeeds("build --help"), "  -MF FILE  "));
}

}  // namespace
}  // namespace whittle::testing
