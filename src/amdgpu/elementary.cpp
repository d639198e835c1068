// Roots, exponentials and trigonometry, from the few of them that the hardware has.
#include "amdgpu/arithmetic.hpp"

#include <numbers>

namespace whittle::amdgpu {

using ir::Op;

namespace {

/// atan(x) / x on [0, 1], in falling powers of x², within 2e-8: Abramowitz and Stegun, formula 4.4.49.
constexpr double kArcTangent[] = {0.0028662257,  -0.0161657367, 0.0429096138,
                                  -0.0752896400, 0.1065626393,  -0.1420889944,
                                  0.1999355085,  -0.3333314528, 1};
/// Beyond it, tanh is 1 as a float, and exp would overflow.
constexpr double kFlatTanh = 10;

Scalar own(double value) { return number("float", value); }

}  // namespace

Scalar Arithmetic::arc_tangent(const Scalar& y, const Scalar& x) {
    const Scalar up = apply(Op::GlslFAbs, {y});
    const Scalar across = apply(Op::GlslFAbs, {x});
    const Scalar shorter = apply(Op::GlslFMin, {up, across});
    const Scalar ratio = divide(shorter, apply(Op::GlslFMax, {up, across}));
    const Scalar square = multiply(ratio, ratio);
    Scalar angle;
    for (const double coefficient : kArcTangent)
        angle = angle ? add(multiply(angle, square), own(coefficient)) : own(coefficient);
    angle = multiply(angle, ratio);
    const auto mirror = [&](const Scalar& condition, double about) {
        angle = code_.select(condition, subtract(own(about), angle), angle);
    };
    mirror(apply(Op::FOrdGreaterThan, {up, across}), std::numbers::pi / 2);
    mirror(apply(Op::FOrdLessThan, {x, own(0)}), std::numbers::pi);
    return code_.call_like("copysign", {angle, y});
}

Scalar Arithmetic::elementary(Op op, const Scalars& args) {
    const Scalar& a = args[0];
    if (op == Op::GlslSqrt) return code_.call_like(a.type == "float" ? "amdgcn.sqrt" : "sqrt", args);
    if (op == Op::GlslInverseSqrt)
        return a.type == "double" ? divide(number(a.type, 1), apply(Op::GlslSqrt, args))
                                  : code_.call_like("amdgcn.rsq", args);
    if (a.type == "double") return {};
    if (a.type == "half") {
        Scalars wide;
        for (const Scalar& arg : args) wide.push_back(code_.resize(arg, 32));
        const Scalar result = elementary(op, wide);
        return result ? code_.resize(result, 16) : result;
    }
    const auto root_of_square_plus = [&](double term) {
        return apply(Op::GlslSqrt, {add(multiply(a, a), own(term))});
    };
    const auto other_leg = [&] {
        const Scalar below = subtract(own(1), a);
        return apply(Op::GlslSqrt, {multiply(below, add(own(1), a))});
    };
    const auto ratio_about_one = [&](const Scalar& of) {
        const Scalar below = subtract(of, own(1));
        return divide(below, add(of, own(1)));
    };
    switch (op) {
    case Op::GlslRadians: return multiply(a, own(std::numbers::pi / 180));
    case Op::GlslDegrees: return multiply(a, own(180 / std::numbers::pi));
    case Op::GlslSin: return code_.call_like("sin", args);
    case Op::GlslCos: return code_.call_like("cos", args);
    case Op::GlslTan: {
        const Scalar sine = apply(Op::GlslSin, args);
        return divide(sine, apply(Op::GlslCos, args));
    }
    case Op::GlslAsin: return arc_tangent(a, other_leg());
    case Op::GlslAcos: return arc_tangent(other_leg(), a);
    case Op::GlslAtan: return arc_tangent(a, own(1));
    case Op::GlslAtan2: return arc_tangent(a, args[1]);
    case Op::GlslExp2: return code_.call_like("exp2", args);
    case Op::GlslLog2: return code_.call_like("log2", args);
    case Op::GlslExp: return apply(Op::GlslExp2, {multiply(a, own(std::numbers::log2e))});
    case Op::GlslLog: return multiply(apply(Op::GlslLog2, args), own(std::numbers::ln2));
    case Op::GlslPow: return apply(Op::GlslExp2, {multiply(args[1], apply(Op::GlslLog2, {a}))});
    case Op::GlslSinh:
    case Op::GlslCosh: {
        const Scalar rising = apply(Op::GlslExp, args);
        const Scalar falling = apply(Op::GlslExp, {apply(Op::FNegate, args)});
        return multiply(op == Op::GlslSinh ? subtract(rising, falling) : add(rising, falling), own(0.5));
    }
    case Op::GlslTanh:
        return ratio_about_one(apply(
            Op::GlslExp, {multiply(apply(Op::GlslFClamp, {a, own(-kFlatTanh), own(kFlatTanh)}), own(2))}));
    case Op::GlslAsinh: {
        const Scalar size = apply(Op::GlslFAbs, args);
        return code_.call_like("copysign", {apply(Op::GlslLog, {add(size, root_of_square_plus(1))}), a});
    }
    case Op::GlslAcosh: return apply(Op::GlslLog, {add(a, root_of_square_plus(-1))});
    case Op::GlslAtanh:
        return multiply(apply(Op::GlslLog, {apply(Op::FNegate, {ratio_about_one(a)})}), own(-0.5));
    default: return {};
    }
}

}  // namespace whittle::amdgpu
