#include "support/error.hpp"
#include "support/text.hpp"

#include <filesystem>

namespace whittle {
namespace {

/// A path is the one converter in the standard library that is not deprecated.
template <typename Unit>
std::string to_utf8(std::string_view bytes, const std::string& file) try {
    const bool is_big_endian = bytes[0] != '\xFF';
    std::basic_string<Unit> units((bytes.size() + sizeof(Unit) - 1) / sizeof(Unit), 0);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        const std::size_t place = is_big_endian ? sizeof(Unit) - 1 - i % sizeof(Unit) : i % sizeof(Unit);
        units[i / sizeof(Unit)] |= static_cast<Unit>(Unit{static_cast<unsigned char>(bytes[i])} << 8 * place);
    }
    if (bytes.size() % sizeof(Unit) != 0) throw std::range_error("cut");
    const std::u8string text = std::filesystem::path(units).u8string();
    return {text.begin(), text.end()};
} catch (const std::runtime_error&) {
    throw Error(
        {Severity::Error,
         "the file starts as UTF-" + std::to_string(8 * sizeof(Unit)) + ", but has a broken character",
         file});
}

}  // namespace

std::string as_text(std::string_view bytes, const std::string& file) {
    using namespace std::string_view_literals;
    std::string converted;
    if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
        bytes = converted = to_utf8<char32_t>(bytes, file);
    } else if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
        bytes = converted = to_utf8<char16_t>(bytes, file);
    }
    take_prefix(bytes, "\xEF\xBB\xBF");
    // Tools that dump a C string leave its terminator.
    bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
    if (const std::size_t zero = bytes.find('\0'); zero != std::string_view::npos) {
        throw Error({Severity::Error,
                     "neither UTF-8 text nor SPIR-V: byte " + std::to_string(zero) +
                         " is zero, and there is no magic number of SPIR-V or byte order mark of UTF-16",
                     file});
    }
    return std::string(bytes);
}

}  // namespace whittle
