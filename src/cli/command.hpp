// What a command is made of. Only parser.cpp sees CLI11, which is slow to compile.
#pragma once

#include "driver/batch.hpp"
#include "support/decimal.hpp"
#include "support/text.hpp"

#include <concepts>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace whittle::cli {

using driver::UsageError;

enum class Exit : int {
    Done = 0,       ///< done, or the same
    Failed = 1,     ///< the input is wrong, or the check failed
    Usage = 2,      ///< the command line is wrong
    NoVerdict = 3,  ///< no device, or an unsupported feature
};

/// A command's options. Their handlers run in the order of the command line, so of two that set one thing the
/// last wins. A handler throws UsageError for a wrong value, and the option's name is put before its message.
class Options {
public:
    using Handler = std::function<void(const std::string&)>;
    enum class Form : std::uint8_t { Flag, Value, Argument, OptionalArgument, Arguments, OptionalArguments };
    struct Entry {
        Form form;
        std::string name;  ///< "-o", "--out-dir", glslc's "-MF", or an argument's "FILE"
        std::string value_name;
        std::string help;
        std::string group;
        Handler handler;
    };

    /// The heading in --help for the options that follow.
    void group(std::string heading) { group_ = std::move(heading); }

    void flag(std::string name, std::string help, std::function<void()> handler);
    void flag(std::string name, std::string help, bool& set);

    void option(std::string name, std::string value_name, std::string help, Handler handler);
    /// The value cannot be empty.
    void option(std::string name, std::string value_name, std::string help, std::string& value);
    template <typename Number>
    requires std::is_arithmetic_v<Number>
    void option(std::string name, std::string value_name, std::string help, Number& value, Number least = 0) {
        option(std::move(name), std::move(value_name), std::move(help),
               [&value, least](const std::string& text) {
                   std::optional<Number> number;
                   if constexpr (std::is_integral_v<Number>)
                       number = parse_number<Number>(text);
                   else
                       number = parse_decimal<Number>(text);
                   if (!number || !(*number >= least)) {
                       throw UsageError("'" + text + "' is not a number from " + std::to_string(least) +
                                        " that fits");
                   }
                   value = *number;
               });
    }

    void argument(std::string name, std::string help, std::string& value);
    void optional_argument(std::string name, std::string help, std::string& value);
    /// One or more.
    void arguments(std::string name, std::string help, Handler handler);
    void optional_arguments(std::string name, std::string help, Handler handler);

    const std::vector<Entry>& entries() const { return entries_; }

private:
    void add(Form form, std::string name, std::string value_name, std::string help, Handler handler);

    std::vector<Entry> entries_;
    std::string group_ = "Options";
};

class Command {
public:
    virtual ~Command() = default;
    virtual void declare(Options& options) = 0;
    /// May throw UsageError, Unsupported or Error, which are printed and become the exit status.
    virtual Exit run() = 0;

    /// For library calls to add to. It is printed when `run` ends, before what that throws.
    driver::Diagnostics diagnostics;
};

struct CommandInfo {
    const char* name;
    const char* summary;
    std::unique_ptr<Command> (*make)();
};

/// Runs the handlers of a program's options. False after --help. Throws UsageError.
bool parse_options(const Options& options, const std::string& program, const std::string& summary,
                   std::vector<std::string> arguments);

/// Parses the command line, and returns the command to run; null after --help or the like. Throws
/// UsageError.
std::unique_ptr<Command> parse_command_line(std::span<const CommandInfo> commands,
                                            std::vector<std::string> arguments, const std::string& version);

}  // namespace whittle::cli
