#include "cost/report.hpp"
#include "support/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace whittle::cost {
namespace {

// The policy forbids scripts and loads, as a second guard behind `escaped`.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.45 system-ui, sans-serif; margin: 2em; }
h1 { font-size: 1.4em; } h2 { font-size: 1.15em; } h3 { font: bold 1em ui-monospace, monospace; }
table { border-collapse: collapse; }
th, td { padding: 0 .7em; text-align: right; font-variant-numeric: tabular-nums; vertical-align: top; }
.summary th { font-weight: normal; } .summary thead th, .summary .total * { font-weight: bold; }
.summary tbody th { text-align: left; } .summary .detail { opacity: .7; } .summary .detail th { padding-left: 2em; }
.summary .total, .summary tbody tr:first-child { border-top: 1px solid gray; }
main { display: flex; flex-wrap: wrap; gap: 0 2em; } section { flex: 1 1 38em; min-width: 0; }
.source { font: 13px/1.45 ui-monospace, monospace; width: 100%; }
.source tr { background: rgb(255 90 0 / calc(var(--heat, 0) * .6)); }
.source .number, .source .kinds { opacity: .65; } .source .number, .source .cost { user-select: none; white-space: nowrap; }
.source .text { text-align: left; white-space: pre-wrap; overflow-wrap: anywhere; tab-size: 4; width: 70%; }
.source .kinds { text-align: left; font: 12px/1.55 system-ui, sans-serif; user-select: none; width: 30%; }
</style>
)";

std::string escaped(std::string_view text) {
    std::string result;
    for (const char c : text) {
        const bool is_markup = c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
        result += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : printable({&c, 1});
    }
    return result;
}

std::string summary(std::span<const Profile> profiles) {
    std::string html = "<table class=\"summary\"><thead><tr><td>";
    for (const Profile& profile : profiles) html += "<th colspan=\"2\">" + escaped(profile.name);
    html += "<tr><td>";
    for (std::size_t i = 0; i < profiles.size(); ++i) html += "<th>per invocation<th>per output byte";
    html += "<tbody>\n";
    for (const Row& row : summary_rows(profiles)) {
        html += fmt::format("<tr class=\"{}\"><th>{}",
                            row.is_detail          ? "detail"
                            : row.label == "total" ? "total"
                                                   : "kind",
                            row.label);
        for (std::size_t i = 0; i < profiles.size(); ++i) {
            html += fmt::format(
                "<td>{}<td>{}", figure(row.values[i]),
                profiles[i].output_bytes == 0 ? "-" : figure(row.values[i] / profiles[i].output_bytes));
        }
        html += '\n';
    }
    return html + "</table>\n";
}

std::string heat_map(const Profile& profile, const std::string& file, double dearest) {
    std::set<std::uint32_t> numbers;
    for (const auto& [line, counts] : profile.lines) {
        if (line.file == file) numbers.insert(line.number);
    }
    const auto source = profile.sources.find(file);
    for (std::uint32_t i = 1; source != profile.sources.end() && i <= source->second.size(); ++i)
        numbers.insert(i);
    std::string html = "<h3>" + (file.empty() ? "without a source line" : escaped(file)) +
                       "</h3>\n<table class=\"source\">\n";
    for (const std::uint32_t number : numbers) {
        const auto found = profile.lines.find({file, number});
        const Counts counts = found != profile.lines.end() ? found->second : Counts{};
        html += fmt::format(
            R"(<tr style="--heat:{:.3f}"><td class="number">{}<td class="cost">{}<td class="text">{}<td class="kinds">{})",
            counts.total / dearest, number, counts.total == 0 ? "" : figure(counts.total),
            escaped(spirv::source_line(profile.sources, file, number)), describe(counts));
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

}  // namespace

std::string to_html(std::span<const Profile> profiles) {
    const std::string title = "What " + escaped(profiles[0].name) + " costs";
    std::string html = std::string(kHead) + "<title>" + title + "</title>\n<h1>" + title + "</h1>\n" +
                       summary(profiles) + "<main>\n";
    double dearest = 1;
    for (const Profile& profile : profiles) {
        for (const auto& [line, counts] : profile.lines) dearest = std::max(dearest, counts.total);
    }
    for (const Profile& profile : profiles) {
        html += fmt::format("<section><h2>{}: {} for each of {} invocations</h2>\n", escaped(profile.name),
                            figure(profile.counts.total), profile.invocations);
        for (const Advice& advice : profile.advice) html += "<p>" + escaped(describe(advice)) + "</p>\n";
        if (!profile.device.empty()) html += "<p>On " + escaped(profile.device) + ":</p>\n<ul>";
        for (const DriverFigure& each : profile.driver)
            html += "<li>" + escaped(each.executable + ", " + each.name + ": " + each.value);
        if (!profile.device.empty()) html += "</ul>\n";
        std::set<std::string> files;
        for (const auto& [line, counts] : profile.lines) files.insert(line.file);
        for (const std::string& file : files) html += heat_map(profile, file, dearest);
        html += "</section>\n";
    }
    return html + "</main>\n</html>\n";
}

}  // namespace whittle::cost
