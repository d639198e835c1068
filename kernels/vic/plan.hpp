// From a job to the tuned shader's build, parameters and workgroups.
#pragma once

#include "vic/conversion.hpp"

namespace whittle::vic {

/// The bytes of a buffer that a job binds: whole units of 16, from a multiple of 256.
struct Range {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
};

/// Empty if no slot shows.
Range sources_range(const Job& job);
Range output_range(const Job& job);

enum Build : std::uint8_t { kAligned, kInterleaved, kUnaligned, kAlignedYuv, kUnalignedYuv };
inline constexpr Build kBuilds[] = {kAligned, kInterleaved, kUnaligned, kAlignedYuv, kUnalignedYuv};

std::span<const std::uint32_t> shader_for(Build build);

/// By default, what parameters.glsl says. The benchmark tries others.
struct Tiling {
    std::uint32_t rows = VIC_ROWS;
    std::uint32_t columns = VIC_COLUMNS;
    std::uint32_t bands = VIC_BANDS;
    std::optional<Build> build{};  ///< taken if it can do the job, though another would be faster

    std::uint32_t band(Build of) const {
        return of == kAligned ? rows : of == kInterleaved ? rows * 2 : VIC_FEW_ROWS;
    }
};

struct Plan {
    Build build = kAligned;
    VkExtent3D groups{};
    shared::Parameters parameters{};
    std::size_t parameters_size = 0;  ///< up to the end of the last layer
};

/// Fails with WHITTLE_UNSUPPORTED for a job that breaks what the shader assumes.
whittle_result make_plan(const Job& job, const Buffers& buffers, Plan& plan, const Tiling& tiling = {});

}  // namespace whittle::vic
