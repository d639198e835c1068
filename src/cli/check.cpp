#include "cli/comparison.hpp"
#include "driver/build.hpp"

namespace whittle::cli {
namespace {

class Check : public Comparison {
public:
    void declare(Options& options) override {
        options.argument("A", "A compute, vertex or fragment shader: GLSL, SPIR-V or SPIR-V text", a_);
        options.optional_argument("B", "Another; without it, A's own optimized build", b_);
        options.option("--on", "cpu|vulkan", "Where to run them (default cpu)",
                       [this](const std::string& text) {
                           if (text != "cpu" && text != "vulkan")
                               throw UsageError("'" + text + "' is not cpu or vulkan");
                           on_vulkan_ = text == "vulkan";
                       });
        options.flag("-O", "With no B: build for fewest executed operations (the default)",
                     [this] { level_ = Level::Speed; });
        options.flag("-Os", "With no B: build for fewest instructions", [this] { level_ = Level::Size; });
        declare_subgroup_option(options, options_.subgroup_size);
        declare_comparison(options);
    }

private:
    std::pair<check::Shader, check::Shader> shaders() override {
        if (level_ && !b_.empty())
            throw UsageError("-O and -Os say how to build B, so they cannot go with one");
        input_.glsl.debug_info |= !on_vulkan_;  // so that a fault has its line
        if (!b_.empty()) return Comparison::shaders();
        const driver::Input a = constants_.empty() ? driver::load_input(a_, input_, diagnostics) : load(a_);
        driver::BuildOptions build{input_, {}};
        build.optimize.level = level_.value_or(Level::Speed);
        spirv::Words optimized = driver::build(a, build, diagnostics);
        return {{a.name, a.words}, {"its optimized build", std::move(optimized)}};
    }

    Exit compare(const check::Shader& a, const check::Shader& b, check::VulkanBackend& backend,
                 const check::Setting& setting) override {
        return conclude(setting, check::check(a, b, backend, options_));
    }

    Exit run() override {
        if (on_vulkan_) return Comparison::run();
        if (!device_.empty()) throw UsageError("--device needs --on vulkan");
        const auto [a, b] = shaders();
        return conclude({a.name, b.name, check::kExecutorDevice, check::kExecutorDriver, options_.seed},
                        check::check_on_cpu(a, b, options_));
    }

    Exit conclude(const check::Setting& setting, const check::Report& report) {
        diagnostics.insert(diagnostics.end(), report.faults.begin(), report.faults.end());
        return finish(setting, report,
                      json_ ? check::to_json(setting, report) : check::summary(setting, report) + '\n');
    }

    bool on_vulkan_ = false;
    std::optional<Level> level_;
};

}  // namespace

std::unique_ptr<Command> make_check() { return std::make_unique<Check>(); }

}  // namespace whittle::cli
