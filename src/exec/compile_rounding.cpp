// Probe::Rounding: the floats that Vulkan lets a device choose, by "Precision and Operation of SPIR-V
// Instructions". The operands of a function are moved as well as its result, since it may have edges within.
#include "exec/compiler.hpp"

#include <cmath>

namespace whittle::exec {
namespace {

/// RelaxedPrecision has 10 bits of fraction in place of 23.
constexpr double kRelaxedUnits = 0x1p13;
constexpr double kFunctionUnits = 4;
/// A sampler snaps coordinates to 1/256 of a texel, and generated images are 64 texels wide.
constexpr double kCoordinateError = 0x1p-14;

bool is_exact(Op op) {
    switch (op) {
    case Op::FNegate:
    case Op::GlslFAbs:
    case Op::GlslFSign:
    case Op::GlslFloor:
    case Op::GlslCeil:
    case Op::GlslTrunc:
    case Op::GlslRoundEven:
    case Op::GlslStep:
    case Op::GlslFMin:
    case Op::GlslFMax:
    case Op::GlslFClamp:
    case Op::GlslNMin:
    case Op::GlslNMax:
    case Op::GlslNClamp:
    case Op::GlslUnpackHalf2x16:
    case Op::GlslPackDouble2x32:
    case Op::GlslUnpackDouble2x32:
    case Op::Transpose: return true;
    default: return false;
    }
}

bool is_correctly_rounded(Op op) {
    return op == Op::FAdd || op == Op::FSub || op == Op::FMul || op == Op::VectorTimesScalar ||
           op == Op::MatrixTimesScalar || op == Op::OuterProduct;
}

/// Where an addition or a product needs no rounding, a device has nothing to choose, so a run that moves
/// results gives `moved` the value of `plain` back. `b` may be a scalar.
std::function<void(Machine&)> keep_unrounded(Op op, const Cells& a, const Cells& b, const Cells& plain,
                                             const Cells& moved) {
    return [=](Machine& machine) {
        for (std::size_t i = 0; i < plain.size() && machine.options.rounding != 0; ++i) {
            machine.for_active([&](Index lane) {
                const double x = machine.real(a[i], lane);
                const double y = machine.real(b[i % b.size()], lane);
                if (machine.real(plain[i], lane) == (op == Op::FAdd ? x + y : op == Op::FSub ? x - y : x * y))
                    machine.set(moved[i], lane, machine.get(plain[i], lane), machine.poison(plain[i], lane));
            });
        }
    };
}

double absolute_error(Op op) {
    if (op == Op::GlslSin || op == Op::GlslCos || op == Op::GlslTan) return 0x1p-11;
    return op == Op::GlslLog || op == Op::GlslLog2 ? 0x1p-21 : 0;
}

}  // namespace

Compiler::Blur Compiler::leeway(Index index) {
    const ir::Inst& inst = (*function_)[index];
    const spirv::OpInfo& info = spirv::info(inst.op);
    const std::string_view name = info.name;
    if (inst.op == Op::FConvert)
        return {module_.type(inst.type).width > view_->type(args_[0]).width ? 0.0 : 1.0};
    if (is_correctly_rounded(inst.op)) return {inst.attrs.has(ir::Attrs::kNoContraction) ? 0.0 : 1.0};
    if (info.group == spirv::OpClass::Image && (name.ends_with("Lod") || name.ends_with("Gather")))
        return {1, kCoordinateError};
    const bool computes = info.group == spirv::OpClass::Arithmetic || info.group == spirv::OpClass::Glsl ||
                          info.group == spirv::OpClass::Derivative || inst.op == Op::GroupNonUniformFAdd ||
                          inst.op == Op::GroupNonUniformFMul || inst.op == Op::AtomicFAddEXT ||
                          name.starts_with("FDot");
    return {computes && !is_exact(inst.op) ? kFunctionUnits : 0};
}

/// Equal values move equally. Some runs go beyond the error, so that few find each edge that lies within it.
Cells Compiler::blur(Cells values, Blur error) {
    for (Cell& cell : values) {
        if (cell.kind != TypeKind::Float) continue;
        const Cell from = std::exchange(cell, fresh(cell.kind, cell.width));
        const double unit = cell.width == 16 ? 0x1p-10 : cell.width == 32 ? 0x1p-23 : 0x1p-52;
        emit([=, to = cell](Machine& machine) {
            const std::uint32_t seed = machine.options.rounding;
            if (seed == 0) return machine.fill(to, 0, machine.poison_here());
            machine.for_active([&](Index lane) {
                const std::uint64_t hash =
                    ir::mix(ir::mix(ir::mix(seed, to.slot), machine.get(from, lane)), 1);
                const double share = (static_cast<double>(hash % 2049) / 1024 - 1) * (1 + seed % 4);
                const double value = machine.real(from, lane);
                const double moved = value + share * (std::abs(value) * unit * error.units + error.absolute);
                machine.set(to, lane, encode_float(std::isfinite(value) ? moved : value, to.width),
                            machine.poison(from, lane));
            });
        });
    }
    return values;
}

void Compiler::compile_with_leeway(Index index) {
    const ir::Inst& inst = (*function_)[index];
    const Blur own = leeway(index);
    if (own.units != 0 && is_correctly_rounded(inst.op) && inst.op != Op::OuterProduct &&
        !inst.attrs.has(ir::Attrs::kRelaxed) && shapes_.cells(inst.type)[0].width <= 32) {
        compile_instruction(index);
        Cells& result = frame_->values[index].cells;
        const Cells plain = std::exchange(result, blur(result, own));
        return emit(keep_unrounded(inst.op, arg(0), arg(1), plain, result));
    }
    operand_blur_ = own;
    compile_instruction(index);
    const double units = std::exchange(operand_blur_, {}).units;
    const Blur error{inst.attrs.has(ir::Attrs::kRelaxed) ? kRelaxedUnits : units, absolute_error(inst.op)};
    Value& result = frame_->values[index];
    if (error.units != 0) result.cells = blur(result.cells, error);
}

}  // namespace whittle::exec
