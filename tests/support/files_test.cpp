#include "support/files.hpp"

#include "common/scratch.hpp"
#include "support/error.hpp"

#include <filesystem>
#include <thread>
#ifdef _WIN32
#include <share.h>
#endif

namespace whittle::testing {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

TEST(Files, KeepEveryByte) {
    const Scratch scratch;
    for (const std::size_t size : {0U, 1U, 4095U, 4096U, 100000U}) {
        std::string bytes(size, '\0');
        for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i * 13);
        write_file(scratch.path("a"), bytes);
        EXPECT_EQ(read_file(scratch.path("a")), bytes);
    }
    EXPECT_EQ(scratch.files(), Names{"a"});
}

TEST(Files, ErrorsNameThePathAndTheCause) {
    const Scratch scratch;
    const auto message = [](auto action) -> std::string {
        try {
            action();
        } catch (const Error& error) {
            return to_string(error.diagnostic());
        }
        return "no error";
    };
    EXPECT_TRUE(contains(message([&] { read_file(scratch.path("none")); }),
                         "none: error: cannot read: No such file"));
    EXPECT_TRUE(contains(message([&] { read_file(scratch.path("")); }), "cannot read: Is a directory"));
    EXPECT_TRUE(contains(message([&] { write_file(scratch.path("no/a"), "x"); }),
                         "no/a: error: cannot write: No such"));
    EXPECT_TRUE(
        contains(message([&] { write_file(scratch.path(""), "x"); }), "cannot write: Is a directory"));
    EXPECT_TRUE(
        contains(message([&] { make_folder(scratch.write("file", "") + "/b"); }), "cannot make the folder"));
}

TEST(Files, NothingChangesBeforeTheCommit) {
    const Scratch scratch;
    scratch.write("a", "old");
    {
        const StagedFile dropped(scratch.path("a"), "new");
        EXPECT_EQ(scratch.read("a"), "old");
    }
    EXPECT_EQ(scratch.read("a"), "old");
    EXPECT_EQ(scratch.files(), Names{"a"});
}

#ifdef _WIN32
TEST(Files, AWriteWaitsForAReader) {
    const Scratch scratch;
    File held(_fsopen(scratch.write("a", "old").c_str(), "rb", _SH_DENYWR));
    StagedFile staged(scratch.path("a"), "new");
    const std::jthread reader(
        [&] { std::this_thread::sleep_for(std::chrono::milliseconds(20)), held.reset(); });
    staged.commit();
    EXPECT_EQ(scratch.read("a"), "new");
}

TEST(Files, APathThatIsNotUtf8IsAnError) { EXPECT_THROW(read_file("caf\xE9"), Error); }

TEST(Files, AFileThatIsHeldOpenStaysWhole) {
    const Scratch scratch;
    const File held(std::fopen(scratch.write("ż", "old").c_str(), "rb"));
    EXPECT_THROW(write_file(scratch.path("ż"), "new"), Error);
    EXPECT_EQ(scratch.read("ż"), "old");
    EXPECT_EQ(scratch.files(), Names{"ż"});
}

TEST(Files, IdentityIsTheSameForEverySpelling) {
    const Scratch scratch;
    scratch.write("d/a", "");
    EXPECT_EQ(file_identity(scratch.path("d/a")), file_identity(scratch.path("D\\..\\d\\.\\A")));
    EXPECT_NE(file_identity(scratch.path("d/a")), file_identity(scratch.path("d/new")));
    EXPECT_EQ(file_identity(scratch.path("d/ż")), file_identity(scratch.path("D\\Ż")));
    EXPECT_EQ(file_identity("NUL"), "");
}
#else
TEST(Files, WritingFollowsLinksAndKeepsPermissions) {
    const Scratch scratch;
    const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
    fs::permissions(scratch.write("real/a", "old"), mode);
    fs::create_symlink("real/a", scratch.path("link"));
    fs::create_symlink("real/b", scratch.path("dangling"));
    write_file(scratch.path("link"), "one");
    write_file(scratch.path("dangling"), "two");
    EXPECT_TRUE(fs::is_symlink(scratch.path("link")) && fs::is_symlink(scratch.path("dangling")));
    EXPECT_EQ(scratch.read("real/a") + scratch.read("real/b"), "onetwo");
    EXPECT_EQ(fs::status(scratch.path("real/a")).permissions(), mode);

    fs::create_symlink("loop", scratch.path("loop"));
    EXPECT_THROW(write_file(scratch.path("loop"), "x"), Error);
}

TEST(Files, IdentityIsTheSameForEverySpelling) {
    const Scratch scratch;
    scratch.write("d/a", "");
    fs::create_directory_symlink("d", scratch.path("e"));
    EXPECT_EQ(file_identity(scratch.path("d/a")), file_identity(scratch.path("e/../d/./a")));
    EXPECT_EQ(file_identity(scratch.path("d/new")), file_identity(scratch.path("e/new")));
    EXPECT_NE(file_identity(scratch.path("d/a")), file_identity(scratch.path("d/new")));
    EXPECT_EQ(file_identity("-"), "");
}
#endif

}  // namespace
}  // namespace whittle::testing
