// The part of random_test.py that needs the optimizer and a device. It is a process of its own because a
// driver or the optimizer may crash or hang.
//
//   whittle-random-worker source SEED SIZE       prints a shader
//   whittle-random-worker module SEED SIZE       prints its SPIR-V
//   whittle-random-worker serve DEVICE MODE SIZE FOLDER [COMMAND | --skip-each | --specialize]
//
// A server answers "device" with its name, and "SEED" or "SEED SOURCE" with a trial: a "step" line before
// each thing that could crash, a "failure" line for each failure, and then "done". It keeps the trial's files
// in FOLDER.
#include "random/trial.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iostream>

namespace whittle::random {
namespace {

template <typename Number>
Number number(const std::string& text) {
    if (const auto value = parse_number<Number>(text)) return *value;
    throw Error("'" + text + "' is not a number");
}

void say(std::string line) {
    std::ranges::replace(line, '\n', ' ');
    std::cout << line << '\n' << std::flush;
}

/// `command` reads FOLDER/original.spv and writes FOLDER/other.spv.
Variant other_optimizer(const std::string& command, const std::string& folder) {
    return {"other", [=](spirv::WordSpan, spirv::WordSpan, std::uint64_t) {
                if (std::system(command.c_str()) != 0) throw Error("the command failed");
                const std::string bytes = read_file(folder + "/other.spv");
                spirv::Words words(bytes.size() / 4);
                std::memcpy(words.data(), bytes.data(), words.size() * 4);
                return words;
            }};
}

void serve(const std::vector<std::string>& arguments) {
    std::optional<vulkan::Device> device;
    if (arguments[1] != "executor") device.emplace(arguments[1]);
    ShaderOptions options = arguments[2] == "auto" && device ? options_for(*device) : ShaderOptions();
    options.overlays = arguments[2] == "auto" && !device;
    if (arguments[2] == "cautious") options.special_floats = options.divergence = options.reloads = false;
    options.size = number<std::uint32_t>(arguments[3]);
    options.is_ubershader = arguments.size() > 5 && arguments[5] == "--specialize";
    const std::string& folder = arguments[4];
    std::vector<Variant> variants = optimizer_variants(device);
    if (arguments.size() > 5)
        variants = arguments[5].empty()            ? std::vector<Variant>()
                   : arguments[5] == "--skip-each" ? skipping_variants()
                   : options.is_ubershader         ? specialized_variants()
                                                   : std::vector{other_optimizer(arguments[5], folder)};
    const Observer observer = [&](const std::string& variant, spirv::WordSpan words) {
        if (!words.empty()) write_file(folder + '/' + variant + ".spv", as_bytes(words));
        say((words.empty() ? "step making " : "step running ") + variant);
    };
    for (std::string request; std::getline(std::cin, request);) {
        if (request == "device") {
            say("done " + (device ? device->name() + ", " + device->driver() : "the CPU executor") +
                (options.special_floats ? "" : ", without special floats") +
                (options.divergence ? "" : ", without divergence") +
                (!options.edges    ? ", within bounds"
                 : options.reloads ? ""
                                   : ", with volatile reloads") +
                (std::ranges::any_of(variants, &Variant::needs_executor) ? ", with --hoist on the executor"
                                                                         : ""));
            continue;
        }
        const std::size_t space = request.find(' ');
        const auto seed = number<std::uint64_t>(request.substr(0, space));
        const std::string source = space == std::string::npos ? generate_shader(seed, options)
                                                              : read_file(request.substr(space + 1));
        write_file(folder + "/source.comp", source);
        const TrialResult result = run_trial(device, source, seed, variants, observer);
        for (const Failure& failure : result.failures)
            say("failure " + failure.variant + ": " + failure.cause);
        if (!result.driver_fault.empty()) say("driver original: " + result.driver_fault);
        say("done " + std::to_string(result.digest));
    }
}

void run(const std::vector<std::string>& arguments) {
    if (arguments.size() >= 5 && arguments[0] == "serve") return serve(arguments);
    if (arguments.size() != 3 || (arguments[0] != "source" && arguments[0] != "module"))
        throw Error("this program is run by random_test.py");
    const auto seed = number<std::uint64_t>(arguments[1]);
    const std::string source = generate_shader(seed, {number<std::uint32_t>(arguments[2])});
    const std::string out(kStandardStream);
    arguments[0] == "source" ? write_file(out, source)
                             : write_file(out, as_bytes(compile_shader(source, seed)));
}

}  // namespace
}  // namespace whittle::random

int main(int argc, char** argv) {
    try {
        whittle::random::run({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::cout << "error " << error.what() << '\n' << std::flush;
        std::_Exit(1);  // after a timeout the driver's threads are still running
    }
}
