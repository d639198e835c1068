// Walks over a module's instructions that need no index.
#pragma once

#include "spirv/binary.hpp"

#include <map>

namespace whittle::spirv {

using Id = std::uint32_t;

struct Section {
    Binary::Iterator first, last;

    Binary::Iterator begin() const { return first; }
    Binary::Iterator end() const { return last; }
};

/// The instructions from the first OpFunction on.
inline Section code_of(const Binary& binary) {
    Binary::Iterator at = binary.begin();
    while (at != binary.end() && (*at).op != Op::Function) ++at;
    return {at, binary.end()};
}

/// The instructions before those.
inline Section head_of(const Binary& binary) { return {binary.begin(), code_of(binary).first}; }

inline std::vector<Instruction> find_all(const Binary& binary, Op op) {
    std::vector<Instruction> found;
    for (const Instruction inst : binary) {
        if (inst.op == op) found.push_back(inst);
    }
    return found;
}

/// The ids of the parameters, by function.
inline std::map<Id, Words> parameters_of(const Binary& binary) {
    std::map<Id, Words> parameters;
    Id function = 0;
    for (const Instruction inst : binary) {
        if (inst.op == Op::Function) function = inst.word(2);
        if (inst.op == Op::FunctionParameter) parameters[function].push_back(inst.word(2));
    }
    return parameters;
}

inline WordSpan interface_of(const Instruction& entry_point) {
    return entry_point.words.subspan(3 + string_words(entry_point.string(3)));
}

/// Whether its result points into what its first operand points to.
inline bool derives_pointer(const Instruction& inst) {
    return inst.op == Op::AccessChain || inst.op == Op::InBoundsAccessChain || inst.op == Op::CopyObject;
}

}  // namespace whittle::spirv
