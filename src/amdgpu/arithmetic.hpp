// SPIR-V's lanewise operations as LLVM IR. What SPIR-V leaves undefined is some value here, and never poison.
#pragma once

#include "amdgpu/code.hpp"
#include "ir/formulas.hpp"

namespace whittle::amdgpu {

class Arithmetic {
public:
    explicit Arithmetic(Code& code) : code_(code) {}

    /// The result has the first operand's type, unless it is a comparison or select. Throws Unsupported.
    Scalar apply(ir::Op op, const Scalars& args);
    /// For any lanewise operation, conversions too.
    Scalar apply(ir::Op op, const Scalars& args, const std::string& type);
    ir::Formulas<Scalar> formulas();

    /// While it is set, LLVM may not fuse a product with a sum.
    bool is_precise = false;

private:
    // arithmetic.cpp. Each gives none for an operation of another kind.
    Scalar simple(ir::Op op, const Scalars& args);
    Scalar integer(ir::Op op, const Scalars& args);
    Scalar real(ir::Op op, const Scalars& args);
    // elementary.cpp
    Scalar elementary(ir::Op op, const Scalars& args);
    Scalar arc_tangent(const Scalar& y, const Scalar& x);

    Scalar add(const Scalar& a, const Scalar& b) { return apply(ir::Op::FAdd, {a, b}); }
    Scalar subtract(const Scalar& a, const Scalar& b) { return apply(ir::Op::FSub, {a, b}); }
    Scalar multiply(const Scalar& a, const Scalar& b) { return apply(ir::Op::FMul, {a, b}); }
    Scalar divide(const Scalar& a, const Scalar& b) { return apply(ir::Op::FDiv, {a, b}); }

    Code& code_;
};

}  // namespace whittle::amdgpu
