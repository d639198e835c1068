// Does B write the same bytes as A, on every input that meets A's ASSUMEs? docs/prove.md says what is
// modelled.
#pragma once

#include "check/report.hpp"

namespace whittle::prove {

struct ProveOptions {
    std::string entry;  ///< without it, all of them
    bool assumes_in_bounds = false;
    /// A proof that needs a condition is no verdict.
    bool is_strict = false;
    bool seeks_difference = true;
    /// A limit that is the same on every machine. A unit takes roughly a microsecond.
    std::uint64_t most_work = ~std::uint64_t{0};
    std::optional<double> most_seconds;
};

enum class Verdict : std::uint8_t { Proved, Different, None };

struct Proof {
    Verdict verdict = Verdict::None;
    /// What a proof rests on, beside the ASSUMEs: "no read-only buffer overlaps one that is written".
    std::vector<std::string> conditions{};
    std::string reason{};    ///< why there is no verdict
    check::Report report{};  ///< of the executor's run that shows a difference
    check::CheckOptions run{};
};

/// Both must be valid. Throws Error if they lack the entry point.
Proof prove(const check::Shader& a, const check::Shader& b, const ProveOptions& options);

/// The verdict for people, with no newline at its end.
std::string summary(const check::Setting& setting, const Proof& proof);
/// One JSON object and a newline.
std::string to_json(const check::Setting& setting, const Proof& proof);

}  // namespace whittle::prove
