#include "proofs/terms.hpp"

#include "spirv/grammar.hpp"

#include <optional>

namespace whittle::proofs {
namespace {

using spirv::Op;
using z3::expr;

/// A bound on the solver's work that is the same on every machine.
constexpr unsigned kMostWork = 100'000'000;

expr bit(const expr& a, unsigned at) { return a.extract(at, at) == 1; }

expr count_or_find(Op op, const expr& a) {
    const unsigned width = a.get_sort().bv_size();
    expr result = like(a, op == Op::BitCount || op == Op::BitReverse ? 0 : -1);
    for (unsigned i = 0; i < width; ++i) {
        const unsigned at = op == Op::GlslFindILsb ? width - 1 - i : i;
        result = op == Op::BitCount     ? result + z3::zext(a.extract(i, i), width - 1)
                 : op == Op::BitReverse ? z3::shl(result, 1) | z3::zext(a.extract(i, i), width - 1)
                                        : z3::ite(bit(a, at), like(a, at), result);
    }
    return result;
}

// clang-format off
std::optional<expr> on_integers(Op op, const expr& a, const expr& b, const expr& c, expr& defined) {
    const expr width = width_of(a);
    const auto when = [&](const expr& condition, const expr& value) { defined = defined && condition; return value; };
    const auto divides = [&] { return b != 0 && !(b == -1 && a == z3::shl(like(a, 1), width - 1)); };
    const auto field = [&] { return z3::ule(b, width) && z3::ule(c, width - b); };
    switch (op) {
    case Op::IAdd: return a + b;
    case Op::ISub: return a - b;
    case Op::IMul: return a * b;
    case Op::SNegate: return -a;
    case Op::UDiv: return when(b != 0, z3::udiv(a, b));
    case Op::UMod: return when(b != 0, z3::urem(a, b));
    case Op::SDiv: return when(divides(), a / b);
    case Op::SRem: return when(divides(), z3::srem(a, b));
    case Op::SMod: return when(divides(), z3::smod(a, b));
    case Op::ShiftLeftLogical: return when(z3::ult(b, width), z3::shl(a, b));
    case Op::ShiftRightLogical: return when(z3::ult(b, width), z3::lshr(a, b));
    case Op::ShiftRightArithmetic: return when(z3::ult(b, width), z3::ashr(a, b));
    case Op::BitwiseAnd: return a & b;
    case Op::BitwiseOr: return a | b;
    case Op::BitwiseXor: return a ^ b;
    case Op::Not: return ~a;
    case Op::BitFieldUExtract: return when(field(), z3::lshr(a, b) & ~z3::shl(like(a, -1), c));
    case Op::BitFieldSExtract: return when(field(), z3::ite(c == 0, c, z3::ashr(z3::shl(a, width - b - c), width - c)));
    case Op::BitCount: case Op::BitReverse: case Op::GlslFindILsb: case Op::GlslFindUMsb: return count_or_find(op, a);
    case Op::IEqual: return a == b;
    case Op::INotEqual: return a != b;
    case Op::ULessThan: return z3::ult(a, b);
    case Op::ULessThanEqual: return z3::ule(a, b);
    case Op::UGreaterThan: return z3::ugt(a, b);
    case Op::UGreaterThanEqual: return z3::uge(a, b);
    case Op::SLessThan: return a < b;
    case Op::SLessThanEqual: return a <= b;
    case Op::SGreaterThan: return a > b;
    case Op::SGreaterThanEqual: return a >= b;
    case Op::GlslSAbs: return z3::ite(a < 0, -a, a);
    case Op::GlslUMin: return z3::ite(z3::ult(a, b), a, b);
    case Op::GlslUMax: return z3::ite(z3::ult(a, b), b, a);
    case Op::GlslSMin: return z3::ite(a < b, a, b);
    case Op::GlslSMax: return z3::ite(a < b, b, a);
    case Op::GlslUClamp: return when(z3::ule(b, c), z3::ite(z3::ult(a, b), b, z3::ite(z3::ult(c, a), c, a)));
    case Op::GlslSClamp: return when(b <= c, z3::ite(a < b, b, z3::ite(c < a, c, a)));
    default: return std::nullopt;
    }
}

/// Powers and roots of real numbers are functions of which only their defining laws are known.
std::optional<expr> on_reals(Op op, const expr& a, const expr& b, const expr& c, expr& defined) {
    z3::context& z = a.ctx();
    const z3::func_decl power = z.function("power", z.real_sort(), z.real_sort(), z.real_sort());
    const auto raised = [&](const expr& base, const expr& by) {
        const expr root = power(base, z.real_val(1, 2));
        defined = defined && base >= 0 && power(base, z.real_val(1)) == base && power(base, z.real_val(2)) == base * base && root * root == base && root >= 0;
        return power(base, by);
    };
    switch (op) {
    case Op::FDiv: defined = defined && b != 0; return a / b;
    case Op::GlslFMix: return a * (1 - c) + b * c;
    case Op::GlslFma: return a * b + c;
    case Op::GlslPow: return raised(a, b);
    case Op::GlslExp2: return power(z.real_val(2), a);
    case Op::GlslSqrt: return power(a, z.real_val(1, 2));
    case Op::GlslInverseSqrt: return 1 / power(a, z.real_val(1, 2));
    case Op::FOrdNotEqual: return a != b;
    default: return std::nullopt;
    }
}

std::optional<expr> on_floats(Op op, const expr& a, const expr& b, const expr& c, expr& defined) {
    z3::context& z = a.ctx();
    const auto lesser = [](const expr& x, const expr& y) { return z3::ite(y < x, y, x); };
    const auto greater = [](const expr& x, const expr& y) { return z3::ite(x < y, y, x); };
    switch (op) {
    case Op::FAdd: return a + b;
    case Op::FSub: return a - b;
    case Op::FMul: case Op::VectorTimesScalar: return a * b;
    case Op::FDiv: return a / b;
    case Op::FNegate: return -a;
    case Op::GlslFAbs: return z3::abs(a);
    case Op::GlslFloor: return expr(z, Z3_mk_fpa_round_to_integral(z, expr(z, Z3_mk_fpa_rtn(z)), a));
    case Op::GlslFMin: return lesser(a, b);
    case Op::GlslFMax: return greater(a, b);
    case Op::GlslFClamp: defined = defined && b <= c; return lesser(greater(a, b), c);
    case Op::GlslFma: return z3::fma(a, b, c, z.fpa_rounding_mode());
    case Op::FOrdLessThan: return a < b;
    case Op::FOrdGreaterThan: return a > b;
    case Op::FOrdGreaterThanEqual: return a >= b;
    case Op::FOrdEqual: return z3::fp_eq(a, b);
    case Op::FUnordNotEqual: return !z3::fp_eq(a, b);
    default: return std::nullopt;
    }
}

std::optional<expr> on_truths(Op op, const expr& a, const expr& b, const expr& c) {
    switch (op) {
    case Op::Select: return z3::ite(a, b, c);
    case Op::LogicalAnd: return a && b;
    case Op::LogicalOr: return a || b;
    case Op::LogicalNot: return !a;
    case Op::LogicalEqual: return a == b;
    case Op::LogicalNotEqual: return a != b;
    default: return std::nullopt;
    }
}
// clang-format on

}  // namespace

expr operation(Op op, const std::vector<expr>& args, expr& defined) {
    const expr& a = args[0];
    const expr& b = args[std::min<std::size_t>(1, args.size() - 1)];
    const expr& c = args.back();
    std::optional<expr> result = a.is_bool()   ? on_truths(op, a, b, c)
                                 : a.is_bv()   ? on_integers(op, a, b, c, defined)
                                 : a.is_real() ? on_reals(op, a, b, c, defined)
                                               : std::nullopt;
    if (!result && (a.is_real() || a.is_fpa())) result = on_floats(op, a, b, c, defined);
    if (!result) throw std::logic_error(std::string("the proofs have no term for ") + spirv::info(op).name);
    return *result;
}

std::string prove(const expr& claim) {
    z3::context& z = claim.ctx();
    z3::solver solver =
        z3::cond(z3::probe(z, "is-qfbv"), z3::tactic(z, "qfbv"), z3::tactic(z, "default")).mk_solver();
    solver.set("rlimit", kMostWork);
    solver.add(!claim);
    const z3::check_result result = solver.check();
    return result == z3::unsat     ? "proved"
           : result == z3::unknown ? "unknown"
                                   : "fails for " + solver.get_model().to_string();
}

}  // namespace whittle::proofs
