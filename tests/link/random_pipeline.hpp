// Random pipelines in GLSL, whose varyings are constant, uniform, duplicated, unread or plain.
#pragma once

#include <whittle/link.hpp>

namespace whittle::testing {

/// The extension and the source of each stage, in the order in which they run.
using Sources = std::vector<std::pair<std::string, std::string>>;

struct RandomPipeline {
    Sources sources;
    LinkOptions options;
};

RandomPipeline make_random_pipeline(std::uint64_t seed);

}  // namespace whittle::testing
