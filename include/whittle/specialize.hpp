// Prepares an ubershader once, and makes variants of it quickly. See docs/specialization.md.
// Later releases stay compatible in source, not in binary form: structs gain fields at their end.
#pragma once

#include <whittle/optimize.hpp>

#include <memory>

namespace whittle {

enum class Effort : std::uint8_t {
    FoldAndPrune,  ///< folds the constants, and removes the branches and the code that are then dead
    Full,          ///< goes on with the level that the module was prepared with
};

/// The members of a VkSpecializationMapEntry. A boolean has the four bytes of a VkBool32.
struct MapEntry {
    std::uint32_t constant_id = 0;
    std::uint32_t offset = 0;
    std::size_t size = 0;
};

struct VariantOptions {
    Effort effort = Effort::FoldAndPrune;
    /// As in Vulkan, an entry that the module has no constant for is ignored. The constants that have no
    /// entry stay specializable.
    std::span<const MapEntry> map{};
    std::span<const std::byte> data{};
    std::span<const FixedUniform> fixed_uniforms{};
    Budget budget{};
};

/// A module that has been read and tidied. It never changes, so copies share it, and any threads may make
/// variants at once.
class PreparedModule {
public:
    /// The options hold for every variant, except that the budget is for this call alone. `hoist` and
    /// `uniform_buffers` are refused, since the variants would have different layouts. It keeps no reference
    /// to the words, does not validate them, and is safe on any. Bad input never throws.
    explicit PreparedModule(std::span<const std::uint32_t> words, const OptimizeOptions& options = {});

    /// After `Failed`, each variant fails in the same way. After `Copied`, variants only have their constants
    /// baked in.
    Outcome outcome() const;
    const std::vector<Diagnostic>& diagnostics() const;
    /// The budget ran out. Variants are then right, but fold less.
    bool is_cut_short() const;

    OptimizeResult specialize(const VariantOptions& variant) const;

private:
    struct State;
    std::shared_ptr<const State> state_;
};

}  // namespace whittle
