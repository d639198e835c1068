#include "proofs/terms.hpp"

#include "spirv/grammar.hpp"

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

expr divides(const expr& a, const expr& b) {
    return b != 0 && !(b == -1 && a == z3::shl(like(a, 1), width_of(a) - 1));
}
expr is_field(const expr& offset, const expr& count) {
    return z3::ule(offset, width_of(offset)) && z3::ule(count, width_of(offset) - offset);
}
expr lesser(const expr& a, const expr& b) { return z3::ite(b < a, b, a); }
expr greater(const expr& a, const expr& b) { return z3::ite(a < b, b, a); }
expr equal(const expr& a, const expr& b) { return a.is_real() ? a == b : z3::fp_eq(a, b); }
expr floor_of(const expr& a) {
    return {a.ctx(), Z3_mk_fpa_round_to_integral(a.ctx(), expr(a.ctx(), Z3_mk_fpa_rtn(a.ctx())), a)};
}

/// Powers and roots of real numbers are functions of which only their defining laws are known.
expr power(const expr& base, const expr& by) {
    z3::context& z = base.ctx();
    return z.function("power", z.real_sort(), z.real_sort(), z.real_sort())(base, by);
}
expr root(const expr& a) { return power(a, a.ctx().real_val(1, 2)); }
expr laws_of_powers(const expr& a) {
    z3::context& z = a.ctx();
    return a >= 0 && power(a, z.real_val(1)) == a && power(a, z.real_val(2)) == a * a &&
           root(a) * root(a) == a && root(a) >= 0;
}

}  // namespace

expr operation(Op op, const std::vector<expr>& args, expr& defined) {
    const expr& a = args[0];
    const expr& b = args[std::min<std::size_t>(1, args.size() - 1)];
    const expr& c = args.back();
    const auto when = [&](const expr& condition, const expr& value) {
        defined = defined && condition;
        return value;
    };
    const auto none = [&]() -> expr {
        throw std::logic_error(std::string("the proofs have no term for ") + spirv::info(op).name);
    };
    switch (op) {
        // clang-format off
#define PRIMITIVE(name, traits, steps, value, certainty, c, llvm, term) case Op::name: return term;
#define COMPOUND(name, traits, steps, formula, certainty, llvm, term) case Op::name: return term;
#include "spirv/operations.inc"
    // clang-format on
    default: return none();
    }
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
