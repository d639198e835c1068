// Jobs for the tests and benchmarks.
#pragma once

#include "media/vic_job.hpp"

#include <random>
#include <string>

namespace whittle::vic {

using ConfigBytes = std::array<std::uint8_t, WHITTLE_VIC_CONFIG_SIZE>;

/// The binary struct. With `noise`, the fields that must not matter are random. Unless the output's alpha is
/// the composed one, a slot must be opaque or Blend::Over, with its own alpha or a full one.
ConfigBytes encode(const Config& config, std::mt19937* noise = nullptr);

std::string random_bytes(std::size_t size, std::uint64_t seed);

struct Case {
    std::string name;
    Config config;
    ConfigBytes bytes{};
    whittle_vic_frame where{.row_alignment = 1};
    std::string sources;
    std::string output;  ///< as it is before the job

    whittle_vic_frame frame() const;
    /// From `bytes`.
    Job parsed() const;
};

/// One slot that fills the output, with packed planes of random bytes.
Case simple_case(std::string_view from, std::string_view to, std::uint32_t width, std::uint32_t height,
                 std::uint32_t from_gobs = 0, std::uint32_t to_gobs = 0);

/// Bytes that no plane holds surround all of them. A shader accepts the job unless `may_be_refused`. Two in
/// five may use any feature, and the rest stay near the fast paths.
Case random_case(std::uint32_t seed, bool may_be_refused = false);

/// The output by the reference, from `config` and not from `bytes`.
std::string reference_output(const Case& job);
/// The output by whittle_vic_compose.
std::string cpu_output(const Case& job);
/// Empty if there is none.
std::string first_difference(const Case& job, std::string_view expected, std::string_view actual);

}  // namespace whittle::vic
