#include <whittle/optimize.h>

#include <whittle/optimize.hpp>

#include "support/error.hpp"

#include <memory>

namespace whittle {
namespace {

constexpr whittle_optimized kOutOfMemory{WHITTLE_OUTCOME_FAILED, nullptr, 0, "error: out of memory\n"};

/// What the caller's pointers lead into.
struct Optimized : whittle_optimized {
    OptimizeResult result;
    std::string text;
};

std::vector<std::string> pass_names(const char* const* names, std::size_t count) {
    std::vector<std::string> result;
    for (std::size_t i = 0; i < count; ++i) {
        if (names == nullptr || names[i] == nullptr) throw Error("the name of a pass is NULL");
        result.emplace_back(names[i]);
    }
    return result;
}

OptimizeOptions converted(const whittle_optimize_options& given) {
    constexpr Level kLevels[] = {Level::Speed, Level::Size, Level::None};
    constexpr std::uint32_t kFlags = WHITTLE_OPTIMIZE_STRIP | WHITTLE_OPTIMIZE_FAST_MATH |
                                     WHITTLE_OPTIMIZE_GATHER | WHITTLE_OPTIMIZE_ASSUME_IN_BOUNDS;
    if (given.level >= std::size(kLevels)) throw Error("the level is unknown");
    if ((given.flags & ~kFlags) != 0) throw Error("a flag is unknown");
    OptimizeOptions options;
    options.level = kLevels[given.level];
    options.strip = (given.flags & WHITTLE_OPTIMIZE_STRIP) != 0;
    options.fast_math = (given.flags & WHITTLE_OPTIMIZE_FAST_MATH) != 0;
    options.gather = (given.flags & WHITTLE_OPTIMIZE_GATHER) != 0;
    options.assume_in_bounds = (given.flags & WHITTLE_OPTIMIZE_ASSUME_IN_BOUNDS) != 0;
    for (std::size_t i = 0; i < given.specialization_count; ++i) {
        if (given.specializations == nullptr || given.specializations[i].value == nullptr)
            throw Error("a specialization is NULL");
        options.specializations.push_back({given.specializations[i].id, given.specializations[i].value});
    }
    options.skip_passes = pass_names(given.skip_passes, given.skip_pass_count);
    options.force_passes = pass_names(given.force_passes, given.force_pass_count);
    if (given.tune_for > WHITTLE_TUNE_FOR_LITERAL) throw Error("tune_for is unknown");
    options.tune_for = static_cast<TuneFor>(given.tune_for);
    return options;
}

OptimizeResult run(const std::uint32_t* words, std::size_t count, const whittle_optimize_options* options) {
    try {
        if (words == nullptr) throw Error("the words are NULL");
        return optimize({words, count}, options != nullptr ? converted(*options) : OptimizeOptions{});
    } catch (const Error& error) {
        return {Outcome::Failed, {}, {error.diagnostic()}};
    }
}

}  // namespace
}  // namespace whittle

const whittle_optimized* whittle_optimize(const uint32_t* words, size_t word_count,
                                          const whittle_optimize_options* options) {
    using namespace whittle;
    try {
        auto made = std::make_unique<Optimized>();
        made->result = run(words, word_count, options);
        for (const Diagnostic& diagnostic : made->result.diagnostics)
            made->text += to_string(diagnostic) + '\n';
        made->outcome = made->result.outcome == Outcome::Optimized ? WHITTLE_OUTCOME_OPTIMIZED
                        : made->result.outcome == Outcome::Copied  ? WHITTLE_OUTCOME_COPIED
                                                                   : WHITTLE_OUTCOME_FAILED;
        made->words = made->result.words.data();
        made->word_count = made->result.words.size();
        made->messages = made->text.c_str();
        return made.release();
    } catch (...) {
        return &kOutOfMemory;
    }
}

void whittle_optimized_destroy(const whittle_optimized* optimized) {
    if (optimized != &whittle::kOutOfMemory) delete static_cast<const whittle::Optimized*>(optimized);
}
