#include "spirv/fingerprint.hpp"

#include "spirv/edit.hpp"
#include "spirv/operands.hpp"
#include "support/error.hpp"

#include <unordered_map>

namespace whittle::spirv {

std::uint64_t fingerprint(const Binary& binary) {
    std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a, of words
    const auto add = [&](std::uint64_t word) { hash = (hash ^ word) * 0x100000001B3; };
    std::unordered_map<std::uint32_t, std::size_t> numbers;
    std::vector<std::uint8_t> is_id;
    const Words stripped = strip_debug_info(binary);
    for (const Instruction inst : Binary(stripped)) {
        add(inst.words[0]);
        try {
            mark_id_operands(inst, is_id);
        } catch (const Unsupported&) {
            continue;
        }
        const std::size_t first_operand =
            1U + (info(inst.op).has_type ? 1U : 0U) + (info(inst.op).has_result ? 1U : 0U);
        // The words of a switch's cases are not told apart.
        const std::size_t end = inst.op == Op::Switch ? 3 : inst.words.size();
        for (std::size_t i = 1; i < end; ++i) {
            const std::uint32_t word = inst.word(i);
            add(i < first_operand || is_id[i] != 0 ? numbers.emplace(word, numbers.size()).first->second
                                                   : word);
        }
    }
    return hash;
}

}  // namespace whittle::spirv
