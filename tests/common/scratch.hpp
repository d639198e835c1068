// A folder for one test, and the whittle program run inside it.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

namespace whittle::testing {

struct Ran {
    int status = 0;  ///< above 128 if a signal ended it
    std::string out;
    std::string err;
};

class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    std::string path(const std::string& name) const;
    /// Makes the folders above it too, and returns its path.
    std::string write(const std::string& name, std::string_view bytes) const;
    std::string read(const std::string& name) const;
    bool exists(const std::string& name) const;
    /// The files in it and below it, sorted.
    std::vector<std::string> files() const;

    /// Runs a shell command in the folder.
    Ran shell(const std::string& command) const;
    /// The arguments are as a shell reads them.
    Ran whittle(const std::string& arguments) const;
    static std::string program();

private:
    std::string root_;
};

/// For EXPECT_TRUE: a failure shows both texts.
::testing::AssertionResult contains(std::string_view text, std::string_view part);

}  // namespace whittle::testing
