#include "driver/input.hpp"

#include "coverage/emulate.hpp"
#include "driver/program.hpp"
#include "passes/legalize/legalize.hpp"
#include "spirv/coverage.hpp"
#include "support/default_floats.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <cstring>

namespace whittle::driver {
namespace {

constexpr const char* kInvalidFromGlslang = "glslang accepts this shader, but makes invalid SPIR-V of it: ";
constexpr std::string_view kLittleEndianMagic = "\x03\x02\x23\x07";
constexpr std::string_view kBigEndianMagic = "\x07\x23\x02\x03";

spirv::Words to_words(std::string_view bytes) {
    if (bytes.size() % 4 != 0) {
        throw Error("byte " + std::to_string(bytes.size()) +
                    ": the module is truncated: it ends inside a word");
    }
    spirv::Words words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), bytes.size());
    if (words[0] != spirv::kMagic) {
        for (std::uint32_t& word : words)
            word = word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
    }
    return words;
}

void compile_glsl(std::string_view bytes, const InputOptions& options, Input& input,
                  Diagnostics& diagnostics) {
    glsl::Result result = compile_in_program(bytes, input.name, options);
    take_diagnostics(std::move(result.diagnostics), input.name, diagnostics);
    input.words = std::move(result.words);
    input.includes = std::move(result.includes);
}

Diagnostic about(const Input& input, const spirv::Validation& validation, Severity severity) {
    Diagnostic diagnostic{severity, validation.message, input.name};
    if (validation.instruction != 0 && validation.instruction <= input.opcodes.size()) {
        diagnostic.line = input.opcodes[validation.instruction - 1].line;
        diagnostic.column = input.opcodes[validation.instruction - 1].column;
    }
    if (input.is_legalized && severity == Severity::Error) {
        diagnostic.message.insert(0, "it is invalid even after legalization: ");
    } else if (input.kind == InputKind::Glsl && severity == Severity::Error) {
        diagnostic.message.insert(0, kInvalidFromGlslang);
    }
    return diagnostic;
}

void require_opengl_for_its_flags(const InputOptions& options, const std::string& name) {
    if (options.glsl.opengl) return;
    if (!options.previous_stages.empty())
        throw Error({Severity::Error, "--previous-stage needs --opengl", name});
    if (options.glsl.zero_to_one_depth)
        throw Error({Severity::Error, "--zero-to-one-depth needs --opengl", name});
}

/// --opengl promises a module for Vulkan, and can make one only of source.
void require_made_for_vulkan(const Input& input) {
    spirv::Validation validation = spirv::validate(input.words, {spirv::Api::Vulkan, 3});
    if (validation.verdict != spirv::Verdict::Invalid) return;
    validation.message.insert(
        0,
        "--opengl does not convert SPIR-V, so give the GLSL source: this module is not valid for Vulkan: ");
    throw Error(about(input, validation, Severity::Error));
}

/// Only a valid module can be edited, and its faults are best told in the terms of what the user wrote.
void apply_coverage_options(Input& input, const InputOptions& options) {
    if (options.coverage == Coverage::Native &&
        spirv::read_emulation(spirv::Binary(input.words)) != spirv::Emulation::None) {
        throw Error("its coverage mask is emulated: --coverage=native needs the source, or a native module");
    }
    const bool emulates = options.coverage == Coverage::Emulate;
    if (!options.d3d_coverage && !(emulates && spirv::mentions_coverage(spirv::Binary(input.words)))) return;
    Diagnostics said_later;
    validate_input(input, options.target, said_later);
    spirv::Words words = input.words;
    if (options.d3d_coverage) words = coverage::with_d3d_coverage(spirv::Binary(words));
    if (emulates) words = coverage::emulate(spirv::Binary(words));
    if (words != input.words) input.opcodes.clear();
    input.words = std::move(words);
}

}  // namespace

InputKind detect_kind(std::string_view bytes, const std::string& name) {
    if (bytes.starts_with(kLittleEndianMagic) || bytes.starts_with(kBigEndianMagic)) return InputKind::Binary;
    const auto fail = [&](const char* cause) { throw Error({Severity::Error, cause, name}); };
    if (bytes.empty()) fail("the file is empty");
    if (bytes.size() < 4 && kLittleEndianMagic.starts_with(bytes))
        fail("the module is truncated: it ends inside its header");

    const std::string lower = lower_case(name);
    if (spirv::looks_like_assembly(as_text(bytes, name)) || lower.ends_with(".spvasm"))
        return InputKind::Text;
    if (lower.ends_with(".spv")) fail("word 0: not SPIR-V: the magic number is wrong");
    if (lower.ends_with(".wgsl"))
        fail("only GLSL, HLSL and SPIR-V are read: give the SPIR-V that this language's compiler makes");
    return InputKind::Glsl;
}

void legalize(Input& input) {
    const DefaultFloats default_floats;
    spirv::require_complete(spirv::Binary(input.words));
    try {
        input.words = passes::legalize_hlsl(spirv::Binary(input.words));
    } catch (const Error& error) {
        if (input.kind != InputKind::Glsl) throw;
        throw Error(kInvalidFromGlslang + std::string(error.what()));
    }
    input.opcodes.clear();
    input.is_legalized = true;
}

Input load_input(const std::string& path, const InputOptions& options, Diagnostics& diagnostics) {
    return parse_input(read_file(path), input_name(path), options, diagnostics);
}

Input parse_input(std::string_view bytes, const std::string& name, const InputOptions& options,
                  Diagnostics& diagnostics) {
    Input input{name, detect_kind(bytes, name), {}, {}, {}};
    require_opengl_for_its_flags(options, name);
    try {
        if (input.kind != InputKind::Glsl && !(options.glsl.binds.empty() && options.glsl.linked.empty()))
            throw Error("--bind and --link need GLSL source, and this is SPIR-V");
        switch (input.kind) {
        case InputKind::Glsl: compile_glsl(bytes, options, input, diagnostics); break;
        case InputKind::Binary: input.words = to_words(bytes); break;
        case InputKind::Text:
            input.words = spirv::assemble(as_text(bytes, name), name, options.target);
            input.opcodes = spirv::find_opcodes(as_text(bytes, name));
            break;
        }
        [[maybe_unused]] const spirv::Binary whole_instructions(input.words);
        if (input.kind == InputKind::Glsl ? glsl::is_hlsl(name, options.glsl) : options.legalizes)
            legalize(input);
        if (input.kind != InputKind::Glsl && options.glsl.opengl) require_made_for_vulkan(input);
        apply_coverage_options(input, options);
    } catch (const Unsupported&) {
        // A refused edit can name its line only in a module that has lines.
        if (input.kind == InputKind::Glsl && !input.words.empty() && !options.glsl.debug_info) {
            InputOptions with_lines = options;
            with_lines.glsl.debug_info = true;
            Diagnostics said_before;
            parse_input(bytes, name, with_lines, said_before);
        }
        rethrow_in(name);
    } catch (const Error&) {
        rethrow_in(name);
    }
    return input;
}

Input preprocess_input(const std::string& path, const InputOptions& options, std::string& text,
                       Diagnostics& diagnostics) {
    const std::string bytes = read_file(path);
    Input input{input_name(path), detect_kind(bytes, input_name(path)), {}, {}, {}};
    if (input.kind != InputKind::Glsl)
        throw Error({Severity::Error, "-E and -M need GLSL source, and this is SPIR-V", input.name});
    require_opengl_for_its_flags(options, input.name);
    glsl::Result result = glsl::preprocess(bytes, input.name, options.glsl, options.target);
    take_diagnostics(std::move(result.diagnostics), input.name, diagnostics);
    text = std::move(result.text);
    input.includes = std::move(result.includes);
    input.includes.insert(input.includes.end(), options.previous_stages.begin(),
                          options.previous_stages.end());
    for (const StageFile& sibling : options.siblings) input.includes.push_back(sibling.path);
    return input;
}

spirv::Validation validate_input(const Input& input, const spirv::Target& target, Diagnostics& diagnostics) {
    // GLSL with no stated target is compiled for Vulkan.
    const bool is_for_vulkan = input.kind == InputKind::Glsl && target.api == spirv::Api::Unspecified;
    spirv::Validation validation =
        spirv::validate(input.words, is_for_vulkan ? spirv::Target{spirv::Api::Vulkan, 3} : target);
    if (validation.verdict == spirv::Verdict::Invalid) throw Error(about(input, validation, Severity::Error));
    if (validation.valid() && !validation.message.empty()) {
        diagnostics.push_back(about(input, validation, Severity::Warning));
    }
    return validation;
}

void require_complete(const Input& input) {
    try {
        spirv::require_complete(spirv::Binary(input.words));
    } catch (const Error&) {
        rethrow_in(input.name);
    }
}

void take_diagnostics(Diagnostics step, const std::string& file, Diagnostics& diagnostics) {
    std::optional<Diagnostic> last_error;
    for (Diagnostic& diagnostic : step) {
        if (diagnostic.file.empty()) diagnostic.file = file;
        if (diagnostic.severity == Severity::Error) last_error = diagnostic;
    }
    // Warnings after the last error would be printed before it, and are mostly its echo.
    while (last_error && step.back().severity != Severity::Error) step.pop_back();
    diagnostics.insert(diagnostics.end(), step.begin(), step.end() - (last_error ? 1 : 0));
    if (last_error) throw Error(*last_error);
}

void rethrow_in(const std::string& file) {
    const auto placed = [&](const Error& error) {
        Diagnostic diagnostic = error.diagnostic();
        if (diagnostic.file.empty()) diagnostic.file = file;
        return diagnostic;
    };
    try {
        throw;
    } catch (const Unsupported& error) {
        throw Unsupported(placed(error));
    } catch (const Error& error) {
        throw Error(placed(error));
    }
}

}  // namespace whittle::driver
