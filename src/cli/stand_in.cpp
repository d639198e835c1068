#include "cli/stand_in.hpp"

#include "support/arguments.hpp"

#include <algorithm>

namespace whittle::cli {

std::optional<Dialect> dialect_of(const std::string& program) {
    std::string name = lower_case(program.substr(program.find_last_of("/\\") + 1));
    if (name.ends_with(".exe")) name.resize(name.size() - 4);
    if (name == "whittle") return Dialect::Whittle;
    if (name == "whittle-glslc" || name == "glslc") return Dialect::Glslc;
    if (is_listed(" whittle-glslang glslang glslangvalidator ", name)) return Dialect::Glslang;
    if (name == "whittle-opt" || name == "spirv-opt") return Dialect::SpirvOpt;
    return std::nullopt;
}

std::vector<std::string> with_debug_level(std::vector<std::string> arguments) {
    // A level that is given comes later, and wins.
    if (std::ranges::count(arguments, "-g") + std::ranges::count(arguments, "-gVS") != 0)
        arguments.insert(arguments.begin(), "-O0");
    return arguments;
}

std::optional<driver::Batch> read_line(Dialect dialect, BuildLine& line, std::vector<std::string> arguments) {
    arguments = expand_response_files(std::move(arguments));
    if (dialect == Dialect::Glslc) return read_glslc(line, arguments);
    if (dialect == Dialect::Glslang) return read_glslang(line, arguments);
    if (dialect == Dialect::SpirvOpt) return read_spirv_opt(line, arguments);
    return line.parse("whittle build", std::move(arguments)) ? std::optional(line.finish()) : std::nullopt;
}

}  // namespace whittle::cli
