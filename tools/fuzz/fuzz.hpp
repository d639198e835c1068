// Each file here defines `fuzz` for one parser. scripts/fuzz runs them under libFuzzer.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace whittle {

/// May throw Error. Any other exception is a finding.
void fuzz(std::string_view bytes);

inline void require(bool holds, const char* promise) {
    if (holds) return;
    std::fprintf(stderr, "broken: %s\n", promise);
    std::abort();
}

}  // namespace whittle
