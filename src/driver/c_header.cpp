#include "driver/c_header.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace whittle::driver {
namespace {

/// The keywords of C23 and C++20, and the names that the header or any program needs.
constexpr std::string_view kTaken =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t "
    "class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype"
    " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if "
    "inline"
    " int long main mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected "
    "public"
    " register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast"
    " struct switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual"
    " uint32_t union unsigned using virtual void volatile wchar_t while xor xor_eq _Alignas _Alignof _Atomic"
    " _BitInt _Bool _Complex _Generic _Imaginary _Noreturn _Pragma _Static_assert _Thread_local ";

constexpr std::string_view kIsGlsl =
    "defined(GL_core_profile) || defined(GL_compatibility_profile) || defined(GL_ES)";

}  // namespace

std::string number_list(spirv::WordSpan words) {
    std::string text;
    for (std::size_t i = 0; i < words.size(); ++i)
        text += fmt::format("{}{:#010x}", i == 0 ? "" : i % 4 == 0 ? ",\n" : ",", words[i]);
    return text;
}

bool is_c_name(std::string_view name) {
    return is_identifier(name) && kTaken.find(' ' + std::string(name) + ' ') == std::string_view::npos;
}

std::string c_header(std::string_view name, spirv::WordSpan words, const HostCode& code) {
    if (!is_c_name(name)) throw Error("'" + std::string(name) + "' cannot name an array in C");
    // With the content in the guard, two shaders under one name are a compile error, not the first of them
    // twice.
    std::uint32_t hash = 0x811C9DC5;
    for (const std::uint32_t word : words) hash = (hash ^ word ^ hash >> 15) * 0x01000193;
    const std::string guard = "WHITTLE_SPIRV_" + std::string(name) + '_' + std::to_string(hash) + "_H";
    std::string text = "/* SPIR-V from whittle, header format 1. Do not edit. */\n#ifndef " + guard +
                       "\n#define " + guard + "\n\n";
    if (code.shared.empty()) {
        text += "#include <stdint.h>\n\n";
    } else {
        text += "#if " + std::string(kIsGlsl) +
                "\n#define WHITTLE_UINT uint\n#else\n#include <stdint.h>\n#define WHITTLE_UINT "
                "uint32_t\n#endif\n\n" +
                code.shared + "\n#if !(" + std::string(kIsGlsl) + ")\n";
    }
    text += "static const uint32_t " + std::string(name) + "[] = {";
    for (std::size_t i = 0; i < words.size(); ++i)
        text += fmt::format("{}{:#010x},", i % 8 == 0 ? "\n    " : " ", words[i]);
    return text + "\n};\n" + code.host + (code.shared.empty() ? "" : "#endif\n") + "\n#endif\n";
}

}  // namespace whittle::driver
