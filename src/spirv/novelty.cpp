#include "spirv/novelty.hpp"

#include "spirv/coverage.hpp"
#include "spirv/editor.hpp"
#include "spirv/target.hpp"
#include "support/text.hpp"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>

namespace whittle::spirv {
namespace {

/// Khronos hands out opcodes and enumerants from 16 bits, so a larger value is damage, not news.
constexpr std::uint32_t kLargestEnumerant = 0xFFFF;

/// Turns the parser's complaint into the name of what it did not know. Its result code is the same for a
/// malformed module, so the wording is all there is to go by.
std::optional<std::string> unknown_part(std::string_view complaint) {
    if (!take_prefix(complaint, "Invalid ")) return std::nullopt;
    if (complaint.starts_with("extended instruction import")) {
        const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
        if (!std::all_of(complaint.begin(), complaint.end(), is_printable)) return std::nullopt;
        return std::string(complaint);
    }
    const std::size_t colon = complaint.find(": ");
    if (colon == std::string_view::npos) return std::nullopt;
    const std::string_view what = complaint.substr(0, colon);
    if (!what.ends_with("opcode") && !what.ends_with("operand") && what != "extended instruction number") {
        return std::nullopt;
    }
    const std::string_view rest = complaint.substr(colon + 2);
    const auto value = parse_number<std::uint32_t>(rest.substr(0, rest.find_first_not_of("0123456789")));
    const bool is_mask = rest.find("mask") != std::string_view::npos;
    if (!value || (*value > kLargestEnumerant && !is_mask)) return std::nullopt;
    return std::string(what) + ' ' + std::to_string(*value);
}

/// The validator's only sign of not knowing an extension is a warning, so we show it a module with little
/// else.
bool knows_extension(const Instruction& extension) {
    Words probe = {kMagic, version_word(1, kNewestSpirvMinor), 0, 1, 0};
    emit(probe, Op::Capability, Capability::Shader);
    emit(probe, Op::Capability, Capability::Linkage);
    emit(probe, Op::Extension, extension.words.subspan(1));
    emit(probe, Op::MemoryModel, AddressingModel::Logical, MemoryModel::GLSL450);
    bool known = true;
    spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
    context.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t&,
                                   const char*) { known &= level != SPV_MSG_WARNING; });
    spvValidateBinary(context.CContext(), probe.data(), probe.size(), nullptr);
    return known;
}

}  // namespace

bool names_recent_language(const Instruction& inst) {
    return inst.op == Op::Source && inst.words.size() > 1 &&
           inst.words[1] > static_cast<std::uint32_t>(SourceLanguage::HLSL);
}

Words without_recent_languages(const Binary& binary) {
    Editor editor(binary);
    for (const Instruction inst : head_of(binary)) {
        if (names_recent_language(inst)) editor.replace_word(inst, 1, SourceLanguage::Unknown);
    }
    return editor.write();
}

std::optional<std::string> find_unknown_encoding(const Binary& binary) {
    const std::uint32_t version = binary.version();
    if ((version & 0xFF0000FF) == 0 && version > version_word(1, kNewestSpirvMinor)) {
        return "SPIR-V " + version_text(version);
    }
    std::optional<std::string> unknown;
    spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
    context.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                                   const char* message) { unknown = unknown_part(message); });
    spvBinaryParse(context.CContext(), nullptr, binary.words().data(), binary.words().size(), nullptr,
                   nullptr, nullptr);
    return unknown;
}

std::optional<std::string> find_unknown_extension(const Binary& binary) {
    for (const Instruction inst : binary) {
        if (inst.op == Op::Extension && is_identifier(inst.string(1)) && !declares_coverage(inst) &&
            !knows_extension(inst))
            return "the extension " + std::string(inst.string(1));
    }
    return std::nullopt;
}

}  // namespace whittle::spirv
