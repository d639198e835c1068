#include "glsl/log.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <optional>

namespace whittle::glsl {
namespace {

constexpr auto npos = std::string_view::npos;

std::optional<Severity> take_severity(std::string_view& line) {
    for (const std::string_view prefix : {"ERROR: ", "INTERNAL ERROR: ", "UNIMPLEMENTED: ", "error: "}) {
        if (take_prefix(line, prefix)) return Severity::Error;
    }
    // The translator to SPIR-V goes on without what it lacks, so its module would be wrong.
    if (line.starts_with("Missing functionality: ")) return Severity::Error;
    if (take_prefix(line, "WARNING: ") || take_prefix(line, "warning: ") || take_prefix(line, "Warning, ")) {
        return Severity::Warning;
    }
    return std::nullopt;
}

std::optional<std::uint32_t> take_number_and_colon(std::string_view& text) {
    const std::size_t colon = text.find(':');
    const auto number = colon != npos ? parse_number<std::int64_t>(text.substr(0, colon)) : std::nullopt;
    if (!number) return std::nullopt;
    text.remove_prefix(colon + 1);
    return static_cast<std::uint32_t>(std::max<std::int64_t>(*number, 0));
}

/// Takes `name:line: ` or `name:line:column: `. The name may have colons of its own.
void take_place(std::string_view& text, Diagnostic& diagnostic) {
    for (std::size_t colon = text.find(':'); colon != npos; colon = text.find(':', colon + 1)) {
        std::string_view rest = text.substr(colon + 1);
        const auto line = take_number_and_colon(rest);
        if (!line) continue;
        const auto column = take_number_and_colon(rest);
        if (!take_prefix(rest, " ")) continue;
        diagnostic.file = text.substr(0, colon);
        diagnostic.line = *line;
        diagnostic.column = column.value_or(0);
        text = rest;
        return;
    }
}

/// Older versions of glslang give no column, and newer ones that of the last token read. The token that the
/// message quotes is a better guide.
void place_in_source(Diagnostic& diagnostic, std::string_view token, std::string_view text) {
    if (diagnostic.line == 0) return;
    // Past the end, as after a #line directive, this leaves an empty line.
    std::string_view line;
    std::uint32_t number = 0;
    for (; number < diagnostic.line && !text.empty(); ++number) line = take_line(text);
    if (number < diagnostic.line) line = {};

    const std::vector<std::uint32_t> columns = columns_of(token, line);
    if (!columns.empty()) {
        const auto after = std::upper_bound(columns.begin(), columns.end(), diagnostic.column);
        diagnostic.column = after == columns.begin() ? *after : after[-1];
    } else if (diagnostic.column == 0 || diagnostic.column > line.size()) {
        const std::size_t first = line.find_first_not_of(" \t");
        diagnostic.column = first != npos ? static_cast<std::uint32_t>(first + 1) : 1;
    }
}

/// glslang gives no place for a version that is wrong or missing.
std::uint32_t version_line(std::string_view text) {
    for (std::uint32_t number = 1; !text.empty(); ++number) {
        std::string_view line = trim(take_line(text));
        if (take_prefix(line, "#") && trim(line).starts_with("version")) return number;
    }
    return 1;
}

/// Lines that only sum up the others.
bool is_summary(std::string_view message) {
    return message.ends_with("compilation terminated") || message.ends_with("No code generated.");
}

}  // namespace

std::vector<std::uint32_t> columns_of(std::string_view token, std::string_view line) {
    std::vector<std::uint32_t> columns;
    for (std::size_t at = line.find(token); !token.empty() && at != npos; at = line.find(token, at + 1)) {
        const std::size_t end = at + token.size();
        const bool joined = (at > 0 && is_identifier_character(line[at - 1])) ||
                            (end < line.size() && is_identifier_character(line[end]));
        if (!joined || !is_identifier(token)) columns.push_back(static_cast<std::uint32_t>(at + 1));
    }
    return columns;
}

Diagnostic placed(Diagnostic diagnostic, const Sources& sources) {
    const Source* source = diagnostic.file.empty() ? &sources.root() : sources.named(diagnostic.file);
    if (source == nullptr) return diagnostic;
    diagnostic.file = source->path;
    const std::string_view message = diagnostic.message;
    place_in_source(diagnostic, message.substr(1, message.find("': ") - 1), source->text);
    return diagnostic;
}

std::vector<Diagnostic> parse_log(std::string_view log, const Sources& sources) {
    std::vector<Diagnostic> diagnostics;
    bool continues = false;
    while (!log.empty()) {
        std::string_view text = trim(take_line(log));
        const std::optional<Severity> severity = take_severity(text);
        if (!severity) {
            if (continues && !text.empty()) diagnostics.back().message.append("\n  ").append(text);
            continue;
        }
        continues = !is_summary(text);
        if (!continues) continue;

        Diagnostic diagnostic{*severity, {}, sources.root().name};
        take_place(text, diagnostic);
        if (diagnostic.line == 0 && text.starts_with("#version"))
            diagnostic.line = version_line(sources.root().text);
        // The form is "'token' : cause", and the token may be empty.
        std::string_view token;
        if (const std::size_t end = text.find("' : "); text.starts_with('\'') && end != npos) {
            token = text.substr(1, end == 0 ? 0 : end - 1);
            if (!token.empty()) diagnostic.message = '\'' + std::string(token) + "': ";
            text.remove_prefix(end + 4);
        }
        diagnostic.message += trim(text);

        if (const Source* source = sources.named(diagnostic.file)) {
            diagnostic.file = source->path;
            place_in_source(diagnostic, token, source->text);
        } else if (const auto string_number = parse_number<int>(diagnostic.file)) {
            // `#line 1 2` numbers a source. Below 0 is the preamble, which holds the macros of -D.
            diagnostic.file = sources.root().path;
            if (*string_number < 0) diagnostic.line = diagnostic.column = 0;
        }
        diagnostics.push_back(std::move(diagnostic));
    }
    return diagnostics;
}

}  // namespace whittle::glsl
