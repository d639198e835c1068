#include "spirv/text.hpp"

#include "spirv/novelty.hpp"
#include "spirv/validate.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <spirv-tools/libspirv.hpp>

#include <optional>

namespace whittle::spirv {
namespace {

bool starts_with_opcode(std::string_view text) {
    return text.size() > 2 && text.starts_with("Op") && text[2] >= 'A' && text[2] <= 'Z';
}

/// The rest of the leading comment that starts with `key`.
std::optional<std::string_view> header_comment(std::string_view text, std::string_view key) {
    while (!text.empty()) {
        std::string_view line = trim(take_line(text));
        if (!line.empty() && !take_prefix(line, ";")) break;
        line = trim(line);
        if (take_prefix(line, key)) return trim(line);
    }
    return std::nullopt;
}

std::optional<std::uint32_t> stated_version(std::string_view text, const Target& target) {
    if (target.spirv_version != 0) return target.spirv_version;
    std::string_view comment = header_comment(text, "Version:").value_or("");
    if (take_prefix(comment, "1.")) {
        if (const auto minor = parse_number<std::uint8_t>(comment)) return version_word(1, *minor);
    }
    if (target.api != Api::Unspecified) return target.effective_spirv_version();
    return std::nullopt;
}

/// SPIRV-Tools' text for the words, or its complaint.
bool to_text(WordSpan words, IdStyle style, std::string& out) {
    spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
    tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                                 const char* message) { out = trim(message); });
    const std::uint32_t names = style == IdStyle::Names ? SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES : 0;
    return tools.Disassemble(words.data(), words.size(), &out, SPV_BINARY_TO_TEXT_OPTION_INDENT | names);
}

/// Puts the languages that were hidden from the disassembler back, as raw words: `OpSource !11 1`.
void restore_languages(const Binary& original, std::string& text) {
    constexpr std::string_view kBefore = "OpSource ";
    constexpr std::string_view kHidden = "Unknown";
    const std::vector<OpcodePlace> places = find_opcodes(text);
    std::string restored;
    std::size_t copied = 0;
    auto place = places.begin();
    for (const Instruction inst : original) {
        if (place == places.end() || inst.op == Op::Function) break;
        const std::size_t operand = place++->offset + kBefore.size();
        if (!names_recent_language(inst)) continue;
        restored.append(text, copied, operand - copied).append('!' + std::to_string(inst.words[1]));
        copied = operand + kHidden.size();
    }
    text.replace(0, copied, restored);
}

}  // namespace

Words assemble(std::string_view text, const std::string& file, const Target& target) {
    Diagnostic failure{Severity::Error, "cannot assemble", file};
    spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
    tools.SetMessageConsumer(
        [&](spv_message_level_t, const char*, const spv_position_t& at, const char* message) {
            failure.message = trim(message);
            failure.line = static_cast<std::uint32_t>(at.line + 1);
            failure.column = static_cast<std::uint32_t>(at.column + 1);
        });
    const std::uint32_t options = header_comment(text, "Bound:")
                                      ? SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS
                                      : SPV_TEXT_TO_BINARY_OPTION_NONE;
    // The assembler reads a character past a last token or comment.
    const std::string terminated = std::string(text) + '\n';
    Words words;
    if (!tools.Assemble(terminated, &words, options)) throw Error(failure);
    if (words.size() == kHeaderWords) throw Error({Severity::Error, "the text has no instructions", file});

    if (const auto version = stated_version(text, target)) {
        words[1] = *version;
        return words;
    }
    for (std::uint32_t minor = 0; minor <= kNewestSpirvMinor; ++minor) {
        words[1] = version_word(1, minor);
        if (validate(words, {Api::Universal, kNewestSpirvMinor}).valid()) break;
    }
    return words;
}

std::string disassemble(WordSpan words, IdStyle style) {
    const Binary binary(words);
    std::string text;
    if (to_text(words, style, text)) return text;
    const Words neutral = without_recent_languages(binary);
    if (to_text(neutral, style, text)) {
        restore_languages(binary, text);
        return text;
    }
    if (const auto unknown = find_unknown_encoding(Binary(neutral))) {
        throw Unsupported("cannot disassemble: SPIRV-Tools " + spirv_tools_version() + " does not know " +
                          *unknown);
    }
    throw Error(text);
}

bool looks_like_assembly(std::string_view text) {
    text = trim(text);
    return text.starts_with(';') || text.starts_with('%') || starts_with_opcode(text);
}

std::vector<OpcodePlace> find_opcodes(std::string_view text) {
    std::vector<OpcodePlace> places;
    std::uint32_t line = 1;
    std::size_t line_start = 0;
    bool in_comment = false;
    bool in_string = false;
    bool escaped = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (c == '\n') {
            ++line;
            line_start = i + 1;
            in_comment = false;
        }
        if (in_comment) continue;
        if (in_string) {
            in_string = escaped || c != '"';
            escaped = !escaped && c == '\\';
            continue;
        }
        in_comment = c == ';';
        in_string = c == '"';
        if (starts_with_opcode(text.substr(i)) &&
            (i == 0 || static_cast<unsigned char>(text[i - 1]) <= ' ')) {
            places.push_back({i, line, static_cast<std::uint32_t>(i - line_start + 1)});
        }
    }
    return places;
}

}  // namespace whittle::spirv
