// The modules of a corpus.
#pragma once

#include "spirv/binary.hpp"
#include "support/files.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace whittle::bench {

inline std::vector<std::string> modules_in(const std::string& folder) {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (entry.path().extension() == ".spv") paths.push_back(entry.path().string());
    }
    std::ranges::sort(paths);
    return paths;
}

inline spirv::Words read_module(const std::string& path) {
    const std::string bytes = read_file(path);
    spirv::Words words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), words.size() * 4);
    return words;
}

}  // namespace whittle::bench
