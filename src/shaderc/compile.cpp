#include "shaderc/compile.hpp"

#include "support/default_floats.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace whittle::shaderc {
namespace {

using glsl::Stage;

/// A stage's values of shaderc_shader_kind: one forces it, and one is for a source that names no stage.
struct Kinds {
    Stage stage;
    int forced;
    int fallback;
};
constexpr Kinds kKinds[] = {
    {Stage::Vertex, 0, 7},          {Stage::Fragment, 1, 8},       {Stage::Compute, 2, 9},
    {Stage::Geometry, 3, 10},       {Stage::TessControl, 4, 11},   {Stage::TessEvaluation, 5, 12},
    {Stage::RayGeneration, 14, 20}, {Stage::AnyHit, 15, 21},       {Stage::ClosestHit, 16, 22},
    {Stage::Miss, 17, 23},          {Stage::Intersection, 18, 24}, {Stage::Callable, 19, 25},
    {Stage::Task, 26, 28},          {Stage::Mesh, 27, 29}};

std::optional<Stage> stage_with(int Kinds::*member, int kind) {
    const auto* found = std::ranges::find(kKinds, kind, member);
    return found != std::end(kKinds) ? std::optional(found->stage) : std::nullopt;
}

std::pair<std::string, std::string> include(const Includer& includer, const std::string& header, bool quoted,
                                            const std::string& from, std::size_t depth) {
    const std::string failure = "cannot find the include '" + header + "'";
    if (includer.resolve == nullptr) throw Error(failure + ": the program has set no include callbacks");
    const auto release = [&](Included* included) {
        if (includer.release != nullptr) includer.release(includer.user_data, included);
    };
    const std::unique_ptr<Included, decltype(release)> found(
        includer.resolve(includer.user_data, header.c_str(), quoted ? 0 : 1, from.c_str(), depth), release);
    // As in C, a name in quotes is also looked for among the standard ones.
    if (quoted && (!found || found->name_length == 0)) return include(includer, header, false, from, depth);
    if (!found) throw Error(failure);
    std::string content = found->content != nullptr ? std::string(found->content, found->content_length) : "";
    if (found->name == nullptr || found->name_length == 0) throw Error(failure + ": " + content);
    return {std::string(found->name, found->name_length), std::move(content)};
}

class Call {
public:
    Call(const Request& request, const Options& options) : request_(request), options_(options) {}

    Result run() {
        try {
            make();
            result_.status = Status::Success;
        } catch (const Error& error) {
            diagnostics_.push_back(error.diagnostic());
            if (is_internal(error.diagnostic())) result_.status = Status::InternalError;
        } catch (const std::exception& error) {
            diagnostics_.push_back({Severity::Error, std::string("internal error: ") + error.what(), {}});
            result_.status = Status::InternalError;
        }
        for (Diagnostic& diagnostic : diagnostics_) report(diagnostic);
        if (result_.errors == 0) return std::move(result_);
        if (result_.status == Status::Success) result_.status = Status::CompilationError;
        return {result_.status, {}, {}, std::move(result_.messages), result_.warnings, result_.errors};
    }

private:
    /// Before each step, the status is that of its failure.
    void make() {
        result_.status = Status::ConfigurationError;
        for (const auto& [setter, cause] : options_.refusals)
            throw Error(std::string("shaderc_compile_options_").append(setter).append(": ").append(cause));
        if (request_.product == Product::Assembled) {
            result_.status = Status::InvalidAssembly;
            spirv::Target target = options_.target;
            target.spirv_version = target.effective_spirv_version();
            result_.words = spirv::assemble(request_.source, request_.name, target);
            return;
        }
        driver::BuildOptions build;
        build.input.target = options_.target;
        glsl::Options& glsl = build.input.glsl = glsl_options();

        result_.status = Status::CompilationError;
        glsl.stage = find_stage(glsl);
        const bool only_preprocesses = request_.product == Product::Preprocessed;
        // The preprocessor needs no stage, and has the better message if it is what failed.
        glsl::Result made = (only_preprocesses || !glsl.stage ? glsl::preprocess : glsl::compile)(
            request_.source, request_.name, glsl, options_.target);
        driver::take_diagnostics(std::move(made.diagnostics), request_.name, diagnostics_);
        if (only_preprocesses) return void(result_.text = std::move(made.text));

        result_.status = Status::InvalidStage;
        if (!glsl.stage)
            throw Error("cannot tell the shader's stage: give its kind, or add #pragma shader_stage");

        result_.status = Status::ValidationError;
        build.optimize.level = options_.level.value_or(glsl.debug_info ? Level::None : Level::Speed);
        build.warns_unvalidated = false;
        driver::Input input{request_.name, driver::InputKind::Glsl, std::move(made.words), {}, {}};
        if (glsl::is_hlsl(request_.name, glsl)) driver::legalize(input);
        result_.words = driver::build(input, build, diagnostics_);
        if (request_.product == Product::Assembly)
            result_.text = spirv::disassemble(std::exchange(result_.words, {}));
    }

    glsl::Options glsl_options() const {
        glsl::Options glsl = options_.glsl;
        // The name is only a tag, so its extension must not count.
        glsl.hlsl.is_language = glsl.hlsl.is_language == true;
        if (glsl.hlsl.is_language == true) glsl.entry_point = request_.entry_point;
        for (const auto& [name, value] : options_.macros) glsl.macros.push_back({name, value});
        glsl.resolver = [this](const std::string& header, bool quoted, const std::string& from,
                               std::size_t depth) {
            return include(options_.includer, header, quoted, depth == 1 ? request_.name : from, depth);
        };
        return glsl;
    }

    std::optional<Stage> find_stage(const glsl::Options& glsl) const {
        if (const std::optional<Stage> forced = forced_stage(request_.kind)) return forced;
        const std::optional<Stage> stated =
            glsl::find_stage(request_.source, "source", glsl, options_.target);
        return stated ? stated : stage_with(&Kinds::fallback, request_.kind);
    }

    void report(Diagnostic& diagnostic) {
        if (diagnostic.severity == Severity::Warning && options_.hides_warnings) return;
        if (diagnostic.severity == Severity::Warning && options_.warnings_are_errors)
            diagnostic.severity = Severity::Error;
        if (diagnostic.file.empty()) diagnostic.file = request_.name;
        // Programs read the line from NAME:LINE: error.
        diagnostic.column = 0;
        result_.warnings += diagnostic.severity == Severity::Warning ? 1 : 0;
        result_.errors += diagnostic.severity == Severity::Error ? 1 : 0;
        result_.messages += to_string(diagnostic) + '\n';
    }

    const Request& request_;
    const Options& options_;
    driver::Diagnostics diagnostics_;
    Result result_;
};

}  // namespace

std::optional<Stage> forced_stage(int kind) { return stage_with(&Kinds::forced, kind); }

Result compile(const Request& request, const Options& options) {
    const DefaultFloats floats;
    return Call(request, options).run();
}

}  // namespace whittle::shaderc
