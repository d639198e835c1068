#include "glsl/interface.hpp"

#include "glsl/descriptor_arrays.hpp"
#include "glsl/dispatch.hpp"
#include "glsl/finishing.hpp"
#include "glsl/opengl.hpp"
#include "glsl/rectangles.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <utility>

namespace whittle::glsl {
namespace {

constexpr std::size_t kSourceBytesPerInstruction = 0xFFF0 * 4;

std::string own_name(std::string_view name) {
    std::string text(name);
    for (std::size_t at = 0; (at = text.find(kNamePrefix, at)) != std::string::npos;)
        text.erase(at, kNamePrefix.size());
    return text;
}

/// The host sets the constant of every location, so those of bound and unused ones are taken too.
void check_spec_ids(const spirv::Declarations& module, const spirv::Subroutines& table) {
    if (table.dispatch != spirv::Dispatch::Spec) return;
    const std::uint32_t end = spirv::kFirstSelectorId + table.locations();
    for (const Instruction& constant : module.spec_constants) {
        const std::uint32_t id = module.literal({constant.word(2)}, Decoration::SpecId).value_or(0);
        const std::string_view name = module.name({constant.word(2)});
        if (id < spirv::kFirstSelectorId || id >= end || name.starts_with(kSelectorPrefix)) continue;
        throw Error("constant_id " + std::to_string(id) +
                    " is taken: with --subroutines=spec, the selectors have " +
                    std::to_string(spirv::kFirstSelectorId) + " to " + std::to_string(end - 1));
    }
}

Words subroutine_records(const Finishing& module) {
    spirv::Subroutines table = module.shader.table;
    if (table.types.empty()) return {};
    for (const auto& [id, place] : module.places) {
        if (module.own.declared.name({id}) == spirv::kSelectorBlock) table.block = place;
    }
    return spirv::subroutine_records(table);
}

/// With -g, glslang has the rewritten text, while the line numbers are those of the user's files.
void write_sources(Words& out, const Instruction& source, const std::map<Id, const Source*>& files) {
    if (files.empty()) emit(out, Op::Source, source.word(1), source.word(2));
    for (const auto& [id, file] : files) {
        std::string_view text = file->text;
        for (bool first = true; first || !text.empty(); first = false) {
            std::size_t size = std::min(text.size(), kSourceBytesPerInstruction);
            while (size > 1 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
            emit(out, first ? Op::Source : Op::SourceContinued,
                 first ? Words{source.word(1), source.word(2), id} : Words{}, text.substr(0, size));
            text.remove_prefix(size);
        }
    }
}

/// The module with the names and the text that the user wrote.
Words restore(spirv::WordSpan words, const Sources& sources) {
    spirv::Editor editor(words);
    std::map<Id, const Source*> files;
    bool has_source = false;
    std::set<Words> decorations;
    for (const Instruction inst : head_of(editor.binary())) {
        if (inst.op == Op::String) {
            if (const Source* file = sources.named(inst.string(2))) files.emplace(inst.word(1), file);
        } else if (inst.op == Op::Name || inst.op == Op::MemberName) {
            const std::size_t at = inst.op == Op::Name ? 2 : 3;
            emit(editor.replace(inst), inst.op, inst.words.subspan(1, at - 1), own_name(inst.string(at)));
        } else if (inst.op == Op::Source || inst.op == Op::SourceContinued) {
            Words& out = editor.replace(inst);
            if (!std::exchange(has_source, true)) write_sources(out, inst, files);
        } else if (inst.op == Op::MemberDecorate) {
            // glslang 12 makes an atomic counter Coherent twice, which is invalid.
            if (!decorations.emplace(inst.words.begin(), inst.words.end()).second) editor.replace(inst);
        }
    }
    return editor.write();
}

}  // namespace

Words finish_module(spirv::WordSpan words, const Rewritten& shader, std::vector<Diagnostic>& warnings) {
    const Words restored = restore(words, shader.sources);
    Finishing module(restored, shader, warnings);
    check_spec_ids(module.own.declared, shader.table);
    number_bindings(module);
    Words& records = module.editor.records();
    records = subroutine_records(module);
    if (!shader.options.opengl) return module.editor.write();

    number_locations(module);
    finish_uniforms(module);
    lower_built_ins(module);
    convert_depth(module);
    const Words more = spirv::write_opengl_records(module.own.records);
    records.insert(records.end(), more.begin(), more.end());
    return lower_rectangles(flatten_descriptor_arrays(module.editor.write()));
}

}  // namespace whittle::glsl
