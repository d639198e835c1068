// A script's outline, and its shaders.
#include "script/parser.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

namespace whittle::script {
namespace {

using spirv::ExecutionModel;

constexpr std::string_view kPassThrough =
    "#version 450\nlayout(location = 0) in vec4 position;\nvoid main() { gl_Position = position; }\n";

enum class Language : std::uint8_t { Glsl, Text, Hex, Binary, PassThrough, Hlsl, OpenCl };

/// With blank lines before it, so that it has the script's line numbers. GLSL ES wants #version on line 1.
std::string at_line(std::string_view source, std::uint32_t first_line, bool is_glsl) {
    std::string version;
    std::string text(first_line - 1, '\n');
    while (!source.empty()) {
        const std::string_view line = take_line(source);
        (is_glsl && version.empty() && trim(line).starts_with("#version") ? version : text) += line;
        text += '\n';
    }
    return version + text;
}

std::string from_hex(std::string_view text, const std::string& file) {
    std::string bytes;
    for (Lexer in(text, file); in.next_line();) {
        std::string_view digits = in.word("a byte");
        take_prefix(digits, "0x");
        const auto byte = Scalar{0, 1}.parse("0x" + std::string(digits));
        if (!byte) in.expected("a hexadecimal byte");
        bytes += static_cast<char>(*byte);
    }
    return bytes;
}

glsl::Stage glsl_stage(ExecutionModel model) {
    static_assert(static_cast<int>(ExecutionModel::GLCompute) == static_cast<int>(glsl::Stage::Compute));
    return static_cast<glsl::Stage>(model);
}

}  // namespace

Parser::Parser(std::string_view text, const std::string& path, const driver::InputOptions& options,
               driver::Diagnostics& diagnostics)
    : in_(text, input_name(path)), path_(path), options_(options), diagnostics_(diagnostics) {
    script_.name = input_name(path);
    script_.files = {path};
    if (!text.starts_with("#!amber")) in_.fail({1, 1}, "an AmberScript starts with #!amber");
}

Script Parser::parse() {
    while (in_.next_line()) {
        if (!command()) declaration();
        in_.end_line();
    }
    return std::move(script_);
}

std::string Parser::declare(Names& names, const char* kind, std::size_t index) {
    std::string name(in_.word(std::string("the name of the ") + kind));
    if (!names.emplace(name, static_cast<std::uint32_t>(index)).second)
        in_.fail(std::string("there is already a ") + kind + " called " + name);
    return name;
}

std::uint32_t Parser::lookup(const Names& names, const char* kind) {
    const std::string_view name = in_.word(std::string("the name of a ") + kind);
    const auto found = names.find(name);
    if (found == names.end()) in_.fail(std::string("no ") + kind + " is called " + std::string(name));
    return found->second;
}

std::pair<std::string, std::string> Parser::read_named_file() {
    const std::filesystem::path name = to_path(in_.word("a file's name"));
    std::string path = (to_path(path_).parent_path() / name).string();
    if (path == kStandardStream) path = "./-";
    script_.files.push_back(path);
    try {
        return {path, read_file(path)};
    } catch (const Error& error) {
        in_.fail(path + ": " + error.what());
    }
}

void Parser::declaration() {
    const std::string_view word = in_.word("a command");
    if (word == "SHADER") {
        shader();
    } else if (word == "BUFFER" || word == "IMAGE") {
        buffer(word == "IMAGE");
    } else if (word == "STRUCT") {
        structure();
    } else if (word == "SAMPLER") {
        sampler();
    } else if (word == "PIPELINE" || word == "DERIVE_PIPELINE") {
        pipeline(word != "PIPELINE");
    } else if (word == "DEVICE_FEATURE" || word == "DEVICE_EXTENSION") {
        const std::string_view name = in_.word("its name");
        script_.device_needs.emplace_back(name, in_.place());
    } else if (word == "INSTANCE_EXTENSION") {
        in_.word("its name");  // nothing that a script does can depend on one
    } else if (word == "SET") {
        in_.expect("ENGINE_DATA");
        if (in_.accept("find_races")) {
            script_.finds_races = in_.integer("0 or 1", 0, 1) != 0;
        } else if (in_.accept("repeat_descriptors")) {
            script_.repeats_descriptors = in_.integer("0 or 1", 0, 1) != 0;
        } else if (in_.accept("assume_in_bounds")) {
            script_.assumes_in_bounds = in_.integer("0 or 1", 0, 1) != 0;
        } else {
            in_.expect("fence_timeout_ms");
            script_.timeout_seconds = in_.integer("milliseconds", 1) / 1000.0;
        }
    } else if (word == "VIRTUAL_FILE") {
        const std::string path(in_.word("a path"));
        if (virtual_files_.contains(path)) in_.fail("there is already a virtual file called " + path);
        const std::uint32_t line = in_.place().line + 1;
        virtual_files_[path] = {in_.raw_block("VIRTUAL_FILE"), line};
    } else if (word == "ACCELERATION_STRUCTURE") {
        in_.unsupported("ray tracing");
    } else if (word == "DEVICE_PROPERTY") {
        in_.unsupported("DEVICE_PROPERTY");
    } else {
        in_.expected("a command");
    }
}

ExecutionModel Parser::stage() {
    for (const char* name :
         {"ray_generation", "any_hit", "closest_hit", "miss", "intersection", "callable"}) {
        if (in_.accept(name)) in_.unsupported("ray tracing");
    }
    return in_.choice_of<ExecutionModel>(
        "vertex tessellation_control tessellation_evaluation geometry fragment compute");
}

void Parser::shader() {
    Shader shader;
    if (!in_.accept("multi")) shader.stage = stage();
    shader.name = declare(shader_names_, "shader", script_.shaders.size());
    const auto language =
        in_.choice_of<Language>("GLSL SPIRV-ASM SPIRV-HEX SPIRV-BIN PASSTHROUGH HLSL OPENCL-C");
    const Place place = in_.place();
    if (language >= Language::Hlsl)
        in_.unsupported(language == Language::Hlsl ? "HLSL shaders" : "OpenCL C kernels");
    if (language == Language::PassThrough && shader.stage != ExecutionModel::Vertex)
        in_.fail("only a vertex shader can be PASSTHROUGH");
    const bool is_glsl = language == Language::Glsl || language == Language::PassThrough;
    if (is_glsl && !shader.stage) in_.fail("a multi shader must be SPIR-V");

    driver::InputOptions options = language == Language::PassThrough ? driver::InputOptions{} : options_;
    if (in_.accept("TARGET_ENV")) {
        options.target = {};
        if (!options.target.set_environment(in_.word("an environment")))
            in_.expected("an environment such as vulkan1.1 or spv1.3");
    }
    std::string source;
    if (language == Language::PassThrough) {
        source = kPassThrough;
    } else if (in_.accept("FILE")) {
        std::tie(shader.file, source) = read_named_file();
    } else if (language == Language::Binary) {
        in_.expected("FILE");
    } else if (in_.accept("VIRTUAL_FILE")) {
        const auto found = virtual_files_.find(std::string(in_.word("a path")));
        if (found == virtual_files_.end()) in_.expected("the path of an earlier VIRTUAL_FILE");
        source = at_line(found->second.first, found->second.second, is_glsl);
    } else {
        const std::uint32_t line = in_.place().line + 1;
        source = at_line(in_.raw_block("SHADER"), line, is_glsl);
    }

    const std::string& name = shader.file.empty() ? script_.name : shader.file;
    if (language == Language::Hex) source = from_hex(source, name);
    // Each bound pipeline emulates it, since that knows its shading rate.
    if (options.coverage == driver::Coverage::Emulate) options.coverage = driver::Coverage::AsGiven;
    if (shader.stage) options.glsl.stage = glsl_stage(*shader.stage);
    if (is_glsl && options.glsl.opengl) {
        options.previous_stages.clear();
        options.glsl.neighbours.is_draft = true;
        drafts_[script_.shaders.size()] = {source, name, options};
    }
    try {
        if (trim(source).empty()) in_.fail(place, "the shader is empty");
        const driver::InputKind kind = is_glsl                      ? driver::InputKind::Glsl
                                       : language == Language::Text ? driver::InputKind::Text
                                                                    : driver::InputKind::Binary;
        if (driver::detect_kind(source, name) != kind) in_.fail(place, "the shader is not in this format");
        driver::Input input = driver::parse_input(source, name, options, diagnostics_);
        const spirv::Validation validation = driver::validate_input(input, options.target, diagnostics_);
        if (!validation.valid())
            throw Unsupported(script_.at(place, "cannot validate the shader: " + validation.message));
        script_.files.insert(script_.files.end(), input.includes.begin(), input.includes.end());
        shader.words = std::move(input.words);
    } catch (const Unsupported&) {
        throw;
    } catch (const Error& error) {
        if (error.diagnostic().line != 0 || !shader.file.empty()) throw;
        in_.fail(place, error.what());
    }
    script_.shaders.push_back(std::move(shader));
}

Script parse(std::string_view text, const std::string& path, const driver::InputOptions& options,
             driver::Diagnostics& diagnostics) {
    return Parser(as_text(text, input_name(path)), path, options, diagnostics).parse();
}

}  // namespace whittle::script
