// Small jobs on ASCII text, the same in every locale.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whittle {

std::string lower_case(std::string_view text);

/// Without the white space at both ends.
std::string_view trim(std::string_view text);

/// Removes the first line from `text` and returns it without its line ending.
std::string_view take_line(std::string_view& text);

/// The parts between separators, trimmed. There is always one.
std::vector<std::string_view> split_at(std::string_view text, char separator);

/// Removes `prefix` from `text`, if it is there.
bool take_prefix(std::string_view& text, std::string_view prefix);

bool is_identifier_character(char c);
/// Whether C or GLSL would read it as one name.
bool is_identifier(std::string_view text);

/// The contents of a text file as UTF-8 without a byte order mark; with one, it may be UTF-16 or UTF-32.
/// Throws Error, naming `file`, for binary data.
std::string as_text(std::string_view bytes, const std::string& file);

/// The decimal number that is all of `text`, if it fits.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return number;
}

}  // namespace whittle
