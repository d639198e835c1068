// Parses a source file as far as subroutines need: declarations, scopes and calls. What is wrong with the
// rest is left for glslang to say. Numbers here are indices of tokens.
#pragma once

#include "glsl/tokens.hpp"

#include <optional>

namespace whittle::glsl {

/// A parameter or a return value.
struct Slot {
    std::vector<std::size_t> qualifiers;
    Range type;                  ///< without array lengths
    std::vector<Range> lengths;  ///< the outermost first
};

struct Signature {
    std::size_t name = 0;
    Slot result;
    std::vector<Slot> parameters;
};

struct FunctionSyntax : Signature {
    bool defined = false;
    std::vector<std::size_t> types;  ///< the names in `subroutine(...)`
    std::optional<Range> index;
    std::vector<std::size_t> calls;  ///< the names that it calls, those of subroutine uniforms too
};

struct UniformSyntax {
    std::size_t name = 0;
    std::size_t type = 0;  ///< an index into Unit::types
    std::vector<Range> lengths;
    std::optional<Range> location;
    std::size_t end = 0;  ///< the declaration's semicolon
};

/// `name[i][j](...)` or `name[i].length()`
struct Use {
    std::size_t name = 0;
    std::size_t uniform = 0;           ///< an index into Unit::uniforms
    std::vector<std::size_t> indices;  ///< their opening brackets
    bool is_call = false;
};

/// `layout(...) uniform T name[] = value`, in no block
struct LooseUniform {
    std::optional<std::size_t> name;  ///< none where only the next atomic counter's offset is set
    Slot slot;
    std::optional<Range> value;
    std::optional<Range> location, binding, offset;
    std::size_t end = 0;  ///< the declaration's semicolon
};

/// One source file with its includes. Parsing hides the tokens that only subroutines have.
struct Unit {
    explicit Unit(TokenList list) : tokens(std::move(list)) {}

    const std::string& text(std::size_t at) const { return tokens[at].text; }

    TokenList tokens;
    std::vector<Signature> types;
    std::vector<FunctionSyntax> functions;  ///< all prototypes and definitions
    std::vector<UniformSyntax> uniforms;
    std::vector<LooseUniform> loose_uniforms;
    std::vector<Use> uses;                ///< one inside another's index comes first
    std::vector<std::size_t> globals;     ///< the names of other variables, of blocks and of structs
    std::set<std::string> with_bindings;  ///< those of them that have `layout(binding)`
};

/// Throws Error.
void parse(Unit& unit);

}  // namespace whittle::glsl
