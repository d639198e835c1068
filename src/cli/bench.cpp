#include "cli/build_comparison.hpp"

namespace whittle::cli {
namespace {

class Bench : public BuildComparison {
public:
    void declare(Options& options) override {
        options.argument("A", "A compute shader, or with --script any: GLSL, SPIR-V or SPIR-V text", a_);
        options.option("--samples", "N", "How often to time each (default 200)", samples_, 1U);
        declare_second(options);
        declare_comparison(options);
    }

private:
    Exit compare(const check::Shader& a, const check::Shader& b, check::VulkanBackend* backend,
                 const check::Scripted* scripted, check::Setting setting) override {
        const check::BenchReport report = scripted != nullptr
                                              ? check::bench(a, b, *scripted, options_, samples_)
                                              : check::bench(a, b, *backend, options_, samples_);
        save(a, b, report.check, setting);
        return finish(setting, report.check,
                      json_ ? check::to_json(setting, report) : check::to_text(setting, report));
    }

    std::uint32_t samples_ = 200;
};

}  // namespace

std::unique_ptr<Command> make_bench() { return std::make_unique<Bench>(); }

}  // namespace whittle::cli
