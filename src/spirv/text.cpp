#include "spirv/text.hpp"

#include "spirv/coverage.hpp"
#include "spirv/coverage_rules.hpp"
#include "spirv/novelty.hpp"
#include "spirv/validate.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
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

/// Of an instruction that was changed for the disassembler: how the changed operands start in its text, and
/// what they were. A language goes back as raw words: `OpSource !11 1`.
std::optional<std::pair<std::string_view, std::string>> hidden_part(const Instruction& inst) {
    if (names_recent_language(inst)) return {{" Unknown", " !" + std::to_string(inst.words[1])}};
    if (inst.op == Op::Capability && declares_coverage(inst))
        return {{" Shader", ' ' + enumerant_name(Kind::Capability, inst.word(1))}};
    const std::size_t at = built_in_word(inst, kCoverageMask);
    if (at == 0) return std::nullopt;
    return {
        {at == 3 ? " Location " : " BuiltIn ", " BuiltIn " + enumerant_name(Kind::BuiltIn, inst.word(at))}};
}

void restore_hidden(const Binary& original, std::string& text) {
    const std::vector<OpcodePlace> places = find_opcodes(text);
    std::string restored;
    std::size_t copied = 0;
    auto place = places.begin();
    for (const Instruction inst : original) {
        if (place == places.end() || inst.op == Op::Function) break;
        const std::size_t opcode = place++->offset;
        const auto part = hidden_part(inst);
        if (!part) continue;
        const std::size_t start = text.find(part->first, opcode);
        restored.append(text, copied, start - copied).append(part->second);
        copied = text.find_first_of(" \n", start + part->first.size());
    }
    text.replace(0, copied, restored);
}

/// Visits the start of each word that is in no comment and no string.
template <typename Visit>
void for_each_word(std::string_view text, Visit visit) {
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
        const auto is_blank = [&](std::size_t at) { return static_cast<unsigned char>(text[at]) <= ' '; };
        if (!in_comment && !is_blank(i) && (i == 0 || is_blank(i - 1)))
            visit(OpcodePlace{i, line, static_cast<std::uint32_t>(i - line_start + 1)});
    }
}

/// With the coverage mask's names as raw words, which any assembler takes. Nothing moves.
std::string with_raw_coverage(std::string_view text) {
    std::string result(text);
    const auto word_at = [&](std::size_t at) {
        return text.substr(at, text.find_first_of(" \t\r\n;", at) - at);
    };
    for (const auto& [kind, value] :
         {std::pair(Kind::Capability, static_cast<std::uint32_t>(kCoverageCapability)),
          std::pair(Kind::BuiltIn, static_cast<std::uint32_t>(kCoverageMask))}) {
        const std::string name = enumerant_name(kind, value);
        if (text.find(name) == std::string_view::npos) continue;
        std::string raw = '!' + std::to_string(value);
        raw.resize(name.size(), ' ');
        std::string_view before;
        for_each_word(
            text, [&, wanted = kind == Kind::BuiltIn ? "BuiltIn" : "OpCapability"](const OpcodePlace& place) {
                if (before == wanted && word_at(place.offset) == name)
                    result.replace(place.offset, raw.size(), raw);
                before = word_at(place.offset);
            });
    }
    return result;
}

}  // namespace

Words assemble(std::string_view given, const std::string& file, const Target& target) {
    // The assembler ends a comment only at a line feed. In a text that has one, a return may be part of a
    // string.
    std::string text(given);
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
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
    const std::string terminated = with_raw_coverage(text) + '\n';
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
    Words neutral = without_recent_languages(binary);
    hide_coverage(neutral);
    if (to_text(neutral, style, text)) {
        restore_hidden(binary, text);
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
    for_each_word(text, [&](const OpcodePlace& place) {
        if (starts_with_opcode(text.substr(place.offset))) places.push_back(place);
    });
    return places;
}

}  // namespace whittle::spirv
