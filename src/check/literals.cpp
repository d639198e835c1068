#include "check/literals.hpp"

#include "spirv/declarations.hpp"
#include "support/number.hpp"

#include <algorithm>
#include <cmath>

namespace whittle::check {
namespace {

template <class T>
void make_unique(std::vector<T>& values) {
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace

void add_literals(spirv::WordSpan words, Literals& literals) {
    using spirv::Op;
    const spirv::Binary binary(words);
    const spirv::Declarations declared(binary);
    for (const spirv::Instruction inst : binary) {
        // Of a 64-bit selector this takes halves and labels, which do no harm.
        for (std::size_t i = 3; inst.op == Op::Switch && i < inst.words.size(); i += 2)
            literals.integers.push_back(inst.word(i));
        if (inst.op != Op::Constant) continue;
        const std::uint64_t bits =
            inst.word(3) | (inst.words.size() > 4 ? std::uint64_t{inst.word(4)} << 32 : 0);
        const spirv::Instruction& type = declared.definition(inst.word(1));
        if (type.op != Op::TypeFloat) {
            literals.integers.push_back(bits);
        } else if (const double value = decode_float(bits, type.word(2));
                   value == 0 || (std::abs(value) > 0x1p-14 && std::abs(value) < 0x1p15)) {
            literals.reals.push_back(value);
        }
    }
    make_unique(literals.integers);
    make_unique(literals.reals);
}

}  // namespace whittle::check
