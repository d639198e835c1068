// A script as words and lines. A wrong word throws Error with its place.
#pragma once

#include "script/script.hpp"

namespace whittle::script {

class Lexer {
public:
    Lexer(std::string_view text, std::string file) : text_(text), file_(std::move(file)) {}

    /// Moves to the next word, on whatever line. False at the end of the text.
    bool next_line();
    /// The next word of this line, or nothing at its end.
    std::string_view peek();
    bool at_line_end() { return peek().empty(); }
    void end_line();
    /// Moves to the next word of a block. False after its END.
    bool in_block(Place start, std::string_view what);

    /// `what` names it in the error: "a buffer's name". Quotes are removed.
    std::string_view word(std::string_view what);
    bool accept(std::string_view keyword);
    void expect(std::string_view keyword);
    /// The index of the next word in a list of them, with spaces between.
    std::size_t choice(std::string_view words);
    template <typename Enum>
    Enum choice_of(std::string_view words) {
        return static_cast<Enum>(choice(words));
    }
    bool on_or_off() { return choice("off on") != 0; }
    bool at_number();
    std::uint32_t integer(std::string_view what, std::uint32_t least = 0, std::uint32_t most = ~0U);
    double real(std::string_view what);
    float single(std::string_view what) { return static_cast<float>(real(what)); }
    std::uint64_t value(const Scalar& scalar);

    /// The lines after this one, up to one that starts with END.
    std::string_view raw_block(std::string_view what);

    /// Of the word last taken or looked at.
    Place place() const { return place_; }
    [[noreturn]] void fail(const std::string& message) const { fail(place_, message); }
    [[noreturn]] void fail(Place place, const std::string& message) const;
    /// For the word last taken or looked at.
    [[noreturn]] void expected(std::string_view what) const;
    [[noreturn]] void unsupported(const std::string& feature) const;

private:
    void skip_line();

    std::string_view text_;
    std::string file_;
    std::size_t at_ = 0;
    std::size_t line_start_ = 0;
    std::uint32_t line_ = 1;
    std::string_view last_;
    Place place_;
};

}  // namespace whittle::script
