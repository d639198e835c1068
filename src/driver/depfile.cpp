#include "driver/depfile.hpp"

#include "support/error.hpp"

namespace whittle::driver {

std::string escape_for_make(std::string_view path) {
    std::string text;
    std::size_t backslashes = 0;
    for (std::size_t i = 0; i < path.size(); ++i) {
        const char c = path[i];
        if (c == '\n' || c == '\r') throw Error("a depfile cannot hold a path with a line break");
        // Backslashes count as escapes only right before a blank.
        if (c == ' ' || c == '\t') text.append(backslashes + 1, '\\');
        const bool drive = i == 1 && path.size() > 2 && (path[2] == '/' || path[2] == '\\');
        if (c == '#' || (c == ':' && !drive)) text += '\\';
        if (c == '$') text += '$';
        text += c;
        backslashes = c == '\\' ? backslashes + 1 : 0;
    }
    return text;
}

std::string depfile(std::string_view target, std::span<const std::string> paths) {
    std::string text = std::string(target) + ':';
    for (const std::string& path : paths) text += ' ' + escape_for_make(path);
    return text + '\n';
}

}  // namespace whittle::driver
