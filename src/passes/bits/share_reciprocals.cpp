// A divisor that several divisions share, or that a loop divides by in each round, is divided by only once.
//
//   x / d   =>   m = 0xFFFFFFFF / d;  q = mulhi(x, m);  q + (x - q * d >= d)
//
// m is at most 1 below 2^32 / d, so x * m / 2^32 is less than 1 below x / d, and q is the quotient or one
// less.
#include "analysis/patterns.hpp"
#include "analysis/run_counts.hpp"
#include "passes/rewrite.hpp"

#include <map>
#include <set>

namespace whittle::passes {

using namespace ir;

namespace {

/// The reciprocal costs what two divisions save on NVIDIA, and three on AMD.
constexpr double kLeastDivisions = 4;

/// By whether it is signed.
using Divisor = std::pair<Index, bool>;

std::optional<Divisor> divisor_of(const View& view, Index index) {
    const Inst& inst = view.function()[index];
    const bool is_signed = inst.op == Op::SDiv || inst.op == Op::SRem || inst.op == Op::SMod;
    if ((inst.op != Op::UDiv && inst.op != Op::UMod && !is_signed) || !inst.attrs.empty() ||
        !analysis::is_word(view.module().type(inst.type)))
        return std::nullopt;
    const Ref divisor = analysis::skip_sign_casts(view, view.function().args(index)[1]);
    return divisor.is_local() ? std::optional(Divisor{divisor.index(), is_signed}) : std::nullopt;
}

class Sharer : public Rewriter {
public:
    Sharer(Builder& out, const Function& source, const std::set<Divisor>& divisors)
        : Rewriter(out, source), word_type_(module_.int_type(false)) {
        for (const Divisor& divisor : divisors) {
            Index place = divisor.first + 1;
            while (source[place].op == Op::Phi || source[place].op == Op::FunctionParameter) ++place;
            waiting_.emplace(place, divisor);
        }
    }

private:
    struct Reciprocal {
        Ref size;
        Ref factor;
    };

    Ref word(std::uint32_t bits) { return module_.constant(word_type_, bits); }
    Ref emit(Op op, Ref a, Ref b) { return out_.emit(op, word_type_, {a, b}); }
    Ref cast(Ref value, Ref type) {
        return out_.type_of(value) == type ? value : out_.emit(Op::Bitcast, type, {value});
    }
    /// All ones for a negative value.
    Ref sign_of(Ref value) { return emit(Op::ShiftRightArithmetic, value, word(31)); }
    Ref with_sign(Ref value, Ref sign) { return emit(Op::ISub, emit(Op::BitwiseXor, value, sign), sign); }
    Ref size_of(Ref value, bool is_signed) {
        return is_signed ? with_sign(value, sign_of(value)) : cast(value, word_type_);
    }

    void visit(Index index) override {
        for (auto [at, end] = waiting_.equal_range(index); at != end; ++at) {
            const Ref size = size_of(map(Ref::local(at->second.first)), at->second.second);
            // It may be 0 where no division runs.
            const Ref nonzero = emit(Op::GlslUMax, size, word(1));
            reciprocals_[at->second] = {size, emit(Op::UDiv, word(~0U), nonzero)};
        }
        const std::optional<Divisor> divisor = divisor_of(in_, index);
        const auto found = divisor ? reciprocals_.find(*divisor) : reciprocals_.end();
        if (found == reciprocals_.end()) return copy(index);
        out_.explain("divisions share their divisor's reciprocal");
        define(index, cast(divide(source_[index].op, map_args(index), found->second), source_[index].type));
    }

    Ref divide(Op op, const Refs& args, const Reciprocal& by) {
        const Ref dividend = size_of(args[0], op != Op::UDiv && op != Op::UMod);
        const Ref guess = out_.extract(
            out_.emit(Op::UMulExtended, module_.pair_type(word_type_), {dividend, by.factor}), 1);
        const Ref rest = emit(Op::ISub, dividend, emit(Op::IMul, guess, by.size));
        if (op == Op::UDiv || op == Op::SDiv) {
            const Ref is_short = out_.emit(Op::UGreaterThanEqual, module_.bool_type(), {rest, by.size});
            const Ref quotient =
                out_.emit(Op::Select, word_type_, {is_short, emit(Op::IAdd, guess, word(1)), guess});
            return op == Op::UDiv ? quotient
                                  : with_sign(quotient, sign_of(emit(Op::BitwiseXor, args[0], args[1])));
        }
        const auto reduced = [&](Ref value) {
            // Where it is small enough already, the difference wraps around.
            return emit(Op::GlslUMin, value, emit(Op::ISub, value, by.size));
        };
        if (op == Op::UMod) return reduced(rest);
        if (op == Op::SRem) {
            const Ref sign = sign_of(args[0]);
            return with_sign(reduced(rest), sign);
        }
        // Between operands of unlike signs, it counts from the other end.
        const Ref unlike = sign_of(emit(Op::BitwiseXor, args[0], args[1]));
        const Ref mirrored = with_sign(reduced(rest), unlike);
        const Ref sign = sign_of(args[1]);
        return with_sign(emit(Op::GlslUMin, mirrored, emit(Op::IAdd, mirrored, by.size)), sign);
    }

    const Ref word_type_;
    std::multimap<Index, Divisor> waiting_;  // by the instruction that their reciprocals go before
    std::map<Divisor, Reciprocal> reciprocals_;
};

}  // namespace

bool share_reciprocals(Context& context, Function& function) {
    const View view(context.module, function);
    if (std::ranges::none_of(function.all(),
                             [&](Index index) { return divisor_of(view, index).has_value(); }))
        return false;
    const analysis::FixedValues fixed(view);
    const std::vector<double> runs = analysis::guess_runs(view, {view, context.decorations()}, fixed);
    // A quotient and its remainder count as one.
    std::map<Divisor, std::map<std::uint32_t, double>> divisions;
    for (const Index index : function.all()) {
        if (const std::optional<Divisor> divisor = divisor_of(view, index))
            divisions[*divisor][function.args(index)[0].bits()] = runs[index];
    }
    std::set<Divisor> chosen;
    for (const auto& [divisor, dividends] : divisions) {
        double total = 0;
        for (const auto& [dividend, count] : dividends) total += count;
        const Ref value = Ref::local(divisor.first);
        if ((context.runner.forces(Pass::share_reciprocals) ||
             total >= kLeastDivisions * runs[divisor.first]) &&
            !fixed.contains(value) && is_always_defined(view, value))
            chosen.insert(divisor);
    }
    return !chosen.empty() && rewrite<Sharer>(context, function, chosen);
}

}  // namespace whittle::passes
