// whittle, with two more commands:
//
//   valid PATH    "yes", or "no CAUSE"
//   verify PATH   checks the promises at -O and -Os: "ok BEFORE SPEED SIZE" in body instructions, or "no
//   CAUSE" for
//                 an input that is not valid, or "copied CAUSE", "invalid CAUSE" or "interface CAUSE"
#include <whittle/optimize.hpp>

#include "spirv/reflect.hpp"
#include "spirv/validate.hpp"
#include "support/error.hpp"
#include "worker.hpp"

namespace whittle::bench {
namespace {

std::string cause(const OptimizeResult& result) {
    return result.diagnostics.empty() ? "no message" : result.diagnostics.back().message;
}

spirv::Words optimize_for_speed(spirv::WordSpan words) {
    OptimizeResult result = optimize(words);
    if (result.outcome != Outcome::Optimized) throw Error(cause(result));  // a copy's speed means nothing
    return std::move(result.words);
}

std::string verify(spirv::WordSpan words, const spirv::Target& target) {
    const std::string interface = spirv::host_interface(words);
    std::string counts = std::to_string(spirv::count_body_instructions(words));
    for (const Level level : {Level::Speed, Level::Size}) {
        const std::string flag = level == Level::Speed ? "-O: " : "-Os: ";
        OptimizeOptions options;
        options.level = level;
        const OptimizeResult result = optimize(words, options);
        if (result.outcome != Outcome::Optimized)
            return (result.outcome == Outcome::Copied ? "copied " : "failed ") + flag + cause(result);
        const spirv::Validation validation = spirv::validate(result.words, target);
        if (!validation.valid()) return "invalid " + flag + validation.message;
        if (spirv::host_interface(result.words) != interface)
            return "interface " + flag + "the reflection changed";
        counts += ' ' + std::to_string(spirv::count_body_instructions(result.words));
    }
    return "ok " + counts;
}

std::string other(const std::string& command, spirv::WordSpan words) {
    const spirv::Validation validation = spirv::validate(words);
    if (!validation.valid()) return "no " + validation.message;
    return command == "verify" ? verify(words, validation.target) : "yes";
}

}  // namespace
}  // namespace whittle::bench

int main() {
    return whittle::bench::serve({"whittle", whittle::bench::optimize_for_speed, whittle::bench::other});
}
