#include "support/shell.hpp"

#include "support/files.hpp"
#include "support/parallel.hpp"

#include <gtest/gtest.h>

namespace whittle {
namespace {

#ifdef _WIN32
TEST(Shell, GivesTheStatusAndBothOutputs) {
    const TemporaryFolder folder;
    const std::string log = folder.path("it's a łog");
    EXPECT_EQ(run_shell("echo %V%& >&2 echo b& exit 4", {"V", "a ' $x"}, std::nullopt, log).status, 4);
    EXPECT_EQ(read_file(log), "a ' $x\r\nb\r\n");
    parallel_for(8, 4, [](std::size_t i) {
        EXPECT_EQ(run_shell("exit %V%", {"V", std::to_string(i)}, 600, "").status, static_cast<int>(i));
    });
}

TEST(Shell, EndsACommandWhoseTimeIsUp) {
    EXPECT_EQ(run_shell("for /l %i in (1,1,2000000000) do @set V=%i", {"V", "0"}, 0.1, "").status,
              std::nullopt);
}
#else
TEST(Shell, GivesTheStatusAndBothOutputs) {
    const TemporaryFolder folder;
    const std::string log = folder.path("it's a log");
    EXPECT_EQ(run_shell("cat; echo \"$V\"; echo b >&2; exit 4", {"V", "a ' $x"}, std::nullopt, log).status,
              4);
    EXPECT_EQ(read_file(log), "a ' $x\nb\n");
    EXPECT_EQ(run_shell("kill -9 $$", {"V", ""}, 600, "").status, 137);
    parallel_for(40, 4, [](std::size_t i) {
        EXPECT_EQ(run_shell("exit $V", {"V", std::to_string(i)}, 600, "").status, static_cast<int>(i));
    });
}

TEST(Shell, EndsAllThatTheCommandStarted) {
    const TemporaryFolder folder;
    const std::string later = "(sleep 1; touch \"$V\") & ";
    EXPECT_EQ(run_shell(later + "sleep 600", {"V", folder.path("late")}, 0.1, "").status, std::nullopt);
    EXPECT_EQ(run_shell(later + "true", {"V", folder.path("late")}, 600, "").status, 0);
    EXPECT_EQ(run_shell("sleep 1.2; test -e \"$V\"", {"V", folder.path("late")}, 600, "").status, 1);
}
#endif

}  // namespace
}  // namespace whittle
