#include "glsl/precise.hpp"

#include "spirv/editor.hpp"
#include "spirv/precise.hpp"
#include "support/text.hpp"

namespace whittle::glsl {
namespace {

/// Adds what the tokens after a `precise` declare: variables, a parameter, a function, or a block's members.
/// A few types come with them, which name nothing else.
void add_declared(std::span<const std::string_view> tokens, bool is_parameter, spirv::Names& names) {
    std::size_t depth = 0;  // of round and square brackets, and of an initializer's braces
    std::size_t blocks = 0;
    bool in_value = false;
    for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
        const std::string_view token = tokens[at];
        const std::string_view next = tokens[at + 1];
        if (token == "(" || token == "[" || (token == "{" && in_value)) {
            ++depth;
        } else if (depth != 0) {
            if (token == ")" || token == "]" || token == "}") --depth;
        } else if (token == ")" || (token == ";" && blocks == 0) || (token == "," && is_parameter)) {
            return;
        } else if (token == "{" || token == "}") {
            blocks = token == "{" ? blocks + 1 : blocks - 1;
        } else if (token == "=" || token == ",") {
            in_value = token == "=";
        } else if (!in_value && is_identifier(token) && !is_identifier(next) && token != "layout") {
            names.emplace(token);
            if (next == "(") return;
        }
    }
}

spirv::Names declared_precise(std::span<const std::string_view> tokens) {
    spirv::Names names;
    std::size_t braces = 0;
    std::size_t brackets = 0;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (tokens[at].size() == 1) {
            const char c = tokens[at][0];
            if (c == '{' || c == '}') braces = c == '{' ? braces + 1 : braces - 1;
            if (c == '(' || c == ')') brackets = c == '(' ? brackets + 1 : brackets - 1;
        } else if (tokens[at] == "precise") {
            add_declared(tokens.subspan(at + 1), braces == 0 && brackets != 0, names);
        }
    }
    return names;
}

}  // namespace

spirv::Words mark_precise(spirv::Words words, std::span<const std::string_view> tokens) {
    const spirv::Names names = declared_precise(tokens);
    if (names.empty()) return words;
    const spirv::Binary binary(words);
    spirv::Editor editor(binary);
    for (const spirv::Id id : spirv::find_precise(binary, names))
        editor.decorate(id, spirv::Decoration::NoContraction);
    return editor.write();
}

}  // namespace whittle::glsl
