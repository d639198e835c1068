// The executor's vector loops against the one definition of each operation.
#include "check/random.hpp"
#include "exec/machine.hpp"
#include "spirv/evaluate.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace whittle::exec {
namespace {

constexpr Index kLanes = 4096;

/// Any bits, or a float with few of them, since sums of those land on ties.
std::uint64_t some_float(check::Random& random, unsigned width) {
    const std::uint64_t bits = random.percent(20)   ? random.edge(width)
                               : random.percent(20) ? random.below(34)
                                                    : random.bits64();
    if (random.percent(50)) return bits & lane_mask(width);
    const double size = std::ldexp(random.below(4096), static_cast<int>(random.below(36)) - 30);
    return encode_float(random.percent(50) ? size : -size, width);
}

void expect_definition(Op op, std::size_t operands, std::uint8_t width) {
    Code code;
    code.slots = 4;
    const RunOptions options;
    Machine machine(code, {}, options, kLanes);
    const Cell out{3, TypeKind::Float, width};
    Cells args;
    for (Index i = 0; i < operands; ++i) args.push_back({i, TypeKind::Float, width});
    check::Random random(width);
    for (int round = 0; round < 4; ++round) {
        machine.reset();
        for (const Cell arg : args)
            machine.for_active([&](Index lane) { machine.set(arg, lane, some_float(random, width)); });
        lanewise_step(op, out, args)(machine);
        for (Index lane = 0; lane < kLanes; ++lane) {
            spirv::Scalars values;
            for (std::size_t i = 0; i < operands; ++i) values[i] = {machine.get(args[i], lane), width};
            const std::optional<std::uint64_t> expected =
                spirv::evaluate(op, width, values, spirv::Certainty::Chosen);
            ASSERT_EQ(machine.poison(out, lane) == 0, expected.has_value());
            if (!expected ||
                (std::isnan(decode_float(*expected, width)) && std::isnan(machine.real(out, lane))))
                continue;
            ASSERT_EQ(machine.get(out, lane), *expected) << spirv::info(op).name << " of " << values[0].bits
                                                         << ", " << values[1].bits << ", " << values[2].bits;
        }
    }
}

TEST(Lanes, TheFirstOfTwoNansIsPassedOn) {
    Code code;
    code.slots = 3;
    const RunOptions options;
    Machine machine(code, {}, options, 1);
    const Cells cells{{0, TypeKind::Float, 32}, {1, TypeKind::Float, 32}, {2, TypeKind::Float, 32}};
    for (const Op op : {Op::FAdd, Op::FSub, Op::FMul, Op::FDiv}) {
        machine.reset();
        machine.set(cells[0], 0, 0x7FC00001);
        machine.set(cells[1], 0, 0xFFC00002);
        lanewise_step(op, cells[2], std::span(cells).first(2))(machine);
        EXPECT_EQ(machine.get(cells[2], 0), 0x7FC00001U);
        EXPECT_EQ(spirv::compute(op, 32, {{{0x7FC00001, 32}, {0xFFC00002, 32}}}).bits, 0x7FC00001U);
    }
}

TEST(Lanes, EveryRowGivesTheSameInALoop) {
    for (const std::uint8_t width : std::array<std::uint8_t, 2>{16, 32}) {
        for (const spirv::Operation& row : spirv::kOperations) {
            const std::size_t operands = spirv::info(row.op).operand_count;
            if (operands <= 3) expect_definition(row.op, operands, width);
        }
    }
}

}  // namespace
}  // namespace whittle::exec
