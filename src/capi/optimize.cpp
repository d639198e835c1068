#include <whittle/link.h>

#include <whittle/link.hpp>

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

constexpr whittle_linked kNoMemoryToLink{WHITTLE_OUTCOME_FAILED, nullptr, 0, kOutOfMemory.messages};

struct Linked : whittle_linked {
    LinkResult result;
    std::vector<whittle_stage> modules;
    std::string text;
};

LinkOptions converted(const whittle_link_options& given) {
    if ((given.flags & ~(WHITTLE_LINK_NO_BLENDING | WHITTLE_LINK_SHARED_UNIFORMS)) != 0)
        throw Error("a flag is unknown");
    if ((given.color_masks == nullptr && given.color_mask_count != 0) ||
        (given.absent_attributes == nullptr && given.absent_attribute_count != 0))
        throw Error("a list of the pipeline's state is NULL");
    LinkOptions options{converted(given.optimize)};
    if (given.color_masks != nullptr)
        options.color_masks.emplace(given.color_masks, given.color_masks + given.color_mask_count);
    options.no_blending = (given.flags & WHITTLE_LINK_NO_BLENDING) != 0;
    options.absent_attributes.assign(given.absent_attributes,
                                     given.absent_attributes + given.absent_attribute_count);
    options.shared_uniforms = (given.flags & WHITTLE_LINK_SHARED_UNIFORMS) != 0;
    return options;
}

LinkResult run(const whittle_stage* given, std::size_t count, const whittle_link_options* options) {
    try {
        std::vector<LinkStage> stages;
        for (std::size_t i = 0; i < count; ++i) {
            if (given == nullptr || given[i].words == nullptr) throw Error("the words are NULL");
            stages.push_back(
                {{given[i].words, given[i].word_count}, given[i].name != nullptr ? given[i].name : ""});
        }
        return link_pipeline(stages, options != nullptr ? converted(*options) : LinkOptions{});
    } catch (const Error& error) {
        return {Outcome::Failed, {}, {error.diagnostic()}};
    }
}

/// Fills in what both kinds of result have.
void describe(auto& made) {
    for (const Diagnostic& diagnostic : made.result.diagnostics) made.text += to_string(diagnostic) + '\n';
    made.outcome = made.result.outcome == Outcome::Optimized ? WHITTLE_OUTCOME_OPTIMIZED
                   : made.result.outcome == Outcome::Copied  ? WHITTLE_OUTCOME_COPIED
                                                             : WHITTLE_OUTCOME_FAILED;
    made.messages = made.text.c_str();
}

}  // namespace
}  // namespace whittle

const whittle_optimized* whittle_optimize(const uint32_t* words, size_t word_count,
                                          const whittle_optimize_options* options) {
    using namespace whittle;
    try {
        auto made = std::make_unique<Optimized>();
        made->result = run(words, word_count, options);
        describe(*made);
        made->words = made->result.words.data();
        made->word_count = made->result.words.size();
        return made.release();
    } catch (...) {
        return &kOutOfMemory;
    }
}

void whittle_optimized_destroy(const whittle_optimized* optimized) {
    if (optimized != &whittle::kOutOfMemory) delete static_cast<const whittle::Optimized*>(optimized);
}

const whittle_linked* whittle_link(const whittle_stage* stages, size_t stage_count,
                                   const whittle_link_options* options) {
    using namespace whittle;
    try {
        auto made = std::make_unique<Linked>();
        made->result = run(stages, stage_count, options);
        describe(*made);
        for (const std::vector<std::uint32_t>& words : made->result.modules)
            made->modules.push_back({words.data(), words.size(), nullptr});
        made->stages = made->modules.data();
        made->stage_count = made->modules.size();
        return made.release();
    } catch (...) {
        return &kNoMemoryToLink;
    }
}

void whittle_linked_destroy(const whittle_linked* linked) {
    if (linked != &whittle::kNoMemoryToLink) delete static_cast<const whittle::Linked*>(linked);
}
