#include "vulkan/statistics.hpp"

#include "glsl/compile.hpp"
#include "spirv/edit.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::vulkan {
namespace {

namespace reflection = spirv::reflection;
using reflection::TypeKind;
using spirv::ExecutionModel;

/// A scalar or vector of an interface.
struct Varying {
    std::uint32_t location;
    std::uint32_t component;
    const reflection::Type* scalar;
    std::uint32_t count;

    std::string glsl_type() const {
        const char* kind = scalar->kind == TypeKind::Float ? "float"
                           : scalar->kind == TypeKind::Int ? "int"
                                                           : "uint";
        return count == 1 ? fmt::format("{}{}_t", kind, scalar->bits)
                          : fmt::format("{}{}vec{}", kind[0], scalar->bits, count);
    }
    /// `width` and `channels` are those of the format.
    const Format* format(std::uint32_t width, std::uint32_t channels) const {
        std::string name;
        for (std::uint32_t i = 0; i < channels; ++i) name += fmt::format("{}{}", "RGBA"[i], width);
        return find_format(name + (scalar->kind == TypeKind::Float ? "_SFLOAT"
                                   : scalar->kind == TypeKind::Int ? "_SINT"
                                                                   : "_UINT"));
    }
};

void flatten(const reflection::Type& type, std::uint32_t& location, std::uint32_t component,
             std::vector<Varying>& out) {
    if (type.kind == TypeKind::Array || type.kind == TypeKind::Matrix) {
        for (std::uint32_t i = 0; i < type.count; ++i) flatten(*type.element, location, component, out);
    } else if (type.kind == TypeKind::Struct) {
        for (const reflection::Field& member : type.members) {
            location = member.location.value_or(location);
            if (member.builtin.empty()) flatten(member.type, location, member.component.value_or(0), out);
        }
    } else {
        const bool is_vector = type.kind == TypeKind::Vector;
        const Varying& made = out.emplace_back(
            Varying{location, component, is_vector ? type.element.get() : &type, is_vector ? type.count : 1});
        location += made.scalar->bits * made.count > 128 ? 2 : 1;
    }
}

std::vector<Varying> flatten(std::span<const reflection::Field> fields) {
    std::vector<Varying> out;
    for (const reflection::Field& field : fields) {
        std::uint32_t location = field.location.value_or(0);
        if (field.builtin.empty()) flatten(field.type, location, field.component.value_or(0), out);
    }
    return out;
}

/// Each component is used, and differs from the others, so that the driver can drop none.
spirv::Words partner(std::span<const Varying> varyings, bool is_vertex) {
    std::string source = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n";
    std::string body;
    for (const Varying& one : varyings) {
        const std::string name = fmt::format("v{}_{}", one.location, one.component);
        const bool is_smooth = one.scalar->kind == TypeKind::Float && one.scalar->bits < 64;
        source += fmt::format("layout(location = {}{}) {} {} {} {};\n", one.location,
                              one.component != 0 ? fmt::format(", component = {}", one.component) : "",
                              is_smooth ? "" : "flat", is_vertex ? "out" : "in", one.glsl_type(), name);
        for (std::uint32_t i = 0; i < one.count; ++i) {
            const std::string part = one.count > 1 ? fmt::format("{}[{}]", name, i) : name;
            body += is_vertex ? fmt::format("x = sin(x) * 99; {} = {}(x);\n", part,
                                            Varying{0, 0, one.scalar, 1}.glsl_type())
                              : fmt::format("x = sin(x) + float({});\n", part);
        }
    }
    source += is_vertex ? "void main() { float x = gl_VertexIndex;\n" + body +
                              "gl_Position = vec4(x, x * x, sin(x), cos(x)); }\n"
                        : "layout(location = 0) out vec4 color;\nvoid main() { float x = 0;\n" + body +
                              "color = vec4(x); }\n";
    glsl::Result result = glsl::compile(source, is_vertex ? "partner.vert" : "partner.frag");
    if (!result.ok())
        throw Unsupported("cannot make the stage that goes with it: " + result.diagnostics.at(0).message);
    return std::move(result.words);
}

/// Nothing runs, so only its kind and format matter.
std::uint32_t add_resource(Layout& layout, Descriptor kind, const Format* format = find_format("R32_UINT")) {
    Resource resource{kind, 256, 0, 256, {}, spirv::Dim::Dim2D};
    resource.format = format;
    layout.resources.push_back(resource);
    return static_cast<std::uint32_t>(layout.resources.size() - 1);
}

void add_descriptors(const spirv::Reflection& shader, Specimen& specimen) {
    constexpr std::uint32_t kMostDescriptors = 1024;
    std::vector<Binding>& bindings = specimen.pipeline.bindings;
    for (const reflection::Descriptor& descriptor : shader.descriptors) {
        const std::optional<Descriptor> kind = descriptor_kind(descriptor.descriptor_type);
        if (!kind || descriptor.count > kMostDescriptors)
            throw Unsupported(fmt::format("cannot describe the {} {} to the driver",
                                          descriptor_type_name(descriptor.descriptor_type), descriptor.name));
        const std::uint32_t number = descriptor.binding.value_or(0);
        if (!bindings.empty() && bindings.back().set == descriptor.set && bindings.back().binding == number)
            continue;
        bindings.push_back(
            {descriptor.set, number,
             std::vector(std::max(descriptor.count, 1U), add_resource(specimen.layout, *kind))});
    }
    for (const reflection::Field& block : shader.push_constants)
        specimen.pipeline.push_size =
            std::max(specimen.pipeline.push_size, static_cast<std::uint32_t>(block.type.size + 3) / 4 * 4);
}

}  // namespace

Specimen make_specimen(spirv::WordSpan module, const std::string& name) {
    spirv::Reflection shader = spirv::reflect(module);
    std::erase_if(shader.entry_points, [&](const reflection::EntryPoint& one) {
        return (!name.empty() && one.name != name) ||
               (one.model != ExecutionModel::GLCompute && one.model != ExecutionModel::Vertex &&
                one.model != ExecutionModel::Fragment);
    });
    if (shader.entry_points.size() != 1)
        throw Unsupported("the driver's figures need one compute, vertex or fragment entry point");
    const reflection::EntryPoint& entry = shader.entry_points[0];
    Specimen specimen;
    specimen.pipeline.stages = {
        {entry.model, specimen.modules.emplace_back(spirv::remove_assumptions(spirv::Binary(module))),
         entry.name}};
    add_descriptors(shader, specimen);
    if (entry.model == ExecutionModel::GLCompute) return specimen;

    const bool is_vertex = entry.model == ExecutionModel::Vertex;
    specimen.pipeline.stages.push_back({is_vertex ? ExecutionModel::Fragment : ExecutionModel::Vertex,
                                        specimen.modules.emplace_back(partner(
                                            flatten(is_vertex ? entry.outputs : entry.inputs), !is_vertex))});
    Graphics& graphics = specimen.pipeline.graphics.emplace();
    if (is_vertex)
        graphics.colors.push_back(
            {0, add_resource(specimen.layout, Descriptor::ColorTarget, find_format("R8G8B8A8_UNORM"))});
    for (const Varying& one : flatten(is_vertex ? entry.inputs : entry.outputs)) {
        const Format* format = one.scalar->bits > 32 ? one.format(64, one.count) : one.format(32, 4);
        if (is_vertex && std::ranges::count(graphics.inputs, one.location, &VertexInput::location) == 0)
            graphics.inputs.push_back({one.location,
                                       add_resource(specimen.layout, Descriptor::VertexBuffer, format),
                                       format->texel_size()});
        if (!is_vertex && std::ranges::count(graphics.colors, one.location, &ColorOutput::location) == 0)
            graphics.colors.push_back(
                {one.location, add_resource(specimen.layout, Descriptor::ColorTarget, format)});
    }
    if (std::ranges::count(entry.modes, "DepthReplacing") != 0) {
        graphics.depth = add_resource(specimen.layout, Descriptor::DepthTarget, find_format("D16_UNORM"));
        graphics.state.depth = {true, true, false, Compare::Less};
    }
    return specimen;
}

std::vector<Executable> statistics(const Device& device, spirv::WordSpan module, const std::string& entry) {
    const Specimen specimen = make_specimen(module, entry);
    const Stage& stage = specimen.pipeline.stages[0];
    device.require_valid(stage.words);
    std::vector<Executable> executables = Session(device, specimen.layout).describe(specimen.pipeline);
    std::erase_if(executables,
                  [&](const Executable& one) { return std::ranges::count(one.stages, stage.model) == 0; });
    return executables;
}

}  // namespace whittle::vulkan
