// A preprocessed source file as tokens, which can be edited and written out again at their own lines.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::glsl {

/// The last line of what the preprocessor is given before a source file.
inline constexpr std::string_view kStartPragma = "#pragma whittle_start";

/// Of the token that `text` starts with. A string ends with its line.
std::size_t token_length(std::string_view text);

struct Token {
    enum class Kind : std::uint8_t { Word, Number, Other, End };

    Kind kind = Kind::End;
    std::string text;
    std::uint32_t file = 0;  ///< an index into TokenList::files
    std::uint32_t line = 0;
    std::size_t partner = 0;  ///< of an opening bracket: the index of the closing one
    std::string directives;   ///< the #extension and #pragma lines before it
    std::uint32_t directive_line = 0;
    std::string output;   ///< what is written for it
    bool hidden = false;  ///< it is not written in its own place

    bool is_word() const { return kind == Kind::Word; }
    bool opens() const { return partner != 0; }
};

/// The tokens from `begin` up to `end`.
struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;

    bool empty() const { return begin == end; }
};

class TokenList {
public:
    /// Reads the output of glslang's preprocessor for the file `name`. Throws Error if brackets do not pair.
    TokenList(std::string_view text, const std::string& name);

    /// Past the end there is the End token.
    const Token& operator[](std::size_t at) const { return tokens_[at < size() ? at : size()]; }
    Token& operator[](std::size_t at) { return tokens_[at < size() ? at : size()]; }
    std::size_t size() const { return tokens_.size() - 1; }
    bool is(std::size_t at, std::string_view text) const { return (*this)[at].text == text; }
    /// The index after a token, or after the whole group that it opens.
    std::size_t after(std::size_t at) const { return ((*this)[at].opens() ? (*this)[at].partner : at) + 1; }
    Range inside(std::size_t open) const { return {open + 1, (*this)[open].partner}; }
    /// The parts between the commas that are in no brackets; none for an empty range.
    std::vector<Range> split(Range range) const;

    /// Whether the shader has a desktop feature, by its version or by an extension.
    bool has(int since, const std::string& extension) const;
    /// The qualifier that gives a type its full precision, with a space.
    std::string highp() const { return profile == "es" ? "highp " : ""; }
    /// Throws Error: "'token': cause". Its file is the name that glslang knows.
    [[noreturn]] void fail(std::size_t at, const std::string& cause) const;
    const std::string& file_of(std::size_t at) const { return files_[(*this)[at].file]; }

    void hide(Range range);
    /// The outputs of these tokens, on one line.
    std::string spell(Range range) const;
    /// A #line directive that gives the next line the place of a token.
    std::string place(std::size_t at) const { return place((*this)[at].file, (*this)[at].line); }
    /// The whole shader, from #version on, with `first` right after that line.
    std::string write(std::string_view first) const;

    int version = 110;
    std::string profile;
    std::set<std::string> extensions;  ///< those that a directive turns on

private:
    class Reader;

    std::string place(std::uint32_t file, std::uint32_t line) const;
    /// Before GLSL 3.30, #line numbers the directive's own line.
    std::uint32_t line_bias() const { return version >= 330 || profile == "es" ? 0 : 1; }
    void pair_brackets();

    std::vector<Token> tokens_;
    std::vector<std::string> files_;
};

}  // namespace whittle::glsl
