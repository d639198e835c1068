#include "cost/report.hpp"
#include "support/text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace whittle::cost {
namespace {

using analysis::kWork;
using Json = nlohmann::ordered_json;

constexpr int kJsonVersion = 1;

/// Sums of averages differ in their last bits, which a stored report should not show.
double rounded(double value) { return std::round(value * 1e6) / 1e6; }

Json counts_json(const Counts& counts, double divisor, bool with_zeros) {
    Json json = Json::object();
    const auto add = [&](std::string_view key, double value) {
        if (with_zeros || value != 0) json[std::string(key)] = rounded(value / divisor);
    };
    for (std::size_t kind = 0; kind < kWork.size(); ++kind) add(kWork[kind].key, counts.of_kind[kind]);
    add("divergent_branches", counts.divergent_branches);
    add("total", counts.total);
    add("same_for_job", counts.same_for_job);
    add("same_for_workgroup", counts.same_for_workgroup);
    add("total_with_idle_lanes", counts.total_with_idle_lanes);
    return json;
}

Json profile_json(const Profile& profile) {
    Json json = {
        {"version", kJsonVersion},
        {"file", profile.name},
        {"total", rounded(profile.counts.total)},
        {"runs", profile.runs},
        {"invocations", profile.invocations},
        {"output_bytes", rounded(profile.output_bytes)},
        {"per_invocation", counts_json(profile.counts, 1, true)},
        {"per_output_byte",
         profile.output_bytes == 0 ? Json() : counts_json(profile.counts, profile.output_bytes, true)},
        {"accesses", Json::array()},
        {"lines", Json::array()}};
    for (const auto& [access, count] : profile.accesses) {
        json["accesses"].push_back({{"kind", kWork[static_cast<std::size_t>(access.kind)].key},
                                    {"write", access.is_write},
                                    {"bytes", access.bytes},
                                    {"count", rounded(count)}});
    }
    for (const auto& [line, counts] : profile.lines) {
        json["lines"].push_back({{"file", line.file}, {"line", line.number}});
        json["lines"].back().update(counts_json(counts, 1, false));
    }
    json["estimate"] = Json::object();
    for (std::size_t gpu = 0; gpu < profile.estimates.size(); ++gpu) {
        const analysis::Estimate& estimate = profile.estimates[gpu];
        json["estimate"][std::string(analysis::kGpuNames[gpu])] = {
            {"cycles", rounded(estimate.cycles)},
            {"limit", analysis::kUnitNames[static_cast<std::size_t>(estimate.limit)]},
            {"registers", estimate.registers}};
    }
    json["advice"] = Json::array();
    for (const Advice& advice : profile.advice) {
        json["advice"].push_back({{"kind", advice.kind},
                                  {"file", advice.line.file},
                                  {"line", advice.line.number},
                                  {"saving", rounded(advice.saving)},
                                  {"message", advice.message}});
    }
    if (profile.device.empty()) return json;
    json["driver"] = {{"device", profile.device}, {"figures", Json::array()}};
    for (const DriverFigure& each : profile.driver) {
        const Json number = Json::parse(each.value, nullptr, false);
        json["driver"]["figures"].push_back({{"executable", each.executable},
                                             {"name", each.name},
                                             {"value", number.is_discarded() ? Json(each.value) : number}});
    }
    return json;
}

}  // namespace

std::string to_json(std::span<const Profile> profiles) {
    Json json = profile_json(profiles[0]);
    if (profiles.size() > 1) {
        json["against"] = profile_json(profiles[1]);
        json["ratio"] = profiles[1].counts.total == 0
                            ? Json()
                            : Json(rounded(profiles[0].counts.total / profiles[1].counts.total));
    }
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string compare_with_baseline(const Profile& profile, std::string_view baseline, const std::string& file,
                                  double slack) {
    const auto fail = [&](const std::string& cause) { return Error({Severity::Error, cause, file}); };
    Json old;
    try {
        // Nothing in a report lies deeper, and a file that is all brackets must not exhaust the stack.
        old = Json::parse(as_text(baseline, file),
                          [](int depth, Json::parse_event_t, Json&) { return depth < 3; });
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw fail("it is not JSON: " + std::string(message.substr(message.find(' ') + 1)));
    }
    if (!old.is_object() || !old["version"].is_number_integer() || !old["total"].is_number() ||
        !old["per_invocation"].is_object())
        throw fail("it is not a report of `whittle cost --json`");
    if (old["version"] != kJsonVersion)
        throw fail("its version, " + old["version"].dump() + ", needs a later whittle");
    const double before = old["total"];
    if (rounded(profile.counts.total) <= before * (1 + slack)) return {};

    std::string text = fmt::format("dearer than {}: the total was {} and is {}", file, figure(before),
                                   figure(profile.counts.total));
    for (std::size_t kind = 0; kind < kWork.size(); ++kind) {
        const Json& count = old["per_invocation"][std::string(kWork[kind].key)];
        if (count.is_number() && rounded(profile.counts.of_kind[kind]) > count.get<double>())
            text += fmt::format("; {} {} -> {}", kWork[kind].key, figure(count),
                                figure(profile.counts.of_kind[kind]));
    }
    return text;
}

}  // namespace whittle::cost
