#include "tune/report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace whittle::tune {

std::string to_text(const Round& round) {
    return fmt::format("round {}: {} new build{}; {} takes {:.2f} of the input's time", round.number,
                       round.builds, round.builds == 1 ? "" : "s", driver::as_flags(round.best), round.ratio);
}

std::string remark(const check::Setting& setting, const Result& result) {
    return fmt::format("This takes {:.2f} of the unoptimized time on {}, with {}.",
                       result.time / result.input_time, setting.device, setting.driver);
}

std::string to_text(const check::Setting& setting, const Result& result) {
    const auto line = [&](const char* name, double time) {
        return fmt::format("  {:6}{:12.1f} us  {:.2f}\n", name, time / 1000, time / result.input_time);
    };
    return fmt::format("timed {} build{} of {} on {}; the noise is {:.1f}%\n", result.builds,
                       result.builds == 1 ? "" : "s", setting.a, setting.device, 100 * result.noise) +
           line("input", result.input_time) + (result.default_time ? line("-O", *result.default_time) : "") +
           line("tuned", result.time) +
           (result.recipe.level == Level::None ? "no build is surely faster, so the code stays as it is\n"
                                               : "the fastest is " + driver::as_flags(result.recipe) + '\n');
}

std::string to_json(const check::Setting& setting, const Result& result) {
    using Json = nlohmann::ordered_json;
    const Json json{{"input", setting.a},
                    {"device", setting.device},
                    {"driver", setting.driver},
                    {"flags", driver::as_flags(result.recipe)},
                    {"input_ns", result.input_time},
                    {"default_ns", result.default_time ? Json(*result.default_time) : Json()},
                    {"tuned_ns", result.time},
                    {"noise", result.noise},
                    {"builds", result.builds},
                    {"complete", !result.is_cut_short}};
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace whittle::tune
