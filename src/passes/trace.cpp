#include "passes/trace.hpp"

#include "support/error.hpp"

#include <algorithm>

namespace whittle::passes {

Pass find_pass(std::string_view name) {
    const auto* const found = std::ranges::find(kPasses, name, &PassInfo::name);
    if (found == kPasses.data() + kPasses.size())
        throw Error("no pass is named '" + std::string(name) + "': `whittle passes` lists them");
    return static_cast<Pass>(found - kPasses.data());
}

std::optional<TuneFor> parse_tune_for(std::string_view name) {
    const auto* const found = std::ranges::find(kTuneForNames, name);
    if (found == kTuneForNames.end()) return std::nullopt;
    return static_cast<TuneFor>(found - kTuneForNames.begin());
}

Tally& Tally::operator+=(const Tally& other) {
    for (std::size_t i = 0; i < passes.size(); ++i) {
        passes[i].runs += other.passes[i].runs;
        passes[i].changes += other.passes[i].changes;
        passes[i].time += other.passes[i].time;
    }
    rules.resize(std::max(rules.size(), other.rules.size()));
    for (std::size_t i = 0; i < other.rules.size(); ++i) rules[i] += other.rules[i];
    other_time += other.other_time;
    return *this;
}

}  // namespace whittle::passes

std::span<const whittle::PassInfo> whittle::list_passes() { return passes::kPasses; }
