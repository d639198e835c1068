// What the steps of linking share, and their declarations. link.cpp orders them.
#pragma once

#include "link/accesses.hpp"
#include "link/link.hpp"
#include "passes/rewrite.hpp"

namespace whittle::link {

using spirv::ExecutionModel;

/// One optimized stage.
struct Stage {
    explicit Stage(const OptimizeOptions& options) : runner(options), level(options.level) {}

    std::size_t number = 0;  ///< among those that were given
    std::string name;
    spirv::Words words;  ///< as they were read
    ExecutionModel model{};
    passes::Runner runner;
    Level level;
    ir::Module module;
    std::optional<ir::Decorations> known_decorations;
    /// As they were given.
    Interface inputs, outputs;
    /// It has an invariant output, or comes before a stage that has.
    bool is_invariant = false;
    /// Only for as long as it uses a certain input.
    bool runs_per_sample = false;
    /// Since the passes last ran.
    bool is_rewritten = false;

    /// Its code must not change with what its neighbours compute.
    bool keeps_values() const { return is_invariant || runs_per_sample; }
    const ir::Decorations& decorations() const { return known_decorations.value(); }
    Index entry() const { return static_cast<Index>(module.global(module.entry_points[0].function).bits); }
    std::string name_of(const Interface& side, Index leaf) const {
        return link::name_of(module, decorations(), side, side.leaves[leaf]);
    }
    /// Copies each function through `Copier(builder, function, args...)`.
    template <class Copier, class... Args>
    void rewrite(Args&&... args) {
        passes::Context context{runner, module, level};
        for (ir::Function& function : module.functions) {
            if (!function.code.empty() && !function.is_import)
                passes::rewrite<Copier>(context, function, args...);
        }
        is_rewritten = true;
    }
};

/// Makes messages that stand at the declaration of a variable.
struct Reporter {
    Diagnostic about(Severity severity, Stage& stage, const Interface& side, Index leaf,
                     std::string message) const;
    /// "a.vert:3"
    std::string place(Stage& stage, const Interface& side, Index leaf) const;

    const Locator& locate;
    std::vector<Diagnostic>& diagnostics;
};

inline constexpr Index kNoLeaf = ~Index{0};

/// What became of one lane of an output, for --explain.
struct Fate {
    std::string text;
    char component = 0;  ///< where it is now, if it has moved
    std::string remark{};
};

/// The interface between two stages.
struct Seam {
    Stage& producer;
    Stage& consumer;
    const LinkOptions& options;
    std::vector<Index> sources{};  ///< by the consumer's leaf: the producer's, or kNoLeaf
    std::vector<Fate> fates{};     ///< by the producer's lane
    Index locations = 0;           ///< that are taken now

    /// Whether the rasterizer computes an input from those of several vertices.
    bool interpolates(const Leaf& input) const {
        return consumer.model == ExecutionModel::Fragment &&
               (input.qualifiers & (kFlat | kPerPrimitive)) == 0;
    }
    /// Whether both sides can be taken apart into scalars, as far as their declarations tell.
    bool can_split(Index input) const;
};

// The steps, in their order.

/// Fills in `sources` by Vulkan's rules, and adds an error for each input that is read and has no match.
void match(Seam& seam, const Reporter& reporter);
/// Gives absent vertex attributes their value.
void drop_attributes(Stage& stage, const LinkOptions& options, const Reporter& reporter);
/// Drops the colours that reach no attachment.
void mask_colors(Stage& stage, const LinkOptions& options);
/// Has the consumer use the constants and uniforms that it is passed. Says whether there were any.
bool pass_values(Seam& seam);
/// Drops what is unread or passed twice, moves work to the producer, and packs the rest.
void pack(Seam& seam);
/// Throws Error if an input that has no match is still declared.
void refuse_unmatched(Seam& seam, const Reporter& reporter);

}  // namespace whittle::link
