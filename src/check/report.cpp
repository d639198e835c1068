#include "check/report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace whittle::check {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kJsonVersion = 1;

/// Whether a whole pipeline was drawn. Its inputs are not shrunk.
bool is_drawn(const Report& report) { return report.telling.data.range.count != 0; }

Json check_json(const Setting& setting, const Report& report) {
    static constexpr const char* kVerdicts[] = {"same", "different", "none"};
    Json json = {{"version", kJsonVersion},      {"verdict", kVerdicts[static_cast<int>(report.verdict)]},
                 {"device", setting.device},     {"driver", setting.driver},
                 {"seed", setting.seed},         {"groups", report.groups},
                 {"runs", report.runs},          {"runs_that_wrote", report.runs_that_wrote},
                 {"tolerance", report.tolerance}};
    if (report.rebound_runs != 0) json["rebound_runs"] = report.rebound_runs;
    if (!report.entry.empty()) json["entry"] = report.entry;
    if (!report.rebinding.empty()) json["rebinding"] = report.rebinding;
    if (report.verdict == Verdict::None) json["reason"] = report.reason;
    for (const auto& [file, line] : report.unreached)
        json["unreached"].push_back({{"file", file}, {"line", line}});
    for (std::size_t i = 0; i < report.never_ran.size(); ++i) {
        for (const auto& [file, line] : report.never_ran[i])
            json["never_ran"].push_back({{"shader", i == 0 ? "a" : "b"}, {"file", file}, {"line", line}});
    }
    if (setting.driver == kExecutorDriver || report.branches != 0)
        json["branches"] = {{"taken", report.branches_taken}, {"total", report.branches}};
    if (!setting.script.empty()) json["script"] = setting.script;
    if (!setting.saved.empty()) json["saved"] = setting.saved;
    if (const auto& culprit = setting.culprit)
        json["cause"] = {{"pass", culprit->pass},
                         {"rule", culprit->rule},
                         {"within", culprit->within},
                         {"avoidable", culprit->is_avoidable}};
    if (const auto& found = report.difference; found && found->line != 0) {
        json["difference"] = {{"line", found->line},     {"resource", found->resource},
                              {"offset", found->offset}, {"member", found->member},
                              {"a", found->a},           {"b", found->b}};
        return json;
    }
    if (const auto& output = report.difference; output && output->invocation) {
        json["difference"] = {{"invocation", *output->invocation},
                              {"resource", output->resource},
                              {"member", output->member},
                              {"a", output->a},
                              {"b", output->b}};
    } else if (const auto& difference = report.difference) {
        json["difference"] = {{"set", difference->slot.set},
                              {"binding", difference->slot.binding},
                              {"resource", difference->resource},
                              {"offset", difference->offset},
                              {"member", difference->member},
                              {"a", difference->a},
                              {"b", difference->b}};
        if (difference->slot.set >= exec::kAddressedSet) {
            json["difference"].erase("set");
            json["difference"].erase("binding");
        }
        if (difference->writer) json["difference"]["writer"] = *difference->writer;
    }
    if (report.difference && !is_drawn(report)) {
        Json& input = json["input"] = {{"groups", report.telling.data.groups},
                                       {"nonzero", report.nonzero_count},
                                       {"values", Json::array()}};
        for (const auto& [name, value] : report.nonzero)
            input["values"].push_back({{"name", name}, {"value", value}});
    }
    return json;
}

Json times_json(const Times& times) {
    return {{"median_ns", times.median},
            {"lower_quartile_ns", times.lower_quartile},
            {"upper_quartile_ns", times.upper_quartile}};
}

std::string dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

std::string describe_input(const Report& report) {
    if (is_drawn(report)) return {};
    const Extent& groups = report.telling.data.groups;
    std::string text = report.rebinding.empty() ? "" : "\n  in this run, " + report.rebinding;
    text += report.groups == Extent{}
                ? "\n  the shrunk input is all zeros"
                : fmt::format("\n  the shrunk input is {}x{}x{} workgroups, and all zeros", groups[0],
                              groups[1], groups[2]);
    if (report.nonzero_count != 0) text += " but for";
    for (const auto& [name, value] : report.nonzero) text += fmt::format("\n    {} = {}", name, value);
    if (report.nonzero_count > report.nonzero.size())
        text += fmt::format("\n    and {} more", report.nonzero_count - report.nonzero.size());
    return text;
}

std::string times_line(const std::string& name, const Times& times) {
    return fmt::format("{:12.2f} us  (quartiles {:.2f} and {:.2f})  {}\n", times.median / 1e3,
                       times.lower_quartile / 1e3, times.upper_quartile / 1e3, name);
}

}  // namespace

std::string summary(const Setting& setting, const Report& report) {
    const std::string entry = report.entry.empty() ? "" : " of entry point " + report.entry;
    if (report.verdict == Verdict::None)
        return "no verdict" + (entry.empty() ? "" : " on entry point " + report.entry) + ": " + report.reason;
    if (const auto& difference = report.difference) {
        const std::string place =
            difference->line != 0
                ? fmt::format("after {}:{}, {}{}", setting.script, difference->line, difference->resource,
                              difference->size != 0 ? fmt::format(", byte {}", difference->offset) : "")
            : is_drawn(report) ? difference->resource
            : difference->invocation
                ? fmt::format("invocation {}, {}", *difference->invocation, difference->resource)
                : fmt::format("{} ({}), byte {}", slot_name(difference->slot), difference->resource,
                              difference->offset);
        const std::optional<Extent>& by = difference->writer;
        return fmt::format(
                   "different in run {}{} on {}: {}, {}: {} from {}, but {} from {}{}{}", report.runs, entry,
                   setting.device, place, difference->member, difference->a, setting.a, difference->b,
                   setting.b,
                   by ? fmt::format(", written by invocation ({}, {}, {})", (*by)[0], (*by)[1], (*by)[2])
                      : "",
                   difference->line != 0 ? "" : describe_input(report)) +
               (setting.culprit ? "\n  " + to_string(*setting.culprit) : "") +
               (setting.saved.empty() ? "" : fmt::format("\n  `whittle run {}` repeats it", setting.saved));
    }
    return fmt::format("same in {} run{} ({} wrote something; floats {}{}) on {}: tested, not proved",
                       report.runs, report.runs == 1 ? "" : "s", report.runs_that_wrote,
                       report.tolerance == 0 ? "bit for bit" : fmt::format("within {}", report.tolerance),
                       report.branches == 0
                           ? ""
                           : fmt::format("; {} of {} branches taken", report.branches_taken, report.branches),
                       setting.device);
}

std::string to_text(const Setting& setting, const BenchReport& report) {
    const Extent& groups = report.check.groups;
    return summary(setting, report.check) + '\n' +
           fmt::format("medians of {} runs of {}, after {} to warm up:\n", report.samples,
                       is_drawn(report.check) ? "one draw"
                       : setting.script.empty()
                           ? fmt::format("{}x{}x{} workgroups", groups[0], groups[1], groups[2])
                           : setting.script,
                       report.warm_up) +
           times_line(setting.a, report.a) + times_line(setting.b, report.b) +
           fmt::format("the second is {:.2f} times as fast as the first{}\n",
                       report.a.median / report.b.median,
                       report.a.lower_quartile <= report.b.upper_quartile &&
                               report.b.lower_quartile <= report.a.upper_quartile
                           ? ", which is within the noise"
                           : "");
}

std::string to_json(const Setting& setting, const Report& report) {
    return dump(check_json(setting, report));
}

std::string to_json(const Setting& setting, const BenchReport& report) {
    Json json = check_json(setting, report.check);
    if (report.check.verdict == Verdict::Same) {
        json["timing"] = {{"warm_up", report.warm_up},
                          {"samples", report.samples},
                          {"a", times_json(report.a)},
                          {"b", times_json(report.b)},
                          {"speedup", report.a.median / report.b.median}};
    }
    return dump(json);
}

}  // namespace whittle::check
