#include <whittle/link.h>
#include <whittle/specialize.h>

#include <whittle/link.hpp>
#include <whittle/specialize.hpp>

#include "support/error.hpp"

#include <algorithm>
#include <memory>

namespace whittle {
namespace {

constexpr whittle_optimized kOutOfMemory{WHITTLE_OUTCOME_FAILED, nullptr, 0, "error: out of memory\n", 0};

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

std::span<const std::byte> bytes_of(const void* data, std::size_t size, const char* what) {
    if (data == nullptr && size != 0) throw Error(std::string(what) + " NULL");
    return {static_cast<const std::byte*>(data), size};
}

std::vector<FixedUniform> converted(const whittle_fixed_uniform* given, std::size_t count) {
    std::vector<FixedUniform> fixed;
    for (std::size_t i = 0; i < count; ++i) {
        if (given == nullptr) throw Error("the fixed uniforms are NULL");
        const std::span<const std::byte> bytes =
            bytes_of(given[i].bytes, given[i].size, "a fixed uniform's bytes are");
        fixed.push_back({given[i].is_push_constant != 0,
                         given[i].set,
                         given[i].binding,
                         given[i].offset,
                         {bytes.begin(), bytes.end()}});
    }
    return fixed;
}

Budget converted(const whittle_budget& given) {
    constexpr std::uint64_t kForever = std::uint64_t{1} << 50;
    Budget budget;
    if (given.microseconds != 0)
        budget.deadline = std::chrono::steady_clock::now() +
                          std::chrono::microseconds(std::min(given.microseconds, kForever));
    if (given.is_cancelled != nullptr)
        budget.is_cancelled = [given] { return given.is_cancelled(given.context) != 0; };
    return budget;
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
    options.fixed_uniforms = converted(given.fixed_uniforms, given.fixed_uniform_count);
    options.budget = converted(given.budget);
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

constexpr whittle_prepared kNoMemoryToPrepare{WHITTLE_OUTCOME_FAILED, kOutOfMemory.messages, 0};

struct Prepared : whittle_prepared {
    std::optional<PreparedModule> module;
    OptimizeResult result;  ///< with no words
    std::string text;
};

OptimizeResult run(const whittle_prepared* given, const whittle_variant_options& options) {
    try {
        if (given == nullptr) throw Error("the prepared module is NULL");
        if (given == &kNoMemoryToPrepare) throw Error("out of memory");
        const auto& prepared = static_cast<const Prepared&>(*given);
        if (!prepared.module) return prepared.result;
        if (options.effort > WHITTLE_EFFORT_FULL) throw Error("the effort is unknown");
        // The caller's entries may be Vulkan's, whose type is not ours.
        static_assert(sizeof(MapEntry) == sizeof(whittle_map_entry));
        std::vector<MapEntry> map(options.map_entry_count);
        std::ranges::copy(bytes_of(options.map_entries, map.size() * sizeof(MapEntry), "the map entries are"),
                          std::as_writable_bytes(std::span(map)).begin());
        return prepared.module->specialize({static_cast<Effort>(options.effort), map,
                                            bytes_of(options.data, options.data_size, "the data is"),
                                            converted(options.fixed_uniforms, options.fixed_uniform_count),
                                            converted(options.budget)});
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

/// Fills in what every kind of result has.
void describe(auto& made) {
    for (const Diagnostic& diagnostic : made.result.diagnostics) made.text += to_string(diagnostic) + '\n';
    made.outcome = made.result.outcome == Outcome::Optimized ? WHITTLE_OUTCOME_OPTIMIZED
                   : made.result.outcome == Outcome::Copied  ? WHITTLE_OUTCOME_COPIED
                                                             : WHITTLE_OUTCOME_FAILED;
    made.messages = made.text.c_str();
}

const whittle_optimized* hand_over(const std::function<OptimizeResult()>& make) {
    auto made = std::make_unique<Optimized>();
    made->result = make();
    describe(*made);
    made->words = made->result.words.data();
    made->word_count = made->result.words.size();
    made->is_cut_short = made->result.is_cut_short ? 1 : 0;
    return made.release();
}

}  // namespace
}  // namespace whittle

const whittle_optimized* whittle_optimize(const uint32_t* words, size_t word_count,
                                          const whittle_optimize_options* options) try {
    return whittle::hand_over([&] { return whittle::run(words, word_count, options); });
} catch (...) {
    return &whittle::kOutOfMemory;
}

const whittle_optimized* whittle_specialize(const whittle_prepared* prepared,
                                            const whittle_variant_options* options) try {
    return whittle::hand_over(
        [&] { return whittle::run(prepared, options != nullptr ? *options : whittle_variant_options{}); });
} catch (...) {
    return &whittle::kOutOfMemory;
}

const whittle_prepared* whittle_prepare(const uint32_t* words, size_t word_count,
                                        const whittle_optimize_options* options) try {
    using namespace whittle;
    auto made = std::make_unique<Prepared>();
    try {
        if (words == nullptr) throw Error("the words are NULL");
        const PreparedModule& module = made->module.emplace(
            std::span(words, word_count), options != nullptr ? converted(*options) : OptimizeOptions{});
        made->result = {module.outcome(), {}, module.diagnostics()};
        made->is_cut_short = module.is_cut_short() ? 1 : 0;
    } catch (const Error& error) {
        made->result = {Outcome::Failed, {}, {error.diagnostic()}};
    }
    describe(*made);
    return made.release();
} catch (...) {
    return &whittle::kNoMemoryToPrepare;
}

void whittle_prepared_destroy(const whittle_prepared* prepared) {
    if (prepared != &whittle::kNoMemoryToPrepare) delete static_cast<const whittle::Prepared*>(prepared);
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
