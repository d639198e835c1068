// What whittle tells a host beyond SPIR-V's own means: lines of words, each in an OpSourceExtension that
// starts with "whittle." and its topic. Drivers ignore them, and --strip keeps them.
#pragma once

#include "spirv/emit.hpp"
#include "spirv/walk.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::spirv {

inline bool is_record(const Instruction& inst, std::string_view prefix = "whittle.") {
    return inst.op == Op::SourceExtension && inst.string(1).starts_with(prefix);
}

/// A part is a word, a number or a range of either. Each gets a space after it.
template <typename Part>
void spell_part(std::string& text, const Part& part) {
    if constexpr (std::is_convertible_v<Part, std::string_view>) {
        text.append(part) += ' ';
    } else if constexpr (std::is_integral_v<Part>) {
        spell_part(text, std::to_string(part));
    } else {
        for (const auto& each : part) spell_part(text, each);
    }
}

void append_record(Words& out, std::string_view prefix, const auto&... parts) {
    std::string text(prefix);
    (spell_part(text, parts), ...);
    text.pop_back();
    emit(out, Op::SourceExtension, text);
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

/// The records of a topic. The first one starts with their version, which is read already. Throws Unsupported
/// if that is another.
inline std::vector<Record> read_records(const Binary& binary, std::string_view prefix, const char* topic,
                                        std::uint32_t version) {
    std::vector<Record> records;
    for (const Instruction inst : head_of(binary)) {
        if (is_record(inst, prefix)) records.emplace_back(inst, prefix, topic);
    }
    if (const std::uint32_t found = records.empty() ? version : records[0].number(); found != version)
        throw Unsupported(std::string("the ") + topic + " records are of version " + std::to_string(found));
    return records;
}

}  // namespace whittle::spirv
