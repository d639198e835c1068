#include "prove/encoding.hpp"

#include "ir/read.hpp"
#include "prove/narrow.hpp"
#include "spirv/host_program.hpp"
#include "spirv/operations.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace whittle::prove {
namespace {

using spirv::Op;

ir::Module read(const check::Shader& shader) {
    ir::ReadOptions options;
    options.is_literal = options.keeps_specialization = true;
    return ir::read(spirv::Binary(shader.words), options);
}

std::uint8_t flags_in(const ir::Module& module) {
    std::uint8_t flags = 0;
    for (const ir::Function& function : module.functions) {
        for (const ir::Inst& inst : function.code) flags |= inst.attrs.flags;
    }
    return flags;
}

bool has(const ir::Module& module, Op op) {
    return std::ranges::any_of(module.functions, [&](const ir::Function& function) {
        return std::ranges::count(function.code, op, &ir::Inst::op) != 0;
    });
}

/// Puts what the host computes for --hoist in place of the reads of its block.
void derive_block(Terms& terms, Memory& memory, const check::Shader& shader, Behaviour& behaviour) {
    const spirv::HostDuties duties = spirv::read_host_duties(spirv::Binary(shader.words));
    if (!duties.block) return;
    const auto word_at = [&](spirv::DescriptorPlace place, std::uint32_t offset) {
        const Region& region = memory.region(
            place == spirv::kPushPlace ? push_constants() : binding_region(place.set, place.binding));
        return memory.read({}, {&region, terms.constant(32, 0), terms.constant(64, offset / 4)}, kTrue).value;
    };
    Cells steps;
    for (const spirv::HostStep& step : duties.program.steps) {
        Cells args;
        for (std::size_t i = 0; i < step.args.size() && !step.is_leaf(); ++i)
            args.push_back(steps.at(step.args[i]));
        const bool is_logical = step.op >= Op::LogicalEqual && step.op <= Op::LogicalNot;
        for (std::size_t i = 0; i < (is_logical ? args.size() : step.op == Op::Select ? 1 : 0); ++i)
            args[i] = defined(terms, terms.nonzero(args[i].value));
        Cell result;
        if (step.is_leaf()) {
            result =
                defined(terms, step.op == Op::Constant ? terms.constant(32, step.args[0])
                               : step.op == Op::Load   ? word_at(step.place(), step.args[2])
                                                       : terms.unknown(group_count_name(step.args[0]), 32));
        } else if (spirv::has_trait(step.op, spirv::Operation::kPair)) {
            result = {high_half(terms, args[0].value, args[1].value, step.op == Op::SMulExtended),
                      terms.spread(any_undefined(terms, args), 32)};
        } else if (spirv::find_operation(step.op) != nullptr) {
            result =
                apply(terms, step.op,
                      is_logical || spirv::has_trait(step.op, spirv::Operation::kComparison) ? 1 : 32, args);
        } else {
            result = undefined(terms, 32);
        }
        steps.push_back({terms.resize(result.value, 32), terms.resize(result.undefined, 32, true)});
    }
    Substitution derived(terms, true);
    for (std::uint32_t i = 0; i < duties.program.results.size(); ++i) {
        const Term word = word_at(*duties.block, 4 * i);
        const Cell cell = steps.at(duties.program.results[i]);
        derived.replace(word, terms.choose(any_undefined(terms, {&cell, 1}), word, cell.value));
    }
    transform(behaviour, std::ref(derived));
}

}  // namespace

Pair::Pair(const check::Shader& a, const check::Shader& b) : shaders{&a, &b}, modules{read(a), read(b)} {
    const std::uint8_t first = flags_in(modules[0]);
    const std::uint8_t second = flags_in(modules[1]);
    if ((second & ~first & ir::Attrs::kRelaxed) != 0)
        throw Unsupported("only the second shader has mediump values");
    // It does no harm to be more precise.
    float_flags = (second & ir::Attrs::kRelaxed) | (first & ir::Attrs::kNoContraction);
    has_loops = has(modules[0], Op::Loop) || has(modules[1], Op::Loop);
    has_barriers = has(modules[0], Op::ControlBarrier) || has(modules[1], Op::ControlBarrier);
}

std::string Pair::entry_name(std::size_t side, std::size_t entry) const {
    return reinterpret_cast<const char*>(&modules[side].words[modules[side].entry_points[entry].name.first]);
}

Encoding::Encoding(Pair& pair, Reading reading, Overlap overlap, Budget& budget)
    : terms(budget), memory(terms, overlap) {
    reading.float_flags = pair.float_flags;
    declare_bindings(pair.modules[0], memory, false);
    declare_bindings(pair.modules[1], memory, true);
    a = Interpreter(terms, memory, pair.modules[0], reading)
            .run(pair.modules[0].entry_points[pair.entries[0]]);
    derive_block(terms, memory, *pair.shaders[0], a);
    reading.is_second = true;
    reading.assumptions = assumptions_of(terms, a);
    b = Interpreter(terms, memory, pair.modules[1], reading)
            .run(pair.modules[1].entry_points[pair.entries[1]]);
    derive_block(terms, memory, *pair.shaders[1], b);
    a.bounds.insert(a.bounds.end(), b.bounds.begin(), b.bounds.end());
    narrowed = narrow_inputs(terms, a, b);
}

}  // namespace whittle::prove
