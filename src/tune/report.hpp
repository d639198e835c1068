// What a search found, for people and as JSON. docs/tune.md describes both.
#pragma once

#include "check/report.hpp"
#include "tune/search.hpp"

namespace whittle::tune {

/// One line, with no newline.
std::string to_text(const Round& round);
/// The same, for the head of a recipe.
std::string remark(const check::Setting& setting, const Result& result);

std::string to_text(const check::Setting& setting, const Result& result);
/// One JSON object and a newline.
std::string to_json(const check::Setting& setting, const Result& result);

}  // namespace whittle::tune
