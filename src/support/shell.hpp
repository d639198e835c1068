// Running a user's command, and a folder for the files that it is given.
#pragma once

#include "support/paths.hpp"

#include <optional>
#include <string>
#include <utility>

namespace whittle {

struct ShellResult {
    std::optional<int> status;  ///< none if its time ran out; above 128 if a signal ended it
    double seconds = 0;
};

/// Runs a command line with one more environment variable, and no input. Its output goes to the file `log`,
/// or nowhere. When the time is up, it and all that it started are ended. Thread-safe. Throws Error.
ShellResult run_shell(const std::string& command, const std::pair<std::string, std::string>& variable,
                      std::optional<double> seconds, const std::string& log);

std::string quote_for_shell(const std::string& word);

/// A new folder, which goes with all in it.
class TemporaryFolder {
public:
    /// Throws Error.
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    std::string path(const std::string& name) const { return (root_ / to_path(name)).string(); }

private:
    std::filesystem::path root_;
};

}  // namespace whittle
