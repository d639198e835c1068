#include "cost/report.hpp"
#include "support/terminal.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

namespace whittle::cost {
namespace {

using analysis::kWork;
using analysis::Work;

constexpr std::size_t kLinesShown = 10;
constexpr std::size_t kWidestSource = 72;

std::string spaced(std::string_view key) {
    std::string words(key);
    std::ranges::replace(words, '_', ' ');
    return words;
}

std::string label_of(std::size_t kind) {
    if (static_cast<Work>(kind) == Work::Shared) return "shared accesses";
    if (static_cast<Work>(kind) == Work::Scratch) return "scratch accesses";
    return spaced(kWork[kind].key);
}

std::string dearest_lines(const Profile& profile) {
    std::vector<std::pair<Line, Counts>> lines(profile.lines.begin(), profile.lines.end());
    std::erase_if(lines, [](const auto& line) { return line.first.number == 0; });
    if (lines.empty()) return {};
    std::ranges::stable_sort(lines, std::greater(), [](const auto& line) { return line.second.total; });
    std::string text = fmt::format("\nthe dearest lines of {}:\n", printable(profile.name));
    for (const auto& [line, counts] : std::span(lines).first(std::min(lines.size(), kLinesShown))) {
        const std::string_view source = trim(spirv::source_line(profile.sources, line.file, line.number));
        text += printable(fmt::format("{:>10} {:3.0f}%  {}:{}: {}{}", figure(counts.total),
                                      100 * counts.total / profile.counts.total, line.file, line.number,
                                      source.substr(0, kWidestSource),
                                      source.size() > kWidestSource ? " ..." : "")) +
                '\n';
    }
    return text;
}

std::string estimates_of(std::span<const Profile> profiles) {
    const auto has_none = [](const Profile& profile) { return profile.estimates.empty(); };
    if (std::ranges::any_of(profiles, has_none)) return {};
    std::string text = "\nestimated cycles for a subgroup of 32:\n";
    for (std::size_t gpu = 0; gpu < analysis::kGpuNames.size(); ++gpu) {
        for (std::size_t i = 0; i < profiles.size(); ++i) {
            const analysis::Estimate& estimate = profiles[i].estimates[gpu];
            text += fmt::format("{:>10.0f}  {}{}: limited by {}, with about {} registers\n", estimate.cycles,
                                profiles.size() == 1 ? ""
                                : i == 0             ? "A on "
                                                     : "B on ",
                                analysis::kGpuNames[gpu],
                                spaced(analysis::kUnitNames[static_cast<std::size_t>(estimate.limit)]),
                                estimate.registers);
        }
    }
    return text;
}

}  // namespace

std::string figure(double value) {
    std::string text = fmt::format("{:.{}f}", value, value != 0 && value < 0.1 ? 4 : 2);
    text.erase(text.find_last_not_of('0') + 1);
    if (text.back() == '.') text.pop_back();
    return text;
}

std::string describe(const Counts& counts) {
    std::string text;
    for (std::size_t kind = 0; kind < kWork.size(); ++kind) {
        if (counts.of_kind[kind] != 0)
            text += (text.empty() ? "" : ", ") + figure(counts.of_kind[kind]) + ' ' + label_of(kind);
    }
    return text;
}

std::string describe(const Advice& advice) {
    return (advice.line.number == 0 ? "" : fmt::format("{}:{}: ", advice.line.file, advice.line.number)) +
           advice.message + (advice.saving == 0 ? "" : " (saves about " + figure(advice.saving) + ')');
}

std::vector<Row> summary_rows(std::span<const Profile> profiles) {
    std::vector<Row> rows;
    const auto add = [&](std::string label, bool is_detail,
                         const std::function<double(const Profile&)>& value) {
        Row row{std::move(label), {}, is_detail};
        for (const Profile& profile : profiles) row.values.push_back(value(profile));
        if (row.label == "total" || std::ranges::max(row.values) != 0) rows.push_back(std::move(row));
    };
    std::set<Access> accesses;
    for (const Profile& profile : profiles) {
        for (const auto& [access, count] : profile.accesses) accesses.insert(access);
    }
    for (std::size_t kind = 0; kind < kWork.size(); ++kind) {
        const auto work = static_cast<Work>(kind);
        add(label_of(kind), false, [&](const Profile& profile) { return profile.counts.of_kind[kind]; });
        for (const Access& access : accesses) {
            if (access.kind != work) continue;
            const char* way = work != Work::Shared && work != Work::Scratch ? ""
                              : access.is_write                             ? "stores "
                                                                            : "loads ";
            add(fmt::format("{}of {} byte{}", way, access.bytes, access.bytes == 1 ? "" : "s"), true,
                [&](const Profile& profile) {
                    return profile.accesses.contains(access) ? profile.accesses.at(access) : 0;
                });
        }
        if (work == Work::Branch)
            add("divergent", true, [](const Profile& profile) { return profile.counts.divergent_branches; });
    }
    add("total", false, [](const Profile& profile) { return profile.counts.total; });
    add("same for the job", true, [](const Profile& profile) { return profile.counts.same_for_job; });
    add("same for a workgroup", true,
        [](const Profile& profile) { return profile.counts.same_for_workgroup; });
    add("total with idle lanes", false,
        [](const Profile& profile) { return profile.counts.total_with_idle_lanes; });
    return rows;
}

std::string to_text(std::span<const Profile> profiles) {
    std::string text;
    for (std::size_t i = 0; i < profiles.size(); ++i) {
        const Profile& profile = profiles[i];
        text += fmt::format("{}{}: {} invocations in {} run{}, {} output bytes each\n",
                            profiles.size() == 1 ? ""
                            : i == 0             ? "A = "
                                                 : "B = ",
                            printable(profile.name), profile.invocations, profile.runs,
                            profile.runs == 1 ? "" : "s", figure(profile.output_bytes));
    }
    text += profiles.size() == 1
                ? fmt::format("\n{:24}{:>16}{:>16}\n", "", "per invocation", "per output byte")
                : fmt::format("\n{:24}{:>32}{:>32}\n{:24}{:>16}{:>16}{:>16}{:>16}\n", "", "per invocation",
                              "per output byte", "", "A", "B", "A", "B");
    for (const Row& row : summary_rows(profiles)) {
        text += fmt::format("{:24}", (row.is_detail ? "  " : "") + row.label);
        for (const double value : row.values) text += fmt::format("{:>16}", figure(value));
        for (std::size_t i = 0; i < profiles.size(); ++i)
            text += fmt::format("{:>16}", profiles[i].output_bytes == 0
                                              ? "-"
                                              : figure(row.values[i] / profiles[i].output_bytes));
        text += '\n';
    }
    if (profiles.size() > 1 && profiles[1].counts.total != 0)
        text += fmt::format("\nA costs {:.2f} times as much as B\n",
                            profiles[0].counts.total / profiles[1].counts.total);
    text += estimates_of(profiles);
    for (const Profile& profile : profiles) {
        text += dearest_lines(profile);
        if (!profile.advice.empty()) text += fmt::format("\nadvice for {}:\n", printable(profile.name));
        for (const Advice& advice : profile.advice) text += printable(describe(advice)) + '\n';
        if (!profile.device.empty())
            text += fmt::format("\n{} on {}:\n", printable(profile.name), profile.device);
        for (const DriverFigure& each : profile.driver)
            text += fmt::format("{:>10}  {}: {}\n", each.value, each.executable, each.name);
    }
    return text;
}

}  // namespace whittle::cost
