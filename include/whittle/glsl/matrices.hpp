// A part of <whittle/glsl.hpp>: matrices of floats, by columns.
#pragma once

#include <whittle/glsl/functions.hpp>

namespace whittle::glsl {
inline namespace cpp {

template <int Columns, int Rows>
struct Matrix {
    using Column = Vector<float, Rows>;
    std::array<Column, Columns> columns{};

    constexpr Matrix() = default;
    /// As in GLSL: one scalar for the diagonal, or parts that give every element.
    template <detail::Operand... Parts>
    requires(sizeof...(Parts) > 0) constexpr explicit Matrix(const Parts&... parts) {
        constexpr int kGiven = (detail::kLanesOf<Parts> + ...);
        static_assert(kGiven == 1 || kGiven == Columns * Rows, "the wrong number of components");
        int filled = 0;
        const auto take = [&](const auto& part, int count) {
            for (int i = 0; i < count; ++i, filled += kGiven == 1 ? Rows + 1 : 1)
                (*this)[filled / Rows][filled % Rows] = static_cast<float>(detail::lane(part, i));
        };
        (take(parts, kGiven == 1 ? std::min(Columns, Rows) : detail::kLanesOf<Parts>), ...);
    }
    /// What the other lacks comes from the identity.
    template <int OtherColumns, int OtherRows>
    constexpr explicit Matrix(const Matrix<OtherColumns, OtherRows>& other) : Matrix(1) {
        for (int c = 0; c < std::min(Columns, OtherColumns); ++c) {
            for (int r = 0; r < std::min(Rows, OtherRows); ++r) (*this)[c][r] = other[c][r];
        }
    }

    constexpr Column& operator[](std::int64_t index) { return columns.at(static_cast<std::size_t>(index)); }
    constexpr const Column& operator[](std::int64_t index) const {
        return columns.at(static_cast<std::size_t>(index));
    }

    friend constexpr Column operator*(const Matrix& m, const Vector<float, Columns>& v) {
        Column sum = m[0] * v[0];
        for (int c = 1; c < Columns; ++c) sum += m[c] * v[c];
        return sum;
    }
    friend constexpr Vector<float, Columns> operator*(const Column& v, const Matrix& m) {
        Vector<float, Columns> result;
        for (int c = 0; c < Columns; ++c) result[c] = dot(v, m[c]);
        return result;
    }
    template <int N>
    friend constexpr Matrix<N, Rows> operator*(const Matrix& a, const Matrix<N, Columns>& b) {
        Matrix<N, Rows> result;
        for (int c = 0; c < N; ++c) result[c] = a * b[c];
        return result;
    }
    friend constexpr Matrix operator*(Matrix m, float scale) {
        for (Column& column : m.columns) column *= scale;
        return m;
    }
    friend constexpr Matrix operator*(float scale, const Matrix& m) { return m * scale; }
    friend constexpr Matrix operator+(Matrix a, const Matrix& b) {
        for (int c = 0; c < Columns; ++c) a[c] += b[c];
        return a;
    }
    friend constexpr Matrix operator-(const Matrix& a, const Matrix& b) { return a + b * -1; }
};

template <int Columns, int Rows>
constexpr Matrix<Rows, Columns> transpose(const Matrix<Columns, Rows>& m) {
    Matrix<Rows, Columns> result;
    for (int c = 0; c < Columns; ++c) {
        for (int r = 0; r < Rows; ++r) result[r][c] = m[c][r];
    }
    return result;
}

using mat2 = Matrix<2, 2>;
using mat3 = Matrix<3, 3>;
using mat4 = Matrix<4, 4>;
using mat2x3 = Matrix<2, 3>;
using mat2x4 = Matrix<2, 4>;
using mat3x2 = Matrix<3, 2>;
using mat3x4 = Matrix<3, 4>;
using mat4x2 = Matrix<4, 2>;
using mat4x3 = Matrix<4, 3>;

}  // namespace cpp
}  // namespace whittle::glsl
