#include "passes/suggest.hpp"

#include "analysis/patterns.hpp"
#include "ir/read.hpp"
#include "passes/rewrite.hpp"
#include "support/error.hpp"

#include <map>
#include <set>

namespace whittle::passes {

using namespace ir;

namespace {

constexpr std::size_t kMostWords = 4'000'000;  // through the optimizer, for all tries together
constexpr std::size_t kMostTries = 24;

/// A member of a uniform block, or an axis of the global id.
struct Subject {
    std::uint32_t variable = 0;
    std::uint64_t member = 0;

    auto operator<=>(const Subject&) const =
        default;  // NOLINT(modernize-use-nullptr): it means the implied 0
};

std::optional<Subject> subject_of(const View& view, Index load) {
    if (view.function()[load].op != Op::Load || !analysis::is_word(view.type(Ref::local(load))))
        return std::nullopt;
    const Ref pointer = view.function().args(load)[0];
    if (!view.is_access_chain(pointer) || view.arg_count(pointer) != 2 || !view.arg(pointer, 0).is_global() ||
        !is_read_only(view, pointer))
        return std::nullopt;
    const std::optional<std::uint64_t> member = view.module().scalar(view.arg(pointer, 1));
    return member ? std::optional(Subject{view.arg(pointer, 0).bits(), *member}) : std::nullopt;
}

class Supposer : public Rewriter {
public:
    Supposer(Builder& out, const Function& source, Subject subject, std::uint32_t limit)
        : Rewriter(out, source), subject_(subject), limit_(limit) {}

private:
    void visit(Index index) override {
        copy(index);
        if (subject_of(in_, index) != subject_) return;
        const Ref limit = module_.constant(source_[index].type, limit_);
        out_.emit(Op::AssumeTrueKHR, {},
                  {out_.emit(Op::ULessThan, module_.bool_type(), {map(Ref::local(index)), limit})});
    }

    Subject subject_;
    std::uint32_t limit_;
};

struct Trial {
    double cost = 0;
    std::multiset<std::pair<Index, std::string_view>> identities;
};

Trial try_supposing(Module module, Subject subject, std::uint32_t limit) {
    Runner runner;
    Context context{runner, module};
    for (Function& function : module.functions) {
        if (!function.is_import) rewrite<Supposer>(context, function, subject, limit);
    }
    module.explains = true;
    run_pipeline(runner, module, Level::Speed);
    Trial trial{0, {module.explanations.begin(), module.explanations.end()}};
    for (const Function& function : module.functions) trial.cost += estimate(context, function);
    return trial;
}

}  // namespace

std::vector<Suggestion> suggest_assumptions(spirv::WordSpan words) try {
    Module module = read(spirv::Binary(words));
    Runner runner;
    Context context{runner, module};
    std::set<Subject> subjects;
    for (Function& function : module.functions) {
        settle(context, function, false);
        for (const Index index : function.all()) {
            if (const std::optional<Subject> subject = subject_of({module, function}, index))
                subjects.insert(*subject);
        }
    }
    std::vector<Suggestion> suggestions;
    std::optional<Trial> plain;
    std::size_t tries = std::min(kMostTries, kMostWords / words.size());
    for (const Subject subject : subjects) {
        const Ref variable = Ref::from_bits(subject.variable);
        const Type pointer = module.type(module.global(variable).inst.type);
        const bool is_id = context.decorations().built_in(variable) == spirv::BuiltIn::GlobalInvocationId &&
                           subject.member < 3;
        if ((!is_id && module.type(pointer.element).kind != TypeKind::Struct) || tries == 0) continue;
        --tries;
        if (!plain) plain = try_supposing(module, {}, 0);
        const std::uint32_t limit = is_id ? 1U << 24 : 1U << 16;
        const Trial trial = try_supposing(module, subject, limit);
        const auto gained = std::ranges::find_if(trial.identities, [&](const auto& each) {
            return trial.identities.count(each) > plain->identities.count(each);
        });
        if (trial.cost + 1 > plain->cost || gained == trial.identities.end()) continue;

        const std::string block = context.decorations().name(variable);
        const std::string member =
            is_id ? std::string(1, "xyz"[subject.member])
                  : context.decorations().name(pointer.element, static_cast<Index>(subject.member));
        const std::string name = (is_id           ? "gl_GlobalInvocationID."
                                  : block.empty() ? ""
                                                  : block + '.') +
                                 (member.empty() ? "member" + std::to_string(subject.member) : member);
        const bool is_signed = module.type(module.element_type(pointer.element, subject.member)).is_signed;
        // Inlining adds locations, but only for debug info that has scopes.
        const auto [file, line] =
            context.decorations().place(gained->first < module.locations.size() ? gained->first : 0);
        std::string condition = is_signed ? name + " >= 0 && " : "";
        condition += name + " < " + std::to_string(limit);
        suggestions.push_back({condition, plain->cost - trial.cost, file, line});
    }
    return suggestions;
} catch (const Unsupported&) {
    return {};
}

}  // namespace whittle::passes
