// Times compute shaders on the executor and on a Vulkan device, on the same generated input.
//
//   whittle-bench-executor GROUPS WORDS FILE.spv[:BINDING=WORDS]...
#include "check/inputs.hpp"
#include "check/trial.hpp"
#include "modules.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace whittle {
namespace {

constexpr int kSamples = 11;

double median(const std::function<double()>& measure) {
    std::vector<double> samples(kSamples);
    std::ranges::generate(samples, measure);
    std::ranges::sort(samples);
    return samples[kSamples / 2];
}

double ratio(check::VulkanBackend& backend, const std::string& argument, check::JobOptions options) {
    const std::string path = argument.substr(0, argument.find(':'));
    if (const auto given = check::parse_given_words(argument.substr(argument.find(':') + 1)))
        options.given = {*given};
    const check::Shader shader{path, bench::read_module(path)};
    const check::Plan plan = check::make_plan(shader, shader, options);
    const exec::Program program(shader.words, plan.a.entry);
    const check::Case input = check::make_case(plan, program.ports(), 0, 0);

    exec::RunOptions on_all_cores;
    on_all_cores.threads = 0;
    const double executor = median([&] {
        check::Case copy = input;
        const auto start = std::chrono::steady_clock::now();
        check::run_in_place(plan, program, copy, on_all_cores);
        return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
    });
    backend.prepare(plan.layout);
    const std::array kernel{backend.load(plan.a)};
    const double device = median([&] { return backend.session().time(kernel, input.data, {})[0]; });
    fmt::print("{:10.2f} ms {:10.2f} ms {:7.1f}  {}\n", executor / 1e6, device / 1e6, executor / device,
               path);
    return executor / device;
}

}  // namespace
}  // namespace whittle

int main(int argc, char** argv) try {
    using namespace whittle;
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() < 3)
        throw Error("usage: whittle-bench-executor GROUPS WORDS FILE.spv[:BINDING=WORDS]...");
    const check::JobOptions options{
        {}, check::parse_groups(arguments[0]), parse_number<std::uint32_t>(arguments[1]).value_or(1), {}};
    check::VulkanBackend backend(vulkan::Device(), 60);
    fmt::print("the executor, {}, and their ratio: medians of {}\n", backend.device().name(), kSamples);
    double logarithms = 0;
    for (const std::string& argument : std::span(arguments).subspan(2))
        logarithms += std::log(ratio(backend, argument, options));
    fmt::print("geometric mean {:.1f}\n", std::exp(logarithms / static_cast<double>(arguments.size() - 2)));
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
