// The time that a GPU takes for code that its driver has optimized. docs/internals/gpu-model.md explains the
// model, and bench/micro measures its rates.
#pragma once

#include "analysis/fixed_values.hpp"
#include "analysis/footprint.hpp"
#include "analysis/uniformity.hpp"

#include <string_view>

namespace whittle::analysis {

enum class Gpu : std::uint8_t { Nvidia, Amd };
inline constexpr std::array<std::string_view, 2> kGpuNames{"nvidia", "amd"};

/// What works side by side, so that the busiest decides the time. Latency is the wait for loads.
enum class Unit : std::uint8_t {
    Issue,
    Logic,
    Product,
    Integer,
    Special,
    Scalar,
    Constant,
    Memory,
    Texture,
    Latency
};
inline constexpr std::array<std::string_view, 10> kUnitNames{
    "issue",       "logic",           "products", "integers", "special_functions",
    "scalar_unit", "constant_memory", "memory",   "textures", "latency"};

/// What a subgroup of 32 lanes asks of one SIMD, in cycles.
struct Demand {
    std::array<double, kUnitNames.size()> cycles{};
    double accesses = 0;  ///< those that ask for Unit::Memory; one that merges with others counts in part
    double scratch = 0;   ///< the cycles of Unit::Memory that go to private arrays
    ir::Index registers = 0;

    double& operator[](Unit unit) { return cycles[static_cast<std::size_t>(unit)]; }
    double operator[](Unit unit) const { return cycles[static_cast<std::size_t>(unit)]; }
    void add(const Demand& other);
};

struct Estimate {
    double cycles = 0;
    Unit limit = Unit::Issue;
    ir::Index registers = 0;
    ir::Index subgroups = 0;  ///< that fit on a SIMD at once
};

Estimate estimate_time(Demand demand, Gpu gpu);

/// How a subgroup runs a function, by instruction.
struct Usage {
    std::vector<double> runs;
    std::vector<Footprint> footprints;  ///< of access chains and writes to images
};

/// Prices one function. The arguments must outlive it.
class GpuModel {
public:
    GpuModel(const ir::View& view, const ir::Decorations& decorations)
        : view_(view), decorations_(decorations), uniformities_(view, decorations), fixed_(view) {}

    Usage guess_usage() const;
    Demand demand(Gpu gpu, const Usage& usage) const;

private:
    const ir::View& view_;
    const ir::Decorations& decorations_;
    Uniformities uniformities_;
    FixedValues fixed_;
};

/// Whether a bit-field extract is one instruction on every GPU: it takes a whole byte or half word.
bool is_aligned_field(const ir::View& view, ir::Ref extract);

}  // namespace whittle::analysis
