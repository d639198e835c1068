// The source that a module carries, from OpSource or NonSemantic.Shader.DebugInfo.
#pragma once

#include "spirv/binary.hpp"

#include <map>

namespace whittle::spirv {

/// By file name: its lines.
using SourceTexts = std::map<std::string, std::vector<std::string>>;

std::vector<std::string> split_lines(std::string_view text);

SourceTexts embedded_sources(const Binary& binary);

/// Empty if there is no such line. They count from 1.
std::string_view source_line(const SourceTexts& sources, const std::string& file, std::uint32_t line);

}  // namespace whittle::spirv
