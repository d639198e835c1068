// Folds the operations that the specification defines by a formula over several lanes. Sums run left to right
// and every step is rounded. A device may order them otherwise, so under NoContraction they are left to it.
#include "ir/fold.hpp"
#include "support/number.hpp"

#include <algorithm>
#include <cmath>

namespace whittle::ir {
namespace {

/// A scalar, a vector (one column) or a matrix of floats.
struct Reals {
    Index columns = 0;
    Index rows = 0;
    std::array<double, 16> values{};

    double& at(Index column, Index row) { return values[column * rows + row]; }
    double at(Index column, Index row) const { return values[column * rows + row]; }

    Reals transposed() const {
        Reals result{rows, columns};
        for (Index c = 0; c < columns; ++c) {
            for (Index r = 0; r < rows; ++r) result.at(r, c) = at(c, r);
        }
        return result;
    }
};

Type column_type(const Module& module, const Type& type) {
    return type.kind == TypeKind::Matrix ? module.type(type.element) : type;
}

std::optional<Reals> read_reals(Module& module, Ref constant) {
    if (!constant.is_global()) return std::nullopt;
    const Type type = module.type(module.global(constant).inst.type);
    const Type column = column_type(module, type);
    if (column.lane_kind != TypeKind::Float || column.lanes() > 4) return std::nullopt;
    Reals result{type.kind == TypeKind::Matrix ? type.count : 1, column.lanes()};
    for (Index c = 0; c < result.columns; ++c) {
        const Ref lanes = type.kind == TypeKind::Matrix ? module.element(constant, c) : constant;
        for (Index r = 0; r < result.rows; ++r) {
            const std::optional<std::uint64_t> bits =
                module.scalar(result.rows > 1 ? module.element(lanes, r) : lanes);
            if (!bits) return std::nullopt;
            result.at(c, r) = decode_float(*bits, column.width);
        }
    }
    return result;
}

Ref write_reals(Module& module, Ref type_ref, const double*& values) {
    const Type type = module.type(type_ref);
    if (type.kind == TypeKind::Float) return module.constant(type_ref, encode_float(*values++, type.width));
    Refs parts;
    for (Index i = 0; i < type.count; ++i) parts.push_back(write_reals(module, type.element, values));
    return module.intern(Op::ConstantComposite, type_ref, parts);
}

class Formulas {
public:
    explicit Formulas(unsigned width) : width_(width) {}

    /// An empty result means that there is none.
    Reals apply(Op op, const Reals& a, const Reals& b) const {
        switch (op) {
        case Op::Transpose: return a.transposed();
        case Op::Dot: return product(a.transposed(), b);
        case Op::VectorTimesMatrix: return product(a.transposed(), b);
        case Op::MatrixTimesVector:
        case Op::MatrixTimesMatrix: return product(a, b);
        case Op::OuterProduct: return product(a, b.transposed());
        case Op::MatrixTimesScalar: return each(a, [&](Index i) { return a.values[i] * b.values[0]; });
        case Op::GlslLength: return {1, 1, {length(a)}};
        case Op::GlslDistance:
            return {1, 1, {length(each(a, [&](Index i) { return a.values[i] - b.values[i]; }))}};
        case Op::GlslNormalize: return each(a, [&](Index i) { return a.values[i] / length(a); });
        case Op::GlslCross:
            return each(a, [&](Index i) {
                const Index j = (i + 1) % 3;
                const Index k = (i + 2) % 3;
                return round(a.values[j] * b.values[k]) - round(b.values[j] * a.values[k]);
            });
        default: return {};
        }
    }

private:
    double round(double value) const { return round_to_width(value, width_); }
    double length(const Reals& a) const { return round(std::sqrt(product(a.transposed(), a).values[0])); }

    template <class Lane>
    Reals each(Reals shape, Lane lane) const {
        for (Index i = 0; i < shape.columns * shape.rows; ++i) shape.values[i] = round(lane(i));
        return shape;
    }

    Reals product(const Reals& a, const Reals& b) const {
        if (a.columns != b.rows) return {};
        return each({b.columns, a.rows}, [&](Index i) {
            double sum = -0.0;
            for (Index k = 0; k < a.columns; ++k)
                sum = round(sum + round(a.at(k, i % a.rows) * b.at(i / a.rows, k)));
            return sum;
        });
    }

    unsigned width_;
};

Ref fold_pack_half(Module& module, const Node& node, const Reals& halves) {
    std::uint64_t packed = 0;
    for (Index i = 0; i < 2; ++i) {
        // Devices differ in how they round to 16 bits, and on denormals.
        const double value = halves.values[i];
        if (round_to_width(value, 16) != value || (value != 0 && std::fabs(value) < 0x1p-14)) return {};
        packed |= encode_float(value, 16) << (16 * i);
    }
    return module.constant(node.type, packed);
}

}  // namespace

Ref fold_formula(Module& module, const Node& node) {
    if (!module.has_ieee_floats || node.attrs.has(Attrs::kNoContraction) || node.args.size() > 2) return {};
    // Every device agrees on these.
    const bool is_exact = node.op == Op::Transpose || node.op == Op::OuterProduct ||
                          node.op == Op::MatrixTimesScalar || node.op == Op::GlslPackHalf2x16;
    if (module.wants_exact_floats && !is_exact) return {};
    const std::optional<Reals> a = read_reals(module, node.args.front());
    const std::optional<Reals> b = read_reals(module, node.args.back());
    if (!a || !b) return {};
    if (node.op == Op::GlslPackHalf2x16) return fold_pack_half(module, node, *a);

    const Type type = module.type(node.type);
    const Type column = column_type(module, type);
    if (column.lane_kind != TypeKind::Float) return {};
    const Reals result = Formulas(column.width).apply(node.op, *a, *b);
    const Index count = result.columns * result.rows;
    if (count != column.lanes() * (type.kind == TypeKind::Matrix ? type.count : 1)) return {};
    const double* values = result.values.data();
    if (!std::all_of(values, values + count, [](double value) { return std::isfinite(value); })) return {};
    return write_reals(module, node.type, values);
}

}  // namespace whittle::ir
