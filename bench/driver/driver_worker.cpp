// The part of compare.py that asks the driver, in a process of its own so that a crash costs one module.
// The one argument, if any, chooses the device.
//
// A request on stdin is a line "COMMAND PATH". The answer is a line "done JSON".
//
//   name -         {"name": the device and its driver}
//   compile PATH   {"statistics": {NAME: VALUE}, "seconds": S, "has_loop": B}
//
// Either may give {"fault": CAUSE} instead.
#include "../worker.hpp"

#include "spirv/walk.hpp"
#include "vulkan/statistics.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ctime>
#include <iostream>
#include <map>
#include <optional>

namespace whittle::bench {
namespace {

using Json = nlohmann::json;

Json compile(const vulkan::Device& device, spirv::WordSpan module) {
    device.require_valid(module);
    const vulkan::Specimen specimen = vulkan::make_specimen(module, "");
    vulkan::Session session(device, specimen.layout);
    // The processor's time, which other work on the machine changes far less than the clock's.
    const std::clock_t start = std::clock();
    const std::vector<vulkan::Executable> executables = session.describe(specimen.pipeline);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    for (const vulkan::Executable& executable : executables) {
        if (std::ranges::count(executable.stages, specimen.pipeline.stages[0].model) == 0) continue;
        return {{"statistics", std::map(executable.statistics.begin(), executable.statistics.end())},
                {"seconds", seconds},
                {"has_loop", !spirv::find_all(spirv::Binary(module), spirv::Op::LoopMerge).empty()}};
    }
    throw Unsupported("the driver made no executable of this stage");
}

void serve_statistics(const std::string& choice) {
    std::optional<vulkan::Device> device;
    std::string command;
    std::string path;
    while (std::cin >> command >> std::ws && std::getline(std::cin, path)) {
        Json answer;
        try {
            if (!device) device.emplace(choice);
            if (!device->offers("VK_KHR_pipeline_executable_properties"))
                throw Unsupported(device->name() + " lacks VK_KHR_pipeline_executable_properties");
            answer = command == "name" ? Json{{"name", device->name() + ", " + device->driver()}}
                                       : compile(*device, read_module(path));
        } catch (const std::exception& error) {
            answer = {{"fault", error.what()}};
        }
        std::cout << "done " << answer.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n'
                  << std::flush;
    }
}

}  // namespace
}  // namespace whittle::bench

int main(int count, char** arguments) try {
    whittle::bench::serve_statistics(count > 1 ? arguments[1] : "");
    return 0;
} catch (const std::exception& error) {
    std::cerr << "error " << error.what() << '\n';
    return 1;
}
