#include <whittle/optimize.hpp>

#include "spirv/binary.hpp"
#include "support/error.hpp"

namespace whittle {

OptimizeResult optimize(std::span<const std::uint32_t> words, const OptimizeOptions& /*options*/) {
    try {
        const spirv::Binary binary(words);
        return {Outcome::Copied,
                {words.begin(), words.end()},
                {{Severity::Warning, "no passes yet: copied unchanged", {}}}};
    } catch (const Error& error) {
        return {Outcome::Failed, {}, {error.diagnostic()}};
    }
}

}  // namespace whittle
