#include "glsl/rewrite.hpp"

#include "glsl/dispatch.hpp"
#include "glsl/interface.hpp"
#include "glsl/log.hpp"
#include "glsl/opengl.hpp"
#include "glsl/uniforms.hpp"
#include "spirv/declarations.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::glsl {
namespace {

/// Puts the user's names in one of glslang's messages.
void restore_names(std::string& message) {
    for (const std::string_view prefix : {kCallPrefix, kTypePrefix, kNamePrefix}) {
        for (std::size_t at = 0; (at = message.find(prefix, at)) != std::string::npos;)
            message.erase(at, prefix.size());
    }
}

void read_probes(spirv::WordSpan words, Constants& constants) {
    const spirv::Binary binary(words);
    const spirv::Declarations module(binary);
    for (const spirv::Instruction& store : find_all(binary, spirv::Op::Store)) {
        const auto value = module.fixed_value(store.word(2));
        std::string_view name = module.name({store.word(1)});
        if (!value || !take_prefix(name, kProbePrefix)) continue;
        const std::size_t number = parse_number<std::size_t>(name).value_or(constants.entries.size());
        if (number < constants.entries.size())
            constants.entries[number].value = static_cast<std::int32_t>(*value);
    }
}

class Rewriter {
public:
    Rewriter(const Sources& sources, const Options& options, Stage stage, const Translate& translate)
        : sources_(sources), options_(options), stage_(stage), translate_(translate) {}

    Result run(const std::vector<Text>& preprocessed) {
        for (const Text& file : preprocessed) read(file);
        check_names(units_);
        order_arguments(units_);
        for (std::size_t i = 0; i < units_.size(); ++i)
            bodies_.push_back({preprocessed[i].name, write(units_[i])});

        Constants constants(units_);
        if (std::any_of(constants.entries.begin(), constants.entries.end(),
                        [](const Constants::Entry& entry) { return !entry.value; })) {
            Result probed = compile(probes(units_, constants), true);
            if (!probed.ok()) return probed;
            read_probes(probed.words, constants);
        }
        std::vector<Diagnostic> warnings;
        spirv::Subroutines table = link_subroutines(units_, constants, warnings);
        if (const std::optional<Diagnostic> recursion = suspect_recursion(units_, table)) {
            // glslang resolves overloads, so it decides; with nothing bound, as that would hide calls.
            for (const Diagnostic& found :
                 compile(dispatchers(units_, constants, table), false).diagnostics) {
                if (found.message.find("Recursion detected") != std::string::npos) throw Error(*recursion);
            }
        }
        table.dispatch = options_.dispatch;
        bind_subroutines(options_.binds, table);

        Result result = compile(dispatchers(units_, constants, table), false);
        if (!result.ok()) return result;
        // It is about what `finish_module` flattens.
        std::erase_if(result.diagnostics, [&](const Diagnostic& each) {
            return options_.opengl &&
                   each.message.find("Generating SPIR-V array-of-arrays") != std::string::npos;
        });
        result.words = finish_module(result.words, {units_, table, sources_, options_, stage_}, warnings);
        for (Diagnostic& warning : warnings)
            result.diagnostics.push_back(placed(std::move(warning), sources_));
        return result;
    }

private:
    void read(const Text& file) {
        Unit& unit = units_.emplace_back(TokenList(file.text, file.name));
        TokenList& tokens = unit.tokens;
        if (options_.standard) {
            constexpr const char* kProfiles[] = {"", "core", "compatibility", "es"};
            tokens.version = options_.standard->version;
            tokens.profile = kProfiles[static_cast<std::size_t>(options_.standard->profile)];
        }
        parse(unit);
        if (options_.opengl) respell_for_vulkan(unit, stage_);
        lower_uses(unit);
        if (options_.opengl) note_uniforms(unit, units_.size() - 1);
        if (tokens.profile != "es" && tokens.extensions.contains("GL_ARB_arrays_of_arrays"))
            tokens.version = std::max(tokens.version, 430);
    }

    static std::string write(const Unit& unit) {
        const TokenList& tokens = unit.tokens;
        std::string_view pack;  // for layout(binding), and .length() of a vector
        if (tokens.profile != "es" && tokens.version < 420 && !unit.uniforms.empty())
            pack = "#extension GL_ARB_shading_language_420pack : enable\n";
        return tokens.write(pack);
    }

    Result compile(const std::vector<std::string>& tails, bool keep_uncalled) const {
        std::vector<Text> texts = bodies_;
        for (std::size_t i = 0; i < texts.size(); ++i) texts[i].text += tails[i] + '\n';
        Result result = translate_(texts, keep_uncalled);
        for (Diagnostic& diagnostic : result.diagnostics) restore_names(diagnostic.message);
        return result;
    }

    const Sources& sources_;
    const Options& options_;
    Stage stage_;
    const Translate& translate_;
    Units units_;
    std::vector<Text> bodies_;
};

}  // namespace

bool uses_subroutines(std::string_view preprocessed) {
    while (!preprocessed.empty()) {
        const std::string_view line = take_line(preprocessed);
        if (line.starts_with("#line")) continue;
        if (!columns_of("subroutine", line).empty() || !columns_of("GL_ARB_shader_subroutine", line).empty())
            return true;
    }
    return false;
}

Result compile_rewritten(const std::vector<Text>& preprocessed, const Sources& sources,
                         const Options& options, Stage stage, const Translate& translate) {
    try {
        return Rewriter(sources, options, stage, translate).run(preprocessed);
    } catch (const Error& error) {
        return {{}, {placed(error.diagnostic(), sources)}, {}};
    }
}

}  // namespace whittle::glsl
