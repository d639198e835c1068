// Instructions that the specification defines by a formula, as lanewise steps.
#include "exec/compiler.hpp"

#include <cmath>

namespace whittle::exec {
namespace {

Index size_of(const Cells& cells) { return static_cast<Index>(cells.size()); }

/// The high half of an unsigned product.
std::uint64_t high_half(std::uint64_t a, std::uint64_t b, unsigned width) {
    if (width < 64) return a * b >> width;
    const std::uint64_t low = 0xFFFFFFFF;
    const std::uint64_t middle = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & low) * (b >> 32) + (middle & low)) >> 32);
}

}  // namespace

ir::Formulas<Cell> Compiler::formulas() {
    return {[this](Op op, std::initializer_list<Cell> args) { return apply(op, args); },
            [this](Cell like, double value) { return number(like, value); }};
}

Cells Compiler::each(Op op, const Cells& a, const Cells& b) { return formulas().each(op, a, b); }

/// Modf and Frexp: all the fractions, then all the whole parts or exponents.
Cells Compiler::split_float(Op op, Ref whole_type) {
    const Cells from = arg(0);
    Cells result = fresh(view_->type_of(args_[0]));
    for (const Cell cell : fresh(whole_type)) result.push_back(cell);
    const bool is_modf = op == Op::GlslModf || op == Op::GlslModfStruct;
    emit([=](Machine& machine) {
        machine.for_active([&](Index lane) {
            for (std::size_t i = 0; i < from.size(); ++i) {
                const double value = machine.real(from[i], lane);
                Poison why = machine.poison(from[i], lane);
                if (why == 0 && !is_modf && !std::isfinite(value)) why = machine.poison_here();
                double whole = 0;
                int exponent = 0;
                const double fraction = is_modf ? std::modf(value, &whole) : std::frexp(value, &exponent);
                machine.set(result[i], lane, encode_float(fraction, from[i].width), why);
                machine.set(result[from.size() + i], lane,
                            is_modf ? encode_float(whole, from[i].width)
                                    : static_cast<std::uint64_t>(std::int64_t{exponent}),
                            why);
            }
        });
    });
    return result;
}

/// All the low halves, then all the carries or high halves.
Cells Compiler::wide_arithmetic(Op op, Ref type) {
    const Cells a = arg(0);
    const Cells b = arg(1);
    Cells result = fresh(type);
    emit([=](Machine& machine) {
        machine.for_active([&](Index lane) {
            for (std::size_t i = 0; i < a.size(); ++i) {
                const std::uint64_t x = machine.get(a[i], lane);
                const std::uint64_t y = machine.get(b[i], lane);
                const std::uint64_t low = (op == Op::IAddCarry    ? x + y
                                           : op == Op::ISubBorrow ? x - y
                                                                  : x * y) &
                                          lane_mask(a[i].width);
                std::uint64_t high = high_half(x, y, a[i].width);
                if (op == Op::SMulExtended)
                    high -=
                        (machine.integer(a[i], lane) < 0 ? y : 0) + (machine.integer(b[i], lane) < 0 ? x : 0);
                if (op == Op::IAddCarry || op == Op::ISubBorrow)
                    high = (op == Op::IAddCarry ? low < x : x < y) ? 1 : 0;
                const Poison why = machine.poison(std::array{a[i], b[i]}, lane);
                machine.set(result[i], lane, low, why);
                machine.set(result[a.size() + i], lane, high, why);
            }
        });
    });
    return result;
}

std::optional<Cells> Compiler::compile_packing(Op op) {
    const std::string_view name = spirv::info(op).name;
    const bool packs = name.starts_with("GlslPack");
    if (!packs && !name.starts_with("GlslUnpack")) return std::nullopt;
    const Index bits = name.ends_with("x8") ? 8 : 16;
    const bool is_half = name.find("Half") != std::string_view::npos;
    const bool is_signed = name.find("Snorm") != std::string_view::npos;
    const Cell like{0, TypeKind::Float, 32};
    const Cell scale = number(like, static_cast<double>(lane_mask(is_signed ? bits - 1 : bits)));
    const Cell least = number(like, is_signed ? -1 : 0);
    const Cells from = arg(0);
    Cells result;
    Cell packed = word(0);
    for (Index at = 0; at < 32; at += bits) {
        if (packs) {
            Cell field = from[at / bits];
            if (is_half) {
                field = convert(Op::UConvert, convert(Op::FConvert, field, TypeKind::Float, 16),
                                TypeKind::Int, 32);
            } else {
                field = apply(Op::FMul, {apply(Op::GlslFClamp, {field, least, number(like, 1)}), scale});
                field = convert(Op::ConvertFToS, apply(Op::GlslRoundEven, {field}), TypeKind::Int, 32);
            }
            packed = apply(Op::BitFieldInsert, {packed, field, word(at), word(bits)});
            continue;
        }
        const Cell field =
            apply(is_signed ? Op::BitFieldSExtract : Op::BitFieldUExtract, {from[0], word(at), word(bits)});
        result.push_back(
            is_half ? convert(Op::FConvert, {field.slot, TypeKind::Float, 16}, TypeKind::Float, 32)
                    : apply(Op::GlslFMax,
                            {apply(Op::FDiv, {convert(Op::ConvertSToF, field, TypeKind::Float, 32), scale}),
                             least}));
    }
    return packs ? Cells{packed} : result;
}

/// SPV_AMD_shader_trinary_minmax numbers its minimums, maximums and medians from 1: float, unsigned, signed.
Cells Compiler::compile_trinary() {
    constexpr Op kLeast[] = {Op::GlslFMin, Op::GlslUMin, Op::GlslSMin};
    constexpr Op kGreatest[] = {Op::GlslFMax, Op::GlslUMax, Op::GlslSMax};
    const Index number = literal(1) - 1;
    if (shapes_.decorations.name(args_[0]) != "SPV_AMD_shader_trinary_minmax" || number >= 9)
        unsupported(Op::ExtInst);
    const Cells low = each(kLeast[number % 3], arg(2), arg(3));
    const Cells high = each(kGreatest[number % 3], arg(2), arg(3));
    if (number / 3 == 1) return each(kGreatest[number % 3], high, arg(4));
    if (number / 3 == 0) return each(kLeast[number % 3], low, arg(4));
    return each(kGreatest[number % 3], low, each(kLeast[number % 3], high, arg(4)));
}

/// The sum is exact, so it is an addition of wide numbers that saturates.
Cells Compiler::compile_integer_dot(Op op, Ref type) {
    const bool saturates = op == Op::SDotAccSat || op == Op::UDotAccSat || op == Op::SUDotAccSat;
    const bool is_signed = op != Op::UDot && op != Op::UDotAccSat;
    const unsigned width = shapes_.cells(type)[0].width;
    if (saturates && width == 64) unsupported(op);
    const unsigned wide = saturates || width == 64 ? 64 : 32;
    const auto extend = [&](Cell cell, bool with_sign) {
        return cell.width == wide
                   ? cell
                   : convert(with_sign ? Op::SConvert : Op::UConvert, cell, TypeKind::Int, wide);
    };
    const auto factors = [&](Index index, bool with_sign) {
        Cells lanes = arg(index);
        if (lanes.size() == 1) {
            const Cell packed = lanes[0];
            lanes.clear();
            for (Index at = 0; at < 32; at += 8)
                lanes.push_back(apply(with_sign ? Op::BitFieldSExtract : Op::BitFieldUExtract,
                                      {packed, word(at), word(8)}));
        }
        for (Cell& lane : lanes) lane = extend(lane, with_sign);
        return lanes;
    };
    const Cells first = factors(0, is_signed);
    Cell sum = saturates ? extend(arg(2)[0], is_signed) : constant(TypeKind::Int, wide, 0);
    for (const Cell product : each(Op::IMul, first, factors(1, op == Op::SDot || op == Op::SDotAccSat)))
        sum = apply(Op::IAdd, {sum, product});
    if (saturates) {
        const std::uint64_t most = lane_mask(is_signed ? width - 1 : width);
        sum = apply(is_signed ? Op::GlslSMin : Op::GlslUMin, {sum, constant(TypeKind::Int, wide, most)});
        if (is_signed) sum = apply(Op::GlslSMax, {sum, constant(TypeKind::Int, wide, ~most)});
    }
    return {width == wide ? sum : convert(Op::UConvert, sum, TypeKind::Int, width)};
}

/// SPV_VALVE_mixed_float_dot_product: summed in 32 bits, from left to right, with the accumulator last.
Cells Compiler::compile_mixed_dot(Ref type) {
    const auto as = [&](Cell cell, unsigned width) {
        return cell.width == width ? cell : convert(Op::FConvert, cell, TypeKind::Float, width);
    };
    const Cells a = arg(0);
    const Cells b = arg(1);
    Cells terms;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const Cell left = as(a[i], 32);
        terms.push_back(apply(Op::FMul, {left, as(b[i], 32)}));
    }
    terms.push_back(as(arg(2)[0], 32));
    Cell sum = terms[0];
    for (const Cell term : std::span(terms).subspan(1)) sum = apply(Op::FAdd, {sum, term});
    return {as(sum, shapes_.cells(type)[0].width)};
}

std::optional<Cells> Compiler::compile_formula(Op op, Ref type) {
    const auto rows = [&](Index index) { return module_.type(view_->type(args_[index]).element).count; };
    switch (op) {
    case Op::GlslModfStruct:
    case Op::GlslFrexpStruct: return split_float(op, module_.element_type(type, 1));
    case Op::GlslModf:
    case Op::GlslFrexp: {
        const Cells parts = split_float(op, view_->type(args_[1]).element);
        const auto middle = parts.begin() + size_of(parts) / 2;
        store(args_[1], {middle, parts.end()});
        return Cells(parts.begin(), middle);
    }
    case Op::IAddCarry:
    case Op::ISubBorrow:
    case Op::UMulExtended:
    case Op::SMulExtended: return wide_arithmetic(op, type);
    case Op::GlslPackDouble2x32:
    case Op::GlslUnpackDouble2x32: return compile_bitcast(type);
    case Op::SDot:
    case Op::UDot:
    case Op::SUDot:
    case Op::SDotAccSat:
    case Op::UDotAccSat:
    case Op::SUDotAccSat: return compile_integer_dot(op, type);
    default: break;
    }
    if (std::string_view(spirv::info(op).name).starts_with("FDot")) return compile_mixed_dot(type);
    const auto operand = [&](Index index) {
        if (op != Op::GlslRefract || index != 2) return arg(index);
        return Cells{convert(Op::FConvert, arg(2)[0], TypeKind::Float, arg(0)[0].width)};
    };
    const std::optional<Cells> result = formulas().expand(op, operand, rows);
    return result ? result : compile_packing(op);
}

}  // namespace whittle::exec
