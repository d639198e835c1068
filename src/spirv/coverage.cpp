#include "spirv/coverage.hpp"

#include "spirv/record.hpp"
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
    for (const Instruction inst : head_of(binary)) {
        if (declares_coverage(inst) || built_in_word(inst, kCoverageMask) != 0) return true;
    }
    return false;
}

bool is_emulation_record(const Instruction& inst) { return is_record(inst, kPrefix); }

Emulation read_emulation(const Binary& binary) {
    for (const Instruction inst : head_of(binary)) {
        if (!is_emulation_record(inst)) continue;
        for (std::size_t i = 1; i < std::size(kRecords); ++i) {
            if (inst.string(1).substr(kPrefix.size()) == kRecords[i]) return static_cast<Emulation>(i);
        }
        throw Unsupported("its coverage mask was emulated by a later whittle");
    }
    return Emulation::None;
}

void append_emulation_record(Words& out, Emulation emulation) {
    append_record(out, kPrefix, kRecords[static_cast<std::size_t>(emulation)]);
}

}  // namespace whittle::spirv
