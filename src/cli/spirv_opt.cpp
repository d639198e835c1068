// spirv-opt's command line. A pass that only makes the code cheaper asks for all of -O.
#include "cli/stand_in.hpp"
#include "spirv/edit.hpp"
#include "support/arguments.hpp"
#include "support/files.hpp"

namespace whittle::cli {
namespace {

constexpr std::string_view kOptimizations =
    " --ccp --cfg-cleanup --code-sink --combine-access-chains --compact-ids --convert-local-access-chains"
    " --copy-propagate-arrays --eliminate-dead-branches --eliminate-dead-code-aggressive"
    " --eliminate-dead-const --eliminate-dead-functions --eliminate-dead-inserts --eliminate-dead-variables"
    " --eliminate-insert-extract --eliminate-local-multi-store --eliminate-local-single-block"
    " --eliminate-local-single-store --fold-spec-const-op-composite --if-conversion"
    " --inline-entry-points-exhaustive --inline-entry-points-opaque --local-redundancy-elimination"
    " --loop-fission --loop-fusion --loop-invariant-code-motion --loop-peeling --loop-peeling-threshold"
    " --loop-unroll --loop-unroll-partial --loop-unswitch --merge-blocks --merge-return --private-to-local"
    " --reduce-load-size --redundancy-elimination --remove-duplicates --scalar-replacement"
    " --simplify-instructions --ssa-rewrite --strength-reduction --unify-const --vector-dce --wrap-opkill ";
constexpr std::string_view kAlwaysSo =
    " --preserve-bindings --preserve-interface --preserve-spec-constants --relax-block-layout"
    " --scalar-block-layout --uniform-buffer-standard-layout --workgroup-scalar-block-layout"
    " --validate-after-all ";
constexpr std::string_view kWithoutValidation =
    " --skip-validation --skip-block-layout --relax-struct-store --relax-logical-pointer ";
constexpr std::string_view kDefaults = "--set-spec-const-default-value";

constexpr std::string_view kHelp = R"(Optimize a SPIR-V module, with spirv-opt's command line
Usage: whittle-opt [OPTIONS] [IN] -o OUT

  IN, OUT                       - is a standard stream, and the default for IN
  -O, -Os                       Optimize; so does any pass that only makes the code cheaper
  -Oconfig=FILE, @FILE          Read more options
  --target-env=ENV              Validate for this environment
  --skip-validation             Validate neither the input nor the output
  --strip-debug                 Drop names, source text and line numbers
  --strip-nonsemantic           Drop NonSemantic instructions and HLSL's reflection
  --legalize-hlsl               Make valid what an HLSL compiler writes before legalization
  --graphics-robust-access      Clamp each index that may leave its array
  --freeze-spec-const           Bake each specialization constant's default
  --set-spec-const-default-value "ID:VALUE ..."
  --tune-for GPU, --skip-pass NAME, --force-pass NAME, --print-after NAME, --time-passes
                                As in `whittle build`

--preserve-bindings, --scalar-block-layout and their like always hold. Passes other than these are refused:
)";

std::vector<Specialization> parse_defaults(const std::string& text) {
    std::vector<Specialization> values;
    for (const std::string& pair : split_arguments(text)) {
        const std::size_t colon = pair.find(':');
        const auto id = parse_number<std::uint32_t>(pair.substr(0, colon));
        if (!id || colon == std::string::npos)
            throw UsageError(std::string(kDefaults) + ": '" + pair + "' is not ID:VALUE");
        refuse_octal(std::string_view(pair).substr(colon + 1));
        values.push_back({*id, pair.substr(colon + 1)});
    }
    return values;
}

std::vector<std::string> with_configurations(std::vector<std::string> arguments) {
    for (std::string& argument : arguments) {
        if (std::string_view path = argument; take_prefix(path, "-Oconfig="))
            argument = '@' + std::string(path);
    }
    return expand_response_files(std::move(arguments));
}

}  // namespace

std::optional<driver::Batch> read_spirv_opt(BuildLine& line, const std::vector<std::string>& given) {
    const std::vector<std::string> arguments = with_configurations(given);
    driver::BuildOptions& build = line.batch.build;
    Level& level = build.optimize.level;
    level = Level::None;
    std::vector<std::string> ours;
    bool has_input = false;
    bool inlines = false;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const std::string& argument = arguments[i];
        const std::string name = argument.substr(0, argument.find('='));
        const auto value = [&] {
            if (name != argument) return argument.substr(name.size() + 1);
            if (++i == arguments.size()) throw UsageError(name + " needs a value");
            return arguments[i];
        };
        if (argument == "-h" || argument == "--help") {
            write_file(std::string(kStandardStream), std::string(kHelp).append(kOptimizations) + '\n');
            return std::nullopt;
        }
        if (argument == kStandardStream || !argument.starts_with('-')) {
            ours.push_back(argument);
            has_input = true;
        } else if (name == "-o" || name == "--target-env" || name == "--skip-pass" ||
                   name == "--force-pass" || name == "--tune-for" || name == "--print-after") {
            ours.insert(ours.end(), {name, value()});
        } else if (argument == "--time-passes") {
            ours.push_back(argument);
        } else if (argument == "-O" || argument == "-Os") {
            level = argument == "-O" ? Level::Speed : Level::Size;
        } else if (is_listed(kOptimizations, name)) {
            if (level == Level::None) level = Level::Speed;
            inlines |= name.starts_with("--inline-");
        } else if (is_listed(kWithoutValidation, argument)) {
            build.validate = false;
        } else if (argument == "--legalize-hlsl" || argument == "--fix-storage-class" ||
                   argument == "--before-hlsl-legalization") {
            build.input.legalizes = true;
        } else if (argument == "--graphics-robust-access") {
            build.clamps_indices = true;
        } else if (argument == "--strip-debug") {
            build.optimize.strip = true;
        } else if (argument == "--strip-nonsemantic" || argument == "--strip-reflect") {
            build.edits.emplace_back([](const spirv::Binary& binary, driver::Diagnostics&) {
                return spirv::strip_non_semantic(binary);
            });
        } else if (argument == "--freeze-spec-const") {
            build.edits.emplace_back([](const spirv::Binary& binary, driver::Diagnostics&) {
                return spirv::freeze_constants(binary);
            });
        } else if (name == kDefaults) {
            build.edits.emplace_back([values = parse_defaults(value())](const spirv::Binary& binary,
                                                                        driver::Diagnostics& warnings) {
                return spirv::set_defaults(binary, values, warnings);
            });
        } else if (!is_listed(kAlwaysSo, argument)) {
            throw UsageError(name + " is not supported (see whittle-opt --help)");
        }
    }
    // -Os keeps calls.
    if (inlines) level = Level::Speed;
    if (!has_input) ours.emplace_back(kStandardStream);
    line.parse("whittle-opt", std::move(ours));
    if (line.batch.output.empty()) throw UsageError("give the output with -o");
    return line.finish();
}

}  // namespace whittle::cli
