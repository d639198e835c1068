#include "search/proof.hpp"

#include "prove/operations.hpp"
#include "prove/solver.hpp"

namespace whittle::search {

using prove::Cell;
using prove::Term;

namespace {

constexpr std::uint64_t kMostWork = 200'000;
constexpr unsigned kEfforts = 2;

Cell cell_of(prove::Terms& terms, const Expression& expression, const prove::Cells& inputs) {
    prove::Cells cells;
    for (const Step& step : expression.steps) {
        const unsigned width = step.is_bool ? 1 : 32;
        prove::Cells args;
        for (std::size_t i = 0; i < step.count; ++i) args.push_back(cells[step.args[i]]);
        cells.push_back(step.op == Step::kInput       ? inputs[step.bits]
                        : step.op == ir::Op::Constant ? defined(terms, terms.constant(width, step.bits))
                                                      : apply(terms, step.op, width, args));
    }
    return cells.back();
}

Verdict decide(prove::Terms& terms, const Expression& before, const Expression& after) {
    prove::TermList values;
    prove::Cells sound;
    prove::Cells doubtful;
    Term given = prove::kTrue;
    for (const Input& input : before.inputs) {
        const std::string name = std::to_string(values.size());
        const unsigned width = input.is_bool ? 1 : 32;
        Term value = terms.unknown(name, width);
        if (!input.is_bool) {
            value = terms.either(terms.both(value, terms.like(value, Word{~input.zeros})),
                                 terms.like(value, input.ones));
            given = terms.both(given,
                               terms.invert(terms.either(terms.below(value, terms.like(value, input.low)),
                                                         terms.below(terms.like(value, input.high), value))));
        }
        values.push_back(value);
        sound.push_back(defined(terms, value));
        doubtful.push_back(input.is_defined ? sound.back()
                                            : Cell{value, terms.unknown("undefined " + name, width)});
    }

    prove::Solver solver(terms, {});
    // Whether two words agree in the bits that `before` defines.
    const auto agree = [&](Term a, Term b, Term undefined) {
        const Term mask = terms.invert(undefined);
        prove::Answer answer = prove::Answer::Open;
        for (unsigned effort = 0; effort < kEfforts && answer == prove::Answer::Open; ++effort)
            answer = solver.equal(given, terms.both(a, mask), terms.both(b, mask), effort);
        return answer;
    };
    const Cell old = cell_of(terms, before, sound);
    const prove::Answer answer = agree(old.value, cell_of(terms, after, sound).value, old.undefined);
    if (answer == prove::Answer::Fails) {
        const auto found = solver.model().values(terms, values);
        Inputs inputs{};
        for (std::size_t i = 0; i < values.size(); ++i) inputs[i] = static_cast<Word>(found.at(values[i]));
        return {false, inputs};
    }
    const Term undefined = cell_of(terms, after, doubtful).undefined;
    return {answer == prove::Answer::Holds &&
            agree(undefined, terms.like(undefined, 0), cell_of(terms, before, doubtful).undefined) ==
                prove::Answer::Holds};
}

}  // namespace

Verdict prove_equal(const Expression& before, const Expression& after) {
    prove::Budget budget(kMostWork);
    Verdict verdict;
    try {
        prove::Terms terms(budget);
        verdict = decide(terms, before, after);
    } catch (const prove::Exhausted&) {
        verdict = {};
    }
    verdict.work = kMostWork - budget.left();
    return verdict;
}

}  // namespace whittle::search
