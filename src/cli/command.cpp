#include "cli/command.hpp"

namespace whittle::cli {
namespace {

Options::Handler store_in(std::string& value) {
    return [&value](const std::string& text) {
        if (text.empty()) throw UsageError("the value is empty");
        value = text;
    };
}

}  // namespace

void Options::add(Form form, std::string name, std::string value_name, std::string help, Handler handler) {
    entries_.push_back(
        {form, std::move(name), std::move(value_name), std::move(help), group_, std::move(handler)});
}

void Options::flag(std::string name, std::string help, std::function<void()> handler) {
    add(Form::Flag, std::move(name), {}, std::move(help),
        [handler = std::move(handler)](const std::string&) { handler(); });
}

void Options::flag(std::string name, std::string help, bool& set) {
    flag(std::move(name), std::move(help), [&set] { set = true; });
}

void Options::option(std::string name, std::string value_name, std::string help, Handler handler) {
    add(Form::Value, std::move(name), std::move(value_name), std::move(help), std::move(handler));
}

void Options::option(std::string name, std::string value_name, std::string help, std::string& value) {
    option(std::move(name), std::move(value_name), std::move(help), store_in(value));
}

void Options::argument(std::string name, std::string help, std::string& value) {
    add(Form::Argument, std::move(name), {}, std::move(help), store_in(value));
}

void Options::optional_argument(std::string name, std::string help, std::string& value) {
    add(Form::OptionalArgument, std::move(name), {}, std::move(help), store_in(value));
}

void Options::arguments(std::string name, std::string help, Handler handler) {
    add(Form::Arguments, std::move(name), {}, std::move(help), std::move(handler));
}

void Options::optional_arguments(std::string name, std::string help, Handler handler) {
    add(Form::OptionalArguments, std::move(name), {}, std::move(help), std::move(handler));
}

}  // namespace whittle::cli
