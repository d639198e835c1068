// Forms are built from the inputs up, and of those that agree on the samples only the first is kept. The last
// operation is not tried blindly but solved for: if `goal ^ a` is a constant or a known form, that is the
// goal.
#include "search/enumerate.hpp"

#include "ir/ops.hpp"
#include "search/proof.hpp"

#include <algorithm>
#include <random>

namespace whittle::search {

using namespace analysis;
using ir::Op;

namespace {

constexpr std::size_t kLanes = 16;
constexpr std::size_t kSamples = 160;
constexpr std::size_t kMostConstants = 20;
constexpr std::size_t kMostForms = 300'000;
/// Of the forms that have only bits of the goal, or all of them: so many are tried in pairs.
constexpr std::size_t kMostParts = 192;
constexpr int kMostProofs = 6;
constexpr int kMostRestarts = 3;
// So many of each take a unit of work.
constexpr std::uint64_t kFormsInWork = 12;
constexpr std::uint64_t kSamplesInWork = 4;

using Values = std::array<Word, kLanes>;

struct Sample {
    Inputs inputs;
    Word value;
};

/// 0 is none.
using FormId = std::uint32_t;

struct Form {
    Op op = Op::Nop;
    bool is_bool = false;
    unsigned cost = 0;
    unsigned size = 0;  ///< its operations
    Word bits = 0;      ///< as in a Step
    std::array<FormId, 4> args{};
    Values values{};
};

template <class Compute>
Values each_lane(const Values& a, const Values& b, const Compute& compute) {
    Values result;
    for (std::size_t i = 0; i < kLanes; ++i) result[i] = static_cast<Word>(compute(a[i], b[i]));
    return result;
}

/// These only guess: the rows of operations.inc and the prover judge what is found.
Values compute(Op op, const Values& a, const Values& b, const Values& c, Word d) {
    switch (op) {
    case Op::IAdd: return each_lane(a, b, std::plus());
    case Op::ISub: return each_lane(a, b, std::minus());
    case Op::IMul: return each_lane(a, b, std::multiplies());
    case Op::LogicalAnd:
    case Op::BitwiseAnd: return each_lane(a, b, std::bit_and());
    case Op::LogicalOr:
    case Op::BitwiseOr: return each_lane(a, b, std::bit_or());
    case Op::LogicalNotEqual:
    case Op::BitwiseXor: return each_lane(a, b, std::bit_xor());
    case Op::ShiftLeftLogical: return each_lane(a, b, [](Word x, Word y) { return shl(x, y); });
    case Op::ShiftRightLogical: return each_lane(a, b, [](Word x, Word y) { return lshr(x, y); });
    case Op::ShiftRightArithmetic: return each_lane(a, b, [](Word x, Word y) { return ashr(x, y); });
    case Op::GlslUMin: return each_lane(a, b, [](Word x, Word y) { return umin(x, y); });
    case Op::GlslUMax: return each_lane(a, b, [](Word x, Word y) { return umax(x, y); });
    case Op::GlslSMin: return each_lane(a, b, [](Word x, Word y) { return smin(x, y); });
    case Op::GlslSMax: return each_lane(a, b, [](Word x, Word y) { return smax(x, y); });
    case Op::IEqual: return each_lane(a, b, std::equal_to());
    case Op::INotEqual: return each_lane(a, b, std::not_equal_to());
    case Op::ULessThan: return each_lane(a, b, std::less());
    case Op::ULessThanEqual: return each_lane(a, b, std::less_equal());
    case Op::SLessThan: return each_lane(a, b, [](Word x, Word y) { return slt(x, y); });
    case Op::SLessThanEqual: return each_lane(a, b, [](Word x, Word y) { return sle(x, y); });
    case Op::BitFieldUExtract:
        return each_lane(a, b, [&](Word x, Word y) { return lshr(x, y) & (shl(1, c[0]) - 1); });
    case Op::BitFieldSExtract:
        return each_lane(a, b, [&](Word x, Word y) { return ashr(shl(x, 32 - y - c[0]), 32 - c[0]); });
    case Op::BitFieldInsert: {
        const Word field = shl(shl(1, d) - 1, c[0]);
        return each_lane(a, b, [&](Word x, Word y) { return (x & ~field) | (shl(y, c[0]) & field); });
    }
    default: {
        Values result;
        for (std::size_t i = 0; i < kLanes; ++i) result[i] = a[i] != 0 ? b[i] : c[i];
        return result;
    }
    }
}

constexpr std::array kOnWords{
    Op::BitwiseAnd,     Op::BitwiseOr,        Op::BitwiseXor,        Op::IAdd,
    Op::ISub,           Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic,
    Op::GlslUMin,       Op::GlslUMax,         Op::GlslSMin,          Op::GlslSMax,
    Op::IMul,           Op::IEqual,           Op::INotEqual,         Op::ULessThan,
    Op::ULessThanEqual, Op::SLessThan,        Op::SLessThanEqual};
constexpr std::array kOnBools{Op::LogicalAnd, Op::LogicalOr, Op::LogicalNotEqual};

/// Those of the expression, and then what they suggest.
std::vector<Word> constants_for(const Expression& expression) {
    std::vector<Word> result;
    const auto add = [&](std::initializer_list<Word> values) {
        for (const Word value : values) {
            if (result.size() < kMostConstants && std::ranges::count(result, value) == 0)
                result.push_back(value);
        }
    };
    for (const Step& step : expression.steps) {
        if (step.op == Op::Constant) add({step.bits});
    }
    const std::vector<Word> own = result;
    add({0, 1, ~Word{0}, 31});
    for (const Word a : own) {
        for (const Word b : own) {
            if (a != b) add({a + b, std::max(a, b) - std::min(a, b), shl(a, b), lshr(a, b)});
        }
    }
    for (const Word a : own)
        add({a < 32 ? shl(1, a) - 1 : static_cast<Word>(lowest_place(a)),
             a < 32 ? shl(1, a) : static_cast<Word>(std::popcount(a)), a + 1, a - 1, ~a});
    return result;
}

/// Only those on which it is defined. The first few differ in their values, as far as possible.
std::vector<Sample> samples_for(const Expression& expression, const std::vector<Word>& constants) {
    std::mt19937 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): builds must be repeatable
    const auto any = [&] { return static_cast<Word>(random()); };
    std::vector<Sample> samples;
    std::size_t distinct = 0;
    for (std::size_t attempt = 0; attempt < 8 * kSamples && samples.size() < kSamples; ++attempt) {
        Inputs inputs{};
        bool is_allowed = true;
        for (std::size_t i = 0; i < expression.inputs.size(); ++i) {
            const Input& input = expression.inputs[i];
            const std::array bits{any(), any(), any()};
            const std::array kinds{bits[0],
                                   bits[0],
                                   bits[0] >> bits[1] % 32,
                                   ashr(bits[0], bits[1] % 32),
                                   bits[0] % 32,
                                   constants[bits[0] % constants.size()] + bits[1] % 3 - 1,
                                   inputs[0] + bits[1] % 3 - 1};
            Word value = (kinds[bits[2] % kinds.size()] & ~input.zeros) | input.ones;
            if (!input.allows(value))
                value = static_cast<Word>(input.low + bits[0] % (std::uint64_t{input.high - input.low} + 1));
            inputs[i] = (value & ~input.zeros) | input.ones;
            is_allowed &= input.allows(inputs[i]);
        }
        const std::optional<Word> value = is_allowed ? expression.evaluate(inputs) : std::nullopt;
        if (!value) continue;
        // A boolean has only two values, so each may come several times.
        const auto repeats = std::ranges::count(std::span(samples).first(distinct), *value, &Sample::value);
        samples.push_back({inputs, *value});
        if (distinct < kLanes && repeats < (expression.steps.back().is_bool ? std::ptrdiff_t{kLanes} / 2 : 2))
            std::swap(samples[distinct++], samples.back());
    }
    return samples;
}

/// One attempt, on the first samples.
class Enumerator {
public:
    Enumerator(const Expression& goal, Machine machine, std::vector<Sample>& samples, std::uint64_t& work)
        : goal_(goal), machine_(machine), samples_(samples), work_(work), limit_(goal.cost(machine)) {
        for (std::size_t i = 0; i < kLanes; ++i) wanted_[i] = samples[i].value;
    }

    std::optional<Expression> run(const std::vector<Word>& constants, unsigned depth) {
        for (std::size_t i = 0; i < goal_.inputs.size(); ++i) {
            Form form{Step::kInput, goal_.inputs[i].is_bool, 0, 0, static_cast<Word>(i)};
            for (std::size_t lane = 0; lane < kLanes; ++lane) form.values[lane] = samples_[lane].inputs[i];
            offer(form, true);
        }
        for (const Word value : constants) offer(constant_form(value, false), true);
        const FormId leaves = count();
        if (is_constant(wanted_)) check(constant_form(wanted_[0], goal_.steps.back().is_bool));
        FormId first = 1;
        for (unsigned size = 1; size <= depth; ++size) {
            const FormId last = count();
            for (FormId id = first; id < last; ++id) extend(id, size == 1 ? id + 1 : leaves, true);
            first = last;
        }
        // These are too many to keep, and only the first level's are few enough to try.
        for (FormId id = first, last = count(); depth == 1 && id < last; ++id) extend(id, leaves, false);
        solve_last_step();
        work_ += tried_ / kFormsInWork;
        return best_;
    }

    /// The samples, by number, that refuted a form which the first ones let through.
    std::vector<std::size_t> refuters;

private:
    FormId count() const { return static_cast<FormId>(forms_.size()); }
    unsigned price(Op op) const { return passes::WordGraph::price(op, machine_); }
    static bool is_constant(const Values& values) {
        return std::ranges::count(values, values[0]) == std::ssize(values);
    }

    static Form constant_form(Word value, bool is_bool) {
        Form form{Op::Constant, is_bool, 0, 0, value};
        form.values.fill(value);
        return form;
    }

    /// Outside the table, so that no other form is built on it.
    FormId constant(Word value) {
        const Form form = constant_form(value, false);
        if (const FormId known = slot(form.values, false); known != 0 && forms_[known].op == Op::Constant)
            return known;
        forms_.push_back(form);
        return count() - 1;
    }

    FormId& slot(const Values& values, bool is_bool) {
        std::uint64_t hash = 0;
        for (std::size_t i = 0; i < kLanes; ++i)
            hash += values[i] * (0x9E3779B97F4A7C15ULL * (i * i * 2 + 1));
        hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93ULL >> 32;
        for (;; ++hash) {
            FormId& id = table_[hash & (table_.size() - 1)];
            if (id == 0 || (forms_[id].values == values && forms_[id].is_bool == is_bool)) return id;
        }
    }

    void offer(const Form& form, bool keeps) {
        if (form.is_bool == goal_.steps.back().is_bool && form.values == wanted_) check(form);
        if (!keeps || form.cost + 1 >= limit_ || forms_.size() >= kMostForms) return;
        if (form.size != 0 && is_constant(form.values)) return;
        FormId& id = slot(form.values, form.is_bool);
        if (id != 0) {
            if (form.cost < forms_[id].cost && form.size == forms_[id].size) forms_[id] = form;
            return;
        }
        id = count();
        forms_.push_back(form);
        if (2 * forms_.size() < table_.size()) return;
        std::vector<FormId> old(4 * table_.size());
        std::swap(old, table_);
        for (const FormId each : old) {
            if (each != 0) slot(forms_[each].values, forms_[each].is_bool) = each;
        }
    }

    void try_form(Op op, std::array<FormId, 4> args, bool keeps) {
        Form form{op, ir::traits(op).is_comparison || forms_[args[op == Op::Select ? 1 : 0]].is_bool,
                  price(op), 1};
        bool varies = false;
        for (const FormId arg : args) {
            form.cost += forms_[arg].cost;
            form.size += forms_[arg].size;
            varies |= arg != 0 && forms_[arg].op != Op::Constant;
        }
        const bool shifts =
            op == Op::ShiftLeftLogical || op == Op::ShiftRightLogical || op == Op::ShiftRightArithmetic;
        if (form.cost >= limit_ || !varies || (shifts && std::ranges::max(forms_[args[1]].values) > 31))
            return;
        ++tried_;
        form.args = args;
        form.values = compute(op, forms_[args[0]].values, forms_[args[1]].values, forms_[args[2]].values,
                              forms_[args[3]].bits);
        offer(form, keeps);
    }

    /// Each operation on one form and the leaves below `leaves`.
    void extend(FormId id, FormId leaves, bool keeps) {
        const bool is_bool = forms_[id].is_bool;
        const bool wants_bool = goal_.steps.back().is_bool;
        for (FormId leaf = 1; leaf < leaves; ++leaf) {
            for (const Op op : is_bool ? std::span<const Op>(kOnBools) : std::span<const Op>(kOnWords)) {
                if (forms_[leaf].is_bool != is_bool ||
                    (!keeps && wants_bool != (is_bool || ir::traits(op).is_comparison)))
                    continue;
                try_form(op, {id, leaf}, keeps);
                if (!ir::traits(op).is_commutative) try_form(op, {leaf, id}, keeps);
            }
        }
        if (is_bool || forms_[id].op == Op::Constant || machine_ != Machine::Literal ||
            (!keeps && wants_bool))
            return;
        const auto is_small = [&](FormId leaf) {
            return forms_[leaf].op == Op::Constant && forms_[leaf].bits < 32;
        };
        for (FormId place = 1; place < forms_.size() && forms_[place].size == 0; ++place) {
            for (FormId width = 1; is_small(place) && width < forms_.size() && forms_[width].size == 0;
                 ++width) {
                if (!is_small(width) || forms_[width].bits == 0 ||
                    forms_[place].bits + forms_[width].bits > 32)
                    continue;
                try_form(Op::BitFieldUExtract, {id, place, width}, keeps);
                try_form(Op::BitFieldSExtract, {id, place, width}, keeps);
            }
        }
    }

    void solve_last_step() {
        const FormId last = count();
        std::array<std::vector<FormId>, 2> parts;  // within the goal, and around it
        std::vector<FormId> conditions;
        const bool wants_bool = goal_.steps.back().is_bool;
        for (FormId id = 1; id < last; ++id) {
            const Form form = forms_[id];
            if (form.is_bool && conditions.size() < kMostParts) conditions.push_back(id);
            if (form.is_bool != wants_bool || form.cost + 1 >= limit_) continue;
            tried_ += 4;
            const Values both = each_lane(wanted_, form.values, std::bit_and());
            if (both == form.values && parts[0].size() < kMostParts) parts[0].push_back(id);
            if (both == wanted_ && parts[1].size() < kMostParts) parts[1].push_back(id);
            if (!wants_bool) solve_with(id, form.values);
        }
        for (std::size_t i = 0; i < parts.size(); ++i) {
            const Op op = i == 0 ? (wants_bool ? Op::LogicalOr : Op::BitwiseOr)
                                 : (wants_bool ? Op::LogicalAnd : Op::BitwiseAnd);
            for (const FormId a : parts[i]) {
                for (std::size_t k = 0; parts[i][k] != a; ++k) try_form(op, {a, parts[i][k]}, false);
            }
        }
        for (const FormId condition : conditions) solve_select(condition, last);
    }

    void solve_with(FormId id, const Values& values) {
        const auto rest = [&](const Values& of) {
            return is_constant(of) ? constant(of[0]) : slot(of, false);
        };
        if (const FormId other = rest(each_lane(wanted_, values, std::bit_xor())))
            try_form(Op::BitwiseXor, {id, other}, false);
        if (const FormId other = rest(each_lane(wanted_, values, std::minus())))
            try_form(Op::IAdd, {id, other}, false);
        if (const FormId other = rest(each_lane(wanted_, values, std::plus())))
            try_form(Op::ISub, {other, id}, false);

        Word ones = 0;
        Word lost = 0;
        for (std::size_t i = 0; i < kLanes; ++i) {
            ones |= wanted_[i];
            lost |= values[i] & ~wanted_[i];
        }
        const Word added = each_lane(wanted_, values, [](Word x, Word y) { return x & ~y; })[0];
        if (each_lane(values, wanted_, [&](Word x, Word y) { return (x & ones) ^ y; }) == Values{})
            try_form(Op::BitwiseAnd, {id, constant(ones)}, false);
        if (lost == 0 && added != 0 &&
            each_lane(values, wanted_, [&](Word x, Word y) { return (x | always_set()) ^ y; }) == Values{})
            try_form(Op::BitwiseOr, {id, constant(always_set())}, false);
        for (std::size_t i = 0; i < kLanes; ++i) {
            if ((values[i] & 1) == 0) continue;
            // Newton's steps give the inverse of an odd number.
            Word inverse = values[i];
            for (int step = 0; step < 4; ++step) inverse *= 2 - values[i] * inverse;
            const Word factor = wanted_[i] * inverse;
            if (each_lane(values, wanted_, [&](Word x, Word y) { return x * factor ^ y; }) == Values{})
                try_form(Op::IMul, {id, constant(factor)}, false);
            break;
        }
    }

    Word always_set() const {
        Word bits = ~Word{0};
        for (const Word value : wanted_) bits &= value;
        return bits;
    }

    /// Each side is the first small form that is right where it is chosen.
    void solve_select(FormId condition, FormId last) {
        if (goal_.steps.back().is_bool || forms_[condition].cost + 1 >= limit_) return;
        std::array<FormId, 2> sides{};
        for (Word side = 0; side < 2; ++side) {
            const auto agrees = [&](const Values& values) {
                for (std::size_t i = 0; i < kLanes; ++i) {
                    if (forms_[condition].values[i] != side && values[i] != wanted_[i]) return false;
                }
                return true;
            };
            FormId id = 1;
            while (id < last && forms_[id].size <= 1 && (forms_[id].is_bool || !agrees(forms_[id].values)))
                ++id;
            tried_ += id / kLanes;
            if (id == last || forms_[id].size > 1) return;
            sides[side] = id;
        }
        try_form(Op::Select, {condition, sides[0], sides[1]}, false);
    }

    std::uint8_t write(const Form& form, Expression& into) const {
        Step step{form.op, form.bits, form.is_bool};
        for (const FormId arg : form.args) {
            if (arg != 0) step.args[step.count++] = write(forms_[arg], into);
        }
        return into.add(step);
    }

    void check(const Form& form) {
        if (form.cost >= limit_ || proofs_ == kMostProofs) return;
        Expression candidate{goal_.inputs, {}};
        write(form, candidate);
        const auto refutes = [&](const Sample& sample) {
            return candidate.evaluate(sample.inputs) != sample.value;
        };
        const auto refuter =
            static_cast<std::size_t>(std::ranges::find_if(samples_, refutes) - samples_.begin());
        work_ += 1 + refuter / kSamplesInWork;
        if (refuter == samples_.size()) {
            ++proofs_;
            const Verdict verdict = prove_equal(goal_, candidate);
            work_ += verdict.work;
            if (verdict.is_proved) {
                limit_ = candidate.cost(machine_);
                best_ = std::move(candidate);
            }
            const std::optional<Word> value =
                verdict.counterexample ? goal_.evaluate(*verdict.counterexample) : std::nullopt;
            if (!value || !verdict.counterexample) return;
            samples_.push_back({*verdict.counterexample, *value});
        }
        if (refuter >= kLanes && std::ranges::count(refuters, refuter) == 0) refuters.push_back(refuter);
    }

    const Expression& goal_;
    const Machine machine_;
    std::vector<Sample>& samples_;
    std::uint64_t& work_;
    unsigned limit_;  // what a form must cost less than
    Values wanted_{};
    std::vector<Form> forms_{{}};
    std::vector<FormId> table_ = std::vector<FormId>(4096);  // open addressing, by the values
    std::uint64_t tried_ = 0;
    int proofs_ = 0;
    std::optional<Expression> best_;
};

}  // namespace

std::optional<Expression> find_cheaper(const Expression& expression, Machine machine, unsigned depth,
                                       std::uint64_t& work) {
    const std::vector<Word> constants = constants_for(expression);
    std::vector<Sample> samples = samples_for(expression, constants);
    work += kSamples;
    if (samples.size() < kLanes) return std::nullopt;
    // A form that the samples cannot tell from the goal may have hidden a right one, so they are made better.
    std::size_t lane = kLanes;
    for (int attempt = 0; attempt <= kMostRestarts; ++attempt) {
        Enumerator enumerator(expression, machine, samples, work);
        if (std::optional<Expression> found = enumerator.run(constants, depth)) return found;
        if (enumerator.refuters.empty()) break;
        enumerator.refuters.resize(
            std::min<std::size_t>(enumerator.refuters.size(), kLanes / (kMostRestarts + 1)));
        for (const std::size_t refuter : enumerator.refuters) std::swap(samples[--lane], samples[refuter]);
    }
    return std::nullopt;
}

}  // namespace whittle::search
