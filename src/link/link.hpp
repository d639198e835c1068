// whittle::link_pipeline, for a caller that has the stages' sources.
#pragma once

#include <whittle/link.hpp>

#include <functional>

namespace whittle::link {

/// The file and line where a stage, by its index, declares a global name. The line is 0 if that is not known.
using Locator =
    std::function<std::pair<std::string, std::uint32_t>(std::size_t stage, const std::string& name)>;

LinkResult link(std::span<const LinkStage> stages, const LinkOptions& options, const Locator& locate);

}  // namespace whittle::link
