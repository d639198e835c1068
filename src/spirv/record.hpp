// What whittle tells a host beyond SPIR-V's own means: lines of words, each in an OpSourceExtension that
// starts with "whittle." and its topic. Drivers ignore them, and --strip keeps them.
#pragma once

#include "spirv/binary.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::spirv {

inline bool is_record(const Instruction& inst, std::string_view prefix = "whittle.") {
    return inst.op == Op::SourceExtension && inst.string(1).starts_with(prefix);
}

inline void append_record(Words& out, std::string_view text) {
    Words operands;
    append_string(operands, text);
    append_instruction(out, Op::SourceExtension, operands);
}

/// Reads the words after the prefix. Every member throws Error if they are not what is asked for.
class Record {
public:
    Record(const Instruction& inst, std::string_view prefix, const char* topic)
        : inst_(inst), rest_(inst.string(1).substr(prefix.size())), topic_(topic) {}

    bool done() const { return rest_.empty(); }
    std::string word() {
        const std::string_view first = rest_.substr(0, rest_.find(' '));
        if (first.empty()) fail();
        rest_.remove_prefix(std::min(first.size() + 1, rest_.size()));
        return std::string(first);
    }
    template <typename Number = std::uint32_t>
    Number number() {
        const std::optional<Number> value = parse_number<Number>(word());
        if (!value) fail();
        return *value;
    }
    std::uint32_t number(std::uint32_t limit) {
        const std::uint32_t value = number();
        if (value >= limit) fail();
        return value;
    }
    [[noreturn]] void fail() const { inst_.fail(std::string("holds a malformed ") + topic_ + " record"); }

private:
    Instruction inst_;
    std::string_view rest_;
    const char* topic_;
};

}  // namespace whittle::spirv
