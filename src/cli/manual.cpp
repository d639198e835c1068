#include "cli/manual.hpp"

namespace whittle::cli {
namespace {

using Form = Options::Form;

/// Their handlers must not be called.
std::vector<Options::Entry> entries_of(const CommandInfo& info) {
    Options options;
    info.make()->declare(options);
    return options.entries();
}

bool is_option(const Options::Entry& entry) { return entry.form == Form::Flag || entry.form == Form::Value; }

/// With a backslash before each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special) {
    std::string out;
    for (const char c : text) {
        if (special.find(c) != std::string_view::npos) out += '\\';
        out += c;
    }
    return out;
}

std::string roff(std::string_view text) { return "\\&" + escaped(text, "-"); }

std::string bash(std::span<const CommandInfo> commands) {
    std::string names;
    std::string cases;
    for (const CommandInfo& info : commands) {
        names += std::string(info.name) + ' ';
        cases += std::string("        ") + info.name + ") words='--help";
        for (const Options::Entry& entry : entries_of(info))
            cases += is_option(entry) ? ' ' + entry.name : "";
        cases += "' ;;\n";
    }
    return "_whittle() {\n    local word=${COMP_WORDS[COMP_CWORD]} words=\n    if ((COMP_CWORD == 1)); then\n"
           "        words='" +
           names +
           "--help --version --man --completion'\n    elif [[ $word == -* ]]; then\n"
           "        case ${COMP_WORDS[1]} in\n" +
           cases +
           "        esac\n    fi\n"
           "    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\ncomplete -o default -F _whittle "
           "whittle\n";
}

std::string zsh(std::span<const CommandInfo> commands) {
    const auto quoted = [](const std::string& text) {
        return " \\\n        \"" + escaped(text, "\"`$\\") + '"';
    };
    std::string names;
    std::string cases;
    for (const CommandInfo& info : commands) {
        names += quoted(std::string(info.name) + ':' + info.summary);
        cases += std::string("    ") + info.name + ") _arguments '*:file:_files'";
        for (const Options::Entry& entry : entries_of(info)) {
            if (!is_option(entry)) continue;
            const bool has_value = entry.form == Form::Value;
            cases += quoted('*' + entry.name +
                            (!has_value              ? "["
                             : entry.name.size() > 2 ? "=["
                                                     : "+[") +
                            escaped(entry.help, "[]:") + ']' +
                            (has_value ? ':' + escaped(entry.value_name, ":") + ":_files" : ""));
        }
        cases += " ;;\n";
    }
    return "#compdef whittle\nif ((CURRENT == 2)); then\n    local -a names\n    names=(" + names +
           ")\n    _describe command names\n    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n" +
           cases + "esac\n";
}

std::string fish(std::span<const CommandInfo> commands) {
    std::string text;
    for (const CommandInfo& info : commands) {
        text += std::string("complete -c whittle -n __fish_use_subcommand -f -a ") + info.name + " -d '" +
                escaped(info.summary, "'\\") + "'\n";
        for (const Options::Entry& entry : entries_of(info)) {
            if (!is_option(entry)) continue;
            const bool is_long = entry.name.starts_with("--");
            text += std::string("complete -c whittle -n '__fish_seen_subcommand_from ") + info.name +
                    (is_long                 ? "' -l "
                     : entry.name.size() > 2 ? "' -o "
                                             : "' -s ") +
                    entry.name.substr(is_long ? 2 : 1) + (entry.form == Form::Value ? " -r" : "") + " -d '" +
                    escaped(entry.help, "'\\") + "'\n";
        }
    }
    return text;
}

}  // namespace

std::string man_page(std::span<const CommandInfo> commands) {
    std::string text = R"(.TH WHITTLE 1
.SH NAME
whittle, whittle\-glslang, whittle\-glslc, whittle\-opt \- make shaders cheaper, with the same bytes
.SH SYNOPSIS
.B whittle
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
whittle compiles GLSL, optimizes SPIR\-V, counts what a shader costs, and tests that two write the same bytes.
Called as
.BR whittle\-glslang ,
.B whittle\-glslc
or
.BR whittle\-opt ,
it takes the command line of glslang, glslc or spirv\-opt.
A path of \- is a standard stream, and
.BI @ FILE
stands for the arguments in that file.
)";
    for (const CommandInfo& info : commands) {
        text += std::string(".SH \"whittle ") + info.name + "\"\n" + roff(info.summary) + ".\n";
        for (const Options::Entry& entry : entries_of(info)) {
            text += ".TP\n\\fB" + roff(entry.name) + "\\fR" +
                    (entry.value_name.empty() ? "" : " \\fI" + roff(entry.value_name) + "\\fR") + '\n' +
                    roff(entry.help) + '\n';
        }
    }
    return text + R"(.SH "EXIT STATUS"
0 done, or the same; 1 the input is wrong or the check failed; 2 wrong usage; 3 no verdict.
.SH "SEE ALSO"
.BR "whittle\-glslang \-\-help" ,
.B whittle\-glslc \-\-help
and
.B whittle\-opt \-\-help
list the options of those. The manual is in share/doc/whittle of the installation, such as /usr.
)";
}

std::string completions(std::span<const CommandInfo> commands, const std::string& shell) {
    if (shell == "bash") return bash(commands);
    if (shell == "zsh") return zsh(commands);
    if (shell == "fish") return fish(commands);
    throw UsageError("--completion takes bash, zsh or fish");
}

}  // namespace whittle::cli
