#include "cli/build_comparison.hpp"

#include "cli/shared_options.hpp"
#include "driver/build.hpp"

namespace whittle::cli {

void BuildComparison::declare_second(Options& options) {
    options.optional_argument("B", "Another; without it, A's own optimized build", b_);
    options.flag("-O", "With no B: build for the least time (the default)",
                 [this] { level_ = Level::Speed; });
    options.flag("-Os", "With no B: build for fewest instructions", [this] { level_ = Level::Size; });
    declare_pass_options(options, optimize_);
    declare_fix_option(options, fixes_);
}

std::pair<check::Shader, check::Shader> BuildComparison::shaders() {
    if (!b_.empty()) refuse_build_flags(level_.has_value(), optimize_);
    if (optimize_.fast_math && !options_.tolerance) options_.tolerance = check::kDefaultTolerance;
    options_.job.assumes_in_bounds = optimize_.assume_in_bounds;
    // Generated inputs get the fixed values, which A reads. A script has its own, so there A is fixed
    // too.
    options_.job.members.insert(options_.job.members.end(), fixes_.begin(), fixes_.end());
    optimize_.level = level_.value_or(Level::Speed);
    const driver::Input a = load(a_);
    check::Shader first{a.name, has_script() ? driver::edited(a, build(), diagnostics) : a.words};
    if (b_.empty()) return {std::move(first), own_build(source_.emplace(a), build(), diagnostics)};
    driver::Input b = load_second(b_, input_, constants_, diagnostics);
    return {std::move(first), check::Shader{b.name, std::move(b.words)}};
}

}  // namespace whittle::cli
