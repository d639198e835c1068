#include "media/json_value.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <set>

namespace whittle::media {
namespace {

using Json = nlohmann::json;

std::string joined(std::span<const std::string_view> names) { return fmt::to_string(fmt::join(names, ", ")); }

/// Without the library's number for it, and its own account of the place.
std::string cause_of(const Json::exception& error, std::string_view after) {
    const std::string_view text = error.what();
    const std::size_t at = text.find(after);
    return std::string(text.substr(at == std::string_view::npos ? 0 : at + after.size(), 200));
}

}  // namespace

JsonValue JsonValue::parse(std::string_view bytes, const std::string& file) {
    const std::string utf8 = as_text(bytes, file);
    const std::string_view text = utf8;
    std::vector<std::set<std::string>> keys;
    const auto watch = [&](int depth, Json::parse_event_t event, const Json& value) {
        if (depth > 32) throw Error({Severity::Error, "the JSON is nested too deeply", file});
        if (event == Json::parse_event_t::object_start) keys.emplace_back();
        if (event == Json::parse_event_t::object_end) keys.pop_back();
        if (event == Json::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second)
            throw Error({Severity::Error, "an object has the key " + value.dump() + " twice", file});
        return true;
    };
    try {
        return {std::make_shared<Json>(Json::parse(text, watch)), file, {}};
    } catch (const Json::parse_error& error) {
        const std::string_view before = text.substr(0, std::max<std::size_t>(error.byte, 1) - 1);
        throw Error({Severity::Error, "not JSON: " + cause_of(error, ": "), file,
                     static_cast<std::uint32_t>(std::ranges::count(before, '\n') + 1),
                     static_cast<std::uint32_t>(before.size() - before.rfind('\n'))});
    } catch (const Json::exception& error) {
        throw Error({Severity::Error, cause_of(error, "] "), file});
    }
}

Diagnostic JsonValue::diagnostic(Severity severity, const std::string& cause) const {
    return {severity, place_.empty() ? cause : place_ + ": " + cause, file_};
}

void JsonValue::fail(const std::string& cause) const { throw Error(diagnostic(Severity::Error, cause)); }

void JsonValue::expected(const std::string& what) const {
    const std::string found = value_->dump(-1, ' ', true);
    fail("expected " + what + ", not " + (found.size() > 60 ? found.substr(0, 57) + "..." : found));
}

void JsonValue::allow(std::span<const std::string_view> keys) const {
    if (!value_->is_object()) expected("an object");
    for (const auto& item : value_->items()) {
        if (std::ranges::find(keys, item.key()) == keys.end())
            fail("the key \"" + item.key() + "\" is not one of " + joined(keys));
    }
}

std::optional<JsonValue> JsonValue::find(const std::string& key) const {
    if (!value_->is_object()) expected("an object");
    const auto found = value_->find(key);
    if (found == value_->end()) return std::nullopt;
    return JsonValue({value_, &*found}, file_, place_.empty() ? key : place_ + '.' + key);
}

JsonValue JsonValue::at(const std::string& key) const {
    std::optional<JsonValue> found = find(key);
    if (!found) fail("the key \"" + key + "\" is missing");
    return *found;
}

bool JsonValue::is_text() const { return value_->is_string(); }
bool JsonValue::is_list() const { return value_->is_array(); }

bool JsonValue::boolean() const {
    if (!value_->is_boolean()) expected("true or false");
    return value_->get<bool>();
}

std::string JsonValue::text() const {
    std::string text = is_text() ? value_->get<std::string>() : "";
    if (text.empty() || text.find('\0') != std::string::npos) expected("a name in quotes");
    return text;
}

std::size_t JsonValue::choice(std::span<const std::string_view> names) const {
    const auto found = std::ranges::find(names, is_text() ? lower_case(value_->get<std::string>()) : "");
    if (found == names.end()) expected("one of " + joined(names));
    return static_cast<std::size_t>(found - names.begin());
}

std::vector<JsonValue> JsonValue::list(std::size_t least, std::size_t most) const {
    if (!is_list() || value_->size() < least || value_->size() > most)
        expected("a list of " + std::to_string(least) + (least == most ? "" : " to " + std::to_string(most)));
    std::vector<JsonValue> items;
    for (const Json& item : *value_)
        items.push_back({{value_, &item}, file_, place_ + '[' + std::to_string(items.size()) + ']'});
    return items;
}

double JsonValue::number(std::int32_t least, std::int32_t most) const {
    const double number = value_->is_number() ? value_->get<double>() : std::nan("");
    if (!(number >= least && number <= most))
        expected("a number from " + std::to_string(least) + " to " + std::to_string(most));
    return number;
}

std::int32_t JsonValue::integer(std::int32_t least, std::int32_t most) const {
    const double whole = number(least, most);
    if (whole != std::floor(whole)) expected("a whole number");
    return static_cast<std::int32_t>(whole);
}

}  // namespace whittle::media
