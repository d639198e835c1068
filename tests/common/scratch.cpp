#include "common/scratch.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <cstdlib>
#include <random>

namespace whittle::testing {

namespace fs = std::filesystem;

Scratch::Scratch() {
    do {
        root_ = (fs::temp_directory_path() / ("whittle-test-" + std::to_string(std::random_device()())))
                    .generic_string();
    } while (!fs::create_directory(to_path(root_)));
    fs::create_directory(to_path(path("")));
}

Scratch::~Scratch() {
    std::error_code error;
    fs::remove_all(to_path(root_), error);
}

std::string Scratch::path(const std::string& name) const { return root_ + "/files/" + name; }

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
    fs::create_directories(to_path(path(name)).parent_path());
    write_file(path(name), bytes);
    // scripts/fuzz takes its seeds from there.
    if (const char* kept = std::getenv("WHITTLE_KEEP_INPUTS"); kept != nullptr && bytes.size() <= 65536) {
        const fs::path folder = to_path(kept) / std::to_string(std::hash<std::string_view>()(bytes));
        fs::create_directories(folder);
        write_file((folder / to_path(name).filename()).string(), bytes);
    }
    return path(name);
}

std::string Scratch::read(const std::string& name) const { return read_file(path(name)); }

bool Scratch::exists(const std::string& name) const { return fs::exists(to_path(path(name))); }

std::vector<std::string> Scratch::files() const {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(to_path(path("")))) {
        if (!entry.is_directory()) names.push_back(entry.path().generic_string().substr(path("").size()));
    }
    std::sort(names.begin(), names.end());
    return names;
}

Ran Scratch::shell(const std::string& command) const {
    const std::string line = "cd \"" + path("") + "\" && (" + command + ") >../out 2>../err";
    int status = std::system(line.c_str());
#ifndef _WIN32
    status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
#endif
    return {status, read_file(root_ + "/out"), read_file(root_ + "/err")};
}

Ran Scratch::whittle(const std::string& arguments) const { return shell(program() + ' ' + arguments); }

std::string Scratch::program() {
    const char* other = std::getenv("WHITTLE_TESTED_PROGRAM");
    return '"' + std::string(other != nullptr ? other : WHITTLE_PROGRAM) + '"';
}

::testing::AssertionResult contains(std::string_view text, std::string_view part) {
    const bool found = text.find(part) != std::string_view::npos;
    return ::testing::AssertionResult(found)
           << '"' << part << (found ? "\" is in:\n" : "\" is not in:\n") << text;
}

}  // namespace whittle::testing
