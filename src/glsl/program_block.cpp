#include "glsl/program_block.hpp"

#include "glsl/finishing.hpp"
#include "spirv/record.hpp"

#include <algorithm>
#include <bit>

namespace whittle::glsl {
namespace {

using spirv::reflection::Type;

/// By std140.
std::uint64_t alignment_of(const Type& type) {
    if (!type.element && type.members.empty()) return std::max(type.bits / 8, 1U);
    if (type.kind == spirv::reflection::TypeKind::Vector) return std::bit_ceil(type.size);
    std::uint64_t alignment = type.element ? std::max<std::uint64_t>(16, alignment_of(*type.element)) : 16;
    // The rows of a matrix may be longer than its columns.
    if (type.kind == spirv::reflection::TypeKind::Matrix)
        alignment = std::max<std::uint64_t>(alignment, type.stride);
    for (const spirv::reflection::Field& member : type.members)
        alignment = std::max(alignment, alignment_of(member.type));
    return alignment;
}

std::uint64_t round_up(std::uint64_t size, std::uint64_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace

void share_default_block(std::span<OtherStage> stages) {
    std::optional<DescriptorPlace> place;
    std::map<std::string, std::uint64_t> offsets;
    std::uint64_t end = 0;
    for (OtherStage& stage : stages) {
        StageModule module(stage.name, stage.words);
        const Variable* block = module.find(kDefaultBlock);
        if (block == nullptr || !block->place) continue;
        if (!place) place = block->place;
        spirv::Editor editor(module.binary);
        editor.redecorate({block->id}, Decoration::DescriptorSet, place->set);
        editor.redecorate({block->id}, Decoration::Binding, place->binding);
        const Type type = module.describe(block->type);
        for (std::uint32_t i = 0; i < type.members.size(); ++i) {
            const Type& member = type.members[i].type;
            const std::uint64_t alignment = alignment_of(member);
            const auto [offset, is_new] = offsets.try_emplace(type.members[i].name, round_up(end, alignment));
            const bool is_padded = member.kind > spirv::reflection::TypeKind::Vector;
            if (is_new) end = round_up(offset->second + member.size, is_padded ? alignment : 1);
            if (end > INT32_MAX)
                throw Error({Severity::Error, "the program's uniforms take more than 2 GiB", stage.name});
            editor.redecorate({block->type.word(1), i}, Decoration::Offset,
                              static_cast<std::uint32_t>(offset->second));
        }
        module.records.chosen_bindings.erase(*block->place);
        module.records.chosen_bindings.insert(*place);
        module.records.block = place;
        for (const Instruction inst : head_of(module.binary)) {
            if (spirv::is_record(inst, "whittle.opengl ")) editor.replace(inst);
        }
        editor.records() = spirv::write_opengl_records(module.records);
        stage.words = editor.write();
    }
}

}  // namespace whittle::glsl
