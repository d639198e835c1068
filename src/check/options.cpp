// Reads the options of plan.hpp and given.hpp from text.
#include "check/plan.hpp"
#include "support/decimal.hpp"
#include "support/text.hpp"

#include <bit>

namespace whittle::check {
namespace {

std::optional<std::uint32_t> parse_word(std::string_view text) {
    if (take_prefix(text, "0x")) {
        std::uint32_t word = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), word, 16);
        return error == std::errc() && end == text.data() + text.size() ? std::optional(word) : std::nullopt;
    }
    if (text.find('.') != std::string_view::npos) {
        const auto number = parse_decimal<float>(text);
        return number ? std::optional(std::bit_cast<std::uint32_t>(*number)) : std::nullopt;
    }
    if (const auto number = parse_number<std::int32_t>(text)) return static_cast<std::uint32_t>(*number);
    return parse_number<std::uint32_t>(text);
}

}  // namespace

std::optional<Slot> parse_slot(std::string_view text) {
    if (text == "push") return Slot{kPushConstants, 0};
    const std::vector<std::string_view> parts = split_at(text, '.');
    const auto set = parse_number<std::uint32_t>(parts.size() == 2 ? parts[0] : "0");
    const auto binding = parse_number<std::uint32_t>(parts.back());
    if (parts.size() > 2 || !set || !binding) return std::nullopt;
    return Slot{*set, *binding};
}

std::optional<GivenWords> parse_given_words(std::string_view text) {
    const std::vector<std::string_view> sides = split_at(text, '=');
    const std::optional<Slot> slot = parse_slot(sides[0]);
    if (sides.size() != 2 || !slot) return std::nullopt;
    GivenWords given{*slot, {}};
    for (const std::string_view part : split_at(sides[1], ',')) {
        const std::optional<std::uint32_t> word = parse_word(part);
        if (!word) return std::nullopt;
        given.words.push_back(*word);
    }
    return given;
}

std::optional<Extent> parse_groups(std::string_view text) {
    const std::vector<std::string_view> parts = split_at(text, ',');
    Extent groups = {1, 1, 1};
    if (parts.size() > groups.size()) return std::nullopt;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        groups[i] = parse_number<std::uint32_t>(parts[i]).value_or(0);
        if (groups[i] == 0) return std::nullopt;
    }
    return groups;
}

}  // namespace whittle::check
