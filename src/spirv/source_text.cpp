#include "spirv/source_text.hpp"

#include "spirv/debug_info.hpp"
#include "support/text.hpp"

namespace whittle::spirv {

std::vector<std::string> split_lines(std::string_view text) {
    take_prefix(text, "\xEF\xBB\xBF");
    std::vector<std::string> lines;
    while (!text.empty()) lines.emplace_back(take_line(text));
    return lines;
}

SourceTexts embedded_sources(const Binary& binary) {
    std::map<std::uint32_t, std::string_view> strings;
    std::map<std::string_view, std::string> texts;
    std::string* latest = nullptr;
    std::uint32_t debug_set = 0;
    for (const Instruction inst : binary) {
        if (inst.op == Op::Function) break;
        if (inst.op == Op::String) strings[inst.word(1)] = inst.string(2);
        if (inst.op == Op::ExtInstImport && inst.string(2).starts_with("NonSemantic.Shader.DebugInfo"))
            debug_set = inst.word(1);
        if (inst.op == Op::Source && inst.words.size() > 4)
            latest = &(texts[strings[inst.word(3)]] = inst.string(4));
        if (inst.op == Op::SourceContinued && latest != nullptr) *latest += inst.string(1);
        if (inst.op != Op::ExtInst || inst.word(3) != debug_set) continue;
        if (inst.word(4) == debug::kSource && inst.words.size() > 6)
            latest = &(texts[strings[inst.word(5)]] = strings[inst.word(6)]);
        if (inst.word(4) == debug::kSourceContinued && latest != nullptr) *latest += strings[inst.word(5)];
    }
    SourceTexts sources;
    for (const auto& [name, text] : texts) {
        // For SPIR-V 1.0, glslang puts its options before the text.
        constexpr std::string_view kRestart = "#line 1\n";
        const std::size_t restart =
            text.starts_with("// OpModuleProcessed") ? text.find(kRestart) : std::string::npos;
        sources[std::string(name)] = split_lines(
            std::string_view(text).substr(restart == std::string::npos ? 0 : restart + kRestart.size()));
    }
    return sources;
}

std::string_view source_line(const SourceTexts& sources, const std::string& file, std::uint32_t line) {
    const auto found = sources.find(file);
    if (found == sources.end() || line == 0 || line > found->second.size()) return {};
    return found->second[line - 1];
}

}  // namespace whittle::spirv
