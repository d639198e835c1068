#include "support/arguments.hpp"

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
#ifdef _WIN32
// A path may have a backslash before any other character, and an apostrophe.
constexpr std::string_view kQuotes = "\"";
constexpr std::string_view kEscapable = kQuotes;
constexpr std::string_view kEscapableInQuotes = kQuotes;
#else
constexpr std::string_view kQuotes = "\"'";
constexpr std::string_view kEscapable = " \t\"'()<>;&|*?#$!,{}[]`";
constexpr std::string_view kEscapableInQuotes = "\"$`";
#endif
constexpr std::size_t kMostResponseFiles = 64;

bool is_one_of(std::string_view characters, char c) { return characters.find(c) != std::string_view::npos; }

std::string take_argument(std::string_view& text) {
    std::string argument;
    char quote = 0;
    std::size_t i = 0;
    for (; i < text.size() && (quote != 0 || !is_one_of(kBlanks, text[i])); ++i) {
        const char c = text[i];
#ifdef _WIN32
        // Before a quote, two backslashes stand for one.
        const std::size_t after = text.find_first_not_of('\\', i);
        if (after != std::string_view::npos && after >= i + 2 && text[after] == '"') {
            argument += text[++i];
            continue;
        }
#endif
        const bool may_escape = c == '\\' && quote != '\'' && i + 1 < text.size();
        if (may_escape && is_one_of(quote != 0 ? kEscapableInQuotes : kEscapable, text[i + 1])) {
            argument += text[++i];
        } else if (quote != 0 ? c == quote : is_one_of(kQuotes, c)) {
            quote = quote != 0 ? '\0' : c;
        } else {
            argument += c;
        }
    }
    if (quote != 0) throw Error(std::string("a ") + quote + " is not closed");
    text.remove_prefix(i);
    return argument;
}

std::vector<std::string> read_response_file(const std::string& path) {
    const std::string text = read_command_file(path);
    try {
        return split_arguments(text);
    } catch (const Error& error) {
        throw Error({Severity::Error, error.what(), path});
    }
}

/// A file whose own name starts with @ is an input.
bool names_response_file(const std::string& argument) {
    std::error_code error;
    return argument.size() > 1 && argument[0] == '@' && !std::filesystem::exists(to_path(argument), error);
}

}  // namespace

std::vector<std::string> split_arguments(std::string_view text) {
    std::vector<std::string> arguments;
    while (true) {
        text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
        if (text.empty()) return arguments;
        if (text[0] == '#') {
            take_line(text);
        } else {
            arguments.push_back(take_argument(text));
        }
    }
}

std::vector<std::string> expand_response_files(std::vector<std::string> arguments) {
    std::vector<std::string> expanded;
    std::reverse(arguments.begin(), arguments.end());
    for (std::size_t files = 0; !arguments.empty();) {
        std::string argument = std::move(arguments.back());
        arguments.pop_back();
        if (!names_response_file(argument) || (!expanded.empty() && expanded.back() == "-o")) {
            expanded.push_back(std::move(argument));
            continue;
        }
        const std::string path = argument.substr(1);
        if (++files > kMostResponseFiles) {
            throw Error(
                {Severity::Error,
                 "more than " + std::to_string(kMostResponseFiles) + " response files: one may name itself",
                 path});
        }
        const std::vector<std::string> inner = read_response_file(path);
        arguments.insert(arguments.end(), inner.rbegin(), inner.rend());
    }
    return expanded;
}

}  // namespace whittle
