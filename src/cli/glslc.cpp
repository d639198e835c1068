// glslc's command line. `build` has most of its flags; here are the rest, and glslc's names for outputs.
#include "cli/stand_in.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace whittle::cli {
namespace {

constexpr std::string_view kForLimits = " -flimit -flimit-file --show-limits ";
constexpr std::string_view kWithValue = " -o -I -x -MF -MT ";

std::vector<std::string> respelled(const std::vector<std::string>& arguments) {
    std::vector<std::string> ours;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const std::string& argument = arguments[i];
        const std::string name = argument.substr(0, argument.find('='));
        if (is_listed(kForLimits, name))
            throw UsageError(name + " is not supported: glslang's default limits hold");
        if (argument == "-fpreserve-bindings") continue;
        if (argument == "-fresource-set-binding") {
            const std::size_t taken = respell_places(std::span(arguments).subspan(i + 1), ours);
            i += taken;
            if (taken != 0) continue;
        }

        const bool is_joined =
            argument.size() > 3 && (argument.starts_with("-MF") || argument.starts_with("-MT"));
        ours.push_back(is_joined                              ? argument.substr(0, 3)
                       : argument == "-MM"                    ? "-M"
                       : argument == "-fcbuffer-binding-base" ? "-fubo-binding-base"
                       : argument == "-fhlsl_functionality1"  ? "-fhlsl-functionality1"
                                                              : argument);
        if (is_joined) ours.push_back(argument.substr(argument[3] == '=' ? 4 : 3));
        if (is_listed(kWithValue, argument) && i + 1 < arguments.size()) ours.push_back(arguments[++i]);
        if (argument.starts_with("-f") && argument.ends_with("-binding-base") && i + 2 < arguments.size() &&
            glsl::stage_from_name(arguments[i + 1])) {
            ours.push_back(arguments[i + 1] + ':' + arguments[i + 2]);
            i += 2;
        }
    }
    return ours;
}

/// a.comp makes a.comp.spv. a.glsl makes a.spv, and so do a.rgen and a.COMP.
std::string output_name(const std::string& input, driver::Product product) {
    std::filesystem::path name = to_path(input).filename();
    if (!is_listed(" .vert .tesc .tese .geom .frag .comp ", name.extension().string()))
        name.replace_extension();
    return name.string() + (product == driver::Product::Assembly ? ".spvasm" : ".spv");
}

}  // namespace

std::size_t respell_places(std::span<const std::string> values, std::vector<std::string>& ours) {
    const std::size_t first = !values.empty() && glsl::stage_from_name(values[0]) ? 1 : 0;
    const auto is_number = [&](std::size_t at) {
        return at < values.size() && parse_number<std::uint32_t>(values[at]);
    };
    const auto add = [&](const std::string& place) {
        ours.insert(ours.end(), {"-fresource-set-binding", first != 0 ? values[0] + ':' + place : place});
    };
    if (is_number(first)) return add(values[first]), first + 1;
    std::size_t at = first;
    for (; is_number(at + 1) && is_number(at + 2) && !values[at].starts_with('-'); at += 3)
        add(values[at] + ',' + values[at + 1] + ',' + values[at + 2]);
    return at != first ? at : 0;
}

std::optional<driver::Batch> read_glslc(BuildLine& line, const std::vector<std::string>& arguments) {
    if (!line.parse("whittle-glslc", with_debug_level(respelled(arguments)))) return std::nullopt;

    driver::Batch batch = line.finish();
    batch.build.warns_unvalidated = false;
    const bool links =
        !line.compiles_only && batch.product == driver::Product::Module && batch.output_dir.empty();
    if (links && batch.inputs.size() > 1)
        throw UsageError("give -c to compile several inputs, each on its own");
    if (!batch.header.empty()) return batch;
    if (links && batch.write_depfile && batch.depfile.empty() && batch.output.empty())
        batch.depfile = output_name(batch.inputs[0].path, batch.product) + ".d";
    for (driver::BatchInput& input : batch.inputs)
        input.output_name = links ? "a.spv" : output_name(input.path, batch.product);
    return batch;
}

}  // namespace whittle::cli
