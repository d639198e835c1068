#include "cli/build_line.hpp"

#include "cli/comparison.hpp"
#include "cli/shared_options.hpp"
#include "prove/prove.hpp"
#include "search/pass.hpp"
#include "spirv/edit.hpp"

#include <algorithm>
#include <utility>

namespace whittle::cli {
namespace {

/// What a build must agree with.
check::Shader source_of(const driver::BuildOptions& build, const driver::Input& input) {
    driver::Diagnostics said_before;
    require_runnable(input, build.input.target, said_before);
    const spirv::Words words = driver::edited(input, build, said_before);
    return {input.name, spirv::specialize(spirv::Binary(words), build.optimize.specializations, said_before)};
}

void check_build(const driver::BuildOptions& build, const driver::Input& input, const spirv::Words& built,
                 driver::Diagnostics& diagnostics) {
    const OptimizeOptions& optimize = build.optimize;
    const check::Shader source = source_of(build, input);
    check::Setting setting{input.name, "its build", check::kExecutorDevice, check::kExecutorDriver, 0};
    check::CheckOptions options;
    options.job.assumes_in_bounds = optimize.assume_in_bounds;
    if (optimize.fast_math) options.tolerance = check::kDefaultTolerance;
    const check::Report report = check::check_on_cpu(source, {setting.b, built}, options);
    if (report.verdict == check::Verdict::None) throw Unsupported(report.reason);
    if (report.difference) {
        setting.culprit =
            find_culprit(input, build, options, [&](const check::Shader& b, const check::CheckOptions& own) {
                return check::check_on_cpu(source, b, own);
            });
        throw Error(check::summary(setting, report));
    }
    for (const std::string& warning : report.warnings)
        diagnostics.push_back({Severity::Note, warning, input.name});
}

void prove_build(const driver::BuildOptions& build, const driver::Input& input, const spirv::Words& built,
                 driver::Diagnostics& diagnostics) {
    // About a minute, and the same verdict on every machine.
    constexpr std::uint64_t kWork = 60'000'000;
    if (build.optimize.fast_math) throw Unsupported("--fast-math changes bits, so there is nothing to prove");
    const check::Setting setting{input.name, "its build", check::kExecutorDevice, check::kExecutorDriver, 0};
    prove::ProveOptions options;
    options.assumes_in_bounds = build.optimize.assume_in_bounds;
    options.most_work = kWork;
    const prove::Proof proof = prove::prove(source_of(build, input), {setting.b, built}, options);
    if (proof.verdict == prove::Verdict::None) throw Unsupported("no proof: " + proof.reason);
    if (proof.verdict == prove::Verdict::Different) throw Error(prove::summary(setting, proof));
    for (const std::string& condition : proof.conditions)
        diagnostics.push_back({Severity::Note, "proved only if " + condition, input.name});
}

driver::Format parse_format(const std::string& text) {
    if (text == "bin") return driver::Format::Binary;
    if (text == "num") return driver::Format::Numbers;
    if (text == "c") return driver::Format::CList;
    throw UsageError("'" + text + "' is not bin, c or num");
}

glsl::BindingBase parse_binding_base(glsl::Resource resource, std::string_view text) {
    const std::size_t colon = text.find(':');
    const bool has_stage = colon != std::string_view::npos;
    const auto stage = has_stage ? glsl::stage_from_name(text.substr(0, colon)) : std::nullopt;
    const std::string_view number = has_stage ? text.substr(colon + 1) : text;
    refuse_octal(number);
    const auto base = parse_number<std::uint16_t>(number);
    if (!base || has_stage != stage.has_value())
        throw UsageError("'" + std::string(text) + "' is not a binding, with or without a stage");
    return {resource, stage, *base};
}

glsl::Place parse_place(const std::string& whole) {
    const std::size_t colon = whole.find(':');
    const auto stage =
        colon != std::string::npos ? glsl::stage_from_name(whole.substr(0, colon)) : std::nullopt;
    const std::string text = stage ? whole.substr(colon + 1) : whole;
    if (parse_number<std::uint16_t>(text)) return {stage, {}, text, {}};
    const std::size_t first = text.find(',');
    const std::size_t last = text.rfind(',');
    glsl::Place place{stage, text.substr(0, first), text.substr(first + 1, last - first - 1),
                      text.substr(last + 1)};
    if (first == 0 || first == last || text.find(':') != std::string::npos ||
        !parse_number<std::uint16_t>(place.set) || !parse_number<std::uint16_t>(place.binding))
        throw UsageError("'" + whole + "' is not a register, a set and a binding");
    return place;
}

}  // namespace

void refuse_octal(std::string_view number) {
    const std::string_view digits = number.substr(number.starts_with('-') ? 1 : 0);
    if (digits.size() > 1 && digits[0] == '0' &&
        digits.find_first_not_of("0123456789") == std::string_view::npos)
        throw UsageError("'" + std::string(number) + "' may be octal: write it without the leading 0");
}

void BuildLine::declare(Options& options) {
    options.optional_arguments("IN", "GLSL, SPIR-V or SPIR-V text; - is standard input",
                               [this](const std::string& path) {
                                   if (path.empty()) throw UsageError("the path is empty");
                                   batch.inputs.push_back({path, batch.build.input.glsl.stage});
                               });
    options.option("-j", "N", "Threads (default: all cores)", threads, 1U);
    options.flag("--no-validate", "Validate neither inputs nor outputs",
                 [this] { batch.build.validate = false; });
    options.flag("--stats", "Print the instructions in function bodies, before and after",
                 batch.count_instructions);
    options.flag("--check", "Run `whittle check` on each output, and write only those that do not differ",
                 [this] { batch.check = check_build; });
    options.flag("--prove", "The same with `whittle prove`, for all inputs",
                 [this] { batch.check = prove_build; });
    options.flag("-w", "Hide warnings", hides_warnings_);
    options.flag("-Werror", "Treat warnings as errors",
                 [this] { batch.warnings = driver::Warnings::AreErrors; });
    options.flag("-c", "Each input makes a module of its own", compiles_only);
    options.option("-x", "LANGUAGE", "glsl or hlsl; without it, only a .hlsl file is HLSL",
                   [this](const std::string& text) {
                       if (text != "glsl" && text != "hlsl")
                           throw UsageError("'" + text +
                                            "' is not supported: give GLSL, HLSL, or that language's SPIR-V");
                       batch.build.input.glsl.hlsl.is_language = text == "hlsl";
                   });
    declare_outputs(options);
    declare_optimize_options(options, batch.build.optimize);
    declare_fix_option(options, batch.build.fixes);
    options.option("--recipe", "FILE", "Make the choices that `whittle tune` saved", batch.recipe);
    options.option(
        "--search", "SECONDS", "Search about so long for cheaper integer expressions, and prove each",
        [this](const std::string& text) {
            const std::optional<std::uint32_t> seconds = parse_number<std::uint32_t>(text);
            if (seconds.value_or(0) == 0) throw UsageError("'" + text + "' is not a whole number above 0");
            batch.make_search = [work = *seconds * search::kWorkInSecond] { return search::make_pass(work); };
        });
    options.option(
        "--print-after", "NAME", "Print the IR to standard error whenever this pass changes it",
        [this](const std::string& name) { batch.build.watch.prints_after.set(number(parse_pass(name))); });
    options.flag("--time-passes", "Print the time that each pass took to standard error",
                 batch.build.watch.measures);
    declare_input_options(options, batch.build.input);
    options.group("GLSL");
    options.flag("-fnan-clamp", "Have min, max and clamp return the operand that is not a NaN",
                 batch.build.input.glsl.nan_clamp);
    declare_binding_bases(options);
    declare_hlsl(options);
}

void BuildLine::declare_hlsl(Options& options) {
    glsl::Hlsl& hlsl = batch.build.input.glsl.hlsl;
    options.group("HLSL");
    options.flag("-fhlsl-iomap", "Take bindings from registers, with HLSL's kinds of resource",
                 hlsl.maps_registers);
    options.flag("-fhlsl-offsets", "Pack GLSL's blocks by HLSL's rules too", hlsl.has_its_offsets);
    options.flag("-fhlsl-functionality1", "Keep semantics and the counters' buffers as decorations",
                 hlsl.has_reflection);
    options.flag("-fhlsl-16bit-types", "Give half and the min16 types 16 bits", hlsl.has_16_bit_types);
    options.flag("-fauto-combined-image-sampler", "Drop the samplers, and give each texture its own",
                 hlsl.combines_samplers);
    options.flag("-finvert-y", "Negate the y of HLSL's position", hlsl.inverts_y);
    options.option("-fresource-set-binding", "[STAGE:]REGISTER,SET,BINDING",
                   "Place a register, such as t4; a set alone is for all resources",
                   [&hlsl](const std::string& text) { hlsl.places.push_back(parse_place(text)); });
}

void BuildLine::declare_outputs(Options& options) {
    using driver::Product;
    const auto make = [this](Product product) {
        return [this, product] { batch.product = std::max(batch.product, product); };
    };
    options.group("Output");
    options.option("-o", "OUT", "The output of a single input; - is standard output", batch.output);
    options.option("--out-dir", "DIR", "Write a.comp to DIR/a.comp.spv, and a.spv to DIR/a.spv",
                   batch.output_dir);
    options.option("--header", "NAME", "Write a C header that defines the array NAME", batch.header);
    options.option("-mfmt", "FORMAT", "bin (the default), c for an initializer list, or num for numbers",
                   [this](const std::string& text) { batch.format = parse_format(text); });
    options.flag("-S", "Write SPIR-V text", make(Product::Assembly));
    options.flag("--emit-glsl", "Write the optimized shader as GLSL", make(Product::Glsl));
    options.flag("-E", "Only preprocess, to standard output or -o", make(Product::Preprocessed));
    options.flag("-M", "Only print the depfile", make(Product::Dependencies));
    options.flag("-MD", "Also write a depfile, OUT.d", batch.write_depfile);
    options.option("-MF", "FILE", "Write the depfile here", batch.depfile);
    options.option("-MT", "TARGET", "The target that the depfile names", batch.depfile_target);
}

void BuildLine::declare_binding_bases(Options& options) {
    using glsl::Resource;
    for (const auto& [name, resource] : {std::pair{"sampler", Resource::Sampler},
                                         {"texture", Resource::Texture},
                                         {"image", Resource::Image},
                                         {"ubo", Resource::UniformBuffer},
                                         {"ssbo", Resource::StorageBuffer},
                                         {"uav", Resource::View},
                                         {"combined-sampler", Resource::CombinedSampler}}) {
        options.option(std::string("-f") + name + "-binding-base", "[STAGE:]N",
                       std::string("Add N to the binding of each ") + name,
                       [this, kind = resource](const std::string& text) {
                           batch.build.input.glsl.binding_bases.push_back(parse_binding_base(kind, text));
                       });
    }
}

bool BuildLine::parse(const std::string& program, std::vector<std::string> arguments) {
    Options options;
    declare(options);
    return parse_options(options, program, "Compile and optimize shaders", std::move(arguments));
}

driver::Batch BuildLine::finish() const {
    if (batch.inputs.empty()) throw UsageError("IN is required: give an input");
    driver::Batch whole = batch;
    glsl::Options& glsl = whole.build.input.glsl;
    if (glsl.opengl && !glsl.binding_bases.empty())
        throw UsageError("--opengl numbers the bindings itself, so it takes no binding base");
    if (whole.make_search && whole.build.optimize.level == Level::None)
        throw UsageError("--search is a part of the optimizer, so it cannot go with -O0");
    if (hides_warnings_) whole.warnings = driver::Warnings::Hide;
    // The lines that --explain needs would stay in the output, so it builds a second time.
    whole.explains = std::exchange(whole.build.optimize.explain, false);
    whole.write_depfile |= !whole.depfile.empty();
    // -fshader-stage is for the inputs after it, as in glslc. After the last input, it is for all of them.
    if (whole.inputs.back().stage) glsl.stage.reset();
    return whole;
}

}  // namespace whittle::cli
