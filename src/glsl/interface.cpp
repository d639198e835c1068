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

class Restorer {
public:
    explicit Restorer(const Sources& sources) : sources_(sources) {}

    Words run(const spirv::Binary& binary) {
        out_.assign(binary.words().begin(), binary.words().begin() + spirv::kHeaderWords);
        bool has_source = false;
        std::set<Words> decorations;
        for (const Instruction inst : binary) {
            if (inst.op == Op::String) {
                if (const Source* file = sources_.named(inst.string(2))) files_.emplace(inst.word(1), file);
            }
            // glslang 12 makes an atomic counter Coherent twice, which is invalid.
            if (inst.op == Op::MemberDecorate &&
                !decorations.emplace(inst.words.begin(), inst.words.end()).second)
                continue;
            if (inst.op == Op::Name) {
                add_text(inst.op, {inst.word(1)}, own_name(inst.string(2)));
            } else if (inst.op == Op::MemberName) {
                add_text(inst.op, {inst.word(1), inst.word(2)}, own_name(inst.string(3)));
            } else if (inst.op == Op::Source) {
                if (!std::exchange(has_source, true)) write_sources(inst);
            } else if (inst.op != Op::SourceContinued) {
                out_.insert(out_.end(), inst.words.begin(), inst.words.end());
            }
        }
        return std::move(out_);
    }

private:
    void add_text(Op op, Words operands, std::string_view text) {
        spirv::append_string(operands, text);
        spirv::append_instruction(out_, op, operands);
    }

    /// With -g, glslang has the rewritten text, while the line numbers are those of the user's files.
    void write_sources(const Instruction& source) {
        if (files_.empty()) spirv::append_instruction(out_, Op::Source, source.words.subspan(1, 2));
        for (const auto& [id, file] : files_) {
            std::string_view text = file->text;
            for (bool first = true; first || !text.empty(); first = false) {
                std::size_t size = std::min(text.size(), kSourceBytesPerInstruction);
                while (size > 1 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
                add_text(first ? Op::Source : Op::SourceContinued,
                         first ? Words{source.word(1), source.word(2), id} : Words{}, text.substr(0, size));
                text.remove_prefix(size);
            }
        }
    }

    const Sources& sources_;
    std::map<std::uint32_t, const Source*> files_;
    Words out_;
};

}  // namespace

Words finish_module(spirv::WordSpan words, const Rewritten& shader, std::vector<Diagnostic>& warnings) {
    const Words restored = Restorer(shader.sources).run(spirv::Binary(words));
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
