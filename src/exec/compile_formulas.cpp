// Instructions that the specification defines by a formula, as lanewise steps. Sums run left to right, as in
// ir/fold_formula.cpp.
#include "exec/compiler.hpp"

#include <cmath>

namespace whittle::exec {
namespace {

Cells transposed(const Cells& matrix, Index rows) {
    Cells result;
    for (Index row = 0; row < rows; ++row) {
        for (std::size_t at = row; at < matrix.size(); at += rows) result.push_back(matrix[at]);
    }
    return result;
}

Index size_of(const Cells& cells) { return static_cast<Index>(cells.size()); }

/// The high half of an unsigned product.
std::uint64_t high_half(std::uint64_t a, std::uint64_t b, unsigned width) {
    if (width < 64) return a * b >> width;
    const std::uint64_t low = 0xFFFFFFFF;
    const std::uint64_t middle = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & low) * (b >> 32) + (middle & low)) >> 32);
}

}  // namespace

Cell Compiler::dot(const Cells& a, const Cells& b) {
    Cell sum = apply(Op::FMul, {a[0], b[0]});
    for (std::size_t i = 1; i < a.size(); ++i) sum = apply(Op::FAdd, {sum, apply(Op::FMul, {a[i], b[i]})});
    return sum;
}

/// Of matrices in column order.
Cells Compiler::product(const Cells& a, Index a_rows, const Cells& b, Index b_rows) {
    const Cells rows = transposed(a, a_rows);
    Cells result;
    for (auto column = b.begin(); column != b.end(); column += b_rows) {
        for (auto row = rows.begin(); row != rows.end(); row += b_rows) {
            result.push_back(dot({row, row + b_rows}, {column, column + b_rows}));
        }
    }
    return result;
}

/// `b` may be a scalar.
Cells Compiler::each(Op op, const Cells& a, const Cells& b) {
    Cells result;
    for (std::size_t i = 0; i < a.size(); ++i) result.push_back(apply(op, {a[i], b[b.size() == 1 ? 0 : i]}));
    return result;
}

Cell Compiler::cofactor(const Cells& matrix, Index size, Index column, Index row) {
    Cells minor;
    for (Index i = 0; i < matrix.size(); ++i) {
        if (i / size != column && i % size != row) minor.push_back(matrix[i]);
    }
    const Cell value = determinant(minor, size - 1);
    return (column + row) % 2 == 0 ? value : apply(Op::FNegate, {value});
}

Cell Compiler::determinant(const Cells& matrix, Index size) {
    if (size == 1) return matrix[0];
    Cells cofactors;
    for (Index row = 0; row < size; ++row) cofactors.push_back(cofactor(matrix, size, 0, row));
    return dot(cofactors, matrix);
}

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

std::optional<Cells> Compiler::compile_geometry(Op op) {
    const auto length = [&](const Cells& v) { return Cells{apply(Op::GlslSqrt, {dot(v, v)})}; };
    Cells result;
    switch (op) {
    case Op::Dot: return Cells{dot(arg(0), arg(1))};
    case Op::GlslLength: return length(arg(0));
    case Op::GlslDistance: return length(each(Op::FSub, arg(0), arg(1)));
    case Op::GlslNormalize: return each(Op::FDiv, arg(0), length(arg(0)));
    case Op::GlslCross:
        for (std::size_t i = 0; i < 3; ++i) {
            const Cell first = apply(Op::FMul, {arg(0)[(i + 1) % 3], arg(1)[(i + 2) % 3]});
            result.push_back(
                apply(Op::FSub, {first, apply(Op::FMul, {arg(1)[(i + 1) % 3], arg(0)[(i + 2) % 3]})}));
        }
        return result;
    case Op::GlslFaceForward: {
        const Cell facing = apply(Op::FOrdLessThan, {dot(arg(2), arg(1)), number(arg(0)[0], 0)});
        for (const Cell lane : arg(0))
            result.push_back(apply(Op::Select, {facing, lane, apply(Op::FNegate, {lane})}));
        return result;
    }
    case Op::GlslReflect:
        return each(Op::FSub, arg(0),
                    each(Op::FMul, arg(1), {apply(Op::FMul, {dot(arg(1), arg(0)), number(arg(0)[0], 2)})}));
    case Op::GlslRefract: {
        const Cell cosine = dot(arg(1), arg(0));
        const Cell one = number(cosine, 1);
        const Cell eta = convert(Op::FConvert, arg(2)[0], TypeKind::Float, cosine.width);
        const Cell sine_squared = apply(Op::FSub, {one, apply(Op::FMul, {cosine, cosine})});
        const Cell k = apply(Op::FSub, {one, apply(Op::FMul, {apply(Op::FMul, {eta, eta}), sine_squared})});
        const Cell bend = apply(Op::FAdd, {apply(Op::FMul, {eta, cosine}), apply(Op::GlslSqrt, {k})});
        const Cell reflects = apply(Op::FOrdLessThan, {k, number(k, 0)});
        const Cells straight = each(Op::FMul, arg(0), {eta});
        for (const Cell lane : each(Op::FSub, straight, each(Op::FMul, arg(1), {bend}))) {
            result.push_back(apply(Op::Select, {reflects, number(k, 0), lane}));
        }
        return result;
    }
    default: return std::nullopt;
    }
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

std::optional<Cells> Compiler::compile_formula(Op op, Ref type) {
    const auto rows = [&](Index index) { return module_.type(view_->type(args_[index]).element).count; };
    switch (op) {
    case Op::Transpose: return transposed(arg(0), rows(0));
    case Op::MatrixTimesScalar: return each(Op::FMul, arg(0), arg(1));
    case Op::MatrixTimesVector: return product(arg(0), rows(0), arg(1), size_of(arg(1)));
    case Op::VectorTimesMatrix: return product(arg(0), 1, arg(1), rows(1));
    case Op::MatrixTimesMatrix: return product(arg(0), rows(0), arg(1), rows(1));
    case Op::OuterProduct: return product(arg(0), size_of(arg(0)), arg(1), 1);
    case Op::GlslDeterminant: return Cells{determinant(arg(0), rows(0))};
    case Op::GlslMatrixInverse: {
        Cells adjugate;
        for (Index i = 0; i < rows(0) * rows(0); ++i)
            adjugate.push_back(cofactor(arg(0), rows(0), i % rows(0), i / rows(0)));
        return each(Op::FDiv, adjugate, {determinant(arg(0), rows(0))});
    }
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
    default: break;
    }
    const std::optional<Cells> result = compile_geometry(op);
    return result ? result : compile_packing(op);
}

}  // namespace whittle::exec
