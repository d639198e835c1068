#pragma once

#include "common/modules.hpp"
#include "common/scratch.hpp"
#include "support/files.hpp"

namespace whittle::testing {

using Names = std::vector<std::string>;

/// A scratch folder with a valid a.comp and m.spv in it.
class Program : public ::testing::Test, protected Scratch {
protected:
    Program() {
        write("a.comp", kEmptyShader);
        write("m.spv", module);
    }

    /// Runs whittle, which must succeed in silence, and returns what it prints.
    std::string succeeds(const std::string& arguments) const {
        const Ran ran = whittle(arguments);
        EXPECT_EQ(ran.status, 0) << arguments;
        EXPECT_EQ(ran.err, "") << arguments;
        return ran.out;
    }

    void exits(int status, const std::string& arguments, std::string_view message) const {
        const Ran ran = whittle(arguments);
        EXPECT_EQ(ran.status, status) << arguments << '\n' << ran.err;
        EXPECT_TRUE(contains(ran.err, message)) << arguments;
        EXPECT_EQ(ran.out, "") << arguments;
    }

    const std::string module{as_bytes(module_words())};
};

}  // namespace whittle::testing
