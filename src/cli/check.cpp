#include "cli/comparison.hpp"
#include "cli/shared_options.hpp"
#include "driver/build.hpp"

namespace whittle::cli {
namespace {

class Check : public Comparison {
public:
    void declare(Options& options) override {
        options.argument("A", "A compute, vertex or fragment shader: GLSL, SPIR-V or SPIR-V text", a_);
        options.optional_argument("B", "Another; without it, A's own optimized build", b_);
        on_vulkan_ = false;
        declare_backend_option(options, on_vulkan_);
        options.flag("-O", "With no B: build for the least time (the default)",
                     [this] { level_ = Level::Speed; });
        options.flag("-Os", "With no B: build for fewest instructions", [this] { level_ = Level::Size; });
        declare_pass_options(options, optimize_);
        declare_fix_option(options, fixes_);
        declare_subgroup_option(options, options_.subgroup_size);
        declare_comparison(options);
    }

private:
    std::pair<check::Shader, check::Shader> shaders() override {
        if (!b_.empty()) refuse_build_flags(level_.has_value(), optimize_);
        if (optimize_.fast_math && !options_.tolerance) options_.tolerance = check::kDefaultTolerance;
        input_.glsl.debug_info = true;  // so that a fault, or code that never ran, has its line
        options_.job.assumes_in_bounds = optimize_.assume_in_bounds;
        // Generated inputs get the fixed values, which A reads. A script has its own, so there A is fixed
        // too.
        options_.job.members.insert(options_.job.members.end(), fixes_.begin(), fixes_.end());
        optimize_.level = level_.value_or(Level::Speed);
        const driver::Input a = load(a_);
        check::Shader first{a.name, has_script() ? driver::edited(a, build(), diagnostics) : a.words};
        if (b_.empty()) return {std::move(first), own_build(source_.emplace(a), build(), diagnostics)};
        driver::Input b = load_second(b_, input_, constants_, diagnostics);
        return {std::move(first), {b.name, std::move(b.words)}};
    }

    driver::BuildOptions build() const { return {.input = input_, .optimize = optimize_, .fixes = fixes_}; }

    Exit compare(const check::Shader& a, const check::Shader& b, check::VulkanBackend* backend,
                 const check::Scripted* scripted, check::Setting setting) override {
        const auto compare_with = [&](const check::Shader& other, const check::CheckOptions& options) {
            return scripted != nullptr  ? check::check(a, other, *scripted, options)
                   : backend != nullptr ? check::check(a, other, *backend, options)
                                        : check::check_on_cpu(a, other, options);
        };
        const check::Report report = compare_with(b, options_);
        if (report.difference && source_)
            setting.culprit = find_culprit(*source_, build(), options_, compare_with);
        save(a, b, report, setting);
        return finish(setting, report,
                      json_ ? check::to_json(setting, report) : check::summary(setting, report) + '\n');
    }

    std::optional<Level> level_;
    OptimizeOptions optimize_;
    std::vector<std::string> fixes_;
    std::optional<driver::Input> source_;  ///< if B is its build
};

}  // namespace

std::unique_ptr<Command> make_check() { return std::make_unique<Check>(); }

}  // namespace whittle::cli
