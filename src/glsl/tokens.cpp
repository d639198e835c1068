#include "glsl/tokens.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::glsl {
namespace {

/// The parser recurses into brackets.
constexpr std::size_t kMaxNesting = 1000;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::size_t number_length(std::string_view text) {
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    std::size_t end = 1;
    for (; end < text.size(); ++end) {
        const char c = text[end];
        const char before = text[end - 1];
        const bool signs_exponent = (c == '+' || c == '-') && (is_hex ? before == 'p' || before == 'P'
                                                                      : before == 'e' || before == 'E');
        if (!is_identifier_character(c) && c != '.' && !signs_exponent) break;
    }
    return end;
}

std::size_t other_length(std::string_view text) {
    if (text[0] == '"') {
        std::size_t end = 1;
        while (end < text.size() && text[end] != '"' && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
        return end < text.size() && text[end] == '"' ? end + 1 : std::min(end, text.size());
    }
    if (text.size() < 2 || (text[1] != '=' && text[1] != text[0])) return 1;
    for (const std::string_view mark :
         {"<<=", ">>=", "...", "<<", ">>", "++", "--", "<=", ">=", "==", "!=", "&&",
          "||",  "^^",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "::", "##"}) {
        if (text.starts_with(mark)) return mark.size();
    }
    return 1;
}

bool starts_number(std::string_view text) {
    return is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]));
}

std::string_view take_word(std::string_view& text) {
    const std::string_view word = text.substr(0, text.find(' '));
    text = trim(text.substr(word.size()));
    return word;
}

}  // namespace

std::size_t token_length(std::string_view text) {
    if (starts_number(text)) return number_length(text);
    std::size_t length = 0;
    while (length < text.size() && is_identifier_character(text[length])) ++length;
    return length != 0 ? length : other_length(text);
}

class TokenList::Reader {
public:
    explicit Reader(TokenList& list) : list_(list) {}

    void read(std::string_view text) {
        while (!text.empty()) {
            std::string_view line = trim(take_line(text));
            if (line.starts_with('#')) {
                directive(line);
            } else {
                for (; !line.empty(); line = trim(line)) token(line);
            }
            ++line_;
        }
        if (!list_.tokens_.empty()) line_ = list_.tokens_.back().line;
        add(Token::Kind::End, {});
    }

private:
    void add(Token::Kind kind, std::string_view text) {
        next_.kind = kind;
        next_.output = next_.text = text;
        next_.file = file_;
        next_.line = line_;
        list_.tokens_.push_back(std::move(next_));
        next_ = {};
    }

    void token(std::string_view& line) {
        const Token::Kind kind = starts_number(line)                ? Token::Kind::Number
                                 : is_identifier_character(line[0]) ? Token::Kind::Word
                                                                    : Token::Kind::Other;
        const std::size_t length = token_length(line);
        add(kind, line.substr(0, length));
        line.remove_prefix(length);
    }

    void directive(std::string_view line) {
        std::string_view rest = line;
        const std::string_view name = take_word(rest);
        if (line == kStartPragma) {
            next_ = {};
            line_ = 0;
        } else if (name == "#version") {
            list_.version = parse_number<int>(take_word(rest)).value_or(0);
            list_.profile = list_.version == 100 ? "es" : rest;
        } else if (name == "#line") {
            line_ = parse_number<std::uint32_t>(take_word(rest)).value_or(0) + list_.line_bias() - 1;
            if (rest.size() >= 2 && rest.starts_with('"')) enter(rest.substr(1, rest.size() - 2));
        } else if (name == "#extension") {
            const std::string extension(take_word(rest));
            if (!rest.ends_with("disable")) list_.extensions.insert(extension);
            // glslang knows neither by name.
            if (extension != "GL_ARB_shader_subroutine" && extension != "GL_ARB_arrays_of_arrays") keep(line);
        } else if (take_prefix(rest, "STDGL")) {
            keep("#pragma STDGL " + std::string(rest));  // the preprocessor joins a pragma's words
        } else {
            keep(line);
        }
    }

    void keep(std::string_view line) {
        if (next_.directives.empty()) next_.directive_line = last_kept_ = line_;
        for (; last_kept_ < line_ && line_ - last_kept_ < 1000; ++last_kept_) next_.directives += '\n';
        next_.directives.append(line) += '\n';
        ++last_kept_;
    }

    void enter(std::string_view name) {
        std::vector<std::string>& files = list_.files_;
        file_ = static_cast<std::uint32_t>(std::find(files.begin(), files.end(), name) - files.begin());
        if (file_ == files.size()) files.emplace_back(name);
    }

    TokenList& list_;
    Token next_;
    std::uint32_t file_ = 0;
    std::uint32_t line_ = 1;
    std::uint32_t last_kept_ = 0;
};

TokenList::TokenList(std::string_view text, const std::string& name) : files_{name} {
    Reader(*this).read(text);
    pair_brackets();
}

void TokenList::pair_brackets() {
    constexpr std::string_view kOpening = "([{";
    constexpr std::string_view kClosing = ")]}";
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < size(); ++at) {
        const char c = tokens_[at].text[0];
        if (kOpening.find(c) != std::string_view::npos) open.push_back(at);
        if (open.size() > kMaxNesting) fail(at, "brackets are nested too deeply");
        const std::size_t kind = kClosing.find(c);
        if (kind == std::string_view::npos) continue;
        if (open.empty() || tokens_[open.back()].text[0] != kOpening[kind])
            fail(at, "syntax error, this bracket has no partner");
        tokens_[open.back()].partner = at;
        open.pop_back();
    }
    if (!open.empty()) fail(open.back(), "syntax error, this bracket is never closed");
}

std::vector<Range> TokenList::split(Range range) const {
    if (range.empty()) return {};
    std::vector<Range> parts{range};
    for (std::size_t at = range.begin; at < range.end; at = after(at)) {
        if (!is(at, ",")) continue;
        parts.back().end = at;
        parts.push_back({at + 1, range.end});
    }
    return parts;
}

bool TokenList::has(int since, const std::string& extension) const {
    return profile != "es" && (version >= since || extensions.contains(extension));
}

void TokenList::fail(std::size_t at, const std::string& cause) const {
    const Token& token = (*this)[at];
    throw Error({Severity::Error, '\'' + token.text + "': " + cause, file_of(at), token.line});
}

void TokenList::hide(Range range) {
    for (std::size_t at = range.begin; at < range.end; ++at) (*this)[at].hidden = true;
}

std::string TokenList::spell(Range range) const {
    std::string text;
    for (std::size_t at = range.begin; at < range.end; ++at) text.append((*this)[at].output) += ' ';
    return text;
}

std::string TokenList::place(std::uint32_t file, std::uint32_t line) const {
    return "\n#line " + std::to_string(std::max(line, line_bias()) - line_bias()) + " \"" + files_[file] +
           "\"\n";
}

std::string TokenList::write(std::string_view first) const {
    std::string text = "#version " + std::to_string(version) + ' ' + profile + '\n' + std::string(first);
    const Token* last = nullptr;
    for (const Token& token : tokens_) {
        if (!token.directives.empty()) {
            text += place(token.file, token.directive_line) + token.directives;
            last = nullptr;
        }
        if (token.hidden || token.output.empty()) continue;
        if (last != nullptr && last->file == token.file && token.line - last->line < 8) {
            text.append(token.line - last->line, '\n');
        } else {
            text += place(token.file, token.line);
        }
        text.append(token.output) += ' ';
        last = &token;
    }
    return text + '\n';
}

}  // namespace whittle::glsl
