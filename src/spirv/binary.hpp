// A SPIR-V module as a sequence of instructions over the caller's words.
#pragma once

#include "spirv/grammar.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::spirv {

using Words = std::vector<std::uint32_t>;
using WordSpan = std::span<const std::uint32_t>;

inline constexpr std::uint32_t kMagic = 0x07230203;
inline constexpr std::size_t kHeaderWords = 5;
/// The specification's universal limit on the id bound.
inline constexpr std::uint32_t kMaxIdBound = 0x3FFFFF;

constexpr std::uint32_t version_word(std::uint32_t major, std::uint32_t minor) {
    return major << 16 | minor << 8;
}

struct Instruction {
    Op op = Op::Unknown;
    std::uint32_t offset = 0;  ///< of its first word in the module
    WordSpan words;            ///< all of them, the opcode's too

    std::uint32_t opcode() const { return words[0] & 0xFFFF; }
    /// Word `index`, counting the opcode's as 0. Throws Error if the instruction is shorter.
    std::uint32_t word(std::size_t index) const {
        if (index >= words.size()) fail("has too few operands");
        return words[index];
    }
    /// The string that starts at word `index`. Throws Error if it has no end.
    std::string_view string(std::size_t index) const;
    /// "OpIAdd", or "opcode 9999".
    std::string name() const;
    /// Throws Error: "word 12: OpIAdd <cause>".
    [[noreturn]] void fail(std::string_view cause) const;
};

/// How many words a string operand takes.
constexpr std::size_t string_words(std::string_view text) { return text.size() / 4 + 1; }

class Binary {
public:
    /// Checks the header and that the instructions tile the words. Throws Error.
    explicit Binary(WordSpan words);
    /// For words that another Binary has checked.
    static Binary checked_before(WordSpan words) { return {words, nullptr}; }

    class Iterator {
    public:
        Iterator(const std::uint32_t* module, std::uint32_t offset) : module_(module), offset_(offset) {}
        Instruction operator*() const {
            const std::uint32_t* first = module_ + offset_;
            return {op_from_opcode(*first & 0xFFFF), offset_, {first, *first >> 16}};
        }
        Iterator& operator++() {
            offset_ += module_[offset_] >> 16;
            return *this;
        }
        bool operator==(const Iterator&) const = default;

    private:
        const std::uint32_t* module_;
        std::uint32_t offset_;
    };

    Iterator begin() const { return at(kHeaderWords); }
    Iterator end() const { return at(words_.size()); }
    /// `offset` must be that of an instruction.
    Iterator at(std::size_t offset) const { return {words_.data(), static_cast<std::uint32_t>(offset)}; }

    WordSpan words() const { return words_; }
    std::uint32_t version() const { return words_[1]; }
    std::uint32_t generator() const { return words_[2]; }
    std::uint32_t bound() const { return words_[3]; }

private:
    Binary(WordSpan words, std::nullptr_t) : words_(words) {}

    WordSpan words_;
};

/// The instructions from each OpFunction to its OpFunctionEnd, not counting OpLine and OpNoLine. Throws
/// Error.
std::size_t count_body_instructions(WordSpan words);

void append_instruction(Words& out, Op op, WordSpan operands);
void append_string(Words& out, std::string_view text);

}  // namespace whittle::spirv
