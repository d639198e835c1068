#include "glsl/opengl.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace whittle::glsl {
namespace {

bool take_dimensions(std::string_view& word) {
    for (const std::string_view shape : {"1D", "2DRect", "2D", "3D", "Cube"}) {
        if (take_prefix(word, shape)) return true;
    }
    return false;
}

/// `texture2DLod` is `textureLod`, and `shadow2D` is `texture`. Empty for any other word.
std::string modern_lookup(std::string_view word) {
    if (!(take_prefix(word, "texture") || take_prefix(word, "shadow")) || !take_dimensions(word)) return {};
    if (!word.empty() && word != "Proj" && word != "Lod" && word != "ProjLod") return {};
    return "texture" + std::string(word);
}

bool is_vulkan_keyword(std::string_view word) {
    if (word == "sampler" || word == "samplerShadow") return true;
    if (!take_prefix(word, "i")) take_prefix(word, "u");
    if (word == "subpassInput" || word == "subpassInputMS" || word == "textureBuffer") return true;
    if (!take_prefix(word, "texture") || !take_dimensions(word)) return false;
    return word.empty() || word == "Array" || word == "MS" || word == "MSArray";
}

/// A variable of such a name would hide the function that an old lookup becomes.
bool is_modern_lookup(std::string_view word) {
    return word == "texture" || word == "textureProj" || word == "textureLod" || word == "textureProjLod";
}

/// Declares an output before the first declaration, but after the #extension lines.
void declare_output(TokenList& tokens, const std::string& declarator) {
    if (tokens.profile != "es" && tokens.version < 330)
        tokens[0].directives += "#extension GL_ARB_explicit_attrib_location : enable\n";
    tokens[0].directives += std::string("layout(location = 0) out ") +
                            (tokens.profile == "es" ? "highp " : "") + "vec4 " + declarator + ";\n";
}

/// glslang drops a uniform's initializer before it has taken the array's size from it.
void size_uniform_arrays(Unit& unit) {
    TokenList& tokens = unit.tokens;
    for (const Initialized& uniform : unit.initialized_uniforms) {
        Range value = uniform.value;
        for (const Range length : uniform.lengths) {
            // A list in braces or a constructor's arguments, or else a constant's name.
            std::size_t open = value.begin;
            while (open < value.end && !tokens.is(open, "{") && !tokens.is(open, "("))
                open = tokens.after(open);
            const bool is_list =
                tokens.is(value.begin, "{") || (open < value.end && tokens.is(open - 1, "]"));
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
}

}  // namespace

void respell_for_vulkan(Unit& unit, Stage stage) {
    TokenList& tokens = unit.tokens;
    std::set<std::string> own_functions;
    for (const FunctionSyntax& function : unit.functions) own_functions.insert(unit.text(function.name));
    std::set<std::string> structs;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (tokens.is(at, "struct")) structs.insert(unit.text(at + 1));
    }
    bool has_color = false;
    int data_outputs = 0;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const std::string& word = unit.text(at);
        std::string& output = tokens[at].output;
        if (!tokens[at].is_word() || output != word) continue;
        const std::string lookup = tokens.is(at + 1, "(") ? modern_lookup(word) : "";
        if (!lookup.empty() && !own_functions.contains(word)) {
            output = lookup;
            if (!word.starts_with("shadow")) continue;
            output.insert(0, "vec4(vec3(");
            tokens[tokens[at + 1].partner].output += "), 1.0)";
        } else if (word == "gl_VertexID" || word == "gl_InstanceID") {
            if (stage == Stage::Vertex) output.replace(output.size() - 2, 2, "Index");
        } else if (word == "attribute" || word == "varying") {
            output = word == "varying" && stage == Stage::Vertex ? "out" : "in";
        } else if (stage == Stage::Fragment && (word == "gl_FragColor" || word == "gl_FragData")) {
            output.insert(0, kNamePrefix);
            has_color |= word == "gl_FragColor";
            if (word == "gl_FragColor") continue;
            const int index = tokens.is(at + 3, "]") ? parse_number<int>(unit.text(at + 2)).value_or(7) : 7;
            data_outputs = std::max(data_outputs, std::min(index, 7) + 1);
        } else if (is_vulkan_keyword(word) ||
                   (is_modern_lookup(word) && (!tokens.is(at + 1, "(") || structs.contains(word)))) {
            output.insert(0, kNamePrefix);
        }
    }
    if (has_color) declare_output(tokens, std::string(kNamePrefix) + "gl_FragColor");
    if (data_outputs != 0)
        declare_output(tokens,
                       std::string(kNamePrefix) + "gl_FragData[" + std::to_string(data_outputs) + ']');

    size_uniform_arrays(unit);

    // The least that glslang takes for Vulkan.
    if (tokens.profile == "compatibility") tokens.profile = "core";
    tokens.version = std::max(tokens.version, tokens.profile == "es" ? 310 : 140);
}

}  // namespace whittle::glsl
