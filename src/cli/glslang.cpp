// glslang's command line, respelled as that of `build`.
#include "cli/stand_in.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace whittle::cli {
namespace {

constexpr std::string_view kUsage = R"(Usage: whittle-glslang -V|-G [option]... FILE

Compiles and optimizes one GLSL or HLSL file, with the command line of glslang.

  -V, -G, --client, --target-env    Vulkan or OpenGL, and their versions
  -S STAGE, --stdin, -e, --sep      The stage, the input and the entry point's name
  -o FILE, --vn NAME, -x, -E        The output: a module, a C header, numbers or the preprocessed text
  --depfile FILE                    Also write a depfile
  -DNAME[=VALUE], -UNAME, -IDIR     Macros and includes
  -PTEXT                            Text that is read before the source
  -Od, -Os, -g, -gV, -gVS, -g0      The level, and debug information
  --amb, --aml, --shift-*-binding   Bindings and locations
  -D, --hlsl-iomap, --hlsl-offsets  HLSL, and its rules
  --glsl-version, --nan-clamp, --invert-y, -w

It also takes the options of `whittle build` that start with two dashes.
)";

constexpr std::string_view kWithoutEffect =
    " --quiet -l -t -C --spirv-val --enhanced-msgs --error-column --absolute-path --keep-uncalled --ku ";

/// glslang's names for a flag, and ours.
using Spelling = std::pair<std::string_view, std::string_view>;
constexpr Spelling kFlags[] = {{" -E ", "-E"},
                               {" -O ", "-O"},
                               {" -Os ", "-Os"},
                               {" -Od ", "-O0"},
                               {" -g ", "-g"},
                               {" -gV -gVS ", "-gVS"},
                               {" -g0 ", "--strip"},
                               {" -w -s --suppress-warnings ", "-w"},
                               {" --stdin ", "-"},
                               {" --nan-clamp ", "-fnan-clamp"},
                               {" --invert-y --iy ", "-finvert-y"},
                               {" --hlsl-iomap --hlsl-iomapper --hlsl-iomapping ", "-fhlsl-iomap"},
                               {" --hlsl-offsets ", "-fhlsl-offsets"},
                               {" --hlsl-enable-16bit-types ", "-fhlsl-16bit-types"},
                               {" -fhlsl_functionality1 -fhlsl-functionality1 ", "-fhlsl-functionality1"},
                               {" --auto-sampled-textures ", "-fauto-combined-image-sampler"},
                               {" --auto-map-binding --auto-map-bindings --amb ", "-fauto-bind-uniforms"},
                               {" --auto-map-locations --aml ", "-fauto-map-locations"}};
constexpr Spelling kWithValue[] = {{" -o ", "-o"},
                                   {" --depfile ", "-MF"},
                                   {" --variable-name --vn ", "--header"},
                                   {" -e --entry-point ", "-fentry-point"},
                                   {" --glsl-version ", "-std"}};
constexpr Spelling kShifts[] = {
    {" --shift-sampler-binding --shift-sampler-bindings --ssb ", "-fsampler-binding-base"},
    {" --shift-texture-binding --shift-texture-bindings --stb ", "-ftexture-binding-base"},
    {" --shift-image-binding --shift-image-bindings --sib ", "-fimage-binding-base"},
    {" --shift-combined-sampler-binding --shift-combined-sampler-bindings --scsb ",
     "-fcombined-sampler-binding-base"},
    {" --shift-uav-binding --shift-uav-bindings --suavb ", "-fuav-binding-base"},
    {" --shift-ssbo-binding --shift-ssbo-bindings --sbb ", "-fssbo-binding-base"},
    {" --shift-ubo-binding --shift-ubo-bindings --sub --shift-cbuffer-binding --shift-cbuffer-bindings "
     "--scb ",
     "-fubo-binding-base"}};

/// Empty if the list lacks it.
std::string our_name(std::span<const Spelling> spellings, const std::string& flag) {
    const auto found =
        std::ranges::find_if(spellings, [&](const Spelling& each) { return is_listed(each.first, flag); });
    return found != spellings.end() ? std::string(found->second) : "";
}

class Respeller {
public:
    explicit Respeller(std::span<const std::string> arguments) : rest_(arguments) {
        while (!rest_.empty()) take(next("an argument"));
        if (!stage.empty()) ours.insert(ours.begin(), "-fshader-stage=" + stage);
        if (!environment_.empty()) ours.push_back("--target-env=" + environment_);
        for (const auto& [name, text] : macros_) ours.insert(ours.end(), {"-D", text});
    }

    std::vector<std::string> ours;
    std::string stage;
    std::string preamble;
    std::string function;  ///< at which the source starts
    bool makes_spirv = false;
    bool writes_numbers = false;

private:
    std::string next(const std::string& flag) {
        if (rest_.empty()) throw UsageError(flag + " needs a value");
        return std::exchange(rest_, rest_.subspan(1)).front();
    }

    void take(const std::string& argument) {
        // glslang reads its long options in any case.
        const std::string flag = argument.starts_with("--") ? lower_case(argument) : argument;
        const std::string letter = flag.substr(0, 2);
        const auto value = [&] { return letter == "--" ? next(argument) : argument.substr(2); };
        if (is_listed(kWithoutEffect, flag) || take_target(flag)) return;
        if (const std::string name = our_name(kFlags, flag); !name.empty()) return ours.push_back(name);
        if (const std::string name = our_name(kWithValue, flag); !name.empty())
            return void(ours.insert(ours.end(), {name, next(argument)}));
        if (const std::string name = our_name(kShifts, flag); !name.empty())
            return take_shift(argument, name);
        if (flag == "-D") return void(ours.insert(ours.end(), {"-x", "hlsl"}));
        if (is_listed(" --resource-set-binding --resource-set-bindings --rsb ", flag))
            return take_places(argument);
        if (is_listed(" -I -U -P ", flag)) throw UsageError(flag + " takes its value with no blank between");
        if (letter == "-D" || is_listed(" --d --define-macro ", flag)) return define(value());
        if (letter == "-U" || is_listed(" --u --undef-macro ", flag)) return undefine(value());
        if (letter == "-P" || is_listed(" --p --preamble-text ", flag))
            return void(preamble += value() + '\n');
        if (letter == "-I") return void(ours.insert(ours.end(), {"-I", value()}));
        if (flag == "-S") return void(stage = next(argument));
        if (flag == "-x") return void(writes_numbers = true);
        if (is_listed(" --source-entrypoint --sep ", flag)) return void(function = next(argument));
        if (argument.starts_with('-') && letter != "--")
            throw UsageError(argument + " is not supported (see whittle-glslang --help)");
        ours.push_back(argument);
    }

    bool take_target(const std::string& flag) {
        const std::string name = is_listed(" --target-env --client ", flag) ? next(flag) : "";
        if (is_listed(" -G -G100 ", flag) || is_listed(" opengl opengl100 ", name)) {
            environment_ = "opengl";
        } else if (name.starts_with("spirv")) {
            ours.push_back("--target-spv=spv" + name.substr(5));
        } else if (!name.empty() && name != "vulkan100") {
            environment_ = name;
        } else if (name.empty() && !is_listed(" -V -V100 ", flag)) {
            return false;
        }
        return makes_spirv = true;
    }

    void take_shift(const std::string& flag, const std::string& name) {
        std::string base = next(flag);
        if (glsl::stage_from_name(base)) base += ':' + next(flag);
        if (!rest_.empty() && parse_number<std::uint32_t>(rest_.front()))
            throw UsageError(flag + " is not supported for single descriptor sets");
        ours.insert(ours.end(), {name, base});
    }

    void take_places(const std::string& flag) {
        const std::size_t taken = respell_places(rest_, ours);
        if (taken == 0) throw UsageError(flag + " needs a set, or registers with their sets and bindings");
        rest_ = rest_.subspan(taken);
    }

    /// Macros and the preamble are read in the order of the command line.
    void define(const std::string& text) {
        const std::optional<glsl::Macro> macro = glsl::parse_macro(text);
        if (macro && !preamble.empty())
            return void(preamble += "#define " + macro->name + ' ' + macro->value + '\n');
        macros_[text.substr(0, text.find_first_of("(="))] = text;
    }

    void undefine(const std::string& name) {
        if (name == "VULKAN" || name.starts_with("GL_") || name.starts_with("__"))
            throw UsageError("-U" + name + " is not supported: the compiler defines that macro");
        if (!preamble.empty()) return void(preamble += "#undef " + name + '\n');
        macros_.erase(name);
    }

    std::span<const std::string> rest_;
    std::string environment_;
    std::map<std::string, std::string> macros_;  ///< by name, as -D takes them
};

/// a.frag and a.frag.glsl make frag.spv.
std::string output_name(const std::string& input, const std::string& stage) {
    if (!stage.empty()) return stage + ".spv";
    std::filesystem::path name = to_path(lower_case(input));
    if (is_listed(" .glsl .hlsl ", name.extension().string())) name.replace_extension();
    return name.has_extension() ? name.extension().string().substr(1) + ".spv" : "a.spv";
}

/// What glslang prints in place of a build, or nothing. Build systems read its version, and try --quiet
/// alone.
std::string answer_to(const std::vector<std::string>& arguments) {
    std::string version = "11:" + glsl::glslang_version() + '\n';
    for (const std::string& argument : arguments) {
        if (is_listed(" -v --version ", argument)) return "Glslang Version: " + version;
        if (is_listed(" -dumpversion -dumpfullversion ", argument)) return version;
        if (is_listed(" -h --help ", argument)) return std::string(kUsage);
    }
    return arguments.size() == 1 && arguments[0] == "--quiet" ? std::string(kUsage) : "";
}

}  // namespace

std::optional<driver::Batch> read_glslang(BuildLine& line, const std::vector<std::string>& arguments) {
    if (const std::string answer = answer_to(arguments); !answer.empty()) {
        write_file(std::string(kStandardStream), answer);
        return std::nullopt;
    }
    Respeller respelled(arguments);
    if (!line.parse("whittle-glslang", with_debug_level(std::move(respelled.ours)))) return std::nullopt;

    driver::Batch batch = line.finish();
    if (batch.inputs.size() > 1) throw UsageError("give one input: files are not linked");
    if (!respelled.makes_spirv && batch.product != driver::Product::Preprocessed)
        throw UsageError("give -V or -G: a shader is only compiled to SPIR-V");
    if (respelled.writes_numbers && batch.header.empty()) batch.format = driver::Format::Numbers;
    batch.build.warns_unvalidated = false;
    glsl::Options& glsl = batch.build.input.glsl;
    glsl.preamble = respelled.preamble;
    for (glsl::BindingBase& base : glsl.binding_bases) {
        if (base.resource == glsl::Resource::Texture) base.resource = glsl::Resource::PlainTexture;
    }
    if (glsl::is_hlsl(batch.inputs[0].path, glsl))
        glsl.hlsl.function = respelled.function;
    else if (respelled.function.empty())
        glsl.entry_point = "main";
    else if (respelled.function != "main")
        throw UsageError("--source-entrypoint " + respelled.function +
                         " is not supported: GLSL starts at main");
    batch.inputs[0].output_name = output_name(batch.inputs[0].path, respelled.stage);
    return batch;
}

}  // namespace whittle::cli
