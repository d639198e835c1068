#include "script/lexer.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <cmath>

namespace whittle::script {
namespace {

constexpr std::string_view kBlanks = " \t\f\v";
constexpr std::string_view kWordEnds = " \t\f\v\r\n#";
constexpr Scalar kDouble{0, 8, Channel::Float};

}  // namespace

void Lexer::skip_line() {
    at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    if (at_ == text_.size()) return;
    at_ += text_.substr(at_).starts_with("\r\n") ? 2 : 1;
    line_start_ = at_;
    ++line_;
}

std::string_view Lexer::peek() {
    for (;; skip_line()) {
        at_ = std::min(text_.find_first_not_of(kBlanks, at_), text_.size());
        const std::string_view rest = text_.substr(at_);
        place_ = {line_, static_cast<std::uint32_t>(at_ - line_start_ + 1)};
        const std::size_t quote = rest.starts_with('"') ? rest.find_first_of("\"\r\n", 1) : rest.npos;
        last_ = rest.substr(
            0, quote != rest.npos && rest[quote] == '"' ? quote + 1 : rest.find_first_of(kWordEnds));
        if (!last_.ends_with('\\')) return last_;
        // A backslash at the end of a line joins the next one to it.
        const std::size_t after = rest.find_first_not_of(kBlanks, last_.size());
        if (after != rest.npos && kWordEnds.find(rest[after]) == rest.npos) return last_;
        last_.remove_suffix(1);
        if (!last_.empty() || after == rest.npos) {
            if (last_.empty()) at_ = text_.size();
            return last_;
        }
    }
}

bool Lexer::next_line() {
    while (at_line_end() && at_ < text_.size()) skip_line();
    return at_ < text_.size();
}

void Lexer::end_line() {
    if (!at_line_end()) expected("the end of the line");
}

bool Lexer::in_block(Place start, std::string_view what) {
    if (!next_line()) fail(start, fmt::format("this {} has no END", what));
    return !accept("END");
}

std::string_view Lexer::word(std::string_view what) {
    if (at_line_end()) expected(what);
    at_ += last_.size();
    return last_.size() > 2 && last_.starts_with('"') && last_.ends_with('"')
               ? last_.substr(1, last_.size() - 2)
               : last_;
}

bool Lexer::accept(std::string_view keyword) {
    if (peek() != keyword) return false;
    at_ += keyword.size();
    return true;
}

void Lexer::expect(std::string_view keyword) {
    if (!accept(keyword)) expected(keyword);
}

std::size_t Lexer::choice(std::string_view words) {
    std::string list;
    for (std::size_t index = 0; !words.empty(); ++index) {
        const std::string_view one = words.substr(0, words.find(' '));
        if (accept(one)) return index;
        words.remove_prefix(std::min(one.size() + 1, words.size()));
        list += fmt::format("{}{}", index == 0 ? "" : words.empty() ? " or " : ", ", one);
    }
    expected(list);
}

bool Lexer::at_number() {
    std::string_view text = peek();
    if (text.ends_with('%')) text.remove_suffix(1);
    return kDouble.parse(text).has_value();
}

std::uint32_t Lexer::integer(std::string_view what, std::uint32_t least, std::uint32_t most) {
    const std::optional<std::uint64_t> number = Scalar{0, 8, Channel::Uint}.parse(word(what));
    if (!number || *number < least || *number > most)
        expected(fmt::format("{} from {} to {}", what, least, most));
    return static_cast<std::uint32_t>(*number);
}

double Lexer::real(std::string_view what) {
    const std::optional<std::uint64_t> bits = kDouble.parse(word(what));
    if (!bits || !(std::fabs(kDouble.value(*bits)) < 1e38)) expected(what);
    return kDouble.value(*bits);
}

std::uint64_t Lexer::value(const Scalar& scalar) {
    const std::optional<std::uint64_t> bits = scalar.parse(word("a value"));
    if (!bits) expected("a value of type " + scalar.name());
    return *bits;
}

std::string_view Lexer::raw_block(std::string_view what) {
    const Place start{line_, 1};
    end_line();
    skip_line();
    for (const std::size_t first = at_; at_ < text_.size(); skip_line()) {
        const std::size_t end = at_;
        at_ = std::min(text_.find_first_not_of(kBlanks, at_), text_.size());
        const std::string_view rest = text_.substr(at_);
        if (rest.substr(0, rest.find_first_of(kWordEnds)) != "END") continue;
        expect("END");
        return text_.substr(first, end - first);
    }
    fail(start, fmt::format("this {} has no END", what));
}

void Lexer::fail(Place place, const std::string& message) const {
    throw Error({Severity::Error, message, file_, place.line, place.column});
}

void Lexer::expected(std::string_view what) const {
    fail(last_.empty() ? fmt::format("expected {} before the end of the line", what)
                       : fmt::format("expected {}, not '{}'", what, last_.substr(0, 60)));
}

void Lexer::unsupported(const std::string& feature) const {
    throw Unsupported(
        {Severity::Error, "whittle does not run " + feature, file_, place_.line, place_.column});
}

}  // namespace whittle::script
