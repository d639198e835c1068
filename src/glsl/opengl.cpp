#include "glsl/opengl.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <bit>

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

/// Whether a precision qualifier is there, or a statement that sets a default one. In old versions, they are
/// names.
bool is_precision(const TokenList& tokens, std::size_t at) {
    if (tokens.is(at, "precision")) return tokens.is(at + 3, ";") && is_precision(tokens, at + 1);
    return (tokens.is(at, "lowp") || tokens.is(at, "mediump") || tokens.is(at, "highp")) &&
           tokens[at + 1].is_word();
}

/// Before the first declaration, but after the #extension lines.
void declare(TokenList& tokens, const std::string& declaration) {
    tokens[0].directives += declaration + ";\n";
}

void declare_output(TokenList& tokens, const std::string& declarator) {
    if (tokens.profile != "es" && tokens.version < 330)
        tokens[0].directives += "#extension GL_ARB_explicit_attrib_location : enable\n";
    declare(tokens, "layout(location = 0) out " + tokens.highp() + "vec4 " + declarator);
}

/// Gives OpenGL's values to the built-in variables that have others on Vulkan, or none. Both put y = -1 in a
/// framebuffer's first row, which OpenGL calls the bottom, so only what OpenGL counts from the top is turned
/// over.
class BuiltIns {
public:
    BuiltIns(TokenList& tokens, Stage stage) : tokens_(tokens), stage_(stage) {}

    void respell(std::size_t at) {
        const std::string& word = tokens_[at].text;
        std::string& output = tokens_[at].output;
        if (word == "gl_DepthRangeParameters") {
            output = range_type();
        } else if (word == "gl_DepthRange" || word == "gl_NumSamples") {
            if (word == "gl_DepthRange") range_type();
            output = uniform(word);
        } else if (word == "gl_MaxDrawBuffers") {
            output = std::to_string(kDrawBuffers);
        } else if (stage_ == Stage::Vertex) {
            respell_in_vertex(word, output);
        } else if (stage_ == Stage::Fragment && (word == "gl_FragCoord" || word == "gl_PointCoord")) {
            if (tokens_.is(at - 1, "vec4") || tokens_.is(at - 1, "invariant")) return drop_redeclaration(at);
            output = word == "gl_FragCoord" ? frag_coord() : "vec2(gl_PointCoord.x, 1.0 - gl_PointCoord.y)";
        }
    }

private:
    void declare_once(const std::string& declaration) {
        if (declared_.insert(declaration).second) declare(tokens_, declaration);
    }

    std::string range_type() {
        std::string name = std::string(kNamePrefix) + "gl_DepthRangeParameters";
        declare_once("struct " + name + " { " + tokens_.highp() + "float near, far, diff; }");
        return name;
    }

    std::string uniform(const std::string& name) {
        const auto found = std::ranges::find(built_in_uniforms(), name, &BuiltInUniform::name);
        std::string spelled = std::string(kNamePrefix) + name;
        declare_once("uniform " + (found->type == "int" || found->type == "float" ? tokens_.highp() : "") +
                     found->type + ' ' + spelled);
        return spelled;
    }

    void respell_in_vertex(const std::string& word, std::string& output) {
        if (word == "gl_VertexID") {
            output = "gl_VertexIndex";
        } else if (word == "gl_InstanceID" || word == "gl_InstanceIDARB") {
            declare_once(tokens_.highp() + "int " + std::string(kBaseInstance));
            output = "(gl_InstanceIndex - " + std::string(kBaseInstance) + ')';
        } else if (word == "gl_BaseVertex" || word == "gl_BaseVertexARB") {
            // Without indices, OpenGL's is 0 and Vulkan's is the first vertex.
            output = '(' + uniform("whittle_DrawIsIndexed") + " ? " + word + " : 0)";
        }
    }

    /// Vulkan allows neither of the layouts that it may have.
    void drop_redeclaration(std::size_t name) {
        if (!tokens_.is(name + 1, ";")) tokens_.fail(name, "syntax error, expected ';' after it");
        for (std::size_t at = name + 2;
             at-- > 0 && (at > name || !(tokens_.is(at, ";") || tokens_.is(at, "}")));) {
            const std::string word = lower_case(tokens_[at].text);
            has_whole_centres_ |= word == "pixel_center_integer";
            starts_at_top_ |= word == "origin_upper_left";
            tokens_.hide({at, at + 1});
        }
        if (has_read_coord_ && tokens_.is(name, "gl_FragCoord") && !has_redeclared_coord_)
            tokens_.fail(name, "cannot be redeclared after its use");
        has_redeclared_coord_ |= tokens_.is(name, "gl_FragCoord");
    }

    std::string frag_coord() {
        has_read_coord_ = true;
        std::string value = "gl_FragCoord";
        if (starts_at_top_)
            value = "(" + value + " * vec4(1, -1, 1, 1) + vec4(0, " + uniform("whittle_FramebufferHeight") +
                    ", 0, 0))";
        return has_whole_centres_ ? '(' + value + " - vec4(0.5, 0.5, 0, 0))" : value;
    }

    TokenList& tokens_;
    Stage stage_;
    std::set<std::string> declared_;
    bool has_whole_centres_ = false;
    bool starts_at_top_ = false;
    bool has_read_coord_ = false;
    bool has_redeclared_coord_ = false;
};

}  // namespace

const std::vector<BuiltInUniform>& built_in_uniforms() {
    constexpr std::uint64_t kOne = std::bit_cast<std::uint32_t>(1.0F);
    static const std::vector<BuiltInUniform> all = {
        {"gl_DepthRange", std::string(kNamePrefix) + "gl_DepthRangeParameters", {0, kOne, kOne}},
        {"gl_NumSamples", "int", {1}},
        {"whittle_DrawIsIndexed", "bool", {1}},
        {"whittle_FramebufferHeight", "float", {}},
    };
    return all;
}

void respell_for_vulkan(Unit& unit, Stage stage) {
    TokenList& tokens = unit.tokens;
    std::set<std::string> own_functions;
    for (const FunctionSyntax& function : unit.functions) own_functions.insert(unit.text(function.name));
    std::set<std::string> structs;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (tokens.is(at, "struct")) structs.insert(unit.text(at + 1));
    }
    bool has_color = false;
    std::uint32_t data_outputs = 0;
    BuiltIns built_ins(tokens, stage);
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
        } else if (tokens.profile == "es" && tokens.is(at + 1, "(") &&
                   (word == "atomicCounterIncrement" || word == "atomicCounterDecrement")) {
            // glslang would add a signed number, which ES does not convert.
            output = "(atomicAdd";
            tokens[tokens[at + 1].partner].output =
                word == "atomicCounterIncrement" ? ", 1u))" : ", ~0u) - 1u)";
        } else if (tokens.profile != "es" && is_precision(tokens, at)) {
            // On the desktop they mean nothing, and on Vulkan they would.
            const std::size_t end = at + (word == "precision" ? 4 : 1);
            for (std::size_t each = at; each < end; ++each) tokens[each].output.clear();
        } else if (word == "attribute" || word == "varying") {
            output = word == "varying" && stage == Stage::Vertex ? "out" : "in";
        } else if (stage == Stage::Fragment && (word == "gl_FragColor" || word == "gl_FragData")) {
            output.insert(0, kNamePrefix);
            has_color |= word == "gl_FragColor";
            if (word == "gl_FragColor") continue;
            const auto index =
                tokens.is(at + 3, "]") ? parse_number<std::uint32_t>(unit.text(at + 2)) : std::nullopt;
            data_outputs =
                std::max(data_outputs, std::min(index.value_or(kDrawBuffers), kDrawBuffers - 1) + 1);
        } else if (word.starts_with("gl_")) {
            built_ins.respell(at);
        } else if (is_vulkan_keyword(word) ||
                   (is_modern_lookup(word) && (!tokens.is(at + 1, "(") || structs.contains(word)))) {
            output.insert(0, kNamePrefix);
        }
    }
    if (has_color) declare_output(tokens, std::string(kNamePrefix) + "gl_FragColor");
    if (data_outputs != 0)
        declare_output(tokens,
                       std::string(kNamePrefix) + "gl_FragData[" + std::to_string(data_outputs) + ']');

    // The least that glslang takes for Vulkan.
    if (tokens.profile == "compatibility") tokens.profile = "core";
    tokens.version = std::max(tokens.version, tokens.profile == "es" ? 310 : 140);
}

}  // namespace whittle::glsl
