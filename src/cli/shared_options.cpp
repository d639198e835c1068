#include "cli/shared_options.hpp"

#include "ir/read.hpp"
#include "spirv/members.hpp"
#include "support/files.hpp"

#include <algorithm>

namespace whittle::cli {
namespace {

template <typename Value>
Value expect(std::optional<Value> value, const std::string& text, const char* wanted) {
    if (!value) throw UsageError("'" + text + "' is not " + wanted);
    return std::move(*value);
}

std::optional<Specialization> parse_specialization(const std::string& text) {
    const std::size_t equals = text.find('=');
    const auto id = parse_number<std::uint32_t>(std::string_view(text).substr(0, equals));
    if (!id || equals == std::string::npos || equals + 1 == text.size()) return std::nullopt;
    return Specialization{*id, text.substr(equals + 1)};
}

std::optional<glsl::Bind> parse_bind(const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) return std::nullopt;
    glsl::Bind bind{text.substr(0, equals), text.substr(equals + 1)};
    if (!is_identifier(bind.uniform.substr(0, bind.uniform.find('['))) || !is_identifier(bind.function))
        return std::nullopt;
    return bind;
}

std::optional<spirv::DescriptorPlace> parse_place(std::string_view text) {
    const std::size_t dot = text.find('.');
    const bool has_set = dot != std::string_view::npos;
    const auto set = parse_number<std::uint32_t>(has_set ? text.substr(0, dot) : "0");
    const auto binding = parse_number<std::uint32_t>(has_set ? text.substr(dot + 1) : text);
    if (!set || !binding) return std::nullopt;
    return spirv::DescriptorPlace{*set, *binding};
}

void declare_opengl_options(Options& options, driver::InputOptions& input) {
    glsl::Options& glsl = input.glsl;
    options.group("OpenGL and subroutines");
    options.flag("--opengl", "The source is written for OpenGL, and keeps that meaning", glsl.opengl);
    options.option("--previous-stage", "FILE", "With --opengl: an earlier stage of the program",
                   [&](const std::string& path) {
                       if (path.empty()) throw UsageError("the path is empty");
                       input.previous_stages.push_back(path);
                   });
    options.flag("--zero-to-one-depth", "With --opengl: gl_Position has Vulkan's depth already",
                 glsl.zero_to_one_depth);
    options.option("--link", "FILE", "Another source file of the same stage", [&](const std::string& path) {
        if (path.empty()) throw UsageError("the path is empty");
        if (std::count(glsl.linked.begin(), glsl.linked.end(), path) == 0) glsl.linked.push_back(path);
    });
    options.option("--subroutines", "MODE", "switch (the default), ladder or spec",
                   [&](const std::string& text) {
                       glsl.dispatch = expect(spirv::parse_dispatch(text), text, "switch, ladder or spec");
                       glsl.subroutines = true;
                   });
    options.option("--bind", "UNIFORM=FUNCTION", "Fix a subroutine uniform", [&](const std::string& text) {
        glsl.binds.push_back(expect(parse_bind(text), text, "UNIFORM=FUNCTION"));
    });
    options.option("--subroutine-binding", "[SET.]BINDING", "The place of the selectors' uniform block",
                   [&](const std::string& text) {
                       glsl.subroutine_binding = expect(parse_place(text), text, "BINDING or SET.BINDING");
                       glsl.subroutines = true;
                   });
}

}  // namespace

void declare_target_options(Options& options, spirv::Target& target) {
    options.group("Target");
    options.option(
        "--target-env", "ENV", "vulkan1.0 to vulkan1.4, opengl, or spv1.0 to spv1.6",
        [&](const std::string& text) {
            if (!target.set_environment(text)) {
                throw UsageError("'" + text + "' is not vulkan1.0 to vulkan1.4, opengl, or spv1.0 to spv1.6");
            }
        });
    options.option("--target-spv", "VERSION", "The SPIR-V version to make: spv1.0 to spv1.6",
                   [&](const std::string& text) {
                       target.spirv_version =
                           expect(spirv::parse_spirv_version(text), text, "spv1.0 to spv1.6");
                   });
}

void declare_input_options(Options& options, driver::InputOptions& input) {
    declare_target_options(options, input.target);
    glsl::Options& glsl = input.glsl;
    options.group("GLSL");
    options.option("-D", "NAME[=VALUE]", "Define a macro", [&](const std::string& text) {
        glsl::Macro macro = expect(glsl::parse_macro(text), text, "NAME or NAME=VALUE on one line");
        std::erase_if(glsl.macros, [&](const glsl::Macro& earlier) { return earlier.name == macro.name; });
        glsl.macros.push_back(std::move(macro));
    });
    options.option("-I", "DIR", "Look for includes in this folder",
                   [&](const std::string& folder) { glsl.include_folders.push_back(folder); });
    options.option("-fshader-stage", "STAGE", "The stage: vert, frag, comp, ...",
                   [&](const std::string& text) {
                       glsl.stage = expect(glsl::stage_from_name(text), text,
                                           "one of vert, tesc, tese, geom, frag, comp, task, mesh, rgen, "
                                           "rint, rahit, rchit, rmiss, rcall");
                   });
    options.option("-std", "VERSION", "Override #version: 450, 450core, 310es", [&](const std::string& text) {
        glsl.standard =
            expect(glsl::parse_standard(text), text, "a GLSL version such as 450, 450core or 310es");
    });
    options.option("-fentry-point", "NAME", "What the module calls main", [&](const std::string& text) {
        if (!is_identifier(text)) throw UsageError("'" + text + "' is not an identifier");
        glsl.entry_point = text;
    });
    options.flag("-g", "Keep source text and line numbers", glsl.debug_info);
    options.flag("-gVS", "As -g, and describe the variables for a debugger",
                 [&] { glsl.debug_info = glsl.debug_variables = true; });
    options.flag("-fauto-bind-uniforms", "Number the bindings that the source leaves out",
                 glsl.auto_bind_uniforms);
    options.flag("-fauto-map-locations", "Number the locations that the source leaves out",
                 glsl.auto_map_locations);
    declare_opengl_options(options, input);
    options.group("Coverage mask");
    options.option("--coverage", "MODE", "native (the default) emits the extension; emulate needs none",
                   [&](const std::string& text) {
                       if (text != "native" && text != "emulate")
                           throw UsageError("'" + text + "' is not native or emulate");
                       input.coverage =
                           text == "emulate" ? driver::Coverage::Emulate : driver::Coverage::Native;
                   });
    options.flag("--d3d-coverage", "Have the input SampleMask hold the full coverage mask",
                 input.d3d_coverage);
}

void declare_spec_option(Options& options, std::vector<Specialization>& constants) {
    options.option("--spec", "ID=VALUE", "Bake a specialization constant", [&](const std::string& text) {
        Specialization next = expect(parse_specialization(text), text, "ID=VALUE with a constant_id as ID");
        std::erase_if(constants, [&](const Specialization& earlier) { return earlier.id == next.id; });
        constants.push_back(std::move(next));
    });
}

void declare_fix_option(Options& options, std::vector<std::string>& fixes) {
    options.option("--fix", "BLOCK.MEMBER=VALUE", "Make a constant of a uniform or a push constant",
                   [&](const std::string& text) {
                       if (!spirv::is_member_assignment(text))
                           throw UsageError("'" + text + "' is not BLOCK.MEMBER=VALUE");
                       fixes.push_back(text);
                   });
}

passes::Pass parse_pass(const std::string& name) try {
    return passes::find_pass(name);
} catch (const Error& error) {
    throw UsageError(error.diagnostic());
}

void declare_pass_options(Options& options, OptimizeOptions& optimize) {
    options.option("--skip-pass", "NAME", "Leave out one of the passes that `whittle passes` lists",
                   [&](const std::string& name) {
                       parse_pass(name);
                       optimize.skip_passes.push_back(name);
                   });
    options.option("--force-pass", "NAME", "Apply a pass also where the cost model expects no gain",
                   [&](const std::string& name) {
                       parse_pass(name);
                       optimize.force_passes.push_back(name);
                   });
    options.option("--tune-for", "GPU", "any (the default), nvidia, amd, or literal for a simple driver",
                   [&](const std::string& text) {
                       optimize.tune_for =
                           expect(passes::parse_tune_for(text), text, "any, nvidia, amd or literal");
                   });
    options.flag("--fast-math", "Allow float rewrites that change bits", optimize.fast_math);
    options.flag("--hoist", "Move what is the same for a whole job to a block that the host fills",
                 optimize.hoist);
    options.option("--hoist-binding", "[SET.]BINDING", "The same, with that block at this place",
                   [&](const std::string& text) {
                       const spirv::DescriptorPlace place =
                           expect(parse_place(text), text, "BINDING or SET.BINDING");
                       optimize.hoist = true;
                       optimize.hoist_set = place.set;
                       optimize.hoist_binding = place.binding;
                   });
    options.flag("--uniform-buffers", "Make uniform blocks of small readonly storage blocks",
                 optimize.uniform_buffers);
    options.flag("--gather",
                 "Make gathers of texel fetches; their samplers must be normalized, and not compare",
                 optimize.gather);
    options.flag("--assume-in-bounds", "Promise that no access leaves its buffer or image",
                 optimize.assume_in_bounds);
}

void declare_optimize_options(Options& options, OptimizeOptions& optimize) {
    options.group("Optimization");
    options.flag("-O", "The least time on a GPU (the default)", [&] { optimize.level = Level::Speed; });
    options.flag("-Os", "Fewest instructions", [&] { optimize.level = Level::Size; });
    options.flag("-O0", "Leave the code as it is", [&] { optimize.level = Level::None; });
    options.flag("--strip", "Drop all names, source text and line numbers", optimize.strip);
    options.flag("--explain", "List each identity that is used, by line", optimize.explain);
    declare_spec_option(options, optimize.specializations);
    declare_pass_options(options, optimize);
}

void refuse_to_replace_any(std::span<const std::string> inputs, const std::string& output) {
    const std::string identity = file_identity(output);
    if (!identity.empty() && std::ranges::count(inputs, identity, file_identity) != 0)
        throw UsageError(output + " would replace an input: choose another output");
}

void write_beside(const driver::Input& input, const std::string& output, std::string_view bytes) {
    refuse_to_replace_any({&input.name, 1}, output);
    refuse_to_replace_any(input.includes, output);
    write_file(output, bytes);
}

spirv::Validation require_sound(const driver::Input& input, const spirv::Target& target,
                                driver::Diagnostics& diagnostics) {
    spirv::Validation validation = driver::validate_input(input, target, diagnostics);
    try {
        if (!validation.valid()) ir::read(spirv::Binary(input.words));
    } catch (const Unsupported&) {
        return validation;  // `build` copies it
    } catch (const Error&) {
        driver::rethrow_in(input.name);
    }
    return validation;
}

void require_runnable(const driver::Input& input, const spirv::Target& target,
                      driver::Diagnostics& diagnostics) {
    const spirv::Validation validation = require_sound(input, target, diagnostics);
    if (!validation.valid())
        throw Unsupported(
            {Severity::Error, "a module must be validated to be run, and " + validation.message, input.name});
}

void ModuleView::declare(Options& options) {
    options.argument("IN", "SPIR-V, SPIR-V text or GLSL; - is standard input", path_);
    options.option("-o", "OUT", "Write here, not to standard output", output_);
    declare_input_options(options, options_);
}

Exit ModuleView::print(driver::Diagnostics& diagnostics, Needs needs,
                       const std::function<std::string(spirv::WordSpan)>& describe) const {
    const driver::Input input = driver::load_input(path_, options_, diagnostics);
    if (needs == Needs::Valid) require_sound(input, options_.target, diagnostics);
    driver::require_complete(input);
    std::string text;
    try {
        text = describe(input.words);
    } catch (const Error&) {
        driver::rethrow_in(input.name);
    }
    write_beside(input, output_, text);
    return Exit::Done;
}

}  // namespace whittle::cli
