#include "cli/build_comparison.hpp"

namespace whittle::cli {
namespace {

class Check : public BuildComparison {
public:
    void declare(Options& options) override {
        options.argument("A", "A shader: GLSL, SPIR-V or SPIR-V text", a_);
        input_.glsl.debug_info = true;  // so that a fault, or code that never ran, has its line
        on_vulkan_ = false;
        declare_backend_option(options, on_vulkan_);
        declare_second(options);
        declare_subgroup_option(options, options_.subgroup_size);
        declare_comparison(options);
    }

private:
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
};

}  // namespace

std::unique_ptr<Command> make_check() { return std::make_unique<Check>(); }

}  // namespace whittle::cli
