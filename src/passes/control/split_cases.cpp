// Where a stretch of code asks the same question again and again, asks it once, with a copy of the stretch
// for each answer. Work that the arms have in common can then be shared, and a loop may lose its test.
//
//   if (c) a(); else b();  x();  if (c) d(); else e();  …   =>   if (c) { a(); x(); d(); … } else { b(); … }
//   if (n == 1) a();  for (i = 0; i < n; ++i) b(i);         =>   if (n == 1) { a(); b(0); } else …
#include "analysis/patterns.hpp"
#include "analysis/uniformity.hpp"
#include "analysis/uses.hpp"
#include "passes/rewrite.hpp"

#include <map>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr std::size_t kFewestBranches = 3;
constexpr std::size_t kMostTests = 16;
constexpr Index kLongestStretch = 1024;
// The instructions that may be doubled: for each branch that goes, and for a loop that is left one round.
constexpr Index kDoubledForBranch = 16;
constexpr Index kDoubledForLoop = 640;
/// Where lanes differ, a subgroup runs both copies.
constexpr Index kDoubledIfDivergent = 3;

/// Whether a word equals a constant.
struct Question {
    Index subject = 0;
    std::uint32_t constant = 0;

    auto operator<=>(const Question&) const = default;  // NOLINT(modernize-use-nullptr)
};

std::optional<Question> question_of(const View& view, Ref condition) {
    const Op op = analysis::plain_op(view, condition);
    if (op != Op::IEqual && op != Op::INotEqual) return std::nullopt;
    const Ref subject = analysis::skip_sign_casts(view, view.arg(condition, 0));
    const std::optional<std::uint32_t> constant = analysis::word_constant(view, view.arg(condition, 1));
    if (!constant || !subject.is_local() || !view.attrs(subject).empty()) return std::nullopt;
    return Question{subject.index(), *constant};
}

struct Split {
    Question question;
    Range stretch;
    Refs conditions;  ///< those that ask it
    Index gain = 0;
};

class Planner {
public:
    Planner(Context& context, const Function& function)
        : context_(context), function_(function), view_(context.module, function) {}

    /// By their first instructions. None overlap.
    std::map<Index, Split> plan(std::vector<Index>& last_uses) {
        const std::vector<std::pair<Question, Index>> tests = find_tests();
        std::vector<Split> splits;
        for (auto first = tests.begin(); first != tests.end();) {
            std::vector<Index> places;
            const Question question = first->first;
            for (; first != tests.end() && first->first == question; ++first) places.push_back(first->second);
            const auto count = [&](Op op) {
                return std::ranges::count_if(places, [&](Index at) { return function_[at].op == op; });
            };
            if (count(Op::If) < (count(Op::Loop) != 0 ? 1 : std::ptrdiff_t{kFewestBranches})) continue;
            if (last_uses.empty()) last_uses = analysis::last_uses(function_);
            for (std::span<const Index> rest = places; rest.size() > 1;) {
                const std::optional<Split> split =
                    best_split(question, rest.first(std::min(rest.size(), kMostTests)), last_uses);
                if (split) splits.push_back(*split);
                do {
                    rest = rest.subspan(1);
                } while (split && !rest.empty() && split->stretch.contains(rest[0]));
            }
        }
        std::ranges::stable_sort(splits, std::greater(), &Split::gain);
        std::map<Index, Split> chosen;
        for (const Split& split : splits) {
            const auto after = chosen.lower_bound(split.stretch.last);
            if ((after == chosen.begin() || std::prev(after)->second.stretch.last <= split.stretch.first) &&
                context_.spend(split.stretch.size()))
                chosen.emplace(split.stretch.first, split);
        }
        return chosen;
    }

private:
    /// The Ifs that ask a question, and the loops that have one round if the answer is yes. They are sorted.
    std::vector<std::pair<Question, Index>> find_tests() const {
        std::vector<std::pair<Question, Index>> tests;
        for (const Index index : function_.all()) {
            if (function_[index].op == Op::If) {
                if (const std::optional<Question> question = question_of(view_, function_.args(index)[0]))
                    tests.emplace_back(*question, index);
            } else if (function_[index].op == Op::Loop && !tests.empty()) {
                const std::optional<analysis::Counter> counter = analysis::counter_of(view_, index);
                if (!counter || counter->step != 1 || counter->running.low != Ref::local(counter->phi) ||
                    !counter->running.high.is_local())
                    continue;
                if (const std::optional<std::uint32_t> start = analysis::word_constant(view_, counter->start))
                    tests.emplace_back(Question{counter->running.high.index(),
                                                *start + (counter->running.is_strict ? 1 : 0)},
                                       index);
            }
        }
        std::ranges::sort(tests);
        return tests;
    }

    /// The fewest statements of one region that hold both instructions.
    Range stretch_of(Index first, Index last) {
        if (markers_.empty()) find_markers();
        while (markers_[first] != markers_[last]) {
            Index& inner = markers_[first] > markers_[last] ? first : last;
            inner = function_[function_.end_of(markers_[inner])].link;
        }
        return {first, function_.next(last)};
    }

    void find_markers() {
        markers_.resize(function_.size());
        Index marker = 0;
        for (const Index index : function_.all()) {
            const Op op = function_[index].op;
            markers_[index] = marker;
            if (opens_construct(op) || op == Op::Else || op == Op::Case || op == Op::Continue) marker = index;
            if (op == Op::End) marker = markers_[function_[index].link];
        }
    }

    /// Of those that start with the first test.
    std::optional<Split> best_split(Question question, std::span<const Index> tests,
                                    const std::vector<Index>& last_uses) {
        std::optional<Split> best;
        Split split{question, {}, {}};
        Index loops = 0;
        Index guarded = 0;  // the instructions that only one copy will have
        Index guarded_until = 0;
        for (const Index test : tests) {
            if (function_[test].op == Op::Loop) {
                ++loops;
            } else {
                split.conditions.push_back(function_.args(test)[0]);
                if (test >= guarded_until) guarded += function_.next(test) - test;
                guarded_until = std::max(guarded_until, function_.next(test));
            }
            if (split.conditions.size() < (loops != 0 ? 1 : kFewestBranches)) continue;
            split.stretch = stretch_of(tests[0], test);
            if (split.stretch.size() > kLongestStretch || question.subject >= split.stretch.first) break;
            const Index doubled = split.stretch.size() - std::min(guarded, split.stretch.size());
            const auto branches = static_cast<Index>(split.conditions.size() - 1);
            split.gain = branches * kDoubledForBranch + loops * kDoubledForLoop;
            if (doubled > split.gain || (best && split.gain - doubled <= best->gain)) continue;
            if (doubled > branches * kDoubledIfDivergent && !is_uniform(split)) continue;
            if (!can_double(split.stretch, last_uses) || !can_ask_first(split, tests[0])) break;
            best = split;
            best->gain -= doubled;
        }
        return best;
    }

    bool is_uniform(const Split& split) {
        if (!uniformities_) uniformities_.emplace(view_, context_.decorations());
        return uniformities_->of(Ref::local(split.question.subject), split.stretch.first) !=
               analysis::Uniformity::Lane;
    }

    /// A branch on an undefined value is undefined behaviour.
    bool can_ask_first(const Split& split, Index first_test) const {
        Ref subject = Ref::local(split.question.subject);
        if (first_test == split.stretch.first || is_always_defined(view_, subject)) return true;
        while (view_.op(subject) == Op::CompositeExtract) subject = view_.arg(subject, 0);
        return view_.op(subject) == Op::Load &&
               view_.type(view_.arg(subject, 0)).storage == StorageClass::Uniform;
    }

    bool can_double(Range stretch, const std::vector<Index>& last_uses) const {
        return std::ranges::all_of(stretch, [&](Index index) {
            const Inst& inst = function_[index];
            if (inst.op == Op::Jump) return inst.link < stretch.last;
            if (inst.type && last_uses[index] >= stretch.last && !view_.type(Ref::local(index)).is_plain)
                return false;
            if (inst.effect == Effect::Writes) return inst.op == Op::Store || inst.op == Op::ImageWrite;
            return !is_convergent(inst) && inst.op != Op::Variable && !inst.attrs.pinned() &&
                   (!traits(inst.op).is_terminator || inst.op == Op::Repeat);
        });
    }

    Context& context_;
    const Function& function_;
    View view_;
    std::vector<Index> markers_;  // by instruction: the one that opens its region
    std::optional<analysis::Uniformities> uniformities_;
};

class Splitter : public Rewriter {
public:
    Splitter(Builder& out, const Function& source, const std::map<Index, Split>& splits,
             const std::vector<Index>& last_uses)
        : Rewriter(out, source), splits_(splits), uses_(last_uses) {}

private:
    Ref answer(Ref condition) { return module_.boolean(is_equal_ == (in_.op(condition) == Op::IEqual)); }

    void visit(Index index) override {
        if (done_.contains(index)) return;
        if (within_ != nullptr && std::ranges::count(within_->conditions, Ref::local(index)) != 0)
            return define(index, answer(Ref::local(index)));
        const auto found =
            within_ != nullptr || !opens_construct(source_[index].op) ? splits_.end() : splits_.find(index);
        if (found == splits_.end()) return copy(index);
        const Split& split = found->second;
        const Ref subject = map(Ref::local(split.question.subject));
        const Ref constant = module_.constant(out_.type_of(subject), split.question.constant);
        const Ref condition = out_.emit(Op::IEqual, module_.bool_type(), {subject, constant});
        if (!condition.is_local() || !subject.is_local()) return copy(index);

        std::vector<std::pair<Index, Var>> results;
        for (const Index inner : split.stretch) {
            if (uses_[inner] >= split.stretch.last && source_[inner].type)
                results.emplace_back(inner, out_.make_var(source_[inner].type, source_[inner].attrs));
        }
        out_.explain("a test that the code repeats is made once");
        within_ = &split;
        out_.begin_if(condition, false);
        for (const bool is_equal : {true, false}) {
            is_equal_ = is_equal;
            if (is_equal) out_.note_constant(subject, constant);
            for (const Ref each : split.conditions) {
                if (each.index() < index && map(each).is_local()) out_.note_constant(map(each), answer(each));
            }
            copy_range(split.stretch);
            for (const auto& [inner, var] : results) {
                if (out_.reachable() && is_defined(inner)) out_.set(var, map(Ref::local(inner)));
            }
            is_equal ? out_.begin_else() : out_.end();
        }
        for (const auto& [inner, var] : results) {
            const Ref value = out_.take(var);
            if (out_.reachable()) define(inner, value);
        }
        within_ = nullptr;
        done_ = split.stretch;
    }

    const std::map<Index, Split>& splits_;
    const std::vector<Index>& uses_;
    const Split* within_ = nullptr;
    bool is_equal_ = false;  // in the copy that is being made
    Range done_;
};

}  // namespace

bool split_cases(Context& context, Function& function) {
    std::vector<Index> last_uses;
    const std::map<Index, Split> splits = Planner(context, function).plan(last_uses);
    return !splits.empty() && rewrite<Splitter>(context, function, splits, last_uses);
}

}  // namespace whittle::passes
