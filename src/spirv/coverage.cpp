#include "spirv/coverage.hpp"

#include "support/error.hpp"

namespace whittle::spirv {
namespace {

constexpr std::string_view kPrefix = "whittle.coverage ";
/// By Emulation.
constexpr std::string_view kRecords[] = {"", "1 pixel", "1 sample", "1 rate"};

}  // namespace

bool declares_coverage(const Instruction& inst) {
    if (inst.op == Op::Capability) return Capability{inst.word(1)} == kCoverageCapability;
    return inst.op == Op::Extension && inst.string(1) == kCoverageExtension;
}

std::size_t built_in_word(const Instruction& inst, BuiltIn which) {
    const std::size_t at = inst.op == Op::Decorate ? 3 : inst.op == Op::MemberDecorate ? 4 : 0;
    const bool matches = at != 0 && inst.words.size() == at + 1 &&
                         Decoration{inst.words[at - 1]} == Decoration::BuiltIn &&
                         BuiltIn{inst.words[at]} == which;
    return matches ? at : 0;
}

bool mentions_coverage(const Binary& binary) {
    for (const Instruction inst : binary) {
        if (inst.op == Op::Function) break;
        if (declares_coverage(inst) || built_in_word(inst, kCoverageMask) != 0) return true;
    }
    return false;
}

bool is_emulation_record(const Instruction& inst) {
    return inst.op == Op::SourceExtension && inst.string(1).starts_with(kPrefix);
}

Emulation read_emulation(const Binary& binary) {
    for (const Instruction inst : binary) {
        if (inst.op == Op::Function) break;
        if (!is_emulation_record(inst)) continue;
        for (std::size_t i = 1; i < std::size(kRecords); ++i) {
            if (inst.string(1).substr(kPrefix.size()) == kRecords[i]) return static_cast<Emulation>(i);
        }
        throw Unsupported("its coverage mask was emulated by a later whittle");
    }
    return Emulation::None;
}

void append_emulation_record(Words& out, Emulation emulation) {
    Words operands;
    append_string(operands, std::string(kPrefix).append(kRecords[static_cast<std::size_t>(emulation)]));
    append_instruction(out, Op::SourceExtension, operands);
}

}  // namespace whittle::spirv
