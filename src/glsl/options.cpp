// Reads the options that are given as text.
#include "glsl/compile.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::glsl {

std::optional<Macro> parse_macro(std::string_view text) {
    const std::string_view name = text.substr(0, text.find('='));
    const std::string_view value = text.substr(std::min(name.size() + 1, text.size()));
    const std::size_t open = name.find('(');
    if (!is_identifier(name.substr(0, open)) || (open != std::string_view::npos && !name.ends_with(')'))) {
        return std::nullopt;
    }
    if (text.find_first_of("\r\n") != std::string_view::npos || text.ends_with('\\')) return std::nullopt;
    return Macro{std::string(name), std::string(value)};
}

std::optional<Standard> parse_standard(std::string_view text) {
    constexpr int kDesktop[] = {110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460};
    const int version = parse_number<int>(text.substr(0, 3)).value_or(0);
    const std::string_view profile = text.substr(std::min<std::size_t>(3, text.size()));
    if (version == 100 || version == 300 || version == 310 || version == 320) {
        return profile.empty() || profile == "es" ? std::optional(Standard{version, Profile::Es})
                                                  : std::nullopt;
    }
    if (std::find(std::begin(kDesktop), std::end(kDesktop), version) == std::end(kDesktop))
        return std::nullopt;
    if (profile.empty()) return Standard{version, Profile::None};
    if (profile == "core") return Standard{version, Profile::Core};
    if (profile == "compatibility") return Standard{version, Profile::Compatibility};
    return std::nullopt;
}

}  // namespace whittle::glsl
