// Hands the declared options to CLI11. It has no long options with one dash, as glslc's are, so it knows
// `-MF` as `--MF`: arguments are respelled on the way in, and its texts on the way out.
#include "cli/command.hpp"
#include "cli/manual.hpp"
#include "support/arguments.hpp"
#include "support/files.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <map>

namespace whittle::cli {
namespace {

using Form = Options::Form;

bool is_glslc_style(const std::string& name) { return name.size() > 2 && name[0] == '-' && name[1] != '-'; }

const Options::Entry* find_entry(const Options& options, const std::string& name) {
    for (const Options::Entry& entry : options.entries()) {
        if (entry.name == name && name.starts_with('-')) return &entry;
    }
    return nullptr;
}

void respell_arguments(const Options& options, std::vector<std::string>& arguments) {
    for (std::size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
        std::string& argument = arguments[i];
        const std::string name = argument.substr(0, argument.find('='));
        const Options::Entry* entry = find_entry(options, name);
        if (entry == nullptr) {
            // CLI11 would read -O2 as -O -2, and -fno-such as a bundle of letters.
            const Options::Entry* letter = find_entry(options, argument.substr(0, 2));
            if (is_glslc_style(argument) && (letter == nullptr || letter->form == Form::Flag)) {
                throw UsageError("unknown option " + argument);
            }
            continue;
        }
        const bool has_value = argument.size() > name.size();
        if (has_value && entry->form == Form::Flag) throw UsageError(name + " takes no value");
        if (has_value && argument.size() == name.size() + 1) throw UsageError(name + ": the value is empty");
        if (is_glslc_style(name)) argument.insert(0, "-");
        if (entry->form == Form::Value && !has_value) ++i;
    }
}

std::string respell_text(const Options& options, std::string text, bool in_columns) {
    for (const Options::Entry& entry : options.entries()) {
        if (!is_glslc_style(entry.name)) continue;
        const std::size_t at = text.find('-' + entry.name);
        if (at == std::string::npos) continue;
        text.erase(at, 1);
        if (in_columns) text.insert(std::min(text.find("  ", at), text.find('\n', at)), " ");
    }
    return text;
}

CLI::Option* add_entry(CLI::App& app, const Options::Entry& entry) {
    const std::string name = is_glslc_style(entry.name) ? '-' + entry.name : entry.name;
    if (entry.form == Form::Flag) return app.add_flag(name, entry.help)->group(entry.group);
    CLI::Option* option = app.add_option(name, CLI::callback_t(), entry.help)->type_name(entry.value_name);
    if (entry.form == Form::Value) return option->take_all()->group(entry.group);
    if (entry.form == Form::Arguments || entry.form == Form::OptionalArguments)
        option->expected(1, -1)->allow_extra_args()->take_all();
    return option->required(entry.form == Form::Argument || entry.form == Form::Arguments);
}

void run_handlers(const CLI::App& app, const std::map<const CLI::Option*, const Options::Entry*>& entries) {
    std::map<const CLI::Option*, std::size_t> seen;
    for (const CLI::Option* option : app.parse_order()) {
        const Options::Entry& entry = *entries.at(option);
        try {
            entry.handler(entry.form == Form::Flag ? std::string() : option->results().at(seen[option]++));
        } catch (const UsageError& error) {
            throw UsageError(entry.name + ": " + error.what());
        }
    }
}

std::unique_ptr<Command> parse_command(const CommandInfo& info, std::vector<std::string> arguments) {
    std::unique_ptr<Command> command = info.make();
    Options options;
    command->declare(options);
    const bool runs = parse_options(options, std::string("whittle ") + info.name, info.summary,
                                    expand_response_files(std::move(arguments)));
    return runs ? std::move(command) : nullptr;
}

}  // namespace

bool parse_options(const Options& options, const std::string& program, const std::string& summary,
                   std::vector<std::string> arguments) {
    CLI::App app(summary, program);
    app.allow_windows_style_options(false);
    std::map<const CLI::Option*, const Options::Entry*> entries;
    for (const Options::Entry& entry : options.entries()) entries[add_entry(app, entry)] = &entry;
    try {
        respell_arguments(options, arguments);
        std::reverse(arguments.begin(), arguments.end());
        app.parse(arguments);
    } catch (const CLI::CallForHelp&) {
        write_file(std::string(kStandardStream), respell_text(options, app.help(), true));
        return false;
    } catch (const CLI::ParseError& error) {
        throw UsageError(respell_text(options, error.what(), false) + " (see " + app.get_name() + " --help)");
    }
    run_handlers(app, entries);
    return true;
}

std::unique_ptr<Command> parse_command_line(std::span<const CommandInfo> commands,
                                            std::vector<std::string> arguments, const std::string& version) {
    if (arguments.empty()) throw UsageError("give a command (see whittle --help)");
    const std::string first = arguments.front();
    arguments.erase(arguments.begin());
    for (const CommandInfo& info : commands) {
        if (first == info.name) return parse_command(info, std::move(arguments));
    }

    CLI::App app("Compiles, optimizes and checks shaders.", "whittle");
    app.add_flag("--version")->description("Print the versions of whittle and its Khronos libraries");
    app.add_flag("--man")->description("Print the manual page");
    app.add_option("--completion", CLI::callback_t(), "Print completions for bash, zsh or fish")
        ->type_name("SHELL");
    for (const CommandInfo& info : commands) app.add_subcommand(info.name, info.summary);
    if (first == "--man" || first == "--completion") {
        write_file(std::string(kStandardStream),
                   first == "--man" ? man_page(commands)
                                    : completions(commands, arguments.empty() ? "" : arguments[0]));
        return nullptr;
    }
    if (first != "--version" && first != "--help" && first != "-h") {
        throw UsageError("unknown command '" + first + "' (see whittle --help)");
    }
    write_file(std::string(kStandardStream), first == "--version" ? version : app.help());
    return nullptr;
}

}  // namespace whittle::cli
