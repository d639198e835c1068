#include "check/evidence.hpp"

#include <fmt/core.h>

namespace whittle::check {
namespace {

constexpr std::size_t kMostRangesShown = 24;
/// Lines with no code, such as braces, do not end a range.
constexpr std::uint32_t kLongestGap = 3;

bool is_mostly_missed(const exec::Tally& tally) { return 2 * tally.missed > tally.total; }

/// "line 4", "lines 4, 9-12, a.glsl:3". Those of the file `name` go without it.
std::string list_lines(std::span<const exec::SourceLine> lines, const std::string& name, std::uint32_t gap) {
    if (lines.empty()) return "lines that it does not record (build it with -g)";
    std::string text = lines.size() == 1 ? "line " : "lines ";
    for (std::size_t first = 0, ranges = 0; first < lines.size(); ++ranges) {
        if (ranges == kMostRangesShown) return text + fmt::format(" and {} more", lines.size() - first);
        const exec::SourceLine& line = lines[first];
        std::size_t last = first;
        while (last + 1 < lines.size() && lines[last + 1].file == line.file &&
               lines[last + 1].number <= lines[last].number + gap)
            ++last;
        text += fmt::format("{}{}{}{}", first == 0 ? "" : ", ", line.file == name ? "" : line.file + ':',
                            line.number, last == first ? "" : fmt::format("-{}", lines[last].number));
        first = last + 1;
    }
    return text;
}

}  // namespace

std::string missed_stores(const exec::Reach& reach, const std::string& name) {
    const exec::Tally& stores = reach.stores;
    if (stores.missed == 0) return {};
    return fmt::format(
        "; {} never wrote a defined value in bounds, on {}",
        stores.total == 1 ? "its store" : fmt::format("{} of its {} stores", stores.missed, stores.total),
        list_lines(stores.lines, name, 1));
}

void weigh_evidence(std::span<const exec::Reach> shaders, std::span<const std::string> names,
                    bool needs_evidence, Report& report) {
    for (std::size_t i = 0; i < shaders.size() && !report.difference; ++i)
        report.never_ran.at(i) = shaders[i].code.lines;
    std::string warning;
    for (std::size_t i = 0; i < shaders.size() && report.verdict == Verdict::Same; ++i) {
        const exec::Reach& reach = shaders[i];
        const bool lacks_code = is_mostly_missed(reach.code);
        std::string missed = missed_stores(reach, names[i]);
        if (lacks_code) {
            missed +=
                fmt::format("; {}% of its code never ran, on {}", 100 * reach.code.missed / reach.code.total,
                            list_lines(reach.code.lines, names[i], kLongestGap));
        }
        if (missed.empty()) continue;
        missed[0] = ':';
        if (warning.empty()) warning = "not all of " + names[i] + " was compared" + missed;
        if (!needs_evidence || !(lacks_code || is_mostly_missed(reach.stores))) continue;
        report.verdict = Verdict::None;
        report.reason = "the runs never reached most of what " + names[i] + " writes" + missed +
                        "; more --runs, or --data, --groups, --image-size or --script, may get there";
        report.unreached = lacks_code ? reach.code.lines : reach.stores.lines;
    }
    if (!warning.empty() && report.verdict == Verdict::Same) report.warnings.push_back(warning);
}

}  // namespace whittle::check
