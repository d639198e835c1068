#include "glsl/condition.hpp"

#include <charconv>
#include <cstdint>
#include <utility>

namespace whittle::glsl {
namespace {

constexpr int kUnary = 11;
constexpr int kMaxDepth = 10000;

/// 0 for what is no binary operator.
int precedence(std::string_view token) {
    constexpr std::pair<std::string_view, int> kOperators[] = {
        {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
        {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
    for (const auto& [text, level] : kOperators) {
        if (text == token) return level;
    }
    return 0;
}

/// The operands have 32 bits, and the caller cuts the result to them.
std::int64_t apply(std::string_view op, std::int64_t a, std::int64_t b) {
    if (op == "||") return a != 0 || b != 0;
    if (op == "&&") return a != 0 && b != 0;
    if (op == "==") return a == b;
    if (op == "!=") return a != b;
    if (op == "<=") return a <= b;
    if (op == ">=") return a >= b;
    if (op == "<<") return b < 0 || b > 31 ? 0 : a << b;
    if (op == ">>") return a >> (b < 0 || b > 31 ? 32 : b);
    switch (op[0]) {
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '<': return a < b;
    case '>': return a > b;
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return b == 0 ? 0 : a / b;
    default: return b == 0 ? 0 : a % b;
    }
}

std::int32_t number(std::string_view token) {
    const bool is_hex = token.starts_with("0x") || token.starts_with("0X");
    if (is_hex) token.remove_prefix(2);
    std::uint32_t value = 0;
    std::from_chars(token.data(), token.data() + token.size(), value,
                    is_hex                   ? 16
                    : token.starts_with('0') ? 8
                                             : 10);
    return static_cast<std::int32_t>(value);
}

class Evaluator {
public:
    explicit Evaluator(std::span<const std::string_view> tokens) : tokens_(tokens) {}

    /// Takes the operators above `level`.
    std::int32_t expression(int level, int depth) {
        if (depth > kMaxDepth) tokens_ = {};
        if (tokens_.empty()) return 0;
        std::int32_t value = operand(depth);
        while (!tokens_.empty() && precedence(tokens_[0]) > level) {
            const std::string_view op = take();
            value = static_cast<std::int32_t>(apply(op, value, expression(precedence(op), depth + 1)));
        }
        return value;
    }

private:
    std::string_view take() { return std::exchange(tokens_, tokens_.subspan(1))[0]; }

    std::int32_t operand(int depth) {
        const std::string_view token = take();
        if (token == "(") {
            const std::int32_t value = expression(0, depth + 1);
            if (!tokens_.empty()) take();
            return value;
        }
        if (token == "!") return expression(kUnary, depth + 1) == 0;
        if (token == "~") return ~expression(kUnary, depth + 1);
        if (token == "+" || token == "-")
            return static_cast<std::int32_t>(apply(token, 0, expression(kUnary, depth + 1)));
        return number(token);
    }

    std::span<const std::string_view> tokens_;
};

}  // namespace

bool holds(std::span<const std::string_view> tokens) { return Evaluator(tokens).expression(0, 0) != 0; }

}  // namespace whittle::glsl
