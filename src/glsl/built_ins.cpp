// The differences between OpenGL's built-ins and Vulkan's that GLSL cannot spell. opengl.cpp has the others.
#include "glsl/finishing.hpp"
#include "glsl/opengl.hpp"

namespace whittle::glsl {
namespace {

/// GLSL names gl_BaseInstance only from 4.40 on, and not in ES.
void read_base_instance(Finishing& module, const Variable& stand_in) {
    spirv::Editor& editor = module.editor;
    editor.remove(stand_in.id);
    if (!module.own.used_variables().contains(stand_in.id)) return;
    Id base = 0;
    for (const Variable& variable : module.own.variables) {
        if (editor.declared().is({variable.id}, spirv::BuiltIn::BaseInstance)) base = variable.id;
    }
    if (base == 0)
        base = editor.built_in(spirv::BuiltIn::BaseInstance, StorageClass::Input, editor.int_type());
    editor.require(spirv::Capability::DrawParameters);
    if (editor.binary().version() < spirv::version_word(1, 3))
        editor.require("SPV_KHR_shader_draw_parameters");
    for (const Instruction inst : editor.binary()) {
        if (inst.op == Op::Load && inst.word(3) == stand_in.id) editor.replace_word(inst, 3, base);
    }
}

void broadcast(Finishing& module, const Variable& color) {
    spirv::Editor& editor = module.editor;
    const Id type = color.type.word(1);
    Words copies;
    for (std::uint32_t location = 1; location < kDrawBuffers; ++location) {
        if (module.output_locations.contains(location)) continue;
        copies.push_back(editor.variable(StorageClass::Output, type));
        editor.decorate(copies.back(), Decoration::Location, location);
        editor.name(copies.back(), color.name + std::to_string(location));
    }
    for (const Instruction& exit : exits_of(editor)) {
        Words& code = editor.before(exit);
        const Id value = editor.make(code, Op::Load, type, color.id);
        for (const Id copy : copies) spirv::emit(code, Op::Store, copy, value);
    }
}

/// OpenGL's tessellator has the origin of its domain at the lower left, and Vulkan's at the upper left, so
/// each one's clockwise is the other's counter-clockwise.
void swap_vertex_order(spirv::Editor& editor) {
    using spirv::ExecutionMode;
    for (const Instruction& inst : find_all(editor.binary(), Op::ExecutionMode)) {
        const ExecutionMode mode{inst.word(2)};
        if (mode == ExecutionMode::VertexOrderCw) editor.replace_word(inst, 2, ExecutionMode::VertexOrderCcw);
        if (mode == ExecutionMode::VertexOrderCcw) editor.replace_word(inst, 2, ExecutionMode::VertexOrderCw);
    }
}

}  // namespace

void lower_built_ins(Finishing& module) {
    if (const Variable* stand_in = module.own.find(kBaseInstance)) read_base_instance(module, *stand_in);
    if (const Variable* color = module.own.find("gl_FragColor");
        color != nullptr && !module.has_second_source)
        broadcast(module, *color);
    if (module.shader.stage == Stage::TessEvaluation) swap_vertex_order(module.editor);
}

}  // namespace whittle::glsl
