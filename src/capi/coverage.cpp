#include <whittle/coverage.h>

#include "coverage/emulate.hpp"
#include "coverage/plan.hpp"
#include "spirv/coverage.hpp"
#include "support/error.hpp"

#include <bit>
#include <memory>
#include <new>

namespace whittle {
namespace {

static_assert(WHITTLE_COVERAGE_FIRST_SPEC_ID == spirv::kFirstReplayId);

struct OwningPlan : whittle_coverage_plan {
    spirv::Words module;
    std::vector<whittle_coverage_draw> all_draws;
};

coverage::Pipeline convert(const whittle_coverage_pipeline& given) {
    if (!std::has_single_bit(given.samples) || given.samples > 64)
        throw Error("samples is not a VkSampleCountFlagBits");
    if (!(given.min_sample_shading >= 0 && given.min_sample_shading <= 1))
        throw Error("min_sample_shading is not from 0 to 1");
    if (given.flags >= 2 * WHITTLE_COVERAGE_READS_OTHER_SAMPLES) throw Error("a flag is unknown");
    const auto has = [&](std::uint32_t flags) { return (given.flags & flags) != 0; };
    return {given.samples,
            given.sample_mask,
            given.min_sample_shading,
            has(WHITTLE_COVERAGE_TESTS_DEPTH_STENCIL | WHITTLE_COVERAGE_WRITES_DEPTH_STENCIL),
            has(WHITTLE_COVERAGE_WRITES_DEPTH_STENCIL),
            has(WHITTLE_COVERAGE_COUNTS_SAMPLES),
            has(WHITTLE_COVERAGE_EARLIER_STAGES_WRITE),
            has(WHITTLE_COVERAGE_CUSTOM_LOCATIONS),
            has(WHITTLE_COVERAGE_SHADING_RATE),
            has(WHITTLE_COVERAGE_READS_OTHER_SAMPLES)};
}

std::unique_ptr<OwningPlan> make_plan(spirv::WordSpan words, const coverage::Pipeline& pipeline) {
    auto made = std::make_unique<OwningPlan>();
    made->module = coverage::emulate(spirv::Binary(words), pipeline.splits_pixels());
    const coverage::Plan plan = coverage::plan(spirv::Binary(made->module), pipeline);
    for (const coverage::Replay& replay : plan.replays)
        made->all_draws.push_back(std::bit_cast<whittle_coverage_draw>(replay));
    if (plan.replays.empty()) made->all_draws.push_back({0, ~0U, 0.5F, 0.5F});
    made->words = made->module.data();
    made->word_count = made->module.size();
    made->draws = made->all_draws.data();
    made->draw_count = static_cast<std::uint32_t>(made->all_draws.size());
    made->min_sample_shading = plan.min_sample_shading;
    made->restores_depth_stencil = plan.restores_depth ? 1 : 0;
    return made;
}

}  // namespace
}  // namespace whittle

whittle_coverage_status whittle_coverage_plan_create(const uint32_t* words, size_t word_count,
                                                     const whittle_coverage_pipeline* pipeline,
                                                     const whittle_coverage_plan** out, char* reason,
                                                     size_t reason_size) {
    const auto answer = [&](whittle_coverage_status status, std::string_view text) {
        if (reason != nullptr && reason_size != 0) reason[text.copy(reason, reason_size - 1)] = '\0';
        return status;
    };
    if (out != nullptr) *out = nullptr;
    if (words == nullptr || pipeline == nullptr || out == nullptr)
        return answer(WHITTLE_COVERAGE_INVALID, "a pointer is NULL");
    try {
        *out = whittle::make_plan({words, word_count}, whittle::convert(*pipeline)).release();
        return answer(WHITTLE_COVERAGE_OK, "");
    } catch (const whittle::Unsupported& refusal) {
        return answer(WHITTLE_COVERAGE_REFUSED, refusal.what());
    } catch (const std::bad_alloc&) {
        return answer(WHITTLE_COVERAGE_OUT_OF_MEMORY, "out of memory");
    } catch (const std::exception& error) {
        return answer(WHITTLE_COVERAGE_INVALID, error.what());
    }
}

void whittle_coverage_plan_destroy(const whittle_coverage_plan* plan) {
    delete static_cast<const whittle::OwningPlan*>(plan);
}
