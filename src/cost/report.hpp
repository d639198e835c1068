// One profile, or two side by side, as text, JSON or a page.
#pragma once

#include "cost/profile.hpp"

namespace whittle::cost {

std::string to_text(std::span<const Profile> profiles);
std::string to_json(std::span<const Profile> profiles);
/// It needs no other file, and has no script.
std::string to_html(std::span<const Profile> profiles);

/// How `profile` is dearer than the JSON report `baseline` by more than `slack`, a fraction; empty if it is
/// not. Throws Error, naming `file`, if that is no report.
std::string compare_with_baseline(const Profile& profile, std::string_view baseline, const std::string& file,
                                  double slack);

// What the forms share.
struct Row {
    std::string label;
    std::vector<double> values;  ///< by profile, for one invocation
    bool is_detail = false;      ///< a part of the row above
};

/// The kinds of work that either profile has, and the totals.
std::vector<Row> summary_rows(std::span<const Profile> profiles);
/// "12", "0.25"
std::string figure(double value);
/// "2 loads, 3 arithmetic"
std::string describe(const Counts& counts);
std::string describe(const Advice& advice);

}  // namespace whittle::cost
