#include "driver/recipe.hpp"

#include <whittle/version.h>

#include "passes/trace.hpp"
#include "spirv/fingerprint.hpp"
#include "support/error.hpp"
#include "support/terminal.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace whittle::driver {
namespace {

constexpr std::string_view kHeading = "whittle-recipe";
constexpr unsigned kFormat = 1;
/// In the order of Level.
constexpr std::array<std::string_view, 3> kLevels{"O0", "O", "Os"};

std::string_view name_of(Level level) { return kLevels[static_cast<std::size_t>(level)]; }
std::string_view name_of(TuneFor model) { return passes::kTuneForNames[static_cast<std::size_t>(model)]; }

std::string this_release() {
    return fmt::format("whittle {}.{}.{}, glslang {}", WHITTLE_VERSION_MAJOR, WHITTLE_VERSION_MINOR,
                       WHITTLE_VERSION_PATCH, glsl::glslang_version());
}

std::string fingerprint_of(const Input& input) {
    return fmt::format("{:016x}", spirv::fingerprint(spirv::Binary(input.words)));
}

/// A line that is not blank: a key, and the value that is the rest.
struct Line {
    std::uint32_t number = 1;
    std::string_view text;
    std::string_view key;
    std::string_view value;
};

std::vector<Line> split_lines(std::string_view text) {
    std::vector<Line> lines;
    for (std::uint32_t number = 1; !text.empty(); ++number) {
        const std::string_view whole = take_line(text);
        const std::string_view line = trim(whole.substr(0, whole.find('#')));
        const std::size_t end = std::min(line.find_first_of(" \t"), line.size());
        const std::string_view value = line.substr(std::min(line.find_first_not_of(" \t", end), line.size()));
        if (!line.empty()) lines.push_back({number, whole, line.substr(0, end), value});
    }
    return lines;
}

class Reader {
public:
    Reader(const std::string& file, const Input& input, Diagnostics& diagnostics)
        : file_(file), input_(input), diagnostics_(diagnostics) {}

    Recipe read(std::string_view text) {
        const std::vector<Line> lines = split_lines(text);
        read_heading(lines.empty() ? Line{} : lines[0]);
        const auto maker = std::ranges::find(lines, std::string_view("made-by"), &Line::key);
        if (maker != lines.end() && maker->value != this_release()) other_release_ = maker->value;
        for (const Line& line : std::span(lines).subspan(1)) read_line(line);
        if (!seen_.contains("level"))
            fail(lines.back(), lines.back().key, "the recipe ends here, without its `level` line");
        return recipe_;
    }

private:
    Diagnostic at(const Line& line, std::string_view part, Severity severity, std::string cause) const {
        return {severity, std::move(cause), file_, line.number,
                static_cast<std::uint32_t>(part.data() - line.text.data() + 1)};
    }

    [[noreturn]] void fail(const Line& line, std::string_view part, std::string cause) const {
        throw Error(at(line, part, Severity::Error, std::move(cause)));
    }

    /// Another release may compile the same source to other code, or lack a pass. That breaks no build.
    void report_stale(const Line& line, const std::string& cause) {
        if (other_release_.empty()) fail(line, line.value, cause);
        diagnostics_.push_back(at(line, line.value, Severity::Warning,
                                  fmt::format("{} (the recipe is from {}, and this is {})", cause,
                                              other_release_, this_release())));
    }

    void read_heading(const Line& line) const {
        if (line.key != kHeading)
            fail(line, line.key,
                 fmt::format("this is not a recipe, which starts with `{} {}`", kHeading, kFormat));
        const unsigned format = parse_number<unsigned>(line.value).value_or(0);
        if (format == 0)
            fail(line, line.value, fmt::format("'{}' is not the number of a format", line.value));
        if (format > kFormat) {
            fail(line, line.value,
                 fmt::format(
                     "the recipe has format {}, and this whittle reads only up to {}: upgrade it, or run "
                     "`whittle tune` again",
                     format, kFormat));
        }
    }

    void read_line(const Line& line) {
        const auto& [number, text, key, value] = line;
        if (key == "skip-pass" || key == "force-pass")
            return read_pass(line, key == "skip-pass" ? recipe_.skips : recipe_.forces);
        if (const auto [earlier, is_new] = seen_.emplace(key, number); !is_new)
            fail(line, key, fmt::format("line {} gives `{}` already", earlier->second, key));
        if (key == "level") {
            const auto* const level = std::ranges::find(kLevels, value);
            if (level == kLevels.end()) fail(line, value, fmt::format("'{}' is not O0, O or Os", value));
            recipe_.level = static_cast<Level>(level - kLevels.begin());
        } else if (key == "tune-for") {
            const std::optional<TuneFor> model = passes::parse_tune_for(value);
            if (!model) fail(line, value, fmt::format("'{}' is not any, nvidia, amd or literal", value));
            recipe_.tune_for = *model;
        } else if (key == "shader") {
            read_fingerprint(line);
        } else if (key != "made-by") {
            fail(line, key,
                 fmt::format("'{}' is not made-by, shader, level, tune-for, skip-pass or force-pass", key));
        }
    }

    void read_fingerprint(const Line& line) {
        const std::string digits = lower_case(line.value);
        if (digits.size() != 16 || digits.find_first_not_of("0123456789abcdef") != std::string::npos)
            fail(line, line.value, fmt::format("'{}' is not 16 hexadecimal digits", line.value));
        if (digits == fingerprint_of(input_)) return;
        report_stale(line,
                     fmt::format("the recipe is stale, since {} now compiles to other code than was tuned: "
                                 "run `whittle tune` again with this build's flags, or delete this line",
                                 input_.name));
    }

    void read_pass(const Line& line, std::vector<std::string>& names) {
        if (!is_identifier(line.value))
            fail(line, line.value, fmt::format("`{}` takes the name of one pass", line.key));
        try {
            names.emplace_back(passes::name_of(passes::find_pass(line.value)));
        } catch (const Error& unknown) {
            report_stale(line, unknown.diagnostic().message);
        }
    }

    const std::string& file_;
    const Input& input_;
    Diagnostics& diagnostics_;
    Recipe recipe_;
    std::string_view other_release_;
    std::map<std::string_view, std::uint32_t> seen_;  ///< the line of each key that may stand once
};

}  // namespace

OptimizeOptions with_recipe(OptimizeOptions options, const Recipe& recipe) {
    if (options.level == Level::Speed) options.level = recipe.level;
    if (options.tune_for == TuneFor::Any) options.tune_for = recipe.tune_for;
    options.skip_passes.insert(options.skip_passes.end(), recipe.skips.begin(), recipe.skips.end());
    options.force_passes.insert(options.force_passes.end(), recipe.forces.begin(), recipe.forces.end());
    return options;
}

std::string as_flags(const Recipe& recipe) {
    std::string flags = fmt::format("-{}", name_of(recipe.level));
    if (recipe.tune_for != TuneFor::Any) flags += fmt::format(" --tune-for {}", name_of(recipe.tune_for));
    for (const std::string& name : recipe.skips) flags += " --skip-pass " + name;
    for (const std::string& name : recipe.forces) flags += " --force-pass " + name;
    return flags;
}

std::string write_recipe(const Recipe& recipe, const Input& input, const std::string& remark) {
    std::string text = fmt::format("{} {}\n# {}\nmade-by {}\nshader {}\n", kHeading, kFormat,
                                   printable(remark), this_release(), fingerprint_of(input));
    for (const std::string& name : recipe.skips) text += "skip-pass " + name + '\n';
    for (const std::string& name : recipe.forces) text += "force-pass " + name + '\n';
    if (recipe.tune_for != TuneFor::Any) text += fmt::format("tune-for {}\n", name_of(recipe.tune_for));
    // This line is required, and comes last, so that a file which is cut short is noticed.
    return text + fmt::format("level {}\n", name_of(recipe.level));
}

Recipe read_recipe(std::string_view bytes, const std::string& file, const Input& input,
                   Diagnostics& diagnostics) {
    std::string text = as_text(bytes, file);
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    return Reader(file, input, diagnostics).read(text);
}

}  // namespace whittle::driver
