// Optimizes the stages of one graphics pipeline together. See docs/link.md.
// Later releases stay compatible in source, not in binary form: structs gain fields at their end.
#pragma once

#include <whittle/optimize.hpp>

namespace whittle {

/// A module with one entry point, which tells its stage.
struct LinkStage {
    std::span<const std::uint32_t> words;
    std::string name{};  ///< for messages
};

struct LinkOptions {
    /// For every stage. `hoist` and `uniform_buffers` are errors. At Level::None the interfaces are only
    /// checked, and absent attributes removed. With `explain`, notes say what became of each varying.
    OptimizeOptions optimize{};
    /// If given: the channels that are written, by colour location, as VkColorComponentFlags. A location with
    /// 0, or past the end, has no attachment.
    std::optional<std::vector<std::uint32_t>> color_masks{};
    /// Promises that neither blending nor alpha to coverage is on, so a masked alpha need not be computed.
    bool no_blending = false;
    /// Locations that have no vertex attribute. They read as (0, 0, 0, 1).
    std::vector<std::uint32_t> absent_attributes{};
    /// Promises that the pipeline's layout lets each stage read every uniform block and push constant that it
    /// declares, and not only those that it uses.
    bool shared_uniforms = false;
};

struct LinkResult {
    /// Copied: a stage uses something unsupported, so the stages were optimized apart.
    Outcome outcome = Outcome::Failed;
    std::vector<std::vector<std::uint32_t>> modules;  ///< in the order of the stages that were given
    std::vector<Diagnostic> diagnostics;
    /// The locations that the stages' varyings take, summed over the interfaces between them.
    std::uint32_t locations_before = 0;
    std::uint32_t locations_after = 0;
};

/// The stages may come in any order. The modules that it returns work only with each other. It does not
/// validate, but is safe on any words. Thread-safe; bad input never throws.
LinkResult link_pipeline(std::span<const LinkStage> stages, const LinkOptions& options = {});

}  // namespace whittle
