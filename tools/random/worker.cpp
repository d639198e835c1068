// The part of random_test.py that needs the optimizer and a device. It is a process of its own because a
// driver or the optimizer may crash or hang.
//
//   whittle-random-worker source SEED SIZE [--mixed]       prints a shader
//   whittle-random-worker module SEED SIZE [--mixed]       prints its SPIR-V
//   whittle-random-worker serve DEVICE MODE SIZE FOLDER [KIND]
//
// KIND is a command, --skip-each, --specialize, `--mixed BUILDS` or `--mutate BUILDS FOLDER...`.
//
// A server answers "device" with its name, and "SEED" or "SEED SOURCE" with a trial: a "step" line before
// each thing that could crash, a "failure" line for each failure, and then "done". After "keep ", it writes
// the trial's files to FOLDER. After "alone ", it runs a mixed shader or a mutant with no build.
#include "random/checked_trial.hpp"
#include "spirv/text.hpp"
#include "spirv/validate.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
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

spirv::Words read_words(const std::string& path) {
    const std::string bytes = read_file(path);
    spirv::Words words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), words.size() * 4);
    return words;
}

/// `command` reads FOLDER/original.spv and writes FOLDER/other.spv.
Variant other_optimizer(const std::string& command, const std::string& folder) {
    return {"other", [=](spirv::WordSpan original, spirv::WordSpan, std::uint64_t) {
                write_file(folder + "/original.spv", as_bytes(original));
                if (std::system(command.c_str()) != 0) throw Error("the command failed");
                return read_words(folder + "/other.spv");
            }};
}

class Server {
public:
    explicit Server(const std::vector<std::string>& arguments)
        : folder_(arguments[4]), kind_(arguments.size() > 5 ? arguments[5] : "--plain") {
        if (arguments[1] != "executor") device_.emplace(arguments[1]);
        if (arguments[2] == "auto" && device_) options_ = options_for(*device_);
        options_.overlays = options_.is_for_executor = arguments[2] == "auto" && !device_;
        if (arguments[2] == "cautious")
            options_.special_floats = options_.divergence = options_.reloads = false;
        options_.size = number<std::uint32_t>(arguments[3]);
        options_.is_ubershader = kind_ == "--specialize";
        options_.is_mixed = kind_ == "--mixed";
        if (arguments.size() > 6) builds_ = number<std::uint32_t>(arguments[6]);
        for (std::size_t i = 7; i < arguments.size(); ++i) {
            for (const auto& entry : std::filesystem::recursive_directory_iterator(arguments[i])) {
                if (entry.path().extension() == ".spv") modules_.push_back(entry.path().string());
            }
        }
        std::ranges::sort(modules_);
        if (kind_ == "--mutate" && modules_.empty()) throw Error("the folders have no .spv file");
        if (builds_ != 0 || kind_.empty()) return;
        variants_ = kind_ == "--plain"       ? optimizer_variants(device_)
                    : kind_ == "--skip-each" ? skipping_variants()
                    : options_.is_ubershader ? specialized_variants()
                                             : std::vector{other_optimizer(kind_, folder_)};
    }

    void answer(std::string_view request) {
        if (request == "device") return say("done " + describe_device());
        keeps_ = take_prefix(request, "keep ");
        is_alone_ = take_prefix(request, "alone ");
        const std::size_t space = request.find(' ');
        const auto seed = number<std::uint64_t>(std::string(request.substr(0, space)));
        const std::string path(space == std::string::npos ? "" : request.substr(space + 1));
        const TrialResult result = modules_.empty() ? try_shader(seed, path) : try_mutant(seed, path);
        for (const Failure& failure : result.failures)
            say("failure " + failure.variant + ": " + failure.cause);
        if (!result.driver_fault.empty()) say("driver original: " + result.driver_fault);
        if (!result.no_verdict.empty()) say("undecided " + result.no_verdict);
        say("done " + std::to_string(result.digest));
    }

private:
    std::string describe_device() const {
        std::string name = device_ ? device_->name() + ", " + device_->driver() : "the CPU executor";
        if (builds_ != 0) return name;
        return name + (options_.special_floats ? "" : ", without special floats") +
               (options_.divergence ? "" : ", without divergence") +
               (!options_.edges    ? ", within bounds"
                : options_.reloads ? ""
                                   : ", with volatile reloads") +
               (std::ranges::any_of(variants_, &Variant::needs_executor) ? ", with --hoist on the executor"
                                                                         : "");
    }

    Observer observer() const {
        return [this](const std::string& variant, spirv::WordSpan words) {
            if (keeps_ && !words.empty()) write_file(folder_ + '/' + variant + ".spv", as_bytes(words));
            say((words.empty() ? "step making " : "step running ") + variant);
        };
    }

    std::vector<Variant> builds(std::uint64_t seed, bool stays_in_bounds) const {
        if (!is_alone_) return chosen_builds(seed, builds_, options_.is_mixed, stays_in_bounds);
        return {{"itself", [](spirv::WordSpan original, spirv::WordSpan, std::uint64_t) {
                     return spirv::Words(original.begin(), original.end());
                 }}};
    }

    TrialResult try_shader(std::uint64_t seed, const std::string& path) const {
        const std::string source = path.empty() ? generate_shader(seed, options_) : read_file(path);
        if (keeps_) write_file(folder_ + "/source" + extension_of(source), source);
        if (!options_.is_mixed) return run_trial(device_, source, seed, variants_, observer());
        const bool stays_in_bounds = source.find(kOutside) == std::string::npos;
        return run_mixed_trial(device_, source, seed, builds(seed, stays_in_bounds), observer());
    }

    TrialResult try_mutant(std::uint64_t seed, const std::string& path) const {
        const std::string& origin = modules_[seed % modules_.size()];
        say("step mutating " + origin);
        spirv::Words words;
        try {
            words = path.empty() ? read_words(origin) : spirv::assemble(read_file(path));
            if (const spirv::Validation validation = spirv::validate(words); !validation.valid())
                throw Error(validation.message);
        } catch (const Error&) {
            return {{}, 0, {}, "the module is not valid"};
        }
        if (path.empty()) words = mutant_of(words, seed);
        if (keeps_) write_file(folder_ + "/source.spvasm", spirv::disassemble(words));
        return run_module_trial(device_, words, seed, builds(seed, false), observer());
    }

    std::string folder_;
    std::string kind_;
    std::optional<vulkan::Device> device_;
    ShaderOptions options_;
    std::vector<Variant> variants_;
    std::uint32_t builds_ = 0;  ///< for each mixed shader or mutant
    std::vector<std::string> modules_;
    bool keeps_ = false;
    bool is_alone_ = false;
};

void run(const std::vector<std::string>& arguments) {
    if (arguments.size() >= 5 && arguments[0] == "serve") {
        Server server(arguments);
        for (std::string request; std::getline(std::cin, request);) server.answer(request);
        return;
    }
    if (arguments.size() < 3 || (arguments[0] != "source" && arguments[0] != "module"))
        throw Error("this program is run by random_test.py");
    const auto seed = number<std::uint64_t>(arguments[1]);
    const bool is_mixed = arguments.size() > 3;
    const std::string source = generate_shader(
        seed,
        {.size = number<std::uint32_t>(arguments[2]), .is_mixed = is_mixed, .is_for_executor = is_mixed});
    const std::string out(kStandardStream);
    if (arguments[0] == "source") return write_file(out, source);
    write_file(out, as_bytes(is_mixed ? compile_mixed(source, seed) : compile_shader(source, seed)));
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
