#include "mutate/campaign.hpp"
#include "support/terminal.hpp"
#include "support/text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace whittle::mutate {
namespace {

constexpr int kJsonVersion = 1;
constexpr const char* kFateKeys[] = {"killed", "equivalent", "explained", "never_ran", "survived"};

std::string list_by_line(const Campaign& campaign, Fate fate, std::string_view heading) {
    std::map<std::pair<std::string, std::uint32_t>, std::string> changes;
    for (const auto& [mutation, its_fate] : campaign.mutants) {
        if (its_fate != fate) continue;
        const std::string place = mutation.line == 0 ? fmt::format("word {}: ", mutation.offset) : "";
        changes[{mutation.file, mutation.line}] +=
            fmt::format("    {}{}: {}\n", place, kind_name(mutation.kind), mutation.change);
    }
    std::string text = changes.empty() ? "" : std::string(heading) + '\n';
    for (const auto& [line, list] : changes) {
        if (line.second != 0)
            text +=
                printable(fmt::format("{}:{}: {}", line.first, line.second,
                                      trim(spirv::source_line(campaign.sources, line.first, line.second)))) +
                '\n';
        text += list;
    }
    return changes.empty() ? text : text + '\n';
}

}  // namespace

std::string to_text(const Campaign& campaign) {
    return list_by_line(campaign, Fate::Equivalent, "These change nothing, so they may point at dead code:") +
           list_by_line(campaign, Fate::NeverRan, "The test never runs these:") +
           list_by_line(campaign, Fate::Survived,
                        campaign.sees_what_ran
                            ? "The test runs these, and misses them:"
                            : "The test misses these, and does not show whether it runs them:") +
           fmt::format(
               "{} mutants{}: {} killed, {} change nothing, {} explained, {} never ran, {} survived\n",
               campaign.mutants.size(),
               campaign.possible == campaign.mutants.size() ? "" : fmt::format(" of {}", campaign.possible),
               campaign.count(Fate::Killed), campaign.count(Fate::Equivalent),
               campaign.count(Fate::Explained), campaign.count(Fate::NeverRan),
               campaign.count(Fate::Survived));
}

std::string to_json(const Campaign& campaign) {
    using Json = nlohmann::ordered_json;
    Json json = {{"version", kJsonVersion}, {"file", campaign.name}, {"possible", campaign.possible}};
    for (std::size_t fate = 0; fate < std::size(kFateKeys); ++fate)
        json[kFateKeys[fate]] = campaign.count(static_cast<Fate>(fate));
    json["sees_what_ran"] = campaign.sees_what_ran;
    json["mutants"] = Json::array();
    for (const auto& [mutation, fate] : campaign.mutants) {
        json["mutants"].push_back({{"file", mutation.file},
                                   {"line", mutation.line},
                                   {"word", mutation.offset},
                                   {"kind", kind_name(mutation.kind)},
                                   {"change", mutation.change},
                                   {"fate", kFateKeys[static_cast<std::size_t>(fate)]}});
    }
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace whittle::mutate
