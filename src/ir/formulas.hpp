// The instructions that the specification defines by a formula, as lanewise steps on any kind of scalar. Sums
// run left to right, as in fold_formula.cpp. The executor and --hoist share them, so they agree bit for bit.
#pragma once

#include "ir/inst.hpp"

#include <functional>
#include <optional>
#include <vector>

namespace whittle::ir {

template <class Cell>
struct Formulas {
    /// A scalar, a vector, or a matrix in column order.
    using Cells = std::vector<Cell>;

    std::function<Cell(Op, std::initializer_list<Cell>)> apply;
    /// A float as wide as another.
    std::function<Cell(Cell, double)> number;
    /// An integer as wide as another. Only `compound` needs it.
    std::function<Cell(Cell, std::uint64_t)> whole{};

    /// The formula of a row in spirv/operations.inc, if it has one. `width` is that of the first operand.
    std::optional<Cell> compound(Op op, std::span<const Cell> args, unsigned width) const {
        const auto arg = [&](std::size_t i) -> const Cell& { return args[std::min(i, args.size() - 1)]; };
        const Cell &A = arg(0), &B = arg(1), &C = arg(2), &D = arg(3);
        const auto integer = [&](std::uint64_t bits) { return whole(A, bits); };
        const auto real = [&](double value) { return number(A, value); };
        switch (op) {
#define PRIMITIVE(...)
#define COMPOUND(name, traits, steps, formula, ...) \
    case Op::name:                                  \
        return formula;
#define F(name, ...) apply(Op::name, {__VA_ARGS__})
#include "spirv/operations.inc"
        default: return std::nullopt;
        }
    }

    /// `b` may be a scalar.
    Cells each(Op op, const Cells& a, const Cells& b) const {
        Cells result;
        for (std::size_t i = 0; i < a.size(); ++i)
            result.push_back(apply(op, {a[i], b[b.size() == 1 ? 0 : i]}));
        return result;
    }

    /// `arg` gives an operand, and `rows` the rows of one that is a matrix. Refract's operands must be
    /// equally wide. Nothing, if `op` is not one of these.
    std::optional<Cells> expand(Op op, const std::function<Cells(Index)>& arg,
                                const std::function<Index(Index)>& rows) const {
        switch (op) {
        case Op::Transpose: return transposed(arg(0), rows(0));
        case Op::MatrixTimesScalar: return each(Op::FMul, arg(0), arg(1));
        case Op::MatrixTimesVector: return product(arg(0), rows(0), arg(1), size_of(arg(1)));
        case Op::VectorTimesMatrix: return product(arg(0), 1, arg(1), rows(1));
        case Op::MatrixTimesMatrix: return product(arg(0), rows(0), arg(1), rows(1));
        case Op::OuterProduct: return product(arg(0), size_of(arg(0)), arg(1), 1);
        case Op::GlslDeterminant: return Cells{determinant(arg(0), rows(0))};
        case Op::GlslMatrixInverse: return inverse(arg(0), rows(0));
        case Op::Dot: return Cells{dot(arg(0), arg(1))};
        case Op::GlslLength: return length(arg(0));
        case Op::GlslDistance: return length(each(Op::FSub, arg(0), arg(1)));
        case Op::GlslNormalize: return each(Op::FDiv, arg(0), length(arg(0)));
        case Op::GlslCross: return cross(arg(0), arg(1));
        case Op::GlslFaceForward: return face_forward(arg(0), dot(arg(2), arg(1)));
        case Op::GlslReflect:
            return each(
                Op::FSub, arg(0),
                each(Op::FMul, arg(1), {apply(Op::FMul, {dot(arg(1), arg(0)), number(arg(0)[0], 2)})}));
        case Op::GlslRefract: return refract(arg(0), arg(1), arg(2)[0]);
        default: return std::nullopt;
        }
    }

private:
    static Index size_of(const Cells& cells) { return static_cast<Index>(cells.size()); }

    static Cells transposed(const Cells& matrix, Index rows) {
        Cells result;
        for (Index row = 0; row < rows; ++row) {
            for (std::size_t at = row; at < matrix.size(); at += rows) result.push_back(matrix[at]);
        }
        return result;
    }

    Cell dot(const Cells& a, const Cells& b) const {
        Cell sum = apply(Op::FMul, {a[0], b[0]});
        for (std::size_t i = 1; i < a.size(); ++i)
            sum = apply(Op::FAdd, {sum, apply(Op::FMul, {a[i], b[i]})});
        return sum;
    }

    Cells length(const Cells& v) const { return {apply(Op::GlslSqrt, {dot(v, v)})}; }

    Cells product(const Cells& a, Index a_rows, const Cells& b, Index b_rows) const {
        const Cells rows = transposed(a, a_rows);
        Cells result;
        for (auto column = b.begin(); column != b.end(); column += b_rows) {
            for (auto row = rows.begin(); row != rows.end(); row += b_rows)
                result.push_back(dot({row, row + b_rows}, {column, column + b_rows}));
        }
        return result;
    }

    Cell cofactor(const Cells& matrix, Index size, Index column, Index row) const {
        Cells minor;
        for (Index i = 0; i < matrix.size(); ++i) {
            if (i / size != column && i % size != row) minor.push_back(matrix[i]);
        }
        const Cell value = determinant(minor, size - 1);
        return (column + row) % 2 == 0 ? value : apply(Op::FNegate, {value});
    }

    Cell determinant(const Cells& matrix, Index size) const {
        if (size == 1) return matrix[0];
        Cells cofactors;
        for (Index row = 0; row < size; ++row) cofactors.push_back(cofactor(matrix, size, 0, row));
        return dot(cofactors, matrix);
    }

    Cells inverse(const Cells& matrix, Index size) const {
        Cells adjugate;
        for (Index i = 0; i < size * size; ++i)
            adjugate.push_back(cofactor(matrix, size, i % size, i / size));
        return each(Op::FDiv, adjugate, {determinant(matrix, size)});
    }

    Cells cross(const Cells& a, const Cells& b) const {
        Cells result;
        for (std::size_t i = 0; i < 3; ++i) {
            const Cell first = apply(Op::FMul, {a[(i + 1) % 3], b[(i + 2) % 3]});
            result.push_back(apply(Op::FSub, {first, apply(Op::FMul, {b[(i + 1) % 3], a[(i + 2) % 3]})}));
        }
        return result;
    }

    Cells face_forward(const Cells& normal, Cell cosine) const {
        const Cell facing = apply(Op::FOrdLessThan, {cosine, number(cosine, 0)});
        Cells result;
        for (const Cell& lane : normal)
            result.push_back(apply(Op::Select, {facing, lane, apply(Op::FNegate, {lane})}));
        return result;
    }

    Cells refract(const Cells& incident, const Cells& normal, Cell eta) const {
        const Cell cosine = dot(normal, incident);
        const Cell one = number(cosine, 1);
        const Cell sine_squared = apply(Op::FSub, {one, apply(Op::FMul, {cosine, cosine})});
        const Cell k = apply(Op::FSub, {one, apply(Op::FMul, {apply(Op::FMul, {eta, eta}), sine_squared})});
        const Cell bend = apply(Op::FAdd, {apply(Op::FMul, {eta, cosine}), apply(Op::GlslSqrt, {k})});
        const Cell reflects = apply(Op::FOrdLessThan, {k, number(k, 0)});
        const Cells straight = each(Op::FMul, incident, {eta});
        Cells result;
        for (const Cell& lane : each(Op::FSub, straight, each(Op::FMul, normal, {bend})))
            result.push_back(apply(Op::Select, {reflects, number(k, 0), lane}));
        return result;
    }
};

}  // namespace whittle::ir
