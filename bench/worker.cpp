#include "worker.hpp"

#include "support/error.hpp"
#include "support/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <fstream>
#include <iostream>

namespace whittle::bench {
namespace {

/// The most that this process has had resident, where the system tells as Linux does.
std::uint64_t peak_memory() {
    std::ifstream status("/proc/self/status");
    std::uint64_t kilobytes = 0;
    for (std::string word; status >> word;) {
        if (word == "VmHWM:" && status >> kilobytes) break;
    }
    return kilobytes * 1024;
}

std::string time_one(const Subject& subject, spirv::WordSpan words) {
    const std::uint64_t before = peak_memory();
    // The processor's time, which other work on the machine changes far less than the clock's.
    const std::clock_t start = std::clock();
    const spirv::Words output = subject.optimize(words);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    const std::uint64_t peak = peak_memory();
    return fmt::format("{} {} {} {}", seconds, spirv::count_body_instructions(output), peak,
                       peak - std::min(peak, before));
}

std::string answer(const Subject& subject, const std::string& command, const std::string& path) {
    try {
        if (command == "name") return subject.name;
        if (command == "time") return time_one(subject, read_module(path));
        if (subject.other == nullptr) throw Error("unknown command " + command);
        return subject.other(command, read_module(path));
    } catch (const std::exception& error) {
        return std::string("failed ") + error.what();
    }
}

}  // namespace

spirv::Words read_module(const std::string& path) {
    const std::string bytes = read_file(path);
    if (bytes.size() < 4 || bytes.size() % 4 != 0) return {};
    spirv::Words words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), bytes.size());
    return words;
}

int serve(const Subject& subject) {
    std::string command;
    std::string path;
    while (std::cin >> command >> std::ws && std::getline(std::cin, path)) {
        std::string text = answer(subject, command, path);
        std::ranges::replace(text, '\n', ' ');
        std::cout << "done " << text << '\n' << std::flush;
    }
    return 0;
}

}  // namespace whittle::bench
