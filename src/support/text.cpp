#include "support/text.hpp"

#include "support/error.hpp"

#include <utf8.h>

#include <algorithm>

namespace whittle {
namespace {

template <typename Unit>
std::string to_utf8(std::string_view bytes, const std::string& file) try {
    const bool is_big_endian = bytes[0] != '\xFF';
    std::basic_string<Unit> units((bytes.size() + sizeof(Unit) - 1) / sizeof(Unit), 0);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        const std::size_t place = is_big_endian ? sizeof(Unit) - 1 - i % sizeof(Unit) : i % sizeof(Unit);
        units[i / sizeof(Unit)] |= static_cast<Unit>(Unit{static_cast<unsigned char>(bytes[i])} << 8 * place);
    }
    if (bytes.size() % sizeof(Unit) != 0) throw utf8::not_enough_room();
    if constexpr (sizeof(Unit) == 2) return utf8::utf16to8(units);
    if constexpr (sizeof(Unit) == 4) return utf8::utf32to8(units);
} catch (const utf8::exception&) {
    const std::string encoding = "UTF-" + std::to_string(8 * sizeof(Unit));
    throw Error({Severity::Error, "the file starts as " + encoding + ", but has a broken character", file});
}

}  // namespace

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return lower;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view kSpace = " \t\r\n\f\v";
    text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string_view take_line(std::string_view& text) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
        end = text.find(separator);
        parts.push_back(trim(text.substr(0, end)));
    }
    return parts;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

bool is_identifier_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

bool is_identifier(std::string_view text) {
    return !text.empty() && text[0] > '9' && std::all_of(text.begin(), text.end(), is_identifier_character);
}

std::string as_text(std::string_view bytes, const std::string& file) {
    using namespace std::string_view_literals;
    std::string converted;
    if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
        bytes = converted = to_utf8<char32_t>(bytes, file);
    } else if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
        bytes = converted = to_utf8<char16_t>(bytes, file);
    }
    take_prefix(bytes, "\xEF\xBB\xBF");
    // Tools that dump a C string leave its terminator.
    bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
    if (const std::size_t zero = bytes.find('\0'); zero != std::string_view::npos) {
        throw Error({Severity::Error,
                     "neither UTF-8 text nor SPIR-V: byte " + std::to_string(zero) +
                         " is zero, and there is no magic number of SPIR-V or byte order mark of UTF-16",
                     file});
    }
    return std::string(bytes);
}

}  // namespace whittle
