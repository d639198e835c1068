// The files of one compilation: finds what #include names, and keeps the texts.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace whittle::glsl {

struct Source {
    std::string path;
    /// The path as glslang knows it. glslang pastes it into #line directives, so it has no quote or line
    /// break.
    std::string name;
    std::string text;
    bool built_in = false;
};

/// Gives the path and the text of the file that an #include in the file `from` names. Throws Error.
using Resolver = std::function<std::pair<std::string, std::string>(
    const std::string& header, bool quoted, const std::string& from, std::size_t depth)>;

/// `text` with `preamble` after its #version. Its own lines keep their numbers.
std::string with_preamble(std::string_view text, const std::string& preamble);

class Sources {
public:
    /// Throws Error if `bytes` is not text.
    Sources(std::string_view bytes, const std::string& path, const std::vector<std::string>& include_folders,
            const Resolver& resolver);

    const Source& root() const { return files_.front(); }
    const std::deque<Source>& all() const { return files_; }
    const Source* named(std::string_view name) const;

    /// Another source file of the stage, which is read once. Throws Error.
    const Source& link(const std::string& path);
    /// Says which source file the next includes are for.
    void start(const Source& file) {
        open_.assign(1, &file);
        included_bytes_ = 0;
    }

    /// The file for an #include at `depth`, which is 1 in the root. A quoted name is looked for beside the
    /// file that has the directive, and then like any other: among the built-in files and in the folders.
    /// Throws Error.
    const Source& include(const std::string& header, bool quoted, std::size_t depth);

private:
    const Source& find(const std::string& header, bool quoted);
    const Source& add(const std::string& path, std::string_view bytes, bool built_in);
    [[noreturn]] void fail_too_deep(const Source& last) const;

    const std::vector<std::string>& folders_;
    const Resolver& resolver_;
    std::deque<Source> files_;
    std::unordered_map<std::string, const Source*> by_path_;
    std::vector<const Source*> open_;  ///< from the root to the file being read
    std::size_t included_bytes_ = 0;
};

}  // namespace whittle::glsl
