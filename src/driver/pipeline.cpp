#include "driver/pipeline.hpp"

#include "driver/batch.hpp"
#include "driver/c_header.hpp"
#include "driver/depfile.hpp"
#include "driver/uniform_header.hpp"
#include "glsl/program_block.hpp"
#include "glsl/tokens.hpp"
#include "link/link.hpp"
#include "spirv/walk.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <deque>

namespace whittle::driver {
namespace {

namespace fs = std::filesystem;
using spirv::ExecutionModel;

constexpr std::pair<ExecutionModel, std::string_view> kStages[] = {
    {ExecutionModel::Vertex, "vert"},
    {ExecutionModel::TessellationControl, "tesc"},
    {ExecutionModel::TessellationEvaluation, "tese"},
    {ExecutionModel::Geometry, "geom"},
    {ExecutionModel::TaskNV, "task"},
    {ExecutionModel::TaskEXT, "task"},
    {ExecutionModel::MeshNV, "mesh"},
    {ExecutionModel::MeshEXT, "mesh"},
    {ExecutionModel::Fragment, "frag"}};

const auto* find_stage(ExecutionModel model) {
    return std::ranges::find(kStages, model, [](const auto& each) { return each.first; });
}

/// The tokens of a stage's source. None if it is not GLSL, or cannot be read again.
std::optional<glsl::TokenList> tokens_of(const Input& input, const InputOptions& options) {
    if (input.kind != InputKind::Glsl || file_identity(input.name).empty()) return std::nullopt;
    try {
        return glsl::TokenList(
            glsl::preprocess(read_file(input.name), input.name, options.glsl, options.target).text,
            input.name);
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// Outside all brackets, a name first stands in its declaration.
std::pair<std::string, std::uint32_t> find_declaration(const glsl::TokenList& tokens,
                                                       const std::string& name) {
    for (std::size_t at = 0; at < tokens.size(); at = tokens.after(at)) {
        if (tokens.is(at, name) && !tokens[at + 1].is_word()) return {tokens.file_of(at), tokens[at].line};
    }
    return {};
}

/// `a` of a.vert, a.vert.glsl, a.vert.spv and a.spv.
std::string stem_of(const PipelineStage& stage) {
    if (stage.input.name == input_name(std::string(kStandardStream))) return "stdin";
    fs::path name = to_path(stage.input.name).stem();
    if (name.extension() == '.' + stage_extension(stage.model)) name.replace_extension();
    return name.string();
}

}  // namespace

std::string stage_extension(ExecutionModel model) {
    return find_stage(model) != std::end(kStages) ? std::string(find_stage(model)->second) : "";
}

Pipeline load_pipeline(std::span<const std::string> paths, const InputOptions& options,
                       Diagnostics& diagnostics) {
    Pipeline pipeline{options, {}};
    for (const std::string& path : paths) {
        InputOptions own = options;
        for (const std::string& other : paths) {
            if (&other != &path) own.siblings.push_back({other});
        }
        PipelineStage& stage = pipeline.stages.emplace_back();
        stage.input = load_input(path, own, diagnostics);
        stage.validation = validate_input(stage.input, options.target, diagnostics);
        if (!stage.validation.valid())
            diagnostics.push_back(
                {Severity::Warning, "not validated: " + stage.validation.message, stage.input.name});
        for (const spirv::Instruction& entry :
             spirv::find_all(spirv::Binary(stage.input.words), spirv::Op::EntryPoint))
            stage.model = ExecutionModel{entry.word(1)};
    }
    std::ranges::stable_sort(pipeline.stages, {},
                             [](const PipelineStage& stage) { return find_stage(stage.model); });
    if (!options.glsl.opengl) return pipeline;
    std::vector<glsl::OtherStage> program;
    for (const PipelineStage& stage : pipeline.stages)
        program.push_back({stage.input.name, stage.input.words});
    glsl::share_default_block(program);
    for (std::size_t i = 0; i < program.size(); ++i)
        pipeline.stages[i].input.words = std::move(program[i].words);
    return pipeline;
}

LinkResult link_pipeline(const Pipeline& pipeline, const LinkOptions& options, Diagnostics& diagnostics) {
    std::vector<LinkStage> stages;
    for (const PipelineStage& stage : pipeline.stages)
        stages.push_back({stage.input.words, stage.input.name});
    std::map<std::size_t, std::optional<glsl::TokenList>> sources;
    LinkResult result = link::link(stages, options, [&](std::size_t stage, const std::string& name) {
        if (!sources.contains(stage))
            sources[stage] = tokens_of(pipeline.stages[stage].input, pipeline.options);
        const std::optional<glsl::TokenList>& tokens = sources[stage];
        return tokens ? find_declaration(*tokens, name) : std::pair<std::string, std::uint32_t>();
    });
    take_diagnostics(std::move(result.diagnostics), "whittle", diagnostics);
    for (std::size_t i = 0; i < stages.size(); ++i) {
        const PipelineStage& stage = pipeline.stages[i];
        if (!stage.validation.valid()) continue;
        const spirv::Validation validation = spirv::validate(result.modules[i], stage.validation.target);
        if (validation.valid()) continue;
        throw Error(
            {Severity::Error,
             (options.optimize.specializations.empty() ? "internal error: the linked module is invalid: "
                                                       : "the module is invalid with these --spec values: ") +
                 validation.message,
             stage.input.name});
    }
    return result;
}

void write_pipeline(const Pipeline& pipeline, const LinkResult& linked, const PipelineOutputs& outputs) {
    std::vector<std::pair<std::string, std::string>> files;
    std::vector<std::string> sources;
    const auto add = [&](const std::string& name) {
        files.emplace_back((to_path(outputs.folder) / to_path(name)).string(), "");
    };
    if (!outputs.header.empty()) add(outputs.header + ".h");
    for (std::size_t i = 0; i < pipeline.stages.size(); ++i) {
        const PipelineStage& stage = pipeline.stages[i];
        const std::string extension = stage_extension(stage.model);
        if (outputs.header.empty()) add(stem_of(stage) + '.' + extension + ".spv");
        HostCode more;
        if (!outputs.header.empty() && i == 0)
            more.host = uniform_header(
                outputs.header, std::vector<spirv::WordSpan>(linked.modules.begin(), linked.modules.end()));
        files.back().second += outputs.header.empty()
                                   ? std::string(as_bytes(linked.modules[i]))
                                   : c_header(outputs.header + '_' + extension, linked.modules[i], more);
        if (!file_identity(stage.input.name).empty()) sources.push_back(stage.input.name);
        sources.insert(sources.end(), stage.input.includes.begin(), stage.input.includes.end());
    }
    if (!outputs.depfile.empty()) {
        std::string targets;
        for (const auto& [path, bytes] : files)
            targets += (targets.empty() ? "" : " ") + escape_for_make(path);
        files.emplace_back(outputs.depfile, depfile(targets, sources));
    }
    std::vector<std::string> taken;
    std::ranges::transform(sources, std::back_inserter(taken), file_identity);
    for (const auto& [path, bytes] : files) {
        const std::string identity = file_identity(path);
        if (!identity.empty() && std::ranges::count(taken, identity) != 0)
            throw UsageError(path + " would replace an input or another output: choose another --out-dir");
        taken.push_back(identity);
    }
    if (!outputs.folder.empty()) make_folder(outputs.folder);
    std::deque<StagedFile> staged;
    for (const auto& [path, bytes] : files) staged.emplace_back(path, bytes);
    for (StagedFile& file : staged) file.commit();
}

}  // namespace whittle::driver
