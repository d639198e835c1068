#include "hoist/c_source.hpp"

#include "hoist/operations.hpp"
#include "support/error.hpp"

namespace whittle::hoist {
namespace {

std::string expression(const spirv::HostStep& step, const BlockNames& blocks) {
    if (step.op == spirv::Op::Constant) return std::to_string(step.args[0]) + 'u';
    if (step.op == spirv::Op::FunctionParameter) return std::string("groups_") + "xyz"[step.args[0]];
    if (step.op == spirv::Op::Load) {
        const auto block = blocks.find(step.place());
        if (block == blocks.end()) throw Error("the host program reads a block that the module lacks");
        return "whittle_word(" + block->second + ", " + std::to_string(step.args[2]) + ')';
    }
    const spirv::Operation& operation = operation_of(step);
    std::string text;
    for (std::size_t i = 0; i < operation.c.size(); ++i) {
        const char kind = operation.c[i];
        if ((kind != '$' && kind != '%' && kind != '#') || operation.c[i + 1] == ' ') {
            text += kind;
            continue;
        }
        const std::string name =
            's' + std::to_string(step.args[static_cast<std::size_t>(operation.c[++i] - '0')]);
        text += kind == '$' ? name : kind == '%' ? "(int32_t)" + name : "whittle_float(" + name + ')';
    }
    return operation.has(spirv::Operation::kFloat) ? "whittle_bits(" + text + ')' : text;
}

}  // namespace

std::string_view c_prelude() {
    return R"(#ifndef WHITTLE_HOST_PRELUDE_1
#define WHITTLE_HOST_PRELUDE_1
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#if defined(__cplusplus)
#define WHITTLE_STATIC_ASSERT(name, condition) static_assert(condition, #name)
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define WHITTLE_STATIC_ASSERT(name, condition) _Static_assert(condition, #name)
#else
#define WHITTLE_STATIC_ASSERT(name, condition) typedef char name[(condition) ? 1 : -1]
#endif

static inline uint32_t whittle_word(const void *block, size_t offset) {
    uint32_t word;
    memcpy(&word, (const char *)block + offset, 4);
    return word;
}
static inline float whittle_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, 4);
    return value;
}
/* The volatile rounds each result, so that no compiler fuses two operations. */
static inline uint32_t whittle_bits(float value) {
    volatile float rounded = value;
    value = rounded;
    return whittle_word(&value, 0);
}
static inline uint32_t whittle_count(uint32_t word) {
    uint32_t count = 0;
    for (; word != 0; word &= word - 1) ++count;
    return count;
}
static inline uint32_t whittle_top(uint32_t word) {
    uint32_t top = ~0u;
    for (; word != 0; word >>= 1) ++top;
    return top;
}
static inline uint32_t whittle_reverse(uint32_t word) {
    uint32_t result = 0, bit;
    for (bit = 0; bit < 32; ++bit) result = result << 1 | (word >> bit & 1u);
    return result;
}
#endif
)";
}

std::string c_statements(const spirv::HostProgram& program, const BlockNames& blocks) {
    std::string text;
    for (std::size_t i = 0; i < program.steps.size(); ++i) {
        spirv::HostStep step = program.steps[i];
        // Compilers warn of `s1 == s1`.
        if (!step.is_leaf() && step.args.size() == 2 && step.args[0] == step.args[1]) {
            const std::size_t copy = program.steps.size() + i;
            text += "    uint32_t s" + std::to_string(copy) + " = s" + std::to_string(step.args[0]) + ";\n";
            step.args[1] = static_cast<std::uint32_t>(copy);
        }
        text += "    uint32_t s" + std::to_string(i) + " = " + expression(step, blocks) + ";\n";
    }
    return text;
}

}  // namespace whittle::hoist
