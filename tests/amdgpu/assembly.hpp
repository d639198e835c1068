// LLVM for the tests of this folder, and its assembly as words.
#pragma once

#include "amdgpu/llvm.hpp"
#include "support/error.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

namespace whittle::amdgpu {

class WithLlvm : public ::testing::Test {
protected:
    void SetUp() override {
        try {
            llvm.assemble("", "gfx1030");
        } catch (const Unsupported& reason) {
            GTEST_SKIP() << reason.what();
        }
    }

    Llvm llvm;
};

/// One of each generation.
inline constexpr const char* kGpus[] = {"gfx900", "gfx1010", "gfx1030", "gfx1100"};
inline constexpr Selector kSelectors[] = {Selector::Dag, Selector::Global};

/// A mnemonic or a label, and the operands. A list in brackets is one operand, with spaces for its commas.
using Line = std::vector<std::string>;

inline std::vector<Line> lines_of(const std::string& assembly) {
    std::vector<Line> lines;
    std::istringstream text(assembly);
    for (std::string raw; std::getline(text, raw);) {
        raw.erase(std::min(raw.find(';'), raw.size()));
        std::erase(raw, ',');
        std::istringstream words(raw);
        Line line;
        for (std::string word; words >> word;) {
            const bool is_in_list =
                !line.empty() && line.back().starts_with('[') && !line.back().ends_with(']');
            is_in_list ? void(line.back() += ' ' + word) : line.push_back(word);
        }
        if (!line.empty() && !line[0].starts_with('.')) lines.push_back(line);
    }
    return lines;
}

/// The registers of "v3", "v[2:4]" or "[v0 v[4:5]]".
inline std::vector<std::string> registers_in(std::string operand) {
    if (operand.starts_with('[')) operand = operand.substr(1, operand.size() - 2);
    std::vector<std::string> names;
    std::istringstream parts(operand);
    for (std::string part; parts >> part;) {
        const std::size_t colon = part.find(':');
        if (colon == std::string::npos) names.push_back(part);
        for (int i = colon != std::string::npos ? std::stoi(part.substr(2)) : 0;
             colon != std::string::npos && i <= std::stoi(part.substr(colon + 1)); ++i)
            names.push_back(part[0] + std::to_string(i));
    }
    return names;
}

inline bool joins_halves(const Line& line) {
    return std::ranges::any_of(
        std::array{"v_perm", "v_pack", "v_and", "v_or", "v_lshl", "v_bfi", "v_alignbit", "v_dual_and"},
        [&](const char* start) { return line[0].starts_with(start); });
}

inline bool moves_scalar_register(const Line& line) {
    return line[0].starts_with("s_mov_b") && line[1].starts_with('s') && line[2].starts_with('s');
}

}  // namespace whittle::amdgpu
