// The results of check and bench, for people and as JSON. docs/check.md describes both.
#pragma once

#include "check/check.hpp"
#include "passes/trace.hpp"

namespace whittle::check {

inline constexpr const char* kExecutorDevice = "the CPU executor";
inline constexpr const char* kExecutorDriver = "whittle";

/// What was run, and where.
struct Setting {
    std::string a;
    std::string b;
    std::string device;
    std::string driver;
    std::uint64_t seed = 0;
    std::string script{};                      ///< that gave the inputs
    std::string saved{};                       ///< the script that repeats the difference
    std::optional<passes::Culprit> culprit{};  ///< of the difference, if B is A's build
};

/// One line, with no newline, on the verdict.
std::string summary(const Setting& setting, const Report& report);
std::string to_text(const Setting& setting, const BenchReport& report);

/// One JSON object and a newline.
std::string to_json(const Setting& setting, const Report& report);
std::string to_json(const Setting& setting, const BenchReport& report);

}  // namespace whittle::check
