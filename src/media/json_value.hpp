// Reads JSON that people write. Every failure is an Error that names the file and the place.
#pragma once

#include <whittle/diagnostic.hpp>

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace whittle::media {

class JsonValue {
public:
    /// A key that an object has twice is an error.
    static JsonValue parse(std::string_view bytes, const std::string& file);

    Diagnostic diagnostic(Severity severity, const std::string& cause) const;
    [[noreturn]] void fail(const std::string& cause) const;

    /// It must be an object with no other keys.
    void allow(std::span<const std::string_view> keys) const;
    std::optional<JsonValue> find(const std::string& key) const;
    JsonValue at(const std::string& key) const;

    bool is_text() const;
    bool is_list() const;
    bool boolean() const;
    std::string text() const;
    /// The index of the name that it is.
    std::size_t choice(std::span<const std::string_view> names) const;
    std::vector<JsonValue> list(std::size_t least, std::size_t most) const;
    double number(std::int32_t least, std::int32_t most) const;
    std::int32_t integer(std::int32_t least, std::int32_t most) const;
    std::uint32_t natural(std::int32_t least, std::int32_t most) const {
        return static_cast<std::uint32_t>(integer(least, most));
    }

private:
    JsonValue(std::shared_ptr<const nlohmann::json> value, std::string file, std::string place)
        : value_(std::move(value)), file_(std::move(file)), place_(std::move(place)) {}

    [[noreturn]] void expected(const std::string& what) const;

    std::shared_ptr<const nlohmann::json> value_;
    std::string file_;
    std::string place_;  ///< such as "slots[0].size"
};

}  // namespace whittle::media
