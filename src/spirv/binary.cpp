#include "spirv/binary.hpp"

#include "support/error.hpp"

#include <bit>
#include <cstring>

namespace whittle::spirv {

static_assert(std::endian::native == std::endian::little, "strings are read in place from the words");

std::string_view Instruction::string(std::size_t index) const {
    if (index >= words.size()) fail("lacks a string operand");
    const std::string_view rest(reinterpret_cast<const char*>(&words[index]), (words.size() - index) * 4);
    const std::size_t length = rest.find('\0');
    if (length == std::string_view::npos) fail("has a string with no end");
    return rest.substr(0, length);
}

std::string Instruction::name() const {
    return op == Op::Unknown ? "opcode " + std::to_string(opcode()) : std::string("Op") + info(op).name;
}

void Instruction::fail(std::string_view cause) const {
    throw Error("word " + std::to_string(offset) + ": " + name() + ' ' + std::string(cause));
}

Binary::Binary(WordSpan words) : words_(words) {
    if (words.size() < kHeaderWords) throw Error("the module is truncated: it ends inside its header");
    if (words[0] != kMagic) throw Error("word 0: not SPIR-V: the magic number is wrong");
    if (words.size() >= (1U << 28)) throw Error("the module is larger than 1 GiB");
    if (bound() > kMaxIdBound) {
        throw Error("word 3: the id bound " + std::to_string(bound()) + " is over SPIR-V's limit of " +
                    std::to_string(kMaxIdBound));
    }
    for (std::size_t offset = kHeaderWords; offset < words.size(); offset += words[offset] >> 16) {
        const std::size_t count = words[offset] >> 16;
        if (count != 0 && count <= words.size() - offset) continue;
        const Instruction bad{op_from_opcode(words[offset] & 0xFFFF), static_cast<std::uint32_t>(offset),
                              words.subspan(offset, 1)};
        bad.fail(count == 0 ? "has a word count of 0" : "runs past the end: the module is truncated");
    }
}

std::size_t count_body_instructions(WordSpan words) {
    std::size_t count = 0;
    bool inside = false;
    for (const Instruction inst : Binary(words)) {
        inside |= inst.op == Op::Function;
        if (inside && inst.op != Op::Line && inst.op != Op::NoLine) ++count;
        inside &= inst.op != Op::FunctionEnd;
    }
    return count;
}

void append_instruction(Words& out, Op op, WordSpan operands) {
    out.push_back(static_cast<std::uint32_t>(operands.size() + 1) << 16 | info(op).opcode);
    out.insert(out.end(), operands.begin(), operands.end());
}

void append_string(Words& out, std::string_view text) {
    const std::size_t first = out.size();
    out.resize(first + string_words(text));
    if (!text.empty()) std::memcpy(&out[first], text.data(), text.size());
}

}  // namespace whittle::spirv
