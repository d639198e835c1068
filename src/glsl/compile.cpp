#include "glsl/compile.hpp"

#include "glsl/argument_order.hpp"
#include "glsl/debug_places.hpp"
#include "glsl/expansion.hpp"
#include "glsl/log.hpp"
#include "glsl/precise.hpp"
#include "glsl/predefined.hpp"
#include "glsl/rewrite.hpp"
#include "glsl/sources.hpp"
#include "glsl/tokens.hpp"
#include "glsl/wrong_constants.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

#include <fmt/core.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <glslang/build_info.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <utility>

namespace whittle::glsl {
namespace {

static_assert(static_cast<int>(Stage::Compute) == EShLangCompute &&
                  static_cast<int>(Stage::Mesh) == EShLangMesh,
              "Stage is in the order of EShLanguage");
static_assert(static_cast<int>(Resource::Image) == glslang::EResImage &&
                  static_cast<int>(Resource::View) == glslang::EResUav,
              "Resource is in the order of TResourceType");

constexpr int kDefaultVersion = 110;
constexpr std::string_view kStagePragma = "shader_stage";
constexpr const char* kIncludeExtension = "#extension GL_GOOGLE_include_directive : enable\n";
/// What whittle adds to glslang's extensions.
constexpr const char* kOwnMacros = "#define GL_ARB_shader_subroutine 1\n#define GL_ARB_arrays_of_arrays 1\n";

bool is_error(const Diagnostic& diagnostic) { return diagnostic.severity == Severity::Error; }

/// The preprocessor's output without our preamble. Its #line directives name files, which takes an extension.
std::string standing_alone(const Text& preprocessed) {
    std::string_view rest = preprocessed.text;
    while (!rest.empty() && take_line(rest) != kStartPragma) {
    }
    const std::size_t blank_lines = std::min(rest.find_first_not_of('\n'), rest.size());
    rest.remove_prefix(blank_lines);
    std::string text;
    std::size_t next_line = blank_lines + 1;
    // Before GLSL 3.30, #line numbers the directive's own line.
    bool numbers_next = false;
    if (rest.starts_with("#version ")) {
        text = std::string(take_line(rest)) + '\n';
        numbers_next = parse_number<int>(text.substr(9, 3)).value_or(0) >= 330 || text.ends_with(" es\n") ||
                       text == "#version 100\n";
        ++next_line;
    }
    return text + kIncludeExtension + "#line " + std::to_string(next_line - (numbers_next ? 0 : 1)) + " \"" +
           preprocessed.name + "\"\n" + std::string(rest);
}

/// Answers glslang's requests from `Sources`. After one failure it refuses all, which ends a cycle at once.
class Includer : public glslang::TShader::Includer {
public:
    explicit Includer(Sources& sources) : sources_(sources) {}

    IncludeResult* includeLocal(const char* header, const char* /*includer*/, std::size_t depth) override {
        return include(header, true, depth);
    }
    IncludeResult* includeSystem(const char* header, const char* /*includer*/, std::size_t depth) override {
        return include(header, false, depth);
    }
    void releaseInclude(IncludeResult* result) override { delete result; }

    const std::string& failure() const { return failure_; }
    void reset() { failure_.clear(); }
    /// None while it is still sought.
    void set_stage(std::optional<Stage> stage) { stage_ = stage; }

private:
    IncludeResult* include(const char* header, bool quoted, std::size_t depth) {
        if (!failure_.empty()) return nullptr;
        try {
            const Source& source = sources_.include(header, quoted, depth);
            if (source.path == "<whittle/coverage.glsl>" &&
                stage_.value_or(Stage::Fragment) != Stage::Fragment)
                throw Error(source.path + " is only for fragment shaders");
            return new IncludeResult(source.name, source.text.data(), source.text.size(), nullptr);
        } catch (const Error& error) {
            const std::string& file = error.diagnostic().file;
            failure_ = (file.empty() ? "" : file + ": ") + error.what();
            return nullptr;
        }
    }

    Sources& sources_;
    std::string failure_;
    std::optional<Stage> stage_;
};

/// One source file. glslang keeps the addresses of the last three members.
struct Shader {
    Shader(Stage stage, const std::string& file, const std::string& source)
        : shader(static_cast<EShLanguage>(stage)),
          text(source.c_str()),
          length(static_cast<int>(source.size())),
          name(file.c_str()) {
        shader.setStringsWithLengthsAndNames(&text, &length, &name, 1);
    }

    glslang::TShader shader;
    const char* const text;
    const int length;
    const char* const name;
};

struct Program {
    std::deque<Shader> shaders;
    glslang::TProgram linked;  ///< goes first, as glslang asks
};

/// Recent versions of glslang count combined samplers apart from textures.
template <class Kind = glslang::TResourceType>
void shift_bindings(glslang::TShader& shader, const BindingBase& shift) {
    const Resource resource = shift.resource;
    if constexpr (requires { Kind::EResCombinedSampler; }) {
        if (resource == Resource::Texture || resource == Resource::CombinedSampler)
            shader.setShiftBinding(Kind::EResCombinedSampler, shift.base);
    } else if (resource == Resource::CombinedSampler) {
        throw Error("glslang " + glslang_version() + " shifts combined samplers only with the textures");
    }
    if (resource != Resource::CombinedSampler)
        shader.setShiftBinding(
            resource == Resource::PlainTexture ? Kind::EResTexture : static_cast<Kind>(resource), shift.base);
}

class Compilation {
public:
    Compilation(std::string_view source, const std::string& path, const Options& options,
                const spirv::Target& target)
        : options_(options),
          target_(target),
          sources_(source, path, options.include_folders, options.resolver),
          includer_(sources_) {
        [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();
        for (const Macro& macro : options.macros)
            preamble_ += "#define " + macro.name + ' ' + macro.value + '\n';
        preamble_ += kIncludeExtension;
        own_preamble_ = preamble_;
        if (!options.preamble.empty()) preamble_ += options.preamble + '\n';
        for (const auto& [place, value] : options.limits) {
            if (place < offsetof(TBuiltInResource, limits) / sizeof value)
                std::memcpy(reinterpret_cast<char*>(&limits_) + place * sizeof value, &value, sizeof value);
        }
    }

    Result run() {
        require_front_end();
        if (options_.opengl && for_opengl())
            throw Error("--opengl makes a module for Vulkan, so it cannot go with --target-env=opengl");
        // Looking for the pragma takes a run of the preprocessor, so a stage from the extension is tried
        // first.
        std::optional<Stage> stage = options_.stage ? options_.stage : stage_from_path(sources_.root().path);
        if (stage && (options_.stage || !mentions_pragma())) {
            translate(*stage);
            if (options_.stage || !mentions_pragma()) return finish();
            result_ = {};
        }
        includer_.set_stage(std::nullopt);
        if (const auto stated = stage_from_pragma(stage.value_or(Stage::Vertex))) stage = stated;
        if (failed()) return finish();
        if (!stage) {
            throw Error(
                {Severity::Error,
                 "cannot tell the shader's stage: give -fshader-stage, add #pragma shader_stage, or use an "
                 "extension such as .comp",
                 sources_.root().path});
        }
        translate(*stage);
        return finish();
    }

    Result run_preprocessor() {
        require_front_end();
        Stage stage = options_.stage.value_or(stage_from_path(sources_.root().path).value_or(Stage::Vertex));
        if (!options_.stage) stage = stage_from_pragma(stage).value_or(stage);
        if (failed()) return finish();
        require_version_for(stage);
        // As `translate` does, it offers subroutines unasked only to a shader that cannot do without.
        std::vector<Text> texts = preprocess(stage, wants_subroutines());
        if (!wants_subroutines() && (failed() || std::ranges::count(tokens_, "subroutine") != 0) &&
            mentions("subroutine")) {
            result_ = {};
            texts = preprocess(stage, true);
        }
        if (!failed()) result_.text = standing_alone(texts[0]);
        return finish();
    }

    std::optional<Stage> find_stage() {
        if (options_.stage) return options_.stage;
        const std::optional<Stage> named = stage_from_path(sources_.root().path);
        if (!mentions_pragma() && !mentions("include")) return named;
        const std::optional<Stage> stated = stage_from_pragma(named.value_or(Stage::Vertex));
        return stated ? stated : named;
    }

private:
    /// glslang 12 crashes on that for many shaders, so it gives only their lines.
    bool describes_variables() const { return options_.debug_variables && GLSLANG_VERSION_MAJOR >= 13; }

    bool reads_hlsl() const { return is_hlsl(sources_.root().path, options_); }

    void require_front_end() const {
        if (!reads_hlsl()) return;
#ifndef ENABLE_HLSL
        throw Error("glslang " + glslang_version() +
                    " was built without HLSL: give the SPIR-V that DXC makes");
#endif
        if (wants_subroutines())
            throw Error("--opengl, --subroutines, --bind and --link are for GLSL, and this is HLSL");
    }

    bool failed() const {
        return std::any_of(result_.diagnostics.begin(), result_.diagnostics.end(), is_error);
    }

    bool mentions(std::string_view word) const {
        return std::any_of(sources_.all().begin(), sources_.all().end(),
                           [&](const Source& file) { return file.text.find(word) != std::string::npos; });
    }

    bool mentions_pragma() const { return mentions(kStagePragma); }

    bool wants_subroutines() const {
        return options_.subroutines || options_.opengl || !options_.linked.empty() || !options_.binds.empty();
    }

    Result finish() {
        if (!failed() && result_.ok() && !reads_hlsl()) {
            refuse_wrong_constants(spirv::Binary(result_.words));
            result_.words = mark_precise(std::move(result_.words), tokens_);
        }
        if (!failed() && result_.ok() && options_.debug_variables && !describes_variables()) {
            result_.diagnostics.push_back(
                {Severity::Warning,
                 "the variables are not described: that needs glslang 13, and this is " + glslang_version(),
                 sources_.root().path});
        }
        if (failed()) result_.words.clear();
        for (const Source& file : sources_.all()) {
            if (!file.built_in && file.path != sources_.root().path) result_.includes.push_back(file.path);
        }
        return std::move(result_);
    }

    bool for_opengl() const { return target_.api == spirv::Api::OpenGL; }
    int version() const { return options_.standard ? options_.standard->version : kDefaultVersion; }

    EProfile profile() const {
        constexpr EProfile kProfiles[] = {ENoProfile, ECoreProfile, ECompatibilityProfile, EEsProfile};
        return options_.standard ? kProfiles[static_cast<std::size_t>(options_.standard->profile)]
                                 : ENoProfile;
    }

    EShMessages messages() const {
        // Without EShMsgCascadingErrors: glslang's recovery from errors is not memory-safe.
        unsigned messages = EShMsgSpvRules;
        if (!for_opengl()) messages |= EShMsgVulkanRules;
        if (options_.debug_info) messages |= EShMsgDebugInfo;
        if (reads_hlsl()) messages |= EShMsgReadHlsl | EShMsgHlslLegalization;
        if (reads_hlsl() || options_.hlsl.has_its_offsets) messages |= EShMsgHlslOffsets;
        if (options_.hlsl.has_16_bit_types) messages |= EShMsgHlslEnable16BitTypes;
#if GLSLANG_VERSION_MAJOR >= 15
        messages |= EShMsgDisplayErrorColumn;
#endif
        return static_cast<EShMessages>(messages);
    }

    glslang::EShTargetClientVersion client_version() const {
        if (for_opengl()) return glslang::EShTargetOpenGL_450;
        // Vulkan 1.4 has the GLSL and the SPIR-V of 1.3, and older versions of glslang lack its name.
        const std::uint32_t minor = target_.api == spirv::Api::Vulkan ? std::min(target_.minor, 3U) : 0;
        return static_cast<glslang::EShTargetClientVersion>(glslang::EShTargetVulkan_1_0 | minor << 12);
    }

    void configure(glslang::TShader& shader) const {
        const glslang::EShClient client = for_opengl() ? glslang::EShClientOpenGL : glslang::EShClientVulkan;
        shader.setPreamble(preamble_.c_str());
        shader.setEnvInput(reads_hlsl() ? glslang::EShSourceHlsl : glslang::EShSourceGlsl, shader.getStage(),
                           client, 100);
        shader.setEnvClient(client, client_version());
        shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(
                                                       target_.effective_spirv_version()));
        shader.setAutoMapBindings(options_.auto_bind_uniforms);
        shader.setAutoMapLocations(options_.auto_map_locations);
        shader.setNanMinMaxClamp(options_.nan_clamp);
        const auto applies = [&](std::optional<Stage> stage) {
            return !stage || static_cast<EShLanguage>(*stage) == shader.getStage();
        };
        for (const BindingBase& base : options_.binding_bases) {
            if (applies(base.stage)) shift_bindings(shader, base);
        }
        const Hlsl& hlsl = options_.hlsl;
        std::vector<std::string> places, common_set;
        for (const Place& place : hlsl.places) {
            if (!applies(place.stage)) continue;
            if (place.name.empty())
                common_set = {place.set};
            else
                places.insert(places.end(), {place.name, place.set, place.binding});
        }
        shader.setResourceSetBinding(places.empty() ? common_set : places);
        // For GLSL, some versions of glslang ignore it, and others negate at each assignment.
        if (hlsl.inverts_y && !reads_hlsl() && shader.getStage() != EShLangFragment &&
            shader.getStage() != EShLangCompute)
            throw Error("the position's y is inverted only in HLSL: in GLSL, negate gl_Position.y");
        shader.setInvertY(hlsl.inverts_y);
        if (hlsl.combines_samplers)
            shader.setTextureSamplerTransformMode(EShTexSampTransUpgradeTextureRemoveSampler);
#ifdef ENABLE_HLSL
        shader.setHlslIoMapping(hlsl.maps_registers);
        if (hlsl.has_reflection) shader.setEnvTargetHlslFunctionality1();
#endif
        if (describes_variables()) shader.setDebugInfo(true);
        if (reads_hlsl()) {
            shader.setEntryPoint(options_.entry_point.c_str());
            if (!hlsl.function.empty()) shader.setSourceEntryPoint(hlsl.function.c_str());
        } else if (options_.entry_point != "main") {
            shader.setEntryPoint(options_.entry_point.c_str());
            shader.setSourceEntryPoint("main");
        }
    }

    /// Adds the messages of one step, and says whether to go on.
    bool record(bool succeeded, std::string_view log) {
        for (Diagnostic& diagnostic : parse_log(log, sources_)) {
            // glslang stops reading at an error, so what it says after that is about the sudden end.
            if (failed()) break;
            if (diagnostic.message.starts_with("AST will form illegal SPIR-V")) continue;  // it is legalized
            // glslang would write an empty function.
            if (diagnostic.message.find("Entry point not found") != std::string::npos) {
                const std::string& function = options_.hlsl.function;
                diagnostic = {Severity::Error,
                              "there is no function '" +
                                  (function.empty() ? options_.entry_point : function) + "' to start at",
                              sources_.root().path};
            }
            if (!includer_.failure().empty() && diagnostic.message.starts_with("'#include'")) {
                diagnostic.message = includer_.failure();
            }
            result_.diagnostics.push_back(std::move(diagnostic));
        }
        if (!succeeded && !failed()) {
            result_.diagnostics.push_back(
                {Severity::Error, "glslang failed: " + std::string(trim(log)), sources_.root().path});
        }
        return !failed();
    }

    /// Makes a call of glslang, and gives its answer, or false if it crashes. It does on some wrong shaders,
    /// mostly after it has logged what is wrong with them.
    bool with_glslang(auto& unit, const std::function<bool()>& call) {
        includer_.reset();
        bool done = false;
        const char* log = guarded(
            preamble_ + sources_.root().text, [&] { done = call(); }, [&] { return unit.getInfoLog(); });
        if (log != nullptr && record(true, log)) {
            result_.diagnostics.push_back({Severity::Error,
                                           "glslang " + glslang_version() + " crashes on this shader",
                                           sources_.root().path});
        }
        return done;
    }

    bool preprocess_into(std::string& output, glslang::TShader& shader, unsigned rules) {
        return with_glslang(shader, [&] {
            return shader.preprocess(&limits_, version(), profile(), options_.standard.has_value(), false,
                                     static_cast<EShMessages>(rules), &output, includer_);
        });
    }

    glslang::TShader& add_root(Program& program, Stage stage) {
        sources_.start(sources_.root());
        glslang::TShader& shader =
            program.shaders.emplace_back(stage, sources_.root().name, sources_.root().text).shader;
        configure(shader);
        return shader;
    }

    /// Preprocesses a text that has no includes. With --opengl, the predefined macros are OpenGL's.
    std::string preprocessed(Stage stage, const std::string& text, bool as_opengl) {
        std::string output;
        Shader file(stage, sources_.root().name, text);
        if (!as_opengl) configure(file.shader);
        file.shader.setPreamble("");
        preprocess_into(output, file.shader, as_opengl ? EShMsgDefault : messages());
        return output;
    }

    /// Comes before each run of glslang on the user's files, and fills `tokens_`. Throws Error.
    void expand_all(std::span<const Source* const> files, Stage stage, const std::string& preamble,
                    bool as_opengl) {
        expansions_.clear();
        tokens_.clear();
        const auto ask = [&](const std::string& version_line, std::string_view name) {
            const std::string settings =
                fmt::format("{} {} {} {} {} {} {}", static_cast<int>(stage), as_opengl, for_opengl(),
                            target_.effective_spirv_version(), options_.standard.has_value(), version(),
                            static_cast<int>(profile()));
            return predefined_value(version_line, name, settings, [&](const std::string& text) {
                return preprocessed(has_version_for(stage) ? stage : Stage::Vertex, text, as_opengl);
            });
        };
        try {
            for (const Source* file : files) {
                const Expansion& expansion = expansions_.emplace_back(expand(sources_, *file, preamble, ask));
                tokens_.insert(tokens_.end(), expansion.tokens.begin(), expansion.tokens.end());
            }
        } catch (const Error& error) {
            throw Error(placed(error.diagnostic(), sources_));
        }
    }

    void expand_root(Stage stage) { expand_all(std::array{&sources_.root()}, stage, preamble_, false); }

    std::optional<Stage> stage_from_pragma(Stage guess) {
        expand_root(guess);
        std::string output;
        Program program;
        glslang::TShader& shader = add_root(program, guess);
        // An error may come of the guessed stage, so read on: the compilation finds the real ones.
        preprocess_into(output, shader, messages() | EShMsgCascadingErrors);
        if (!includer_.failure().empty()) record(false, shader.getInfoLog());

        std::optional<Stage> stage;
        for (std::string_view rest = output; !rest.empty();) {
            std::string line(take_line(rest));
            std::erase_if(line, [](char c) { return c == ' ' || c == '\t'; });
            std::string_view name = line;
            if (!take_prefix(name, "#pragma") || !take_prefix(name, kStagePragma) || !take_prefix(name, "("))
                continue;
            name = name.substr(0, name.find(')'));
            const std::optional<Stage> stated = stage_from_name(name);
            if (!stated) fail_at_pragma(name, "names no stage");
            if (stage && stage != stated) fail_at_pragma(name, "contradicts an earlier one");
            stage = stated;
        }
        return stage;
    }

    [[noreturn]] void fail_at_pragma(std::string_view name, std::string_view cause) const {
        Diagnostic error{Severity::Error,
                         "#pragma shader_stage(" + std::string(name) + ") " + std::string(cause),
                         sources_.root().path};
        for (const Source& file : sources_.all()) {
            std::string_view rest = file.text;
            for (std::uint32_t number = 1; !rest.empty(); ++number) {
                const std::string_view line = take_line(rest);
                const std::size_t column = line.find(name, line.find(kStagePragma));
                if (column == std::string_view::npos || !trim(line).starts_with('#')) continue;
                throw Error({error.severity, error.message, file.path, number,
                             static_cast<std::uint32_t>(column + 1)});
            }
        }
        throw Error(error);
    }

    bool has_version_for(Stage stage) const {
        if (stage == Stage::Vertex || stage == Stage::Fragment || reads_hlsl()) return true;
        int newest = options_.standard ? options_.standard->version : 0;
        for (std::string_view rest = sources_.root().text;
             !rest.empty() && !options_.standard && newest < 150;) {
            const std::string_view line = take_line(rest);
            const std::size_t word = line.find("version");
            if (word == std::string_view::npos || line.find('#') > word) continue;
            newest =
                std::max(newest, parse_number<int>(trim(line.substr(word + 7)).substr(0, 3)).value_or(150));
        }
        return newest >= 150;
    }

    /// glslang refuses such a shader too, but prints all its built-ins to standard output first.
    void require_version_for(Stage stage) const {
        if (has_version_for(stage)) return;
        throw Error({Severity::Error,
                     "this stage needs a later GLSL: begin with a line such as '#version 450'",
                     sources_.root().path, 1, 1});
    }

    void translate(Stage stage) {
        require_version_for(stage);
        includer_.set_stage(stage);
        const auto rewrite_all = [&] {
            const std::vector<Text> texts = preprocess(stage, true);
            if (!failed()) rewrite(stage, texts);
        };
        if (options_.opengl || !options_.linked.empty() || !options_.binds.empty()) return rewrite_all();
        expand_root(stage);
        if (options_.subroutines &&
            (mentions("subroutine") || preamble_.find("subroutine") != std::string::npos))
            return rewrite_all();
        if (Program program; parse(add_root(program, stage), options_.standard.has_value()))
            link(program, false);
        if (reads_hlsl()) return;
        if (!failed()) {
            if (!misordered_functions(tokens_).empty()) mend_argument_order(stage);
            return;
        }
        // glslang refuses subroutines, so a shader without them never pays for the search.
        const std::string said = preamble_ + result_.diagnostics.back().message;
        if (!mentions("subroutine") && said.find("subroutine") == std::string::npos) return;
        Result refusal = std::exchange(result_, {});
        const std::vector<Text> texts = preprocess(stage, true);
        if (!uses_subroutines(texts[0].text)) {
            result_ = std::move(refusal);
        } else if (!failed()) {
            rewrite(stage, texts);
        }
    }

    /// glslang has compiled the shader and said all there is to say, so whatever fails now is our fault.
    void mend_argument_order(Stage stage) {
        Result plain = std::exchange(result_, {});
        const std::vector<Text> texts = preprocess(stage, false);
        if (!failed()) rewrite(stage, texts);
        const auto error = std::ranges::find_if(result_.diagnostics, is_error);
        if (error == result_.diagnostics.end()) {
            plain.words = std::move(result_.words);
        } else {
            plain.diagnostics.push_back(
                {Severity::Warning,
                 "internal error: whittle failed to order the arguments of calls, so one may show what a "
                 "later "
                 "one writes; move that write before the call (in the rewritten shader: " +
                     error->message + ')',
                 sources_.root().path});
        }
        result_ = std::move(plain);
    }

    std::vector<Text> preprocess(Stage stage, bool offers_subroutines) {
        std::vector<const Source*> files{&sources_.root()};
        for (const std::string& path : options_.linked) files.push_back(&sources_.link(path));
        // Without the blank lines, glslang would count the pragma as a line of the source file.
        const std::string preamble =
            own_preamble_ + (offers_subroutines ? kOwnMacros : "") + std::string(kStartPragma) + "\n\n\n";
        expand_all(files, stage, preamble + options_.preamble, options_.opengl);
        std::vector<Text> texts;
        for (const Source* file : files) {
            std::string& output = texts.emplace_back(Text{file->name, {}}).text;
            const std::string text = with_preamble(file->text, options_.preamble);
            Shader unit(stage, file->name, text);
            // With --opengl, the versions and predefined macros are OpenGL's.
            if (!options_.opengl) configure(unit.shader);
            unit.shader.setPreamble(preamble.c_str());
            sources_.start(*file);
            const unsigned rules = (options_.opengl ? EShMsgDefault : messages()) | EShMsgOnlyPreprocessor;
            const bool done = preprocess_into(output, unit.shader, rules);
            record(done, unit.shader.getInfoLog());
        }
        return texts;
    }

    void rewrite(Stage stage, const std::vector<Text>& preprocessed) {
        is_rewritten_ = true;
        const std::vector<Diagnostic> earlier = std::move(result_.diagnostics);
        const auto translate_plain = [&](const std::vector<Text>& texts, bool keep_uncalled) {
            result_ = {};
            Program program;
            for (const Text& file : texts) {
                glslang::TShader& shader = program.shaders.emplace_back(stage, file.name, file.text).shader;
                configure(shader);
                shader.setPreamble(kIncludeExtension);
                if (options_.opengl) relax(shader);
                if (!parse(shader, false)) return std::exchange(result_, {});
            }
            link(program, keep_uncalled);
            if (failed()) result_.words.clear();
            return std::exchange(result_, {});
        };
        result_ = compile_rewritten(preprocessed, sources_, options_, stage, translate_plain);
        // glslang has read the directives twice.
        std::erase_if(result_.diagnostics, [&](const Diagnostic& again) {
            return std::ranges::any_of(earlier, [&](const Diagnostic& first) {
                return first.message == again.message && first.file == again.file && first.line == again.line;
            });
        });
        result_.diagnostics.insert(result_.diagnostics.begin(), earlier.begin(), earlier.end());
    }

    /// Allows loose uniforms, and leaves missing bindings and locations for `finish_module` to number.
    static void relax(glslang::TShader& shader) {
        shader.setEnvInputVulkanRulesRelaxed();
        shader.setAutoMapBindings(true);
        shader.setAutoMapLocations(true);
        shader.setGlobalUniformSet(0);
        shader.setGlobalUniformBinding(0);
        shader.setAtomicCounterBlockSet(0);
    }

    bool parse(glslang::TShader& shader, bool force_version) {
        const bool parsed = with_glslang(shader, [&] {
            return shader.parse(&limits_, version(), profile(), force_version, false, messages(), includer_);
        });
        return record(parsed, shader.getInfoLog());
    }

    void link(Program& program, bool keep_uncalled) {
        glslang::TProgram& linked = program.linked;
        for (Shader& file : program.shaders) linked.addShader(&file.shader);
        const auto rules =
            static_cast<EShMessages>(messages() | (keep_uncalled ? EShMsgKeepUncalled : EShMsgDefault));
        const bool maps =
            !options_.opengl && (reads_hlsl() || options_.auto_bind_uniforms || options_.auto_map_locations ||
                                 !options_.binding_bases.empty() || !options_.hlsl.places.empty());
        const bool done =
            with_glslang(linked, [&] { return linked.link(rules) && (!maps || linked.mapIO()); });
        if (!record(done, linked.getInfoLog())) return;

        glslang::SpvOptions spv_options;
        spv_options.generateDebugInfo = options_.debug_info;
        spv_options.emitNonSemanticShaderDebugInfo = describes_variables();
        // The lines and columns would not be those of that text.
        spv_options.emitNonSemanticShaderDebugSource = describes_variables() && !is_rewritten_;
        spv_options.disableOptimizer = true;
        spv::SpvBuildLogger logger;
        const auto& tree = *linked.getIntermediate(program.shaders[0].shader.getStage());
        with_glslang(linked, [&] { return GlslangToSpv(tree, result_.words, &logger, &spv_options), true; });
        record(!result_.words.empty(), logger.getAllMessages());
        if (spv_options.emitNonSemanticShaderDebugSource && !result_.words.empty())
            result_.words = mend_debug_places(result_.words);
    }

    const Options& options_;
    const spirv::Target& target_;
    Sources sources_;
    Includer includer_;
    std::string preamble_;
    std::string own_preamble_;  ///< without the user's
    TBuiltInResource limits_ = *GetDefaultResources();
    std::deque<Expansion> expansions_;
    std::vector<std::string_view> tokens_;  ///< of those
    bool is_rewritten_ = false;
    Result result_;
};

}  // namespace

Result compile(std::string_view source, const std::string& path, const Options& options,
               const spirv::Target& target) {
    try {
        return Compilation(source, path, options, target).run();
    } catch (const Error& error) {
        return {{}, {error.diagnostic()}, {}};
    }
}

Result preprocess(std::string_view source, const std::string& path, const Options& options,
                  const spirv::Target& target) {
    try {
        return Compilation(source, path, options, target).run_preprocessor();
    } catch (const Error& error) {
        return {{}, {error.diagnostic()}, {}};
    }
}

std::optional<Stage> find_stage(std::string_view source, const std::string& path, const Options& options,
                                const spirv::Target& target) {
    try {
        return Compilation(source, path, options, target).find_stage();
    } catch (const Error&) {
        return std::nullopt;
    }
}

bool is_hlsl(const std::string& path, const Options& options) {
    return options.hlsl.is_language.value_or(lower_case(path).ends_with(".hlsl"));
}

std::string glslang_version() {
    const glslang::Version version = glslang::GetVersion();
    return fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace whittle::glsl
