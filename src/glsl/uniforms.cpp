#include "glsl/uniforms.hpp"

#include <fmt/core.h>

namespace whittle::glsl {
namespace {

/// glslang drops a uniform's initializer before it has taken the array's size from it.
void size_array(TokenList& tokens, const std::vector<Range>& lengths, Range value) {
    for (const Range length : lengths) {
        // A list in braces or a constructor's arguments, or else a constant's name.
        std::size_t open = value.begin;
        while (open < value.end && !tokens.is(open, "{") && !tokens.is(open, "(")) open = tokens.after(open);
        const bool is_list = tokens.is(value.begin, "{") || (open < value.end && tokens.is(open - 1, "]"));
        if (!is_list) {
            if (length.empty()) tokens[length.end].output = '(' + tokens.spell(value) + ").length()]";
            break;
        }
        std::vector<Range> elements = tokens.split(tokens.inside(open));
        std::erase_if(elements, [](Range element) { return element.empty(); });
        if (elements.empty()) break;
        if (length.empty()) tokens[length.end].output = std::to_string(elements.size()) + ']';
        value = elements[0];
    }
}

std::string initial_note(TokenList& tokens, const LooseUniform& uniform, Range value,
                         const std::string& name) {
    const Slot& slot = uniform.slot;
    std::string text;
    for (const std::size_t at : slot.qualifiers) {
        if (!tokens.is(at, "uniform")) text += tokens[at].output + ' ';
    }
    const std::size_t type = slot.type.begin + (tokens.is(slot.type.begin, "struct") ? 1 : 0);
    if (!tokens[type].is_word())
        tokens.fail(slot.type.begin, "needs a name, as its uniform has an initializer");
    text += tokens[type].output + ' ' + name;
    size_array(tokens, slot.lengths, value);
    for (const Range length : slot.lengths) text += '[' + tokens.spell({length.begin, length.end + 1});
    text += " = " + tokens.spell(value) + "; ";
    tokens.hide({value.begin - 1, value.end});
    return text;
}

/// Hides `key = value` with a comma, or with the `layout( )` that it is alone in.
void hide_item(TokenList& tokens, Range value) {
    const Range item{value.begin - 2, value.end};
    if (tokens.is(item.end, ",")) {
        tokens.hide({item.begin, item.end + 1});
    } else {
        tokens.hide({item.begin - (tokens.is(item.begin - 1, ",") ? 1 : 2),
                     item.end + (tokens.is(item.begin - 1, ",") ? 0 : 1)});
    }
}

}  // namespace

void note_uniforms(Unit& unit, std::size_t number) {
    TokenList& tokens = unit.tokens;
    for (std::size_t i = 0; i < unit.loose_uniforms.size(); ++i) {
        const LooseUniform& uniform = unit.loose_uniforms[i];
        std::string notes;
        // Only an integer has a complement.
        const auto note = [&](std::string_view kind, Range value) {
            notes += fmt::format("{}int {} = int(~~({})); ", tokens.highp(), note_name(kind, number, i),
                                 tokens.spell(value));
        };
        if (uniform.value)
            notes += initial_note(tokens, uniform, *uniform.value, note_name("Initial", number, i));
        if (uniform.location) {
            note("Location", *uniform.location);
            hide_item(tokens, *uniform.location);
        }
        if (tokens.is(uniform.slot.type.begin, "atomic_uint")) {
            if (uniform.binding) note("Binding", *uniform.binding);
            if (uniform.offset) note("Offset", *uniform.offset);
        }
        if (!notes.empty()) tokens[uniform.end].output += ' ' + notes;
    }
}

std::string note_name(std::string_view kind, std::size_t unit, std::size_t uniform) {
    return fmt::format("whittle{}{}x{}", kind, unit, uniform);
}

}  // namespace whittle::glsl
