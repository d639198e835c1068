#include "random_pipeline.hpp"

#include "check/random.hpp"

#include <fmt/core.h>

namespace whittle::testing {
namespace {

using fmt::format;

constexpr const char* kUniforms = R"(
layout(binding = 0) uniform U { vec4 a; float b; int k; vec2 c[3]; } u;
layout(push_constant) uniform P { float a; int k; vec2 b; float c; } p;
)";

struct Varying {
    std::string name;
    std::string layout;
    std::string qualifiers;  ///< for the rasterizer
    char kind = 'f';
    std::uint32_t lanes = 1;
    std::uint32_t elements = 0;  ///< of an array, or columns
    bool is_matrix = false;
    bool is_block = false;
    bool is_patch = false;

    std::string scalar() const { return kind == 'f' ? "float" : kind == 'i' ? "int" : "uint"; }
    std::string vector() const {
        return lanes == 1 ? scalar() : format("{}vec{}", kind == 'f' ? "" : std::string(1, kind), lanes);
    }
    std::string lane(std::uint32_t i) const { return lanes == 1 ? "" : format(".{}", "xyzw"[i]); }
    std::string at(const std::string& vertex) const {
        return name + (is_patch ? "" : vertex) + (is_block ? ".m" : "");
    }

    std::string declare(const char* direction, const std::string& vertices, bool is_rasterized) const {
        const std::string type = is_matrix ? format("mat{}x{}", elements, lanes) : vector();
        const std::string array = elements != 0 && !is_matrix ? format("[{}]", elements) : "";
        const std::string own = is_rasterized ? qualifiers : "";
        const std::string head = format("layout({}) {}", layout, is_patch ? "patch " : "");
        const std::string outer = name + (is_patch ? "" : vertices);
        return is_block
                   ? format("{}{} B{} {{ {} {} m{}; }} {};\n", head, direction, name, own, type, array, outer)
                   : format("{}{} {} {} {}{};\n", head, own, direction, type, outer, array);
    }
};

class Generator {
public:
    explicit Generator(std::uint64_t seed) : random_(check::Random(seed).bits64()) {}

    RandomPipeline run() {
        RandomPipeline made;
        made.options.optimize.fast_math = is_fast_ = random_.percent(15);
        made.options.optimize.level = random_.percent(15) ? Level::Size : Level::Speed;
        made.options.shared_uniforms = random_.percent(50);
        if (random_.percent(30)) made.options.color_masks = {random_.below(16), random_.between(1, 15)};
        made.options.no_blending = random_.percent(50);
        if (random_.percent(20)) made.options.absent_attributes = {random_.between(1, 3)};
        std::vector<std::string> stages{"vert"};
        if (random_.percent(25)) stages.insert(stages.end(), {"tesc", "tese"});
        if (random_.percent(25)) stages.emplace_back("geom");
        if (random_.percent(5)) stages = {"mesh"};
        stages.emplace_back("frag");
        std::vector<Varying> inputs;
        for (std::size_t i = 0; i < stages.size(); ++i) {
            const std::vector<Varying> outputs =
                i + 1 < stages.size() ? make_varyings(stages[i]) : std::vector<Varying>();
            made.sources.emplace_back(stages[i],
                                      write_stage(stages[i], inputs, outputs, i + 2 == stages.size()));
            inputs = outputs;
        }
        return made;
    }

private:
    std::vector<Varying> make_varyings(const std::string& stage) {
        constexpr const char* kFloatQualifiers[] = {"",         "",       "", "flat", "flat", "noperspective",
                                                    "centroid", "mediump"};
        std::vector<Varying> all;
        std::uint32_t location = 0;
        for (std::uint32_t i = 0, count = random_.between(1, 7); i < count; ++i) {
            Varying made{
                format("{}{}", stage, i), {}, "flat", "fffffiu"[random_.below(7)], random_.between(1, 4)};
            if (made.kind == 'f')
                made.qualifiers = random_.percent(2) ? "sample" : random_.pick(kFloatQualifiers);
            // Away from a pixel's centre, lavapipe interpolates a constant with an error of a tenth.
            if (is_fast_ && (made.qualifiers == "centroid" || made.qualifiers == "sample"))
                made.qualifiers.clear();
            made.elements = random_.percent(20) ? random_.between(2, 3) : 0;
            made.is_matrix = made.elements != 0 && made.kind == 'f' && made.lanes > 1 && random_.percent(40);
            made.is_block = random_.percent(15);
            made.is_patch = stage == "tesc" && !made.is_block && random_.percent(25);
            location += random_.percent(15) ? 1 : 0;
            made.layout = format("location = {}", location);
            all.push_back(made);
            if (made.lanes < 4 && !made.is_matrix && !made.is_block && random_.percent(20)) {
                made.name += 'b';
                made.layout += format(", component = {}", made.lanes);
                made.lanes = random_.between(1, 4 - made.lanes);
                all.push_back(made);
            }
            location += std::max(made.elements, 1U);
        }
        return all;
    }

    /// Conditions and indices come from integers alone, so that rounding cannot change a path.
    std::string integer() {
        constexpr const char* kSteady[] = {"u.k", "p.k", "3", "0"};
        return !integers_.empty() && random_.percent(75) ? random_.pick(integers_) : random_.pick(kSteady);
    }
    std::string uniform() {
        constexpr const char* kAll[] = {"u.a.x", "u.a.w", "u.b", "u.c[1].y", "p.a", "p.b.y", "p.c"};
        return random_.pick(kAll);
    }
    std::string constant() { return random_.percent(30) ? "0.0" : format("{:.3f}", random_.below(17) / 8.0); }
    std::string real() {
        return !reals_.empty() && random_.percent(80) ? random_.pick(reals_)
               : random_.percent(50)                  ? uniform()
                                                      : constant();
    }

    void compute() {
        for (std::uint32_t i = random_.below(7); i > 0; --i) {
            const std::string name = format("t{}", temporaries_++);
            if (random_.percent(30)) {
                const std::string a = integer();
                body_ += format("int {} = ({} {} {}) & 15;\n", name, a, "+*^"[random_.below(3)], integer());
                integers_.push_back(name);
                continue;
            }
            const std::string a = real();
            const std::string b = real();
            const std::string n = integer();
            const std::string forms[] = {format("{} + {}", a, b),
                                         format("{} * {}", a, b),
                                         format("{} - {}", a, b),
                                         format("max({}, {})", a, b),
                                         format("({} & 1) != 0 ? {} : {}", n, a, b),
                                         format("{} * float({} & 7)", a, n)};
            body_ += format("{}float {} = {};\n", is_fast_ ? "" : "precise ", name, random_.pick(forms));
            reals_.push_back(name);
        }
    }

    void read(const Varying& input, const std::string& vertex, bool is_fragment) {
        if (random_.percent(25)) return;
        // On lavapipe, a plain load that follows an interpolateAt of its input gives that value too.
        const bool is_offset = is_fragment && !is_fast_ && input.kind == 'f' && input.elements == 0 &&
                               !input.is_block && random_.percent(10);
        for (std::uint32_t i = random_.between(1, 4); i > 0; --i) {
            std::string text = input.at(vertex);
            if (input.elements != 0)
                text += random_.percent(10) ? format("[{} & 1]", integer())
                                            : format("[{}]", random_.below(input.elements));
            if (is_offset) text = format("interpolateAtOffset({}, vec2(0.25, -0.125))", text);
            text += input.lane(random_.below(input.lanes));
            input.kind == 'f' ? reals_.push_back(text) : integers_.push_back(format("int({})", text));
        }
    }

    std::string value_for(const Varying& output, std::uint32_t style) {
        if (output.kind != 'f')
            return format("{}({})", output.scalar(), style == 0 ? "5" : style == 1 ? "u.k" : integer());
        return style == 0 ? constant() : style == 1 ? uniform() : real();
    }

    std::string vector_for(const Varying& output) {
        const std::uint32_t style = random_.below(7);
        if (style == 1 && output.kind == 'f' && random_.percent(60))
            return "u.a." + std::string("wzyx", output.lanes);
        std::string parts;
        for (std::uint32_t i = 0; i < output.lanes; ++i)
            parts += (i == 0 ? "" : ", ") + value_for(output, style == 2 ? random_.below(4) : style);
        return format("{}({})", output.vector(), parts);
    }

    void write(const Varying& output, const std::string& vertex, bool can_read_back) {
        if (output.is_patch) body_ += "if (gl_InvocationID == 0) {\n";
        for (std::uint32_t element = 0; element < std::max(output.elements, 1U); ++element) {
            const std::string place =
                output.at(vertex) + (output.elements != 0 ? format("[{}]", element) : "");
            body_ += format("{} = {};\n", place, vector_for(output));
            const std::string lane = place + output.lane(random_.below(output.lanes));
            const std::string n = integer();
            switch (random_.below(14)) {
            case 0: body_ += format("{} = {};\n", lane, value_for(output, 3)); break;
            case 1: body_ += format("if (({} & 1) != 0) {} = {};\n", n, place, vector_for(output)); break;
            case 2:
                body_ += format("for (int k = 0; k < ({} & 3); ++k) {} {}= {}(k);\n", n, lane,
                                can_read_back ? "+" : "", output.scalar());
                break;
            case 3:
                if (element == 1)
                    body_ += format("{}[{} & 1] = {};\n", output.at(vertex), n, vector_for(output));
                break;
            default: break;
            }
        }
        if (output.is_patch) body_ += "}\n";
    }

    void write_colours() {
        for (const char* name : {"first", "second"}) {
            std::string parts;
            for (int i = 0; i < 4; ++i) {
                const std::string part = real();
                parts += (i == 0 ? "" : ", ") +
                         (random_.percent(25) ? format("float({} & 255)", integer()) : part);
            }
            body_ += format("{} = vec4({});\n", name, parts);
        }
        if (random_.percent(10))
            body_ += format("if ((({} + int(gl_FragCoord.x)) & 3) == 3) discard;\n", integer());
    }

    std::string write_stage(const std::string& stage, const std::vector<Varying>& inputs,
                            const std::vector<Varying>& outputs, bool is_rasterized) {
        const bool is_fragment = stage == "frag";
        std::string head = std::string("#version 450\n") +
                           (stage == "mesh" ? "#extension GL_EXT_mesh_shader : require\n" : "") + kUniforms;
        reals_ = integers_ = {};
        body_.clear();
        std::string own;    // the index of the vertex that is written
        std::string other;  // and of the one that is read
        if (stage == "vert") {
            head +=
                "layout(location = 0) in vec4 at;\nlayout(location = 1) in vec4 a1;\nlayout(location = 2) in "
                "vec2 a2;\nlayout(location = 3) in ivec4 a3;\n";
            reals_ = {"a1.x", "a1.y", "a1.w", "a2.y", "at.x"};
            integers_ = {"a3.x", "a3.w", "gl_VertexIndex"};
            body_ = "gl_Position = at;\n";
        } else if (stage == "tesc") {
            head += "layout(vertices = 3) out;\n";
            own = other = "[gl_InvocationID]";
            body_ =
                "gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;\n"
                "gl_TessLevelInner[0] = gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = "
                "1;\n";
        } else if (stage == "tese") {
            head += "layout(triangles) in;\n";
            other = "[corner]";
            body_ =
                "int corner = int(gl_TessCoord.y + 2 * gl_TessCoord.z + 0.5);\ngl_Position = "
                "gl_in[corner].gl_Position;\n";
        } else if (stage == "geom") {
            head += "layout(triangles) in;\nlayout(triangle_strip, max_vertices = 3) out;\n";
            other = "[corner]";
            body_ =
                "for (int corner = 0; corner < 3; ++corner) {\ngl_Position = gl_in[corner].gl_Position;\n";
        } else if (stage == "mesh") {
            head +=
                "layout(local_size_x = 3) in;\nlayout(triangles, max_vertices = 3, max_primitives = 1) "
                "out;\n";
            own = "[gl_LocalInvocationIndex]";
            integers_ = {"int(gl_LocalInvocationIndex)"};
            body_ =
                "SetMeshOutputsEXT(3, 1);\ngl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);\n"
                "gl_MeshVerticesEXT[gl_LocalInvocationIndex].gl_Position = u.a;\n";
        } else {
            head += "layout(location = 0) out vec4 first;\nlayout(location = 1) out vec4 second;\n";
        }
        for (const Varying& input : inputs) {
            if (random_.percent(10)) continue;
            head += input.declare("in", other.empty() ? "" : "[]", is_fragment);
            read(input, !other.empty() && random_.percent(20) ? "[1]" : other, is_fragment);
        }
        compute();
        for (const Varying& output : outputs) {
            head += output.declare("out", own.empty() ? "" : "[]", is_rasterized);
            write(output, own, stage != "mesh");
            if (stage == "vert" && random_.percent(5)) compute();
        }
        if (is_fragment) write_colours();
        return head + "void main() {\n" + body_ + (stage == "geom" ? "EmitVertex();\n}\n" : "") + "}\n";
    }

    check::Random random_;
    bool is_fast_ = false;
    int temporaries_ = 0;
    std::vector<std::string> reals_, integers_;
    std::string body_;
};

}  // namespace

RandomPipeline make_random_pipeline(std::uint64_t seed) { return Generator(seed).run(); }

}  // namespace whittle::testing
