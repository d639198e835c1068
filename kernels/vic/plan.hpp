// From a job to a shader, its parameters and its workgroups.
#pragma once

#include "vic/conversion.hpp"

namespace whittle::vic {

/// A job gets the first that can do it, but for block-linear surfaces an interleaved one.
enum Build : std::uint8_t {
    kMoveWhole,
    kMove,
    kAligned,
    kInterleaved,
    kAlignedYuv,
    kUnaligned,
    kUnalignedInterleaved,
    kBlending,
    kUnalignedYuv,
    kMagnify,
    kBilinear,
    kSingleBicubic,
    kBicubic,
    kGeneral,
    kBuildCount
};

std::span<const std::uint32_t> shader_for(Build build);

/// The bytes of a buffer that a job binds: whole units of 16, from a multiple of 256.
struct Range {
    Memory memory;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;  ///< 0 if nothing is in it
};

/// By default, what parameters.glsl says. The benchmark tries others.
struct Tiling {
    std::optional<Build> build{};  ///< taken if it can do the job, though another would be faster
    std::uint32_t rows = 0;
    std::uint32_t columns = VIC_COLUMNS;
};

struct Plan {
    Build build = kGeneral;
    std::array<Range, 3> sources;
    bool is_by_plane = true;  ///< whether plane i of every slot is in source i
    Range output;
    std::uint32_t band = 0;  ///< the rows of a workgroup
    std::uint32_t columns = 0;
    VkExtent3D groups{0, 0, 1};
    alignas(16) std::array<std::uint8_t, WHITTLE_VIC_UNIFORM_SIZE> parameters;
    std::size_t parameters_size = 0;  ///< up to the end of the last layer

    /// Which of the sources holds a slot's plane `index`.
    std::uint32_t source_of(const Plane& plane, std::size_t index) const;
};

/// A shader can be given `source_count` buffers, which is 1 or 3. Fails with WHITTLE_UNSUPPORTED if the job's
/// planes cannot be bound.
whittle_result make_plan(const Job& job, std::size_t source_count, Plan& plan, const Tiling& tiling = {});

/// Fills in the groups and the parameters of a plan that has all else.
void write_parameters(const Job& job, Plan& plan);

}  // namespace whittle::vic
