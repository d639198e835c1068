// Has the solver find a job on which two shaders differ, and runs it on the executor.
#pragma once

#include "check/check.hpp"
#include "prove/encoding.hpp"

namespace whittle::prove {

/// The jobs that a search looks among. Each is like the first, but for one thing.
enum class Jobs : std::uint8_t { Plain, Overlapping, Short, Specialized, Large, Long };

struct Witness {
    std::optional<check::Report> report{};  ///< with a difference
    bool is_final = true;                   ///< more effort would not help
};

/// Throws as Encoding does.
Witness find_witness(Pair& pair, Reading reading, Jobs jobs, const check::CheckOptions& options,
                     unsigned effort, Budget& budget);

}  // namespace whittle::prove
